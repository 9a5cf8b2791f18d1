//! One layer as the client has it.

use glam::DVec2;
use levelwright_render::{Settings, View, Window};

use super::{
    super::png,
    grade::Grade,
    rig::Rig,
    wire::{Drawn, Layer, Pace, Patch},
};
use crate::ops::Error;

pub type Rgba = [u8; 4];
pub const CLEAR: Rgba = [0; 4];

/// How a layer is seen.
#[derive(Clone, Copy)]
pub struct Shot {
    pub rig: Rig,
    /// In points.
    pub size: [u32; 2],
    pub density: f64,
    pub grade: Grade,
}

#[derive(Default)]
pub struct Sheet {
    pub pace: Pace,
    /// How it was last drawn.
    pub shot: Option<Shot>,
    /// Whether what it shows has changed since.
    pub is_stale: bool,
    pub size: [u32; 2],
    pub pixels: Vec<Rgba>,
}

/// New pixels for a window of a layer of some size.
pub struct Print {
    pub size: [u32; 2],
    pub window: Window,
    pub pixels: Vec<Rgba>,
}

impl Shot {
    /// Pixels to a point.
    pub fn scale(&self) -> f64 {
        self.density * self.grade.scale()
    }

    pub fn view(&self) -> View {
        self.rig
            .view(self.size.map(|side| (f64::from(side) * self.scale()).round().max(1.0) as u32))
    }

    pub fn settings(&self, usual: Settings) -> Settings {
        Settings {
            antialias: self.grade == Grade::FINE,
            pixel_scale: self.scale() as f32,
            most_triangles: self.grade.most_triangles(),
            ..usual
        }
    }

    /// Whether it shows what `wanted` would, and no less finely.
    pub fn serves(&self, wanted: &Self) -> bool {
        self.rig.shows_same(&wanted.rig)
            && (self.size, self.density) == (wanted.size, wanted.density)
            && self.grade <= wanted.grade
    }
}

impl Print {
    pub fn whole(size: [u32; 2], pixels: Vec<Rgba>) -> Self {
        Self { size, window: Window::whole(size), pixels }
    }

    pub fn empty() -> Self {
        Self::whole([0; 2], Vec::new())
    }
}

impl Sheet {
    pub fn is_outdated(&self, wanted: &Shot) -> bool {
        self.is_stale || !self.shot.is_some_and(|shot| shot.serves(wanted))
    }

    pub fn has_turn(&self, frame: u64) -> bool {
        let Pace { every, phase, .. } = self.pace;
        self.shot.is_none() || frame % u64::from(every.get()) == u64::from(phase % every)
    }

    /// Takes the print, and says what the client must do to have the same.
    pub fn take(&mut self, layer: Layer, print: &Print) -> Result<Drawn, Error> {
        let Print { size, window, ref pixels } = *print;
        if self.size != size {
            (self.size, self.pixels) = (size, vec![CLEAR; Window::whole(size).area()]);
        }
        let (mut min, mut max) = (DVec2::INFINITY, DVec2::ZERO);
        let rows = window.rows(size[0]).zip(pixels.chunks(window.size[0].max(1) as usize));
        for (y, (row, new)) in (window.at[1]..).zip(rows) {
            let old = &mut self.pixels[row];
            if old != new {
                let differ = || old.iter().zip(new).map(|(old, new)| old != new);
                let ends = [differ().position(|it| it), differ().rposition(|it| it)];
                let [first, last] = ends
                    .map(|x| DVec2::new(f64::from(window.at[0]) + x.unwrap_or(0) as f64, y.into()));
                (min, max) = (min.min(first), max.max(last + 1.0));
                old.copy_from_slice(new);
            }
        }
        let patch = Window::between(min, max, size).map(|changed| {
            let rows = Vec::from_iter(changed.rows(size[0]).map(|row| &self.pixels[row]));
            png(changed.size, &rows.concat()).map(|image| Patch { at: changed.at, image })
        });
        Ok(Drawn { layer, size, patch: patch.transpose()? })
    }
}

//! Draws the layers of a view that are due.

use std::time::Instant;

use glam::Vec3;
use levelwright_geom::Bounds;
use levelwright_render::{Renderer, Settings, Window};

use super::{
    super::{camera, settings, wardrobe::Wardrobe},
    About, Frame, Layer, Viewport,
    cast::window_round,
    grade::Grade,
    marks::Overlay,
    sheet::{CLEAR, Print, Shot},
};
use crate::ops::{Error, RenderParams, Session};

/// From the west, and low. The usual sun is behind a map's camera, and shows little of a sculpt.
const RAKING_SUN: Vec3 = Vec3::new(-0.74, -0.24, 0.63);
const OVERLAYS: [Layer; 2] = [Layer::Findings, Layer::Selection];

/// One frame in the making. Nothing is taken for drawn until all of it is.
struct Job<'a> {
    session: &'a Session,
    renderer: &'a mut Renderer,
    wardrobe: &'a mut Wardrobe,
    settings: Settings,
    wanted: Shot,
    prints: Vec<(Layer, Shot, Print)>,
    /// Whether a layer waits for its turn.
    waits: bool,
    /// Whether the whole scene was drawn, so that its time says how fast the adapter is.
    is_whole: bool,
}

impl Viewport {
    pub(super) fn draw(
        &mut self,
        session: &Session,
        renderer: &mut Renderer,
        wardrobe: &mut Wardrobe,
        drawing: &RenderParams,
        is_draft: bool,
    ) -> Result<Frame, Error> {
        let (start, rig) = (Instant::now(), self.rig(session));
        let grade = if is_draft { self.draft } else { Grade::FINE };
        let mut settings = Settings { time: self.wishes.time, ..settings(&session.world, drawing) };
        if let Some(light) = &mut settings.light
            && session.world.terrains().next().is_some()
        {
            (light.sun_direction, light.sun) = (RAKING_SUN, light.sun * 1.2);
        }
        let mut job = Job {
            session,
            renderer,
            wardrobe,
            settings,
            wanted: Shot { rig, size: self.wishes.size, density: self.wishes.density, grade },
            prints: Vec::new(),
            waits: false,
            is_whole: false,
        };
        self.print_scene(&mut job)?;
        self.print_motion(&mut job)?;
        (0..OVERLAYS.len()).try_for_each(|index| self.print_overlay(index, &mut job))?;

        let mut layers = Vec::new();
        for (layer, shot, print) in &job.prints {
            let sheet = &mut self.sheets[*layer as usize];
            (sheet.shot, sheet.is_stale) = (Some(*shot), false);
            if !(print.pixels.is_empty() && sheet.pixels.is_empty()) {
                layers.push(sheet.take(*layer, print)?);
            }
        }
        if job.is_whole && grade == self.draft {
            self.draft = grade.after(start.elapsed());
        }
        let about = self.cast.as_ref().map(|cast| cast.about.clone()).unwrap_or_default();
        let about = About { adapter: job.renderer.gpu().name(), ..about };
        let is_coarse = |shot: Option<Shot>| shot.is_some_and(|shot| shot.grade > Grade::FINE);
        let view = rig.view(self.wishes.size);
        self.frames += 1;
        Ok(Frame {
            number: self.frames - 1,
            revision: session.revision,
            layers,
            again: job.waits || self.flight.is_some(),
            coarse: self.sheets.iter().any(|it| is_coarse(it.shot) && !it.pixels.is_empty()),
            camera: camera::described(view, rig.distance).1,
            axes: view.view_from_world.matrix3.to_cols_array_2d(),
            pins: self.pins(&session.world, &view),
            about: (self.told.replace(about.clone()).as_ref() != Some(&about)).then_some(about),
        })
    }

    /// Whether the layer needs drawing, and it is its turn.
    fn is_due(&self, layer: Layer, is_outdated: bool, job: &mut Job<'_>) -> bool {
        let sheet = &self.sheets[layer as usize];
        job.waits |= is_outdated && !sheet.has_turn(self.frames);
        (is_outdated || sheet.pace.volatile) && sheet.has_turn(self.frames)
    }

    fn print_scene(&mut self, job: &mut Job<'_>) -> Result<(), Error> {
        let (Some(cast), sheet) = (&self.cast, &self.sheets[Layer::Scene as usize]) else {
            return Ok(());
        };
        let is_outdated = sheet.is_outdated(&job.wanted);
        if !self.is_due(Layer::Scene, is_outdated || !self.damage.is_empty(), job) {
            return Ok(());
        }
        let damage = std::mem::replace(&mut self.damage, Bounds::EMPTY);
        self.backdrop = None;
        if sheet.pace.hidden {
            job.prints.push((Layer::Scene, job.wanted, Print::empty()));
            return Ok(());
        }
        // A small change is drawn into the picture that there is, and as finely.
        let can_patch = !is_outdated && !sheet.pace.volatile && cast.moving().is_none();
        let mut patch = None;
        if let Some(old) = sheet.shot.filter(|_| can_patch) {
            let Some(window) = window_round(&damage, &old.view()) else { return Ok(()) };
            let is_small = window.area() * 3 <= sheet.pixels.len();
            patch = (is_small && old.grade.most_triangles().is_none()).then_some((old, window));
        }
        let (shot, window) = patch.unwrap_or((job.wanted, Window::whole(job.wanted.view().size)));
        let settings = Settings { window: Some(window), ..shot.settings(job.settings.clone()) };
        let (view, terrain) = (shot.view(), &mut job.wardrobe.terrain.layers());
        let picture = match cast.moving() {
            None => job.renderer.picture(cast.still(), &view, &settings, terrain)?,
            Some(_) => {
                let (picture, backdrop) =
                    job.renderer.backdrop(cast.still(), &view, &settings, terrain)?;
                self.backdrop = Some(backdrop);
                picture
            }
        };
        job.is_whole = patch.is_none();
        job.prints.push((
            Layer::Scene,
            shot,
            Print { size: view.size, window, pixels: picture.rgba },
        ));
        Ok(())
    }

    /// It is drawn into a copy of the scene, and holds the pixels that this changes.
    fn print_motion(&mut self, job: &mut Job<'_>) -> Result<(), Error> {
        let [scene, sheet, ..] = &self.sheets;
        let fresh = job.prints.first().map(|(_, shot, print)| (*shot, &print.pixels));
        let (has_new_scene, under) =
            (fresh.is_some(), fresh.or(scene.shot.zip(Some(&scene.pixels))));
        let moving =
            self.cast.as_ref().and_then(|cast| cast.moving()).filter(|_| !sheet.pace.hidden);
        let (Some(moving), Some(backdrop), Some((shot, under))) = (moving, &self.backdrop, under)
        else {
            job.prints.push((Layer::Motion, job.wanted, Print::empty()));
            return Ok(());
        };
        if !has_new_scene && !sheet.has_turn(self.frames) {
            return Ok(());
        }
        let (view, settings) = (shot.view(), shot.settings(job.settings.clone()));
        let mut pixels = job.renderer.picture_over(backdrop, moving, &view, &settings)?.rgba;
        pixels
            .iter_mut()
            .zip(under)
            .filter(|(own, under)| own == under)
            .for_each(|(own, _)| *own = CLEAR);
        job.prints.push((Layer::Motion, shot, Print::whole(view.size, pixels)));
        Ok(())
    }

    fn print_overlay(&mut self, index: usize, job: &mut Job<'_>) -> Result<(), Error> {
        let (layer, world) = (OVERLAYS[index], &job.session.world);
        let (Some(cast), Some(marks)) = (&self.cast, &self.marks[index]) else { return Ok(()) };
        let sheet = &mut self.sheets[layer as usize];
        let marks = if sheet.pace.hidden { &[] } else { &marks[..] };
        if let Some(old) =
            sheet.shot.filter(|_| self.doubts[index] && !sheet.is_outdated(&job.wanted))
        {
            sheet.is_stale =
                !Overlay::new(marks, &cast.dressed, world, &old).shows_same(&self.overlays[index]);
        }
        let is_outdated = sheet.is_outdated(&job.wanted);
        // A change that could not be looked into must not be forgotten while the layer waits.
        sheet.is_stale |= std::mem::take(&mut self.doubts[index]) && is_outdated;
        if self.is_due(layer, is_outdated, job) {
            // If this frame fails after all, the next must draw it again.
            self.sheets[layer as usize].is_stale = true;
            self.overlays[index] = Overlay::new(marks, &cast.dressed, world, &job.wanted);
            job.prints.push((
                layer,
                job.wanted,
                self.overlays[index].print(job.renderer, &job.wanted)?,
            ));
        }
        Ok(())
    }
}

//! A part of a picture.

use std::ops::Range;

use glam::{DMat4, DVec2};

/// A rectangle of whole pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    /// Its top left pixel.
    pub at: [u32; 2],
    /// Its width and height.
    pub size: [u32; 2],
}

impl Window {
    /// All of a picture of this size.
    pub fn whole(size: [u32; 2]) -> Self {
        Self { at: [0; 2], size }
    }

    /// The pixels of a picture that lie at least partly between two points, if there are any.
    pub fn between(min: DVec2, max: DVec2, picture: [u32; 2]) -> Option<Self> {
        let at = [0, 1].map(|axis| min[axis] as u32);
        let end = |axis: usize| (max[axis].ceil() as u32).min(picture[axis]);
        let size = [0, 1].map(|axis| end(axis).saturating_sub(at[axis]));
        (!size.contains(&0)).then_some(Self { at, size })
    }

    /// How many pixels it has.
    pub fn area(self) -> usize {
        self.size[0] as usize * self.size[1] as usize
    }

    /// The indices of each of its rows, among the pixels of a picture of this width.
    pub fn rows(self, width: u32) -> impl Iterator<Item = Range<usize>> {
        let [x, y, own_width, height, width] =
            [self.at[0], self.at[1], self.size[0], self.size[1], width].map(|it| it as usize);
        (y..y + height).map(move |row| row * width + x..row * width + x + own_width)
    }

    pub(crate) fn is_part_of(self, picture: [u32; 2]) -> bool {
        (0..2).all(|axis| {
            (1..=picture[axis].saturating_sub(self.at[axis])).contains(&self.size[axis])
        })
    }

    /// From the clip space of a picture to one that this part of it fills.
    pub(crate) fn magnification(self, picture: [u32; 2]) -> DMat4 {
        let [at, size, picture] =
            [self.at, self.size, picture].map(|pair| DVec2::from(pair.map(f64::from)));
        let shift = (picture - 2.0 * at - size) / size * DVec2::new(1.0, -1.0);
        DMat4::from_translation(shift.extend(0.0)) * DMat4::from_scale((picture / size).extend(1.0))
    }
}

//! Strokes that change heights.

use alloc::vec::Vec;

use glam::DVec2;

use crate::{Brush, Change, Corner, Error, Patch, Rect, Spot, Terrain};

type Changes = Result<Vec<Change>, Error>;

fn require(holds: bool, rule: &'static str) -> Result<(), Error> {
    holds.then_some(()).ok_or(Error::Number(rule))
}

/// How far its cliff layer raises a corner, in steps.
fn lift(corner: Corner) -> f64 {
    f64::from(corner.elevation() - i32::from(corner.height))
}

impl Terrain {
    pub(crate) fn raised(&self, brush: &Brush, amount: f64, softness: f64) -> Changes {
        let steps = self.steps(amount, "amount must be finite")?;
        self.sculpted(brush, softness, |_, corner| f64::from(corner.height) + steps)
    }

    pub(crate) fn flattened(&self, brush: &Brush, height: Option<f64>, softness: f64) -> Changes {
        let start = brush.start().map_or(Corner::BLANK, |at| {
            let at = (at + 0.5).min(self.tiles().end.position());
            self.corner(Spot::new(at.x as u16, at.y as u16))
        });
        let target = match height {
            Some(height) => self.steps(height, "height must be finite")? - lift(start),
            None => start.height.into(),
        };
        self.sculpted(brush, softness, |_, _| target)
    }

    pub(crate) fn smoothed(&self, brush: &Brush, strength: f64, softness: f64) -> Changes {
        require((0.0..=1.0).contains(&strength), "strength must be from 0 to 1")?;
        self.sculpted(brush, softness, |spot, corner| {
            let near = Rect::around([spot]).grown(1, 1).intersection(self.corners());
            let sum: i32 = near.spots().map(|spot| i32::from(self.corner(spot).height)).sum();
            let mean = f64::from(sum) / (near.columns().len() * near.rows().len()) as f64;
            f64::from(corner.height) + (mean - f64::from(corner.height)) * strength
        })
    }

    /// The patch that gives every corner the height, in the world's units, that `height` gives for
    /// its place: from (0, 0) in the south-west to (1, 1). That includes its cliff layer, which stays.
    pub fn plan_heights(&self, height: impl Fn(DVec2) -> f64) -> Result<Patch, Error> {
        let (size, step) = (self.tiles().end.position(), self.layout().step());
        let target = |spot: Spot, corner| height(spot.position() / size) / step - lift(corner);
        self.sculpted(&Brush::All, 0.0, target).map(Patch::from)
    }

    fn steps(&self, height: f64, rule: &'static str) -> Result<f64, Error> {
        require(height.is_finite(), rule).map(|()| height / self.layout().step())
    }

    /// Moves each height toward its `target`, all the way at the brush's middle.
    fn sculpted(
        &self,
        brush: &Brush,
        softness: f64,
        target: impl Fn(Spot, Corner) -> f64,
    ) -> Changes {
        require((0.0..=1.0).contains(&softness), "softness must be from 0 to 1")?;
        let is_in_range = core::cell::Cell::new(true);
        let changes = self.changes(brush, |spot, corner| {
            // The fade ends one tile past the rim, at the first corners that stay.
            let (distance, radius) = brush.distance_and_radius(spot.position());
            let depth = ((1.0 - distance / (radius + 1.0)) / softness).min(1.0);
            let weight = depth * depth * (3.0 - 2.0 * depth);
            let old = f64::from(corner.height);
            let height = old + libm::round((target(spot, corner) - old) * weight);
            is_in_range.set(is_in_range.get() && f64::from(height as i16) == height);
            Corner { height: height as i16, ..corner }
        })?;
        require(is_in_range.get(), "heights must stay within 64 tiles of zero").map(|()| changes)
    }
}

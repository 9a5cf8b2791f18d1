use glam::{DAffine3, DVec3};
use levelwright_geom::Bounds;

use crate::{Pivot, Settings};

/// What a pivot is worked out from. Instances are added in order, the first original first.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    first: Option<DVec3>,
    /// Of the positions less the first, which keeps its precision far from the origin.
    sum: DVec3,
    count: u32,
    bounds: Bounds,
}

impl Tally {
    pub fn add_position(&mut self, position: DVec3) {
        self.sum += position - *self.first.get_or_insert(position);
        self.count += 1;
    }

    pub fn add(&mut self, transform: &DAffine3, bounds: &Bounds) {
        self.add_position(transform.translation);
        self.bounds = self.bounds.union(bounds.transformed(transform));
    }

    pub fn absorb(&mut self, other: &Self) {
        let Some(theirs) = other.first else { return };
        let shift = theirs - *self.first.get_or_insert(theirs);
        self.sum += other.sum + shift * f64::from(other.count);
        (self.count, self.bounds) = (self.count + other.count, self.bounds.union(other.bounds));
    }

    pub fn pivot(&self, settings: &Settings) -> DVec3 {
        let exact = match settings.pivot {
            Pivot::Origin => DVec3::ZERO,
            Pivot::Centre if self.bounds.is_finite() => self.bounds.centre(),
            Pivot::Mean | Pivot::Centre => {
                let shift = self.sum / f64::from(self.count.max(1));
                self.first.unwrap_or_default() + shift.reject_from_normalized(settings.up)
            }
        };
        exact.map(|coordinate| whole_centimetres(coordinate, settings.metre))
    }
}

fn whole_centimetres(coordinate: f64, metre: f64) -> f64 {
    let per_unit = 100.0 / metre;
    let centimetres = coordinate * per_unit;
    // A file's 0.29 is a hair less as an f32, and is not meant to become 0.28.
    let hair = (centimetres.abs() * f64::from(f32::EPSILON) / 2.0).min(0.01);
    libm::trunc(centimetres + hair.copysign(centimetres)) / per_unit + 0.0
}

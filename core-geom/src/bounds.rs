use glam::{DAffine3, DVec3, Vec3, Vec3A};

/// An axis-aligned box in double precision.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    /// The lowest corner.
    pub min: DVec3,
    /// The highest corner.
    pub max: DVec3,
}

impl Bounds {
    /// Contains nothing, and leaves any box that it is joined with unchanged.
    pub const EMPTY: Self = Self { min: DVec3::INFINITY, max: DVec3::NEG_INFINITY };
    /// Contains every point.
    pub const EVERYWHERE: Self = Self { min: DVec3::NEG_INFINITY, max: DVec3::INFINITY };

    /// The box that holds one point.
    pub fn at(point: DVec3) -> Self {
        Self { min: point, max: point }
    }

    /// The smallest box round `points`.
    pub fn of_points(points: &[Vec3]) -> Self {
        let empty = (Vec3A::INFINITY, Vec3A::NEG_INFINITY);
        let (min, max) = points.iter().fold(empty, |(min, max), &point| {
            (Vec3A::from(point).min(min), Vec3A::from(point).max(max))
        });
        Self { min: min.as_dvec3(), max: max.as_dvec3() }
    }

    /// Whether the box holds no point. A box with a NaN holds none.
    pub fn is_empty(&self) -> bool {
        !self.min.cmple(self.max).all()
    }

    /// Whether both corners are finite, which those of an empty box are not.
    pub fn is_finite(&self) -> bool {
        self.min.is_finite() && self.max.is_finite()
    }

    /// The middle of the box.
    pub fn centre(&self) -> DVec3 {
        (self.min + self.max) * 0.5
    }

    /// The length of each side; zero for an empty box.
    pub fn size(&self) -> DVec3 {
        (self.max - self.min).max(DVec3::ZERO)
    }

    /// The smallest box round both.
    #[must_use]
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// The box with `margin` added on every side.
    #[must_use]
    pub fn grown(self, margin: f64) -> Self {
        Self { min: self.min - margin, max: self.max + margin }
    }

    /// Whether `point` lies inside or on a face.
    pub fn contains(&self, point: DVec3) -> bool {
        self.overlaps(&Self::at(point))
    }

    /// Whether the boxes share a point.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.min.cmple(other.max).all() && other.min.cmple(self.max).all()
    }

    /// The smallest box round this one after `transform`.
    #[must_use]
    pub fn transformed(&self, transform: &DAffine3) -> Self {
        if self.is_empty() {
            return Self::EMPTY;
        }
        if !self.is_finite() {
            return Self::EVERYWHERE;
        }
        let centre = transform.transform_point3(self.centre());
        let half = transform.matrix3.abs() * (self.size() * 0.5);
        Self { min: centre - half, max: centre + half }
    }

    /// Whether what is in the box lands in the same place under both transforms, but for rounding: to
    /// a millimetre, plus a little of its reach. `metre` is how many of the world's units make one.
    pub fn stays_put(&self, before: &DAffine3, after: &DAffine3, metre: f64) -> bool {
        let reach = if self.is_finite() { self.min.abs().max(self.max.abs()) } else { DVec3::ONE };
        let shift = (after.matrix3 - before.matrix3).abs() * reach
            + (after.translation - before.translation).abs();
        let allowed = 1e-3 * metre + 3e-5 * (before.matrix3.abs() * reach).max_element();
        shift.cmple(DVec3::splat(allowed)).all()
    }
}

impl Default for Bounds {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl FromIterator<Bounds> for Bounds {
    fn from_iter<I: IntoIterator<Item = Bounds>>(boxes: I) -> Self {
        boxes.into_iter().fold(Self::EMPTY, Self::union)
    }
}

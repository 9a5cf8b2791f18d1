use glam::{DVec3, Vec3, Vec3A};

use crate::Bounds;

/// An axis-aligned box in single precision, about some local origin.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Aabb {
    /// The lowest corner.
    pub min: Vec3A,
    /// The highest corner.
    pub max: Vec3A,
}

impl Aabb {
    /// Contains nothing, and leaves any box that it is joined with unchanged.
    pub const EMPTY: Self = Self { min: Vec3A::INFINITY, max: Vec3A::NEG_INFINITY };

    /// The box that holds one point.
    #[inline]
    pub fn at(point: Vec3A) -> Self {
        Self { min: point, max: point }
    }

    /// The smallest box round a triangle.
    #[inline]
    pub fn of_triangle(corners: [Vec3; 3]) -> Self {
        let [a, b, c] = corners.map(Vec3A::from);
        Self { min: a.min(b).min(c), max: a.max(b).max(c) }
    }

    /// `bounds` as seen from `origin`, rounded outward.
    #[inline]
    pub fn about(origin: DVec3, bounds: &Bounds) -> Self {
        if bounds.is_empty() {
            return Self::EMPTY;
        }
        let local = |corner: DVec3| (corner - origin).as_vec3a().clamp(-LIMIT, LIMIT);
        let (min, max) = (local(bounds.min), local(bounds.max));
        Self { min: min - min.abs() * f32::EPSILON, max: max + max.abs() * f32::EPSILON }
    }

    /// The same box in double precision, given its origin.
    pub fn to_bounds(self, origin: DVec3) -> Bounds {
        Bounds { min: origin + self.min.as_dvec3(), max: origin + self.max.as_dvec3() }
    }

    /// Whether the box holds no point. A box with a NaN holds none.
    #[inline]
    pub fn is_empty(&self) -> bool {
        !self.min.cmple(self.max).all()
    }

    /// The middle of the box.
    #[inline]
    pub fn centre(&self) -> Vec3A {
        (self.min + self.max) * 0.5
    }

    /// The smallest box round both.
    #[inline]
    #[must_use]
    pub fn union(self, other: Self) -> Self {
        Self { min: other.min.min(self.min), max: other.max.max(self.max) }
    }

    /// The box with `margin` added on every side.
    #[inline]
    #[must_use]
    pub fn grown(self, margin: f32) -> Self {
        Self { min: self.min - margin, max: self.max + margin }
    }

    /// The box moved by `offset`.
    #[inline]
    #[must_use]
    pub fn moved(self, offset: Vec3A) -> Self {
        Self { min: self.min + offset, max: self.max + offset }
    }

    /// Whether the boxes share a point.
    #[inline]
    pub fn overlaps(&self, other: &Self) -> bool {
        (self.min.cmple(other.max) & other.min.cmple(self.max)).all()
    }
}

/// Far beyond any level, yet sums and differences stay finite.
const LIMIT: Vec3A = Vec3A::splat(1e30);

impl FromIterator<Aabb> for Aabb {
    #[inline]
    fn from_iter<I: IntoIterator<Item = Aabb>>(boxes: I) -> Self {
        boxes.into_iter().fold(Self::EMPTY, Self::union)
    }
}

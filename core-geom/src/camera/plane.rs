//! Planes, and the frustum that they bound.

use arrayvec::ArrayVec;
use glam::{DMat4, DVec3};

use crate::Bounds;

/// The points with `Ax + By + Cz = W`, as in Unreal's `FPlane`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Plane {
    /// A, B and C. It points to the front.
    pub normal: DVec3,
    /// W: for a unit normal, the distance from the origin to the plane along it.
    pub w: f64,
}

/// Where something lies with respect to a [`Plane`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// Wholly where the normal points.
    Front,
    /// Wholly on the other side.
    Back,
    /// On the plane, or across it.
    On,
}

impl Plane {
    /// The plane through `point`.
    pub fn through(point: DVec3, normal: DVec3) -> Self {
        Self { normal, w: point.dot(normal) }
    }

    /// With the unit normal along `(b - a) × (c - a)`; `None` if the points are in line.
    pub fn try_from_points([a, b, c]: [DVec3; 3]) -> Option<Self> {
        Some(Self::through(a, (b - a).cross(c - a).try_normalize()?))
    }

    /// The same plane with a unit normal; `None` if it has no normal.
    pub fn try_normalize(self) -> Option<Self> {
        let scale = self.normal.length_recip();
        (scale.is_finite() && scale > 0.0)
            .then(|| Self { normal: self.normal * scale, w: self.w * scale })
    }

    /// The same plane, facing the other way.
    #[must_use]
    pub fn flipped(self) -> Self {
        Self { normal: -self.normal, w: -self.w }
    }

    /// `Ax + By + Cz - W`, Unreal's `PlaneDot`: for a unit normal, how far `point` is in front.
    #[inline]
    pub fn distance(&self, point: DVec3) -> f64 {
        self.normal.dot(point) - self.w
    }

    /// The side of a sphere, or of a point with a tolerance. The normal must be of unit length.
    #[inline]
    pub fn side(&self, centre: DVec3, radius: f64) -> Side {
        match self.distance(centre) {
            distance if distance > radius => Side::Front,
            distance if distance < -radius => Side::Back,
            _ => Side::On,
        }
    }

    /// The side of a finite box.
    #[inline]
    pub fn side_of_bounds(&self, bounds: &Bounds) -> Side {
        self.side(bounds.centre(), self.normal.abs().dot(bounds.size()) * 0.5)
    }
}

/// What a camera sees. As in Unreal, the planes face outward.
#[derive(Clone, Debug, PartialEq)]
pub struct Frustum {
    planes: ArrayVec<Plane, 6>,
}

impl Frustum {
    /// Gribb and Hartmann's extraction, for depth in 0..=1 running either way.
    pub fn new(view_projection: &DMat4) -> Self {
        let [x, y, z, w] = [0, 1, 2, 3].map(|row| view_projection.row(row));
        let inward = [w + x, w - x, w - y, w + y, z, w - z];
        let planes = inward.map(|row| Plane { normal: -row.truncate(), w: row.w }.try_normalize());
        Self { planes: planes.into_iter().flatten().collect() }
    }

    /// Left, right, top, bottom, and those at depth 0 and 1. A plane at infinity is left out.
    pub fn planes(&self) -> &[Plane] {
        &self.planes
    }

    /// Whether `point` is inside or on a face.
    pub fn contains(&self, point: DVec3) -> bool {
        self.may_see_sphere(point, 0.0)
    }

    /// False only if no part of the sphere is inside.
    #[inline]
    pub fn may_see_sphere(&self, centre: DVec3, radius: f64) -> bool {
        self.planes.iter().all(|plane| plane.side(centre, radius) != Side::Front)
    }

    /// False only if no part of the box is inside.
    #[inline]
    pub fn may_see_bounds(&self, bounds: &Bounds) -> bool {
        !bounds.is_empty()
            && self.planes.iter().all(|plane| plane.side_of_bounds(bounds) != Side::Front)
    }
}

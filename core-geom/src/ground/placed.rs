use core::num::NonZeroU32;

use glam::{DAffine3, DMat3, DVec3, Mat3A, Vec3A};

use super::{Placement, Probe};
use crate::{Aabb, Bounds, Ray};

/// A placement about its surface's own origin, where single precision is enough.
#[derive(Clone, Copy, Debug)]
pub(super) struct Placed {
    pub to_local: Mat3A,
    pub to_world: Mat3A,
    /// Where the surface's origin is in the world.
    pub origin: DVec3,
    /// No part of the surface is farther from `origin`.
    pub radius: f32,
    owner: Option<NonZeroU32>,
    surface: u32,
    /// Or scaled. Terrain seldom is.
    is_turned: bool,
}

impl Placed {
    pub const NOWHERE: Self = Self {
        to_local: Mat3A::IDENTITY,
        to_world: Mat3A::IDENTITY,
        origin: DVec3::ZERO,
        radius: 0.0,
        owner: None,
        surface: u32::MAX,
        is_turned: false,
    };

    /// `extent` is the surface's origin and bounds.
    pub fn new(placement: &Placement, extent: Option<(DVec3, Aabb)>) -> Self {
        let Some((local_origin, bounds)) = extent else { return Self::NOWHERE };
        let axes = thickened(placement.transform.matrix3);
        let (to_world, to_local) =
            (Mat3A::from(axes.as_mat3()), Mat3A::from(axes.inverse().as_mat3()));
        let origin = placement.transform.transform_point3(local_origin);
        if !(to_world.is_finite() && to_local.is_finite() && origin.is_finite()) {
            return Self::NOWHERE;
        }
        let mut placed = Self {
            to_local,
            to_world,
            origin,
            radius: 0.0,
            owner: placement.owner,
            surface: placement.surface,
            is_turned: axes != DMat3::IDENTITY,
        };
        placed.fit(bounds);
        placed
    }

    #[inline]
    pub fn is_owned_by(&self, owner: Option<NonZeroU32>) -> bool {
        owner.is_some() && owner == self.owner
    }

    #[inline]
    pub fn surface(&self) -> Option<u32> {
        (self.surface != u32::MAX).then_some(self.surface)
    }

    /// The probe in the surface's space, and how far along the probe the ray's origin lies.
    #[inline(always)]
    pub fn local_ray(&self, probe: &Probe) -> (Ray, f32) {
        let (offset, direction) = (probe.origin - self.origin, Vec3A::from(probe.direction));
        let (mut origin, mut shift) = (offset.as_vec3a(), 0.0);
        // From far away, rounding would outgrow the surface's slack: start beside it instead.
        if origin.abs().cmpgt(Vec3A::splat(self.radius)).any() {
            shift = -origin.dot(direction);
            origin = (offset + direction.as_dvec3() * f64::from(shift)).as_vec3a();
        }
        let (near, far, span) = (probe.near - shift, probe.far - shift, 3.0 * self.radius);
        let (near, far) =
            (if near < -span { -span } else { near }, if far > span { span } else { far });
        let (origin, direction) = if self.is_turned {
            (self.to_local * origin, self.to_local * direction)
        } else {
            (origin, direction)
        };
        (Ray::new(origin, direction, near, far), shift)
    }

    pub fn bounds(&self, surface_bounds: impl FnOnce(usize) -> Aabb) -> Bounds {
        self.surface().map_or(Bounds::EMPTY, |surface| {
            let transform = DAffine3::from_mat3_translation(self.to_world.as_dmat3(), self.origin);
            surface_bounds(surface as usize).to_bounds(DVec3::ZERO).transformed(&transform)
        })
    }

    /// Takes in the new bounds of its surface. Its transform keeps every bit.
    pub fn fit(&mut self, bounds: Aabb) {
        self.radius = (self.to_world.abs() * bounds.min.abs().max(bounds.max.abs())).length();
    }
}

/// Artists flatten a floor by scaling one axis to zero. A hair of thickness makes that invertible.
fn thickened(axes: DMat3) -> DMat3 {
    let mut columns = [axes.x_axis, axes.y_axis, axes.z_axis];
    for flat in 0..3 {
        let normal = columns[(flat + 1) % 3].cross(columns[(flat + 2) % 3]);
        if columns[flat].length_squared() < 1e-24 {
            columns[flat] = normal.normalize_or_zero() * 1e-6;
        }
    }
    DMat3::from_cols(columns[0], columns[1], columns[2])
}

use alloc::vec::Vec;

use glam::{DVec3, Vec3, Vec3A, Vec4};

use crate::Aabb;

/// The points `origin + direction * t` for `t` from `near` to `far`, which are finite.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ray {
    // Two vectors, so that eight rays are turned into lanes with two loads each.
    pub(crate) origin_near: Vec4,
    pub(crate) direction_far: Vec4,
}

impl Ray {
    /// `direction` need not be of unit length, and `near` may be negative.
    #[inline(always)]
    pub fn new(origin: Vec3A, direction: Vec3A, near: f32, far: f32) -> Self {
        Self { origin_near: origin.extend(near), direction_far: direction.extend(far) }
    }

    /// Where `t` is zero.
    #[inline(always)]
    pub fn origin(&self) -> Vec3A {
        Vec3A::from_vec4(self.origin_near)
    }

    /// How far one unit of `t` goes.
    #[inline(always)]
    pub fn direction(&self) -> Vec3A {
        Vec3A::from_vec4(self.direction_far)
    }

    /// The least `t`.
    #[inline(always)]
    pub fn near(&self) -> f32 {
        self.origin_near.w
    }

    /// The greatest `t`.
    #[inline(always)]
    pub fn far(&self) -> f32 {
        self.direction_far.w
    }

    /// The box round the ray.
    #[inline(always)]
    pub fn bounds(&self) -> Aabb {
        self.bounds_between(self.near(), self.far())
    }

    #[inline(always)]
    pub(crate) fn bounds_between(&self, near: f32, far: f32) -> Aabb {
        let (start, end) =
            (self.origin() + self.direction() * near, self.origin() + self.direction() * far);
        Aabb { min: start.min(end), max: start.max(end) }
    }
}

/// Where a [`Ray`] passes through a [`Surface`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Crossing {
    /// The ray's `t`.
    pub distance: f32,
    /// The surface's own number for the face.
    pub face: u32,
    /// The ray's index.
    pub ray: u8,
    /// Whether the face's front looks along the ray: for a ray that points up, a floor.
    pub front: bool,
}

/// A piece of ground in its own space. It need not be made of triangles.
///
/// Every single-precision value is measured from [`Surface::origin`].
pub trait Surface: Sync {
    /// A fixed point near the surface's middle.
    fn origin(&self) -> DVec3;

    /// Round the whole surface.
    fn bounds(&self) -> Aabb;

    /// Appends every crossing of at most [`BATCH`](crate::BATCH) rays, in any order. A ray through
    /// an edge crosses at least one of the faces that share it.
    fn cast(&self, rays: &[Ray], crossings: &mut Vec<Crossing>);

    /// Visits `(box, face, corners)` for at least the triangles that overlap each of `boxes`.
    /// A curved face is given as the triangles that best stand for it.
    fn triangles_in(&self, boxes: &[Aabb], visit: &mut dyn FnMut(usize, u32, [Vec3; 3]));

    /// A vector, of any length, out of the front of `face` at `point`.
    fn normal(&self, face: u32, point: Vec3) -> Vec3;
}

impl<P: core::ops::Deref<Target: Surface> + Sync> Surface for P {
    fn origin(&self) -> DVec3 {
        (**self).origin()
    }

    fn bounds(&self) -> Aabb {
        (**self).bounds()
    }

    fn cast(&self, rays: &[Ray], crossings: &mut Vec<Crossing>) {
        (**self).cast(rays, crossings);
    }

    fn triangles_in(&self, boxes: &[Aabb], visit: &mut dyn FnMut(usize, u32, [Vec3; 3])) {
        (**self).triangles_in(boxes, visit);
    }

    fn normal(&self, face: u32, point: Vec3) -> Vec3 {
        (**self).normal(face, point)
    }
}

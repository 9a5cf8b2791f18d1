//! The kinds of ground that one index holds.

use std::sync::Arc;

use glam::{DVec3, Vec3};
use levelwright_geom::{Aabb, Crossing, Ray, Surface, TriangleMesh};
use levelwright_terrain::Terrain;
use levelwright_world::Shared;

/// One mesh, indexed for probes.
pub type MeshSurface = Arc<TriangleMesh<Shared<Vec3>, Shared<[u32; 3]>>>;

#[derive(Clone)]
pub enum LandSurface {
    Mesh(MeshSurface),
    /// A snapshot, which is its own index.
    Terrain(Arc<Terrain>),
}

macro_rules! either {
    ($surface:expr, $own:ident => $call:expr) => {
        match $surface {
            LandSurface::Mesh($own) => $call,
            LandSurface::Terrain($own) => $call,
        }
    };
}

impl Surface for LandSurface {
    fn origin(&self) -> DVec3 {
        either!(self, own => own.origin())
    }

    #[inline]
    fn bounds(&self) -> Aabb {
        either!(self, own => own.bounds())
    }

    #[inline]
    fn cast(&self, rays: &[Ray], crossings: &mut Vec<Crossing>) {
        either!(self, own => own.cast(rays, crossings))
    }

    fn triangles_in(&self, boxes: &[Aabb], visit: &mut dyn FnMut(usize, u32, [Vec3; 3])) {
        either!(self, own => own.triangles_in(boxes, visit))
    }

    fn normal(&self, face: u32, point: Vec3) -> Vec3 {
        either!(self, own => own.normal(face, point))
    }
}

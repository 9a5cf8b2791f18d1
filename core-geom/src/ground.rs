mod cast;
mod nearest;
mod placed;

use alloc::vec::Vec;
use core::num::NonZeroU32;

pub use cast::{Caster, Hit, Probe};
use glam::{DAffine3, DVec3, Vec3};
use placed::Placed;

use crate::{Aabb, Bounds, BoxIndex, Surface, parallel};

/// One use of a [`Surface`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Placement {
    /// An index into the ground's surfaces.
    pub surface: u32,
    /// From the surface's space to the world's. It may mirror, shear, or flatten one axis.
    pub transform: DAffine3,
    /// Any number of the caller's. Queries can ignore all placements of one owner.
    pub owner: Option<NonZeroU32>,
}

/// A triangle of the ground near a place of interest.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NearTriangle {
    /// In the world's axes, measured from [`Neighbourhood::origin`]. The winding means nothing.
    pub corners: [Vec3; 3],
    /// The placement's index.
    pub placement: u32,
    /// The surface's own number for the face.
    pub face: u32,
}

/// A box to collect ground triangles from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Neighbourhood {
    /// What `bounds`, and the triangles found, are measured from.
    pub origin: DVec3,
    /// The box.
    pub bounds: Aabb,
    /// The [`Placement::owner`] to pass over.
    pub ignore: Option<NonZeroU32>,
}

/// Surfaces placed in a world, indexed for probes. A surface is stored once, however often placed.
#[derive(Clone, Debug)]
pub struct Ground<S> {
    surfaces: Vec<S>,
    placed: Vec<Placed>,
    index: BoxIndex,
}

impl<S> Default for Ground<S> {
    fn default() -> Self {
        Self { surfaces: Vec::new(), placed: Vec::new(), index: BoxIndex::default() }
    }
}

impl<S: Surface> Ground<S> {
    /// Placements keep their indices. One that names no surface, or is not finite, is never hit.
    pub fn new(surfaces: Vec<S>, placements: &[Placement]) -> Self {
        Self::from_fn(surfaces, placements.len() as u32, |index| placements[index as usize])
    }

    /// As [`Ground::new`], for placements that are not stored in a slice.
    pub fn from_fn(
        surfaces: Vec<S>,
        count: u32,
        placement: impl Fn(u32) -> Placement + Sync + Send,
    ) -> Self {
        let extents: Vec<_> =
            surfaces.iter().map(|surface| (surface.origin(), surface.bounds())).collect();
        let placed = parallel::map(count as usize, |index| {
            let placement = placement(index as u32);
            Placed::new(&placement, extents.get(placement.surface as usize).copied())
        });
        let index = BoxIndex::new(count, |index| {
            placed[index as usize].bounds(|surface| extents[surface].1)
        });
        Self { surfaces, placed, index }
    }

    /// Round all the ground.
    pub fn bounds(&self) -> Bounds {
        self.index.bounds()
    }

    /// Round one placement.
    pub fn bounds_of(&self, placement: u32) -> Bounds {
        self.index.get(placement)
    }

    /// The surfaces, by index.
    pub fn surfaces(&self) -> &[S] {
        &self.surfaces
    }

    /// Moves, adds or (given `None`) removes placements. Only their part of the index is rebuilt.
    pub fn update(&mut self, changes: impl IntoIterator<Item = (u32, Option<Placement>)>) {
        let Self { surfaces, placed, index } = self;
        index.update(changes.into_iter().map(|(at, placement)| {
            if placed.len() <= at as usize {
                placed.resize(at as usize + 1, Placed::NOWHERE);
            }
            placed[at as usize] = placement.map_or(Placed::NOWHERE, |placement| {
                let surface = surfaces.get(placement.surface as usize);
                Placed::new(&placement, surface.map(|surface| (surface.origin(), surface.bounds())))
            });
            (at, placed[at as usize].bounds(|surface| surfaces[surface].bounds()))
        }));
    }

    /// Lets `change` reshape a surface about its old origin, and keeps its placements in step.
    pub fn change_surface(&mut self, surface: u32, change: impl FnOnce(&mut S)) {
        let Some(changed) = self.surfaces.get_mut(surface as usize) else { return };
        let old = changed.bounds();
        change(changed);
        let new = changed.bounds();
        if new != old {
            let users =
                (0..).zip(&mut self.placed).filter(|(_, placed)| placed.surface() == Some(surface));
            self.index.update(users.map(|(at, placed)| {
                placed.fit(new);
                (at, placed.bounds(|_| new))
            }));
        }
    }

    /// The unit normal of a face at `point`, on the side that `toward` points to.
    pub fn normal(&self, placement: u32, face: u32, point: DVec3, toward: Vec3) -> Vec3 {
        let normal = self.placed.get(placement as usize).and_then(|placed| {
            let surface = self.surfaces.get(placed.surface()? as usize)?;
            let local =
                surface.normal(face, (placed.to_local * (point - placed.origin).as_vec3a()).into());
            (placed.to_local.as_dmat3().transpose() * local.as_dvec3()).try_normalize()
        });
        let normal = normal.map_or(toward.normalize_or_zero(), |normal| normal.as_vec3());
        if normal.dot(toward) < 0.0 { -normal } else { normal }
    }

    /// Visits the triangles whose bounds overlap the neighbourhood's.
    pub fn triangles_near(&self, near: &Neighbourhood, mut visit: impl FnMut(NearTriangle)) {
        self.index.overlapping(&[near.bounds.to_bounds(near.origin)], |_, placement| {
            let placed = &self.placed[placement as usize];
            let Some(surface) = placed.surface().filter(|_| !placed.is_owned_by(near.ignore))
            else {
                return;
            };
            let offset = (near.origin - placed.origin).as_vec3a();
            let centre = placed.to_local * (offset + near.bounds.centre());
            let half = placed.to_local.abs()
                * ((near.bounds.max - near.bounds.min) * 0.5
                    + offset.abs().max_element() * 4.0 * f32::EPSILON);
            let local = Aabb { min: centre - half, max: centre + half };
            self.surfaces[surface as usize].triangles_in(&[local], &mut |_, face, corners| {
                let corners = corners
                    .map(|corner| Vec3::from(placed.to_world * glam::Vec3A::from(corner) - offset));
                if Aabb::of_triangle(corners).overlaps(&near.bounds) {
                    visit(NearTriangle { corners, placement, face });
                }
            });
        });
    }
}

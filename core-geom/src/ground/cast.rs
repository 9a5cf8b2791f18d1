use alloc::vec::Vec;
use core::num::NonZeroU32;

use fearless_simd::dispatch;
use glam::{DVec3, Vec3, Vec3A};

use super::Ground;
use crate::{
    BATCH, Crossing, Ray, Surface,
    simd::{level, set_bits},
    tree::{Segment, Tree},
};

/// A stretch of line to search for ground, from `near` to `far` along `direction`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Probe {
    /// What distances are measured from.
    pub origin: DVec3,
    /// Of unit length.
    pub direction: Vec3,
    /// The least distance. Negative looks behind the origin; it may be infinite.
    pub near: f32,
    /// The greatest distance; it may be infinite.
    pub far: f32,
    /// The [`Placement::owner`](super::Placement::owner) to pass through.
    pub ignore: Option<NonZeroU32>,
}

impl Probe {
    /// Looks `reach` far both ways.
    pub fn both_ways(origin: DVec3, direction: Vec3, reach: f32) -> Self {
        Self { origin, direction, near: -reach, far: reach, ignore: None }
    }
}

/// Where a [`Probe`] meets the ground.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    /// The probe's index.
    pub probe: u32,
    /// Along the probe's direction, so negative behind its origin.
    pub distance: f32,
    /// The placement's index.
    pub placement: u32,
    /// The surface's own number for the face.
    pub face: u32,
    /// Whether the face's front looks along the probe: for a probe that points up, a floor.
    /// Mirroring a placement does not turn it inside out.
    pub front: bool,
}

/// Reusable memory for [`Ground::cast`].
#[derive(Default)]
pub struct Caster {
    segments: Vec<Segment>,
    reached: Vec<(u32, u64)>,
    rays: Vec<Ray>,
    /// For each of `rays`, its probe and how far along that its origin lies.
    sources: Vec<(u32, f32)>,
    crossings: Vec<Crossing>,
    hits: Vec<Hit>,
}

impl<S: Surface> Ground<S> {
    /// Every hit of every probe, in no particular order. A probe through an edge may hit each face
    /// that shares it. Fastest for [`BATCH`] probes that lie close together.
    pub fn cast<'a>(&self, probes: &[Probe], caster: &'a mut Caster) -> &'a mut [Hit] {
        caster.hits.clear();
        for (batch, probes) in probes.chunks(BATCH).enumerate() {
            self.find_placements(probes, caster);
            for index in 0..caster.reached.len() {
                self.cast_at_placement(probes, batch * BATCH, caster.reached[index], caster);
            }
        }
        &mut caster.hits
    }

    fn find_placements(&self, probes: &[Probe], caster: &mut Caster) {
        caster.reached.clear();
        // With one placement, its own tree rejects a probe as soon as the index would.
        if self.placed.len() == 1 {
            return caster.reached.push((0, u64::MAX >> (BATCH - probes.len())));
        }
        caster.segments.clear();
        caster.segments.extend(probes.iter().map(|probe| {
            const FAR: f32 = 1e30;
            let origin = (probe.origin - self.index.origin).as_vec3a();
            let (near, far) = (probe.near.max(-FAR), probe.far.min(FAR));
            Segment::new(Ray::new(origin, probe.direction.into(), near, far))
        }));
        find_items(&self.index.tree, &caster.segments, &mut caster.reached);
    }

    fn cast_at_placement(
        &self,
        probes: &[Probe],
        first_probe: usize,
        (placement, reaching): (u32, u64),
        caster: &mut Caster,
    ) {
        let placed = &self.placed[placement as usize];
        let Some(surface) = placed.surface() else { return };
        let Caster { rays, sources, crossings, hits, .. } = caster;
        rays.clear();
        sources.clear();
        let diameter = 2.0 * placed.radius;
        for index in set_bits(reaching) {
            let probe = &probes[index];
            if placed.is_owned_by(probe.ignore) {
                continue;
            }
            let (offset, direction) = (probe.origin - placed.origin, Vec3A::from(probe.direction));
            let (mut origin, mut shift) = (offset.as_vec3a(), 0.0);
            // From far away, rounding would outgrow the surface's slack: start beside it instead.
            if origin.length_squared() > placed.radius * placed.radius {
                shift = -origin.dot(direction);
                origin = (offset + direction.as_dvec3() * f64::from(shift)).as_vec3a();
            }
            let (near, far) = (probe.near - shift, probe.far - shift);
            rays.push(Ray::new(
                placed.to_local * origin,
                placed.to_local * direction,
                if near < -diameter { -diameter } else { near },
                if far > diameter { diameter } else { far },
            ));
            sources.push(((first_probe + index) as u32, shift));
        }
        if rays.is_empty() {
            return;
        }
        crossings.clear();
        self.surfaces[surface as usize].cast(rays, crossings);
        hits.extend(crossings.iter().filter_map(|&Crossing { distance, face, ray, front }| {
            let &(probe, shift) = sources.get(usize::from(ray))?;
            Some(Hit { probe, distance: distance + shift, placement, face, front })
        }));
    }
}

fn find_items(tree: &Tree, segments: &[Segment], reached: &mut Vec<(u32, u64)>) {
    dispatch!(level(), simd => tree.visit(simd, segments, #[inline(always)] |found| reached.push((found.item, found.queries))));
}

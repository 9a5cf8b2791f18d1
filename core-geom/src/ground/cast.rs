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
    crossings: Vec<Crossing>,
    hits: Vec<Hit>,
}

impl<S: Surface> Ground<S> {
    /// Every hit of every probe, in no particular order. A probe through an edge may hit each face
    /// that shares it. Fastest for [`BATCH`] probes that lie close together.
    pub fn cast<'a>(&self, probes: &[Probe], caster: &'a mut Caster) -> &'a mut [Hit] {
        let mut hits = core::mem::take(&mut caster.hits);
        hits.clear();
        for (first, probes) in (0..).step_by(BATCH).zip(probes.chunks(BATCH)) {
            self.cast_batch(
                probes.len(),
                |index| probes[index],
                caster,
                |hit| hits.push(Hit { probe: first + hit.probe, ..hit }),
            );
        }
        caster.hits = hits;
        &mut caster.hits
    }

    /// As [`Ground::cast`], for up to [`BATCH`] probes that need not be in a slice.
    #[inline]
    pub fn cast_batch(
        &self,
        count: usize,
        probe: impl Fn(usize) -> Probe,
        caster: &mut Caster,
        mut visit: impl FnMut(Hit),
    ) {
        let Caster { segments, reached, crossings, rays, .. } = caster;
        self.find_placements(count.min(BATCH), &probe, segments, reached);
        // For each ray, its probe and how far along that its origin lies.
        let mut sources = [(0, 0.0); BATCH];
        rays.resize(BATCH, Ray::new(Vec3A::ZERO, Vec3A::ZERO, 0.0, 0.0));
        let rays = &mut rays[..BATCH];
        for &(placement, reaching) in &*reached {
            let placed = &self.placed[placement as usize];
            let Some(surface) = placed.surface() else { continue };
            let mut count = 0;
            for index in set_bits(reaching) {
                let probe = probe(index);
                if placed.is_owned_by(probe.ignore) {
                    continue;
                }
                let shift;
                (rays[count % BATCH], shift) = placed.local_ray(&probe);
                sources[count % BATCH] = (index as u32, shift);
                count += 1;
            }
            if count == 0 {
                continue;
            }
            crossings.clear();
            self.surfaces[surface as usize].cast(&rays[..count], crossings);
            for &Crossing { distance, face, ray, front } in &*crossings {
                let (probe, shift) = sources[usize::from(ray) % BATCH];
                visit(Hit { probe, distance: distance + shift, placement, face, front });
            }
        }
    }

    #[inline]
    fn find_placements(
        &self,
        count: usize,
        probe: impl Fn(usize) -> Probe,
        segments: &mut Vec<Segment>,
        reached: &mut Vec<(u32, u64)>,
    ) {
        reached.clear();
        // With one placement, its own tree rejects a probe as soon as the index would.
        if self.placed.len() == 1 && count > 0 {
            return reached.push((0, u64::MAX >> (BATCH - count)));
        }
        segments.clear();
        segments.extend((0..count).map(probe).map(|probe| {
            const FAR: f32 = 1e30;
            let origin = (probe.origin - self.index.origin).as_vec3a();
            Segment::new(Ray::new(
                origin,
                probe.direction.into(),
                probe.near.max(-FAR),
                probe.far.min(FAR),
            ))
        }));
        find_items(&self.index.tree, segments, reached);
    }
}

fn find_items(tree: &Tree, segments: &[Segment], reached: &mut Vec<(u32, u64)>) {
    dispatch!(level(), simd => tree.visit(simd, segments, #[inline(always)] |found| reached.push((found.item, found.queries))));
}

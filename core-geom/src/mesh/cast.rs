//! Finds the few triangles that each ray may cross, then tests eight such pairs at a time.

use alloc::vec::Vec;

use arrayvec::ArrayVec;
use fearless_simd::{dispatch, f32x4, f32x8, prelude::*, u32x8};
use glam::{Vec3, Vec3A, Vec3Swizzles};
use smallvec::SmallVec;

use super::{
    View,
    lanes::{Vectors, corners},
    patch::{PATCH, Patches},
};
use crate::{
    Aabb, BATCH, Crossing, Ray,
    simd::{level, set_bits},
    tree::{LANES, Query, Segment, Tree},
};

const MOST_PAIRS: usize = 256;

/// For each byte, the positions of its set bits.
static SET_LANES: [[u32; LANES]; 256] = {
    let (mut table, mut byte) = ([[0; LANES]; 256], 0);
    while byte < 256 {
        let (mut bits, mut at) = (byte as u32, 0);
        while bits != 0 {
            table[byte][at] = bits.trailing_zeros();
            (bits, at) = (bits & (bits - 1), at + 1);
        }
        byte += 1;
    }
    table
};

/// Rays and the slots of triangles that they may cross.
struct Pairs {
    slots: [u32; MOST_PAIRS + PATCH],
    rays: [u8; MOST_PAIRS + PATCH],
    count: usize,
}

pub(super) fn cast(
    mesh: &View<'_>,
    patches: &Patches,
    tree: &Tree,
    rays: &[Ray],
    crossings: &mut Vec<Crossing>,
) {
    let rays = &rays[..rays.len().min(BATCH)];
    dispatch!(level(), simd => cast_with(simd, mesh, patches, tree, rays, crossings));
}

#[inline(always)]
fn cast_with<S: Simd>(
    simd: S,
    mesh: &View<'_>,
    patches: &Patches,
    tree: &Tree,
    rays: &[Ray],
    crossings: &mut Vec<Crossing>,
) {
    let mut cross = |pairs: &mut Pairs| {
        simd.vectorize(
            #[inline(always)]
            || cross_pairs(simd, mesh, patches, rays, pairs, crossings),
        );
    };
    let mut longest = Vec3A::ZERO;
    let mut boxes = ArrayVec::<Aabb, BATCH>::new();
    for bounds in rays.iter().map(Ray::bounds) {
        longest = longest.max(bounds.max - bounds.min);
        boxes.push(bounds);
    }
    // A ray that is short, or runs along an axis, is as good as its box, which is cheaper to test.
    if longest.min(longest.yzx()).max_element() <= patches.grain {
        find_pairs(simd, mesh, patches, tree, &boxes, &mut cross);
    } else {
        let mut segments = ArrayVec::<Segment, BATCH>::new();
        segments.extend(rays.iter().map(|&ray| Segment::new(ray)));
        find_pairs(simd, mesh, patches, tree, &segments, &mut cross);
    }
}

pub(super) fn triangles_in(
    mesh: &View<'_>,
    patches: &Patches,
    tree: &Tree,
    boxes: &[Aabb],
    visit: &mut dyn FnMut(usize, u32, [Vec3; 3]),
) {
    for (batch, boxes) in boxes.chunks(BATCH).enumerate() {
        let mut report = |pairs: &mut Pairs| {
            patches.slots_to_faces(&mut pairs.slots[..pairs.count]);
            for (&face, &index) in pairs.slots[..pairs.count].iter().zip(&pairs.rays) {
                let corners =
                    mesh.corners(face).map(|corner| Vec3::from(corner - mesh.frame.origin));
                visit(batch * BATCH + usize::from(index), face, corners);
            }
        };
        dispatch!(level(), simd => find_pairs(simd, mesh, patches, tree, boxes, &mut report));
    }
}

#[inline(always)]
fn find_pairs<S: Simd, Q: Query>(
    simd: S,
    mesh: &View<'_>,
    patches: &Patches,
    tree: &Tree,
    queries: &[Q],
    flush: &mut dyn FnMut(&mut Pairs),
) {
    let mut reached = SmallVec::<[(u32, u64); 2 * BATCH]>::new();
    tree.visit(
        simd,
        queries,
        #[inline(always)]
        |found| {
            patches.prefetch(mesh, found.item);
            reached.push((found.item, found.queries));
        },
    );

    reached.iter().for_each(|&(index, _)| patches.prefetch_vertices(mesh, index));

    let mut pairs = Pairs { slots: [0; _], rays: [0; _], count: 0 };
    let mut count = 0;
    for &(index, reaching) in &reached {
        let (patch, limits) = (patches.get(index), &patches.bounds[index as usize]);
        let first_slot = u32x8::splat(simd, index * PATCH as u32);
        for query in set_bits(reaching) {
            let [low, high] = patch.overlapping(simd, &queries[query].bounds_within(limits));
            // Whole vectors are stored, wanted or not: a loop over the bits would be mispredicted.
            let lows = first_slot + u32x8::load_array_ref(simd, &SET_LANES[usize::from(low)]);
            let highs = first_slot
                + LANES as u32
                + u32x8::load_array_ref(simd, &SET_LANES[usize::from(high)]);
            let middle = count + low.count_ones() as usize;
            pairs.rays[count % MOST_PAIRS..][..PATCH].fill(query as u8);
            lows.store_slice(&mut pairs.slots[count % MOST_PAIRS..][..LANES]);
            highs.store_slice(&mut pairs.slots[middle % MOST_PAIRS..][..LANES]);
            count = middle + high.count_ones() as usize;
            if count > MOST_PAIRS - PATCH {
                pairs.count = core::mem::take(&mut count);
                flush(&mut pairs);
            }
        }
    }
    if count > 0 {
        pairs.count = count;
        flush(&mut pairs);
    }
}

/// Möller and Trumbore's test, with each edge pushed out by the mesh's slack.
#[inline(always)]
fn cross_pairs<S: Simd>(
    simd: S,
    mesh: &View<'_>,
    patches: &Patches,
    rays: &[Ray],
    pairs: &mut Pairs,
    crossings: &mut Vec<Crossing>,
) {
    let (count, padded) = (pairs.count, pairs.count.next_multiple_of(LANES));
    patches.slots_to_faces(&mut pairs.slots[..count]);
    let (first_face, first_ray) = (pairs.slots[0], pairs.rays[0]);
    pairs.slots[count..padded].fill(first_face);
    pairs.rays[count..padded].fill(first_ray);

    let mut distances = [[0.0; LANES]; MOST_PAIRS / LANES];
    let (mut hits, mut fronts) = ([0u8; MOST_PAIRS / LANES], [0u8; MOST_PAIRS / LANES]);
    let groups = pairs.slots[..padded].as_chunks().0.iter().zip(pairs.rays.as_chunks::<LANES>().0);
    for (group, (faces, ray_indices)) in groups.enumerate() {
        let [a, b, c] = corners(simd, mesh, faces);
        let mut rows = [[f32x4::splat(simd, 0.0); LANES]; 2];
        for lane in 0..LANES {
            let ray = &rays[usize::from(ray_indices[lane])];
            rows[0][lane] = f32x4::load_array_ref(simd, ray.origin_near.as_ref());
            rows[1][lane] = f32x4::load_array_ref(simd, ray.direction_far.as_ref());
        }
        let ((origin, near), (direction, far)) =
            (Vectors::from_rows(rows[0]), Vectors::from_rows(rows[1]));

        let (ab, ac) = (b.minus(a), c.minus(a));
        let offset = origin.minus(a.minus(Vectors::splat(simd, mesh.frame.origin)));
        let (p, q) = (direction.cross(ac), offset.cross(ab));
        let inverse = f32x8::splat(simd, 1.0) / ab.dot(p);
        let (u, v, distance) =
            (offset.dot(p) * inverse, direction.dot(q) * inverse, ac.dot(q) * inverse);
        let reach = ab.magnitude().max(ac.magnitude()) * direction.magnitude() * mesh.frame.slack;
        // A triangle seen edge on gets next to no slack, or its distance would be noise.
        let slack = (reach * inverse.abs()).min(1.0 / 128.0);
        let inside = u.simd_ge(-slack) & v.simd_ge(-slack) & (u + v).simd_le(slack + 1.0);
        hits[group] = (inside & distance.simd_ge(near) & distance.simd_le(far)).to_bitmask() as u8;
        fronts[group] = inverse.simd_lt(0.0).to_bitmask() as u8;
        distances[group] = distance.to_array();
    }

    for (word, hits) in hits.as_chunks().0.iter().enumerate().take(count.div_ceil(64)) {
        let real = u64::MAX >> (64 - (count - word * 64).min(64));
        let mut hits = u64::from_le_bytes(*hits) & real;
        crossings.extend((0..hits.count_ones()).map(
            #[inline(always)]
            |_| {
                let pair = (word * 64 + hits.trailing_zeros() as usize) % MOST_PAIRS;
                hits &= hits.wrapping_sub(1);
                Crossing {
                    distance: distances[pair / LANES][pair % LANES],
                    face: pairs.slots[pair],
                    ray: pairs.rays[pair],
                    front: fronts[pair / LANES] >> (pair % LANES) & 1 == 1,
                }
            },
        ));
    }
}

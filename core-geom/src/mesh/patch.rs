//! Sixteen neighbouring triangles, with a one-byte-per-side box for each.
//!
//! Modelling tools list neighbours together, so most patches are simply runs of the index array and
//! cost no sorting. Only triangles of runs that sprawl are sorted by place.

use alloc::vec::Vec;

use fearless_simd::{dispatch, f32x4, f32x8, i32x4, i32x8, prelude::*, u8x16, u8x32, u32x8};
use glam::Vec3A;

use super::{View, lanes, lanes::Vectors};
use crate::{
    Aabb, PlaceOrder, SortScratch, for_each_cluster, parallel,
    simd::{level, prefetch},
    tree::LANES,
};

pub(super) const PATCH: usize = 2 * LANES;
/// A run is kept whole if its box has at most this many times the area of its triangles' boxes.
const MOST_SPRAWL: f32 = 2.5;
const CACHED_PATCHES: usize = 512;
const STEPS: f32 = 255.0;

#[derive(Clone, Debug, Default)]
pub(super) struct Patches {
    /// First one per run, then one per [`PATCH`] of `sorted_faces`.
    patches: Vec<Patch>,
    /// Of each patch; empty for a run that sprawls.
    pub bounds: Vec<Aabb>,
    /// Padded with faces that do not exist.
    sorted_faces: Vec<u32>,
    first_sorted_slot: u32,
    /// The size of a typical triangle.
    pub grain: f32,
}

#[derive(Clone, Copy, Debug)]
#[repr(C, align(32))]
pub(super) struct Patch {
    origin: Vec3A,
    steps_per_unit: Vec3A,
    /// Per triangle, the bytes x, y and z of its box's corner.
    min: [[u32; LANES]; 2],
    max: [[u32; LANES]; 2],
}

impl Patches {
    pub fn new(mesh: &View<'_>) -> Self {
        let runs = mesh.triangles.len().div_ceil(PATCH);
        let mut all = Self {
            first_sorted_slot: (runs * PATCH) as u32,
            grain: grain(mesh),
            ..Self::default()
        };
        all.fit_more(mesh, runs);
        let sprawling = (0..runs).filter(|&run| all.bounds[run].is_empty());
        let loose: Vec<u32> =
            sprawling.flat_map(|run| (run * PATCH) as u32..((run + 1) * PATCH) as u32).collect();
        all.sorted_faces = sorted_in_patches(mesh, &loose);
        all.fit_more(mesh, all.sorted_faces.len() / PATCH);
        all
    }

    fn fit_more(&mut self, mesh: &View<'_>, count: usize) {
        let (mut patches, mut bounds) =
            (core::mem::take(&mut self.patches), core::mem::take(&mut self.bounds));
        let first = patches.len();
        // Room for the usual few sorted patches, so that the runs' are not moved.
        patches.reserve(count + count / 8);
        bounds.reserve(count + count / 8);
        parallel::extend_both(&mut patches, &mut bounds, count, |index| {
            let patch = (first + index) as u32;
            let (fitted, bounds, sprawls) = fit(mesh, &self.faces_of(patch));
            let can_dissolve = count > 1 && patch * (PATCH as u32) < self.first_sorted_slot;
            (fitted, if sprawls && can_dissolve { Aabb::EMPTY } else { bounds })
        });
        (self.patches, self.bounds) = (patches, bounds);
    }

    pub fn refit(&mut self, mesh: &View<'_>, patch: u32) {
        (self.patches[patch as usize], self.bounds[patch as usize], _) =
            fit(mesh, &self.faces_of(patch));
    }

    #[inline(always)]
    fn faces_of(&self, patch: u32) -> [[u32; LANES]; 2] {
        let first = patch * PATCH as u32;
        let sorted = self.sorted_faces.get(first.wrapping_sub(self.first_sorted_slot) as usize..);
        let faces: [u32; PATCH] = match sorted.and_then(<[u32]>::first_chunk) {
            Some(faces) => *faces,
            None => core::array::from_fn(|lane| first + lane as u32),
        };
        bytemuck::cast(faces)
    }

    #[inline(always)]
    pub fn get(&self, patch: u32) -> &Patch {
        &self.patches[patch as usize]
    }

    /// Asks for a patch and its triangles. A mesh that fits the cache is spared the effort.
    #[inline(always)]
    pub fn prefetch(&self, mesh: &View<'_>, patch: u32) {
        if let Some(run) = self.uncached_run(mesh, patch) {
            let Patch { origin, min, max, .. } = self.get(patch);
            prefetch(origin);
            prefetch(&min[1]);
            prefetch(&max[1]);
            [0, 5, 10, 15].into_iter().for_each(|face| prefetch(&run[face]));
        }
    }

    /// Asks for both ends of both sides of what is usually a strip.
    #[inline(always)]
    pub fn prefetch_vertices(&self, mesh: &View<'_>, patch: u32) {
        if let Some([first, .., last]) = self.uncached_run(mesh, patch) {
            for index in [first[0], first[1], last[0], last[1]] {
                mesh.positions.get(index as usize).inspect(|&position| prefetch(position));
            }
        }
    }

    #[inline(always)]
    fn uncached_run<'a>(&self, mesh: &View<'a>, patch: u32) -> Option<&'a [[u32; 3]; PATCH]> {
        mesh.triangles
            .as_chunks()
            .0
            .get(patch as usize)
            .filter(|_| self.patches.len() > CACHED_PATCHES)
    }

    /// Turns each `patch * PATCH + lane` into the face that it holds.
    #[inline(always)]
    pub fn slots_to_faces(&self, slots: &mut [u32]) {
        if slots.iter().fold(0, |highest, &slot| slot.max(highest)) >= self.first_sorted_slot {
            for slot in slots {
                *slot = *self
                    .sorted_faces
                    .get(slot.wrapping_sub(self.first_sorted_slot) as usize)
                    .unwrap_or(slot);
            }
        }
    }
}

impl Patch {
    /// A bit for each triangle whose box may overlap `bounds`.
    #[inline(always)]
    pub fn overlapping<S: Simd>(&self, simd: S, bounds: &Aabb) -> [u8; 2] {
        let (low, high) = (self.steps(simd, bounds.min), self.steps(simd, bounds.max));
        let mut lanes = [0; 2];
        for (half, lanes) in lanes.iter_mut().enumerate() {
            let min: u8x32<S> = u32x8::load_array_ref(simd, &self.min[half]).bitcast();
            let max: u8x32<S> = u32x8::load_array_ref(simd, &self.max[half]).bitcast();
            let apart: u32x8<S> = (min.saturating_sub(high) | low.saturating_sub(max)).bitcast();
            *lanes = apart.simd_eq(0).to_bitmask() as u8;
        }
        lanes
    }

    /// The bytes x, y, z, 0 of `point`, eight times over.
    #[inline(always)]
    fn steps<S: Simd>(&self, simd: S, point: Vec3A) -> u8x32<S> {
        let steps =
            f32x4::load_array(simd, bytemuck::cast((point - self.origin) * self.steps_per_unit));
        let steps: i32x4<S> = steps.max(0.0).min(STEPS).to_int();
        let bytes: u8x16<S> = (steps & i32x4::load_array(simd, [255, 255, 255, 0])).bitcast();
        const LOW: u8 = if cfg!(target_endian = "little") { 0 } else { 3 };
        let order: [u8; 16] =
            bytemuck::cast([u32::from_le_bytes([LOW, LOW + 4, LOW + 8, LOW + 12]); 4]);
        u8x32::block_splat(bytes.swizzle_dyn_within_blocks(u8x16::load_array(simd, order)))
    }
}

/// The patch of `faces`, its bounds, and whether it sprawls.
fn fit(mesh: &View<'_>, faces: &[[u32; LANES]; 2]) -> (Patch, Aabb, bool) {
    dispatch!(level(), simd => fit_with(simd, mesh, faces))
}

#[inline(always)]
fn fit_with<S: Simd>(simd: S, mesh: &View<'_>, faces: &[[u32; LANES]; 2]) -> (Patch, Aabb, bool) {
    let nothing = Vectors::splat(simd, Vec3A::ZERO);
    let (mut mins, mut maxes) = ([nothing; 2], [nothing; 2]);
    let mut areas = f32x8::splat(simd, 0.0);
    for half in 0..2 {
        let [a, b, c] = lanes::corners(simd, mesh, &faces[half]);
        let exists = ((a.x + a.y + a.z) + (b.x + b.y + b.z) + (c.x + c.y + c.z)).is_finite();
        let low = a.min(b).min(c).minus(Vectors::splat(simd, mesh.frame.origin));
        let high = a.max(b).max(c).minus(Vectors::splat(simd, mesh.frame.origin));
        let size = high.minus(low);
        areas += exists.select(size.x * size.y + size.y * size.z + size.z * size.x, nothing.x);
        let (slack, far) = (mesh.frame.slack, f32x8::splat(simd, f32::INFINITY));
        mins[half] = Vectors {
            x: exists.select(low.x - slack, far),
            y: exists.select(low.y - slack, far),
            z: exists.select(low.z - slack, far),
        };
        maxes[half] = Vectors {
            x: exists.select(high.x + slack, -far),
            y: exists.select(high.y + slack, -far),
            z: exists.select(high.z + slack, -far),
        };
    }
    let (low, high) = (mins[0].min(mins[1]), maxes[0].max(maxes[1]));
    let bounds = Aabb {
        min: Vec3A::new(low.x.reduce_min(), low.y.reduce_min(), low.z.reduce_min()),
        max: Vec3A::new(high.x.reduce_max(), high.y.reduce_max(), high.z.reduce_max()),
    };
    let size = bounds.max - bounds.min;
    let steps_per_unit = STEPS / size.max(Vec3A::splat(1e-30));
    let mut patch =
        Patch { origin: bounds.min, steps_per_unit, min: [[0; LANES]; 2], max: [[0; LANES]; 2] };
    for half in 0..2 {
        // A fourth byte that no query reaches shuts out the faces that do not exist.
        let missing =
            mins[half].x.is_finite().select(u32x8::splat(simd, 0), u32x8::splat(simd, 1 << 24));
        patch.min[half] = (packed_steps(simd, &patch, mins[half]) | missing).to_array();
        patch.max[half] = packed_steps(simd, &patch, maxes[half]).to_array();
    }
    let area = size.x * size.y + size.y * size.z + size.z * size.x;
    (patch, bounds, area > MOST_SPRAWL * areas.reduce_sum())
}

/// The same arithmetic as [`Patch::steps`]; as it is monotonic, overlapping boxes stay so.
#[inline(always)]
fn packed_steps<S: Simd>(simd: S, patch: &Patch, points: Vectors<S>) -> u32x8<S> {
    let offsets = points.minus(Vectors::splat(simd, patch.origin));
    let mut packed = i32x8::splat(simd, 0);
    for (axis, offset) in [offsets.x, offsets.y, offsets.z].into_iter().enumerate() {
        let steps: i32x8<S> = (offset * patch.steps_per_unit[axis]).max(0.0).min(STEPS).to_int();
        packed |= steps << (8 * axis as u32);
    }
    packed.bitcast()
}

fn sorted_in_patches(mesh: &View<'_>, faces: &[u32]) -> Vec<u32> {
    let place = |index: u32| {
        // The middle of the box, which the two halves of a quad share.
        let [a, b, c] = mesh.corners(faces[index as usize]);
        (a.min(b).min(c) + a.max(b).max(c)) * 0.5
    };
    let order = PlaceOrder::new(faces.len() as u32, PATCH, &place);
    let regions = parallel::map_with(order.regions(), |scratch: &mut SortScratch, region| {
        let mut sorted = Vec::new();
        for_each_cluster(order.region(region, scratch), PATCH, &place, &mut |cluster| {
            sorted.extend((0..PATCH).map(|lane| {
                cluster.get(lane).map_or(u32::MAX, |entry| faces[entry.item() as usize])
            }));
        });
        sorted
    });
    regions.concat()
}

/// The lower quartile of a sample: rays in a finely meshed spot are the ones to get right.
fn grain(mesh: &View<'_>) -> f32 {
    const SAMPLES: usize = 16;
    let mut sizes: [f32; SAMPLES] = core::array::from_fn(|sample| {
        let [a, b, c] = mesh.corners(crate::order::scattered(sample as u32, mesh.triangles.len()));
        (a.max(b).max(c) - a.min(b).min(c)).max_element()
    });
    sizes.sort_unstable_by(f32::total_cmp);
    sizes[SAMPLES / 4]
}

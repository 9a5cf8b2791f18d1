//! Sorts items by place and cuts them into compact clusters.
//!
//! Keys are Morton codes whose bits halve the longest side first. One pass bins the items by the
//! top bits; each region of bins then fits the cache and is finished by one thread.

use alloc::{vec, vec::Vec};
use core::ops::Range;

use glam::Vec3A;

use crate::{Aabb, parallel};

const RUN_ITEMS: usize = 1 << 15;
const REGION_ITEMS: u32 = 1 << 12;
const MAX_BIN_BITS: u32 = 10;
const MAX_AXIS_BITS: u32 = 12;
const BOUNDS_SAMPLES: u32 = 512;

/// An item's number with its sort key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Keyed(u64);

impl Keyed {
    #[inline]
    pub(crate) fn new(key: u32, item: u32) -> Self {
        Self(u64::from(key) << 32 | u64::from(item))
    }

    /// The item's number.
    #[inline]
    pub fn item(self) -> u32 {
        self.0 as u32
    }

    /// The same place under another number.
    #[inline]
    #[must_use]
    pub fn with_item(self, item: u32) -> Self {
        Self::new(self.key(), item)
    }

    #[inline]
    fn key(self) -> u32 {
        (self.0 >> 32) as u32
    }
}

/// Items binned into regions that can be worked on independently.
pub struct PlaceOrder {
    runs: Vec<Run>,
    regions: Vec<Range<usize>>,
}

/// Consecutive items, sorted by bin.
struct Run {
    entries: Vec<Keyed>,
    bin_starts: Vec<u32>,
}

/// Reusable memory for [`PlaceOrder::region`].
#[derive(Default)]
pub struct SortScratch {
    entries: Vec<Keyed>,
    spare: Vec<Keyed>,
}

/// Where numbered items are, for callers that can give a run of places faster than each alone.
pub trait Places: Sync {
    /// Calls `visit` with each of `items`, in order, and its place.
    fn visit(&self, items: Range<u32>, visit: impl FnMut(u32, Vec3A));
}

impl<F: Fn(u32) -> Vec3A + Sync> Places for F {
    #[inline(always)]
    fn visit(&self, items: Range<u32>, mut visit: impl FnMut(u32, Vec3A)) {
        items.for_each(|item| visit(item, self(item)));
    }
}

impl PlaceOrder {
    /// Bins the items `0..count`, finely enough for clusters of about `cluster` items. A place
    /// that is not finite sorts somewhere harmless.
    pub fn new(count: u32, cluster: usize, places: &impl Places) -> Self {
        let mut sample = Vec::new();
        samples(count).for_each(|item| places.visit(item..item + 1, |_, place| sample.push(place)));
        let curve =
            Curve::new(finite_bounds(sample.into_iter()), 2 * count as usize / cluster.max(1));
        let bin_bits = if count > REGION_ITEMS { MAX_BIN_BITS.min(curve.bits) } else { 0 };
        let runs = parallel::map_with(
            (count as usize).div_ceil(RUN_ITEMS),
            |keyed: &mut Vec<Keyed>, run| {
                let items =
                    (run * RUN_ITEMS) as u32..(count as usize).min((run + 1) * RUN_ITEMS) as u32;
                keyed.resize(items.len(), Keyed::default());
                let mut slots = keyed.iter_mut();
                places.visit(
                    items,
                    #[inline(always)]
                    |item, place| {
                        if let Some(slot) = slots.next() {
                            *slot = Keyed::new(curve.key(place), item);
                        }
                    },
                );
                let (mut entries, mut bin_starts) =
                    (vec![Keyed::default(); keyed.len()], vec![0; (1 << bin_bits) + 1]);
                counting_sort(keyed, &mut entries, &mut bin_starts[1..], |entry| {
                    (entry.key() >> (curve.bits - bin_bits)) as usize
                });
                Run { entries, bin_starts }
            },
        );
        let mut order = Self { runs, regions: Vec::new() };
        order.add_regions(0..1 << bin_bits);
        order
    }

    fn add_regions(&mut self, bins: Range<usize>) {
        let in_run = |run: &Run| run.bin_starts[bins.end] - run.bin_starts[bins.start];
        let count: u32 = self.runs.iter().map(in_run).sum();
        if count > REGION_ITEMS && bins.len() > 1 {
            let middle = bins.start + bins.len() / 2;
            self.add_regions(bins.start..middle);
            self.add_regions(middle..bins.end);
        } else if count > 0 {
            self.regions.push(bins);
        }
    }

    /// How many regions there are.
    pub fn regions(&self) -> usize {
        self.regions.len()
    }

    /// The items of one region, sorted by place. Cut them up with [`for_each_cluster`].
    pub fn region<'a>(&self, index: usize, scratch: &'a mut SortScratch) -> &'a mut [Keyed] {
        self.load_region(index, scratch, |_| {})
    }

    /// As [`PlaceOrder::region`], for items whose data is too large to be read in order of place.
    ///
    /// `load` sees them first, roughly ascending, which spares most misses in the page table. It
    /// copies what it needs, and may drop or renumber them.
    pub fn load_region<'a>(
        &self,
        index: usize,
        scratch: &'a mut SortScratch,
        load: impl FnOnce(&mut Vec<Keyed>),
    ) -> &'a mut [Keyed] {
        scratch.entries.clear();
        for (bins, Run { entries, bin_starts }) in
            self.regions.get(index).iter().cycle().zip(&self.runs)
        {
            scratch.entries.extend_from_slice(
                &entries[bin_starts[bins.start] as usize..bin_starts[bins.end] as usize],
            );
        }
        load(&mut scratch.entries);
        sort(&mut scratch.entries, &mut scratch.spare);
        &mut scratch.entries
    }
}

/// Visits compact clusters of at most `most` of the sorted `entries`, in order of place.
pub fn for_each_cluster(
    entries: &mut [Keyed],
    most: usize,
    place: &impl Fn(u32) -> Vec3A,
    visit: &mut impl FnMut(&mut [Keyed]),
) {
    if entries.len() > most.max(1) {
        let mut middle = split(entries, place);
        // Two full clusters that are a little ragged beat three neat ones.
        if entries.len() <= 2 * most {
            middle = middle.clamp(entries.len() - most, most);
        }
        let (low, high) = entries.split_at_mut(middle);
        for_each_cluster(low, most, place, visit);
        for_each_cluster(high, most, place, visit);
    } else if !entries.is_empty() {
        visit(entries);
    }
}

/// Where to cut two or more sorted entries so that both sides are compact and neither is empty.
#[inline]
pub(crate) fn split(entries: &mut [Keyed], place: &impl Fn(u32) -> Vec3A) -> usize {
    let differing = |entries: &[Keyed]| entries[0].key() ^ entries[entries.len() - 1].key();
    if differing(entries) == 0 {
        sort_afresh(entries, place);
    }
    match differing(entries).checked_ilog2() {
        Some(bit) => entries.partition_point(|entry| entry.key() >> bit & 1 == 0),
        None => entries.len() / 2,
    }
}

/// Keys the entries within their own bounds, which is how dense spots get their resolution.
#[inline(never)]
pub(crate) fn sort_afresh(entries: &mut [Keyed], place: &impl Fn(u32) -> Vec3A) {
    let curve = Curve::new(finite_bounds(entries.iter().map(|e| place(e.item()))), entries.len());
    for entry in entries.iter_mut() {
        *entry = Keyed::new(curve.key(place(entry.item())), entry.item());
    }
    sort(entries, &mut Vec::new());
}

fn finite_bounds(places: impl Iterator<Item = Vec3A>) -> Aabb {
    places.filter(|place| place.is_finite()).map(Aabb::at).collect()
}

/// A sample gives good enough bounds: places outside share the outermost keys, and are keyed afresh.
fn samples(count: u32) -> impl Iterator<Item = u32> {
    (0..count.min(BOUNDS_SAMPLES)).map(move |sample| {
        if count <= BOUNDS_SAMPLES { sample } else { scattered(sample, count as usize) }
    })
}

/// An index below `count`. Steps of the golden ratio do not fall in with the rows of a grid.
pub(crate) fn scattered(sample: u32, count: usize) -> u32 {
    ((u64::from(sample.wrapping_mul(0x9E37_79B9)) * count as u64) >> 32) as u32
}

/// A radix sort over the key bits that vary.
fn sort(entries: &mut [Keyed], spare: &mut Vec<Keyed>) {
    const MAX_DIGIT_BITS: u32 = 12;
    if entries.len() < 256 {
        return entries.sort_unstable();
    }
    let first = entries[0].key();
    let varying = entries.iter().fold(0, |bits, entry| bits | (entry.key() ^ first));
    let bits = u32::BITS - varying.leading_zeros();
    let passes = bits.div_ceil(MAX_DIGIT_BITS);
    let digit_bits = bits.div_ceil(passes.max(1));
    spare.resize(entries.len().max(spare.len()), Keyed::default());
    let (mut to, mut from) = (&mut spare[..entries.len()], entries);
    for pass in 0..passes {
        let digit =
            |entry: Keyed| (entry.key() >> (pass * digit_bits) & ((1 << digit_bits) - 1)) as usize;
        counting_sort(from, to, &mut [0; 1 << MAX_DIGIT_BITS][..1 << digit_bits], digit);
        (from, to) = (to, from);
    }
    if passes % 2 == 1 {
        to.copy_from_slice(from);
    }
}

/// Stable. `ends` comes zeroed, and is left with the end of each digit's entries.
#[inline(always)]
fn counting_sort(
    from: &[Keyed],
    to: &mut [Keyed],
    ends: &mut [u32],
    digit: impl Fn(Keyed) -> usize,
) {
    for &entry in from {
        ends[digit(entry)] += 1;
    }
    let mut start = 0;
    for end in ends.iter_mut() {
        start += core::mem::replace(end, start);
    }
    for &entry in from {
        let next = &mut ends[digit(entry)];
        *next += 1;
        to[*next as usize - 1] = entry;
    }
}

/// Maps places to keys.
struct Curve {
    min: Vec3A,
    cells_per_unit: Vec3A,
    last_cell: Vec3A,
    /// Per axis, each cell's share of the key.
    shares: [Vec<u32>; 3],
    bits: u32,
}

impl Curve {
    fn new(bounds: Aabb, count: usize) -> Self {
        let size = (bounds.max - bounds.min).max(Vec3A::ZERO);
        // Levels are sheets, which occupy few cells of the third axis: hence a third more.
        let wanted_bits = (count.max(2).ilog2() * 4 / 3 + 1).min(30);
        let (mut cell, mut axis_bits, mut axes) = (size, [0; 3], [0; 32]);
        let mut bits = 0;
        while bits < wanted_bits && cell.max_element() > 0.0 {
            let axis = cell.max_position();
            if axis_bits[axis] == MAX_AXIS_BITS {
                break;
            }
            cell[axis] *= 0.5;
            axis_bits[axis] += 1;
            axes[bits as usize] = axis;
            bits += 1;
        }
        let mut shares = axis_bits.map(|bits| Vec::with_capacity(1 << bits));
        shares.iter_mut().for_each(|share| share.push(0));
        for (bit, &axis) in axes[..bits as usize].iter().rev().enumerate() {
            let share = &mut shares[axis];
            let lower_cells = share.len();
            share.extend_from_within(..);
            share[lower_cells..].iter_mut().for_each(|key| *key |= 1 << bit);
        }
        let cells = Vec3A::from_array(axis_bits.map(|bits| (1u32 << bits) as f32));
        let cells_per_unit = cells / size.max(Vec3A::splat(1e-30));
        Self { min: bounds.min, cells_per_unit, last_cell: cells - 1.0, shares, bits }
    }

    #[inline(always)]
    fn key(&self, place: Vec3A) -> u32 {
        // Adding 2^23 leaves the nearest integer in the low bits, without a saturating cast.
        const INTEGER_BITS: f32 = (1 << 23) as f32;
        let cell = (place - self.min) * self.cells_per_unit - 0.5;
        let cell = (cell.max(Vec3A::ZERO).min(self.last_cell) + INTEGER_BITS).to_array();
        let share = |axis: usize| {
            self.shares[axis].get((cell[axis].to_bits() & 0xFFFF) as usize).copied().unwrap_or(0)
        };
        share(0) | share(1) | share(2)
    }
}

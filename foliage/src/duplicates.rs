//! Finds plants that repeat another: the same shape with the same transform.

use alloc::{vec, vec::Vec};

use glam::{DVec3, Vec3A};
use levelwright_geom::parallel;

use crate::{Plant, Plants};

/// Copies are at most this far apart along each axis, in metres.
pub const SAME_PLACE_M: f64 = 0.001;
const SAME_AXES: f32 = 0.001;
const CELL_M: f64 = 0.125;
/// Among more unlike plants on one spot than this, a copy of a later one goes unseen.
const MOST_RIVALS: usize = 512;

/// A plant that repeats another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Copy {
    /// The lowest number among the plants that it repeats.
    pub original: u32,
    /// Its own number.
    pub plant: u32,
}

/// Whether two plants draw the same thing, to within a millimetre. Crossed cards are not copies.
fn are_copies(a: &Plant<'_>, b: &Plant<'_>, metre: f32) -> bool {
    let same_axis = |a: Vec3A, b: Vec3A| {
        a.distance_squared(b) <= SAME_AXES * SAME_AXES * a.length_squared().min(b.length_squared())
    };
    core::ptr::eq(a.shape, b.shape)
        && a.position().abs_diff_eq(b.position(), SAME_PLACE_M * f64::from(metre))
        && (0..3).all(|axis| same_axis(a.axes.col(axis), b.axes.col(axis)))
        && a.size() > 0.0
        && !a.species.may_stack
}

/// Every copy, by original and then by its own number. `metre` is in the world's units.
pub fn duplicates<P: Plants + ?Sized>(plants: &P, metre: f32) -> Vec<Copy> {
    let runs = parallel::map_ranges(plants.count() as usize, 1 << 16, |numbers| {
        let mut cells = Vec::with_capacity(numbers.len() + numbers.len() / 16);
        plants.places(numbers.start as u32..numbers.end as u32, |number, place| {
            for_each_cell(place, f64::from(metre), |cell| cells.push((cell, number)));
        });
        cells
    });
    let mut suspects = sharing_a_cell(&runs);
    suspects.sort_unstable();

    let (mut copies, mut rivals) = (Vec::new(), Vec::new());
    for cell in suspects.chunk_by(|a, b| a.0 == b.0).filter(|cell| cell.len() > 1) {
        rivals.clear();
        rivals.extend(cell.iter().filter_map(|&(_, number)| Some((number, plants.plant(number)?))));
        rivals.sort_by_key(|(_, plant)| core::ptr::from_ref(plant.shape));
        for alike in rivals.chunk_by(|a, b| core::ptr::eq(a.1.shape, b.1.shape)) {
            for (index, (number, plant)) in alike.iter().enumerate() {
                let mut earlier = alike[..index.min(MOST_RIVALS)].iter();
                let original = earlier.find(|(other_number, other)| {
                    other_number != number && are_copies(plant, other, metre)
                });
                copies.extend(original.map(|&(original, _)| Copy { original, plant: *number }));
            }
        }
    }
    // A plant on the border between cells was compared in each.
    copies.sort_unstable_by_key(|copy| (copy.plant, copy.original));
    copies.dedup_by_key(|copy| copy.plant);
    copies.sort_unstable();
    copies
}

/// The hash of each cell within half the tolerance of `place`, so that copies share one.
#[inline]
fn for_each_cell(place: DVec3, metre: f64, mut visit: impl FnMut(u32)) {
    // Adding this leaves the nearest integer in the low bits.
    const INTEGER_BITS: f64 = (3u64 << 51) as f64;
    const MARGIN: f64 = 0.51 * SAME_PLACE_M / CELL_M;
    // Off centre, so that round coordinates do not lie on borders.
    let at = place * (1.0 / (CELL_M * metre)) + 0.137;
    let [low, high] =
        [-MARGIN, MARGIN].map(|margin| (at + margin + INTEGER_BITS).to_array().map(f64::to_bits));
    let hash = |[x, y, z]: [u64; 3]| {
        let mixed = x.wrapping_mul(0x9E37_79B9_7F4A_7C15)
            ^ y.wrapping_mul(0xC2B2_AE3D_27D4_EB4F)
            ^ z.wrapping_mul(0x1656_67B1_9E37_79F9);
        ((mixed ^ mixed >> 29).wrapping_mul(0xBF58_476D_1CE4_E5B9) >> 32) as u32
    };
    if !place.is_finite() {
        return;
    }
    visit(hash(low));
    if low != high {
        for corner in 1..8 {
            let is_high = |axis: usize| corner >> axis & 1 == 1;
            if (0..3).all(|axis| !is_high(axis) || low[axis] != high[axis]) {
                visit(hash(
                    [0, 1, 2].map(|axis| if is_high(axis) { high[axis] } else { low[axis] }),
                ));
            }
        }
    }
}

/// The entries whose hash may occur twice. Two tables of bits rule out most without sorting.
fn sharing_a_cell(runs: &[Vec<(u32, u32)>]) -> Vec<(u32, u32)> {
    let words = (runs.iter().map(Vec::len).sum::<usize>() / 4).next_power_of_two();
    let word = |hash: u32| ((u64::from(hash) * words as u64) >> 32) as usize;
    // Two bits of one word per hash make a blocked Bloom filter.
    let bits = |hash: u32| 1u64 << (hash % 64) | 1 << (hash / 64 % 64);
    let (mut seen, mut seen_twice) = (vec![0u64; words], vec![0u64; words.div_ceil(16)]);
    for &(hash, _) in runs.iter().flatten() {
        if seen[word(hash)] & bits(hash) == bits(hash) {
            seen_twice[word(hash) / 16] |= bits(hash);
        }
        seen[word(hash)] |= bits(hash);
    }
    let is_suspect =
        |&(hash, _): &(u32, u32)| seen_twice[word(hash) / 16] & bits(hash) == bits(hash);
    parallel::map(runs.len(), |run| {
        runs[run].iter().copied().filter(is_suspect).collect::<Vec<_>>()
    })
    .concat()
}

//! Splits pieces of one kind in space, so that culling still works.

use alloc::{vec, vec::Vec};
use core::ops::Range;

use crate::{Settings, piece::Piece};

/// By default a batch may be this many times as wide as its mesh.
const SIZES_ACROSS: f64 = 32.0;
/// Fewer instances than this are cheaper to draw unseen than to cull apart.
const FEW: u32 = 64;
/// How much wider their batch may be by default.
const FEW_WIDER: f64 = 4.0;
/// Keeps each cut and limit off the round numbers that levels are laid out on, where rounding would
/// decide. A second run then cuts as the first did.
const OFF_ROUND: f64 = 0.000_618;

/// The pieces of each batch, as ascending indices. Every piece is in one; a batch may be too small.
///
/// Batches are split again as whole pieces until no two join, as they would be on a second run.
pub fn batches(pieces: &[Piece], settings: &Settings) -> Vec<Vec<u32>> {
    let mut order = Vec::from_iter(0..pieces.len() as u32);
    let parts = split(pieces, &mut order, settings);
    let mut all = Vec::from_iter(parts.into_iter().map(|part| order[part].to_vec()));
    while all.len() > 1 {
        let draws =
            |all: &[Vec<u32>]| all.iter().flat_map(|batch| drawn(pieces, batch, settings)).count();
        let held = Vec::from_iter(all.iter().flat_map(|batch| drawn(pieces, batch, settings)));
        let wholes = Vec::from_iter(held.iter().map(|batch| whole(pieces, batch)));
        let mut order = Vec::from_iter(0..wholes.len() as u32);
        let parts = split(&wholes, &mut order, settings);
        let joined = Vec::from_iter(parts.into_iter().map(|part| {
            Vec::from_iter(order[part].iter().flat_map(|&at| held[at as usize]).copied())
        }));
        if draws(&joined) >= held.len() {
            all = held.into_iter().map(<[u32]>::to_vec).collect();
            break;
        }
        all = joined;
    }
    all.iter_mut().for_each(|batch| batch.sort_unstable());
    all
}

/// The batch, or each of its pieces alone if they are too few.
fn drawn<'a>(
    pieces: &[Piece],
    batch: &'a [u32],
    settings: &Settings,
) -> impl Iterator<Item = &'a [u32]> + use<'a> {
    batch.chunks(if is_enough(pieces, batch, settings) { batch.len() } else { 1 })
}

pub fn is_enough(pieces: &[Piece], batch: &[u32], settings: &Settings) -> bool {
    let weights = batch.iter().map(|&at| u64::from(pieces[at as usize].weight));
    weights.take(settings.min_count as usize).sum::<u64>() >= settings.min_count.into()
}

fn whole(pieces: &[Piece], batch: &[u32]) -> Piece {
    batch[1..]
        .iter()
        .fold(pieces[batch[0] as usize], |whole, &at| whole.joined(&pieces[at as usize]))
}

/// Reorders `order`, which must not be empty, and gives the range of it that each batch takes.
fn split(pieces: &[Piece], order: &mut [u32], settings: &Settings) -> Vec<Range<usize>> {
    let most_count = settings.max_count.unwrap_or(Settings::USUAL_COUNT.max(settings.min_count));
    let (mut done, mut pending) = (Vec::new(), vec![Range { start: 0, end: order.len() }]);
    while let Some(range) = pending.pop() {
        let part = &mut order[range.clone()];
        let whole = whole(pieces, part);
        let (size, axis) = (whole.spread.size(), whole.spread.size().max_position());
        let slabs = libm::ceil(size[axis] / most_extent(&whole, settings) - OFF_ROUND);
        let shares = whole.weight.div_ceil(most_count) as usize;
        if part.len() == 1 || (slabs <= 1.0 && shares <= 1) {
            done.push(range);
            continue;
        }
        let place = |at: u32| pieces[at as usize].spread.centre()[axis];
        let mut left = 0;
        if slabs > 1.0 {
            let share = (libm::floor(slabs / 2.0) + OFF_ROUND) / slabs;
            let cut = whole.spread.min[axis] + size[axis] * share;
            for at in 0..part.len() {
                let is_left = place(part[at]) < cut;
                part.swap(left, at);
                left += usize::from(is_left);
            }
        }
        if left == 0 || left == part.len() {
            let shares = shares.max(2);
            left = (part.len() * (shares / 2)).div_ceil(shares).min(part.len() - 1);
            part.select_nth_unstable_by(left, |&a, &b| {
                place(a).total_cmp(&place(b)).then(a.cmp(&b))
            });
        }
        pending.extend([range.start + left..range.end, range.start..range.start + left]);
    }
    done
}

fn most_extent(whole: &Piece, settings: &Settings) -> f64 {
    settings.max_extent.map(|metres| metres * settings.metre).unwrap_or_else(|| {
        let usual =
            (Settings::USUAL_EXTENT_M * settings.metre).max(SIZES_ACROSS * f64::from(whole.size));
        if whole.weight < FEW { usual * FEW_WIDER } else { usual }
    })
}

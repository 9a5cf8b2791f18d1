//! Corners in copy-on-write chunks, so that a snapshot is free and blank ground takes no memory.

use alloc::{sync::Arc, vec, vec::Vec};
use core::ops::Range;

use crate::{Change, Corner, Spot};

const SIDE: usize = 32;

type Chunk = [[Corner; SIDE]; SIDE];

/// Two levels of tables, so that the first write after a snapshot copies little of a large map.
#[derive(Clone)]
pub(crate) struct Grid(Arc<[Arc<[Arc<Chunk>]>]>);

#[inline]
fn split(at: u16) -> (usize, usize) {
    (usize::from(at) / SIDE, usize::from(at) % SIDE)
}

impl Grid {
    pub fn blank(columns: u16, rows: u16) -> Self {
        let chunks = |corners: u16| usize::from(corners).div_ceil(SIDE);
        let chunk = Arc::new([[Corner::BLANK; SIDE]; SIDE]);
        let band = Arc::from(vec![chunk; chunks(columns)]);
        Self(vec![band; chunks(rows)].into())
    }

    #[inline]
    pub fn get(&self, spot: Spot) -> Corner {
        self.reader(spot.y)(spot.x)
    }

    /// [`Grid::get`] along one row.
    #[inline]
    pub fn reader(&self, y: u16) -> impl Fn(u16) -> Corner + '_ {
        let (band, row) = (&*self.0[split(y).0], split(y).1);
        move |x| band[split(x).0][row][split(x).1]
    }

    /// The first `columns` corners of a row, in pieces.
    pub fn row(&self, y: u16, columns: u16) -> impl Iterator<Item = &[Corner]> {
        let (band, row) = split(y);
        let starts = (0..usize::from(columns)).step_by(SIDE);
        let pieces = self.0[band].iter().zip(starts);
        pieces.map(move |(chunk, start)| &chunk[row][..SIDE.min(usize::from(columns) - start)])
    }

    #[inline]
    fn row_mut(&mut self, spot: Spot) -> &mut [Corner; SIDE] {
        let band = Arc::make_mut(&mut Arc::make_mut(&mut self.0)[split(spot.y).0]);
        &mut Arc::make_mut(&mut band[split(spot.x).0])[split(spot.y).1]
    }

    /// Calls `change` on these corners of a row, from the west.
    pub fn update(&mut self, y: u16, mut columns: Range<u16>, mut change: impl FnMut(&mut Corner)) {
        while !columns.is_empty() {
            let row = &mut self.row_mut(Spot::new(columns.start, y))[split(columns.start).1..];
            let count = row.len().min(columns.len());
            row[..count].iter_mut().for_each(&mut change);
            columns.start += count as u16;
        }
    }

    /// Swaps each change's corner with the grid's, in order.
    #[inline]
    pub fn swap(&mut self, changes: &mut [Change]) {
        let piece = |change: &Change| (change.spot.y, split(change.spot.x).0);
        for run in changes.chunk_by_mut(|a, b| piece(a) == piece(b)) {
            let row = self.row_mut(run[0].spot);
            for change in run {
                core::mem::swap(&mut row[split(change.spot.x).1], &mut change.corner);
            }
        }
    }

    /// The corners that differ in `other`, a grid of the same size. Shared chunks are not read.
    pub fn differences(&self, other: &Self) -> Vec<Spot> {
        let mut spots = Vec::new();
        for (band, ours, theirs) in unshared(&self.0, &other.0) {
            for (chunk, ours, theirs) in unshared(ours, theirs) {
                for (y, (ours, theirs)) in (band * SIDE..).zip(ours.iter().zip(theirs)) {
                    if bytemuck::bytes_of(ours) != bytemuck::bytes_of(theirs) {
                        let columns = (0..SIDE).filter(|&x| ours[x] != theirs[x]);
                        spots.extend(
                            columns.map(|x| Spot::new((chunk * SIDE + x) as u16, y as u16)),
                        );
                    }
                }
            }
        }
        spots
    }

    pub fn equals(&self, other: &Self) -> bool {
        unshared(&self.0, &other.0)
            .all(|(_, ours, theirs)| unshared(ours, theirs).all(|(_, ours, theirs)| ours == theirs))
    }
}

fn unshared<'a, T: ?Sized>(
    ours: &'a [Arc<T>],
    theirs: &'a [Arc<T>],
) -> impl Iterator<Item = (usize, &'a T, &'a T)> {
    let pairs = ours.iter().zip(theirs).enumerate();
    pairs.filter(|(_, (a, b))| !Arc::ptr_eq(a, b)).map(|(at, (a, b))| (at, &**a, &**b))
}

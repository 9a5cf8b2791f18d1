use core::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::DVec2;

/// A corner, or the tile to its north-east. Spots sort by row, from the south.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
#[repr(C)]
pub struct Spot {
    /// Northward.
    pub y: u16,
    /// Eastward.
    pub x: u16,
}

impl Spot {
    /// The spot in column `x` of row `y`.
    #[inline]
    pub const fn new(x: u16, y: u16) -> Self {
        Self { y, x }
    }

    /// The corner in grid coordinates.
    #[inline]
    pub fn position(self) -> DVec2 {
        DVec2::new(self.x.into(), self.y.into())
    }

    /// The tile's corners in the order of their bits in a mask: SE, SW, NE, NW.
    #[inline]
    pub fn corners(self) -> [Self; 4] {
        [(1, 0), (0, 0), (1, 1), (0, 1)].map(|(x, y)| Self::new(self.x + x, self.y + y))
    }
}

/// The spots from `min` up to, but not including, `end`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rect {
    /// The south-west spot.
    pub min: Spot,
    /// One past the north-east spot, both ways.
    pub end: Spot,
}

impl Rect {
    /// No spots.
    pub const EMPTY: Self = Self::new(0..0, 0..0);

    /// These columns of these rows.
    #[inline]
    pub const fn new(columns: Range<u16>, rows: Range<u16>) -> Self {
        Self { min: Spot::new(columns.start, rows.start), end: Spot::new(columns.end, rows.end) }
    }

    /// The smallest rectangle round `spots`.
    #[inline]
    pub fn around(spots: impl IntoIterator<Item = Spot>) -> Self {
        let (mut min, mut max) = (Spot::new(u16::MAX, u16::MAX), Spot::default());
        for Spot { x, y } in spots {
            (min, max) =
                (Spot::new(min.x.min(x), min.y.min(y)), Spot::new(max.x.max(x), max.y.max(y)));
        }
        Self::new(min.x..max.x.saturating_add(1), min.y..max.y.saturating_add(1)).or_empty()
    }

    #[inline]
    fn or_empty(self) -> Self {
        if self.is_empty() { Self::EMPTY } else { self }
    }

    /// From the west.
    #[inline]
    pub fn columns(&self) -> Range<u16> {
        self.min.x..self.end.x
    }

    /// From the south.
    #[inline]
    pub fn rows(&self) -> Range<u16> {
        self.min.y..self.end.y
    }

    /// Whether it holds no spot.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.columns().is_empty() || self.rows().is_empty()
    }

    /// Whether it holds `spot`.
    #[inline]
    pub fn contains(&self, spot: Spot) -> bool {
        self.columns().contains(&spot.x) && self.rows().contains(&spot.y)
    }

    /// Its spots, ascending.
    #[inline]
    pub fn spots(self) -> impl Iterator<Item = Spot> + Clone {
        self.rows().flat_map(move |y| self.columns().map(move |x| Spot::new(x, y)))
    }

    /// The spots in both.
    #[inline]
    #[must_use]
    pub fn intersection(self, other: Self) -> Self {
        let columns = self.min.x.max(other.min.x)..self.end.x.min(other.end.x);
        Self::new(columns, self.min.y.max(other.min.y)..self.end.y.min(other.end.y)).or_empty()
    }

    /// With so many more columns and rows to the south-west, and to the north-east. An empty one
    /// stays empty.
    #[inline]
    #[must_use]
    pub fn grown(self, before: u16, after: u16) -> Self {
        let grow =
            |all: Range<u16>| all.start.saturating_sub(before)..all.end.saturating_add(after);
        if self.is_empty() {
            Self::EMPTY
        } else {
            Self::new(grow(self.columns()), grow(self.rows()))
        }
    }
}

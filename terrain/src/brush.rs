//! Which corners a stroke covers.

use alloc::{collections::BTreeMap, vec};
use core::{f64::consts::FRAC_1_SQRT_2, ops::Range};

use glam::DVec2;
use smallvec::SmallVec;

use crate::{Error, Rect, Spot, Terrain};

/// Keeps a corner that is exactly on a brush's rim inside it, whatever the rounding.
const SLACK: f64 = 1e-9;
/// Far beyond any map, in tiles, yet exact to well within [`SLACK`].
const FARTHEST: f64 = 1e6;

/// The shape of a stroke, in grid coordinates; see [`Layout::to_grid`](crate::Layout::to_grid).
/// One that is too small to be sure of covering a corner moves to the nearest.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Brush {
    /// The corners within `radius` tiles of `centre`.
    Circle {
        /// Its middle.
        centre: DVec2,
        /// Zero for one corner.
        radius: f64,
    },
    /// The corners within `radius` tiles of `centre` along both axes.
    Square {
        /// Its middle.
        centre: DVec2,
        /// Half its side.
        radius: f64,
    },
    /// The corners within `radius` tiles of a segment. It has no gaps, however thin.
    Line {
        /// One end.
        from: DVec2,
        /// The other.
        to: DVec2,
        /// Half its width.
        radius: f64,
    },
    /// The corners joined to the one nearest this point, along rows and columns, by its texture.
    Fill(DVec2),
    /// The whole map.
    All,
}

/// Runs of corners, each in one row, ascending.
pub(crate) type Cover = SmallVec<[(u16, Range<u16>); 8]>;

impl Brush {
    /// The corner nearest to `at`.
    pub fn point(at: DVec2) -> Self {
        Self::Circle { centre: at, radius: 0.0 }
    }

    /// Where it starts.
    pub(crate) fn start(&self) -> Option<DVec2> {
        match *self {
            Self::Circle { centre: at, .. }
            | Self::Square { centre: at, .. }
            | Self::Line { from: at, .. }
            | Self::Fill(at) => Some(at),
            Self::All => None,
        }
    }

    /// The brush after any move to the nearest corner.
    #[inline]
    pub(crate) fn settled(&self) -> Result<Self, Error> {
        let settle = |at: DVec2, radius: f64, least: f64| {
            if !at.abs().cmple(DVec2::splat(FARTHEST)).all() {
                return Err(Error::Outside);
            }
            if !(0.0..=FARTHEST).contains(&radius) {
                return Err(Error::Number("radius must be from 0 to 1000000 tiles"));
            }
            Ok(if radius < least { DVec2::new(floor(at.x + 0.5), floor(at.y + 0.5)) } else { at })
        };
        Ok(match *self {
            Self::Circle { centre, radius } if radius >= FRAC_1_SQRT_2 => {
                Self::Circle { centre: settle(centre, radius, 0.0)?, radius }
            }
            // A circle that small holds one corner, as the square does, which is quicker.
            Self::Circle { centre, radius } => {
                Self::Square { centre: settle(centre, radius, 1.0)?, radius }
            }
            Self::Square { centre, radius } => {
                Self::Square { centre: settle(centre, radius, 0.5)?, radius }
            }
            Self::Line { from, to, radius } => Self::Line {
                from: settle(from, radius, FRAC_1_SQRT_2)?,
                to: settle(to, radius, FRAC_1_SQRT_2)?,
                radius: radius.max(0.5),
            },
            Self::Fill(at) => Self::Fill(settle(at, 0.0, 1.0)?),
            Self::All => Self::All,
        })
    }

    /// How far `at` lies from the middle, and how far the rim does.
    pub(crate) fn distance_and_radius(&self, at: DVec2) -> (f64, f64) {
        match *self {
            Self::Circle { centre, radius } => (at.distance(centre), radius),
            Self::Square { centre, radius } => ((at - centre).abs().max_element(), radius),
            Self::Line { from, to, radius } => {
                let share = (at - from).dot(to - from) / from.distance_squared(to).max(SLACK);
                (at.distance(from + (to - from) * share.clamp(0.0, 1.0)), radius)
            }
            Self::Fill(_) | Self::All => (0.0, 0.0),
        }
    }

    /// The corners of `within` that a settled brush covers.
    #[inline]
    pub(crate) fn cover(&self, terrain: &Terrain, within: Rect) -> Cover {
        let rows = |low: f64, high: f64| between(low, high, within.rows());
        let columns = |low: f64, high: f64| between(low, high, within.columns());
        let mut cover: Cover = match *self {
            Self::Square { centre: DVec2 { x, y }, radius } => {
                rows(y - radius, y + radius).map(|y| (y, columns(x - radius, x + radius))).collect()
            }
            Self::Circle { centre: DVec2 { x, y }, radius } => {
                let chord = |row: u16| {
                    let (reach, off) = (radius + SLACK, f64::from(row) - y);
                    let half = libm::sqrt((reach * reach - off * off).max(0.0));
                    (row, columns(x - half, x + half))
                };
                rows(y - radius, y + radius).map(chord).collect()
            }
            Self::Line { from, to, radius } => {
                let (low, high) = (from.min(to) - radius, from.max(to) + radius);
                let chord = |row: u16| {
                    // Only the part of the segment within the radius of this row can reach it.
                    let x_at = |y: f64| {
                        from.x + (to.x - from.x) * ((y - from.y) / (to.y - from.y)).clamp(0.0, 1.0)
                    };
                    let ends = match from.y == to.y {
                        true => [from.x, to.x],
                        false => {
                            [-radius - 1.0, radius + 1.0].map(|off| x_at(f64::from(row) + off))
                        }
                    };
                    let near =
                        columns(ends[0].min(ends[1]) - radius, ends[0].max(ends[1]) + radius);
                    let mut inside = near.filter(|&x| {
                        self.distance_and_radius(Spot::new(x, row).position()).0 <= radius + SLACK
                    });
                    let first = inside.next();
                    (
                        row,
                        first.map_or(0..0, |first| first..inside.next_back().unwrap_or(first) + 1),
                    )
                };
                rows(low.y, high.y).map(chord).collect()
            }
            Self::Fill(at) => match (columns(at.x, at.x).next(), rows(at.y, at.y).next()) {
                (Some(x), Some(y)) => flood(terrain, Spot::new(x, y), within),
                _ => Cover::new(),
            },
            Self::All => within.rows().map(|y| (y, within.columns())).collect(),
        };
        cover.retain(|(_, columns)| columns.start < columns.end);
        cover
    }
}

/// For numbers within an `i32`. `libm`'s is a call, and a stroke of one corner takes six.
#[inline]
fn floor(number: f64) -> f64 {
    let whole = f64::from(number as i32);
    if whole > number { whole - 1.0 } else { whole }
}

/// The whole numbers of `limits` from `low` to `high`.
#[inline]
fn between(low: f64, high: f64, limits: Range<u16>) -> Range<u16> {
    let (start, end) = (-floor(SLACK - low) as u16, (floor(high + SLACK) + 1.0) as u16);
    start.max(limits.start)..end.min(limits.end)
}

/// Goes run by run, so that it costs what it covers and nothing for the rest of the map.
fn flood(terrain: &Terrain, start: Spot, within: Rect) -> Cover {
    let texture = terrain.corner(start).texture;
    let (mut runs, mut pending) = (BTreeMap::new(), vec![(start.y, start.x..start.x + 1)]);
    while let Some((y, mut columns)) = pending.pop() {
        let row = terrain.grid.reader(y);
        let joins = |x: &u16| row(*x).texture == texture;
        while let Some(x) = columns.find(joins) {
            let known = runs.range(Spot::new(0, y)..=Spot::new(x, y)).next_back();
            columns.start =
                known.map(|(_, &end)| end).filter(|&end| end > x).unwrap_or_else(|| {
                    let west = (within.min.x..x).rev().take_while(joins).last().unwrap_or(x);
                    let end = (x..within.end.x).take_while(joins).last().unwrap_or(x) + 1;
                    runs.insert(Spot::new(west, y), end);
                    let beside = [y.wrapping_sub(1), y + 1]
                        .into_iter()
                        .filter(|y| within.rows().contains(y));
                    pending.extend(beside.map(|y| (y, west..end)));
                    end
                });
        }
    }
    runs.into_iter().map(|(west, end)| (west.y, west.x..end)).collect()
}

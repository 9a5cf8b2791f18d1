//! Noise over one tile, from (0, 0) to (1, 1), that meets itself at the edges.

use glam::Vec2;

use crate::variation::hash;

/// All variants of one seed are equal along the tile's edges, so any can lie beside any other.
#[derive(Clone, Copy)]
pub(super) struct Noise {
    pub seed: u32,
    pub variant: u32,
}

/// The stone, among those that pave the plane, that a point lies on.
pub(super) struct Stone {
    /// Its own number from 0 to 1.
    pub shade: f32,
    /// How far the point is from the next stone, in stones.
    pub inset: f32,
    /// From its middle to the point, in stones.
    pub offset: Vec2,
}

/// From 0 at `low` to 1 at `high`, eased.
#[inline]
pub(super) fn ease(low: f32, high: f32, value: f32) -> f32 {
    let share = ((value - low) / (high - low)).clamp(0.0, 1.0);
    share * share * (3.0 - 2.0 * share)
}

impl Noise {
    /// Another that has nothing to do with this one.
    #[inline]
    pub fn other(self, salt: u32) -> Self {
        Self { seed: self.seed.wrapping_add(salt.wrapping_mul(0x9E37_79B9)), ..self }
    }

    /// From 0 to 1, for one point of a lattice.
    #[inline]
    pub fn lot(self, x: u32, y: u32, is_shared: bool) -> f32 {
        let variant = if is_shared { 0 } else { self.variant };
        (hash(x | y << 10 | variant << 20, self.seed) >> 8) as f32 / (1 << 24) as f32
    }

    /// From -1 to 1, with so many bumps across and down.
    #[inline]
    pub fn value(self, at: Vec2, columns: u32, rows: u32) -> f32 {
        let at = at * Vec2::new(columns as f32, rows as f32);
        let (x, y) = (at.x as u32, at.y as u32);
        let (across, down) = (ease(0.0, 1.0, at.x - x as f32), ease(0.0, 1.0, at.y - y as f32));
        let wrap = |at: u32, count: u32| if at < count { at } else { at - count };
        // Broad bumps on the edges would repeat in every tile, and show the grid.
        let calm = (columns.max(rows) as f32 / 16.0).min(1.0);
        let lot = |x, y| match x == 0 || y == 0 {
            true => 0.5 + calm * (self.lot(x, y, true) - 0.5),
            false => self.lot(x, y, false),
        };
        let row = |y: u32| {
            let [left, right] = [x, x + 1].map(|x| lot(wrap(x, columns), wrap(y, rows)));
            left + (right - left) * across
        };
        let top = row(y);
        2.0 * (top + (row(y + 1) - top) * down) - 1.0
    }

    /// About -1 to 1, with bumps of three sizes.
    pub fn rough(self, at: Vec2, bumps: u32) -> f32 {
        let octave = |salt, bumps| self.other(salt).value(at, bumps, bumps);
        0.55 * octave(1, bumps) + 0.4 * octave(2, 2 * bumps + 1) + 0.3 * octave(3, 4 * bumps + 1)
    }

    /// With `count` stones across. `at` may lie a little outside the tile.
    pub fn stone(self, at: Vec2, count: u32) -> Stone {
        let at = (at + 1.0) * count as f32;
        let (mut nearest, mut second) = ((f32::MAX, Vec2::ZERO, 0, 0), f32::MAX);
        for y in at.y as u32 - 1..=at.y as u32 + 1 {
            for x in at.x as u32 - 1..=at.x as u32 + 1 {
                let (column, row) = (x % count, y % count);
                let jitter = [1, 2].map(|salt| self.other(salt).lot(column, row, true));
                let offset = at - (Vec2::new(x as f32, y as f32) + 0.1 + 0.8 * Vec2::from(jitter));
                let distance = offset.length_squared();
                second = second.min(distance.max(nearest.0));
                if distance < nearest.0 {
                    nearest = (distance, offset, column, row);
                }
            }
        }
        let (distance, offset, column, row) = nearest;
        let is_shared = [column, row].iter().any(|&at| at == 0 || at == count - 1);
        let inset = libm::sqrtf(second) - libm::sqrtf(distance);
        Stone { shade: self.lot(column, row, is_shared), inset, offset }
    }
}

use alloc::vec::Vec;

use fearless_simd::{dispatch, f32x8, prelude::*, u32x8};
use glam::{Vec3, Vec3A};

use crate::{Aabb, simd::level, tree::LANES};

/// One or more points, laid out to be measured along any direction quickly.
#[derive(Clone, Debug)]
pub struct PointSet {
    /// The last group is padded with the first point.
    groups: Vec<[[f32; LANES]; 3]>,
    count: usize,
}

/// How far a [`PointSet`] reaches along a direction, in multiples of that direction's length.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Extent {
    /// The least dot product.
    pub low: f32,
    /// The greatest dot product.
    pub high: f32,
    /// A point at `low`.
    pub lowest: Vec3A,
}

impl PointSet {
    /// `None` if there are no points.
    pub fn new(points: &[Vec3]) -> Option<Self> {
        let first = points.first()?;
        let groups = points.chunks(LANES).map(|group| {
            [0, 1, 2]
                .map(|axis| core::array::from_fn(|lane| group.get(lane).unwrap_or(first)[axis]))
        });
        Some(Self { groups: groups.collect(), count: points.len() })
    }

    /// The points, in the order given.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Vec3A> + Clone + '_ {
        (0..self.count).map(|index| self.point(index / LANES, index % LANES))
    }

    #[inline(always)]
    fn point(&self, group: usize, lane: usize) -> Vec3A {
        let [x, y, z] = &self.groups[group];
        Vec3A::new(x[lane], y[lane], z[lane])
    }

    /// Measures the points along `direction`.
    #[inline]
    pub fn extent(&self, direction: Vec3A) -> Extent {
        dispatch!(level(), simd => self.extent_with(simd, direction))
    }

    /// The box round the points whose dot product with `direction` is at most `limit`.
    pub fn bounds_below(&self, direction: Vec3A, limit: f32) -> Aabb {
        dispatch!(level(), simd => {
            let (far, mut bounds) = (f32x8::splat(simd, f32::INFINITY), Aabb::EMPTY);
            let (mut min, mut max) = ([far; 3], [-far; 3]);
            for group in &self.groups {
                let is_below = heights(simd, group, direction).simd_le(limit);
                for axis in 0..3 {
                    let row = f32x8::load_array_ref(simd, &group[axis]);
                    min[axis] = min[axis].min(is_below.select(row, far));
                    max[axis] = max[axis].max(is_below.select(row, -far));
                }
            }
            for axis in 0..3 {
                (bounds.min[axis], bounds.max[axis]) = (min[axis].reduce_min(), max[axis].reduce_max());
            }
            bounds
        })
    }

    #[inline(always)]
    fn extent_with<S: Simd>(&self, simd: S, direction: Vec3A) -> Extent {
        let (mut lows, mut highs) =
            (f32x8::splat(simd, f32::INFINITY), f32x8::splat(simd, f32::NEG_INFINITY));
        let (mut lowest_groups, mut group) = (u32x8::splat(simd, 0), u32x8::splat(simd, 0));
        for points in &self.groups {
            let heights = heights(simd, points, direction);
            lowest_groups = heights.simd_lt(lows).select(group, lowest_groups);
            (lows, highs, group) = (heights.min(lows), heights.max(highs), group + 1);
        }
        let low = lows.reduce_min();
        let lane = lows.simd_eq(low).to_bitmask().trailing_zeros() as usize % LANES;
        Extent {
            low,
            high: highs.reduce_max(),
            lowest: self.point(lowest_groups[lane] as usize, lane),
        }
    }
}

#[inline(always)]
fn heights<S: Simd>(simd: S, [x, y, z]: &[[f32; LANES]; 3], direction: Vec3A) -> f32x8<S> {
    f32x8::load_array_ref(simd, x) * direction.x
        + f32x8::load_array_ref(simd, y) * direction.y
        + f32x8::load_array_ref(simd, z) * direction.z
}

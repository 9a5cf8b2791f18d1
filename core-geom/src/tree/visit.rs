use fearless_simd::{dispatch, f32x8, i32x8, mask32x8, prelude::*};
use glam::Vec3A;
use smallvec::SmallVec;

use super::{BATCH, LANES, Node, Part, Tree};
use crate::{
    Aabb, Ray,
    simd::{level, prefetch, set_bits},
};

/// Something to look for in a tree.
pub(crate) trait Query {
    fn bounds(&self) -> Aabb;
    fn meets<S: Simd>(&self, simd: S, boxes: &Boxes<S>) -> mask32x8<S>;
    /// A box round the part of the query that lies in `limits`, which it meets.
    fn bounds_within(&self, limits: &Aabb) -> Aabb;
}

/// The boxes of a node's children.
pub(crate) struct Boxes<S: Simd> {
    min: [f32x8<S>; 3],
    max: [f32x8<S>; 3],
}

impl Query for Aabb {
    #[inline(always)]
    fn bounds(&self) -> Aabb {
        *self
    }

    #[inline(always)]
    fn bounds_within(&self, _: &Aabb) -> Aabb {
        *self
    }

    #[inline(always)]
    fn meets<S: Simd>(&self, _: S, Boxes { min, max }: &Boxes<S>) -> mask32x8<S> {
        (min[0].simd_le(self.max.x) & max[0].simd_ge(self.min.x))
            & (min[1].simd_le(self.max.y) & max[1].simd_ge(self.min.y))
            & (min[2].simd_le(self.max.z) & max[2].simd_ge(self.min.z))
    }
}

/// A [`Ray`] made ready for box tests.
#[derive(Clone, Copy)]
pub(crate) struct Segment {
    pub ray: Ray,
    inverse: Vec3A,
}

impl Segment {
    #[inline(always)]
    pub fn new(ray: Ray) -> Self {
        // A finite inverse keeps 0 x infinity out of the slab test.
        let huge = Vec3A::splat(1e24);
        Self { ray, inverse: ray.direction().recip().min(huge).max(-huge) }
    }
}

impl Query for Segment {
    #[inline(always)]
    fn bounds(&self) -> Aabb {
        self.ray.bounds()
    }

    #[inline(always)]
    fn bounds_within(&self, limits: &Aabb) -> Aabb {
        let low = (limits.min - self.ray.origin()) * self.inverse;
        let high = (limits.max - self.ray.origin()) * self.inverse;
        let (enters, leaves) = (low.min(high).max_element(), low.max(high).min_element());
        let (near, far) = (self.ray.near(), self.ray.far());
        let (near, far) =
            (if enters > near { enters } else { near }, if leaves < far { leaves } else { far });
        self.ray.bounds_between(near, far)
    }

    #[inline(always)]
    fn meets<S: Simd>(&self, simd: S, boxes: &Boxes<S>) -> mask32x8<S> {
        let (mut near, mut far) =
            (f32x8::splat(simd, self.ray.near()), f32x8::splat(simd, self.ray.far()));
        for axis in 0..3 {
            let low = (boxes.min[axis] - self.ray.origin()[axis]) * self.inverse[axis];
            let high = (boxes.max[axis] - self.ray.origin()[axis]) * self.inverse[axis];
            (near, far) = (near.max(low.min(high)), far.min(low.max(high)));
        }
        near.simd_le(far)
    }
}

/// An item that some queries of a batch met.
#[derive(Clone, Copy)]
pub(crate) struct Found {
    pub item: u32,
    /// One bit per query.
    pub queries: u64,
    pub(super) part: usize,
}

impl Tree {
    /// Visits each item that any of at most [`BATCH`] queries may meet, once.
    #[inline(always)]
    pub fn visit<S: Simd, Q: Query>(&self, simd: S, queries: &[Q], mut visit: impl FnMut(Found)) {
        let queries = &queries[..queries.len().min(BATCH)];
        let mut all = Aabb::EMPTY;
        for query in queries {
            all = all.union(query.bounds());
        }
        let everyone = u64::MAX.checked_shr((BATCH - queries.len()) as u32).unwrap_or(0);
        const TOP: u32 = u32::MAX;
        let root = |part: &Part| (part.nodes.len() as u32).wrapping_sub(1);
        let mut pending = SmallVec::<[(u32, u32, u64); 64]>::new();
        let mut next = match self.parts.as_slice() {
            [] => None,
            [only] => Some((0, root(only), everyone)),
            _ => Some((TOP, root(&self.top), everyone)),
        };
        while let Some((part_index, node, active)) = next {
            let part = self.parts.get(part_index as usize).unwrap_or(&self.top);
            let mut node = &part.nodes[node as usize];
            let mut lanes = all.meets(simd, &Boxes::of(simd, node)).to_bitmask();
            // High in the tree a whole batch falls into one child, and needs no test per query.
            while lanes.is_power_of_two()
                && let Some(only) =
                    part.nodes.get(node.children[lanes.trailing_zeros() as usize % LANES] as usize)
            {
                node = only;
                lanes = all.meets(simd, &Boxes::of(simd, node)).to_bitmask();
            }
            let (unreached, reached) =
                distribute(simd, node, queries, if lanes == 0 { 0 } else { active });
            for lane in set_bits(lanes & !unreached) {
                let lane = lane % LANES;
                let (child, item) = (node.children[lane], node.children[lane] & !Node::ITEM);
                let queries = u64::from(reached[0][lane] as u32) | (reached[1][lane] as u64) << 32;
                if let Some(below) = part.nodes.get(child as usize) {
                    prefetch(&below.children);
                    prefetch(&below.min[1]);
                    prefetch(&below.max[0]);
                    prefetch(&below.max[2]);
                    pending.push((part_index, child, queries));
                } else if part_index == TOP {
                    pending.push((item, root(&self.parts[item as usize]), queries));
                } else {
                    visit(Found { item, queries, part: part_index as usize });
                }
            }
            next = pending.pop();
        }
    }

    /// Visits each item that overlaps some of `boxes`, with the index of the box that bit 0 means.
    pub fn visit_boxes(&self, boxes: &[Aabb], mut visit: impl FnMut(usize, Found)) {
        let visit: &mut dyn FnMut(usize, Found) = &mut visit;
        for (batch, boxes) in boxes.chunks(BATCH).enumerate() {
            self.visit_box_batch(boxes, &mut |found| visit(batch * BATCH, found));
        }
    }

    fn visit_box_batch(&self, boxes: &[Aabb], visit: &mut dyn FnMut(Found)) {
        dispatch!(level(), simd => self.visit(simd, boxes, visit));
    }
}

/// The children that no active query meets, and per child the low and high bits of those that do.
#[inline(always)]
fn distribute<S: Simd, Q: Query>(
    simd: S,
    node: &Node,
    queries: &[Q],
    active: u64,
) -> (u64, [[i32; LANES]; 2]) {
    let boxes = Boxes::of(simd, node);
    let mut reached = [i32x8::splat(simd, 0); 2];
    for half in 0..2 {
        for bit in set_bits(active >> (32 * half) & 0xFFFF_FFFF) {
            reached[half] |=
                queries[half * 32 + bit].meets(simd, &boxes).to_vector() & BITS[bit % 32];
        }
    }
    (
        (reached[0] | reached[1]).simd_eq(0).to_bitmask(),
        [reached[0].to_array(), reached[1].to_array()],
    )
}

impl<S: Simd> Boxes<S> {
    #[inline(always)]
    fn of(simd: S, node: &Node) -> Self {
        Self { min: load_rows(simd, &node.min), max: load_rows(simd, &node.max) }
    }
}

#[inline(always)]
fn load_rows<S: Simd>(simd: S, [x, y, z]: &[[f32; LANES]; 3]) -> [f32x8<S>; 3] {
    [f32x8::load_array_ref(simd, x), f32x8::load_array_ref(simd, y), f32x8::load_array_ref(simd, z)]
}

/// A broadcast from memory is cheaper than one from a register.
static BITS: [i32; 32] = {
    let (mut bits, mut bit) = ([0; 32], 0);
    while bit < 32 {
        bits[bit] = 1 << bit;
        bit += 1;
    }
    bits
};

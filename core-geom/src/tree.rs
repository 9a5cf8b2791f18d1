//! An eight-wide tree over numbered boxes that answers many queries in one descent.
//!
//! It is a forest of small parts under a small top, so that parts are built in parallel and an
//! edit rebuilds only the parts that it touches.

mod build;
mod visit;

use alloc::vec::Vec;

use glam::Vec3A;
pub(crate) use visit::{Query, Segment};

use crate::{Aabb, Keyed, PlaceOrder, SortScratch, for_each_cluster, parallel};

/// The most queries that one descent takes.
pub const BATCH: usize = 64;
pub(crate) const LANES: usize = 8;
const PART_ITEMS: usize = 2048;
/// Stretching is cheaper than rebuilding, but little by little it makes a part slow.
const MOST_REFITS: u32 = 64;

#[derive(Clone, Debug, Default)]
pub(crate) struct Tree {
    /// Its items are indices into `parts`.
    top: Part,
    parts: Vec<Part>,
    part_bounds: Vec<Aabb>,
}

#[derive(Clone, Debug, Default)]
struct Part {
    /// The root is last.
    nodes: Vec<Node>,
    item_count: usize,
    /// How often it has been stretched since it was built.
    refits: u32,
}

#[derive(Clone, Debug)]
#[repr(C, align(32))]
struct Node {
    /// A node's index or, with [`Node::ITEM`] set, an item's number.
    children: [u32; LANES],
    min: [[f32; LANES]; 3],
    max: [[f32; LANES]; 3],
}

impl Node {
    const ITEM: u32 = 1 << 31;
    const NO_CHILD: u32 = Self::ITEM - 1;
    const EMPTY: Self = Self {
        children: [Self::NO_CHILD; LANES],
        min: [[f32::INFINITY; LANES]; 3],
        max: [[f32::NEG_INFINITY; LANES]; 3],
    };

    fn lane_bounds(&self, lane: usize) -> Aabb {
        let corner = |rows: &[[f32; LANES]; 3]| Vec3A::from_array(rows.map(|row| row[lane]));
        Aabb { min: corner(&self.min), max: corner(&self.max) }
    }

    #[inline]
    fn set_lane_bounds(&mut self, lane: usize, bounds: Aabb) {
        for axis in 0..3 {
            (self.min[axis][lane], self.max[axis][lane]) = (bounds.min[axis], bounds.max[axis]);
        }
    }

    fn bounds(&self) -> Aabb {
        (0..LANES).map(|lane| self.lane_bounds(lane)).collect()
    }
}

impl Part {
    fn bounds(&self) -> Aabb {
        self.nodes.last().map_or(Aabb::EMPTY, Node::bounds)
    }

    /// Takes in the items' new boxes without changing which node holds which.
    fn refit(&mut self, boxes: &[Aabb]) {
        self.refits += 1;
        for index in 0..self.nodes.len() {
            for (lane, child) in self.nodes[index].children.into_iter().enumerate() {
                let bounds = match child {
                    Node::NO_CHILD => break,
                    item @ Node::ITEM.. => boxes[(item & !Node::ITEM) as usize],
                    node => self.nodes[node as usize].bounds(),
                };
                self.nodes[index].set_lane_bounds(lane, bounds);
            }
        }
    }

    fn items(&self) -> impl Iterator<Item = u32> {
        let children = self.nodes.iter().flat_map(|node| node.children);
        children.filter(|child| child & Node::ITEM != 0).map(|child| child & !Node::ITEM)
    }
}

impl Tree {
    /// A tree over those of `boxes` that are not empty.
    pub fn new(boxes: &[Aabb]) -> Self {
        let mut tree = Self::default();
        tree.update(&[], (0..boxes.len().min(Node::ITEM as usize) as u32).collect(), boxes);
        tree
    }

    pub fn bounds(&self) -> Aabb {
        self.top.bounds()
    }

    /// Takes in the new box of every item that met a `stale` box. None may have moved far, or
    /// become empty.
    pub fn refit(&mut self, stale: &[Aabb], boxes: &[Aabb]) {
        let mut parts = Vec::new();
        self.visit_boxes(stale, |_, found| parts.push(found.part));
        parts.sort_unstable();
        parts.dedup();
        if parts.iter().any(|&part| self.parts[part].refits >= MOST_REFITS) {
            return self.update(stale, Vec::new(), boxes);
        }
        for part in parts {
            self.parts[part].refit(boxes);
            self.part_bounds[part] = self.parts[part].bounds();
        }
        self.top.refit(&self.part_bounds);
    }

    /// Takes in `added`, which were empty, and the new box of every item that met a `stale` box.
    pub fn update(&mut self, stale: &[Aabb], added: Vec<u32>, boxes: &[Aabb]) {
        let mut is_stale = alloc::vec![false; self.parts.len()];
        self.visit_boxes(stale, |_, found| is_stale[found.part] = true);
        let (mut loose, mut is_stale) = (added, is_stale.into_iter());
        self.parts.retain(|part| {
            // Scraps are swept up too, or items added in empty space would each keep a part.
            let is_scrap = part.item_count + loose.len() < PART_ITEMS / 8;
            let dissolve = is_stale.next() == Some(true) || is_scrap;
            if dissolve {
                loose.extend(part.items());
            }
            !dissolve
        });
        loose.retain(|&item| !boxes[item as usize].is_empty());
        self.add_parts(&loose, boxes);

        self.part_bounds = self.parts.iter().map(Part::bounds).collect();
        let mut entries: Vec<_> =
            (0..self.parts.len() as u32).map(|part| Keyed::new(0, part)).collect();
        self.top = build::part(&mut entries, &self.part_bounds, &mut Vec::new());
    }

    fn add_parts(&mut self, items: &[u32], boxes: &[Aabb]) {
        let place = |item: u32| boxes[item as usize].centre();
        let order =
            PlaceOrder::new(items.len() as u32, LANES, &|index: u32| place(items[index as usize]));
        let regions =
            parallel::map_with(order.regions(), |(sort, nodes): &mut (SortScratch, _), region| {
                let entries = order.region(region, sort);
                entries
                    .iter_mut()
                    .for_each(|entry| *entry = entry.with_item(items[entry.item() as usize]));
                let mut parts = Vec::new();
                for_each_cluster(entries, PART_ITEMS, &place, &mut |cluster| {
                    parts.push(build::part(cluster, boxes, nodes));
                });
                parts
            });
        self.parts.extend(regions.into_iter().flatten());
    }
}

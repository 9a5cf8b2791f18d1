use alloc::vec::Vec;

use super::{LANES, Node, Part};
use crate::{
    Aabb,
    order::{Keyed, split},
};

/// A tree over entries that are sorted by place. `nodes` is scratch.
pub(super) fn part(entries: &mut [Keyed], boxes: &[Aabb], nodes: &mut Vec<Node>) -> Part {
    nodes.clear();
    add_node(entries, boxes, nodes);
    Part { nodes: nodes.clone(), item_count: entries.len(), refits: 0 }
}

/// Adds the node for `entries` after its descendants, and returns its bounds.
fn add_node(entries: &mut [Keyed], boxes: &[Aabb], nodes: &mut Vec<Node>) -> Aabb {
    let (mut node, mut all) = (Node::EMPTY, Aabb::EMPTY);
    for (lane, (start, length)) in children(entries, boxes).into_iter().enumerate() {
        let bounds;
        (node.children[lane], bounds) = match &mut entries[start..start + length] {
            [] => break,
            [entry] => (entry.item() | Node::ITEM, boxes[entry.item() as usize]),
            several => {
                let bounds = add_node(several, boxes, nodes);
                (nodes.len() as u32 - 1, bounds)
            }
        };
        node.set_lane_bounds(lane, bounds);
        all = all.union(bounds);
    }
    nodes.push(node);
    all
}

/// Cuts `entries` into runs, as (start, length). Unused lanes come last and are empty.
fn children(entries: &mut [Keyed], boxes: &[Aabb]) -> [(usize, usize); LANES] {
    let count = entries.len();
    if count <= LANES {
        return core::array::from_fn(|lane| (lane.min(count), usize::from(lane < count)));
    }
    // Runs this short are not cut further, which keeps the many bottom nodes well filled.
    let mut enough = LANES;
    while enough * 6 < count {
        enough *= 6;
    }
    let mut runs = [(0, 0); LANES];
    runs[0].1 = count;
    for next in 1..LANES {
        let longest =
            (0..LANES).map(|lane| runs[lane].1 * LANES + lane).fold(0, usize::max) % LANES;
        let (start, length) = runs[longest];
        if length <= enough {
            break;
        }
        let middle =
            split(&mut entries[start..start + length], &|item| boxes[item as usize].centre());
        (runs[longest], runs[next]) = ((start, middle), (start + middle, length - middle));
    }
    runs
}

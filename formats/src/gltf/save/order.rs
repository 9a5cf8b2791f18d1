//! Which node each object becomes. Only merging and unmerging change a node's index.

use levelwright_world::ObjectId;

use super::{Changes, packing::Fate};
use crate::gltf::{Document, batch::interleave};

/// The nodes of one output.
pub struct Order {
    /// `None` for a slot that is left empty.
    pub nodes: Vec<Option<ObjectId>>,
    /// Whether any node that the file listed has another index.
    pub is_renumbered: bool,
    first: u32,
    /// For each object that was read from this level, and then each that has arrived: its index.
    indices: Vec<u32>,
    /// Likewise: the index that it would have with every batch undone.
    unmerged: Vec<u32>,
    arrived: Vec<ObjectId>,
}

impl Order {
    pub fn new(changes: &Changes<'_>, document: &Document) -> Self {
        let (packing, level) = (changes.packing(), Some(document.level));
        let arrived = Vec::from_iter(changes.of(document.level).arrived.iter().map(|&(id, _)| id));
        let id = |node: usize| ObjectId(document.first + node as u32);
        let is_here = |id: &ObjectId| changes.home(*id) == level;
        let is_written = |id: &ObjectId| is_here(id) && packing.fate(*id) != Fate::Absent;
        let was_batch =
            |id: &ObjectId| document.batches.binary_search(&(id.0 - document.first)).is_ok();
        let (listed, arrivals) = ((0..document.listed()).map(id), arrived.iter().copied());
        let is_batch =
            |id: &ObjectId| changes.world.object(*id).is_some_and(|object| object.batch.is_some());
        let members = document.members.iter().enumerate();
        let members = members.map(|(at, member)| (member.index, id(document.listed() + at)));

        let mut in_place = Vec::from_iter(listed.clone().map(|id| Some(id).filter(is_written)));
        let mut all: Vec<ObjectId>;
        if document.may_renumber {
            all = interleave(members.collect(), listed.clone().filter(|id| !was_batch(id)));
            in_place.extend(
                all.iter()
                    .copied()
                    .filter(|own| own.0 >= id(document.listed()).0)
                    .filter(is_written)
                    .map(Some),
            );
        } else {
            all = listed.clone().collect();
            for (index, member) in members {
                let is_free = all.get(index as usize) == Some(&id(index as usize))
                    && changes.is_vacant(id(index as usize));
                if is_free {
                    all[index as usize] = member;
                    in_place[index as usize] = Some(member).filter(is_written);
                } else {
                    all.push(member);
                    in_place.extend(is_written(&member).then_some(Some(member)));
                }
            }
        }
        all.extend(arrivals.clone().filter(|id| !is_batch(id)));

        let changes_batches = packing.changed_lists.iter().any(|(own, _)| Some(*own) == level)
            || document.batches.iter().any(|&node| !is_written(&id(node as usize)));
        let is_renumbered = document.may_renumber && changes_batches;
        let nodes = if is_renumbered {
            all.retain(is_here);
            let batches = listed.filter(was_batch).chain(arrivals.filter(is_batch));
            all.iter().copied().chain(batches).filter(is_written).map(Some).collect()
        } else {
            in_place.extend(arrivals.filter(is_written).map(Some));
            in_place
        };
        let none = vec![u32::MAX; document.nodes.len() + arrived.len()];
        let mut order = Self {
            nodes,
            is_renumbered,
            first: document.first,
            indices: none.clone(),
            unmerged: none,
            arrived,
        };
        for (index, id) in (0..).zip(all) {
            let at = order.position(id);
            order.unmerged[at] = index;
        }
        for index in 0..order.nodes.len() {
            if let Some(at) = order.nodes[index].map(|id| order.position(id)) {
                order.indices[at] = index as u32;
            }
        }
        order
    }

    /// `id` must be in this level, or have been read from it.
    #[inline]
    fn position(&self, id: ObjectId) -> usize {
        let read = self.indices.len() - self.arrived.len();
        match id.0.wrapping_sub(self.first) as usize {
            node if node < read => node,
            _ => read + self.arrived.partition_point(|&other| other < id),
        }
    }

    /// The index that an object of this level has in the output, if it has a node.
    pub fn index_of(&self, id: ObjectId) -> Option<u32> {
        self.indices.get(self.position(id)).copied().filter(|&index| index != u32::MAX)
    }

    #[inline]
    pub fn unmerged_index_of(&self, id: ObjectId) -> u32 {
        self.unmerged[self.position(id)]
    }
}

impl Changes<'_> {
    /// Whether the object is what an emptied slot reads as, and has not been put to use.
    fn is_vacant(&self, id: ObjectId) -> bool {
        let Some(((document, node), object)) = self.set.source_of(id).zip(self.world.object(id))
        else {
            return false;
        };
        let is_unlisted = object.parent().is_none()
            && (!document.has_scenes
                || self.world.level_of(id).is_some_and(|(_, scenes)| scenes.is_empty()));
        is_unlisted
            && self.set.snapshot.object(id) == Some(object)
            && self.world.children(id).next().is_none()
            && document.facts[node as usize].is_empty()
            && document.item("nodes", node).is_some_and(|mut node| node.entries().is_empty())
    }
}

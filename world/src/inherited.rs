//! What objects have from their ancestors. Each parent keeps it, so that depth costs nothing.

use std::sync::Arc;

use glam::DAffine3;

use crate::{Flags, LevelId, ObjectId, Place, Target, World, world::Node};

/// An object together with all above it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Inherited {
    transform: DAffine3,
    root: ObjectId,
    depth: usize,
    flags: Flags,
    is_present: bool,
}

impl World {
    #[inline]
    fn above(&self, node: &Node) -> Option<&Inherited> {
        self.nodes.get(node.object.parent()?.0)?.handed_down.as_deref()
    }

    /// Whether the object exists and neither it nor an ancestor is removed.
    pub fn is_present(&self, id: ObjectId) -> bool {
        let node = self.nodes.get(id.0).filter(|node| !node.removed);
        node.is_some_and(|node| self.above(node).is_none_or(|above| above.is_present))
    }

    /// The level that holds the object, and the scenes that show it.
    pub fn level_of(&self, id: ObjectId) -> Option<(LevelId, &[u32])> {
        let root = self.above(self.nodes.get(id.0)?).map_or(id, |above| above.root);
        match &self.object(root)?.place {
            Place::Root { level, scenes } => Some((*level, scenes)),
            Place::Child(_) => None,
        }
    }

    /// The flags of the object and of all its ancestors.
    pub fn flags_of(&self, id: ObjectId) -> Flags {
        self.nodes.get(id.0).map_or(Flags::empty(), |node| {
            node.object.flags | self.above(node).map_or(Flags::empty(), |above| above.flags)
        })
    }

    /// How long its [lineage](Self::lineage) is.
    pub fn depth_of(&self, id: ObjectId) -> usize {
        self.nodes.get(id.0).map_or(0, |node| 1 + self.above(node).map_or(0, |above| above.depth))
    }

    /// From the target's space to the world's.
    pub fn transform_of(&self, target: Target) -> DAffine3 {
        let Some(node) = self.nodes.get(target.object.0) else { return DAffine3::IDENTITY };
        let above = self.above(node).map_or(DAffine3::IDENTITY, |above| above.transform);
        let object = above * node.object.transform.to_affine();
        match target.slot.zip(node.object.instances.as_ref()) {
            Some((slot, instances)) => object * instances.get(slot).to_affine(),
            None => object,
        }
    }

    /// Works out what `id` hands down, given that its parent's is current.
    fn hand_down(&mut self, id: ObjectId) {
        let above = self.nodes.get(id.0).and_then(|node| self.above(node));
        let inherited = Inherited {
            transform: self.transform_of(id.into()),
            root: above.map_or(id, |above| above.root),
            depth: self.depth_of(id),
            flags: self.flags_of(id),
            is_present: self.is_present(id),
        };
        if let Some(node) = self.nodes.get_mut(id.0) {
            node.handed_down = Some(Arc::new(inherited));
        }
    }

    fn hands_down(&self, id: ObjectId) -> bool {
        self.nodes.get(id.0).is_some_and(|node| node.handed_down.is_some())
    }

    /// For an object that has been given a child, as its ancestors may just have been.
    pub(crate) fn make_parent(&mut self, id: ObjectId) {
        let lineage = self.lineage(id).map(|(id, _)| id);
        let new = Vec::from_iter(lineage.take_while(|&id| !self.hands_down(id)));
        new.into_iter().rev().for_each(|id| self.hand_down(id));
    }

    /// For an object that has been moved, removed or brought back.
    pub(crate) fn pass_change_down(&mut self, id: ObjectId) {
        let mut pending = Vec::from_iter(self.hands_down(id).then_some(id));
        while let Some(id) = pending.pop() {
            self.hand_down(id);
            let children = self.nodes.get(id.0).into_iter().flat_map(|node| &node.children);
            pending.extend(children.filter(|&&child| self.hands_down(child)));
        }
    }
}

//! Keeps the hints on repeated meshes, which are counted again only after an edit that bears on them.

use std::sync::Arc;

use hashbrown::HashSet;
use levelwright_world::{Edit, ObjectId, World};

use super::Board;
use crate::ops::{Finding, Rule};

#[derive(Clone, Default)]
pub struct Repeats {
    /// The objects that have a hint, and their ancestors.
    watched: Arc<HashSet<ObjectId>>,
    pub is_current: bool,
}

impl Repeats {
    pub fn note(&mut self, edit: &Edit) {
        self.is_current &= match edit {
            Edit::SetTransform(id, _) => !self.watched.contains(id),
            Edit::SetPresent(target, _) => target.slot.is_some(),
            Edit::Add(_) | Edit::Reparent(..) | Edit::SetProperties(..) => false,
            _ => true,
        };
    }

    pub fn replace(&mut self, world: &World, hints: Vec<Finding>, board: &mut Board) {
        let is_hint = |rule| rule == Rule::RepeatedMesh;
        self.watched.iter().for_each(|&id| board.replace(id.into(), is_hint, None));
        let lineages = hints.iter().flat_map(|hint| world.lineage(hint.subject.id));
        (self.watched, self.is_current) = (Arc::new(lineages.map(|(id, _)| id).collect()), true);
        hints.into_iter().for_each(|hint| board.replace(hint.target(), is_hint, Some(hint)));
    }
}

//! What a level loses when it is shipped.

use levelwright_world::{Flags, ObjectId};

use super::{Refused, draft::Draft};
use crate::{
    Refusal,
    godot::{BATCH_KEY, RECORD_KEY, syntax::Tag, tree::Marks},
};

impl Draft<'_> {
    /// Leaves out the editor-only nodes that the level itself declares.
    pub fn drop_editor_only(&mut self) -> Result<(), Refused> {
        let (world, root) = (self.world, self.scene.id(0));
        self.scene.check_sound().map_err(|why| Refused(root, why))?;
        let roots =
            world.roots().filter(|&id| world.level_of(id).is_some_and(|it| it.0 == self.level));
        let is_top = |&id: &ObjectId| {
            let is_flagged =
                world.object(id).is_some_and(|it| it.flags.contains(Flags::EDITOR_ONLY));
            is_flagged && id != root && self.marks(id).contains(Marks::OWN)
        };
        let tops = roots.flat_map(|root| world.subtree(root)).filter(is_top);
        self.dropped = tops.flat_map(|top| world.subtree(top)).collect();
        let is_needed =
            |id: &&ObjectId| self.marks(**id).contains(Marks::TOUCHED | Marks::REFERRED_TO);
        if let Some(&id) = self.dropped.iter().filter(is_needed).min() {
            return Err(Refused(
                id,
                Refusal::Unsupported("an animation, a node path or a script refers to it"),
            ));
        }
        let paths =
            hashbrown::HashSet::<_>::from_iter(self.dropped.iter().map(|&id| self.path(id)));
        for (at, block) in (0..).zip(&mut self.blocks).take(self.scene.unfolded.sections().len()) {
            let ends = ["from", "to"].map(|end| self.scene.unfolded.entry(at).label(end));
            block.is_gone |= block.owner.is_some_and(|owner| self.dropped.contains(&owner))
                || (block.tag == Tag::Connection
                    && ends.iter().flatten().any(|path| paths.contains(&**path)));
        }
        Ok(())
    }

    pub fn drop_records(&mut self) {
        for at in 0..self.blocks.len() {
            let block = &self.blocks[at];
            if block.tag == Tag::Node && !block.is_gone && block.text.contains("levelwright") {
                self.edit(at, |section| {
                    section.remove(|key, _| [RECORD_KEY, BATCH_KEY].contains(&key))
                });
            }
        }
    }
}

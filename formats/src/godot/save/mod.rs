//! Works out the text that holds a world. Nothing here writes to disk.
//!
//! The scene with its batches unfolded is patched section by section, and then the nodes that
//! batches stand for are folded into them again.

mod cook;
mod draft;
mod fold;
mod meshes;
mod nodes;
mod resources;

use std::borrow::Cow;

use bytes::Bytes;
use levelwright_world::{LevelId, ObjectId, World};

use self::draft::Draft;
use super::Scenes;
use crate::{
    Refusal, WriteError,
    format::{Output, Replacements},
    json::offset_in,
    snapshot::is_same_object,
};

/// A world compared with what was read.
pub struct Changes<'a> {
    scenes: &'a Scenes,
    world: &'a World,
    /// The objects that were read and are no longer the same, ascending.
    altered: Vec<ObjectId>,
    /// The present objects that were added or given another parent, ascending, each with its level.
    arrived: Vec<(ObjectId, LevelId)>,
}

/// An object whose change a scene cannot hold.
pub struct Refused(ObjectId, Refusal);

impl<'a> Changes<'a> {
    pub fn new(scenes: &'a Scenes, world: &'a World) -> Self {
        let (then, mut altered, mut arrived) = (&scenes.snapshot, Vec::new(), Vec::new());
        for (id, now) in world.unshared(then).0.filter_map(|id| Some((id, world.object(id)?))) {
            let old = then.object(id);
            if old.is_some_and(|old| {
                !is_same_object(old, now) || then.is_removed(id) != world.is_removed(id)
            }) {
                altered.push(id);
            }
            if old.is_none_or(|old| old.place != now.place) && world.is_present(id) {
                arrived.extend(world.level_of(id).map(|(level, _)| (id, level)));
            }
        }
        Self { scenes, world, altered, arrived }
    }

    /// Whether they change the level.
    pub fn touch(&self, level: LevelId) -> bool {
        self.arrived.iter().any(|(_, own)| *own == level)
            || self
                .altered
                .iter()
                .any(|&id| self.scenes.source_of(id).is_some_and(|(own, _)| own == level))
    }

    /// The level's text in pieces; `None` if it is what was read.
    fn pieces(
        &self,
        level: LevelId,
        output: &Output,
        cooks: bool,
    ) -> Result<Option<Vec<Cow<'_, str>>>, WriteError> {
        let scene = self.scenes.scene(level);
        let is_elsewhere = scene.file.path.parent() != output.resolved.parent();
        if !(self.touch(level)
            || cooks
            || (is_elsewhere && resources::has_relative_paths(&scene.file)))
        {
            return Ok(None);
        }
        let mut draft = Draft::new(self, level);
        let mut steps = || {
            if is_elsewhere {
                draft.rebase_paths(output.resolved.parent().unwrap_or(&output.folder));
            }
            if cooks {
                draft.drop_editor_only()?;
            }
            draft.patch_nodes()?;
            draft.fold(cooks)?;
            if cooks {
                draft.drop_records();
            }
            Ok(())
        };
        steps().map_err(|Refused(id, refusal)| {
            let (path, object) =
                (output.path.clone(), self.world.object(id).map_or("", |it| &it.name).into());
            match cooks {
                true => WriteError::Uncookable { path, place: object, refusal },
                false => WriteError::Refused { path, object, refusal },
            }
        })?;
        Ok(Some(draft.finish()))
    }

    pub fn bytes(&self, level: LevelId, output: &Output, cooks: bool) -> Result<Bytes, WriteError> {
        Ok(match self.pieces(level, output, cooks)? {
            Some(pieces) => pieces.concat().into(),
            None => self.scenes.scene(level).file.text.as_bytes().clone(),
        })
    }

    pub fn text_edits(&self, level: LevelId, output: &Output) -> Result<Replacements, WriteError> {
        let Some(pieces) = self.pieces(level, output, false)? else { return Ok(Vec::new()) };
        let scene = self.scenes.scene(level);
        // The unfolded text begins with the scene's own.
        let old = &scene.unfolded.text[..scene.file.text.len()];
        let (mut edits, mut end, mut pending) = (Vec::new(), 0, String::new());
        for piece in pieces.iter().map(|piece| &**piece).chain([&old[old.len()..]]) {
            match offset_in(old.as_bytes(), piece).filter(|&start| start >= end) {
                Some(start) => {
                    edits.extend(narrowed(end, &old[end..start], &std::mem::take(&mut pending)));
                    end = start + piece.len();
                }
                None => pending.push_str(piece),
            }
        }
        edits.extend(narrowed(end, &old[end..], &pending));
        Ok(edits)
    }
}

/// What turns `old`, which is at `start`, into `new`: an edit for each line if they have as many.
fn narrowed(mut start: usize, old: &str, new: &str) -> Replacements {
    let lines = |text| str::split_inclusive(text, '\n');
    let pairs = match lines(old).count() == lines(new).count() {
        true => Vec::from_iter(lines(old).zip(lines(new))),
        false => vec![(old, new)],
    };
    let edits = pairs.into_iter().filter_map(|(old, new)| {
        let at = std::mem::replace(&mut start, 0);
        start = at + old.len();
        let is_boundary = |at: usize| old.is_char_boundary(at) && !old[..at].ends_with('\r');
        let same = old.bytes().zip(new.bytes()).take_while(|(a, b)| a == b).count();
        let front = (0..=same).rfind(|&at| is_boundary(at))?;
        let same = old[front..]
            .bytes()
            .rev()
            .zip(new[front..].bytes().rev())
            .take_while(|(a, b)| a == b)
            .count();
        let back = (0..=same).rfind(|&back| is_boundary(old.len() - back)).unwrap_or(0);
        (old != new).then(|| (at + front..start - back, new[front..new.len() - back].into()))
    });
    edits.collect()
}

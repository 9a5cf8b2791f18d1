//! Strips levels for shipping. Each is first saved in memory and read back, so that stripping knows
//! nothing of edits.

mod animation;
mod buffers;
mod dead;
mod links;
mod removal;

use std::{collections::BTreeSet, path::PathBuf};

use bytes::Bytes;
use levelwright_world::{Flags, LevelId, ObjectId, World};

use self::{
    dead::{Graph, Obstacle},
    links::Item,
};
use super::{
    Changes, Document, Output,
    buffer::{Home, Site},
    save::{Patch, SideFiles, Storage},
    set::new_world,
};
use crate::WriteError;

/// A saved level, and what must go from it.
struct Recipe {
    document: Document,
    /// The new buffer files that it refers to.
    files: SideFiles,
    dead: BTreeSet<Item>,
    /// The views that are used other than through accessors.
    whole_views: BTreeSet<usize>,
    may_renumber: bool,
}

/// Each level's cooked file.
pub fn cook(
    changes: &Changes<'_>,
    outputs: &[Output],
) -> Result<Vec<(Bytes, SideFiles)>, WriteError> {
    let recipes =
        (0..).zip(outputs).map(|(level, output)| Recipe::new(changes, LevelId(level), output));
    let recipes = recipes.collect::<Result<Vec<_>, _>>()?;
    // A level with nothing to hide may share a buffer file with one that has.
    let tainted = recipes.iter().flat_map(|recipe| {
        recipe.touched_buffers().into_iter().filter_map(|at| recipe.file_of(at))
    });
    let tainted = BTreeSet::from_iter(tainted);
    recipes.iter().zip(outputs).map(|(recipe, output)| recipe.follow(&tainted, output)).collect()
}

/// Whether the object is editor-only or under one that is, removed or not.
fn is_editor_only(world: &World, id: ObjectId) -> bool {
    world.lineage(id).any(|(_, object)| object.flags.contains(Flags::EDITOR_ONLY))
}

/// The document's nodes whose objects are editor-only in any of the worlds.
fn marked(document: &Document, worlds: &[&World]) -> BTreeSet<Item> {
    let ids = document
        .objects()
        .filter(|&id| worlds.iter().any(|world| is_editor_only(world, ObjectId(id))));
    ids.map(|id| ("nodes", id - document.first)).collect()
}

fn blame(output: &Output) -> impl Fn(Obstacle) -> WriteError {
    |Obstacle((array, index), refusal)| WriteError::Uncookable {
        path: output.path.clone(),
        place: format!("/{array}/{index}"),
        refusal,
    }
}

impl Recipe {
    fn new(changes: &Changes<'_>, level: LevelId, output: &Output) -> Result<Self, WriteError> {
        let (set, mut world) = (changes.set, new_world());
        let (bytes, files) = changes.render(level, output)?;
        let site =
            Site { folder: output.folder.clone(), confinement: &set.confinement, unsaved: &files };
        let document = Document::read(bytes, String::new(), site, &mut world).map_err(|fault| {
            WriteError::Uncookable {
                path: output.path.clone(),
                place: "the level".into(),
                refusal: fault.into(),
            }
        })?;
        let none = BTreeSet::new;
        let mut recipe = Self {
            document,
            files,
            dead: none(),
            whole_views: BTreeSet::new(),
            may_renumber: false,
        };
        // Saving keeps every index, and keeps the data of objects that were removed or have left.
        let source = set.document(level);
        let (now, before) =
            (marked(&recipe.document, &[&world]), marked(source, &[set.snapshot(), changes.world]));
        if now.is_empty() && before.is_empty() {
            return Ok(recipe);
        }
        let mut suspects = Vec::new();
        if !changes.of(level).is_empty() {
            suspects.extend(
                Graph::new(source)
                    .reach(before, &none())
                    .into_iter()
                    .filter(|item| item.0 != "nodes"),
            );
        }
        let graph = Graph::new(&recipe.document);
        recipe.dead = graph.dead(&now, suspects).map_err(blame(output))?;
        recipe.whole_views = graph.whole_views(&recipe.dead);
        recipe.may_renumber = graph.is_understood;
        Ok(recipe)
    }

    /// No output may refer to the `tainted_files`.
    fn follow(
        &self,
        tainted_files: &BTreeSet<&PathBuf>,
        output: &Output,
    ) -> Result<(Bytes, SideFiles), WriteError> {
        let (document, store) = (&self.document, &self.document.store);
        let (mut root, mut patch) = (document.json(), Patch::default());
        removal::strip_records(&mut root);
        let mut tainted = self.touched_buffers();
        tainted.extend(
            (0..store.buffers.len())
                .filter(|&at| self.file_of(at).is_some_and(|file| tainted_files.contains(file))),
        );
        let rebuilt = self.rebuild(&mut root, &tainted).map_err(blame(output))?;
        let mut dead = self.dead.clone();
        if self.may_renumber {
            let views = (0..)
                .zip(root.each("bufferViews"))
                .filter(|(at, _)| !dead.contains(&("bufferViews", *at)));
            let used =
                BTreeSet::from_iter(views.flat_map(|(_, view)| links::known("bufferViews", view)));
            dead.extend(
                tainted
                    .iter()
                    .map(|&at| ("buffers", at as u32))
                    .filter(|item| !used.contains(item)),
            );
        }
        for (index, mut bytes) in rebuilt {
            let storage = match &store.buffers[index].home {
                Home::Chunk => Storage::Chunk,
                Home::Inline(header) => Storage::Inline(header),
                Home::File { .. } | Home::Nowhere => Storage::File,
            };
            if dead.contains(&("buffers", index as u32)) {
                patch.chunk = patch.chunk.or(matches!(storage, Storage::Chunk).then(Vec::new));
            } else if let Some(json) = root.member("buffers").at(index) {
                // Emptied views need a byte to lie on.
                bytes.resize(bytes.len().max(1), 0);
                json.set("byteLength", bytes.len());
                patch.store(json, storage, bytes, output);
            }
        }
        if !dead.is_empty() {
            removal::unlink(&mut root, &dead);
            if self.may_renumber {
                removal::renumber(&mut root, &dead);
            } else {
                removal::empty_slots(&mut root, &dead, store);
            }
        }
        let clean = self
            .files
            .iter()
            .filter(|(name, _)| !tainted_files.contains(&output.folder.join(name)));
        patch.files.extend(clean.cloned());
        patch.splices = root.splices(document.container.text_bytes());
        document.patched(patch, output)
    }
}

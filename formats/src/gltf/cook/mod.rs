//! Strips levels for shipping. Each is first saved in memory and read back, so that stripping knows
//! nothing of edits.

mod animation;
mod buffers;
mod dead;
mod items;
mod removal;

use std::{collections::BTreeSet, path::PathBuf};

use bytes::Bytes;
use levelwright_world::{Flags, LevelId, ObjectId, World};

use self::{
    dead::{Graph, Obstacle},
    items::Items,
};
use super::{
    Changes, Document, Facts, Output, Set,
    buffer::{Home, Site},
    extension,
    fault::Fault,
    links::{self, Item},
    save::{Patch, SideFiles, Storage},
    set::new_world,
};
use crate::{WriteError, json::Json};

/// A saved level, and what must go from it.
struct Recipe {
    document: Document,
    /// The new buffer files that it refers to.
    files: SideFiles,
    dead: Items,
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
    recipes
        .iter()
        .zip(outputs)
        .map(|(recipe, output)| {
            let mut root = recipe.document.json();
            removal::strip_records(&mut root);
            recipe.follow(root, &tainted, output)
        })
        .collect()
}

/// The saved level without those of the `orphans`, and of their data, that nothing uses. If they
/// cannot be taken out, it is given back as it is.
pub fn sweep(
    set: &Set,
    (bytes, files): (Bytes, SideFiles),
    orphans: Vec<Item>,
    output: &Output,
) -> Result<(Bytes, SideFiles), WriteError> {
    let mut recipe = Recipe::read(set, files, output, |site| Document::skim(bytes.clone(), site))?;
    let graph = Graph::new(
        &recipe.document,
        extension::hides_no_index,
        orphans.iter().any(|item| item.0 == "meshes"),
    );
    recipe.dead = graph.orphaned(&orphans);
    (recipe.whole_views, recipe.may_renumber) =
        (graph.whole_views(&recipe.dead), graph.is_understood);
    drop(graph);
    let tainted =
        recipe.touched_buffers().into_iter().filter_map(|at| recipe.file_of(at)).collect();
    let swept = (recipe.may_renumber && !recipe.dead.is_empty())
        .then(|| recipe.follow(recipe.document.json(), &tainted, output));
    match swept {
        None | Some(Err(WriteError::Uncookable { .. })) => Ok((bytes, recipe.files)),
        Some(swept) => swept,
    }
}

/// Whether the object is editor-only or under one that is, removed or not.
fn is_editor_only(world: &World, id: ObjectId) -> bool {
    world.flags_of(id).contains(Flags::EDITOR_ONLY)
}

/// The document's nodes whose objects are editor-only in any of the worlds.
fn marked(document: &Document, worlds: &[&World]) -> Items {
    let ids = document
        .objects()
        .filter(|&id| worlds.iter().any(|world| is_editor_only(world, ObjectId(id))));
    ids.map(|id| ("nodes", id - document.first)).collect()
}

/// The originals that a merge kept only for the editor's sake.
fn kept_originals<'a>(document: &'a Document, world: &'a World) -> impl Iterator<Item = Item> + 'a {
    let is_spare = |&&node: &&u32| {
        !document.facts[node as usize].contains(Facts::CARRIES)
            && world.children(ObjectId(document.first + node)).next().is_none()
    };
    document.kept_members.keys().filter(is_spare).map(|&node| ("nodes", node))
}

fn blame(output: &Output) -> impl Fn(Obstacle) -> WriteError {
    |Obstacle((array, index), refusal)| WriteError::Uncookable {
        path: output.path.clone(),
        place: format!("/{array}/{index}"),
        refusal,
    }
}

impl Recipe {
    /// With nothing to take out yet.
    fn read(
        set: &Set,
        files: SideFiles,
        output: &Output,
        read: impl FnOnce(Site<'_>) -> Result<Document, Fault>,
    ) -> Result<Self, WriteError> {
        let site =
            Site { folder: output.folder.clone(), confinement: &set.confinement, unsaved: &files };
        let document = read(site).map_err(|fault| WriteError::Uncookable {
            path: output.path.clone(),
            place: "the level".into(),
            refusal: fault.into(),
        })?;
        let (dead, whole_views) = Default::default();
        Ok(Self { document, files, dead, whole_views, may_renumber: false })
    }

    fn new(changes: &Changes<'_>, level: LevelId, output: &Output) -> Result<Self, WriteError> {
        // A draft keeps the index of all but nodes, and the data of objects that were removed or have left.
        let (set, source) = (changes.set, changes.set.document(level));
        let (patch, mut suspects) = changes.draft(level, output)?;
        let ((bytes, files), mut world) = (source.patched(patch, output)?, new_world());
        let mut recipe = Self::read(set, files, output, |site| {
            Document::read(bytes, String::new(), site, &mut world)
        })?;
        let (mut now, before) =
            (marked(&recipe.document, &[&world]), marked(source, &[set.snapshot(), changes.world]));
        now.extend(kept_originals(&recipe.document, &world));
        if now.is_empty() && before.is_empty() && suspects.is_empty() {
            return Ok(recipe);
        }
        if !changes.of(level).is_empty() {
            suspects.extend(
                Graph::new(source, extension::is_understood, true)
                    .reach(before.iter(), &Items::default())
                    .iter()
                    .filter(|item| item.0 != "nodes"),
            );
        }
        let graph = Graph::new(&recipe.document, extension::is_understood, true);
        recipe.dead = graph.dead(&now, suspects).map_err(blame(output))?;
        recipe.whole_views = graph.whole_views(&recipe.dead);
        recipe.may_renumber = graph.is_understood;
        Ok(recipe)
    }

    /// No output may refer to the `tainted_files`.
    fn follow<'a>(
        &'a self,
        mut root: Json<'a>,
        tainted_files: &BTreeSet<&PathBuf>,
        output: &Output,
    ) -> Result<(Bytes, SideFiles), WriteError> {
        let (document, store) = (&self.document, &self.document.store);
        let mut patch = Patch::default();
        document.open_arrays(&mut root, &["meshes", "accessors", "bufferViews"]);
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
                removal::renumber(&mut root, &dead, document);
            } else {
                removal::empty_slots(&mut root, &dead, store);
            }
        }
        let clean = self
            .files
            .iter()
            .filter(|(name, _)| !tainted_files.contains(&output.folder.join(name)));
        patch.files.extend(clean.cloned());
        patch.splices = root.splices(document.container.text().as_bytes());
        document.patched(patch, output)
    }
}

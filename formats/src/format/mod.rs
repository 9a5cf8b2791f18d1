//! What a file format provides, so that opening, saving and cooking are written once.
//!
//! A format reads bytes into a world, and later says which bytes hold another world. It writes
//! nothing itself. To add one, implement [`Format`] and list it in [`KINDS`].

mod gltf;
mod godot;
pub mod t3d;

use std::{
    any::Any,
    ops::Range,
    path::{Path, PathBuf},
};

use bytes::Bytes;
use levelwright_world::{Edit, LevelId, MeshId, ObjectId, World};

use crate::{
    Batching, NodeSpan, ReadError, Refusal, WriteError,
    disk::{Confinement, Seen, has_extension},
    look::{Looks, Plain},
    map,
};

/// A format, before anything has been read.
pub struct Kind {
    /// What messages call its levels.
    pub name: &'static str,
    /// Whether a file with these bytes is meant to be one of its own, sound or not.
    pub recognises: fn(&[u8]) -> bool,
    pub begin: fn(Confinement) -> Box<dyn Format>,
}

const KINDS: [&Kind; 5] = [&map::NATIVE, &map::WARCRAFT, &godot::KIND, &gltf::KIND, &t3d::KIND];

impl Kind {
    /// The error is a clause for the user.
    pub fn of(path: &Path, bytes: &[u8]) -> Result<&'static Self, &'static str> {
        let is_named = |extension| has_extension(path, extension);
        let known = KINDS.into_iter().find(|kind| (kind.recognises)(bytes));
        let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii_start();
        match known {
            _ if text.starts_with(b"version https://git-lfs") => {
                Err("it is only a Git LFS pointer; fetch the file with `git lfs pull`")
            }
            _ if text.is_empty() => Err("the file is empty"),
            _ if is_named("t3d") => Ok(&t3d::KIND),
            Some(kind) => Ok(kind),
            // glTF text has no mark that it must begin with.
            None if text.starts_with(b"{") || is_named("gltf") || is_named("glb") => {
                Ok(&gltf::KIND)
            }
            None if is_named("tscn") => Err("a scene must begin with [gd_scene"),
            None if is_named("lwmap") => {
                Err("a map must be UTF-8 text that begins with levelwright-map")
            }
            None => Err("it is not glTF, a Godot scene, T3D, a Warcraft III map or a .lwmap file"),
        }
    }
}

/// The file that stands for the level at `path`: the path itself, unless a level is several files.
pub fn level_file(path: &Path) -> PathBuf {
    map::terrain_file(path)
}

/// One level on its way in.
pub struct Source<'a> {
    /// As it was given. It names the level.
    pub path: &'a Path,
    /// Its [`level_file`].
    pub file: &'a Path,
    /// What that holds.
    pub bytes: Bytes,
    /// Where that is listed, resolved.
    pub folder: PathBuf,
}

/// Where a level's own file is saved.
pub struct Output {
    /// As the user would name it.
    pub path: PathBuf,
    /// Without symbolic links.
    pub resolved: PathBuf,
    /// Where its relative paths start, resolved.
    pub folder: PathBuf,
}

/// The names and contents of files beside an output, or under its folder.
pub type SideFiles = Vec<(String, Bytes)>;

/// The files that hold one level.
#[derive(Default)]
pub struct Rendered {
    /// Its own file.
    pub bytes: Bytes,
    /// Files that it refers to. Other levels may too, so they are only ever created.
    pub buffers: SideFiles,
    /// Files that are the rest of the level, and are replaced with it.
    pub parts: SideFiles,
    /// Whether a part may replace a file that was neither read nor saved here.
    pub owns_parts: bool,
}

/// Ascending and disjoint ranges of a level's text, each with its new text.
pub type Replacements = Vec<(Range<usize>, String)>;

/// The levels of one world, as they were read.
pub trait Format: Any + Send + Sync {
    /// Reads one more level, and gives the [`Rendered::parts`] that it has. After an error the
    /// format is of no use.
    fn read_level(&mut self, source: Source<'_>) -> Result<Vec<(Seen, Bytes)>, ReadError>;

    /// Called once, after the last level. For levels that cannot be read one at a time.
    fn finish(&mut self) -> Result<(), ReadError> {
        Ok(())
    }

    /// The world of all the levels read.
    fn as_read(&self) -> &World;

    /// The level that an object was read from, and its number there.
    fn index_in_source(&self, object: ObjectId) -> Option<(LevelId, u32)>;

    /// The meshes that a level stores, placed or not.
    fn meshes(&self, level: LevelId) -> Vec<MeshId>;

    /// `value` after a trip through the file.
    fn stored(&self, level: LevelId, value: f64) -> f64;

    /// Whether the files can hold `edit` of `world`. One of something that does not exist passes.
    fn admits(&self, world: &World, edit: &Edit) -> Result<(), Refusal>;

    /// Compares a world with the one that was read.
    fn compare<'a>(&'a self, world: &'a World) -> Box<dyn Difference + 'a>;

    /// The files, other than the levels' own, that were looked for, and what was read of each.
    fn dependencies(&self) -> Vec<(&Seen, Option<&[u8]>)> {
        Vec::new()
    }

    /// The files that the levels refer to, which no output may replace.
    fn referred_files(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    /// What drawing needs beyond the world.
    fn looks(&self) -> &dyn Looks {
        &Plain
    }

    /// The extension that a copy of the level should have, if `name` promises something else.
    fn right_extension(&self, level: LevelId, name: &Path) -> Option<&'static str>;

    /// What it knows about merging, if it can store batches.
    fn batching(&self) -> Option<&dyn Batching> {
        None
    }

    /// The level's text, if an editor can be given edits of it.
    fn text(&self, _level: LevelId) -> Option<&str> {
        None
    }

    /// Where each object is in [`Format::text`], by its number.
    fn spans(&self, _level: LevelId) -> Vec<NodeSpan> {
        Vec::new()
    }
}

/// A world compared with what was read.
pub trait Difference {
    fn is_changed(&self, level: LevelId) -> bool;

    /// The level's own file when it is saved under `name`.
    fn file_for(&self, _level: LevelId, name: &Path) -> Result<PathBuf, WriteError> {
        Ok(name.into())
    }

    /// The level as it would be saved under `name`, whose file is `output`.
    fn rendered(
        &self,
        level: LevelId,
        name: &Path,
        output: &Output,
    ) -> Result<Rendered, WriteError>;

    /// The first levels, one for each name and output, as they would be shipped.
    fn cooked(&self, names: &[PathBuf], outputs: &[Output]) -> Result<Vec<Rendered>, WriteError> {
        let levels = (0..).map(LevelId).zip(names.iter().zip(outputs));
        levels.map(|(level, (name, output))| self.rendered(level, name, output)).collect()
    }

    /// What turns [`Format::text`] into what saving to `output` would write, and the buffers that
    /// this needs. `None` if the level has no text.
    fn replacements(
        &self,
        _level: LevelId,
        _output: &Output,
    ) -> Result<Option<(Replacements, SideFiles)>, WriteError> {
        Ok(None)
    }
}

/// The first of a format's `own` extensions, if `name` has that of another kind of level.
pub fn unless_own(name: &Path, own: &[&'static str]) -> Option<&'static str> {
    const KNOWN: [&str; 14] = [
        "glb", "gltf", "tscn", "scn", "res", "tres", "t3d", "umap", "uasset", "lwmap", "w3e",
        "w3x", "w3m", "doo",
    ];
    let is_other = |it: &&str| !own.contains(it) && crate::disk::has_extension(name, it);
    own.first().copied().filter(|_| KNOWN.iter().any(is_other))
}

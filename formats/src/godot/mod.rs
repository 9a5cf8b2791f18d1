//! Godot 4 text scenes.
//!
//! A level is one .tscn file. What it instances is read too, and never written: a change to a node
//! within an instance becomes an override in the level.

mod batch;
mod batching;
pub mod classes;
mod file;
mod look;
mod material;
mod multimesh;
mod profile;
mod project;
mod read;
mod refusal;
mod save;
mod shape;
mod stock;
mod syntax;
mod tree;

use std::{
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

use bytes::Bytes;
use levelwright_world::{LevelId, ObjectId, Space, World};

pub use self::save::Changes;
use self::{
    file::File,
    material::look::Image,
    profile::Profile,
    stock::Stock,
    syntax::{Flaw, Tag},
    tree::Marks,
};
use crate::{
    NodeSpan, ReadError,
    disk::{Confinement, Seen},
    json::span_in,
};

const RECORD_KEY: &str = "metadata/levelwright";
/// Godot's inspector hides a name that begins with an underscore.
const BATCH_KEY: &str = "metadata/_levelwright_batch";
const EDITOR_ONLY_GROUP: &str = "EditorOnly";

/// The scenes of one world, and that world as it was read.
pub struct Scenes {
    confinement: Confinement,
    scenes: Vec<Scene>,
    /// Present once the levels have been put together.
    stock: Option<Stock>,
    profiles: Vec<Profile>,
    snapshot: World,
    /// The files other than the levels that were looked for.
    seen: Vec<(Seen, Option<Bytes>)>,
    /// Those that drawing has asked for, by their number.
    images: Mutex<Vec<Image>>,
}

/// One level. Node `n` of its tree is the object `first + n`.
struct Scene {
    /// As it was given.
    name: PathBuf,
    file: Arc<File>,
    /// The same with the nodes that its batches stand for. Sections are counted in this.
    unfolded: Arc<File>,
    /// By section, the one in `file` that it is, or is stored in. Empty if they are the same.
    stored_in: Vec<u32>,
    /// By section, its node.
    owners: Vec<Option<u32>>,
    first: u32,
    /// By node. Empty for a scene that other levels show, but that has no one place.
    origins: Vec<Origin>,
    /// Our batches, and the nodes that hold them.
    batches: Vec<u32>,
    /// The sections of the MultiMeshes that several of its nodes use.
    shared_arrays: hashbrown::HashSet<u32>,
    /// Each with the node that stands for it.
    flaws: Vec<(u32, Flaw)>,
    /// The same as sentences.
    errors: Vec<String>,
}

/// What an object was read from.
#[derive(Clone, Copy)]
struct Origin {
    profile: u32,
    marks: Marks,
    section: Option<u32>,
    /// The nearest node, itself included, that the level declares.
    unit: u32,
    /// What it and its descendants have.
    contents: batching::Contents,
}

/// Whether a file is meant to be a Godot resource, of any age or encoding.
pub fn recognises(bytes: &[u8]) -> bool {
    let start = bytes.iter().take(4096).filter(|byte| (1..0x80).contains(*byte));
    let start = String::from_iter(start.map(|&byte| char::from(byte)));
    let mut lines =
        start.lines().map(str::trim).filter(|it| !it.is_empty() && !it.starts_with(';'));
    file::is_binary(bytes) || lines.next().is_some_and(|first| first.starts_with("[gd_"))
}

fn malformed(path: &Path, text: &[u8], Flaw { offset, problem }: Flaw) -> ReadError {
    let place = format!("line {}", syntax::line_of(text, offset));
    ReadError::Malformed { path: path.into(), place, problem, offset: Some(offset) }
}

impl Scenes {
    pub fn new(confinement: Confinement) -> Self {
        let (scenes, stock, profiles, seen, images) = Default::default();
        let snapshot = World::new(Space::Y_UP_METRES);
        Self { confinement, scenes, stock, profiles, snapshot, seen, images }
    }

    /// Parses one more level. None has objects until all are [put together](Self::assemble).
    pub fn add(&mut self, name: &Path, bytes: Bytes) -> Result<(), ReadError> {
        let path = crate::disk::resolve(name).map_err(ReadError::at(name))?;
        let fail = |flaw| malformed(name, &bytes, flaw);
        let file = Arc::new(File::parse(path, bytes.clone()).map_err(fail)?);
        if let Some(class) = file.header().and_then(|header| header.label("type")) {
            return Err(fail(Flaw { offset: 0, problem: format!("it is a {class}, not a scene") }));
        }
        let (stored_in, owners, origins, batches, shared_arrays, flaws, errors) =
            Default::default();
        let (name, unfolded) = (name.into(), file.clone());
        self.scenes.push(Scene {
            name,
            file,
            unfolded,
            stored_in,
            owners,
            first: 0,
            origins,
            batches,
            shared_arrays,
            flaws,
            errors,
        });
        Ok(())
    }

    pub fn snapshot(&self) -> &World {
        &self.snapshot
    }

    fn stock(&self) -> &Stock {
        self.stock.as_ref().expect("the levels are put together before they are used")
    }

    fn scene(&self, level: LevelId) -> &Scene {
        &self.scenes[level.0 as usize]
    }

    /// The level that an object was read from, and its node there.
    #[inline]
    pub fn source_of(&self, id: ObjectId) -> Option<(LevelId, u32)> {
        (0..).map(LevelId).zip(&self.scenes).find_map(|(level, scene)| {
            let node = id.0.checked_sub(scene.first)?;
            ((node as usize) < scene.origins.len()).then_some((level, node))
        })
    }

    /// `None` for an object that was added.
    #[inline]
    fn origin(&self, id: ObjectId) -> Option<(&Scene, &Origin, &Profile)> {
        let (level, node) = self.source_of(id)?;
        let origin = &self.scene(level).origins[node as usize];
        Some((self.scene(level), origin, &self.profiles[origin.profile as usize]))
    }

    pub fn text(&self, level: LevelId) -> &str {
        &self.scene(level).file.text
    }

    /// By node. One without a section of its own has the span of the nearest above it that has.
    pub fn spans(&self, level: LevelId) -> Vec<NodeSpan> {
        let (scene, mut spans) = (self.scene(level), Vec::<NodeSpan>::new());
        for (id, origin) in (scene.first..).map(ObjectId).zip(&scene.origins) {
            let own = origin.section.map(|section| {
                let entry =
                    scene.file.entry(*scene.stored_in.get(section as usize).unwrap_or(&section));
                let name = entry
                    .attribute("name")
                    .and_then(|it| span_in(scene.file.text.as_bytes(), it.0));
                NodeSpan { whole: entry.section.start as usize..entry.section.end as usize, name }
            });
            let above = || {
                spans.get((self.snapshot.object(id)?.parent()?.0 - scene.first) as usize).cloned()
            };
            spans.push(own.or_else(above).unwrap_or(NodeSpan { whole: 0..0, name: None }));
        }
        for (node, Flaw { offset, .. }) in &scene.flaws {
            let line = scene.file.text.get(*offset..).and_then(|rest| rest.lines().next());
            let start = (*offset).min(scene.file.text.len());
            spans[*node as usize] =
                NodeSpan { whole: start..start + line.map_or(0, str::len), name: None };
        }
        spans
    }

    pub fn dependencies(&self) -> impl Iterator<Item = (&Seen, Option<&[u8]>)> {
        let buffers = self.stock().models.iter().flat_map(|model| model.buffer_files());
        self.seen.iter().map(|(seen, bytes)| (seen, bytes.as_deref())).chain(buffers)
    }

    /// All that the levels and their scenes name or need, but for the levels themselves.
    pub fn referred_files(&self) -> Vec<PathBuf> {
        let Stock { project, models, .. } = self.stock();
        let named = project.files().into_iter().flat_map(|file| {
            let paths = file.entries(Tag::External).filter_map(|(_, entry)| entry.label("path"));
            Vec::from_iter(paths.map(|path| project.path_of(&file.path, &path)))
        });
        let read = self.seen.iter().map(|(seen, _)| seen.path.clone());
        let all = named.chain(read).chain(models.iter().flat_map(|model| model.referred_files()));
        let mut all = std::collections::BTreeSet::from_iter(all);
        all.retain(|path| {
            crate::disk::resolve(path)
                .is_ok_and(|path| self.scenes.iter().all(|it| it.file.path != path))
        });
        all.into_iter().collect()
    }
}

impl crate::Files {
    /// Whether they are Godot's. A sound one may be a prefab, or have no mesh that can be read.
    pub fn are_scenes(&self) -> bool {
        self.read_as::<Scenes>().is_some()
    }
}

impl Scene {
    fn id(&self, node: u32) -> ObjectId {
        ObjectId(self.first + node)
    }

    /// Why nothing in it may be changed.
    fn check_sound(&self) -> Result<(), crate::Refusal> {
        let refusal = |error| crate::Refusal::Other(format!("its scene has an error at {error}"));
        self.errors.first().map(refusal).map_or(Ok(()), Err)
    }
}

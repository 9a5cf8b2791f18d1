//! glTF 2.0, as .gltf and .glb files.

mod accessor;
mod buffer;
mod class;
mod container;
mod cook;
mod element;
mod extension;
mod fault;
mod look;
mod meshopt;
mod origin;
mod read;
mod refusal;
mod resource;
mod save;
mod schema;
mod set;
mod store;
mod text;
mod uri;
mod vertices;

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    ops::Range,
    path::PathBuf,
    sync::{Arc, Mutex, OnceLock},
};

use levelwright_world::{LevelId, MeshId};

use self::{container::Container, resource::Fingerprints, store::Store, vertices::MeshSource};
pub use self::{
    cook::cook,
    save::{Changes, Output},
    set::Set,
};
use crate::{
    Refusal,
    json::{Json, span_in},
};

/// The key of our record in a node's `extras`.
const RECORD_KEY: &str = "levelwright";
const RECORD_VERSION: u32 = 1;
const EDITOR_ONLY_TAG: &str = "EditorOnly";

const TRANSLATION: &str = "TRANSLATION";
const ROTATION: &str = "ROTATION";
const SCALE: &str = "SCALE";

/// A .glb file of this JSON and this binary chunk; `None` if it cannot hold them.
pub fn binary_file(json: &[u8], chunk: &[u8]) -> Option<Vec<u8>> {
    Container::blank_binary().with(json, Some(chunk))
}

/// A file as it was read. Node `n` is the object `first + n`.
pub struct Document {
    container: Container,
    /// Where relative URIs start, resolved.
    pub folder: PathBuf,
    /// Whether it began empty, with no file.
    is_blank: bool,
    store: Store,
    pub level: LevelId,
    first: u32,
    /// One for each node.
    facts: Vec<Facts>,
    first_mesh: u32,
    /// One for each mesh of the world, from `first_mesh` up.
    meshes: Vec<MeshSource>,
    instancing: BTreeMap<u32, Instancing>,
    /// What JSON pointers reach apart from nodes, as the name of an array and an index into it.
    pointed_at: BTreeSet<(String, u32)>,
    /// By node, those that stand in for it under MSFT_lod.
    lods: BTreeMap<u32, Vec<u32>>,
    /// The classes that its record declares.
    classes: BTreeSet<Arc<str>>,
    /// Whether its own `extras` are not an object.
    has_foreign_extras: bool,
    has_scenes: bool,
    /// The extensions that it says it uses.
    used: Vec<String>,
    /// Where the text of each element of each top-level array lies. Found on first use.
    outline: OnceLock<HashMap<String, Vec<Range<usize>>>>,
    fingerprints: Mutex<Fingerprints>,
}

bitflags::bitflags! {
    /// What limits the edits that a node can take.
    #[derive(Clone, Copy)]
    struct Facts: u16 {
        const TRANSLATION_DRIVEN = 1;
        const ROTATION_DRIVEN = 1 << 1;
        const SCALE_DRIVEN = 1 << 2;
        const DRIVEN = 0b111;
        /// An animation drives any of its properties.
        const ANIMATION_TARGET = 1 << 3;
        /// A skin or an extension holds its index.
        const REFERRED_TO = 1 << 4;
        const SKINNED = 1 << 5;
        /// Its levels of detail cannot take its transform.
        const LODS_DIFFER = 1 << 6;
        /// Its `extras` are not an object.
        const FOREIGN_EXTRAS = 1 << 7;
        /// Another node's collider takes its shape from this one.
        const COLLISION_SHAPE = 1 << 8;
        /// Its levels of detail have places of their own in the hierarchy.
        const LODS_PLACED = 1 << 9;
    }
}

/// A node's EXT_mesh_gpu_instancing.
struct Instancing {
    /// Accessors by the attribute's name.
    attributes: BTreeMap<String, usize>,
    /// Whether the attributes may be copied into an output.
    copyable: Result<(), Refusal>,
    /// Whether all of them can be rewritten with fewer instances. Found on first use.
    divisible: OnceLock<Result<(), Refusal>>,
}

impl Instancing {
    fn new(attributes: BTreeMap<String, usize>, store: &Store) -> Self {
        let copyable = attributes.values().try_for_each(|&at| store.check_copyable(at));
        Self { attributes, copyable, divisible: OnceLock::new() }
    }
}

impl Document {
    /// The extension that fits its container and the one that does not, if it has one yet.
    pub fn extensions(&self) -> Option<(&'static str, &'static str)> {
        let both = if self.container.is_binary() { ("glb", "gltf") } else { ("gltf", "glb") };
        (!self.is_blank).then_some(both)
    }

    /// The ids of the meshes that were read from it.
    pub fn mesh_ids(&self) -> impl Iterator<Item = MeshId> + use<> {
        (self.first_mesh..).take(self.meshes.len()).map(MeshId)
    }

    /// The ids of the objects that were read from it.
    fn objects(&self) -> Range<u32> {
        self.first..self.first + self.facts.len() as u32
    }

    fn json(&self) -> Json<'_> {
        Json::parsed(self.container.text().unwrap_or_default().trim_start())
    }

    /// An element of a top-level array.
    fn item(&self, array: &str, index: u32) -> Option<Json<'_>> {
        let text = self.container.text_bytes();
        let outline = self.outline.get_or_init(|| {
            let mut json = self.json();
            let arrays = json.entries().iter_mut().map(|array| {
                let spans = array.value.values().filter_map(|item| span_in(text, item.text()));
                let spans = spans.collect();
                (array.key().into_owned(), spans)
            });
            arrays.collect()
        });
        let span = outline.get(array)?.get(index as usize)?.clone();
        str::from_utf8(&text[span]).ok().map(Json::parsed)
    }
}

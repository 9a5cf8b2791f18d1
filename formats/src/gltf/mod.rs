//! glTF 2.0, as .gltf and .glb files.

mod accessor;
mod batch;
mod batching;
mod buffer;
mod class;
mod container;
mod cook;
mod descent;
mod element;
mod extension;
mod fault;
mod links;
mod look;
mod meshopt;
mod node;
mod origin;
mod read;
pub mod record;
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
    collections::{BTreeMap, BTreeSet},
    ops::Range,
    path::PathBuf,
    sync::{Arc, Mutex, OnceLock},
};

use levelwright_world::{LevelId, MeshId};

use self::{
    batch::Member,
    container::Container,
    node::NodeText,
    resource::{Fingerprint, Fingerprints},
    store::Store,
    vertices::MeshSource,
};
pub use self::{
    cook::cook,
    look::model::Model,
    save::{Changes, Output},
    set::Set,
};
use crate::{
    Refusal,
    json::{Json, Span, unquote},
};

/// The key of our record in a node's `extras`.
const RECORD_KEY: &str = "levelwright";
/// That of a record without a batch.
const RECORD_VERSION: u32 = 1;
const EDITOR_ONLY_TAG: &str = "EditorOnly";

const TRANSLATION: &str = "TRANSLATION";
const ROTATION: &str = "ROTATION";
const SCALE: &str = "SCALE";

/// A .glb file of this JSON and this binary chunk; `None` if it cannot hold them.
pub fn binary_file(json: &[u8], chunk: &[u8]) -> Option<Vec<u8>> {
    Container::blank_binary().with(&[json], Some(chunk))
}

/// A file as it was read. Node `n` is the object `first + n`. The members of its batches count as
/// nodes, after those that the file lists.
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
    /// One for each node.
    nodes: Vec<NodeText>,
    /// One for each node after those that the file lists.
    members: Vec<Member>,
    /// The nodes that are our batches, or hold them, ascending.
    batches: Vec<u32>,
    /// The listed nodes whose mesh a batch draws.
    kept_members: BTreeMap<u32, Member>,
    /// Whether no extension may hold an index that we do not know of.
    may_renumber: bool,
    /// Whether a node at the top is in one scene's list at most, and no other is in any.
    is_listed_once: bool,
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
    outline: Vec<Part>,
    /// By mesh, the first with the same content. Found on first use.
    first_equal: OnceLock<Vec<MeshId>>,
    fingerprints: Mutex<Fingerprints>,
    /// By material. Each is found on first use.
    looks: OnceLock<Vec<OnceLock<Result<Fingerprint, Refusal>>>>,
}

/// A member of the document's own object.
struct Part {
    key: Span,
    value: Span,
    /// Found on first use.
    elements: OnceLock<Vec<Span>>,
}

bitflags::bitflags! {
    /// What limits the edits that a node can take.
    #[derive(Clone, Copy)]
    pub(crate) struct Facts: u16 {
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
        /// It has a key other than its name, extras, mesh, transform and children.
        const HAS_MORE = 1 << 10;
        /// It has a camera or a light.
        const CARRIES = 1 << 11;
        /// Its extras may hold a record, a tag or a trait.
        const TELLING_EXTRAS = 1 << 12;
        /// Its name tells importers what to make of it.
        const NAMED_FOR_IMPORT = 1 << 13;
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
    /// Those that fit its container; both if it has none yet.
    pub fn extensions(&self) -> &'static [&'static str] {
        match (self.is_blank, self.container.is_binary()) {
            (true, _) => &["glb", "gltf"],
            (false, true) => &["glb"],
            (false, false) => &["gltf"],
        }
    }

    /// The ids of the meshes that were read from it.
    pub fn mesh_ids(&self) -> impl Iterator<Item = MeshId> + use<> {
        (self.first_mesh..).take(self.meshes.len()).map(MeshId)
    }

    /// The ids of the objects that were read from it.
    fn objects(&self) -> Range<u32> {
        self.first..self.first + self.facts.len() as u32
    }

    /// How many nodes the file lists.
    fn listed(&self) -> usize {
        self.nodes.len() - self.members.len()
    }

    fn member(&self, node: u32) -> Option<Member> {
        match (node as usize).checked_sub(self.listed()) {
            Some(at) => self.members.get(at).copied(),
            None => self.kept_members.get(&node).copied(),
        }
    }

    fn json(&self) -> Json<'_> {
        let text = self.container.text();
        let members =
            self.outline.iter().map(|part| (part.key.within(text), part.value.within(text)));
        Json::with_members(text.trim_start(), members.collect())
    }

    /// Whether it is written without line breaks.
    fn is_compact(&self) -> bool {
        let first = self.outline.first().map_or(0, |part| part.key.range().start);
        !self.container.text()[..first].trim_start().contains('\n')
    }

    /// Where the elements of a top-level array other than the nodes are.
    fn elements(&self, array: &str) -> &[Span] {
        let text = self.container.text();
        let is_it = |part: &&Part| unquote(part.key.within(text)).is_some_and(|key| key == array);
        self.outline.iter().rfind(is_it).map_or(&[], |part| {
            part.elements.get_or_init(|| {
                let mut array = Json::parsed(part.value.within(text));
                array.values().map(|element| Span::of(element.text(), text)).collect()
            })
        })
    }

    /// An element of a top-level array.
    fn item(&self, array: &str, index: u32) -> Option<Json<'_>> {
        let text = self.container.text();
        if array == "nodes" {
            // A member may have no text of its own.
            let node = self.nodes.get(index as usize)?.whole.within(text);
            return Some(Json::parsed(if node.is_empty() { "{}" } else { node }));
        }
        Some(Json::parsed(self.elements(array).get(index as usize)?.within(text)))
    }

    /// Opens those of these arrays that `root` still has as text, without going through it again.
    fn open_arrays<'a>(&'a self, root: &mut Json<'a>, arrays: &[&str]) {
        let text = self.container.text();
        for (array, spans) in arrays.iter().map(|array| (array, self.elements(array))) {
            if let Some(json) =
                root.get(array).filter(|it| !spans.is_empty() && !it.source().is_empty())
            {
                let all = spans
                    .iter()
                    .enumerate()
                    .map(|(at, it)| (Some(at), Json::parsed(it.within(text))));
                *json = Json::rearranged(
                    (json.source(), text),
                    spans.len(),
                    |at| spans[at].range(),
                    all,
                );
            }
        }
    }
}

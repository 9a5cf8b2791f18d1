//! What a format knows about merging that the world does not.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use levelwright_world::{MeshId, Object, ObjectId, Properties, World};

use crate::{Files, Refusal};

/// What a file says about one object, beyond the world's [`Flags`](levelwright_world::Flags).
#[derive(Clone, Debug, Default)]
pub struct Nature {
    /// Why its own mesh cannot go into a batch.
    pub obstacle: Option<Refusal>,
    /// Why those of its descendants cannot.
    pub obstacle_below: Option<Refusal>,
    /// Whether it may change how its descendants look or behave, so that their batch must be under it.
    pub encloses: bool,
    /// Whatever changes how its own mesh looks or behaves. Objects in one batch have the same.
    pub traits: Option<Box<str>>,
}

/// A format that can store a [`Batch`](levelwright_world::Batch).
pub trait Batching: Sync {
    /// What the file says about an object.
    fn nature(&self, id: ObjectId, object: &Object) -> Nature;

    /// For each mesh of `world`, the one that stands for all that have its content and materials.
    fn mesh_classes(&self, world: &World) -> Vec<MeshId>;

    /// The same for the meshes that were read, as they were then.
    fn mesh_classes_as_read(&self) -> Vec<MeshId>;

    /// For an instanced object, what each slot carries beside its transform; nothing if none does.
    /// An error says why its instances cannot become objects.
    fn instance_properties(
        &self,
        id: ObjectId,
        object: &Object,
    ) -> Result<Vec<Properties>, Refusal>;
}

impl Files {
    /// `None` if the format has no batches.
    pub fn batching(&self) -> Option<&dyn Batching> {
        self.format.batching()
    }
}

/// Whether `text` has a word in it that engines use for how a mesh is drawn or collides. A property
/// with such a name is a trait, which all in a batch share.
pub fn speaks_of_traits(text: &str) -> bool {
    static WORDS: LazyLock<Option<AhoCorasick>> = LazyLock::new(|| {
        let words = ["shadow", "colli", "cull", "visib", "hidden", "lod", "mobility", "physic"];
        AhoCorasick::builder()
            .ascii_case_insensitive(true)
            .prefilter(false)
            .kind(Some(aho_corasick::AhoCorasickKind::DFA))
            .build(words)
            .ok()
    });
    WORDS.as_ref().is_none_or(|words| words.is_match(text))
}

/// Whether importers act on the name: Godot on an ending such as `-col`, Unreal on `UCX_`.
pub(crate) fn instructs_importers(name: &str) -> bool {
    const ENDINGS: [&str; 11] = [
        "col",
        "colonly",
        "convcol",
        "convcolonly",
        "navmesh",
        "noimp",
        "occ",
        "occonly",
        "rigid",
        "vehicle",
        "wheel",
    ];
    let stem =
        name.trim_end_matches(|letter: char| letter.is_ascii_digit() || " ._".contains(letter));
    stem.rsplit_once('-')
        .is_some_and(|(_, ending)| ENDINGS.iter().any(|known| known.eq_ignore_ascii_case(ending)))
        || ["UCX_", "UBX_", "UCP_", "USP_"].iter().any(|start| name.starts_with(start))
}

//! What a format knows about merging that the world does not.

mod words;

use levelwright_world::{MeshId, Object, ObjectId, Properties, World};

pub(crate) use self::words::Words;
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
    static WORDS: Words = Words::new(&[&TRAIT_WORDS]);
    WORDS.any_in(text)
}

pub(crate) const TRAIT_WORDS: [&str; 8] =
    ["shadow", "colli", "cull", "visib", "hidden", "lod", "mobility", "physic"];

/// Whether importers act on the name: Godot on an ending such as `-col`, Unreal on `UCX_`.
#[inline]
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
    let name = name.as_bytes();
    let ending = name.iter().rposition(|&byte| byte == b'-').map(|dash| {
        let number =
            name.iter().rev().take_while(|byte| byte.is_ascii_digit() || b" ._".contains(byte));
        &name[dash + 1..name.len() - number.count()]
    });
    ending.is_some_and(|ending| {
        ENDINGS.iter().any(|known| known.as_bytes().eq_ignore_ascii_case(ending))
    }) || matches!(name.first_chunk(), Some(b"UCX_" | b"UBX_" | b"UCP_" | b"USP_"))
}

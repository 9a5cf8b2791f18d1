//! What a format knows about merging that the world does not.

mod words;

use levelwright_geom::Bounds;
use levelwright_world::{LevelId, MeshId, Object, ObjectId, Properties, World};

pub(crate) use self::words::Words;
use crate::{Files, Refusal};

/// What a file says about one object, beyond the world's [`Flags`](levelwright_world::Flags).
#[derive(Clone, Debug, Default)]
pub struct Nature {
    /// Why its own mesh cannot go into a batch.
    pub obstacle: Option<Refusal>,
    /// Why it cannot, unless the originals are kept.
    pub must_stay: Option<Refusal>,
    /// Why those of its descendants cannot.
    pub obstacle_below: Option<Refusal>,
    /// Whether it may change how its descendants look or behave, so that their batch must be under it.
    pub encloses: bool,
    /// Whatever changes how its own mesh looks or behaves. Objects in one batch have the same.
    pub traits: Option<Box<str>>,
}

/// What sets a format's merges apart.
#[derive(Clone, Copy, Debug, Default)]
pub struct Abilities {
    /// Whether it can keep an original without drawing it.
    pub can_hide: bool,
    /// Whether its meshes are assets that it only names, so that they merge without being read.
    pub only_names_meshes: bool,
}

/// The actor that an object is a component of.
#[derive(Clone, Copy, Debug)]
pub struct Carrier<'a> {
    /// Its name as the user sees it.
    pub label: &'a str,
    /// The path of its class.
    pub class: &'a str,
    /// Whether the component's instances are all mirrored, and it reverses their culling.
    pub is_reversed: bool,
}

impl Carrier<'_> {
    /// Whether that is the path of its class, or the name.
    pub fn is_of_class(&self, class: &str) -> bool {
        let name = self.class.rsplit('.').next();
        [Some(self.class), name].into_iter().flatten().any(|own| own.eq_ignore_ascii_case(class))
    }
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

    /// What sets its merges apart.
    fn abilities(&self) -> Abilities {
        Abilities::default()
    }

    /// `None` where each object is an actor by itself.
    fn carrier(&self, _id: ObjectId) -> Option<Carrier<'_>> {
        None
    }

    /// Equal for meshes whose batches one actor can hold.
    fn actor_kind(&self, _mesh: MeshId) -> u32 {
        0
    }

    /// The shape of a volume that has no mesh, in its own space.
    fn extent(&self, _id: ObjectId) -> Option<Bounds> {
        None
    }

    /// A sentence for each flaw that reading the level went on past.
    fn flaws(&self, _level: LevelId) -> &[String] {
        &[]
    }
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

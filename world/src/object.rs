use std::sync::Arc;

use smallvec::SmallVec;

use crate::{Batch, Instances, LevelId, MeshId, Record, Transform, Unread};

/// Names an [`Object`] for the life of its world, through edits and undo.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectId(pub u32);

/// An object, or one of its instances.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Target {
    /// The object.
    pub object: ObjectId,
    /// The instance's slot.
    pub slot: Option<u32>,
}

impl From<ObjectId> for Target {
    fn from(object: ObjectId) -> Self {
        Self { object, slot: None }
    }
}

/// Where an object hangs in the hierarchy.
#[derive(Clone, Debug, PartialEq)]
pub enum Place {
    /// At the top of a level.
    Root {
        /// The level.
        level: LevelId,
        /// The level's scenes that show it, ascending. With none it is stored but not placed.
        scenes: SmallVec<[u32; 2]>,
    },
    /// Under another object, and in that object's level.
    Child(ObjectId),
}

bitflags::bitflags! {
    /// What a source says about one object. Descendants do not repeat an ancestor's flags.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Flags: u8 {
        /// It and its descendants are not drawn.
        const HIDDEN = 1;
        /// It and its descendants are left out of the game.
        const EDITOR_ONLY = 1 << 1;
        /// Its mesh is a collision shape and is not drawn.
        const COLLIDER_ONLY = 1 << 2;
        /// An animation or physics drives its transform, which moves its descendants too.
        const ANIMATED = 1 << 3;
        /// Joints pose its mesh, so its own transform does not say where it is.
        const SKINNED = 1 << 4;
        /// Morph targets can change its mesh.
        const MORPHED = 1 << 5;
        /// It is a group that counts as a sub-level if it holds land of its own.
        const SUB_LEVEL = 1 << 6;
    }
}

/// A node of a level's hierarchy.
#[derive(Clone, Debug, PartialEq)]
pub struct Object {
    /// Empty if the source gives none. Never unique.
    pub name: Arc<str>,
    /// The [`Class`](crate::Class) that its source gives it, if not a built-in one.
    pub class: Option<Arc<str>>,
    /// Its parent or level.
    pub place: Place,
    /// Relative to its parent.
    pub transform: Transform,
    /// What it draws.
    pub mesh: Option<MeshId>,
    /// If present, the mesh is drawn once per instance and not at the object itself.
    pub instances: Option<Arc<Instances>>,
    /// Why it is not known where it draws its mesh, as when its instances could not be read.
    pub unread: Option<Arc<Unread>>,
    /// What the source says about it.
    pub flags: Flags,
    /// What Levelwright stored on it. Never an empty record.
    pub record: Option<Arc<Record>>,
    /// The object, as read from a source, that this one was split from. A format gives the copy
    /// whatever that one carries that the world does not model, per instance slot too.
    pub copy_of: Option<ObjectId>,
    /// If present, it is how other objects are stored and drawn, and has no mesh of its own.
    pub batch: Option<Arc<Batch>>,
    /// Its place among its siblings in its source, or [`Object::LAST`].
    pub rank: u32,
}

impl Object {
    /// The rank of an object that comes after all that were read.
    pub const LAST: u32 = u32::MAX;

    /// An object that draws nothing, at its parent's origin.
    pub fn new(name: impl Into<Arc<str>>, place: Place) -> Self {
        Self {
            name: name.into(),
            class: None,
            place,
            transform: Transform::IDENTITY,
            mesh: None,
            instances: None,
            unread: None,
            flags: Flags::empty(),
            record: None,
            copy_of: None,
            batch: None,
            rank: Self::LAST,
        }
    }

    /// The object that it hangs under.
    pub fn parent(&self) -> Option<ObjectId> {
        match self.place {
            Place::Child(parent) => Some(parent),
            Place::Root { .. } => None,
        }
    }
}

//! Edits as clients send and receive them.

use levelwright_world::Properties;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Data;
use crate::ops::{Anchor, TerrainPatch};

/// One change. An `id` is that of an object (`"12"`), an instance (`"12:7"`) or a mesh (`"3"`);
/// within a transaction, `"$2"` stands for what its edit number 2 added.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "op", rename_all = "camelCase", rename_all_fields = "camelCase", deny_unknown_fields)]
pub enum EditOp {
    /// Adds a mesh for objects to place.
    AddMesh {
        /// Its name.
        #[serde(default)]
        name: String,
        /// Three floats per vertex.
        positions: Data,
        /// Three unsigned integers per triangle, counter-clockwise from its front.
        indices: Data,
        /// The name of its material.
        #[serde(default)]
        material: String,
        /// Whether its back faces are drawn.
        #[serde(default)]
        double_sided: bool,
    },
    /// Adds an object.
    Add(Box<NewObject>),
    /// Appends instances to an instanced object.
    AddInstances {
        /// The object.
        id: String,
        /// The new instances.
        instances: Poses,
    },
    /// Removes an instance, or an object with all under it.
    Remove {
        /// The object or instance.
        id: String,
    },
    /// Brings back what was removed, under its old id. What was added since the world was opened
    /// can be brought back only while an undo or a redo could do so.
    Restore {
        /// The object or instance.
        id: String,
    },
    /// Changes the transform of an object or instance. The parts that are left out stay.
    Move {
        /// The object or instance.
        id: String,
        /// Relative to the object's parent, or to the instance's object.
        transform: Placing,
    },
    /// Changes the transforms of many instances. The arrays that are left out stay.
    MoveInstances {
        /// The object.
        id: String,
        /// Their slots and transforms.
        instances: Poses,
    },
    /// Hangs an object under another, or at the top of a level.
    Reparent {
        /// The object.
        id: String,
        /// The new parent.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        parent: Option<String>,
        /// Without a parent, the level; by default the one that it is in.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        level: Option<u32>,
        /// Relative to the new parent. The parts that are left out stay.
        #[serde(default)]
        transform: Placing,
    },
    /// Moves some vertices of a mesh.
    SetVertices {
        /// The mesh.
        mesh: String,
        /// The first of consecutive vertices; zero by default.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        first: Option<u32>,
        /// In place of `first`, one unsigned integer per vertex.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        indices: Option<Data>,
        /// Three floats per vertex.
        positions: Data,
    },
    /// Changes corners or settings of a terrain.
    PatchTerrain(Box<TerrainPatch>),
    /// Changes an object's own properties, never those of its class. A null gives one back to the
    /// class's default object.
    SetProperties {
        /// The object.
        id: String,
        /// Its new class.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        class: Option<String>,
        /// The properties to change.
        #[serde(default)]
        properties: Properties,
    },
    /// Replaces the record of how a plant is meant to stand.
    SetSeat {
        /// The object or instance.
        id: String,
        /// The new record; an empty one erases it.
        seat: SeatRecord,
    },
    /// Replaces the lasting name by which plants record an object as their base.
    SetBaseName {
        /// The object.
        id: String,
        /// The name; null erases it.
        name: Option<String>,
    },
}

/// An object to add.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct NewObject {
    /// In an answer, the id that it was given. Ignored in a request.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// Its name, which need not be unique.
    pub name: String,
    /// The object to hang it under.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent: Option<String>,
    /// Without a parent, its level; by default the first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub level: Option<u32>,
    /// The mesh that it draws.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mesh: Option<String>,
    /// Relative to its parent.
    pub transform: Placing,
    /// If given, the mesh is drawn once per instance.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instances: Option<Poses>,
    /// A declared class.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub class: Option<String>,
    /// Where it differs from its class's default object.
    #[serde(skip_serializing_if = "Properties::is_empty")]
    pub properties: Properties,
    /// Whether it is not drawn; by default the class's property `hidden`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hidden: Option<bool>,
    /// Whether cooking leaves it out; by default the class's property `editorOnly`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub editor_only: Option<bool>,
    /// In an answer, the object whose instances it took over. Ignored in a request.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub copy_of: Option<String>,
    /// In an answer, for a batch: the ids of the objects that it draws, one unsigned integer each.
    /// They stay in the world, and removing the batch unmerges them. Ignored in a request.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub batch_of: Option<Data>,
}

/// A transform: either a matrix, or any of its three parts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Placing {
    /// Applied last.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub translation: Option<[f64; 3]>,
    /// A quaternion: x, y, z, w.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rotation: Option<[f64; 4]>,
    /// Applied first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scale: Option<[f64; 3]>,
    /// By columns, as in glTF.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub matrix: Option<[f64; 16]>,
}

/// The transforms of instances, as arrays of equal length.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Poses {
    /// One unsigned integer per instance: the part of its id after the colon. By default they count
    /// from zero. New instances take the next free slots instead.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub slots: Option<Data>,
    /// Three floats per instance.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub translations: Option<Data>,
    /// Four floats per instance: x, y, z, w.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rotations: Option<Data>,
    /// Three floats per instance.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scales: Option<Data>,
}

/// How a plant is meant to stand.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SeatRecord {
    /// What is judged.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub anchor: Option<Anchor>,
    /// Its up axis, in its own space.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub up: Option<[f64; 3]>,
    /// How far above the ground it stands on purpose, in its own units.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub offset: Option<f64>,
    /// The lasting name of what it stands on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base: Option<String>,
}

//! A scene as its editor describes it.

use std::{collections::BTreeMap, path::PathBuf};

use levelwright_world::Properties;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::ops::{Data, Options, Placing, Region, SeatRecord};

/// What kind of scene a mirror is to hold.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct MirrorParams {
    /// What findings call the scene.
    pub name: String,
    /// The editor's own file, from which `levelwright.toml` is looked for.
    pub path: Option<PathBuf>,
    /// The axis against gravity.
    pub up: Up,
    /// Whether the editor can carry out a merge. If not, none is hinted at.
    pub merges: bool,
    /// What the scene is judged by.
    #[serde(flatten)]
    pub options: Options,
}

/// The axis against gravity.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Up {
    /// As in Godot.
    #[default]
    Y,
    /// As in Blender and Unreal.
    Z,
}

/// What has changed in a scene. A key is any text by which the editor knows a mesh or an object.
/// One that is already known replaces what it stood for.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct SyncParams {
    /// Meshes that are new or have changed.
    pub meshes: Vec<SceneMesh>,
    /// Objects that are new or have changed, in any order.
    pub objects: Vec<SceneObject>,
    /// The keys of objects that are gone, with all that is still under them.
    pub removed: Vec<String>,
    /// The keys of meshes that no object draws any more.
    pub removed_meshes: Vec<String>,
}

/// A mesh, whole.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct SceneMesh {
    /// The editor's own.
    pub key: String,
    /// Its name.
    pub name: String,
    /// Three floats per vertex.
    pub positions: Option<Data>,
    /// Three unsigned integers per triangle; by default the vertices in their order.
    pub indices: Option<Data>,
    /// Whether triangles wind clockwise from their front, as in Godot.
    pub clockwise: bool,
    /// The names of its materials.
    pub materials: Vec<String>,
    /// One unsigned integer per triangle, its place in `materials`; by default zero.
    pub material_indices: Option<Data>,
    /// Whether its back faces are drawn.
    pub double_sided: bool,
    /// In place of triangles, why the editor cannot give them. Plants over it are not judged.
    pub unread: Option<String>,
    /// With `unread`, a box round it; by default it may be anywhere.
    pub bounds: Option<Region>,
}

/// An object, whole.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct SceneObject {
    /// The editor's own.
    pub key: String,
    /// Its name.
    pub name: String,
    /// The key of the object that it hangs under.
    pub parent: Option<String>,
    /// The key of the mesh that it draws.
    pub mesh: Option<String>,
    /// Relative to its parent.
    pub transform: Placing,
    /// If given, the mesh is drawn once per instance.
    pub instances: Option<Matrices>,
    /// What else is true of it.
    pub flags: Vec<SceneFlag>,
    /// `locked`, `undeletable`, `unmergeable` and `unmergeableBelow` each give a reason to leave it as it is.
    /// Objects share a batch only if their `traits` are equal.
    pub properties: Properties,
    /// What a `setSeat` edit stored on it.
    pub seat: SeatRecord,
    /// The same for its instances, by index.
    pub instance_seats: BTreeMap<u32, SeatRecord>,
    /// What a `setBaseName` edit stored on it.
    pub base_name: Option<String>,
}

/// The transforms of instances, relative to their object.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Matrices {
    /// Each begins with three rows of four floats, the last of each being the translation.
    pub rows: Data,
    /// How many floats each instance takes; at least 12.
    pub stride: u32,
}

/// Something that is true of an object.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum SceneFlag {
    /// It and its descendants are not drawn.
    Hidden,
    /// They are left out of the game.
    EditorOnly,
    /// Its mesh is a collision shape.
    ColliderOnly,
    /// An animation, a constraint or physics drives its transform.
    Animated,
    /// Joints pose its mesh, and the mesh is given at rest.
    Skinned,
    /// Morph targets can change its mesh.
    Morphed,
    /// All under it was placed as one, as a prefab is. If that is one plant, this is what moves.
    Whole,
    /// It is a pickup, a player or the like. Nothing under it is guessed to be foliage.
    Actor,
    /// It is a sub-level, provided that it holds land of its own.
    SubLevel,
}

/// What a sync did.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct SyncReport {
    /// The world's revision now.
    pub revision: u64,
    /// By key, each id that is new. An object keeps its id while only its place changes.
    pub ids: BTreeMap<String, String>,
}

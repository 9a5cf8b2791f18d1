//! What objects have besides their meshes.

use std::collections::BTreeMap;

use glam::{DAffine3, Vec3};
use levelwright_geom::camera::Lens;
use levelwright_world::{MeshId, ObjectId};

/// The skins, cameras, levels of detail, collision shapes and animations of one level.
#[derive(Clone, Debug, Default)]
pub struct LevelLook {
    /// Its skins.
    pub skins: Vec<SkinLook>,
    /// For each skinned object, an index into `skins`.
    pub skinned: BTreeMap<ObjectId, usize>,
    /// In the file's order.
    pub cameras: Vec<CameraLook>,
    /// By object, those that stand in for it and its descendants, each placed in its space.
    pub details: BTreeMap<ObjectId, Details<(ObjectId, DAffine3)>>,
    /// Each in its object's space.
    pub colliders: Vec<(ObjectId, Collision)>,
    /// Their names, which may be empty.
    pub animations: Vec<String>,
}

/// The joints that pose a mesh. They alone place it in the world.
#[derive(Clone, Debug, Default)]
pub struct SkinLook {
    /// Each with what takes the mesh into its space.
    pub joints: Vec<(ObjectId, DAffine3)>,
}

/// A camera, which looks along its object's -Z with Y up.
#[derive(Clone, Debug)]
pub struct CameraLook {
    /// Its object.
    pub object: ObjectId,
    /// Its own name, which may be empty.
    pub name: String,
    /// For a square picture. A wider one keeps the height.
    pub lens: Lens,
}

/// Levels of detail.
#[derive(Clone, Debug, PartialEq)]
pub struct Details<T> {
    /// The coarser ones, the finest of them first.
    pub stand_ins: Vec<T>,
    /// For the original and then each stand-in, the least share of the picture at which it is drawn.
    pub coverages: Vec<f32>,
}

impl<T> Details<T> {
    /// The least coverage of the original, if none is given.
    const USUAL_COVERAGE: f32 = 0.01;

    /// Where `given` runs out, each level begins at half the size of the one before, and the last
    /// never ends.
    pub fn new(stand_ins: Vec<T>, given: impl IntoIterator<Item = f32>) -> Self {
        let mut coverages = Vec::from_iter(given.into_iter().take(stand_ins.len() + 1));
        while coverages.len() < stand_ins.len() {
            coverages.push(coverages.last().map_or(Self::USUAL_COVERAGE, |last| last / 4.0));
        }
        coverages.resize(stand_ins.len() + 1, 0.0);
        Self { stand_ins, coverages }
    }
}

/// A collision shape, centred on the origin.
#[derive(Clone, Debug, PartialEq)]
pub enum Collision {
    /// A box of this size.
    Box(Vec3),
    /// A cylinder along Y or, with round ends, a capsule or a sphere.
    Round {
        /// At the bottom and the top.
        radii: [f32; 2],
        /// Without the round ends.
        height: f32,
        /// Whether it has them.
        has_round_ends: bool,
    },
    /// The triangles of a mesh.
    Mesh(MeshId),
}

/// The keys of one property of one object.
#[derive(Clone, Debug)]
pub struct ChannelLook {
    /// The object.
    pub object: ObjectId,
    /// The property.
    pub driven: Driven,
    /// What happens between two keys.
    pub interpolation: Interpolation,
    /// In seconds.
    pub times: Vec<f32>,
    /// The numbers of each key, one key after another.
    pub values: Vec<f32>,
}

/// What a channel drives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Driven {
    /// Three numbers.
    Translation,
    /// A quaternion, x y z w.
    Rotation,
    /// Three numbers.
    Scale,
    /// One number for each morph target.
    Weights,
}

/// What happens between two keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interpolation {
    /// The earlier holds.
    Step,
    /// A straight line; for a rotation, the shorter arc.
    Linear,
    /// A Hermite spline. Each key is its in-tangent, its value and its out-tangent.
    Cubic,
}

//! What is drawn, and where.

use std::sync::Arc;

use glam::{Affine3A, DAffine3, DVec3, Vec3, Vec4};
use levelwright_geom::{Aabb, Bounds};

use crate::{Material, Mesh, Overrides, Shape};

/// Everything in a picture. Front faces wind counter-clockwise on the screen.
#[derive(Clone, Debug, Default)]
pub struct Scene {
    /// The meshes that are placed.
    pub objects: Vec<Object>,
    /// Shown by the collision pass.
    pub colliders: Vec<Collider>,
    /// Bones, each from a joint to its child, shown by the skeleton pass.
    pub bones: Vec<[DVec3; 2]>,
    /// Places that get an arrow on the picture's edge while they are off the screen.
    pub pointers: Vec<Pointer>,
}

/// A mesh in its place.
#[derive(Clone, Debug)]
pub struct Object {
    /// What it draws. Objects that share a mesh share their draw calls, whatever their poses.
    pub mesh: Arc<Mesh>,
    /// From its space to the world's.
    pub transform: DAffine3,
    /// If present, the mesh is drawn at each of these, within the object's space.
    pub instances: Option<Arc<[Affine3A]>>,
    /// How its mesh is deformed.
    pub pose: Option<Arc<Pose>>,
    /// What it changes about its mesh.
    pub overrides: Option<Arc<Overrides>>,
    /// It is not drawn from further away than this.
    pub max_distance: f32,
}

/// The state of a character.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pose {
    /// For each joint, from the mesh as it is stored to the object's space.
    pub joints: Vec<Affine3A>,
    /// For each morph target.
    pub weights: Vec<f32>,
}

/// A collision shape.
#[derive(Clone, Debug)]
pub struct Collider {
    /// From its space to the world's.
    pub transform: DAffine3,
    /// Its shape.
    pub form: Form,
}

/// The shape of a [`Collider`], centred on the origin.
#[derive(Clone, Debug)]
pub enum Form {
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
    /// Triangles.
    Shape(Arc<Shape>),
}

/// A place to point at.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pointer {
    /// In the world.
    pub target: DVec3,
    /// The arrow's colour.
    pub color: Vec4,
}

impl Object {
    /// The mesh as it is.
    pub fn new(mesh: Arc<Mesh>, transform: DAffine3) -> Self {
        Self {
            mesh,
            transform,
            instances: None,
            pose: None,
            overrides: None,
            max_distance: f32::INFINITY,
        }
    }

    /// Each material that it can draw, those of extra passes included.
    pub fn materials_in_use(&self) -> Vec<&Arc<Material>> {
        self.mesh.materials_in_use(self.overrides.as_deref())
    }

    pub(crate) fn placements(&self) -> &[Affine3A] {
        self.instances.as_deref().unwrap_or(&[Affine3A::IDENTITY])
    }

    /// Tight round one copy of its finest level of detail, as it is posed.
    pub(crate) fn local_bounds(&self) -> Aabb {
        let finest = self.mesh.lods.iter().find(|lod| !lod.sections.is_empty());
        finest.map_or(Aabb::EMPTY, |lod| match &self.pose {
            Some(pose) => lod.shape.posed(pose).into_iter().map(|at| Aabb::at(at.into())).collect(),
            None => lod.shape.bounds(),
        })
    }

    /// The world bounds of each copy, as it is posed.
    pub fn bounds(&self) -> impl Iterator<Item = Bounds> {
        let local = self.local_bounds().to_bounds(DVec3::ZERO);
        let placed = self.placements().iter().map(|at| self.transform * at.as_daffine3());
        placed.map(move |at| local.transformed(&at)).filter(Bounds::is_finite)
    }
}

impl Scene {
    /// Only these objects.
    pub fn of(objects: Vec<Object>) -> Self {
        Self { objects, ..Self::default() }
    }

    /// The world bounds of each copy of each object.
    pub fn bounds(&self) -> Vec<Bounds> {
        self.objects.iter().flat_map(Object::bounds).collect()
    }
}

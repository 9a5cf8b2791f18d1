//! What is costly to prepare from a mesh, kept from one survey of a world to the next.

use std::{hash::BuildHasher, sync::Arc};

use glam::{Affine3A, Vec3};
use hashbrown::{DefaultHashBuilder, HashMap};
use levelwright_foliage::Shape;
use levelwright_geom::{TriangleMesh, parallel};
use levelwright_world::{Geometry, MeshId, World};
use smallvec::SmallVec;

use super::surface::MeshSurface;

/// The meshes of a plant, each with its transform into the plant's space.
pub type Recipe = SmallVec<[(MeshId, Affine3A); 1]>;

/// A recipe with equal meshes made one, and rounding noise taken out of the transforms.
type ShapeKey = SmallVec<[(MeshId, [i64; 12]); 1]>;

#[derive(Clone, Default)]
pub struct Library {
    surfaces: HashMap<MeshId, MeshSurface>,
    shapes: HashMap<ShapeKey, Option<Arc<Shape>>>,
    /// For each mesh, the first that was seen with the same triangles.
    first_equal: HashMap<MeshId, MeshId>,
    by_content: HashMap<u64, SmallVec<[MeshId; 1]>>,
    hasher: DefaultHashBuilder,
}

fn geometry(world: &World, mesh: MeshId) -> Option<&Geometry> {
    world.mesh(mesh)?.geometry.as_ref().ok()
}

impl Library {
    /// The surface of each mesh. One that could not be read has an empty surface.
    pub fn surfaces(&mut self, world: &World, meshes: &[MeshId]) -> Vec<MeshSurface> {
        let mut missing: Vec<MeshId> =
            meshes.iter().copied().filter(|mesh| !self.surfaces.contains_key(mesh)).collect();
        missing.sort_unstable();
        missing.dedup();
        let made = parallel::map(missing.len(), |at| {
            let Geometry { positions, triangles, .. } =
                geometry(world, missing[at]).cloned().unwrap_or_default();
            Arc::new(TriangleMesh::new(positions, triangles))
        });
        self.surfaces.extend(missing.into_iter().zip(made));
        meshes.iter().map(|mesh| self.surfaces[mesh].clone()).collect()
    }

    /// Keeps a surface that was brought up to date elsewhere.
    pub fn keep_surface(&mut self, mesh: MeshId, surface: MeshSurface) {
        self.surfaces.insert(mesh, surface);
    }

    /// Drops all that was made from a mesh that has changed.
    pub fn forget(&mut self, mesh: MeshId) {
        self.surfaces.remove(&mesh);
        if self.first_equal.contains_key(&mesh) {
            *self = Self { surfaces: std::mem::take(&mut self.surfaces), ..Self::default() };
        }
    }

    pub fn forget_unused_shapes(&mut self) {
        self.shapes
            .retain(|_, shape| shape.as_ref().is_some_and(|shape| Arc::strong_count(shape) > 1));
    }

    /// The distinct shapes of `recipes`, and for each recipe its index among them.
    pub fn shapes(
        &mut self,
        world: &World,
        recipes: impl Iterator<Item = Recipe>,
    ) -> (Vec<Option<Arc<Shape>>>, Vec<u32>) {
        let (mut distinct, mut indices) = (Vec::new(), HashMap::new());
        let uses = recipes.map(|recipe| {
            let round = |number: f32| (f64::from(number) * 1e3).round() as i64;
            let key: ShapeKey = recipe
                .iter()
                .map(|(mesh, transform)| {
                    (self.first_equal(world, *mesh), transform.to_cols_array().map(round))
                })
                .collect();
            *indices.entry(key).or_insert_with_key(|key: &ShapeKey| {
                distinct.push((key.clone(), recipe));
                distinct.len() as u32 - 1
            })
        });
        let uses = uses.collect();
        let missing: Vec<_> =
            distinct.iter().filter(|(key, _)| !self.shapes.contains_key(key)).collect();
        let made = parallel::map(missing.len(), |at| {
            (missing[at].0.clone(), shape(world, &missing[at].1).map(Arc::new))
        });
        self.shapes.extend(made);
        let shapes = distinct.iter().map(|(key, _)| self.shapes[key].clone()).collect();
        (shapes, uses)
    }

    /// Half of real levels store a copy of the mesh with every plant.
    fn first_equal(&mut self, world: &World, mesh: MeshId) -> MeshId {
        *self.first_equal.entry(mesh).or_insert_with(|| {
            let content = |mesh| {
                geometry(world, mesh).map(|found| {
                    (
                        bytemuck::cast_slice::<Vec3, u32>(&found.positions),
                        found.triangles.as_flattened(),
                    )
                })
            };
            let alike = self.by_content.entry(self.hasher.hash_one(content(mesh))).or_default();
            alike.iter().copied().find(|&other| content(other) == content(mesh)).unwrap_or_else(
                || {
                    alike.push(mesh);
                    mesh
                },
            )
        })
    }
}

fn shape(world: &World, recipe: &Recipe) -> Option<Shape> {
    let (mut positions, mut triangles) = (Vec::new(), Vec::new());
    for (mesh, transform) in recipe {
        let (part, first) = (geometry(world, *mesh)?, positions.len() as u32);
        positions
            .extend(part.positions.iter().map(|&position| transform.transform_point3(position)));
        triangles.extend(part.triangles.iter().map(|corners| corners.map(|index| first + index)));
    }
    Shape::new(&positions, &triangles)
}

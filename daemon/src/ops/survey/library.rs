//! What is costly to prepare from a mesh, kept from one survey of a world to the next.

use std::{hash::BuildHasher, sync::Arc};

use glam::{Affine3A, Vec3};
use hashbrown::{DefaultHashBuilder, HashMap};
use levelwright_foliage::Shape;
use levelwright_geom::{TriangleMesh, parallel};
use levelwright_world::{Geometry, MeshId, World};
use smallvec::SmallVec;

use super::LandSurface;

/// The meshes of a plant, each with its transform into the plant's space.
pub type Recipe = SmallVec<[(MeshId, Affine3A); 1]>;

/// A recipe with equal meshes made one, and rounding noise taken out of the transforms.
type ShapeKey = SmallVec<[(MeshId, [i64; 12]); 1]>;

#[derive(Clone, Default)]
pub struct Library {
    surfaces: HashMap<MeshId, LandSurface>,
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
    /// The surface of each mesh.
    pub fn surfaces(&mut self, meshes: &[(MeshId, &Geometry)]) -> Vec<LandSurface> {
        let surfaces = parallel::map(meshes.len(), |at| {
            let (id, Geometry { positions, triangles, .. }) = meshes[at];
            let known = self.surfaces.get(&id).cloned();
            known.unwrap_or_else(|| {
                Arc::new(TriangleMesh::new(positions.clone(), triangles.clone()))
            })
        });
        self.surfaces.extend(meshes.iter().map(|(id, _)| *id).zip(surfaces.iter().cloned()));
        surfaces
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
        let shapes = parallel::map(distinct.len(), |at| {
            let (key, recipe) = &distinct[at];
            self.shapes.get(key).cloned().unwrap_or_else(|| shape(world, recipe).map(Arc::new))
        });
        self.shapes =
            distinct.into_iter().map(|(key, _)| key).zip(shapes.iter().cloned()).collect();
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

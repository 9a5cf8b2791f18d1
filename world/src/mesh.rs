use std::{ops::Range, sync::Arc};

use glam::Vec3;
use levelwright_geom::Bounds;

use crate::Shared;

/// Names a [`Mesh`] within its world.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MeshId(pub u32);

/// A shape that objects place.
#[derive(Clone, Debug, PartialEq)]
pub struct Mesh {
    /// Empty if the source gives none.
    pub name: Arc<str>,
    /// The triangles, or why they are not known.
    pub geometry: Result<Geometry, Unread>,
    /// Round all positions. For unread geometry, what the source declares, or else everywhere.
    pub bounds: Bounds,
}

/// Triangles whose front faces wind counter-clockwise. A mesh of points or lines has none.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Geometry {
    /// All finite.
    pub positions: Shared<Vec3>,
    /// Indices into `positions`, all in range.
    pub triangles: Shared<[u32; 3]>,
    /// Consecutive runs that cover `triangles`.
    pub sections: Vec<Section>,
}

/// The triangles of a mesh that share a material.
#[derive(Clone, Debug, PartialEq)]
pub struct Section {
    /// A range of [`Geometry::triangles`].
    pub triangles: Range<u32>,
    /// The material's name; empty if it has none, or there is no material.
    pub material: Arc<str>,
    /// Whether back faces are drawn.
    pub double_sided: bool,
}

/// New positions for some vertices of a mesh.
#[derive(Clone, Debug, PartialEq)]
pub struct Sculpt {
    /// The mesh.
    pub mesh: MeshId,
    /// Indices into [`Geometry::positions`], each with its new position. A later entry wins.
    pub vertices: Vec<(u32, Vec3)>,
}

impl Mesh {
    /// Up to this many vertices, bounds shrink after a sculpt as well as grow.
    const EXACT_BOUNDS: usize = 1 << 12;

    /// A mesh of one section. `None` if an index is out of range or a position is not finite.
    pub fn new(
        name: &str,
        positions: Shared<Vec3>,
        triangles: Shared<[u32; 3]>,
        material: &str,
        double_sided: bool,
    ) -> Option<Self> {
        let is_sound = positions.iter().all(|position| position.is_finite())
            && triangles.as_flattened().iter().all(|&index| (index as usize) < positions.len());
        let all = 0..u32::try_from(triangles.len()).ok().filter(|_| is_sound)?;
        let (bounds, sections) = (
            Bounds::of_points(&positions),
            vec![Section { triangles: all, material: material.into(), double_sided }],
        );
        Some(Self {
            name: name.into(),
            geometry: Ok(Geometry { positions, triangles, sections }),
            bounds,
        })
    }

    /// Swaps each position with its vertex's, and orders them so that swapping again undoes it.
    /// `None`, and no change, if a vertex does not exist.
    pub(crate) fn swap_vertices(&mut self, vertices: &mut [(u32, Vec3)]) -> Option<()> {
        let positions = &mut self.geometry.as_mut().ok()?.positions;
        let count = positions.len();
        let positions = vertices
            .iter()
            .all(|&(index, _)| (index as usize) < count)
            .then(|| positions.make_mut())?;
        for (index, position) in vertices.iter_mut() {
            self.bounds = self.bounds.union(Bounds::at(position.as_dvec3()));
            std::mem::swap(position, &mut positions[*index as usize]);
        }
        vertices.reverse();
        if count <= Self::EXACT_BOUNDS {
            self.bounds = Bounds::of_points(positions);
        }
        Some(())
    }
}

/// Why part of a level that is otherwise sound could not be read.
#[derive(Clone, Debug, PartialEq)]
pub struct Unread {
    /// A clause for the user, such as `the buffer "hill.bin" does not exist`.
    pub reason: String,
}

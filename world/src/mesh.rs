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

/// Why part of a level that is otherwise sound could not be read.
#[derive(Clone, Debug, PartialEq)]
pub struct Unread {
    /// A clause for the user, such as `the buffer "hill.bin" does not exist`.
    pub reason: String,
}

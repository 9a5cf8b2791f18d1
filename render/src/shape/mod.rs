//! Geometry in the form that is drawn.

mod build;
mod deform;
mod hull;
mod weld;

use std::{fmt, ops::Range, sync::OnceLock};

use bytemuck::{Pod, Zeroable};
pub(crate) use deform::{Deformer, transformed};
use glam::{Vec2, Vec3, Vec3A, Vec4};
pub(crate) use hull::{Hull, HullVertex};
use levelwright_geom::Aabb;

/// Vertices and the primitives between them, as in one glTF primitive. Each array but `positions`
/// and `indices` may be empty.
#[derive(Clone, Debug, Default)]
pub struct Part<'a> {
    /// What the indices make.
    pub topology: Topology,
    /// Into the arrays of vertices.
    pub indices: &'a [u32],
    /// As stored, before morphing and skinning.
    pub positions: &'a [Vec3],
    /// With none, faces are flat.
    pub normals: &'a [Vec3],
    /// Texture coordinates.
    pub uvs: &'a [Vec2],
    /// Linear, with alpha.
    pub colors: &'a [[f32; 4]],
    /// Any number of sets, each with four joints for every vertex.
    pub skin: Vec<Weights<'a>>,
    /// Morph targets.
    pub morphs: Vec<Morph<'a>>,
}

/// What a [`Part`]'s indices make.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Topology {
    /// One point from each.
    Points,
    /// One line from each two.
    Lines,
    /// One triangle from each three.
    #[default]
    Triangles,
}

/// Four joints for each vertex, and how much each moves it.
#[derive(Clone, Copy, Debug)]
pub struct Weights<'a> {
    /// Indices into [`Pose::joints`](crate::Pose::joints).
    pub joints: &'a [[u32; 4]],
    /// They need not add up to one.
    pub weights: &'a [[f32; 4]],
}

/// What a morph target adds to each vertex at weight one. Either array may be empty.
#[derive(Clone, Copy, Debug, Default)]
pub struct Morph<'a> {
    /// To the positions.
    pub positions: &'a [Vec3],
    /// To the normals.
    pub normals: &'a [Vec3],
}

/// The parts of one mesh, with equal vertices joined. It never changes.
#[derive(Default)]
pub struct Shape {
    positions: Vec<Vec3>,
    normals: Vec<Vec3>,
    pub(crate) skins: Vec<SkinVertex>,
    pub(crate) indices: Vec<u32>,
    pub(crate) spans: Vec<Span>,
    /// Those of vertex `i` are `influence_ends[i]..influence_ends[i + 1]`.
    influences: Vec<Influence>,
    influence_ends: Vec<u32>,
    morphs: Vec<Vec<Shift>>,
    /// For each vertex, a digest of all that moves it.
    motions: Vec<u64>,
    /// By entry of the palette, round the vertices that it moves.
    joint_bounds: Vec<Aabb>,
    /// The longest shift of each morph target.
    morph_reach: Vec<f32>,
    /// Without and with texture coordinates.
    hulls: [OnceLock<Hull>; 2],
}

/// One part's share of a [`Shape`].
#[derive(Clone)]
pub(crate) struct Span {
    pub indices: Range<u32>,
    pub topology: Topology,
    pub has_normals: bool,
    pub has_colors: bool,
}

#[derive(Clone, Copy)]
struct Influence {
    /// Entry 0 is the object itself, and joint `i` is entry `i + 1`.
    entry: u32,
    weight: f32,
}

#[derive(Clone, Copy)]
struct Shift {
    vertex: u32,
    position: Vec3,
    normal: Vec3,
}

/// What deforming changes about a vertex.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct BodyVertex {
    position: Vec3,
    normal: [i8; 4],
}

/// What it leaves.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct SkinVertex {
    uv: Vec2,
    color: [u16; 4],
}

impl Shape {
    /// How many parts it was made from.
    pub fn part_count(&self) -> usize {
        self.spans.len()
    }

    /// How many different vertices its parts use.
    pub fn vertex_count(&self) -> usize {
        self.positions.len()
    }

    /// Round its vertices as they are stored.
    pub fn bounds(&self) -> Aabb {
        self.joint_bounds.iter().copied().collect()
    }

    /// The corners of its triangles, as they are stored.
    pub fn triangles(&self) -> impl Iterator<Item = [Vec3; 3]> {
        self.faces().map(|(_, face)| face.map(|vertex| self.positions[vertex as usize]))
    }

    /// Each triangle, after the index of its part.
    fn faces(&self) -> impl Iterator<Item = (usize, [u32; 3])> {
        let spans = self.spans.iter().enumerate();
        spans.filter(|(_, span)| span.topology == Topology::Triangles).flat_map(|(part, span)| {
            let indices = &self.indices[span.indices.start as usize..span.indices.end as usize];
            indices.as_chunks().0.iter().map(move |&face| (part, face))
        })
    }

    /// Made on first use.
    pub(crate) fn hull(&self, with_uvs: bool) -> &Hull {
        self.hulls[usize::from(with_uvs)].get_or_init(|| Hull::new(self, with_uvs))
    }

    pub(crate) fn body_at_rest(&self) -> Vec<BodyVertex> {
        let vertices = self.positions.iter().zip(&self.normals);
        vertices
            .map(|(&position, &normal)| BodyVertex { position, normal: packed(normal.into(), 0) })
            .collect()
    }
}

/// The direction of a vector of any length, and a fourth byte.
#[inline]
fn packed(direction: Vec3A, last: i8) -> [i8; 4] {
    // Adding 1.5 * 2^23 leaves the rounded integer in the low bits, with no slow conversion.
    const ROUNDER: f32 = 12_582_912.0;
    let scale = 127.0 / direction.length().max(1e-30);
    let [x, y, z, _]: [u32; 4] = bytemuck::cast(Vec4::from((direction * scale, 0.0)) + ROUNDER);
    [x as i8, y as i8, z as i8, last]
}

impl fmt::Debug for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Shape({} parts, {} vertices)", self.spans.len(), self.positions.len())
    }
}

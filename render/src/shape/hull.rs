//! The surface that outlines are drawn from.
//!
//! Each vertex carries its welded normal and a few of its edges. From those the shader finds the
//! corner that the vertex makes on the screen, and mitres it, so the line keeps its width along
//! both sides of a hard edge. An open surface gets a reversed strip of faces along its rim, so that
//! it has back faces to show from either side.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec3A};
use hashbrown::HashMap;

use super::{
    Shape, SkinVertex, packed,
    weld::{EDGES, Weld},
};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct HullVertex {
    position: Vec3,
    /// The last byte is set on the rim.
    normal: [i8; 4],
    edges: [[i8; 4]; EDGES],
}

pub(crate) struct Hull {
    weld: Weld,
    corners: Vec<Corner>,
    pub skins: Vec<SkinVertex>,
    pub indices: Vec<u32>,
    /// For each part of the shape.
    pub spans: Vec<Range<u32>>,
}

struct Corner {
    point: u32,
    /// Minus one on a reversed face.
    side: f32,
    normal: Vec3A,
    neighbours: [u32; EDGES],
}

impl Hull {
    /// `with_uvs` keeps apart the vertices of a seam, for materials that have holes.
    pub fn new(shape: &Shape, with_uvs: bool) -> Self {
        let weld = Weld::new(shape);
        let normals = weld.normals(&shape.positions);
        let neighbours = weld.neighbours(&shape.positions, &normals);
        let (mut corners, mut skins, mut indices) = (Vec::new(), Vec::new(), Vec::new());
        let (mut numbers, mut spans) = (HashMap::new(), vec![0..0; shape.spans.len()]);
        let is_on_rim = |vertex: u32| weld.is_on_rim[weld.point_of[vertex as usize] as usize];
        for (part, [a, b, c]) in shape.faces() {
            let start = indices.len() as u32;
            let reversed = [a, c, b].map(|vertex| (vertex, !is_on_rim(vertex)));
            let reversed = [a, b, c].into_iter().any(is_on_rim).then_some(reversed);
            let front = [a, b, c].map(|vertex| (vertex, false));
            for (vertex, is_reversed) in front.into_iter().chain(reversed.into_iter().flatten()) {
                let point = weld.point_of[vertex as usize];
                let key = (if with_uvs { vertex } else { point }, is_reversed);
                indices.push(*numbers.entry(key).or_insert_with(|| {
                    let (normal, neighbours) =
                        (normals[point as usize], neighbours[point as usize]);
                    let side = if is_reversed { -1.0 } else { 1.0 };
                    corners.push(Corner { point, side, normal, neighbours });
                    skins.push(shape.skins[vertex as usize]);
                    skins.len() as u32 - 1
                }));
            }
            let span = &mut spans[part];
            *span = if span.start == span.end { start } else { span.start }..indices.len() as u32;
        }
        Self { weld, corners, skins, indices, spans }
    }

    pub fn at_rest(&self, shape: &Shape) -> Vec<HullVertex> {
        let mut vertices = vec![HullVertex::zeroed(); self.corners.len()];
        self.write(None, &shape.positions, |_, normal| normal, &mut vertices);
        vertices
    }

    /// `turn` skins the normal of one of the shape's vertices, and `positions` are skinned already.
    /// If the shape was `morphed` before that, its normals are welded again.
    pub fn write(
        &self,
        morphed: Option<&[Vec3]>,
        positions: &[Vec3],
        turn: impl Fn(usize, Vec3A) -> Vec3A,
        out: &mut [HullVertex],
    ) {
        let normals = morphed.map(|positions| self.weld.normals(positions));
        for (out, corner) in out.iter_mut().zip(&self.corners) {
            let (point, position) = (corner.point as usize, positions[corner.point as usize]);
            let normal = normals.as_ref().map_or(corner.normal, |normals| normals[point]);
            let rim = if self.weld.is_on_rim[point] { i8::MAX } else { 0 };
            (out.position, out.normal) = (position, packed(turn(point, normal) * corner.side, rim));
            for (edge, &to) in out.edges.iter_mut().zip(&corner.neighbours) {
                *edge = packed((positions[to as usize] - position).into(), 0);
            }
        }
    }
}

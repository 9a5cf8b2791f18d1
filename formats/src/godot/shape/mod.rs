//! The triangles of Godot's meshes and collision shapes.

pub mod array_mesh;
pub mod collider;
pub mod encode;
pub mod opaque;
pub mod primitive;
pub mod wavefront;

use std::ops::Range;

use glam::{Vec2, Vec3};
use levelwright_world::Shared;

use crate::look::{Paint, PartLook, Topology};

/// The most vertices that are made from a few numbers, as for a sphere.
const MOST_GENERATED: u64 = 1 << 22;

/// The part of a mesh that has one material. Each array is empty or as long as `positions`.
#[derive(Clone)]
pub struct Surface {
    pub topology: Topology,
    /// Front faces wind counter-clockwise, which is not how Godot stores them.
    pub indices: Vec<u32>,
    pub positions: Vec<Vec3>,
    pub normals: Vec<Vec3>,
    pub tangents: Vec<[f32; 4]>,
    pub colors: Vec<[f32; 4]>,
    pub uvs: [Vec<Vec2>; 2],
}

impl Surface {
    pub fn new(positions: Vec<Vec3>, indices: Vec<u32>) -> Self {
        let (normals, tangents, colors, uvs) = Default::default();
        Self { topology: Topology::Triangles, indices, positions, normals, tangents, colors, uvs }
    }

    pub fn triangles(&self) -> &[[u32; 3]] {
        if self.topology == Topology::Triangles { self.indices.as_chunks().0 } else { &[] }
    }

    /// Swaps front and back.
    pub fn rewind(&mut self) {
        if self.topology == Topology::Triangles {
            self.indices.as_chunks_mut::<3>().0.iter_mut().for_each(|corners| corners.swap(1, 2));
        }
    }

    pub fn into_look(self, paint: Paint) -> PartLook {
        let [uvs, _] = self.uvs;
        PartLook {
            topology: self.topology,
            normals: self.normals.into(),
            uvs: uvs.into(),
            colors: self.colors.into(),
            ..PartLook::bare(self.indices, self.positions.into(), paint)
        }
    }
}

/// Surfaces in one array of vertices and one of triangles.
#[derive(Clone, Default)]
pub struct Solid {
    pub positions: Shared<Vec3>,
    pub triangles: Shared<[u32; 3]>,
    /// For each surface, its triangles.
    pub runs: Vec<Range<u32>>,
}

impl Solid {
    /// The error is a clause for the user.
    pub fn of<'a>(surfaces: impl IntoIterator<Item = &'a Surface>) -> Result<Self, String> {
        let (mut positions, mut triangles, mut runs) = (Vec::new(), Vec::new(), Vec::new());
        for surface in surfaces {
            if surface.indices.iter().any(|&index| index as usize >= surface.positions.len()) {
                return Err("a vertex index of its mesh is out of range".into());
            }
            if !surface.positions.iter().all(|position| position.is_finite()) {
                return Err("a vertex of its mesh is NaN or infinite".into());
            }
            let (first, start) = (positions.len() as u32, triangles.len() as u32);
            positions.extend_from_slice(&surface.positions);
            triangles.extend(surface.triangles().iter().map(|it| it.map(|index| first + index)));
            runs.push(start..triangles.len() as u32);
        }
        Ok(Self { positions: positions.into(), triangles: triangles.into(), runs })
    }
}

/// The triangles over a grid of vertices that runs right and then down, seen from the front.
fn grid(columns: u32, rows: u32) -> impl Iterator<Item = [u32; 3]> {
    let cells = (1..rows).flat_map(move |row| (1..columns).map(move |it| row * columns + it));
    cells.flat_map(move |last| {
        let above = last - columns;
        [[above - 1, last - 1, above], [above, last - 1, last]]
    })
}

//! Normals and tangents for vertices whose faces have changed.

use std::collections::HashMap;

use glam::{DVec3, Vec3};

/// Triangles that share one array of normals.
pub struct Surface<'a> {
    /// The index in the mesh of the vertex that has the first normal.
    pub first: usize,
    pub normals: Vec<Vec3>,
    pub triangles: Vec<&'a [[u32; 3]]>,
}

impl<'a> Surface<'a> {
    fn faces(&self) -> impl Iterator<Item = [usize; 3]> {
        self.triangles.iter().flat_map(|run| run.iter()).map(|face| face.map(|at| at as usize))
    }
}

/// Gives each corner of a changed face the mean normal of the faces round it, weighted by angle.
///
/// Vertices with one position and one normal count as one, so that seams of texture or material
/// stay smooth and hard edges stay hard.
pub fn relight(old: &[Vec3], new: &[Vec3], surfaces: &mut [Surface<'_>]) {
    let weld = |surface: &Surface<'_>, vertex: usize| -> [u32; 9] {
        let parts = [old[vertex], new[vertex], surface.normals[vertex - surface.first]];
        // Adding zero turns a negative zero into a positive one.
        bytemuck::cast(parts.map(|part| part + 0.0))
    };
    let mut sums = HashMap::new();
    let (mut low, mut high) = (Vec3::INFINITY, Vec3::NEG_INFINITY);
    for surface in &*surfaces {
        for vertex in
            surface.faces().filter(|face| face.iter().any(|&at| old[at] != new[at])).flatten()
        {
            sums.insert(weld(surface, vertex), DVec3::ZERO);
            (low, high) = (low.min(old[vertex]), high.max(old[vertex]));
        }
    }
    // Spares most of a large mesh the hashing.
    let is_near = |vertex: usize| old[vertex].cmpge(low).all() && old[vertex].cmple(high).all();
    for surface in &*surfaces {
        for [a, b, c] in surface.faces() {
            for corner in
                [[a, b, c], [b, c, a], [c, a, b]].into_iter().filter(|&[at, ..]| is_near(at))
            {
                if let Some(sum) = sums.get_mut(&weld(surface, corner[0])) {
                    *sum += weighted_normal(corner.map(|at| new[at].as_dvec3()));
                }
            }
        }
    }
    for surface in surfaces {
        for vertex in (surface.first..).take(surface.normals.len()).filter(|&at| is_near(at)) {
            if let Some(normal) =
                sums.get(&weld(surface, vertex)).and_then(|sum| sum.try_normalize())
            {
                surface.normals[vertex - surface.first] = normal.as_vec3();
            }
        }
    }
}

fn weighted_normal([corner, next, previous]: [DVec3; 3]) -> DVec3 {
    let (to_next, to_previous) = (next - corner, previous - corner);
    let normal = to_next.cross(to_previous).try_normalize();
    normal.map_or(DVec3::ZERO, |normal| normal * to_next.angle_between(to_previous))
}

/// The nearest tangent that is square to a unit normal, with the same handedness.
pub fn straighten([x, y, z, handedness]: [f32; 4], normal: Vec3) -> [f32; 4] {
    let tangent = Vec3::new(x, y, z).reject_from_normalized(normal).try_normalize();
    let Vec3 { x, y, z } = tangent.unwrap_or_else(|| normal.any_orthonormal_vector());
    [x, y, z, handedness]
}

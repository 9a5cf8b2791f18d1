//! A shape's triangles as one surface, whatever seams and hard edges split its vertices.

use glam::{Vec3, Vec3A};
use hashbrown::{HashMap, HashSet};
use smallvec::SmallVec;

use super::Shape;

/// How many of its edges a vertex of a hull knows.
pub const EDGES: usize = 4;

/// Each point is named by the first vertex that is there.
pub struct Weld {
    /// For each vertex.
    pub point_of: Vec<u32>,
    /// Of points. A face and its reverse count once, so a leaf with two sides is still open.
    faces: Vec<[u32; 3]>,
    /// Edges that only one face has, in that face's direction, and its third corner.
    rim: Vec<[u32; 3]>,
    /// For each point, whether such an edge ends there.
    pub is_on_rim: Vec<bool>,
}

impl Weld {
    pub fn new(shape: &Shape) -> Self {
        let mut points = HashMap::with_capacity(shape.positions.len());
        let vertices = (0..).zip(shape.positions.iter().zip(&shape.motions));
        // Adding zero turns a negative zero into a positive one.
        let bits = |position: Vec3| bytemuck::cast::<_, [u32; 3]>(position + 0.0);
        let point_of: Vec<u32> = vertices
            .map(|(vertex, (&at, &motion))| *points.entry((bits(at), motion)).or_insert(vertex))
            .collect();
        let mut seen = HashSet::with_capacity(shape.indices.len() / 3);
        let faces = shape.faces().map(|(_, face)| face.map(|vertex| point_of[vertex as usize]));
        let faces = Vec::from_iter(faces.filter(|&(mut face)| {
            face.sort_unstable();
            face[0] != face[1] && face[1] != face[2] && seen.insert(face)
        }));
        let mut edges = Vec::from_iter(faces.iter().flat_map(|&face| rotations(face)));
        let ends = |&[a, b, _]: &[u32; 3]| u64::from(a.min(b)) << 32 | u64::from(a.max(b));
        edges.sort_unstable_by_key(ends);
        let alike = edges.chunk_by(|a, b| ends(a) == ends(b));
        let rim = Vec::from_iter(alike.filter(|run| run.len() == 1).map(|run| run[0]));
        let mut is_on_rim = vec![false; point_of.len()];
        rim.iter().flat_map(|edge| &edge[..2]).for_each(|&end| is_on_rim[end as usize] = true);
        Self { point_of, faces, rim, is_on_rim }
    }

    /// For each point, the mean normal of its faces weighted by angle; on the rim, the way out of
    /// the surface instead.
    pub fn normals(&self, positions: &[Vec3]) -> Vec<Vec3A> {
        let sides = |corners: [u32; 3]| {
            let [a, b, c] = corners.map(|point| Vec3A::from(positions[point as usize]));
            ((b - a).normalize_or_zero(), (c - a).normalize_or_zero())
        };
        let mut normals = vec![Vec3A::ZERO; positions.len()];
        for corner in self.faces.iter().flat_map(|&face| rotations(face)) {
            if !self.is_on_rim[corner[0] as usize] {
                let (next, previous) = sides(corner);
                let angle = next.dot(previous).clamp(-1.0, 1.0).acos();
                normals[corner[0] as usize] += next.cross(previous).normalize_or_zero() * angle;
            }
        }
        for &edge in &self.rim {
            let (along, inward) = sides(edge);
            let outward = -inward.reject_from_normalized(along).normalize_or_zero();
            edge[..2].iter().for_each(|&end| normals[end as usize] += outward);
        }
        normals
    }

    /// For each point, the neighbours whose edges best describe its corner; those on the rim first.
    pub fn neighbours(&self, positions: &[Vec3], normals: &[Vec3A]) -> Vec<[u32; EDGES]> {
        let mut all = vec![SmallVec::<[u32; 8]>::new(); positions.len()];
        let mut link = |a: u32, b: u32| {
            // The hub of a vast fan would take quadratic time, and a few spokes describe it.
            let known = &mut all[a as usize];
            if known.len() < 64 && !known.contains(&b) {
                known.push(b);
            }
        };
        for [a, b, _] in
            self.rim.iter().copied().chain(self.faces.iter().flat_map(|&f| rotations(f)))
        {
            link(a, b);
            link(b, a);
        }
        let chosen = all.into_iter().enumerate().map(|(point, mut around)| {
            if !self.is_on_rim[point] && around.len() > EDGES {
                let edge = |to: u32| Vec3A::from(positions[to as usize] - positions[point]);
                simplify(&mut around, edge, normals[point].normalize_or(Vec3A::Z));
            }
            std::array::from_fn(|at| *around.get(at).or(around.first()).unwrap_or(&(point as u32)))
        });
        chosen.collect()
    }
}

fn rotations([a, b, c]: [u32; 3]) -> [[u32; 3]; 3] {
    [[a, b, c], [b, c, a], [c, a, b]]
}

/// Drops the edges that least change the cone which all of them span, as Visvalingam does a line's
/// points. The diagonals of a cube's faces go first.
fn simplify(around: &mut SmallVec<[u32; 8]>, edge: impl Fn(u32) -> Vec3A, normal: Vec3A) {
    let (x, y) = normal.any_orthonormal_pair();
    let mut fan = SmallVec::<[_; 8]>::from_iter(around.iter().map(|&to| {
        let unit = edge(to).normalize_or_zero();
        (unit.dot(y).atan2(unit.dot(x)), unit, to)
    }));
    fan.sort_by(|a, b| a.0.total_cmp(&b.0));
    while fan.len() > EDGES {
        let loss = |at: usize| {
            let [before, own, after] =
                [fan.len() - 1, 0, 1].map(|step| fan[(at + step) % fan.len()].1);
            before.cross(own).dot(after).abs() + (own - before).cross(after - before).length() / 2.0
        };
        let least = (0..fan.len()).min_by(|&a, &b| loss(a).total_cmp(&loss(b)));
        fan.remove(least.unwrap_or(0));
    }
    *around = fan.iter().map(|&(_, _, to)| to).collect();
}

use alloc::vec::Vec;

use glam::{DVec3, Vec3, Vec3A};
use levelwright_geom::{Aabb, Bounds, PointSet, TriangleMesh};

/// Vertices within this share of the height from the lowest make up the sole.
pub(crate) const SOLE: f32 = 0.02;

/// A plant's mesh in its own space, prepared once for all the plants that share it.
#[derive(Clone, Debug)]
pub struct Shape {
    pub(crate) mesh: TriangleMesh<Vec<Vec3>, Vec<[u32; 3]>>,
    /// Every vertex that a triangle uses.
    pub(crate) points: PointSet,
    /// The outermost vertices in 26 directions, which bounds the probes that a plant costs.
    pub(crate) outline: PointSet,
    /// For each of +X, +Y, +Z, -X, -Y and -Z as up: a vertex at the middle of the bottom, and the
    /// way from there to the highest.
    roots: [(Vec3A, Vec3A); 6],
    bounds: Aabb,
}

impl Shape {
    /// `None` if no triangle has three finite corners.
    pub fn new(positions: &[Vec3], triangles: &[[u32; 3]]) -> Option<Self> {
        let is_sound =
            |index: &u32| positions.get(*index as usize).is_some_and(|at| at.is_finite());
        let triangles: Vec<[u32; 3]> =
            triangles.iter().copied().filter(|corners| corners.iter().all(is_sound)).collect();
        let mut is_used = alloc::vec![false; positions.len()];
        triangles.as_flattened().iter().for_each(|&index| is_used[index as usize] = true);
        let used: Vec<Vec3> =
            positions.iter().zip(is_used).filter(|(_, used)| *used).map(|(at, _)| *at).collect();
        let points = PointSet::new(&used)?;

        let mut outline = Vec::with_capacity(26);
        let bounds = Bounds::of_points(&used);
        // Scaled to the box, so that a tall thin tree has its directions spread over its sides too.
        let stretch = bounds
            .size()
            .max(DVec3::splat(1e-9))
            .recip()
            .normalize()
            .as_vec3a()
            .max(Vec3A::splat(1e-3));
        for code in (0..27u8).filter(|&code| code != 13) {
            let direction =
                Vec3A::from_array([code % 3, code / 3 % 3, code / 9].map(f32::from)) - 1.0;
            let point = Vec3::from(points.extent(direction * stretch).lowest);
            if !outline.contains(&point) {
                outline.push(point);
            }
        }
        let roots =
            [Vec3A::X, Vec3A::Y, Vec3A::Z, Vec3A::NEG_X, Vec3A::NEG_Y, Vec3A::NEG_Z].map(|up| {
                let extent = points.extent(up);
                let middle = points
                    .bounds_below(up, extent.low + SOLE * (extent.high - extent.low))
                    .centre();
                let sole = points.iter().filter(|point| {
                    point.dot(up) <= extent.low + SOLE * (extent.high - extent.low)
                });
                let root = sole
                    .min_by_key(|point| point.distance_squared(middle).to_bits())
                    .unwrap_or(extent.lowest);
                (root, points.extent(-up).lowest - root)
            });
        Some(Self {
            roots,
            mesh: TriangleMesh::new(positions.to_vec(), triangles),
            points,
            outline: PointSet::new(&outline)?,
            bounds: Aabb { min: bounds.min.as_vec3a(), max: bounds.max.as_vec3a() },
        })
    }

    /// The entry of `roots` for the axis that is nearest to `up`.
    #[inline(always)]
    pub(crate) fn root_and_span(&self, up: Vec3A) -> (Vec3A, Vec3A) {
        let size = up.abs();
        let axis = (size.cmpeq(Vec3A::splat(size.max_element())).bitmask() | 4).trailing_zeros();
        self.roots[(axis + 3 * (up.is_negative_bitmask() >> axis & 1)) as usize]
    }

    /// The point that stands for the mesh: its origin, or its middle if the origin is far from it.
    #[inline]
    pub fn spot(&self) -> Vec3A {
        let around = self.bounds.grown((self.bounds.max - self.bounds.min).max_element() / 2.0);
        if around.overlaps(&Aabb::at(Vec3A::ZERO)) { Vec3A::ZERO } else { self.bounds.centre() }
    }

    /// Round the mesh, in its own space.
    #[inline]
    pub fn bounds(&self) -> Aabb {
        self.bounds
    }
}

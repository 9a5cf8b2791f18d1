mod cast;
mod lanes;
mod patch;

use alloc::vec::Vec;

use glam::{DVec3, Vec3, Vec3A};
use patch::Patches;

use crate::{Aabb, Bounds, Crossing, Ray, Surface, parallel, tree::Tree};

/// Indexed triangles as a [`Surface`]. It borrows or shares the caller's arrays and copies neither.
///
/// Front faces wind counter-clockwise. A triangle with an index out of range, or a corner that is
/// not finite, is never hit; nor is any after the first 2<sup>30</sup>.
#[derive(Clone, Debug)]
pub struct TriangleMesh<P, T> {
    positions: P,
    triangles: T,
    frame: Frame,
    patches: Patches,
    /// Over the patches.
    tree: Tree,
}

#[derive(Clone, Copy, Debug)]
struct Frame {
    origin: Vec3A,
    /// A few units in the last place of the coordinates. Boxes and edges reach this far past
    /// themselves, which closes the seams that rounding would open, between meshes too.
    slack: f32,
}

/// A mesh with its arrays as plain slices, so that kernels are compiled once.
#[derive(Clone, Copy)]
struct View<'a> {
    positions: &'a [Vec3],
    triangles: &'a [[u32; 3]],
    frame: Frame,
}

impl<P: AsRef<[Vec3]>, T: AsRef<[[u32; 3]]>> TriangleMesh<P, T> {
    /// Indexes the triangles, in time proportional to their number.
    pub fn new(positions: P, triangles: T) -> Self {
        let points = positions.as_ref();
        let parts =
            parallel::map_ranges(points.len(), 1 << 17, |part| Bounds::of_points(&points[part]));
        let mut bounds: Bounds = parts.into_iter().collect();
        if !bounds.is_finite() {
            bounds = points
                .iter()
                .filter(|point| point.is_finite())
                .map(|point| Bounds::at(point.as_dvec3()))
                .collect();
        }
        let origin = if bounds.is_finite() { bounds.centre().as_vec3a() } else { Vec3A::ZERO };
        let frame = Frame { origin, slack: slack(Aabb::about(origin.as_dvec3(), &bounds)) };
        let patches = Patches::new(&View::new(points, triangles.as_ref(), frame));
        Self { positions, triangles, frame, tree: Tree::new(&patches.bounds), patches }
    }

    /// The vertices.
    pub fn positions(&self) -> &[Vec3] {
        self.positions.as_ref()
    }

    /// The triangles, as indices into the vertices.
    pub fn triangles(&self) -> &[[u32; 3]] {
        self.triangles.as_ref()
    }

    /// Lets `change` move the listed vertices, and indexes them again. Returns their
    /// [`TriangleMesh::surroundings`], each box grown to hold its triangles before and after.
    pub fn move_vertices(&mut self, vertices: &[u32], change: impl FnOnce(&mut P)) -> Vec<Aabb> {
        let patches = self.patches_at(&self.vertex_boxes(vertices));
        change(&mut self.positions);
        let view = View::new(self.positions.as_ref(), self.triangles.as_ref(), self.frame);
        let refit = |patch: u32| {
            let old = self.patches.bounds[patch as usize];
            self.patches.refit(&view, patch);
            old.union(self.patches.bounds[patch as usize])
        };
        let changed: Vec<Aabb> = patches.into_iter().map(refit).collect();
        self.tree.refit(&changed, &self.patches.bounds);
        if slack(self.tree.bounds()) > 2.0 * self.frame.slack {
            self.frame.slack = slack(self.tree.bounds());
            self.patches = Patches::new(&self.view());
            self.tree = Tree::new(&self.patches.bounds);
        }
        changed
    }

    /// Boxes round the triangles that use any of `vertices`, and a few neighbours. They are
    /// measured from [`Surface::origin`].
    pub fn surroundings(&self, vertices: &[u32]) -> Vec<Aabb> {
        let patches = self.patches_at(&self.vertex_boxes(vertices));
        patches.into_iter().map(|patch| self.patches.bounds[patch as usize]).collect()
    }

    fn patches_at(&self, boxes: &[Aabb]) -> Vec<u32> {
        let mut patches = Vec::new();
        self.tree.visit_boxes(boxes, |_, found| patches.push(found.item));
        patches.sort_unstable();
        patches.dedup();
        patches
    }

    fn vertex_boxes(&self, vertices: &[u32]) -> Vec<Aabb> {
        let view = self.view();
        vertices.iter().map(|&vertex| Aabb::at(view.vertex(vertex) - view.frame.origin)).collect()
    }

    fn view(&self) -> View<'_> {
        View::new(self.positions(), self.triangles(), self.frame)
    }
}

fn slack(bounds: Aabb) -> f32 {
    let radius = bounds.min.abs().max(bounds.max.abs()).max_element();
    if radius.is_finite() { radius * 8.0 * f32::EPSILON } else { 0.0 }
}

impl<'a> View<'a> {
    fn new(positions: &'a [Vec3], triangles: &'a [[u32; 3]], frame: Frame) -> Self {
        Self { positions, triangles: &triangles[..triangles.len().min(1 << 30)], frame }
    }

    #[inline(always)]
    fn vertex(&self, index: u32) -> Vec3A {
        self.positions.get(index as usize).map_or(Vec3A::NAN, |&position| position.into())
    }

    #[inline(always)]
    fn corners(&self, face: u32) -> [Vec3A; 3] {
        let [a, b, c] = self.triangles.get(face as usize).copied().unwrap_or([u32::MAX; 3]);
        [self.vertex(a), self.vertex(b), self.vertex(c)]
    }
}

impl<P: AsRef<[Vec3]> + Sync, T: AsRef<[[u32; 3]]> + Sync> Surface for TriangleMesh<P, T> {
    fn origin(&self) -> DVec3 {
        self.frame.origin.as_dvec3()
    }

    fn bounds(&self) -> Aabb {
        self.tree.bounds()
    }

    fn cast(&self, rays: &[Ray], crossings: &mut Vec<Crossing>) {
        cast::cast(&self.view(), &self.patches, &self.tree, rays, crossings);
    }

    fn triangles_in(&self, boxes: &[Aabb], visit: &mut dyn FnMut(usize, u32, [Vec3; 3])) {
        cast::triangles_in(&self.view(), &self.patches, &self.tree, boxes, visit);
    }

    fn normal(&self, face: u32, _: Vec3) -> Vec3 {
        let [a, b, c] = self.view().corners(face);
        (b - a).cross(c - a).into()
    }
}

//! Morphs and then skins a shape, once for all passes.
//!
//! This runs on the processor's cores rather than in a shader. A software driver runs vertex shaders
//! on one thread and fetches a joint for one lane at a time; and a crowd that is deformed already is
//! one range of vertices, and so one draw call, with no limit on joints or influences.

use glam::{Affine3A, Mat3A, Vec3, Vec3A};
use levelwright_geom::Aabb;

use super::{BodyVertex, Hull, HullVertex, Shape, packed};
use crate::Pose;

/// One deformed copy of a shape. Its memory is reused for the next.
#[derive(Default)]
pub(crate) struct Deformer {
    palette: Vec<Affine3A>,
    /// Empty unless a morph target is in effect.
    morphed_positions: Vec<Vec3>,
    morphed_normals: Vec<Vec3>,
    positions: Vec<Vec3>,
    /// For each vertex, what turns its normal.
    turns: Vec<Mat3A>,
}

impl Deformer {
    /// Deforms `shape`, and takes it on through `placement`.
    pub fn pose(&mut self, shape: &Shape, pose: &Pose, placement: &Affine3A) {
        self.morph(shape, &pose.weights);
        self.palette.clear();
        self.palette
            .extend((0..shape.joint_bounds.len()).map(|entry| *placement * joint(pose, entry)));
        self.positions.clear();
        self.turns.clear();
        let stored = if self.is_morphed() { &self.morphed_positions } else { &shape.positions };
        for (&position, ends) in stored.iter().zip(shape.influence_ends.windows(2)) {
            let (mut axes, mut origin) = (Mat3A::ZERO, Vec3A::ZERO);
            for influence in &shape.influences[ends[0] as usize..ends[1] as usize] {
                let joint = &self.palette[influence.entry as usize];
                axes += joint.matrix3 * influence.weight;
                origin += joint.translation * influence.weight;
            }
            self.positions.push((axes * Vec3A::from(position) + origin).into());
            self.turns.push(normal_matrix(&axes));
        }
    }

    fn is_morphed(&self) -> bool {
        !self.morphed_positions.is_empty()
    }

    fn morph(&mut self, shape: &Shape, weights: &[f32]) {
        self.morphed_positions.clear();
        for (shifts, &weight) in shape.morphs.iter().zip(weights).filter(|(_, w)| **w != 0.0) {
            if !self.is_morphed() {
                self.morphed_positions.clone_from(&shape.positions);
                self.morphed_normals.clone_from(&shape.normals);
            }
            for shift in shifts {
                self.morphed_positions[shift.vertex as usize] += shift.position * weight;
                self.morphed_normals[shift.vertex as usize] += shift.normal * weight;
            }
        }
    }

    pub fn write_body(&self, shape: &Shape, out: &mut [BodyVertex]) {
        let normals = if self.is_morphed() { &self.morphed_normals } else { &shape.normals };
        for (((out, &position), turn), &normal) in
            out.iter_mut().zip(&self.positions).zip(&self.turns).zip(normals)
        {
            *out = BodyVertex { position, normal: packed(*turn * Vec3A::from(normal), 0) };
        }
    }

    pub fn write_hull(&self, hull: &Hull, out: &mut [HullVertex]) {
        let morphed = self.is_morphed().then_some(&self.morphed_positions[..]);
        hull.write(morphed, &self.positions, |vertex, normal| self.turns[vertex] * normal, out);
    }
}

/// A joint that the pose lacks stays with the object.
fn joint(pose: &Pose, entry: usize) -> Affine3A {
    entry.checked_sub(1).and_then(|joint| pose.joints.get(joint).copied()).unwrap_or_default()
}

/// A positive multiple of the inverse transpose.
#[inline]
fn normal_matrix(&Mat3A { x_axis: x, y_axis: y, z_axis: z }: &Mat3A) -> Mat3A {
    let cofactors = Mat3A::from_cols(y.cross(z), z.cross(x), x.cross(y));
    cofactors * x.dot(cofactors.x_axis).signum()
}

/// The smallest box round `bounds` after `transform`.
#[inline]
pub(crate) fn transformed(bounds: &Aabb, transform: &Affine3A) -> Aabb {
    let centre = transform.transform_point3a(bounds.centre());
    let half = transform.matrix3.abs() * ((bounds.max - bounds.min) * 0.5);
    Aabb { min: centre - half, max: centre + half }
}

impl Shape {
    /// Its vertices in `pose`.
    pub fn posed(&self, pose: &Pose) -> Vec<Vec3> {
        let mut deformer = Deformer::default();
        deformer.pose(self, pose, &Affine3A::IDENTITY);
        deformer.positions
    }

    /// Round its vertices in `pose`, with room to spare, at a cost per joint rather than per vertex.
    pub(crate) fn loose_bounds(&self, pose: &Pose) -> Aabb {
        let reach = self.morph_reach.iter().zip(&pose.weights).map(|(r, w)| r * w.abs()).sum();
        let moved = self.joint_bounds.iter().enumerate().filter(|(_, bounds)| !bounds.is_empty());
        moved
            .map(|(entry, bounds)| transformed(&bounds.grown(reach), &joint(pose, entry)))
            .collect()
    }

    /// Whether `pose` turns it inside out, as a mirrored skeleton does.
    pub(crate) fn is_mirrored_by(&self, pose: &Pose) -> bool {
        let first = self.influences.first().map_or(0, |influence| influence.entry as usize);
        joint(pose, first).matrix3.determinant() < 0.0
    }
}

//! Between Unreal's axes and units and those of other tools.

use glam::{DAffine3, DMat3, DQuat, DVec3};

use super::{Camera, Lens, Rotator};

/// A tool's axes and unit of length.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Axes {
    /// Centimetres, left-handed, Z up. A camera looks along its X axis.
    Unreal,
    /// Metres, right-handed, Y up: Unreal's (X, Y, Z) is (X, Z, Y). A camera looks along its -Z.
    Gltf,
    /// The same as glTF.
    Godot,
    /// Metres, right-handed, Z up: Unreal's (X, Y, Z) is (X, -Y, Z). A camera looks along its -Z.
    Blender,
}

impl Axes {
    /// The length of its unit.
    pub fn centimetres_per_unit(self) -> f64 {
        if self == Self::Unreal { 1.0 } else { 100.0 }
    }

    /// To Unreal's directions. Each is its own inverse.
    fn swap(self) -> DMat3 {
        match self {
            Self::Unreal => DMat3::IDENTITY,
            Self::Gltf | Self::Godot => DMat3::from_cols(DVec3::X, DVec3::Z, DVec3::Y),
            Self::Blender => DMat3::from_diagonal(DVec3::new(1.0, -1.0, 1.0)),
        }
    }

    /// A camera's own forward, right and up.
    fn camera_axes(self) -> DMat3 {
        match self {
            Self::Unreal => DMat3::IDENTITY,
            _ => DMat3::from_cols(DVec3::NEG_Z, DVec3::X, DVec3::Y),
        }
    }

    /// Takes points in these axes and units to those of `to`.
    pub fn matrix_to(self, to: Self) -> DMat3 {
        to.swap() * self.swap() * (self.centimetres_per_unit() / to.centimetres_per_unit())
    }

    /// The same point in the axes and units of `to`.
    pub fn point_to(self, to: Self, point: DVec3) -> DVec3 {
        self.matrix_to(to) * point
    }

    /// The same direction in the axes of `to`, with its length kept.
    pub fn direction_to(self, to: Self, direction: DVec3) -> DVec3 {
        to.swap() * (self.swap() * direction)
    }

    /// The same rotation in the axes of `to`.
    pub fn rotation_to(self, to: Self, rotation: DQuat) -> DQuat {
        let handedness = (to.swap() * self.swap()).determinant();
        let axis = self.direction_to(to, rotation.xyz()) * handedness;
        DQuat::from_xyzw(axis.x, axis.y, axis.z, rotation.w)
    }

    /// The same transform of an object whose mesh is converted too.
    pub fn transform_to(self, to: Self, transform: &DAffine3) -> DAffine3 {
        let turn = to.swap() * self.swap();
        let axes = turn * transform.matrix3 * turn.transpose();
        DAffine3::from_mat3_translation(axes, self.point_to(to, transform.translation))
    }
}

impl Camera {
    /// From the transform of a camera's node and a lens, both in `axes`. Scale is ignored.
    pub fn from_node(axes: Axes, node: &DAffine3, lens: Lens, aspect: f64) -> Self {
        Self {
            location: axes.point_to(Axes::Unreal, node.translation),
            rotation: Rotator::from_matrix(&(axes.swap() * node.matrix3 * axes.camera_axes())),
            lens: lens.scaled(axes.centimetres_per_unit()),
            aspect,
        }
    }

    /// The transform of its node, and its lens, in `axes`.
    pub fn to_node(&self, axes: Axes) -> (DAffine3, Lens) {
        let turn = axes.swap() * self.rotation.to_matrix() * axes.camera_axes().transpose();
        (
            DAffine3::from_mat3_translation(turn, Axes::Unreal.point_to(axes, self.location)),
            self.lens.scaled(1.0 / axes.centimetres_per_unit()),
        )
    }
}

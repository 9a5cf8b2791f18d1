//! Unreal's transforms. They compose without shear, so not as their matrices do.

use glam::{BVec3, DAffine3, DMat3, DQuat, DVec3};
use levelwright_geom::camera::Rotator;
use levelwright_world::Transform;

/// Scale, then rotation, then location.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pose {
    pub location: DVec3,
    pub rotation: DQuat,
    pub scale: DVec3,
}

/// Which of a component's location, rotation and scale are in the world, not relative to its parent.
pub type Absolute = [bool; 3];

impl Default for Pose {
    fn default() -> Self {
        Self { location: DVec3::ZERO, rotation: DQuat::IDENTITY, scale: DVec3::ONE }
    }
}

impl Pose {
    /// From a location, angles and a scale, as the text has them.
    pub fn new([location, [pitch, yaw, roll], scale]: [[f64; 3]; 3]) -> Self {
        let rotation = match Rotator::new(pitch, yaw, roll) {
            Rotator::ZERO => DQuat::IDENTITY,
            rotator => rotator.to_quat(),
        };
        Self { location: location.into(), rotation, scale: scale.into() }
    }

    pub fn numbers(&self) -> [[f64; 3]; 3] {
        let Rotator { pitch, yaw, roll } = Rotator::from_quat(self.rotation);
        [self.location.into(), [pitch, yaw, roll], self.scale.into()]
    }

    /// The nearest to a matrix, negative in the scales that `negative` says if its mirror allows.
    pub fn of(matrix: &DAffine3, negative: BVec3) -> Self {
        let signs = DVec3::select(negative, DVec3::NEG_ONE, DVec3::ONE);
        let (scale, rotation, location) =
            Transform::Matrix(*matrix).then(&DAffine3::IDENTITY, signs).parts();
        let rotation = if rotation.is_finite() { rotation } else { DQuat::IDENTITY };
        Self { location, rotation, scale }
    }

    pub fn negative(&self) -> BVec3 {
        self.scale.cmplt(DVec3::ZERO)
    }

    pub fn transform(&self) -> Transform {
        Transform::Trs { translation: self.location, rotation: self.rotation, scale: self.scale }
    }

    pub fn matrix(&self) -> DAffine3 {
        self.transform().to_affine()
    }

    /// Where a component with this relative pose is in the world.
    pub fn under(&self, parent: &Self, absolute: Absolute) -> Self {
        let scale = parent.scale * self.scale;
        let mut rotation = parent.rotation * self.rotation;
        // The engine takes the rotation from the product of the matrices when either has a mirror.
        if (self.negative() | parent.negative()).any() && scale.element_product().is_normal() {
            let axes = (parent.matrix() * self.matrix()).matrix3;
            let [x, y, z] = [0, 1, 2].map(|at| axes.col(at).normalize() * scale[at].signum());
            rotation = DQuat::from_mat3(&DMat3::from_cols(x, y, z)).normalize();
        }
        let location = parent.matrix().transform_point3(self.location);
        self.or(Self { location, rotation, scale }, absolute)
    }

    /// The reverse of [`Pose::under`].
    pub fn relative_to(&self, parent: &Self, absolute: Absolute) -> Self {
        let mirror = DMat3::from_diagonal(parent.scale.signum());
        let turn = DMat3::from_quat(parent.rotation.inverse() * self.rotation);
        let relative = Self {
            location: parent.matrix().inverse().transform_point3(self.location),
            rotation: DQuat::from_mat3(&(mirror * turn * mirror)),
            scale: self.scale / parent.scale,
        };
        self.or(relative, absolute)
    }

    fn or(&self, other: Self, [location, rotation, scale]: Absolute) -> Self {
        Self {
            location: if location { self.location } else { other.location },
            rotation: if rotation { self.rotation } else { other.rotation },
            scale: if scale { self.scale } else { other.scale },
        }
    }
}

/// Whether the axes are the same, but for the rounding of six decimals or of single precision.
pub fn has_same_axes(a: &DAffine3, b: &DAffine3) -> bool {
    let size = a.matrix3.to_cols_array().into_iter().fold(0.0, |most, it| it.abs().max(most));
    a.matrix3.abs_diff_eq(b.matrix3, 5e-6 + 2e-5 * size)
}

/// Whether a pose can stand for the matrix.
pub fn is_unsheared(matrix: &DAffine3) -> bool {
    has_same_axes(matrix, &Pose::of(matrix, BVec3::FALSE).matrix())
}

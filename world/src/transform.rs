use glam::{DAffine3, DMat3, DQuat, DVec3};

/// An object's transform relative to its parent, in the form that its source gave.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Transform {
    /// Scale, then rotate, then translate.
    Trs {
        /// Applied last.
        translation: DVec3,
        /// Need not be of unit length.
        rotation: DQuat,
        /// Applied first.
        scale: DVec3,
    },
    /// Any affine transform.
    Matrix(DAffine3),
}

impl Transform {
    /// An object exactly where its parent is.
    pub const IDENTITY: Self = Self::at(DVec3::ZERO);

    /// A translation alone.
    pub const fn at(translation: DVec3) -> Self {
        Self::Trs { translation, rotation: DQuat::IDENTITY, scale: DVec3::ONE }
    }

    /// Its scale, rotation and translation. Those of a matrix leave out any shear.
    pub fn parts(&self) -> (DVec3, DQuat, DVec3) {
        match *self {
            Self::Trs { translation, rotation, scale } => (scale, rotation, translation),
            Self::Matrix(matrix) => matrix.to_scale_rotation_translation(),
        }
    }

    /// The same as a translation, rotation and scale; `None` if it is sheared.
    pub fn decomposed(&self) -> Option<Self> {
        let (scale, rotation, translation) = self.parts();
        let parts = Self::Trs { translation, rotation, scale };
        parts
            .to_affine()
            .matrix3
            .abs_diff_eq(self.to_affine().matrix3, 1e-4 * scale.abs().max_element())
            .then_some(parts)
    }

    /// This transform and then `link`, as a translation, a rotation and a scale with the `signs`
    /// given, or as near as a mirror allows. Any shear is left out.
    ///
    /// Numbers are copied exactly where `link` only shifts, or mirrors along X.
    #[inline]
    pub fn then(&self, link: &DAffine3, signs: DVec3) -> Self {
        let mirror = DVec3::new(link.matrix3.x_axis.x.signum(), 1.0, 1.0);
        if let Self::Trs { translation, rotation, scale } = *self
            && link.matrix3.abs_diff_eq(DMat3::from_diagonal(mirror), 1e-12)
            && (scale * mirror).signum() == signs
        {
            let [x, y, z, w] = rotation.to_array();
            return Self::Trs {
                translation: link.translation + translation * mirror,
                rotation: DQuat::from_xyzw(x, y * mirror.x + 0.0, z * mirror.x + 0.0, w),
                scale: scale * mirror,
            };
        }
        let DAffine3 { matrix3: axes, translation } = *link * self.to_affine();
        let mut scale = DVec3::from([0, 1, 2].map(|axis| axes.col(axis).length())) * signs;
        scale.x *= (axes.determinant() * signs.element_product()).signum();
        let rotation = DQuat::from_mat3(&(axes * DMat3::from_diagonal(scale.recip()))).normalize();
        Self::Trs { translation, rotation: rotation * rotation.w.signum(), scale }
    }

    /// The transform as a matrix.
    #[inline]
    pub fn to_affine(&self) -> DAffine3 {
        match *self {
            Self::Trs { translation, rotation, scale } => {
                DAffine3::from_mat3_translation(scaled_axes(rotation, scale), translation)
            }
            Self::Matrix(matrix) => matrix,
        }
    }
}

/// Dividing by the squared length normalises without a square root; a zero quaternion is no turn.
#[inline]
fn scaled_axes(rotation: DQuat, scale: DVec3) -> DMat3 {
    let [x, y, z, w] = rotation.to_array();
    let k = 2.0 / (x * x + y * y + z * z + w * w).max(1e-100);
    let (kx, ky, kz) = (k * x, k * y, k * z);
    DMat3::from_cols(
        DVec3::new(1.0 - (y * ky + z * kz), x * ky + w * kz, x * kz - w * ky) * scale.x,
        DVec3::new(x * ky - w * kz, 1.0 - (x * kx + z * kz), y * kz + w * kx) * scale.y,
        DVec3::new(x * kz + w * ky, y * kz - w * kx, 1.0 - (x * kx + y * ky)) * scale.z,
    )
}

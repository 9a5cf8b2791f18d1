use glam::{DMat3, DQuat, DVec3};

/// Unreal's Euler angles, in degrees: roll is applied first, then pitch, then yaw.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rotator {
    /// Positive looks up.
    pub pitch: f64,
    /// Positive turns right, from X towards Y.
    pub yaw: f64,
    /// Positive lowers the right side.
    pub roll: f64,
}

impl Rotator {
    /// No rotation.
    pub const ZERO: Self = Self::new(0.0, 0.0, 0.0);
    /// With a cosine of pitch below this, yaw and roll turn about one axis.
    const VERTICAL: f64 = 1e-9;

    /// In the order of Unreal's C++ constructor, which is not that of its Python.
    pub const fn new(pitch: f64, yaw: f64, roll: f64) -> Self {
        Self { pitch, yaw, roll }
    }

    /// The rotation without roll that looks along `direction`.
    pub fn looking_along(direction: DVec3) -> Self {
        let pitch = libm::atan2(direction.z, direction.truncate().length());
        Self::new(pitch.to_degrees(), libm::atan2(direction.y, direction.x).to_degrees(), 0.0)
    }

    /// The same rotation with each angle in (-180, 180].
    #[must_use]
    pub fn normalized(self) -> Self {
        Self::new(wrap_degrees(self.pitch), wrap_degrees(self.yaw), wrap_degrees(self.roll))
    }

    /// Its columns are the turned X, Y and Z axes: forward, right and up.
    pub fn to_matrix(self) -> DMat3 {
        let [(sp, cp), (sy, cy), (sr, cr)] = self.sines_and_cosines(1.0);
        DMat3::from_cols(
            DVec3::new(cp * cy, cp * sy, sp),
            DVec3::new(sr * sp * cy - cr * sy, sr * sp * sy + cr * cy, -sr * cp),
            DVec3::new(-(cr * sp * cy + sr * sy), cy * sr - cr * sp * sy, cr * cp),
        )
    }

    /// The same x, y, z and w as Unreal's `FQuat`.
    pub fn to_quat(self) -> DQuat {
        let [(sp, cp), (sy, cy), (sr, cr)] = self.sines_and_cosines(0.5);
        DQuat::from_xyzw(
            cr * sp * sy - sr * cp * cy,
            -cr * sp * cy - sr * cp * sy,
            cr * cp * sy - sr * sp * cy,
            cr * cp * cy + sr * sp * sy,
        )
    }

    /// From perpendicular axes of any length. Straight up or down, the whole turn goes to yaw.
    pub fn from_matrix(axes: &DMat3) -> Self {
        let (forward, right) = (axes.x_axis.normalize_or_zero(), axes.y_axis.normalize_or_zero());
        let mut level = Self::looking_along(forward);
        if forward.truncate().length() < Self::VERTICAL {
            level.yaw = libm::atan2(-right.x, right.y).to_degrees();
        }
        let unrolled = level.to_matrix();
        let roll = libm::atan2(-right.dot(unrolled.z_axis), right.dot(unrolled.y_axis));
        Self { roll: roll.to_degrees(), ..level }
    }

    /// From a quaternion of any length but zero.
    pub fn from_quat(rotation: DQuat) -> Self {
        Self::from_matrix(&DMat3::from_quat(rotation.normalize()))
    }

    fn sines_and_cosines(self, share: f64) -> [(f64, f64); 3] {
        [self.pitch, self.yaw, self.roll].map(|angle| libm::sincos(angle.to_radians() * share))
    }
}

/// The same angle in (-180, 180].
pub(super) fn wrap_degrees(angle: f64) -> f64 {
    angle - 360.0 * libm::ceil((angle - 180.0) / 360.0)
}

//! Unreal's projection matrices. Angles are in radians. Depth runs over 0..=1.

use glam::{DMat4, DVec4};

/// Which way depth runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// From 0 at the near plane to 1 at the far one.
    Standard,
    /// From 1 at the near plane to 0 at the far one, which suits floating-point depth buffers.
    Reversed,
}

/// From the horizontal and vertical half-angles and a multiplier for each. A `far` that equals
/// `near`, or is infinite, gives the infinite form.
pub fn perspective_two_axes(
    half_fov: [f64; 2],
    multipliers: [f64; 2],
    near: f64,
    far: f64,
    depth: Depth,
) -> DMat4 {
    let is_infinite = far == near || far.is_infinite();
    let (scale, offset) = match (depth, is_infinite) {
        (Depth::Reversed, true) => (0.0, near),
        (Depth::Reversed, false) => (near / (near - far), -far * near / (near - far)),
        (Depth::Standard, true) => (1.0, -near),
        (Depth::Standard, false) => (far / (far - near), -near * far / (far - near)),
    };
    DMat4::from_cols(
        DVec4::X * (multipliers[0] / libm::tan(half_fov[0])),
        DVec4::Y * (multipliers[1] / libm::tan(half_fov[1])),
        DVec4::new(0.0, 0.0, scale, 1.0),
        DVec4::Z * offset,
    )
}

/// From the horizontal half-angle and the picture's width and height.
pub fn perspective(half_fov: f64, size: [f64; 2], near: f64, far: f64, depth: Depth) -> DMat4 {
    perspective_two_axes([half_fov; 2], [1.0, size[0] / size[1]], near, far, depth)
}

/// [`perspective`] with no far plane.
pub fn perspective_infinite(half_fov: f64, size: [f64; 2], near: f64, depth: Depth) -> DMat4 {
    perspective(half_fov, size, near, near, depth)
}

/// From half the width and height that are seen. Standard depth is `(z + z_offset) * z_scale`.
pub fn orthographic(half_size: [f64; 2], z_scale: f64, z_offset: f64, depth: Depth) -> DMat4 {
    let (scale, offset) = match depth {
        Depth::Standard => (z_scale, z_offset * z_scale),
        Depth::Reversed => (-z_scale, 1.0 - z_offset * z_scale),
    };
    DMat4::from_cols(
        DVec4::X / half_size[0],
        DVec4::Y / half_size[1],
        DVec4::Z * scale,
        DVec4::new(0.0, 0.0, offset, 1.0),
    )
}

//! The sRGB curve. Every colour in this crate is linear unless it is held in bytes.

use std::sync::LazyLock;

use glam::Vec4;

static LINEAR: LazyLock<[f32; 256]> = LazyLock::new(|| {
    std::array::from_fn(|byte| match byte as f32 / 255.0 {
        low @ ..=0.04045 => low / 12.92,
        high => ((high + 0.055) / 1.055).powf(2.4),
    })
});

/// The linear colour of sRGB bytes. Alpha is only scaled.
#[inline]
pub fn linear_from_srgb([red, green, blue, alpha]: [u8; 4]) -> Vec4 {
    let linear = |byte: u8| LINEAR[usize::from(byte)];
    Vec4::new(linear(red), linear(green), linear(blue), f32::from(alpha) / 255.0)
}

/// The inverse of [`linear_from_srgb`].
#[inline]
pub fn srgb_from_linear(color: Vec4) -> [u8; 4] {
    let encode = |linear: f32| match linear {
        ..=0.003_130_8 => linear * 12.92,
        _ => 1.055 * linear.powf(1.0 / 2.4) - 0.055,
    };
    [encode(color.x), encode(color.y), encode(color.z), color.w].map(|x| (x * 255.0 + 0.5) as u8)
}

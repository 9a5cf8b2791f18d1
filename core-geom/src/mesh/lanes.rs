//! Eight vectors at a time, one per SIMD lane.

use fearless_simd::{f32x4, f32x8, prelude::*};
use glam::{Vec3, Vec3A};

use super::View;
use crate::tree::LANES;

#[derive(Clone, Copy)]
pub(super) struct Vectors<S: Simd> {
    pub x: f32x8<S>,
    pub y: f32x8<S>,
    pub z: f32x8<S>,
}

impl<S: Simd> Vectors<S> {
    #[inline(always)]
    pub fn splat(simd: S, vector: Vec3A) -> Self {
        Self {
            x: f32x8::splat(simd, vector.x),
            y: f32x8::splat(simd, vector.y),
            z: f32x8::splat(simd, vector.z),
        }
    }

    /// The first three numbers of each row as vectors, and the fourth numbers.
    #[inline(always)]
    pub fn from_rows(rows: [f32x4<S>; LANES]) -> (Self, f32x8<S>) {
        let [a, b, c, d, e, f, g, h] = rows;
        let (low, high) = (transpose([a, b, c, d]), transpose([e, f, g, h]));
        let vectors = Self {
            x: low[0].combine(high[0]),
            y: low[1].combine(high[1]),
            z: low[2].combine(high[2]),
        };
        (vectors, low[3].combine(high[3]))
    }

    #[inline(always)]
    pub fn minus(self, other: Self) -> Self {
        Self { x: self.x - other.x, y: self.y - other.y, z: self.z - other.z }
    }

    #[inline(always)]
    pub fn min(self, other: Self) -> Self {
        Self { x: self.x.min(other.x), y: self.y.min(other.y), z: self.z.min(other.z) }
    }

    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        Self { x: self.x.max(other.x), y: self.y.max(other.y), z: self.z.max(other.z) }
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> f32x8<S> {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    #[inline(always)]
    pub fn cross(self, other: Self) -> Self {
        Self {
            x: self.y * other.z - self.z * other.y,
            y: self.z * other.x - self.x * other.z,
            z: self.x * other.y - self.y * other.x,
        }
    }

    /// The size of the largest coordinate.
    #[inline(always)]
    pub fn magnitude(self) -> f32x8<S> {
        self.x.abs().max(self.y.abs()).max(self.z.abs())
    }
}

/// The corners of eight faces, as stored; NaN where there is no such face or vertex.
#[inline(always)]
pub(super) fn corners<S: Simd>(simd: S, mesh: &View<'_>, faces: &[u32; LANES]) -> [Vectors<S>; 3] {
    let mut rows = [[f32x4::splat(simd, 0.0); LANES]; 3];
    for lane in 0..LANES {
        let [a, b, c] = *mesh.triangles.get(faces[lane] as usize).unwrap_or(&[u32::MAX; 3]);
        rows[0][lane] = load_vertex(simd, mesh.positions, a);
        rows[1][lane] = load_vertex(simd, mesh.positions, b);
        rows[2][lane] = load_vertex(simd, mesh.positions, c);
    }
    [Vectors::from_rows(rows[0]).0, Vectors::from_rows(rows[1]).0, Vectors::from_rows(rows[2]).0]
}

#[inline(always)]
fn load_vertex<S: Simd>(simd: S, positions: &[Vec3], index: u32) -> f32x4<S> {
    let start = index as usize * 3;
    // Reading on into the next vertex makes it one load.
    match bytemuck::cast_slice::<Vec3, f32>(positions).get(start..start + 4) {
        Some(floats) => f32x4::from_slice(simd, floats),
        None => {
            core::hint::cold_path();
            f32x4::load_array(
                simd,
                positions.get(index as usize).unwrap_or(&Vec3::NAN).extend(0.0).to_array(),
            )
        }
    }
}

#[inline(always)]
fn transpose<S: Simd>([a, b, c, d]: [f32x4<S>; 4]) -> [f32x4<S>; 4] {
    let (xy_ac, xy_bd, zw_ac, zw_bd) = (a.zip_low(c), b.zip_low(d), a.zip_high(c), b.zip_high(d));
    [xy_ac.zip_low(xy_bd), xy_ac.zip_high(xy_bd), zw_ac.zip_low(zw_bd), zw_ac.zip_high(zw_bd)]
}

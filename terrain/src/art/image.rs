use alloc::{format, vec::Vec};

use glam::{Vec2, Vec4};
use levelwright_geom::parallel;

use crate::Error;

/// RGBA8 pixels by rows from the top, with straight alpha.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Image {
    size: [u32; 2],
    pixels: Vec<[u8; 4]>,
}

impl Image {
    /// The longest side that is made or taken.
    pub const MOST_PIXELS: u32 = 16_384;

    /// Fails unless the pixels fill the width and height.
    pub fn new(size: [u32; 2], pixels: Vec<[u8; 4]>) -> Result<Self, Error> {
        Self::check(size)?;
        if pixels.len() != (size[0] * size[1]) as usize {
            return Err(Error::Image(format!("{} pixels do not fill the image", pixels.len())));
        }
        Ok(Self { size, pixels })
    }

    pub(super) fn check([width, height]: [u32; 2]) -> Result<(), Error> {
        if [width, height].iter().all(|side| (1..=Self::MOST_PIXELS).contains(side)) {
            return Ok(());
        }
        let most = Self::MOST_PIXELS;
        Err(Error::Image(format!(
            "an image has from 1 to {most} pixels a side, not {width}x{height}"
        )))
    }

    /// `fill` is given each row's number, and appends its pixels.
    pub(super) fn from_rows(
        size: [u32; 2],
        fill: impl Fn(u32, &mut Vec<[u8; 4]>) + Sync + Send,
    ) -> Self {
        let bands = parallel::map_ranges(size[1] as usize, 32, |rows| {
            let mut pixels = Vec::with_capacity(rows.len() * size[0] as usize);
            rows.for_each(|y| fill(y as u32, &mut pixels));
            pixels
        });
        Self { size, pixels: bands.concat() }
    }

    pub(super) fn from_fn(
        size: [u32; 2],
        pixel: impl Fn(u32, u32) -> [u8; 4] + Sync + Send,
    ) -> Self {
        Self::from_rows(size, |y, row| row.extend((0..size[0]).map(|x| pixel(x, y))))
    }

    /// Its width and height.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// All its pixels.
    pub fn pixels(&self) -> &[[u8; 4]] {
        &self.pixels
    }

    /// One pixel, which must exist.
    #[inline]
    pub fn get(&self, x: u32, y: u32) -> [u8; 4] {
        self.pixels[(y * self.size[0] + x) as usize]
    }
}

/// How the bytes of an image stand for values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// Colours.
    Srgb,
    /// Normals and roughness.
    Linear,
}

/// Turns pixels into values that can be mixed, and back.
pub(super) struct Codec {
    values: [f32; 256],
    /// By the square root of the value, so that dark bytes keep their distance.
    bytes: [u8; 4096],
}

impl Codec {
    pub fn new(encoding: Encoding) -> Self {
        let value = |byte: f32| match byte / 255.0 {
            coded if encoding == Encoding::Linear => coded,
            coded if coded <= 0.04045 => coded / 12.92,
            coded => libm::powf((coded + 0.055) / 1.055, 2.4),
        };
        let limits: [f32; 255] = core::array::from_fn(|byte| value(byte as f32 + 0.5));
        let byte = |root: f32| limits.partition_point(|&limit| limit < root * root) as u8;
        Self {
            values: core::array::from_fn(|byte| value(byte as f32)),
            bytes: core::array::from_fn(|at| byte(at as f32 / 4095.0)),
        }
    }

    #[inline]
    pub fn decode(&self, [red, green, blue, alpha]: [u8; 4]) -> Vec4 {
        let value = |byte: u8| self.values[usize::from(byte)];
        Vec4::new(value(red), value(green), value(blue), f32::from(alpha) * (1.0 / 255.0))
    }

    #[inline]
    pub fn encode(&self, value: Vec4) -> [u8; 4] {
        let byte =
            |value: f32| self.bytes[((libm::sqrtf(value) * 4095.0 + 0.5) as usize).min(4095)];
        [byte(value.x), byte(value.y), byte(value.z), (value.w * 255.0 + 0.5) as u8]
    }

    /// Between the four pixels round `at`, where pixels lie on whole numbers from zero.
    #[inline]
    pub fn bilinear(&self, at: Vec2, pixel: impl Fn(u32, u32) -> [u8; 4]) -> Vec4 {
        let (x, y) = (at.x as u32, at.y as u32);
        let part = at - Vec2::new(x as f32, y as f32);
        let (right, below) = (x + u32::from(part.x > 0.0), y + u32::from(part.y > 0.0));
        let row = |y| mix(self.decode(pixel(x, y)), self.decode(pixel(right, y)), part.x);
        mix(row(y), row(below), part.y)
    }

    /// What is transparent lends next to no colour.
    pub fn mean(&self, values: impl Iterator<Item = Vec4>) -> [u8; 4] {
        let (mut sum, mut weights, mut count) = (Vec4::ZERO, 0.0, 0.0);
        for value in values {
            let weight = value.w + 1e-4;
            sum += (value * weight).with_w(value.w);
            (weights, count) = (weights + weight, count + 1.0);
        }
        self.encode((sum / weights).with_w(sum.w / count))
    }
}

#[inline]
pub(super) fn mix(from: Vec4, to: Vec4, share: f32) -> Vec4 {
    from + (to - from) * share
}

//! What surfaces look like.

use std::{fmt, sync::Arc};

use glam::{Affine2, Vec3, Vec4};
use rayon::prelude::*;

use crate::{Error, linear_from_srgb, srgb_from_linear};

/// A matt surface under sun and sky, or an unlit one.
#[derive(Clone, Debug, PartialEq)]
pub struct Material {
    /// For listing; it has no effect on the picture.
    pub name: Arc<str>,
    /// Multiplies the texture and the vertex colours.
    pub color: Vec4,
    /// The base colour's texture.
    pub texture: Option<Texture>,
    /// Light that it gives off.
    pub emissive: Vec3,
    /// Multiplies `emissive`.
    pub emissive_texture: Option<Texture>,
    /// What alpha means.
    pub alpha: Alpha,
    /// Whether back faces are drawn.
    pub double_sided: bool,
    /// Whether the colour is shown as it is.
    pub unlit: bool,
}

impl Default for Material {
    fn default() -> Self {
        Self {
            name: "".into(),
            color: Vec4::ONE,
            texture: None,
            emissive: Vec3::ZERO,
            emissive_texture: None,
            alpha: Alpha::Opaque,
            double_sided: false,
            unlit: false,
        }
    }
}

impl Material {
    /// One unlit colour, which is blended if it is not opaque.
    pub fn flat(color: Vec4) -> Self {
        let alpha = if color.w < 1.0 { Alpha::Blend } else { Alpha::Opaque };
        Self { color, alpha, unlit: true, ..Self::default() }
    }
}

/// glTF's alpha modes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Alpha {
    /// Alpha is ignored.
    Opaque,
    /// Where alpha is below this, nothing is drawn.
    Mask(f32),
    /// Alpha is opacity.
    Blend,
}

/// An image, and how it is laid on a surface.
#[derive(Clone, Debug)]
pub struct Texture {
    /// The texels.
    pub image: Arc<Image>,
    /// How they are read.
    pub sampler: Sampler,
    /// From the mesh's coordinates to the image's, whose origin is at the top left.
    pub transform: Affine2,
}

impl PartialEq for Texture {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.image, &other.image)
            && (self.sampler, self.transform) == (other.sampler, other.transform)
    }
}

/// How a texture is read. By default it repeats, and is smooth at every distance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sampler {
    /// Along U and V.
    pub wrap: [Wrap; 2],
    /// Whether texels show as squares from close by.
    pub is_nearest: bool,
    /// Whether only the full image is read, as suits a palette.
    pub skips_mipmaps: bool,
}

/// What lies beyond a texture's edge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Wrap {
    /// The texture again.
    #[default]
    Repeat,
    /// Its mirror image.
    Mirror,
    /// Its last texel.
    Clamp,
}

/// sRGB texels with straight alpha, by rows from the top.
#[derive(Clone)]
pub struct Image {
    size: [u32; 2],
    rgba: Vec<[u8; 4]>,
}

impl Image {
    /// Fails unless there is one texel for each place, and at least one.
    pub fn new([width, height]: [u32; 2], rgba: Vec<[u8; 4]>) -> Result<Self, Error> {
        if rgba.is_empty() || rgba.len() as u64 != u64::from(width) * u64::from(height) {
            return Err(Error::Invalid("an image's size does not fit its texels"));
        }
        Ok(Self { size: [width, height], rgba })
    }

    /// Its width and height.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// Its texels.
    pub fn rgba(&self) -> &[[u8; 4]] {
        &self.rgba
    }

    /// The next mip level; `None` after one texel. Light is averaged, weighted by alpha so that
    /// the colour of holes does not seep into leaves.
    pub fn halved(&self) -> Option<Self> {
        let [width, height] = self.size.map(|side| side as usize);
        let size = self.size.map(|side| (side / 2).max(1));
        let mut rgba = vec![[0; 4]; size[0] as usize * size[1] as usize];
        rgba.par_chunks_mut(size[0] as usize).enumerate().for_each(|(y, row)| {
            for (x, texel) in row.iter_mut().enumerate() {
                let four = [(0, 0), (1, 0), (0, 1), (1, 1)].map(|(right, down)| {
                    let (x, y) = ((2 * x + right).min(width - 1), (2 * y + down).min(height - 1));
                    self.rgba[y * width + x]
                });
                *texel = if four == [four[0]; 4] { four[0] } else { mean(four) };
            }
        });
        (size != self.size).then_some(Self { size, rgba })
    }
}

fn mean(texels: [[u8; 4]; 4]) -> [u8; 4] {
    // Never zero, since an opaque material shows the colour of holes too.
    const LEAST_WEIGHT: f32 = 1e-3;
    let weighted = texels.map(linear_from_srgb).map(|c| c.with_w(1.0) * (c.w + LEAST_WEIGHT));
    let sum: Vec4 = weighted.into_iter().sum();
    srgb_from_linear((sum / sum.w).with_w(sum.w / 4.0 - LEAST_WEIGHT))
}

impl fmt::Debug for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Image({}x{})", self.size[0], self.size[1])
    }
}

//! What drawing needs beyond the world: normals, materials, skins, animations and cameras.
//!
//! None of it is read until it is asked for, so checking and merging do not pay for it. A flaw in it
//! never stops a picture: what cannot be read is left out, with a warning.

mod mesh;
mod picture;
mod stage;

use glam::{Affine2, Vec3, Vec4};
use levelwright_world::{LevelId, MeshId, Section, World};
pub use mesh::{MeshLook, MorphLook, PartLook, Topology, WeightSet};
pub use picture::Pixels;
pub use stage::{
    CameraLook, ChannelLook, Collision, Details, Driven, Interpolation, LevelLook, SkinLook,
};

use crate::Files;

/// Sentences for the user about what was left out.
pub type Warnings = Vec<String>;

/// What a format knows of how its levels look. The defaults draw what the world alone holds.
pub trait Looks: Send + Sync {
    /// A mesh as it is in `world` now, sculpts included. It has no parts if it could not be read.
    fn mesh(&self, world: &World, id: MeshId, _warnings: &mut Warnings) -> MeshLook {
        MeshLook::plain(world, id, |section| Paint::of(section, None))
    }

    /// A material that [`Looks::mesh`] named.
    fn material(&self, _id: LookId, _warnings: &mut Warnings) -> MaterialLook {
        MaterialLook::default()
    }

    /// An image that [`Looks::material`] named, or a sentence that says why it cannot be had.
    fn image(&self, _id: LookId) -> Result<Pixels, String> {
        Err("the level has no images".into())
    }

    /// What the objects that were read from a level have besides their meshes.
    fn level(&self, _level: LevelId, _warnings: &mut Warnings) -> LevelLook {
        LevelLook::default()
    }

    /// The channels of one of [`LevelLook::animations`].
    fn animation(&self, _id: LookId, _warnings: &mut Warnings) -> Vec<ChannelLook> {
        Vec::new()
    }
}

/// The looks of a format that has none.
pub(crate) struct Plain;

impl Looks for Plain {}

impl Files {
    /// How the levels look.
    pub fn looks(&self) -> &dyn Looks {
        self.format.looks()
    }
}

/// Names a material, an image or an animation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LookId {
    /// The level that holds it.
    pub level: LevelId,
    /// Its number there.
    pub index: u32,
}

/// The material of a part.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Paint {
    /// One that [`Looks::material`] describes.
    Stored(LookId),
    /// The default one, under this name.
    Plain {
        /// Empty if it has none.
        name: std::sync::Arc<str>,
        /// Whether back faces are drawn.
        double_sided: bool,
    },
}

impl Paint {
    /// `stored`, or else what the section itself says.
    pub fn of(section: &Section, stored: Option<LookId>) -> Self {
        let (name, double_sided) = (section.material.clone(), section.double_sided);
        stored.map_or(Self::Plain { name, double_sided }, Self::Stored)
    }
}

/// A surface. Colours are linear.
#[derive(Clone, Debug, PartialEq)]
pub struct MaterialLook {
    /// Empty if it has none.
    pub name: String,
    /// Multiplies the texture and the vertex colours.
    pub color: Vec4,
    /// The base colour's.
    pub texture: Option<TextureLook>,
    /// Light that it gives off.
    pub emissive: Vec3,
    /// Multiplies `emissive`.
    pub emissive_texture: Option<TextureLook>,
    /// Where alpha is below this, there is a hole.
    pub cutoff: Option<f32>,
    /// Whether alpha is opacity.
    pub is_blended: bool,
    /// Whether back faces are drawn.
    pub double_sided: bool,
    /// Whether light has no effect on it.
    pub unlit: bool,
    /// The materials that stand in for it at a distance.
    pub details: Option<Details<LookId>>,
}

impl Default for MaterialLook {
    fn default() -> Self {
        Self {
            name: String::new(),
            color: Vec4::ONE,
            texture: None,
            emissive: Vec3::ZERO,
            emissive_texture: None,
            cutoff: None,
            is_blended: false,
            double_sided: false,
            unlit: false,
            details: None,
        }
    }
}

/// An image on a surface.
#[derive(Clone, Debug, PartialEq)]
pub struct TextureLook {
    /// Alternatives, the best first.
    pub images: Vec<LookId>,
    /// Along U and V.
    pub wrap: [Wrap; 2],
    /// Whether texels show as squares from close by.
    pub is_nearest: bool,
    /// Whether only the full image is read.
    pub skips_mipmaps: bool,
    /// From [`PartLook::uvs`] to the image, whose origin is at the top left.
    pub transform: Affine2,
}

/// What lies beyond a texture's edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wrap {
    /// The texture again.
    Repeat,
    /// Its mirror image.
    Mirror,
    /// Its last texel.
    Clamp,
}

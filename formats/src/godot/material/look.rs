//! How Godot's own materials and textures look. Shaders are not run.

use std::path::PathBuf;

use glam::{Affine2, Vec3, Vec4};

use super::{Material, shader_code, to_linear};
use crate::{
    godot::{
        file::{Link, Resource},
        project::Project,
        syntax::{Settings, Value},
    },
    look::{LookId, MaterialLook, Pixels, TextureLook, Warnings, Wrap},
};

/// The names of a shader's parameters that tell of its base colour, the likeliest first.
const BASE_WORDS: [&str; 8] =
    ["albedo", "diffuse", "base", "main", "color", "colour", "tint", "gradient"];
/// Those that tell of something else, whatever else they say.
const OTHER_WORDS: [&str; 10] =
    ["detail", "normal", "noise", "rough", "orm", "mask", "emissi", "rim", "depth", "specular"];

/// Where an image is to be had.
#[derive(Clone)]
pub enum Image {
    File(PathBuf),
    /// An `Image` resource.
    Stored(Resource),
    /// A model, and the image's number there.
    Model(usize, u32),
}

impl Image {
    pub fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::File(a), Self::File(b)) => a == b,
            (Self::Stored(a), Self::Stored(b)) => {
                (&a.file.path, a.section) == (&b.file.path, b.section)
            }
            (Self::Model(a, at), Self::Model(b, other_at)) => (a, at) == (b, other_at),
            _ => false,
        }
    }
}

pub struct Painter<'a> {
    pub project: &'a Project,
    pub enlist: &'a dyn Fn(Image) -> LookId,
}

pub fn texture(image: LookId) -> TextureLook {
    TextureLook {
        images: vec![image],
        wrap: [Wrap::Repeat; 2],
        is_nearest: false,
        skips_mipmaps: false,
        transform: Affine2::IDENTITY,
    }
}

impl Painter<'_> {
    pub fn paint(&self, material: &Material, link: &Link, warnings: &mut Warnings) -> MaterialLook {
        let (name, double_sided) = (material.name.to_string(), material.double_sided);
        let mut look = MaterialLook { name, double_sided, ..MaterialLook::default() };
        match self.project.open(link) {
            Ok(resource) if resource.class() == "ShaderMaterial" => {
                warnings.push(
                    "shaders are not run; each has the colour that its parameters suggest".into(),
                );
                self.shaded(&resource, &mut look);
            }
            Ok(resource) => self.standard(&resource, &mut look),
            Err(why) => warnings.push(format!("a material is left out: {why}")),
        }
        look
    }

    fn standard(&self, resource: &Resource, look: &mut MaterialLook) {
        let it = resource.entry();
        let [scale, offset] = [("uv1_scale", 1.0), ("uv1_offset", 0.0)]
            .map(|(key, default)| Vec3::from(it.vector(key, [default; 3])).truncate());
        let sampled = |key| {
            let filter = it.count("texture_filter", 3);
            Some(TextureLook {
                wrap: [if it.flag("texture_repeat", true) { Wrap::Repeat } else { Wrap::Clamp }; 2],
                is_nearest: filter % 2 == 0,
                skips_mipmaps: filter < 2,
                transform: Affine2::from_scale_angle_translation(scale, 0.0, offset),
                ..self.image(&self.project.linked(resource, key)?)?
            })
        };
        let ramp = self.project.linked(resource, "albedo_texture").and_then(|it| self.ramp(&it));
        look.color =
            to_linear(it.vector("albedo_color", [1.0; 4]).into()) * ramp.unwrap_or(Vec4::ONE);
        look.texture = sampled("albedo_texture");
        look.unlit = it.count("shading_mode", 1) == 0;
        let transparency = it.count("transparency", 0);
        look.is_blended = matches!(transparency, 1 | 4);
        look.cutoff =
            matches!(transparency, 2 | 3).then(|| it.number("alpha_scissor_threshold", 0.5));
        if it.flag("emission_enabled", false) && !look.unlit {
            let glow = to_linear(it.vector("emission", [0.0, 0.0, 0.0, 1.0]).into()).truncate();
            look.emissive_texture = sampled("emission_texture");
            let adds = look.emissive_texture.is_some() && it.count("emission_operator", 0) == 0;
            look.emissive =
                if adds { Vec3::ONE } else { glow } * it.number("emission_energy_multiplier", 1.0);
        }
    }

    fn shaded(&self, resource: &Resource, look: &mut MaterialLook) {
        let parameters = resource.entry().properties().filter_map(|(key, value)| {
            let name = key.strip_prefix("shader_parameter/")?.to_lowercase();
            let rank = BASE_WORDS.iter().position(|word| name.contains(word));
            let is_other = OTHER_WORDS.iter().any(|word| name.contains(word));
            (!is_other).then_some((rank.unwrap_or(BASE_WORDS.len()), value))
        });
        let mut parameters = Vec::from_iter(parameters);
        parameters.sort_by_key(|(rank, _)| *rank);
        let link = |value: Value<'_>| self.project.link(&resource.file, value)?.ok();
        let color = |&(rank, value): &(usize, Value<'_>)| match value.0.starts_with("Color") {
            true => Some((rank, to_linear(value.array()?.into()))),
            false => Some((rank, self.ramp(&link(value)?)?)),
        };
        let named = parameters.iter().filter(|(rank, _)| *rank < BASE_WORDS.len());
        let image =
            named.clone().find_map(|&(rank, value)| Some((rank, self.image(&link(value)?)?)));
        let is_apt =
            |(rank, _): &(usize, Vec4)| image.as_ref().is_none_or(|(best, _)| rank <= best);
        look.color = parameters
            .iter()
            .find_map(color)
            .filter(is_apt)
            .map_or(Vec4::ONE, |it| it.1.with_w(1.0));
        look.texture = image.map(|(_, image)| image);
        let code = shader_code(self.project, resource);
        look.unlit = code.contains("unshaded");
        look.cutoff = (code.contains("ALPHA") || code.contains("discard")).then_some(0.5);
    }

    fn image(&self, link: &Link) -> Option<TextureLook> {
        let image = match (link.path(), self.text_of(link)) {
            (_, Some(stored)) => {
                Image::Stored(self.text_of(&self.project.linked(&stored, "image")?)?)
            }
            (path, None) => Image::File(path?.into()),
        };
        Some(texture((self.enlist)(image)))
    }

    fn text_of(&self, link: &Link) -> Option<Resource> {
        let is_text = link.path().is_none_or(|path| crate::disk::has_extension(path, "tres"));
        is_text.then(|| self.project.open(link).ok())?
    }

    /// The mean colour of a texture that is made from a gradient.
    fn ramp(&self, texture: &Link) -> Option<Vec4> {
        let texture = self.text_of(texture)?;
        let gradient =
            ["gradient", "color_ramp"].iter().find_map(|key| self.project.linked(&texture, key));
        let numbers = self.text_of(&gradient?)?.entry().get("colors")?.floats()?;
        let colors = numbers.as_chunks::<4>().0;
        let sum: Vec4 = colors.iter().map(|&color| to_linear(color.into())).sum();
        Some(sum / colors.len() as f32).filter(|mean| mean.is_finite())
    }
}

/// The pixels of an `Image` resource with a byte for each channel.
pub fn stored_pixels(image: &Resource) -> Option<Pixels> {
    let data = image.entry().get("data")?.dictionary();
    let (size, bytes) =
        (["width", "height"].map(|key| data.count(key, 0)), data.setting("data")?.bytes()?);
    type Unpack = fn(&[u8]) -> [u8; 4];
    let (width, pixel): (usize, Unpack) = match &*data.string("format") {
        "Lum8" => (1, |it| [it[0], it[0], it[0], 255]),
        "LumAlpha8" => (2, |it| [it[0], it[0], it[0], it[1]]),
        "RGB8" => (3, |it| [it[0], it[1], it[2], 255]),
        "RGBA8" => (4, |it| [it[0], it[1], it[2], it[3]]),
        _ => return None,
    };
    let count = size[0] as usize * size[1] as usize;
    let rgba = Vec::from_iter(bytes.chunks_exact(width).take(count).map(pixel));
    (rgba.len() == count).then_some(Pixels { size, rgba })
}

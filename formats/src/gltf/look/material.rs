//! Materials, their textures and their images.

use bytes::Bytes;
use glam::{Affine2, Vec2, Vec3, Vec4};
use serde_json::Value;

use super::{details, index, label, name, number, numbers};
use crate::{
    disk::{self, Confinement},
    gltf::{
        Document,
        fault::Fault,
        schema::Int,
        uri::{self, Uri},
    },
    look::{MaterialLook, Pixels, TextureLook, Warnings, Wrap},
};

const SPECULAR_GLOSSINESS: &str = "KHR_materials_pbrSpecularGlossiness";
const TEXTURE_TRANSFORM: &str = "KHR_texture_transform";
const MOST_IMAGE_BYTES: u64 = 512 << 20;
/// How much of the light behind it clear glass is drawn to let through.
const CLEAREST: f32 = 0.75;

pub fn read(document: &Document, at: u32, warnings: &mut Warnings) -> MaterialLook {
    let json = document.value("materials", Some(at));
    let (extensions, (factor, color_link)) = (&json["extensions"], base_color(&json));
    let strength = number(&extensions["KHR_materials_emissive_strength"]["emissiveStrength"]);
    let clearness = number(&extensions["KHR_materials_transmission"]["transmissionFactor"]);
    let clearness = clearness.unwrap_or(0.0).clamp(0.0, 1.0);
    let unlit = extensions.get("KHR_materials_unlit").is_some();
    let mut look = MaterialLook {
        name: name(&json).into(),
        color: numbers(factor).map_or(Vec4::ONE, Vec4::from)
            * Vec4::ONE.with_w(1.0 - CLEAREST * clearness),
        texture: texture(document, color_link),
        emissive: numbers(&json["emissiveFactor"]).map_or(Vec3::ZERO, Vec3::from)
            * strength.unwrap_or(1.0),
        emissive_texture: texture(document, &json["emissiveTexture"]),
        cutoff: (json["alphaMode"] == "MASK").then(|| number(&json["alphaCutoff"]).unwrap_or(0.5)),
        is_blended: json["alphaMode"] == "BLEND" || clearness > 0.0,
        double_sided: json["doubleSided"] == true,
        unlit,
        details: details(&json, |index| Some(document.look_id(index))),
    };
    let is_astray = look.emissive_texture.is_some()
        && set_of(&json["emissiveTexture"]) != uv_set(document, Some(at));
    if is_astray {
        let material = label("material", &json, at);
        warnings.push(format!("{material} is drawn without its emissive texture, which has texture coordinates of its own"));
    }
    if is_astray || unlit || look.emissive == Vec3::ZERO {
        (look.emissive, look.emissive_texture) = (Vec3::ZERO, None);
    }
    look
}

/// The factor, and the link to the texture.
fn base_color(material: &Value) -> (&Value, &Value) {
    match (material["extensions"].get(SPECULAR_GLOSSINESS), &material["pbrMetallicRoughness"]) {
        (Some(older), _) => (&older["diffuseFactor"], &older["diffuseTexture"]),
        (None, usual) => (&usual["baseColorFactor"], &usual["baseColorTexture"]),
    }
}

/// Which texture coordinates a material reads.
pub fn uv_set(document: &Document, material: Option<u32>) -> u32 {
    let json = document.value("materials", material);
    let color_link = base_color(&json).1;
    set_of(if color_link.is_null() { &json["emissiveTexture"] } else { color_link })
}

fn set_of(link: &Value) -> u32 {
    index(&link["extensions"][TEXTURE_TRANSFORM]["texCoord"])
        .or(index(&link["texCoord"]))
        .unwrap_or(0)
}

fn texture(document: &Document, link: &Value) -> Option<TextureLook> {
    const NEAREST: u32 = 9728;
    const LINEAR: u32 = 9729;
    let json = document.value("textures", Some(index(&link["index"])?));
    let sampler = document.value("samplers", index(&json["sampler"]));
    let alternatives = json["extensions"].as_object().into_iter().flat_map(|all| all.values());
    let sources = [&json].into_iter().chain(alternatives).filter_map(|it| index(&it["source"]));
    let transform = &link["extensions"][TEXTURE_TRANSFORM];
    Some(TextureLook {
        images: sources.map(|source| document.look_id(source)).collect(),
        wrap: ["wrapS", "wrapT"].map(|key| match index(&sampler[key]) {
            Some(33071) => Wrap::Clamp,
            Some(33648) => Wrap::Mirror,
            _ => Wrap::Repeat,
        }),
        is_nearest: index(&sampler["magFilter"]) == Some(NEAREST),
        skips_mipmaps: matches!(index(&sampler["minFilter"]), Some(NEAREST | LINEAR)),
        // The turn is counter-clockwise in an image whose V runs down.
        transform: Affine2::from_scale_angle_translation(
            numbers(&transform["scale"]).map_or(Vec2::ONE, Vec2::from),
            -number(&transform["rotation"]).unwrap_or(0.0),
            numbers(&transform["offset"]).map_or(Vec2::ZERO, Vec2::from),
        ),
    })
}

pub fn image(document: &Document, confinement: &Confinement, at: u32) -> Result<Pixels, String> {
    let json = document.value("images", Some(at));
    bytes_of(document, confinement, &json).and_then(|bytes| Pixels::decode(&bytes)).map_err(|why| {
        let file = json["uri"].as_str().filter(|uri| !matches!(Uri::parse(uri), Uri::Data { .. }));
        let image =
            file.map_or_else(|| label("image", &json, at), |file| format!("the image {file:?}"));
        format!("{image} cannot be used as a texture: {why}")
    })
}

fn bytes_of(
    document: &Document,
    confinement: &Confinement,
    image: &Value,
) -> Result<Bytes, String> {
    let Some(uri) = image["uri"].as_str() else {
        let view = index(&image["bufferView"]).ok_or("it has no data")?;
        let view = document.store.reader().view(Int(view as usize), "/bufferViews");
        return view.map(|(bytes, _)| bytes).map_err(Fault::reason);
    };
    match Uri::parse(uri) {
        Uri::Data { header, payload } => {
            uri::decode_data(header, payload).map(Bytes::from).map_err(|error| error.to_string())
        }
        Uri::Url => Err("it is a URL, and those are never fetched".into()),
        Uri::Absolute => Err("it is an absolute path, and those are never followed".into()),
        Uri::Relative(path) => {
            let path = confinement.admit(&document.folder.join(path)).map_err(|e| e.to_string())?;
            let path = path.ok_or("it is outside the folders that may be used")?;
            disk::read(&path, MOST_IMAGE_BYTES).map_err(|error| error.to_string())
        }
    }
}

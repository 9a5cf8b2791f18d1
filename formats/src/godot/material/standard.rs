//! The StandardMaterial3D that Godot's importer makes of a glTF material.
//!
//! What is inside a model has no path, so a batch of its mesh needs a copy.

use std::path::{Path, PathBuf};

use glam::Vec4;
use serde_json::Value;

use super::to_srgb;
use crate::{
    Refusal,
    gltf::Model,
    godot::{
        file::{Link, stem},
        project::Project,
        syntax::spell,
    },
};

/// Its properties, where they are not the defaults.
pub type Standard = Vec<(&'static str, Setting)>;

pub enum Setting {
    Text(String),
    Texture(Link),
}

pub struct Converter<'a> {
    pub project: &'a Project,
    pub model: &'a Model,
    pub path: &'a Path,
    /// Whether the import drops the images that the model holds.
    pub discards_images: bool,
}

fn numbers<const N: usize>(value: &Value, default: [f32; N]) -> [f32; N] {
    std::array::from_fn(|at| value[at].as_f64().map_or(default[at], |number| number as f32))
}

impl Converter<'_> {
    /// `is_tinted` says whether a mesh with this material has vertex colours.
    pub fn convert(&self, json: &Value, name: &str, is_tinted: bool) -> Result<Standard, Refusal> {
        let (pbr, extensions) = (&json["pbrMetallicRoughness"], &json["extensions"]);
        if extensions.get("KHR_materials_pbrSpecularGlossiness").is_some() {
            return Err(self.refusal("a specular-glossiness material", "the material"));
        }
        let mut all = vec![("resource_name", Setting::Text(spell::string(name)))];
        let mut set = |key, value: String, default: &str| {
            all.extend((value != default).then_some((key, Setting::Text(value))));
        };
        let real =
            |value: &Value, default| spell::real(value.as_f64().map_or(default, |it| it as f32));
        let color = |value, default| {
            spell::floats("Color", to_srgb(Vec4::from(numbers(value, default))).to_array())
        };
        let choose = |is_so: bool, value: &str| if is_so { value.into() } else { String::new() };
        let (base, rough) = (&pbr["baseColorTexture"], &pbr["metallicRoughnessTexture"]);
        let (normal, glow) = (&json["normalTexture"], &json["emissiveTexture"]);
        let (occlusion, glows) = (&json["occlusionTexture"], !json["emissiveFactor"].is_null());

        set("transparency", choose(json["alphaMode"] == "BLEND", "4"), "");
        set("transparency", choose(json["alphaMode"] == "MASK", "2"), "");
        set("alpha_scissor_threshold", real(&json["alphaCutoff"], 0.5), "0.5");
        set("cull_mode", choose(json["doubleSided"] == true, "2"), "");
        set("shading_mode", choose(extensions.get("KHR_materials_unlit").is_some(), "0"), "");
        set("vertex_color_use_as_albedo", choose(is_tinted, "true"), "");
        set("albedo_color", color(&pbr["baseColorFactor"], [1.0; 4]), "Color(1, 1, 1, 1)");
        set("metallic", real(&pbr["metallicFactor"], f32::from(!pbr.is_null())), "0.0");
        set("metallic_texture_channel", choose(!rough.is_null(), "2"), "");
        set("roughness", real(&pbr["roughnessFactor"], 1.0), "1.0");
        set("roughness_texture_channel", choose(!rough.is_null(), "1"), "");
        if glows || !glow.is_null() {
            let strength = &extensions["KHR_materials_emissive_strength"]["emissiveStrength"];
            set("emission_enabled", "true".into(), "");
            set("emission", color(&json["emissiveFactor"], [1.0; 4]), "Color(0, 0, 0, 1)");
            set("emission_energy_multiplier", real(strength, 1.0), "1.0");
            set("emission_operator", choose(!glow.is_null(), "1"), "");
        }
        set("normal_enabled", choose(!normal.is_null(), "true"), "");
        set("normal_scale", real(&normal["scale"], 1.0), "1.0");
        set("ao_enabled", choose(!occlusion.is_null(), "true"), "");
        let transform = &base["extensions"]["KHR_texture_transform"];
        for (key, name, default) in [("uv1_scale", "scale", 1.0), ("uv1_offset", "offset", 0.0)] {
            let [u, v] = numbers(&transform[name], [default; 2]);
            set(
                key,
                spell::floats("Vector3", [u, v, default]),
                &spell::floats("Vector3", [default; 3]),
            );
        }
        let sampler = self
            .model
            .linked("samplers", &self.model.linked("textures", &base["index"])["sampler"]);
        let filter = match sampler["minFilter"].as_u64() {
            Some(9728) => "0",
            Some(9729) => "1",
            Some(9984 | 9986) => "2",
            _ => "3",
        };
        set("texture_filter", filter.into(), "3");
        // Godot's importer goes by the T direction alone.
        let repeats = sampler["wrapT"].as_u64().is_none_or(|wrap| wrap == 10497);
        set("texture_repeat", choose(!repeats, "false"), "");
        for (key, link) in [
            ("albedo_texture", base),
            ("metallic_texture", rough),
            ("roughness_texture", rough),
            ("emission_texture", glow),
            ("normal_texture", normal),
            ("ao_texture", occlusion),
        ] {
            all.extend(self.texture(link)?.map(|texture| (key, Setting::Texture(texture))));
        }
        Ok(all)
    }

    /// `None` where Godot has no image either.
    fn texture(&self, link: &Value) -> Result<Option<Link>, Refusal> {
        let texture = self.model.linked("textures", &link["index"]);
        let webp = &texture["extensions"]["EXT_texture_webp"]["source"];
        let Some(index) = webp.as_u64().or(texture["source"].as_u64()) else { return Ok(None) };
        let path = match self.model.image_file(&self.model.linked("images", &index.into())) {
            Some(file) => crate::disk::resolve(&file).ok().filter(|file| self.project.exists(file)),
            None if self.discards_images => None,
            None => {
                let missing = || self.refusal("an image that has no file", "its textures");
                Some(self.extracted(index as usize).ok_or_else(missing)?)
            }
        };
        Ok(path.map(|path| {
            let uid = self.project.uid_of(&path);
            Link::to_file(path, "Texture2D", uid)
        }))
    }

    /// The file beside the model into which Godot has copied one of its images.
    fn extracted(&self, index: usize) -> Option<PathBuf> {
        let mut names: Vec<String> = Vec::new();
        for (at, image) in self.model.elements("images").take(index + 1).enumerate() {
            let given = stem(Path::new(image["name"].as_str().unwrap_or_default()));
            let mut name =
                given.trim().replace([':', '\\', '?', '*', '"', '|', '%', '<', '>'], "_");
            if name.is_empty() {
                name = at.to_string();
            }
            while names.contains(&name) {
                name = format!("{name}_{at}");
            }
            names.push(name);
        }
        let name = format!("{}_{}", stem(self.path), names.get(index)?);
        let files =
            ["png", "jpg", "webp"].map(|end| self.path.with_file_name(format!("{name}.{end}")));
        files.into_iter().find(|file| self.project.exists(file))
    }

    fn refusal(&self, what: &str, remedy: &str) -> Refusal {
        let model = self.project.name(self.path);
        Refusal::Other(format!(
            "a batch cannot refer to {what} in {model}; extract {remedy} on import"
        ))
    }
}

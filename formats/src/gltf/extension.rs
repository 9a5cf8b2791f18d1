//! The extensions that we know by name.

use super::schema::Raw;
use crate::{Refusal, json::Json};

pub const DRACO: &str = "KHR_draco_mesh_compression";
pub const INSTANCING: &str = "EXT_mesh_gpu_instancing";
pub const LIGHTS: &str = "KHR_lights_punctual";
pub const LOD: &str = "MSFT_lod";
pub const MESHOPT: [&str; 2] = ["KHR_meshopt_compression", "EXT_meshopt_compression"];
pub const QUANTIZATION: &str = "KHR_mesh_quantization";
pub const VARIANTS: &str = "KHR_materials_variants";
pub const VISIBILITY: &str = "KHR_node_visibility";

/// Extensions whose only indices are of textures, images, accessors and views, in places that
/// saving knows.
const UNDERSTOOD: &[&str] = &[
    DRACO,
    INSTANCING,
    MESHOPT[0],
    MESHOPT[1],
    QUANTIZATION,
    VISIBILITY,
    "EXT_texture_avif",
    "EXT_texture_webp",
    "KHR_materials_anisotropy",
    "KHR_materials_clearcoat",
    "KHR_materials_diffuse_transmission",
    "KHR_materials_dispersion",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_iridescence",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_sheen",
    "KHR_materials_specular",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_materials_volume",
    "KHR_node_hoverability",
    "KHR_node_selectability",
    "KHR_texture_basisu",
    "KHR_texture_transform",
    "MSFT_texture_dds",
];

/// Whether an object that carries the extension can be taken to another file.
pub fn is_understood(name: &str) -> bool {
    UNDERSTOOD.contains(&name)
}

/// Whether every index in the extension is in a place that renumbering knows.
pub fn hides_no_index(name: &str) -> bool {
    is_understood(name) || name == LIGHTS
}

/// The value, or `null` if there is none.
pub fn json_of(raw: Raw<'_>) -> Json<'_> {
    raw.map_or(Json::NULL, Json::from)
}

/// The names in an `extensions` object that are not understood.
pub fn unknown_in(extensions: Raw<'_>) -> Vec<String> {
    let mut extensions = json_of(extensions);
    let names = extensions.entries().iter().map(|entry| entry.key());
    names.filter(|name| !is_understood(name)).map(Into::into).collect()
}

/// Calls `found` with the name and content of every extension anywhere in `json`, extras apart.
pub fn for_each<'a>(json: &mut Json<'a>, mut found: impl FnMut(&str, &mut Json<'a>)) {
    json.visit(&mut |key, value| {
        if key == "extensions" {
            for entry in value.entries() {
                let name = entry.key().into_owned();
                found(&name, &mut entry.value);
            }
        }
        key != "extras"
    });
}

/// Of a value that has not been looked into. Text that cannot spell the key needs no search.
pub fn may_be_in(json: &Json<'_>) -> bool {
    json.text().contains("extensions") || json.text().contains("\\u")
}

pub fn check_understood(json: &mut Json<'_>) -> Result<(), Refusal> {
    let mut result = Ok(());
    for_each(json, |name, _| {
        if !is_understood(name) && result.is_ok() {
            result = Err(Refusal::UnknownExtension(name.into()));
        }
    });
    result
}

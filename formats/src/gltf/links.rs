//! Which elements of a document's arrays refer to which.

use crate::{
    gltf::{
        extension::{self, INSTANCING, LIGHTS, LOD, MESHOPT},
        resource::Kind,
    },
    json::Json,
};

/// The name of an array, and an index into it.
pub type Item = (&'static str, u32);

/// All are at the top of the document, except for `lights`.
pub const ARRAYS: [&str; 14] = [
    "scenes",
    "nodes",
    "skins",
    "animations",
    "cameras",
    "lights",
    "meshes",
    "materials",
    "textures",
    "samplers",
    "images",
    "accessors",
    "bufferViews",
    "buffers",
];

/// The array that an index under a key with this ending is taken to be into.
const KEY_ENDINGS: [(&str, &str); 8] = [
    ("node", "nodes"),
    ("mesh", "meshes"),
    ("skin", "skins"),
    ("camera", "cameras"),
    ("texture", "textures"),
    ("image", "images"),
    ("accessor", "accessors"),
    ("bufferview", "bufferViews"),
];

/// The object that has the array as a member.
pub fn owner_of<'j, 'a>(root: &'j mut Json<'a>, array: &str) -> Option<&'j mut Json<'a>> {
    if array == "lights" { root.find(&["extensions", LIGHTS]) } else { Some(root) }
}

/// Calls `found` with every index that glTF, or an extension that we know, puts in an element.
pub fn for_each<'a>(
    array: &str,
    json: &mut Json<'a>,
    mut found: impl FnMut(&'static str, &mut Json<'a>),
) {
    let mut link = |json: &mut Json<'a>, path: &[&str], array| {
        let Some(value) = json.find(path) else { return };
        if value.as_index().is_some() {
            found(array, value);
        }
        value.values().for_each(|index| found(array, index));
    };
    match array {
        "scenes" => link(json, &["nodes"], "nodes"),
        "nodes" => {
            link(json, &["children"], "nodes");
            link(json, &["mesh"], "meshes");
            link(json, &["skin"], "skins");
            link(json, &["camera"], "cameras");
            link(json, &["extensions", LIGHTS, "light"], "lights");
            link(json, &["extensions", INSTANCING, "attributes"], "accessors");
        }
        "skins" => {
            link(json, &["joints"], "nodes");
            link(json, &["skeleton"], "nodes");
            link(json, &["inverseBindMatrices"], "accessors");
        }
        "animations" => {
            json.each("channels").for_each(|channel| link(channel, &["target", "node"], "nodes"));
            for sampler in json.each("samplers") {
                link(sampler, &["input"], "accessors");
                link(sampler, &["output"], "accessors");
            }
        }
        "accessors" => {
            link(json, &["bufferView"], "bufferViews");
            link(json, &["sparse", "indices", "bufferView"], "bufferViews");
            link(json, &["sparse", "values", "bufferView"], "bufferViews");
        }
        "bufferViews" => {
            link(json, &["buffer"], "buffers");
            MESHOPT.iter().for_each(|name| link(json, &["extensions", name, "buffer"], "buffers"));
        }
        _ => {
            let kinds = [Kind::Mesh, Kind::Material, Kind::Texture, Kind::Image];
            if let Some(kind) = kinds.into_iter().find(|kind| kind.array() == array) {
                kind.for_each_link(json, |kind, index| found(kind.array(), index));
            }
        }
    }
}

/// What [`for_each`] finds.
pub fn known(array: &str, json: &mut Json<'_>) -> Vec<Item> {
    let mut items = Vec::new();
    for_each(array, json, |array, index| {
        items.extend(index.as_index().map(|index| (array, index)))
    });
    items
}

/// What the keys and JSON pointers in an element's other extensions seem to refer to.
pub fn guessed(array: &'static str, json: &mut Json<'_>) -> Vec<Item> {
    let mut items = Vec::new();
    extension::for_each(json, |name, content| {
        if extension::is_understood(name) {
            return;
        }
        content.visit(&mut |key, value| {
            let key = key.to_lowercase();
            let is_named = |&&(one, many): &&(&str, &str)| {
                key.ends_with(one) || key.ends_with(&many.to_lowercase())
            };
            let target = match key.as_str() {
                "ids" if name == LOD => Some(array),
                // Not by ending, since physics has materials of its own.
                "material" | "materials" => Some("materials"),
                _ => KEY_ENDINGS.iter().find(is_named).map(|&(_, array)| array),
            };
            if let Some(target) = target {
                let index = value.as_index().or_else(|| value.get("index")?.as_index());
                items.extend(index.map(|index| (target, index)));
            }
            items.extend(value.as_str().and_then(|text| pointed_at(&text)));
            true
        });
    });
    items
}

fn pointed_at(pointer: &str) -> Option<Item> {
    let in_lights = || pointer.strip_prefix("/extensions/")?.strip_prefix(LIGHTS);
    let mut parts = in_lights().unwrap_or(pointer).strip_prefix('/')?.split('/');
    let name = parts.next()?;
    Some((ARRAYS.into_iter().find(|&array| array == name)?, parts.next()?.parse().ok()?))
}

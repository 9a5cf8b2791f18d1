//! Materials: what the rules need to know of them, and where the rest is to be had.

pub mod look;
pub mod standard;

use std::{path::PathBuf, sync::Arc};

use glam::Vec4;

use self::standard::Standard;
use super::{
    file::{Link, Resource},
    project::Project,
    syntax::Settings,
};
use crate::Refusal;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MaterialId(pub u32);

pub struct Material {
    pub name: Arc<str>,
    pub double_sided: bool,
    /// Whether the colours of vertices tint it.
    pub is_tinted: bool,
    /// Whether its shader gives vertices a height that does not change with time.
    pub displaces: bool,
    /// Why it would look different on an instance of a MultiMesh.
    pub needs_node: Option<&'static str>,
    pub source: Source,
}

pub enum Source {
    Linked(Link),
    /// One of a glTF model, with what Godot makes of it.
    Model {
        model: usize,
        index: u32,
        standard: Result<Standard, Refusal>,
    },
    /// An sRGB colour, and an image.
    Wavefront(Vec4, Option<PathBuf>),
}

impl Material {
    pub fn new(name: &str, source: Source) -> Self {
        Self {
            name: name.into(),
            double_sided: false,
            is_tinted: true,
            displaces: false,
            needs_node: None,
            source,
        }
    }

    /// One that cannot be read is known by its file's name.
    pub fn linked(project: &Project, link: Link) -> Self {
        let mut material = Self::new(&link.stem(), Source::Linked(link.clone()));
        let Ok(resource) = project.open(&link) else {
            return Self { is_tinted: false, ..material };
        };
        let (entry, code) = (resource.entry(), shader_code(project, &resource));
        let code = String::from_iter(code.lines().flat_map(|line| line.split("//").next()));
        let shader = project.linked(&resource, "shader");
        let names = [
            entry.string("resource_name"),
            link.stem(),
            shader.as_ref().map(Link::stem).unwrap_or_default(),
        ];
        material.name = names.into_iter().find(|name| !name.is_empty()).unwrap_or_default().into();
        material.double_sided = entry.count("cull_mode", 0) != 0 || code.contains("cull_disabled");
        material.is_tinted = entry.flag("vertex_color_use_as_albedo", false);
        material.displaces = displaces(&code);
        material.needs_node =
            if entry.count("transparency", 0) == 1 && entry.count("blend_mode", 0) == 0 {
                Some("its material blends by alpha, and a MultiMesh does not sort its instances")
            } else {
                asks_for_node(&code)
                    .then_some("its shader tells nodes apart, which it could not do in a MultiMesh")
            };
        material
    }
}

/// Empty unless it is a ShaderMaterial whose shader is at hand as text.
fn shader_code(project: &Project, material: &Resource) -> String {
    let Some(shader) = project.linked(material, "shader") else { return String::new() };
    match shader.path().filter(|path| crate::disk::has_extension(path, "gdshader")) {
        Some(path) => String::from_utf8_lossy(&project.bytes(path).unwrap_or_default()).into(),
        None => {
            project.open(&shader).map(|it| it.entry().string("code").into()).unwrap_or_default()
        }
    }
}

fn function<'a>(code: &'a str, start: &str) -> &'a str {
    code.split_once(start).and_then(|(_, rest)| rest.split("void ").next()).unwrap_or_default()
}

/// Only in the vertex function is `MODEL_MATRIX` an instance's with every renderer.
fn asks_for_node(code: &str) -> bool {
    ["NODE_POSITION_", "INSTANCE_ID"].iter().any(|word| code.contains(word))
        || function(code, "void fragment").contains("MODEL_MATRIX")
}

/// Wind and waves move vertices too, but with `TIME`.
fn displaces(code: &str) -> bool {
    let vertex = function(code, "void vertex").replace([' ', '\t'], "");
    let assignments =
        ["VERTEX=", "VERTEX+=", "VERTEX.y=", "VERTEX.y+=", "VERTEX.y-=", "VERTEX.xyz"];
    !code.contains("TIME") && assignments.iter().any(|assignment| vertex.contains(assignment))
}

pub fn to_linear(color: Vec4) -> Vec4 {
    let linear = |part: f32| match part {
        ..0.04045 => part / 12.92,
        _ => libm::powf((part + 0.055) / 1.055, 2.4),
    };
    color.truncate().map(linear).extend(color.w)
}

pub fn to_srgb(color: Vec4) -> Vec4 {
    let encoded = |part: f32| match part {
        ..0.003_130_8 => part * 12.92,
        1.0 => part,
        _ => 1.055 * libm::powf(part, 1.0 / 2.4) - 0.055,
    };
    color.truncate().map(encoded).extend(color.w)
}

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
        Self { name: name.into(), double_sided: false, is_tinted: true, displaces: false, source }
    }

    /// One that cannot be read is known by its file's name.
    pub fn linked(project: &Project, link: Link) -> Self {
        let mut material = Self::new(&link.stem(), Source::Linked(link.clone()));
        let Ok(resource) = project.open(&link) else {
            return Self { is_tinted: false, ..material };
        };
        let (entry, code) = (resource.entry(), shader_code(project, &resource));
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

/// Wind and waves move vertices too, but with `TIME`.
fn displaces(code: &str) -> bool {
    let code = String::from_iter(code.lines().map(|line| line.split("//").next().unwrap_or(line)));
    let Some((_, vertex)) = code.split_once("void vertex") else { return false };
    let vertex = vertex.split("void ").next().unwrap_or(vertex).replace([' ', '\t'], "");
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

//! Puts a shader together from the lines that its features need.

use super::{Gpu, TargetFormat};
use crate::{Error, frame::Features};

const FRAME: &str = include_str!("../shaders/frame.wgsl");
const MESH: &str = include_str!("../shaders/mesh.wgsl");
const OUTLINE: &str = include_str!("../shaders/outline.wgsl");

pub(super) fn prelude(format: TargetFormat) -> String {
    kept_lines(FRAME, |name| match name {
        "IDS" => format.is_ids,
        _ => format.needs_encoding(),
    })
}

/// The caller's WGSL comes first, so that errors give its own line numbers.
pub(super) fn mesh(format: TargetFormat, features: Features, own: &str) -> String {
    let is_on = |name: &str| Features::from_name(name).is_some_and(|one| features.contains(one));
    let outline = if features.intersects(Features::HULL | Features::FRINGE) { OUTLINE } else { "" };
    [own, &prelude(format), &kept_lines(MESH, is_on), outline].join("\n")
}

pub(super) fn compile(gpu: &Gpu, wgsl: String) -> wgpu::ShaderModule {
    let source = wgpu::ShaderSource::Wgsl(wgsl.into());
    gpu.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source })
}

/// Fails with what the compiler said of a module, which wgpu's own error leaves out.
pub(super) fn check(module: &wgpu::ShaderModule) -> Result<(), Error> {
    let mut messages = pollster::block_on(module.get_compilation_info()).messages.into_iter();
    let error = messages.find(|it| it.message_type == wgpu::CompilationMessageType::Error);
    error.map_or(Ok(()), |error| Err(Error::Shader(error.message.trim().into())))
}

/// The head of `mesh.wgsl` gives the notation.
fn kept_lines(source: &str, is_on: impl Fn(&str) -> bool) -> String {
    let holds = |term: &str| term[1..].split('|').any(&is_on) == term.starts_with('+');
    let is_kept = |line: &&str| match line.split_once("//") {
        Some((_, terms)) if terms.starts_with(['+', '-']) => terms.split_whitespace().all(holds),
        _ => true,
    };
    source.split_inclusive('\n').filter(is_kept).collect()
}

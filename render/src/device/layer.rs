//! The way for other drawing, such as terrain, to join a frame.

use super::{Gpu, TargetFormat, shader};
use crate::{Error, Settings, View};

/// Draws with pipelines of its own in the renderer's pass: after solid meshes, before blended ones.
///
/// In the id pass it is drawn too, and `output` then gives no id, so it hides what is behind it.
pub trait Layer {
    /// Culls, uploads, and makes any pipeline that it lacks for `context.format`.
    fn prepare(&mut self, context: &LayerContext<'_>) -> Result<(), Error>;

    /// Records its draw calls, and returns how many. Group 0 is bound and must be left so.
    fn draw(&self, pass: &mut wgpu::RenderPass<'_>) -> u32;
}

/// What a [`Layer`] needs to know of a frame.
pub struct LayerContext<'a> {
    /// The device.
    pub gpu: &'a Gpu,
    /// The camera. For precision far from the origin, multiply `view_from_world` with an object's
    /// transform in f64, and let the shader take that on through `frame.clip_from_view`.
    pub view: &'a View,
    /// How the picture is made.
    pub settings: &'a Settings,
    /// What pipelines and shaders depend on; a key to keep them by.
    pub format: TargetFormat,
    /// The layout of group 0, which holds `frame`.
    pub frame_layout: &'a wgpu::BindGroupLayout,
}

impl LayerContext<'_> {
    /// Compiles `wgsl` after `shaders/frame.wgsl`, which declares `frame`, `lit`, `view_direction`,
    /// `view_position`, `face_normal` and `output`. With no light, `lit` changes nothing.
    pub fn shader(&self, wgsl: &str) -> wgpu::ShaderModule {
        shader::compile(self.gpu, shader::prelude(self.format) + wgsl)
    }
}

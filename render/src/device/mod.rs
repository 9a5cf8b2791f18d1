//! All that talks to wgpu.

mod gpu;
mod layer;
mod pipelines;
mod renderer;
mod shader;
mod streams;
mod target;
mod uploads;

pub use gpu::Gpu;
pub use layer::{Layer, LayerContext};
pub use renderer::{Ids, Picture, Renderer};
pub use target::{Target, TargetFormat};

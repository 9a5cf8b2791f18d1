//! All that talks to wgpu.

mod gpu;
mod layer;
mod picture;
mod pipelines;
mod recent;
mod renderer;
mod shader;
mod streams;
mod target;
mod uploads;

pub use gpu::Gpu;
pub use layer::{Layer, LayerContext};
pub use picture::{Ids, Picture};
pub use renderer::Renderer;
pub use target::{Backdrop, Target, TargetFormat};

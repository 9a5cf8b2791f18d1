//! Works out a frame's draw calls. Nothing here touches the device.

mod cull;
mod overlay;
mod plan;
mod style;

pub(crate) use cull::{Batch, batches};
pub(crate) use overlay::overlays;
pub(crate) use plan::{Draw, plan};
pub(crate) use style::{Features, Purpose, Source, State, Uniforms};

/// What is at a pixel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Pick {
    /// The index in [`Scene::objects`](crate::Scene::objects).
    pub object: u32,
    /// The index in [`Object::instances`](crate::Object::instances), or 0 without them.
    pub instance: u32,
}

/// What a frame took.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stats {
    /// Draw calls, those of layers included.
    pub draw_calls: u32,
    /// Objects and instances that were not culled.
    pub copies: u64,
    /// Triangles, over all passes.
    pub triangles: u64,
    /// Vertices that were morphed and skinned, which more passes do not add to.
    pub deformed_vertices: u64,
    /// Shapes and images that were sent to the device, not being there yet.
    pub uploads: u32,
}

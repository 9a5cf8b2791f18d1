#![doc = include_str!("../README.md")]
//!
//! Invariant: no files, worlds or protocol here.

mod animation;
mod color;
mod device;
mod error;
mod frame;
mod material;
mod mesh;
mod pass;
mod scene;
mod settings;
mod shape;
#[cfg(feature = "proptest")]
pub mod strategies;
mod terrain;
mod view;
mod window;

pub use animation::{Channel, Clip, Interpolation, Joint, Property, Skeleton, Value};
pub use color::{linear_from_srgb, srgb_from_linear};
pub use device::{
    Backdrop, Gpu, Ids, Layer, LayerContext, Picture, Renderer, Target, TargetFormat,
};
pub use error::Error;
pub use frame::{Pick, Stats};
pub use glam;
pub use levelwright_geom::camera::Lens;
pub use material::{Alpha, Image, Material, Sampler, Texture, Wrap};
pub use mesh::{Highlight, Lod, Mesh, Overrides, Section, Sphere};
pub use pass::{Bias, Blend, Cull, DepthTest, Outline, OutlineKind, Paint, Pass, Width};
pub use scene::{Collider, Form, Object, Pointer, Pose, Scene};
pub use settings::{DebugPasses, Light, Settings};
pub use shape::{Morph, Part, Shape, Topology, Weights};
pub use terrain::{TerrainArt, TerrainLayer, TerrainStats};
pub use view::View;
pub use wgpu;
pub use window::Window;

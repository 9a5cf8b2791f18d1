//! Multi-pass drawing of skinned, static and instanced meshes on wgpu, with clean outlines.
//!
//! A [`Mesh`] has an ordered list of [`Pass`]es. A [`Scene`] places meshes, and a [`Renderer`] draws
//! it from a [`View`]. Whatever is shared by `Arc` is uploaded once, and freed with its last owner.
//!
//! ```no_run
//! use std::sync::Arc;
//!
//! use levelwright_render::{glam::*, *};
//!
//! let corners = [Vec3::ZERO, Vec3::X, Vec3::Y];
//! let shape = Shape::new(&[Part { positions: &corners, indices: &[0, 1, 2], ..Part::default() }])?;
//! let mut mesh = Mesh::new(shape.into(), vec![Arc::default()]);
//! mesh.passes.push(Pass::outline(Outline::hull(Width::Pixels(2.0)), Vec4::W));
//!
//! let scene = Scene::of(vec![Object::new(mesh.into(), DAffine3::IDENTITY)]);
//! let view = View::framing(&scene.bounds(), DVec3::NEG_Z, DVec3::Y, Some(40.0), [640, 480]);
//! let picture = Renderer::new(Gpu::new()?).picture(&scene, &view, &Settings::default(), &mut [])?;
//! assert_eq!(picture.rgba.len(), 640 * 480);
//! # Ok::<(), Error>(())
//! ```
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

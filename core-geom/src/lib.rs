#![doc = include_str!("../README.md")]
//!
//! Invariant: no plants or files here. Features and thread counts never change a result.
#![no_std]

extern crate alloc;

mod aabb;
mod bounds;
mod box_index;
pub mod camera;
mod ground;
mod mesh;
mod order;
pub mod parallel;
mod point_set;
mod simd;
#[cfg(feature = "proptest")]
pub mod strategies;
mod surface;
mod tree;
pub mod triangle;

pub use aabb::Aabb;
pub use bounds::Bounds;
pub use box_index::BoxIndex;
pub use glam;
pub use ground::{Caster, Ground, Hit, NearTriangle, Neighbourhood, Placement, Probe};
pub use mesh::TriangleMesh;
pub use order::{Keyed, PlaceOrder, Places, SortScratch, for_each_cluster};
pub use point_set::{Extent, PointSet};
pub use simd::prefetch;
pub use surface::{Crossing, Ray, Surface};
pub use tree::BATCH;

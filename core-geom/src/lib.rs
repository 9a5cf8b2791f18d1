//! Geometry for level tools: bounds, cameras, and a ground probe built for millions of short rays.
//!
//! Positions in the world are `f64`; kernels work in `f32` about a local origin, so results do not
//! decay far from the world's origin.
//!
//! ```
//! use levelwright_geom::glam::{DAffine3, DVec3, Vec3};
//! use levelwright_geom::{Ground, Placement, Probe, TriangleMesh};
//!
//! let corners = [Vec3::new(-9.0, 0.0, -9.0), Vec3::new(0.0, 0.0, 9.0), Vec3::new(9.0, 0.0, -9.0)];
//! let floor = TriangleMesh::new(&corners[..], &[[0, 1, 2]][..]);
//! let placement = Placement { surface: 0, transform: DAffine3::IDENTITY, owner: None };
//! let ground = Ground::new(vec![floor], &[placement]);
//!
//! let probes = [Probe::both_ways(DVec3::new(0.0, 2.0, 0.0), Vec3::Y, 10.0)];
//! let hit = ground.nearest(&probes, 0.05, |hit| hit.front).next().unwrap();
//! assert!((hit.distance + 2.0).abs() < 1e-5);
//! ```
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

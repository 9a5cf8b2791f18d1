#![doc = include_str!("../README.md")]
//!
//! Invariant: no files, protocol or rules here.

mod atlas;
mod batch;
mod chunks;
mod class;
mod edit;
mod history;
mod inherited;
mod instances;
mod level;
mod mesh;
mod object;
mod record;
mod shared;
#[cfg(feature = "proptest")]
pub mod strategies;
mod terrain;
mod transform;
mod world;

pub use atlas::Atlas;
pub use batch::Batch;
pub use chunks::Column;
pub use class::{Class, ClassError, Classes, Properties};
pub use edit::{Applied, Edit, EditError};
pub use glam;
pub use history::History;
pub use instances::{Instance, Instances};
pub use level::{Level, LevelId, Space};
pub use mesh::{Geometry, Mesh, MeshId, Sculpt, Section, Unread};
pub use object::{Flags, Object, ObjectId, Place, Target};
pub use record::{Anchor, Record, Seat};
pub use shared::Shared;
pub use transform::Transform;
pub use world::World;

//! Plans which repeated meshes become one instanced batch, and gives each batch a pivot and a name.
//!
//! ```
//! use levelwright_merge::glam::{DAffine3, DVec3};
//! use levelwright_merge::{Component, Settings, plan};
//!
//! let rock = |x| Component::<()>::new("Rock", 7, DAffine3::from_translation(DVec3::new(x, 0.0, 0.0)));
//! let plan = plan(&[rock(1.0), rock(4.0)][..], &Settings::default()).unwrap();
//!
//! assert_eq!(plan.batches[0].name, "Rock_merged");
//! assert_eq!(plan.batches[0].pivot, DVec3::new(2.5, 0.0, 0.0));
//! ```
//!
//! Invariant: no files, clocks or JSON here. Equal scenes give equal plans, on any thread count.
#![no_std]

extern crate alloc;

mod compare;
mod naming;
mod piece;
mod pivot;
mod plan;
mod reason;
mod scene;
mod settings;
mod split;

pub use compare::{Difference, compare};
pub use glam;
pub use levelwright_geom::Bounds;
pub use piece::is_sheared;
pub use plan::{Actor, Batch, Plan, Skipped, Source, plan};
pub use reason::Reason;
pub use scene::{Component, Likeness, Scene};
pub use settings::{ComponentClass, Grouping, Originals, Pivot, Settings, SettingsError, Volume};

#![doc = include_str!("../README.md")]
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
#[cfg(feature = "proptest")]
pub mod strategies;

pub use compare::{Difference, compare};
pub use glam;
pub use levelwright_geom::Bounds;
pub use piece::is_sheared;
pub use plan::{Actor, Batch, Plan, Skipped, Source, plan};
pub use reason::Reason;
pub use scene::{Component, Likeness, Scene};
pub use settings::{ComponentClass, Grouping, Originals, Pivot, Settings, SettingsError, Volume};

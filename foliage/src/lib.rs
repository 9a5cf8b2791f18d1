#![doc = include_str!("../README.md")]
//!
//! Invariant: no files, clocks or JSON here. Equal scenes give equal results on any thread count.
#![no_std]

extern crate alloc;

mod check;
mod column;
mod duplicates;
mod follow;
mod foot;
mod habit;
mod judge;
pub mod names;
pub mod parts;
mod pivot;
mod plant;
mod repair;
mod rule;
mod shape;
mod site;
#[cfg(feature = "proptest")]
pub mod strategies;
mod touch;

pub use check::{Cancelled, Fault, Verdicts, check, check_some};
pub use duplicates::{Copy, SAME_PLACE_M, duplicates};
pub use glam;
pub use habit::{Habit, habit};
pub use judge::{Contact, Footing, Judge};
pub use levelwright_geom as geom;
pub use plant::{Anchor, Plant, Plants, Species, Stance};
pub use repair::{Caveat, Limits, Move, Refusal};
pub use rule::{Rule, Severity};
pub use shape::Shape;
pub use site::{Firmness, Site, Support, Supports};

//! Finds plants that float, sink, stand in the wrong level or repeat, and plans their repair.
//!
//! The caller describes its plants through [`Plants`] and its ground through [`Site`]. [`check`]
//! and [`duplicates`] return faults, and [`Judge::plan`] returns a motion; nothing is changed.
//!
//! ```
//! use levelwright_foliage::{Plant, Rule, Shape, Site, Species, Support, check};
//! use levelwright_geom::glam::{DAffine3, DVec3, Vec3};
//! use levelwright_geom::{Ground, Placement, TriangleMesh};
//!
//! let corners = [Vec3::new(-9.0, 0.0, -9.0), Vec3::new(0.0, 0.0, 9.0), Vec3::new(9.0, 0.0, -9.0)];
//! let floor = TriangleMesh::new(&corners[..], &[[0, 1, 2]][..]);
//! let placement = Placement { surface: 0, transform: DAffine3::IDENTITY, owner: None };
//! let ground = Ground::new(vec![floor], &[placement]);
//! let site = Site::new(&ground, &Support::SOLID);
//!
//! let blade = Shape::new(&[Vec3::ZERO, Vec3::X * 0.1, Vec3::Y], &[[0, 1, 2]]).unwrap();
//! let grass = Species::default();
//! let plants = [0.0, 0.4].map(|height| Plant::new(&blade, &grass, DVec3::Y * height));
//!
//! let faults = check(&site, plants.as_slice(), &|_| true).unwrap().faults;
//! assert_eq!((faults.len(), faults[0].plant, faults[0].rule), (1, 1, Rule::Floating));
//! ```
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
mod touch;

pub use check::{Cancelled, Fault, Verdicts, check, check_some};
pub use duplicates::{Copy, SAME_PLACE_M, duplicates};
pub use habit::{Habit, habit};
pub use judge::{Contact, Footing, Judge};
pub use plant::{Anchor, Plant, Plants, Species, Stance};
pub use repair::{Caveat, Limits, Move, Refusal};
pub use rule::{Rule, Severity};
pub use shape::Shape;
pub use site::{Firmness, Site, Support, Supports};

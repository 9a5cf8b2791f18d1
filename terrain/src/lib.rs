#![doc = include_str!("../README.md")]
//!
//! Invariant: no files here. Features and thread counts never change a result.
#![no_std]

extern crate alloc;

pub mod art;
mod brush;
mod budget;
mod corner;
mod error;
mod grid;
mod index;
mod map;
mod patch;
mod rect;
mod sculpt;
#[cfg(feature = "proptest")]
pub mod strategies;
mod stroke;
mod surface;
mod tile;
mod variation;

pub use brush::Brush;
pub use corner::Corner;
pub use error::Error;
pub use glam;
pub use index::{IndexTexture, Pattern};
pub use map::{Layout, Settings, Terrain};
pub use patch::{Change, Patch};
pub use rect::{Rect, Spot};
pub use stroke::{Action, Paint};
pub use tile::{Layer, Tile};
pub use variation::{VARIATION_WEIGHTS, roll};

//! Tile terrain as in Warcraft III: each corner of a grid holds a texture and a height, and each
//! tile's layers and masks follow from its four corners.
//!
//! ```
//! use levelwright_terrain::glam::DVec2;
//! use levelwright_terrain::{Action, Brush, IndexTexture, Layout, Settings, Spot, Terrain};
//!
//! let mut map = Terrain::new(Layout::centred(64, 64), Settings::new(["dirt", "grass"]))?;
//! let mut index = IndexTexture::new(&map);
//!
//! let undo = map.stroke(&Brush::point(DVec2::new(10.0, 10.0)), &Action::paint(1))?;
//! index.update(&map, undo.dirty(&map));
//! assert_eq!(map.tile(Spot::new(10, 10)).layers()[1].mask, 2);
//!
//! map.apply(undo)?;
//! assert_eq!(map.tile(Spot::new(10, 10)).layers().len(), 1);
//! # Ok::<(), levelwright_terrain::Error>(())
//! ```
//!
//! X runs east, Y north and Z up. Grid coordinates count tiles from the south-west corner.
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

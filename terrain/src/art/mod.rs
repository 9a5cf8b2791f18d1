//! What terrain looks like: each texture's tiles, the atlas that holds them, and a picture of a map.
//!
//! The middle of a cell's outermost texels lies on the tile's edge. So a sample never leaves its
//! cell, and two tiles whose outermost texels agree meet without a seam at any magnification.

mod atlas;
mod bake;
mod generate;
mod image;
mod material;
mod noise;
mod sheet;

pub use atlas::Atlas;
pub use bake::bake;
pub use image::{Encoding, Image};
pub use sheet::Sheet;

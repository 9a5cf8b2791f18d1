#![doc = include_str!("../README.md")]
//!
//! Invariant: no rules, protocol or rendering here. What is not understood keeps its bytes.

mod batching;
mod cook;
mod disk;
mod error;
mod files;
mod format;
mod gltf;
mod godot;
mod json;
pub mod look;
mod map;
pub mod mirror;
mod open;
mod picture;
mod save;
mod snapshot;
#[cfg(feature = "proptest")]
pub mod strategies;
mod t3d;
mod text;

pub use batching::{Abilities, Batching, Carrier, Nature, speaks_of_traits};
pub use disk::Confinement;
pub use error::{ReadError, Refusal, WriteError};
pub use files::Files;
pub use format::level_file;
pub use godot::classes as scene_classes;
pub use levelwright_world as world;
pub use map::{Export, is_map_folder_or_archive};
pub use open::{OpenOptions, STANDARD_STREAM};
pub use picture::Picture;
pub use t3d::{MOST_BYTES as MOST_T3D_BYTES, Original, Paste};
pub use text::{NodeSpan, TextEdits};

const _: () = assert!(cfg!(target_endian = "little"), "file data is used without swapping bytes");

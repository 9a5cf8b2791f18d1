//! Geometry for level tools.
#![no_std]

mod bounds;

pub use bounds::Bounds;

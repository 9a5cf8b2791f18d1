//! Levelwright's operations, and the fronts that serve them.
//!
//! [`ops`] joins the library crates, once per operation. [`cli`] is a thin front on it.
//!
//! Invariant: no file format's syntax here.

pub mod cli;
pub mod ops;

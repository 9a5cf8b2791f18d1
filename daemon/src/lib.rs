//! Levelwright's operations, and the fronts that serve them.
//!
//! [`ops`] joins the library crates, once per operation. [`cli`], [`rpc`] and [`view`] are thin
//! fronts on it.
//!
//! Invariant: no file format's syntax here.

pub mod cli;
pub mod ops;
pub mod rpc;
pub mod view;

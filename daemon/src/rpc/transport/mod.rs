//! Moves messages between this process and one client.

pub mod frame;
pub mod listen;
pub mod message;
pub mod outbox;
mod token;
mod web;

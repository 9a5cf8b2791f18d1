//! Warcraft's maps and our own, read and patched.

mod corpus;
mod fixture;
mod native;
mod warcraft;

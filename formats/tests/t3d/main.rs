//! Unreal's level text, read and patched.

mod fixture;
mod patching;
mod properties;
mod reading;

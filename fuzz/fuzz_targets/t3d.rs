//! Unreal's level text.
#![no_main]

use levelwright_fuzz::exercise;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| exercise(&[("level.t3d", bytes)]));

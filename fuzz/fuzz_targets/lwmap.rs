//! Our own terrain files.
#![no_main]

use levelwright_fuzz::exercise;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| exercise(&[("level.lwmap", bytes)]));

//! Godot scenes.
#![no_main]

use levelwright_fuzz::exercise;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| exercise(&[(
    "level.tscn",
    &[b"[gd_scene ", bytes].concat()
)]));

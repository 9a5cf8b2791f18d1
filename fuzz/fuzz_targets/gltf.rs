//! .gltf and .glb files, and the JSON in them.
#![no_main]

use levelwright_fuzz::exercise;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| exercise(&[("level.gltf", bytes)]));

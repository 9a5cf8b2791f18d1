//! The terrain of a Warcraft III map, and from the signature `W3do` on its doodads.
#![no_main]

use levelwright_fuzz::exercise;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let doodads = bytes.windows(4).position(|it| it == b"W3do");
    let (terrain, doodads) = bytes.split_at(doodads.unwrap_or(bytes.len()));
    let files = [("war3map.w3e", terrain), ("war3map.doo", doodads)];
    exercise(&files[..if doodads.is_empty() { 1 } else { 2 }])
});

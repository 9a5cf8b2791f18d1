//! The frames of LSP's base protocol: how a stream arrives in pieces must not matter.
#![no_main]

// By its path, since the daemon would bring a graphics stack with it.
#[allow(dead_code)]
#[path = "../../daemon/src/rpc/transport/frame.rs"]
mod frame;

use std::io::BufReader;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let whole = Vec::from_iter(frame::Frames::new(bytes, 64));
    assert!(whole.iter().flatten().all(|body| body.len() <= 64));
    assert_eq!(whole, Vec::from_iter(frame::Frames::new(BufReader::with_capacity(3, bytes), 64)));
});

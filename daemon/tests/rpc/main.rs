//! `levelwright serve` as editors meet it: the real binary, over its streams and its socket.

mod client;
mod disk;
mod documents;
#[path = "../it/fixture.rs"]
#[expect(dead_code, reason = "the tests of the command use the rest")]
mod fixture;
mod levels;
mod listening;
mod merging;
mod mirrors;
mod peers;
mod pictures;
mod plugins;
mod protocol;
mod published;
mod scenes;
mod worlds;

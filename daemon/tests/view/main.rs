//! `levelwright view`: its door, the methods that its page calls, and the page in a real browser.

mod browser;
#[path = "../rpc/client.rs"]
#[expect(dead_code, reason = "the tests of the server use the rest")]
mod client;
mod door;
#[path = "../it/fixture.rs"]
#[expect(dead_code, reason = "the tests of foliage use the rest")]
mod fixture;
mod frames;
mod levels;
mod lists;

//! Tile terrain as its users meet it: through the command and through the server.

#[path = "../rpc/client.rs"]
#[expect(dead_code, reason = "the tests of the server use the rest")]
mod client;
mod command;
mod corpus;
#[path = "../it/fixture.rs"]
#[expect(dead_code, reason = "the tests of foliage use the rest")]
mod fixture;
mod methods;
mod pictures;
mod products;

use fixture::Folder;

/// Eight tiles a side from 0,0. East of x = 640 lie a pond in the south, a ramp and then a cliff.
const MAP: &str = "levelwright-map 1\ntiles 8 8\norigin 0 0\ntile-size 128\nmetres-per-unit 0.015625\nbudget 4\n\
    border locked\nseed 0\npalette dirt\npalette grass\npalette rock\n\
    height 0: 0*6 -800*3\nheight 1: 0*6 -800*3\ncliff 7: 242*7 243*2\nflags 0: 0*6 4*3\nflags 1: 0*6 4*3\nflags 4: 0*7 1\n\
    doodad 128 128 0 0 1 1 1 seated Oak\ndoodad 200 150 0 1 1 1 0.5 seated Oak\ndoodad 200 150 0 1 1 1 0.5 seated Oak\n\
    doodad 0 1024 0 0 1 1 1 seated Oak\ndoodad 140 140 77 0 1 1 1 fixed Lamp\ndoodad 900 64 -89.6 0 1 1 1 seated Lily\n\
    doodad 900 520 40 0 1 1 1 seated Post\ndoodad 900 850 5 0 1 1 1 seated Post\n";

fn with_map() -> Folder {
    let folder = Folder::new();
    folder.write("a.lwmap", MAP);
    folder
}

//! Small maps, written here byte by byte from the format's description.

use std::{
    fs,
    path::{Path, PathBuf},
};

use glam::DVec2;
use levelwright_formats::Files;
use levelwright_terrain::{Action, Brush, Terrain};
use levelwright_world::{Edit, ObjectId, World};

pub const TERRAIN: ObjectId = ObjectId(0);
pub const W3E_HEADER: usize = 53;

/// Four tiles a side, with every bit that has no meaning set.
pub fn w3e(version: u8) -> Vec<u8> {
    let mut bytes = [
        b"W3E!",
        &[version, 0, 0, 0][..],
        b"L\0\0\0\0\x03\0\0\0LdrtLgrsLrok\x01\0\0\0CLdi\x05\0\0\0\x05\0\0\0",
    ]
    .concat();
    bytes.extend([-256f32, -128.0].map(f32::to_le_bytes).as_flattened());
    for at in 0..25 {
        bytes.extend([4 * at, 0x20, 0, 0xA0, 0]);
        bytes.extend((version == 12).then_some(0xFC));
        bytes.extend([0xA0 | (at % 18), 0xF2]);
    }
    bytes
}

/// Two trees, of which the first drops an item, and a fixed rock between them.
pub fn doo(version: u8, has_skins: bool) -> Vec<u8> {
    let mut bytes = [b"W3do", &[version, 0, 0, 0, 11, 0, 0, 0, 3, 0, 0, 0][..]].concat();
    for (id, (kind, x, flags)) in
        (7u32..).zip([(b"LTlt", -128f32, 2), (b"LRrk", 0.0, 6), (b"LTlt", 128.0, 2)])
    {
        bytes.extend(kind.iter().chain(&[1, 0, 0, 0]));
        bytes.extend([x, 0.0, 6.0, -1.0, 1.0, 1.0, 1.5].map(f32::to_le_bytes).as_flattened());
        bytes.extend(kind.iter().filter(|_| has_skins).chain(&[flags, 100]));
        match (version, id) {
            (7, _) => {}
            (_, 7) => bytes.extend(b"\xff\xff\xff\xff\x01\0\0\0\x01\0\0\0ratf\x64\0\0\0"),
            _ => bytes.extend(b"\xff\xff\xff\xff\0\0\0\0"),
        }
        bytes.extend(id.to_le_bytes());
    }
    bytes.extend(b"\0\0\0\0\x01\0\0\0YCx1\0\0\0\0\x01\0\0\0\x02\0\0\0");
    bytes
}

/// The folder `map` under `root`, with a script too.
pub fn folder(root: &Path) -> PathBuf {
    let map = root.join("map");
    fs::create_dir_all(map.join("scripts")).unwrap();
    fs::write(map.join("war3map.w3e"), w3e(11)).unwrap();
    fs::write(map.join("war3map.doo"), doo(8, true)).unwrap();
    fs::write(map.join("scripts/war3map.j"), "main").unwrap();
    map
}

pub fn open(path: &Path) -> (World, Files) {
    Files::open(&[path.into()]).unwrap()
}

pub fn terrain(world: &World) -> &Terrain {
    world.terrain(TERRAIN).unwrap()
}

pub fn stroke(world: &World, x: f64, y: f64, action: Action) -> Edit {
    Edit::Terrain(
        TERRAIN,
        terrain(world).plan(&Brush::point(DVec2::new(x, y)), &action).unwrap().into(),
    )
}

/// Returns the inverse.
pub fn edit(world: &mut World, files: &Files, edit: impl FnOnce(&World) -> Edit) -> Edit {
    let edit = edit(world);
    assert_eq!(files.refusal(world, &edit), None);
    world.apply(edit).unwrap().inverse
}

pub fn differing(old: &[u8], new: &[u8]) -> Vec<usize> {
    assert_eq!(old.len(), new.len());
    (0..old.len()).filter(|&at| old[at] != new[at]).collect()
}

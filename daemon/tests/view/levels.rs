//! The levels that these tests share.

use glam::Vec3;
use levelwright_bench::shapes::Shape;
use serde_json::json;

use crate::fixture::{Folder, Level};

/// Object 0 is the floor, 1 a seated `Pine`, 2 a `Fir` that floats, and of the
/// instances of 3 two float and one is buried.
pub fn grove() -> Level {
    let mut level = Level::default();
    level.add("Terrain", &Shape::floor(20.0), Vec3::ZERO);
    level.pine("Pine", [0.0, 0.0, 0.0]);
    level.pine("Fir", [5.0, 0.5, 0.0]);
    let faulty = [[-5.0, 1.0, 0.0], [-5.0, 3.0, 4.0], [0.0, -4.0, 6.0]];
    let seated = [-6.0, -2.0, 2.0, 6.0].map(|x| [x, 0.0, -8.0]);
    level.pines("Aspens", &[&faulty[..], &seated].concat());
    level
}

/// With object 4, a box that the animation `Slide` takes from behind the pine to before it.
pub fn stage() -> Level {
    let mut level = grove();
    let node = level.add("Crate", &Shape::cuboid(Vec3::ZERO, Vec3::ONE), [-2.0, 0.0, -3.0]);
    let input = level.gltf.accessor(&[0f32, 2.0], "SCALAR", 5126);
    let output = level.gltf.accessor(&[[-2f32, 0.0, -3.0], [2.0, 0.0, 3.0]], "VEC3", 5126);
    let channel = json!({"sampler": 0, "target": {"node": node, "path": "translation"}});
    let samplers = [json!({"input": input, "output": output})];
    level
        .gltf
        .push("animations", json!({"name": "Slide", "channels": [channel], "samplers": samplers}));
    level
}

/// `isle.lwmap`: level ground of 32 tiles a side round the origin, with an oak on every fourth corner.
pub fn isle() -> Folder {
    let folder = Folder::new();
    assert_eq!(
        folder.run("terrain new -o isle.lwmap --size 32x32 --textures dirt,grass,rock").status,
        0
    );
    let places = (-3..=3).flat_map(|x| (-3..=3).map(move |y| (x * 512, y * 512)));
    let oaks =
        String::from_iter(places.map(|(x, y)| format!("doodad {x} {y} 0 0 1 1 1 seated Oak\n")));
    folder.write("isle.lwmap", [folder.read("isle.lwmap"), oaks.into()].concat());
    folder
}

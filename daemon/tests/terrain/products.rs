//! Pictures and meshes, in and out.

use levelwright_formats::{Confinement, Picture};
use levelwright_terrain::art::Image;
use serde_json::{Value, json};

use crate::{fixture::Folder, with_map};

pub fn image(folder: &Folder, name: &str) -> Image {
    Picture::read(&folder.path(name), &Confinement::default()).unwrap().to_image()
}

pub fn write_plain(folder: &Folder, name: &str, size: [u32; 2], pixel: [u8; 4]) {
    folder.write(name, Picture::encode(size, &vec![pixel; (size[0] * size[1]) as usize]).unwrap());
}

#[test]
fn a_bake_holds_the_index_with_north_at_the_top_and_the_users_art() {
    let folder = with_map();
    folder.report("terrain set a.lwmap --budget 2 --in-place");
    folder.report("terrain paint a.lwmap --texture rock --at 1,7 --grid --in-place");
    write_plain(&folder, "art/DIRT.PNG", [64, 32], [200, 0, 0, 255]);
    write_plain(&folder, "art/rock.tiling.png", [5, 5], [0, 0, 200, 255]);
    write_plain(&folder, "art/rock.normal.png", [5, 5], [9, 128, 200, 255]);
    let baked = folder.report("terrain bake a.lwmap -o out --tileset art --cell 16");
    assert_eq!(baked["generated"], json!(["grass"]));

    let index = image(&folder, "out/index.png");
    assert_eq!(index.size(), [8, 8]);
    let tops = [(0, 0), (1, 0), (0, 1), (1, 1), (2, 2)].map(|(x, y)| index.get(x, y)[2..].to_vec());
    assert_eq!(tops, [[4, 1], [4, 2], [4, 4], [4, 8], [255, 255]]);
    let colour = image(&folder, "out/colour.png");
    assert_eq!([colour.get(16, 16), colour.get(64, 64)], [[0, 0, 200, 255], [200, 0, 0, 255]]);
    let normal = image(&folder, "out/normal.png");
    assert_eq!([normal.get(0, 0), normal.get(0, 128)], [[128, 128, 255, 255], [9, 128, 200, 255]]);
    assert_eq!(normal.size(), image(&folder, "out/atlas.png").size());
    assert!(!folder.path("out/roughness.png").exists());

    write_plain(&folder, "art/grass.png", [30, 20], [0; 4]);
    folder.run("terrain bake a.lwmap -o out --tileset art").assert_fails(&["grass.png", "30x20"]);
    folder.run("terrain bake a.lwmap -o out --tileset out").assert_fails(&["no art", "dirt.png"]);
}

#[test]
fn a_heightmap_is_stretched_over_the_map_and_a_baked_one_comes_back_exactly() {
    let folder = Folder::new();
    ["a", "b"].iter().for_each(|name| {
        _ = folder.report(&format!("terrain new -o {name}.lwmap --size 4x2 --textures sand"))
    });
    folder.write("ramp.png", Picture::encode([2, 2], &[[255; 4], [0; 4], [0; 4], [0; 4]]).unwrap());
    folder.report("terrain heightmap a.lwmap --image ramp.png --low -8 --high 24 --in-place");
    let text = String::from_utf8(folder.read("a.lwmap")).unwrap();
    assert!(
        text.ends_with("height 0: -32*5\nheight 1: 32 16 0 -16 -32\nheight 2: 96 64 32 0 -32\n"),
        "{text}"
    );

    folder.report("terrain bake a.lwmap -o out --cell 8");
    let heights =
        &serde_json::from_slice::<Value>(&folder.read("out/terrain.json")).unwrap()["heights"];
    folder.report(&format!(
        "terrain heightmap b.lwmap --image out/height.png --low {} --high {} --in-place",
        heights[0], heights[1]
    ));
    assert_eq!(folder.read("b.lwmap"), text.as_bytes());
}

#[test]
fn the_exported_mesh_is_in_metres_with_y_up_and_faces_the_sky() {
    let folder = with_map();
    folder.report("terrain export a.lwmap -o a.glb --cell 8");
    let world = folder.world("a.glb");
    let mesh = world.mesh(levelwright_world::MeshId(0)).unwrap();
    assert_eq!(
        [mesh.bounds.min.to_array(), mesh.bounds.max.to_array()],
        [[0.0, -3.125, -16.0], [16.0, 2.0, 0.0]]
    );
    let geometry = mesh.geometry.as_ref().unwrap();
    assert_eq!(geometry.triangles.len(), 128);
    for [a, b, c] in
        geometry.triangles.iter().map(|corners| corners.map(|at| geometry.positions[at as usize]))
    {
        assert!((b - a).cross(c - a).y > 0.0);
    }
}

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

#[test]
fn a_baked_heightmap_changes_nothing_on_a_map_with_cliffs() {
    let (folder, before) = (with_map(), crate::MAP);
    folder.report("terrain bake a.lwmap -o out --cell 8");
    let facts: Value = serde_json::from_slice(&folder.read("out/terrain.json")).unwrap();
    let (low, high) = (&facts["heights"][0], &facts["heights"][1]);
    folder.report(&format!(
        "terrain heightmap a.lwmap --image out/height.png --low {low} --high {high} --in-place"
    ));
    assert_eq!(folder.read("a.lwmap"), before.as_bytes());
}

#[test]
fn doodads_on_cliffs_follow_and_are_found_when_far_from_any_part_of_them() {
    let folder = with_map();
    let raise = "terrain raise a.lwmap --brush all --amount 1000";
    folder.report(&format!("{raise} -o left.lwmap"));
    assert_eq!(folder.report("check left.lwmap --object Post")["summary"]["findings"], 2);
    folder.report(&format!("{raise} --follow -o followed.lwmap"));
    let text = String::from_utf8(folder.read("followed.lwmap")).unwrap();
    assert!(
        text.contains("doodad 900 520 1040 ") && text.contains("doodad 900 850 1005 "),
        "{text}"
    );
}

#[test]
fn a_warcraft_terrain_keeps_its_tileset_and_cliffs_on_its_way_through_our_file() {
    let folder = Folder::new();
    folder.report("terrain new -o new.w3e --size 32x32");
    let mut bytes = folder.read("new.w3e");
    let cliffs = bytes.windows(8).position(|it| it == b"CLdiCLgr").unwrap();
    bytes[8] = b'A';
    bytes[cliffs..cliffs + 8].copy_from_slice(b"CAgrCAdi");
    folder.write("a.w3e", &bytes);
    folder.report("terrain export a.w3e -o a.lwmap");
    folder.report("terrain set a.lwmap --border locked --in-place");
    folder.report("terrain export a.lwmap -o b.w3e");
    assert!(folder.read("b.w3e") == bytes);
    folder.run("terrain export a.lwmap -o a.obj").assert_fails(&[".lwmap, .w3e or .glb"]);
}

#[test]
fn a_plain_square_image_is_a_texture_that_tiles_and_normals_need_no_colours() {
    let folder = with_map();
    write_plain(&folder, "plain/grass.png", [32, 32], [0, 200, 0, 255]);
    write_plain(&folder, "named/grass.tiling.png", [32, 32], [0, 200, 0, 255]);
    write_plain(&folder, "bumps/grass.normal.png", [32, 32], [9, 128, 200, 255]);
    for art in ["plain", "named", "bumps"] {
        folder.report(&format!("terrain bake a.lwmap -o {art}-out --tileset {art} --cell 8"));
    }
    assert!(folder.read("plain-out/atlas.png") == folder.read("named-out/atlas.png"));
    assert!(folder.path("bumps-out/normal.png").exists());
    folder.run("render a.lwmap --tileset plain -o plain/grass.png").assert_fails(&["tileset"]);
}

//! `world/render`, as a viewer calls it.

use base64::{Engine, prelude::BASE64_STANDARD};
use glam::Vec3;
use levelwright::ops::Data;
use levelwright_bench::{gltf::Pose, shapes::Shape};
use levelwright_formats::look::Pixels;
use serde_json::{Value, json};

use crate::{
    client::{Client, World, code},
    fixture::{Folder, Level},
};

fn cube() -> Shape {
    Shape::cuboid(-Vec3::ONE, Vec3::ONE)
}

/// Red cubes: object 0 in the middle, and object 1 with an instance at the top.
fn opened() -> (Folder, Client, World) {
    let mut level = Level::default();
    let material = level.gltf.material("Brick", [1.0, 0.0, 0.0], false);
    let mesh = level.gltf.mesh("Cube", &[(&cube(), material)]);
    level.gltf.node(json!({"name": "Middle", "mesh": mesh}));
    level.gltf.instances("Top", mesh, &[Pose::at(Vec3::Y * 4.0)]);
    let folder = Folder::with(&level);
    let mut client = Client::start(&folder);
    let world = client.open("level.glb");
    (folder, client, world)
}

/// Five by five pixels, each the size of a cube.
fn view(more: Value) -> Value {
    let mut params = json!({
        "size": "5x5", "eye": [0, 0, 50], "target": [0, 0, 0], "orthoWidth": 10,
        "unlit": true, "antialias": false, "background": "000000",
    });
    params.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    params
}

fn bytes(report: &Value) -> Vec<u8> {
    BASE64_STANDARD.decode(report["image"].as_str().unwrap()).unwrap()
}

/// The rows, with `#` for red, and how many uploads they took.
fn sketch(client: &mut Client, world: &World) -> (String, u64) {
    let report = client.call("world/render", world.with(view(json!({"encoding": "rgba"}))));
    let mark = |pixel: &[u8]| if pixel == [255, 0, 0, 255] { '#' } else { '.' };
    let rows = Vec::from_iter(
        bytes(&report).chunks(20).map(|row| String::from_iter(row.chunks(4).map(mark))),
    );
    (rows.join(" "), report["summary"]["uploads"].as_u64().unwrap())
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_picture_shows_every_edit_and_uploads_only_what_changed() {
    let (_folder, mut client, world) = opened();
    assert_eq!(sketch(&mut client, &world), ("..#.. ..... ..#.. ..... .....".into(), 1));
    let wide = Vec::from_iter(cube().positions.iter().map(|at| at.with_x(at.x * 2.0 + 1.0)));
    let pushed = json!({"op": "addMesh", "material": "Brick", "positions": Data::of(&cube().positions), "indices": Data::of(&cube().triangles)});
    let instances = json!({"translations": Data::of(&[Vec3::new(-4.0, 4.0, 0.0)])});
    for (edits, expected, uploads) in [
        (
            json!([{"op": "move", "id": "0", "transform": {"translation": [-4, 0, 0]}}]),
            "..#.. ..... #.... ..... .....",
            0,
        ),
        (
            json!([{"op": "addInstances", "id": "1", "instances": instances}]),
            "#.#.. ..... #.... ..... .....",
            0,
        ),
        (json!([{"op": "remove", "id": "1:0"}]), "#.... ..... #.... ..... .....", 0),
        (
            json!([{"op": "setVertices", "mesh": "0", "positions": Data::of(&wide)}]),
            "##... ..... ##... ..... .....",
            1,
        ),
        (
            json!([pushed, {"op": "add", "mesh": "$0", "transform": {"translation": [4, -4, 0]}}]),
            "##... ..... ##... ..... ....#",
            1,
        ),
    ] {
        client.call("world/edit", world.with(json!({"edits": edits})));
        assert_eq!(sketch(&mut client, &world), (expected.into(), uploads), "{edits}");
    }
    let picked = client
        .call("world/render", world.with(view(json!({"encoding": "none", "pick": [[1, 0]]}))));
    assert_eq!((&picked["picks"][0]["id"], &picked["image"]), (&json!("1:1"), &Value::Null));
    (0..2).for_each(|_| _ = client.call("world/undo", world.alone()));
    assert_eq!(sketch(&mut client, &world).0, "#.... ..... #.... ..... .....");
}

#[test]
#[ignore = "needs a graphics adapter"]
fn the_method_draws_what_the_command_does() {
    let (folder, mut client, world) = opened();
    let mut printed = folder.report("render level.glb -o a.png --size 64x48 --outline 2");
    let file = folder.read("a.png");
    let sent = client.call(
        "world/render",
        world.with(json!({"size": "64x48", "outline": 2, "output": "a.png"})),
    );
    assert_eq!((sent, folder.read("a.png")), (printed.take(), file.clone()));
    let sent = client
        .call("world/render", world.with(json!({"size": "64x48", "passes": [{"outline": 2}]})));
    assert_eq!(Pixels::decode(&bytes(&sent)), Pixels::decode(&file));
    let broken = json!({"passes": [{"shader": "fn shade("}]});
    assert_eq!(client.refusal("world/render", world.with(broken)), code::INVALID_PARAMS);
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_slow_picture_does_not_hold_up_edits() {
    let (_folder, mut client, world) = opened();
    let picture =
        client.send("world/render", world.with(json!({"size": "2000x2000", "output": "big.png"})));
    let edit = client.send("world/edit", world.moving("0", [1.0; 3]));
    let first = client.take(|message| message["id"] == picture || message["id"] == edit);
    assert_eq!(first["id"], edit);
    assert!(client.result(picture)["revision"].as_u64() < first["result"]["revision"].as_u64());
}

#[test]
fn a_picture_stays_within_the_folders_of_the_client() {
    let folder = Folder::new();
    folder.write("inside/level.glb", Level::flat().gltf.glb());
    let mut client =
        Client::spawn(&folder, "--root inside").initialized(json!({"capabilities": {}}));
    let world = client.open("inside/level.glb");
    assert_eq!(
        client.refusal("world/render", world.with(json!({"output": "a.png"}))),
        code::FORBIDDEN
    );
}

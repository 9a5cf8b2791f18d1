//! Changes that other programs make on disk.

use glam::Vec3;
use levelwright_bench::shapes::Shape;
use serde_json::json;

use crate::{
    client::{Client, World, code},
    fixture::{Folder, Level, NOTHING},
    levels::{Document, findings, grove, replace, write_gltf},
};

const ONLY_PINES: &str = "foliage = [\"Pine\"]\nground = [\"Terrain\"]";

fn subscribed(folder: &Folder, level: &str) -> (Client, World) {
    let mut client = Client::start(folder);
    let world = client.open(level);
    client.call("world/subscribe", world.alone());
    (client, world)
}

fn seated_grove() -> Level {
    let mut level = grove();
    level.node(2)["translation"] = json!([5, 0, 0]);
    level
}

#[test]
fn a_clean_world_follows_its_level() {
    let folder = Folder::with(&grove());
    let (mut client, world) = subscribed(&folder, "level.glb");
    client.call("world/declareClass", world.with(json!({"name": "Marker"})));
    replace(&folder, "level.glb", "half written");
    assert_eq!(client.notification("world/didChangeOnDisk")["reloaded"], false);
    replace(&folder, "level.glb", seated_grove().gltf.glb());
    let reloaded = json!({"world": world.0, "revision": 2, "reloaded": true, "reason": null});
    assert_eq!(client.notification("world/didChangeOnDisk"), reloaded);
    let changes = client.take(|message| {
        message["method"] == "foliage/didChange" && message["params"]["revision"] == 2
    });
    assert_eq!(changes["params"]["removed"], json!([{"id": "2", "rule": "foliage/floating"}]));
    assert_eq!(client.call("world/query", world.with(json!({"isA": "Marker"})))["total"], 0);
}

#[test]
fn a_world_follows_a_configuration_that_appears_above_it() {
    let folder = Folder::new();
    folder.write("maps/level.glb", grove().gltf.glb());
    let (mut client, world) = subscribed(&folder, "maps/level.glb");
    replace(&folder, "levelwright.toml", ONLY_PINES);
    assert_eq!(client.notification("world/didChangeOnDisk")["reloaded"], true);
    assert_eq!(findings(&mut client, &world), NOTHING);
}

#[test]
fn a_world_with_edits_is_told_and_left_alone_and_does_not_overwrite() {
    for saves_a_copy in [false, true] {
        let folder = Folder::with(&grove());
        let (mut client, world) = subscribed(&folder, "level.glb");
        client.call("world/edit", world.moving("1", [0.0, 1.0, 0.0]));
        let copy = world.with(json!({"paths": ["copy.glb"]}));
        if saves_a_copy {
            client.call("world/save", copy.clone());
        }
        let theirs = seated_grove().gltf.glb();
        replace(&folder, "level.glb", &theirs);
        assert_eq!(client.notification("world/didChangeOnDisk")["reloaded"], false);
        assert_eq!(findings(&mut client, &world), ["floating Pine", "floating Fir"]);
        assert_eq!(client.refusal("world/save", world.alone()), code::CONFLICT);
        assert!(folder.read("level.glb") == theirs);
        client.call("world/save", copy);
    }
}

#[test]
fn a_world_does_not_take_its_own_save_for_a_change() {
    let folder = Folder::with(&grove());
    let (mut client, world) = subscribed(&folder, "level.glb");
    client.call("foliage/fix", world.alone());
    client.call("world/save", world.alone());
    client.notify("workspace/didChangeWatchedFiles", json!({"changes": []}));
    let info = client.call("world/info", world.alone());
    assert_eq!((&info["revision"], &info["undo"]), (&json!(1), &json!(1)));
}

#[test]
fn a_document_follows_its_buffer_and_its_configuration() {
    let folder = Folder::new();
    let text = write_gltf(&folder, "maps/level", &grove());
    let mut client = Client::start(&folder);
    let document = Document::open(&mut client, &folder, "maps/level.gltf", &text);
    document.await_codes(&mut client, &["foliage/floating"]);

    let mut sunken = Level::default();
    sunken.add("Terrain", &Shape::floor(100.0).moved(Vec3::NEG_Y), Vec3::ZERO);
    ["Pine", "Fir"].into_iter().for_each(|name| _ = sunken.pine(name, Vec3::ZERO));
    replace(&folder, "maps/level.bin", sunken.gltf.gltf("").1);
    document.await_codes(&mut client, &["foliage/floating"; 2]);

    replace(&folder, "levelwright.toml", "foliage = 7");
    document.await_codes(&mut client, &["level/unread"]);
    client.unread.clear();
    replace(&folder, "levelwright.toml", ONLY_PINES);
    document.await_codes(&mut client, &["foliage/floating"]);
}

#[test]
fn a_document_notices_the_buffer_that_it_lacked() {
    let (folder, level) = (Folder::new(), grove());
    let (text, buffer) = level.gltf.gltf("data/level.bin");
    let mut client = Client::start(&folder);
    let document = Document::open(&mut client, &folder, "level.gltf", &text);
    document.await_codes(&mut client, &["level/unread"]);
    folder.write("data/level.bin", buffer);
    document.await_codes(&mut client, &["foliage/floating"]);
}

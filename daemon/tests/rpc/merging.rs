//! Merging from an editor.

use glam::Vec3;
use levelwright_bench::shapes::Shape;
use serde_json::json;

use crate::{
    client::{Client, World, code},
    fixture::{Folder, Level, brief},
    levels::{Document, write_gltf},
};

/// Ten crates and ten posts.
fn yard() -> Level {
    let mut level = Level::default();
    for (name, height) in [("Crate", 1.0), ("Post", 3.0)] {
        let shape = Shape::cuboid(Vec3::ZERO, Vec3::new(1.0, height, 1.0));
        (0..10).for_each(|at| {
            _ = level.add(&format!("{name}{at}"), &shape, [2.0 * at as f32, 0.0, height])
        });
    }
    level
}

#[test]
fn a_merge_is_one_step_that_subscribers_hear_of() {
    let folder = Folder::with(&yard());
    let mut client = Client::start(&folder);
    let world = client.open("level.glb");
    let hints = ["repeated-mesh Crate0 (hint)", "repeated-mesh Post0 (hint)"];
    assert_eq!(brief(&client.call("world/subscribe", world.alone())["findings"]), hints);
    assert_eq!(
        client.refusal("merge/merge", world.with(json!({"exclude": ["Nothing"]}))),
        code::INVALID_PARAMS
    );

    let (dry, printed) = (
        client.call("merge/merge", world.with(json!({"dryRun": true}))),
        folder.report("merge level.glb -o cli.glb"),
    );
    assert_eq!(
        (&dry["batches"], &dry["summary"], &dry["revision"]),
        (&printed["batches"], &printed["summary"], &json!(0))
    );
    let merged = client.call("merge/merge", world.alone());
    assert!(
        merged["edits"][1]["name"] == "Post0_merged" && merged["edits"][1]["batchOf"].is_object()
    );
    assert_eq!(client.notification("foliage/didChange")["removed"].as_array().unwrap().len(), 2);
    client.call("world/save", world.alone());
    assert!(folder.read("level.glb") == folder.read("cli.glb"));

    assert_eq!(
        client.call("merge/unmerge", world.with(json!({"include": ["Post*"]})))["summary"]["draws_after"],
        11
    );
    assert_eq!(brief(&client.notification("foliage/didChange")["added"]), hints[1..]);
    client.call("world/edit", world.moving("10", [7.0, 0.0, 0.0]));
    assert_eq!(
        client.notification("foliage/didChange")["changed"][0]["position"],
        json!([7.0, 0.0, 0.0])
    );
    (0..3).for_each(|_| _ = client.call("world/undo", world.alone()));
    assert_eq!(brief(&client.call("foliage/check", world.alone())["findings"]), hints);
}

#[test]
fn the_properties_that_an_editor_pushes_decide_what_merges() {
    let folder = Folder::with(&yard());
    let mut client = Client::start(&folder);
    let world: World = client.open("level.glb");
    client.call("world/declareClass", world.with(json!({"name": "HierarchicalLODVolume"})));
    client.call(
        "world/declareClass",
        world.with(json!({"name": "Loose", "defaults": {"mobility": "Movable"}})),
    );
    let set =
        |id: &str, properties| json!({"op": "setProperties", "id": id, "properties": properties});
    let edits = json!([
        set("0", json!({"collisionProfile": "NoCollision"})),
        set("1", json!({"collisionProfile": "NoCollision", "health": 3})),
        set("2", json!({"paintedVertexColors": true})),
        {"op": "setProperties", "id": "3", "class": "Loose"},
        {"op": "add", "class": "HierarchicalLODVolume", "properties": {"includeOverlapping": true},
         "transform": {"translation": [17.5, 0, 1], "scale": [1, 1, 1]}},
    ]);
    client.call("world/edit", world.with(json!({"edits": edits})));
    let report = client.call("merge/merge", world.with(json!({"include": ["Crate*"]})));
    let sizes = report["batches"]
        .as_array()
        .unwrap()
        .iter()
        .map(|batch| batch["instances"].as_u64().unwrap());
    assert_eq!(Vec::from_iter(sizes), [2, 4, 2]);
    assert_eq!(report["edits"][0]["properties"], json!({"collisionProfile": "NoCollision"}));
    let reasons = [0, 1].map(|at| &report["skipped"][at]["reason"]);
    assert_eq!(reasons, ["it has painted vertex colours of its own", "it is not static"]);
}

#[test]
fn the_hint_has_a_code_action_that_merges_its_kind() {
    let folder = Folder::new();
    let (text, mut client) = (write_gltf(&folder, "level", &yard()), Client::start(&folder));
    let mut document = Document::open(&mut client, &folder, "level.gltf", &text);
    let hint = document.diagnostics(&mut client).remove(0);
    assert_eq!((&hint["severity"], &hint["range"]), (&json!(4), &document.range_of("\"Crate0\"")));
    let [action] = &document.actions(&mut client, "Crate0", "quickfix")[..] else { panic!() };
    assert_eq!(action["title"], "Merge Crate0 with its copies");

    let command = client.send("workspace/executeCommand", action["command"].clone());
    let request = client.take(|message| message["method"] == "workspace/applyEdit");
    client.reply(&request, json!({"applied": true}));
    document.apply(&mut client, &request["params"]["edit"]);
    client.result(command);
    document.await_codes(&mut client, &["merge/repeated-mesh"]);
    folder.report("merge level.gltf --in-place --include Crate*");
    assert_eq!(document.text.as_bytes(), folder.read("level.gltf"));
}

//! The world methods, for one client.

use glam::Vec3;
use levelwright::ops::Data;
use levelwright_bench::shapes::Shape;
use serde_json::{Value, json};

use crate::{
    client::{Client, World, code},
    fixture::{Folder, NOTHING, brief},
    levels::{Document, findings, grove, uri, write_gltf},
};

fn opened_grove() -> (Folder, Client, World) {
    let folder = Folder::with(&grove());
    let mut client = Client::start(&folder);
    let world = client.open("level.glb");
    (folder, client, world)
}

#[test]
fn check_answers_what_the_command_prints() {
    let (folder, mut client, world) = opened_grove();
    assert_eq!(client.call("foliage/check", world.alone()), folder.report("check level.glb"));
    client.call("world/close", world.alone());
    let options = json!({"paths": ["level.glb"], "foliage": ["Fir"], "anchor": "pivot"});
    let world = World(client.call("world/open", options)["world"].take());
    let expected = folder.report("check level.glb --foliage Fir --anchor pivot");
    assert_eq!(client.call("foliage/check", world.alone()), expected);
    assert_eq!(client.open("./level.glb"), world);
    let others = json!({"paths": ["level.glb"], "anchor": "foot"});
    assert_eq!(client.refusal("world/open", others), code::INVALID_PARAMS);
}

#[test]
fn a_pattern_that_matches_nothing_is_refused() {
    let (_folder, mut client, world) = opened_grove();
    for method in ["foliage/check", "foliage/fix"] {
        let params = world.with(json!({"selection": {"objects": ["Fir", "Oak"]}}));
        assert_eq!(client.refusal(method, params), code::INVALID_PARAMS);
    }
    assert_eq!(client.call("world/info", world.alone())["revision"], 0);
}

#[test]
fn a_world_that_cannot_be_read_leaves_nothing_open() {
    let folder = Folder::new();
    folder.write("bad.glb", "glTF");
    let mut client = Client::start(&folder);
    let twice = [(); 2].map(|()| client.send("world/open", json!({"paths": ["bad.glb"]})));
    assert_eq!(twice.map(|open| client.error(open)), [code::UNREADABLE; 2]);
    assert_eq!(client.refusal("world/open", json!({"paths": []})), code::INVALID_PARAMS);
    assert_eq!(client.call("world/list", json!({})), json!([]));
    assert_eq!(client.refusal("world/info", json!({"world": 1})), code::UNKNOWN_WORLD);
}

#[test]
fn subscribers_are_sent_only_what_changed_and_before_the_answer() {
    let (_folder, mut client, world) = opened_grove();
    assert_eq!(brief(&client.call("world/subscribe", world.alone())["findings"]), ["floating Fir"]);
    let mut changes = |method: &str, params: Value| {
        let revision = client.call(method, params)["revision"].take();
        let changes = client.unread.pop_front().unwrap()["params"].take();
        assert_eq!((&changes["world"], &changes["revision"]), (&world.0, &revision));
        (brief(&changes["added"]), brief(&changes["changed"]), changes["removed"].clone())
    };
    let (pine, none) = (vec!["floating Pine".to_owned()], Vec::new);
    assert_eq!(
        changes("world/edit", world.moving("1", [0.0, 1.0, 0.0])),
        (pine.clone(), none(), json!([]))
    );
    assert_eq!(
        changes("world/edit", world.moving("1", [0.0, 2.0, 0.0])),
        (none(), pine.clone(), json!([]))
    );
    assert_eq!(changes("world/undo", world.alone()), (none(), pine.clone(), json!([])));
    let gone = json!([{"id": "1", "rule": "foliage/floating"}]);
    assert_eq!(changes("world/undo", world.alone()), (none(), none(), gone));
    assert_eq!(changes("world/redo", world.alone()), (pine, none(), json!([])));
    client.call("world/unsubscribe", world.alone());
    client.call("world/undo", world.alone());
    assert!(client.unread.is_empty());
}

#[test]
fn a_stale_or_faulty_transaction_is_refused_whole() {
    let (_folder, mut client, world) = opened_grove();
    client.call("world/edit", world.moving("1", [1.0, 0.0, 0.0]));
    let removal = json!({"op": "remove", "id": "2"});
    let stale = client.send("world/edit", world.with(json!({"revision": 0, "edits": [removal]})));
    let error = client.response(stale)["error"].take();
    assert_eq!((&error["code"], &error["data"]), (&json!(code::STALE), &json!({"revision": 1})));
    let faulty = client
        .send("world/edit", world.with(json!({"edits": [removal, {"op": "remove", "id": "99"}]})));
    let error = client.response(faulty)["error"].take();
    assert_eq!((&error["code"], &error["data"]), (&json!(code::REFUSED), &json!({"edit": 1})));
    assert_eq!(findings(&mut client, &world), ["floating Fir"]);
}

#[test]
fn a_dry_run_answers_with_the_edits_that_the_fix_then_makes() {
    let (folder, mut client, world) = opened_grove();
    let before = folder.read("level.glb");
    let planned = client.call("foliage/fix", world.with(json!({"dryRun": true})));
    assert_eq!(planned["edits"][0]["id"], "2");
    assert_eq!(findings(&mut client, &world), ["floating Fir"]);
    assert_eq!(client.call("foliage/fix", world.alone())["edits"], planned["edits"]);
    client.call("world/save", world.alone());
    assert_eq!(folder.check(""), NOTHING);
    client.call("world/undo", world.alone());
    client.call("world/save", world.alone());
    assert!(folder.read("level.glb") == before);
}

#[test]
fn closing_loses_edits_only_when_told_to() {
    let (_folder, mut client, world) = opened_grove();
    client.call("foliage/fix", world.alone());
    assert_eq!(client.refusal("world/close", world.alone()), code::UNSAVED);
    let close = client.send("world/close", world.with(json!({"discard": true})));
    let again = client.open("level.glb");
    assert_eq!(client.result(close), json!({"freed": true}));
    assert_eq!(client.refusal("world/info", world.alone()), code::UNKNOWN_WORLD);
    assert_eq!(findings(&mut client, &again), ["floating Fir"]);
}

#[test]
fn a_preview_is_kept_as_one_step_or_dropped() {
    let (_folder, mut client, world) = opened_grove();
    let [kept, dropped] =
        [(); 2].map(|()| World(client.call("world/preview", world.alone())["world"].take()));
    client.call("world/edit", dropped.moving("1", [0.0, 3.0, 0.0]));
    assert_eq!(client.refusal("world/save", dropped.alone()), code::REFUSED);
    assert_eq!(client.refusal("world/keep", world.alone()), code::REFUSED);
    assert_eq!(findings(&mut client, &world), ["floating Fir"]);
    client.send("foliage/fix", kept.alone());
    client.send("world/edit", kept.moving("1", [1.0, 0.0, 0.0]));
    let keep = client.send("world/keep", kept.alone());
    assert_eq!(findings(&mut client, &world), NOTHING);
    assert_eq!(client.result(keep)["edits"].as_array().unwrap().len(), 2);
    assert_eq!(client.refusal("world/keep", dropped.alone()), code::STALE);
    client.call("world/close", dropped.alone());
    let listed = client.call("world/list", json!({}));
    assert_eq!((listed.as_array().unwrap().len(), &listed[0]["undo"]), (1, &json!(1)));
}

#[test]
fn an_editor_builds_sculpts_queries_saves_and_cooks_a_world_from_nothing() {
    let folder = Folder::new();
    let mut client = Client::start(&folder);
    let world = World(client.call("world/create", json!({}))["world"].take());
    client.call(
        "world/declareClass",
        world.with(json!({"name": "Marker", "defaults": {"editorOnly": true}})),
    );
    assert!(client.call("world/classes", world.alone()).to_string().contains("Marker"));
    let mesh = |shape: &Shape| json!({"op": "addMesh", "positions": Data::of(&shape.positions), "indices": Data::of(&shape.triangles)});
    folder.write(
        "places.bin",
        bytemuck::cast_slice::<Vec3, u8>(&[Vec3::ZERO, Vec3::new(5.0, 1.0, 0.0)]),
    );
    let floor = Shape::floor(100.0);
    let edits = json!([
        mesh(&floor),
        mesh(&Shape::pine(2.0)),
        {"op": "add", "name": "Terrain", "mesh": "$0"},
        {"op": "add", "name": "Pines", "mesh": "$1", "instances": {"translations": {"file": "places.bin"}}},
        {"op": "add", "name": "Spawn", "class": "Marker"},
    ]);
    let ids = client.call("world/edit", world.with(json!({"edits": edits})))["ids"].take();
    assert_eq!(findings(&mut client, &world), ["floating Pines[1]"]);

    client.call("world/follow", world.with(json!({"follow": true})));
    let lowered = Data::of(&floor.moved(Vec3::NEG_Y).positions);
    let sculpt = json!({"edits": [{"op": "setVertices", "mesh": ids[0], "positions": lowered}]});
    assert_eq!(client.call("world/edit", world.with(sculpt))["edits"].as_array().unwrap().len(), 1);
    assert_eq!(findings(&mut client, &world), ["floating Pines[1]"]);

    let ray = json!({"ray": {"origin": [20, 5, 21], "direction": [0, -1, 0]}});
    assert_eq!(client.call("world/query", world.with(ray))["objects"][0]["name"], "Terrain");
    assert_eq!(client.call("world/query", world.with(json!({"isA": "Marker"})))["total"], 1);

    assert_eq!(client.refusal("world/save", world.alone()), code::INVALID_PARAMS);
    client.call("world/save", world.with(json!({"paths": ["level.glb"]})));
    assert_eq!(folder.check(""), ["floating Pines[1]"]);
    client.call("foliage/fix", world.alone());
    client.call("world/save", world.alone());
    assert_eq!(folder.check(""), NOTHING);
    client.call("world/cook", world.with(json!({"paths": ["cooked.glb"]})));
    assert_eq!(
        ["level.glb", "cooked.glb"].map(|file| folder.places_in(file, "Spawn").len()),
        [1, 0]
    );
}

#[test]
fn a_level_that_is_open_as_text_is_not_written() {
    let folder = Folder::new();
    let text = write_gltf(&folder, "level", &grove());
    let mut client = Client::start(&folder);
    let world = client.open("level.gltf");
    client.call("foliage/fix", world.alone());
    let document = Document::open(&mut client, &folder, "level.gltf", &text);
    assert_eq!(client.refusal("world/save", world.alone()), code::CONFLICT);
    client.notify("textDocument/didClose", document.with(json!({})));
    client.call("world/save", world.alone());
}

#[test]
fn the_client_is_confined_to_the_roots_or_else_its_workspace() {
    let folder = Folder::with(&grove());
    folder.write("inside/level.glb", grove().gltf.glb());
    folder.write("vertex.bin", [0; 12]);
    let workspace = |name| json!({"capabilities": {}, "workspaceFolders": [{"uri": uri(&folder, name), "name": ""}]});
    for (arguments, params) in [("", workspace("inside")), ("--root inside", workspace(""))] {
        let mut client = Client::spawn(&folder, arguments).initialized(params);
        for path in ["level.glb", "inside/../level.glb", "missing.glb"] {
            assert_eq!(client.refusal("world/open", json!({"paths": [path]})), code::FORBIDDEN);
        }
        let world = client.open("inside/level.glb");
        for method in ["world/save", "world/cook"] {
            assert_eq!(
                client.refusal(method, world.with(json!({"paths": ["out.glb"]}))),
                code::FORBIDDEN
            );
        }
        let sculpt = json!({"edits": [{"op": "setVertices", "mesh": "0", "positions": {"file": "vertex.bin"}}]});
        assert_eq!(client.refusal("world/edit", world.with(sculpt)), code::FORBIDDEN);
    }
}

#[test]
fn sculpting_a_morphed_mesh_is_refused_with_the_reason() {
    let mut level = grove();
    level.gltf.json["meshes"][0]["primitives"][0]["targets"] = json!([{"POSITION": 0}]);
    let folder = Folder::with(&level);
    let mut client = Client::start(&folder);
    let world = client.open("level.glb");
    let sculpt = json!({"op": "setVertices", "mesh": "0", "positions": Data::of(&[Vec3::ONE])});
    let id = client.send("world/edit", world.with(json!({"edits": [sculpt]})));
    let error = client.response(id)["error"].take();
    assert!(
        error["code"] == code::REFUSED && error.to_string().contains("morph targets"),
        "{error}"
    );
}

use base64::{Engine, prelude::BASE64_STANDARD};
use levelwright::ops::{self, CheckParams, Silent};
use serde_json::{Value, json};

use crate::{
    MAP,
    client::Client,
    fixture::{Folder, NOTHING, brief, open},
    with_map,
};

fn bytes(data: &Value) -> Vec<u8> {
    BASE64_STANDARD.decode(data["base64"].as_str().unwrap()).unwrap()
}

#[test]
fn a_stroke_gives_its_dirty_tiles_and_is_undone_and_saved() {
    let folder = Folder::new();
    let mut client = Client::start(&folder);
    client.call("terrain/new", json!({"path": "a.lwmap", "size": [4096, 4096], "budget": 2, "textures": ["dirt", "grass", "rock"]}));
    let (world, blank) = (client.open("a.lwmap"), folder.read("a.lwmap"));
    let paint =
        |texture: &str, x: u32| world.with(json!({"texture": texture, "at": [x, 9], "grid": true}));
    let stroke = client.call("terrain/paint", paint("grass", 4000));
    assert_eq!(stroke["dirty"], json!({"x": 3999, "y": 8, "width": 2, "height": 2}));
    let read = client.call("terrain/read", world.with(json!({"tiles": stroke["dirty"]})));
    assert!(bytes(&read["index"]).chunks(4).map(|texel| &texel[2..]).eq([
        [2, 4],
        [2, 8],
        [2, 1],
        [2, 2]
    ]));
    assert_eq!(bytes(&read["corners"]).len(), 9 * 8);
    assert_eq!(client.call("terrain/paint", paint("grass", 4000))["revision"], 1);
    assert_eq!(client.refusal("terrain/paint", paint("rock", 4001)), 8);
    assert_eq!(
        client.refusal("terrain/paint", world.with(json!({"texture": "rock", "radios": 1}))),
        -32602
    );

    client.call("world/save", world.alone());
    assert_eq!(client.call("terrain/info", world.alone()), folder.report("terrain info a.lwmap"));
    let undone = client.call("world/undo", world.alone());
    assert_eq!(
        (&undone["edits"][0]["op"], &undone["edits"][0]["dirty"]),
        (&json!("patchTerrain"), &stroke["dirty"])
    );
    let redone = client.call("world/redo", world.alone());
    for (edits, is_blank) in [(&undone["edits"], true), (&redone["edits"], false)] {
        client.call("world/edit", world.with(json!({"edits": edits})));
        client.call("world/save", world.alone());
        assert_eq!(folder.read("a.lwmap") == blank, is_blank);
    }
}

#[test]
fn findings_follow_a_sculpt_and_doodads_do_on_request() {
    let folder = with_map();
    let mut client = Client::start(&folder);
    let world = client.open("a.lwmap");
    let raise = world.with(json!({"at": [0, 1024], "amount": 50}));
    let check =
        |client: &mut Client| brief(&client.call("foliage/check", world.alone())["findings"]);
    client.call("terrain/raise", raise.clone());
    assert_eq!(check(&mut client), ["buried Oak[3]"]);
    client.call("world/undo", world.alone());
    assert_eq!(check(&mut client), NOTHING);

    client.call("world/follow", world.with(json!({"follow": true})));
    let followed = client.call("terrain/raise", raise);
    assert_eq!(followed["edits"][0]["transform"]["translation"], json!([0.0, 1024.0, 50.0]));
    assert_eq!(check(&mut client), NOTHING);
    client.call("world/undo", world.alone());
    client.call("world/save", world.alone());
    assert_eq!(folder.read("a.lwmap"), MAP.as_bytes());
}

#[test]
fn a_ray_finds_where_to_paint() {
    let folder = with_map();
    let mut client = Client::start(&folder);
    let world = client.open("a.lwmap");
    client.call("terrain/raise", world.with(json!({"at": [512, 512], "amount": 100})));
    let ray = json!({"origin": [576, 576, 500], "direction": [0, 0, -1]});
    let hit = &client.call("world/query", world.with(json!({"ray": ray})))["objects"][0];
    assert_eq!((&hit["class"], &hit["distance"]), (&json!("Terrain"), &json!(475.0)));
}

#[test]
fn files_stay_within_the_roots() {
    let (folder, elsewhere) = (with_map(), with_map());
    let mut client =
        Client::spawn(&folder, "--stdio --root .").initialized(json!({"capabilities": {}}));
    let world = client.open("a.lwmap");
    for (method, params) in [
        ("terrain/new", json!({"path": elsewhere.path("b.lwmap")})),
        ("terrain/bake", world.with(json!({"path": elsewhere.path("out")}))),
        ("terrain/bake", world.with(json!({"path": "out", "tileset": elsewhere.path("")}))),
        ("terrain/export", world.with(json!({"path": elsewhere.path("a.glb")}))),
        ("terrain/heightmap", world.with(json!({"image": elsewhere.path("a.lwmap")}))),
    ] {
        assert_eq!(client.refusal(method, params), 2, "{method}");
    }
}

#[test]
fn live_findings_equal_those_of_a_fresh_check() {
    let (folder, mut random) = (with_map(), fastrand::Rng::with_seed(6));
    let mut session = open(&folder.path("a.lwmap"));
    session.go_live(&Silent).unwrap();
    let mut found = 0;
    for _ in 0..300 {
        let (at, radius) = ([random.f64() * 8.0, random.f64() * 8.0], random.f64() * 2.0);
        let brush = ops::BrushParams {
            at: Some(at),
            radius: Some(radius),
            grid: true,
            ..Default::default()
        };
        let amount = Some(random.f64() * 200.0 - 100.0);
        session.set_follow(random.bool());
        match random.u8(..8) {
            0 => drop(session.undo(&Default::default(), &Silent)),
            1 => drop(session.fix(&Default::default(), &Silent).unwrap()),
            2 => drop(session.paint_terrain(
                &ops::PaintParams { texture: "rock".into(), brush, ..Default::default() },
                &Silent,
            )),
            _ => drop(
                session
                    .raise_terrain(&ops::RaiseParams { amount, softness: None, brush }, &Silent)
                    .unwrap(),
            ),
        }
        let report = session.check(&CheckParams::default(), &Silent).unwrap();
        assert_eq!(report, session.afresh().check(&CheckParams::default(), &Silent).unwrap());
        found += report.findings.len();
    }
    assert!(found > 50);
}

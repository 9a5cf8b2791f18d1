//! The methods of a view that need no graphics adapter.

use base64::{Engine, prelude::BASE64_STANDARD};
use levelwright_formats::look::Pixels;
use serde_json::{Value, json};

use crate::{
    client::{Client, code},
    fixture::{Folder, brief},
    levels::{grove, isle},
};

#[test]
fn findings_come_filtered_sorted_and_in_pages_and_follow_the_world() {
    let folder = Folder::with(&grove());
    let mut client = Client::start(&folder);
    let world = client.open("level.glb");
    let mut page = |params: Value| client.call("view/findings", world.with(params));
    let worst_first =
        ["floating Aspens[1]", "floating Aspens[0]", "floating Fir", "buried Aspens[2]"];
    assert_eq!(brief(&page(json!({}))["findings"]), worst_first);
    let part = page(json!({"offset": 1, "limit": 2, "find": "3:2"}));
    assert_eq!(brief(&part["findings"]), worst_first[1..3]);
    assert_eq!([&part["total"], &part["found"]], [4, 3]);
    assert_eq!(
        page(json!({"order": "name", "onlyIds": true}))["ids"],
        json!(["3:0", "3:1", "3:2", "2"])
    );
    assert_eq!(page(json!({"offset": 9}))["findings"], json!([]));

    let some = page(json!({"selection": {"rules": ["foliage/buried"], "objects": ["*spen*"]}}));
    assert_eq!(
        (brief(&some["findings"]), &some["total"]),
        (vec![worst_first[3].into()], &json!(1))
    );
    let counts = some["rules"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| json!([it["rule"], it["color"], it["count"]]));
    assert_eq!(
        Value::from_iter(counts),
        json!([["foliage/floating", "ff1e1e", 2], ["foliage/buried", "1e50ff", 1]])
    );
    assert_eq!(page(json!({"selection": {"objects": ["*nothing*"]}}))["total"], 0);

    // Both are then at revision 1, with different findings.
    let preview = client.call("world/preview", world.alone())["world"].take();
    client.call("foliage/fix", json!({"world": preview}));
    client.call("foliage/fix", world.with(json!({"selection": {"ids": ["2"]}})));
    for (id, total) in [(&world.0, 3), (&preview, 0), (&world.0, 3)] {
        assert_eq!(client.call("view/findings", json!({"world": id}))["total"], total);
    }
}

#[test]
fn a_watcher_hears_of_each_new_state_and_of_no_findings() {
    let folder = Folder::with(&grove());
    let mut client = Client::start(&folder);
    let world = client.open("level.glb");
    assert_eq!(client.call("world/watch", world.alone())["saved"], true);
    for (method, state) in [
        ("foliage/fix", json!([1, 1, false])),
        ("world/save", json!([1, 1, true])),
        ("world/undo", json!([2, 0, false])),
    ] {
        client.call(method, world.alone());
        assert_eq!(client.unread.len(), 1, "{method}");
        let heard = client.notification("world/didChange");
        assert_eq!(json!([heard["revision"], heard["undo"], heard["saved"]]), state);
    }
    client.call("world/unsubscribe", world.alone());
    client.call("world/redo", world.alone());
    assert!(client.unread.is_empty());
}

#[test]
fn swatches_show_the_palette() {
    let folder = isle();
    let mut client = Client::start(&folder);
    let world = client.open("isle.lwmap");
    let swatches = client.call("view/swatches", world.alone());
    let greenness = |swatch: &Value| {
        let pixels =
            Pixels::decode(&BASE64_STANDARD.decode(swatch["image"].as_str().unwrap()).unwrap())
                .unwrap();
        json!([swatch["texture"], pixels.rgba.iter().all(|&[red, green, ..]| green > red)])
    };
    let seen = Value::from_iter(swatches.as_array().unwrap().iter().map(greenness));
    assert_eq!(seen, json!([["dirt", false], ["grass", true], ["rock", false]]));
}

#[test]
fn views_are_limited_and_refuse_what_makes_no_sense() {
    let folder = Folder::with(&grove());
    let mut client = Client::start(&folder);
    let world = client.open("level.glb");
    for bad in [
        json!({"size": [0, 1]}),
        json!({"size": [u32::MAX, u32::MAX]}),
        json!({"density": -1}),
        json!({"selected": ["Fir"]}),
        json!({"layers": {"scene": {"every": 0}}}),
        json!({"moves": [{"spin": 1}]}),
    ] {
        assert_eq!(
            client.refusal("view/frame", world.with(bad.clone())),
            code::INVALID_PARAMS,
            "{bad}"
        );
    }
    assert_eq!(client.refusal("view/pick", world.alone()), code::INVALID_PARAMS);
    let named = |name: usize| world.with(json!({"view": name.to_string()}));
    (1..16).for_each(|name| _ = client.call("view/findings", named(name)));
    assert_eq!(client.refusal("view/findings", named(16)), 9);
    client.call("view/close", json!({"view": "1"}));
    client.call("view/findings", named(16));
}

#[test]
fn a_pattern_that_matches_nothing_is_named_with_the_findings() {
    let folder = Folder::with(&grove()).configured("ground = ['Terain']");
    let mut client = Client::start(&folder);
    let world = client.open("level.glb");
    let page = client.call("view/findings", world.alone());
    assert!(page["slip"].as_str().unwrap().contains("Terain"));
}

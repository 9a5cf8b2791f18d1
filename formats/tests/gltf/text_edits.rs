use std::fs;

use glam::{DAffine3, DMat3, DQuat, DVec3};
use levelwright_formats::{Refusal, WriteError};
use levelwright_world::{Edit, LevelId, ObjectId, Place, Seat, Transform};
use serde_json::json;

use crate::{editor::*, fixture::*};

/// `before` and `after` are the text of the array of nodes.
#[track_caller]
fn check(before: &str, edit: impl FnOnce(&Editor) -> Edit, after: &str) {
    let document = |nodes: &str| {
        let (line, space) = if before.contains("\r\n") { ("\r\n\t", " ") } else { ("", "") };
        format!(
            "\u{feff} {{{line}\"asset\":{space}{{\"version\":\"2.0\"}},{line}\"nodes\":{space}{nodes}}}\n"
        )
    };
    let mut editor = Editor::beside(document(before), |_| {});
    let undo = editor.apply(edit(&editor));
    assert!(editor.files.is_changed(&editor.world, LevelId(0)));
    editor.save_to(&editor.paths);
    assert_eq!(fs::read_to_string(&editor.paths[0]).unwrap(), document(after));
    editor.apply(undo);
    assert!(!editor.files.is_changed(&editor.world, LevelId(0)));
    editor.save_to(&editor.paths);
    assert_eq!(fs::read_to_string(&editor.paths[0]).unwrap(), document(before));
}

#[test]
fn only_the_number_that_changed_is_rewritten() {
    check(
        r#"[{"translation" :[ 1.50 ,2e0,  0.30000001192092896], "x":123456789012345678901}]"#,
        |editor| editor.raise(0, 0.1),
        r#"[{"translation" :[ 1.50 ,0.1,  0.30000001192092896], "x":123456789012345678901}]"#,
    );
    check(
        r#"[{"matrix":[1.0,0,0,0,0,1,0,0,0,0,1,0,4,5,6,1]}]"#,
        |editor| editor.raise(0, -3.0),
        r#"[{"matrix":[1.0,0,0,0,0,1,0,0,0,0,1,0,4,-3,6,1]}]"#,
    );
}

#[test]
fn a_missing_key_takes_the_style_of_the_file() {
    let lift = |editor: &Editor| editor.raise(0, 2.0);
    check("[{}]", lift, r#"[{"translation":[0,2,0]}]"#);
    let windows = |text: &str| text.replace('|', "\r\n\t").replace('>', "\t");
    check(
        &windows(r#"[|>{|>>"name": "a"|>}|]"#),
        lift,
        &windows(r#"[|>{|>>"name": "a",|>>"translation": [|>>>0,|>>>2,|>>>0|>>]|>}|]"#),
    );
    check(
        &windows(r#"[|>{ "name": "a" }|]"#),
        lift,
        &windows(r#"[|>{ "name": "a", "translation": [0, 2, 0] }|]"#),
    );
}

#[test]
fn a_record_is_written_only_where_needed() {
    let bare = r#"[{"name":"a"}]"#;
    let recorded =
        r#"[{"name":"a","extras":{"levelwright":{"version":1,"up":[0,1,0],"offset":0.1}}}]"#;
    let erase = |_: &Editor| Edit::SetSeat(target(0, None), Seat::default());
    check(bare, |_| seat(0, None, 0.1), recorded);
    check(recorded, erase, bare);
    check(
        r#"[{"extras":{"levelwright":{"offset":1,"mood":[1.0]},"own":1}}]"#,
        erase,
        r#"[{"extras":{"levelwright":{"mood":[1.0]},"own":1}}]"#,
    );
    check(
        r#"[{"extras":{"own":1}}]"#,
        |_| Edit::SetRecordId(ObjectId(0), Some("\"é".into())),
        r#"[{"extras":{"own":1,"levelwright":{"version":1,"id":"\"é"}}}]"#,
    );
}

#[test]
fn a_removed_node_keeps_its_slot_and_nothing_else() {
    let nodes = r#"[{"children":[2,1],"name":"a"},{"name":"b"},{"name":"c"}]"#;
    check(nodes, |_| remove(2, None), r#"[{"children":[1],"name":"a"},{"name":"b"},{}]"#);
    check(nodes, |_| remove(0, None), "[{},{},{}]");
}

#[test]
fn lists_are_never_left_empty() {
    let mut editor = Editor::glb(&Gltf::meadow());
    editor.apply(editor.send(2, Place::Child(ObjectId(3))));
    editor.apply(remove(4, None));
    let saved = &editor.commit()[0].json;
    assert_eq!(
        (saved["nodes"][1].get("children"), &saved["nodes"][3]["children"]),
        (None, &json!([2]))
    );
    editor.apply(remove(0, None));
    assert_eq!(editor.commit()[0].json["scenes"], json!([{}]));
}

#[test]
fn a_child_that_a_scene_lists_leaves_it_with_its_root() {
    let mut gltf = Gltf::meadow();
    gltf.json["scenes"] = json!([{"nodes": [0, 1, 4]}, {}]);
    let mut editor = Editor::glb(&gltf);
    let scenes = [1].into_iter().collect();
    editor.apply(editor.send(0, Place::Root { level: LevelId(0), scenes }));
    assert_eq!(editor.commit()[0].json["scenes"], json!([{"nodes": [4]}, {"nodes": [0]}]));
}

#[test]
fn what_the_file_cannot_hold_is_refused() {
    let mut gltf = Gltf::meadow();
    gltf.add("animations", json!({"channels": [{"target": {"node": 2, "path": "rotation"}}]}));
    let joint = gltf.root(json!({"extras": "text"})) as u32;
    gltf.add("skins", json!({"joints": [joint]}));
    let skinned = gltf.root(json!({"mesh": 0, "skin": 0})) as u32;
    let near = gltf.root(json!({"extensions": {"MSFT_lod": {"ids": [3]}}})) as u32;
    let mut editor = Editor::glb(&gltf);
    let turned = Transform::Trs {
        translation: DVec3::ZERO,
        rotation: DQuat::from_rotation_y(1.0),
        scale: DVec3::ONE,
    };
    let sheared = DAffine3::from_mat3(DMat3::from_cols(DVec3::X, DVec3::ONE, DVec3::Z));
    let set = |id, transform| Edit::SetTransform(ObjectId(id), transform);
    for (edit, refusal) in [
        (editor.raise(2, 1.0), None),
        (set(2, turned), Some(Refusal::Animated)),
        (set(1, Transform::Matrix(sheared)), Some(Refusal::Shear)),
        (set(1, Transform::at(DVec3::splat(1e60))), Some(Refusal::OutOfRange)),
        (editor.raise(skinned, 1.0), Some(Refusal::Skinned)),
        (editor.raise(near, 1.0), Some(Refusal::HasLods)),
        (seat(joint, None, 1.0), Some(Refusal::ExtrasNotObject)),
        (seat(1, None, f64::NAN), Some(Refusal::OutOfRange)),
        (remove(1, None), Some(Refusal::Animated)),
        (remove(joint, None), Some(Refusal::ReferredTo)),
        (remove(3, None), Some(Refusal::ReferredTo)),
        (editor.send(1, root_of(0)), Some(Refusal::Animated)),
        (add(editor.object(skinned).clone()), Some(Refusal::DerivedFlags)),
    ] {
        assert_eq!(editor.refusal(edit.clone()), refusal, "{edit:?}");
    }
    editor.world.apply(remove(joint, None)).unwrap();
    let saved = editor.files.save(&editor.world, &editor.paths);
    assert!(matches!(saved, Err(WriteError::Refused { refusal: Refusal::ReferredTo, .. })));
}

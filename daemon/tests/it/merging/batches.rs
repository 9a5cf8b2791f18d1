//! What goes into a batch, and what the file then holds.

use glam::{Quat, Vec3};
use levelwright_bench::{gltf::Pose, shapes::Shape};
use serde_json::{Value, json};

use super::{batches, skipped};
use crate::fixture::{Folder, Level, NOTHING};

const INSTANCING: &str = "EXT_mesh_gpu_instancing";

pub fn cube() -> Shape {
    Shape::cuboid(Vec3::ZERO, Vec3::ONE)
}

/// Crates in a row, two metres apart, each with its own copy of the mesh.
pub fn crates(names: &[&str]) -> Level {
    let mut level = Level::default();
    names
        .iter()
        .zip(0..)
        .for_each(|(name, at)| _ = level.add(name, &cube(), [2.0 * at as f32, 0.0, 0.0]));
    level
}

#[test]
fn copies_become_one_required_batch_with_a_name_and_a_pivot() {
    let mut level = crates(&["Crate", "Box", "Chest"]);
    level.node(0)["translation"] = json!([-0.017, 1.259, -3.05]);
    level.node(1)["extras"] = json!({"loot": [1, 2], "note": "\"é\"\n"});
    level.gltf.json["meshes"][2]["name"] = json!("Chest.002");
    level.gltf.json["materials"][2]["name"] = json!("Oak");
    let folder = Folder::with(&level);
    let report = folder.round_trip("");
    assert_eq!(batches(&report), ["Crate_merged:3"]);
    assert_eq!(report["batches"][0]["pivot"], json!([1.99, 1.25, -1.01]));
    assert_eq!(report["batches"][0]["sources"][1], json!({"object": "Box", "id": "1"}));
    assert_eq!(report["summary"], json!({"draws_before": 3, "draws_after": 1}));

    let merged = folder.gltf("merged.glb");
    assert_eq!(merged.json["extensionsRequired"], json!([INSTANCING]));
    assert_eq!(merged.node("Crate_merged")["translation"], json!([1.99, 1.25, -1.01]));
    assert_eq!(
        ["nodes", "meshes", "materials", "accessors"].map(|array| merged.count(array)),
        [1, 1, 1, 3]
    );
    assert_eq!(folder.gltf("back.glb").node("Crate")["translation"], json!([-0.017, 1.259, -3.05]));
}

#[test]
fn a_mirror_goes_on_the_batch() {
    let mut level = crates(&["A", "B", "C", "D", "E"]);
    for (node, scale) in [(1, [-1, 1, 1]), (2, [2, 1, -3]), (3, [-1, -1, 1])] {
        level.node(node)["scale"] = json!(scale);
    }
    let folder = Folder::with(&level);
    assert_eq!(batches(&folder.round_trip("")), ["A_merged:3", "B_merged:2"]);
    assert_eq!(folder.gltf("merged.glb").node("B_merged")["scale"], json!([-1, 1, 1]));
}

#[test]
fn each_object_that_is_left_has_its_reason() {
    let mut level = crates(&[
        "Door", "Rider", "Tilted", "Flat", "Tagged", "Target", "Ghost", "Note", "Wall-col", "Bone",
        "A", "B", "Morph",
    ]);
    let cart = level.group("Cart", &[1]);
    level.node(2)["rotation"] = json!(Quat::from_rotation_y(0.7).to_array());
    let stretched = level.group("Stretched", &[2]);
    level.node(stretched)["scale"] = json!([2, 1, 1]);
    let turned = level.group("Turned", &[stretched]);
    level.node(turned)["rotation"] = json!(Quat::from_rotation_x(0.3).to_array());
    *level.node(2) = json!({"name": "Tilted", "mesh": 2, "matrix": [1, 0, 0, 0, 0.5, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1]});
    level.node(3)["scale"] = json!([1, 0, 1]);
    level.node(4)["extensions"] = json!({"ACME_trigger": {"targetNode": 5}});
    level.node(6)["extensions"] = json!({"KHR_node_visibility": {"visible": false}});
    level.node(7)["extras"] = json!({"tag": "EditorOnly"});
    level.node(9)["skin"] = json!(0);
    level.gltf.json["skins"] = json!([{"joints": [cart]}]);
    level.gltf.json["meshes"][12]["primitives"][0]["targets"] = json!([{"POSITION": 0}]);
    let channel = |node| json!({"sampler": 0, "target": {"node": node, "path": "translation"}});
    level.gltf.json["animations"] =
        json!([{"channels": [channel(0), channel(cart)], "samplers": [{"input": 1, "output": 0}]}]);
    let report = Folder::with(&level).round_trip("");
    assert_eq!(batches(&report), ["A_merged:2"]);
    assert_eq!(
        skipped(&report),
        [
            "Door: it is animated",
            "Rider: it is animated through a parent",
            "Tilted: it is sheared, which an instance cannot be",
            "Flat: it is scaled to nothing along an axis",
            "Tagged: it carries the extension ACME_trigger, which Levelwright does not understand",
            "Target: an animation, a skin or an extension refers to it",
            "Ghost: it is hidden",
            "Note: it is editor-only",
            "Wall-col: its name tells importers what to make of it",
            "Bone: it is skinned",
            "Morph: it is morphed",
        ]
    );
}

#[test]
fn animations_and_skins_follow_their_renumbered_nodes() {
    let mut level = crates(&["A", "B", "C", "Door"]);
    let joint = level.gltf.node(json!({"name": "Joint"}));
    level.gltf.json["skins"] = json!([{"joints": [joint], "skeleton": joint}]);
    let times = level.gltf.accessor(&[0.0_f32, 1.0], "SCALAR", 5126);
    let channel = json!({"sampler": 0, "target": {"node": 3, "path": "scale"}});
    level.gltf.json["animations"] =
        json!([{"channels": [channel], "samplers": [{"input": times, "output": 2}]}]);
    let folder = Folder::with(&level);
    folder.round_trip("");
    for file in ["merged.glb", "back.glb"] {
        let json = folder.gltf(file).json;
        let element =
            |array: &str, link: &Value| json[array][link.as_u64().unwrap() as usize].clone();
        let (animation, skin) = (&json["animations"][0], &json["skins"][0]);
        let links =
            [&animation["channels"][0]["target"]["node"], &skin["joints"][0], &skin["skeleton"]];
        assert_eq!(
            links.map(|link| element("nodes", link)["name"].take()),
            ["Door", "Joint", "Joint"]
        );
        let counts = ["input", "output"]
            .map(|key| element("accessors", &animation["samplers"][0][key])["count"].take());
        assert_eq!(counts, [2, cube().positions.len()]);
    }
}

#[test]
fn an_unknown_extension_keeps_every_slot() {
    let mut level = crates(&["A", "B", "C"]);
    level.gltf.json["meshes"][1]["name"] = json!("Copy");
    let lamp = level.gltf.node(json!({"name": "Lamp"}));
    level.gltf.json["extensionsUsed"] = json!(["ACME_spawn"]);
    level.gltf.json["extensions"] = json!({"ACME_spawn": {"at": lamp}});
    let folder = Folder::with(&level);
    assert_eq!(batches(&folder.round_trip("")), ["A_merged:3"]);
    for file in ["merged.glb", "back.glb"] {
        let file = folder.gltf(file);
        assert_eq!((&file.json["nodes"][lamp]["name"], file.count("meshes")), (&json!("Lamp"), 3));
    }
}

#[test]
fn a_node_stays_for_its_children_and_its_light() {
    let mut level = crates(&["Table", "Cup", "Lantern"]);
    level.node(0)["children"] = json!([1]);
    level.node(2)["extensions"] = json!({"KHR_lights_punctual": {"light": 0}});
    level.gltf.json["extensions"] = json!({"KHR_lights_punctual": {"lights": [{"type": "point"}]}});
    level.gltf.json["extensionsUsed"] = json!(["KHR_lights_punctual"]);
    let folder = Folder::with(&level);
    assert_eq!(batches(&folder.round_trip("")), ["Table_merged:3"]);
    let merged = folder.gltf("merged.glb");
    assert_eq!((merged.count("nodes"), merged.count("meshes")), (3, 1));
    assert_eq!(merged.node("Lantern")["extensions"], level.node(2)["extensions"]);
    assert!(merged.node("Lantern")["mesh"].is_null() && merged.node("Table")["mesh"].is_null());
}

#[test]
fn kept_originals_draw_nothing_and_are_cooked_away() {
    let folder = Folder::with(&crates(&["A", "B"]));
    folder.round_trip("--originals keep");
    assert_eq!(folder.gltf("merged.glb").node("B")["translation"], json!([2.0, 0.0, 0.0]));
    folder.report("cook merged.glb -o cooked.glb");
    let cooked = folder.gltf("cooked.glb");
    cooked.assert_draws_as(&folder.gltf("level.glb"));
    assert!(cooked.count("nodes") == 1 && !cooked.json.to_string().contains("levelwright\""));
}

#[test]
fn scenes_sub_levels_and_files_are_never_joined() {
    let mut level = crates(&["A", "B", "C", "D", "E", "F", "G", "H"]);
    let [east, west] =
        [("East", [0, 1]), ("West", [2, 3])].map(|(name, children)| level.group(name, &children));
    level.gltf.json["scenes"] = json!([{"nodes": [east, 6, west, 7]}, {"nodes": [7, 4, 5, 6]}]);
    let folder = Folder::with(&level).configured("levels = ['East', 'West']");
    assert_eq!(
        batches(&folder.round_trip("")),
        ["A_merged:2", "C_merged:2", "E_merged:2", "G_merged:2"]
    );
    assert_eq!(folder.gltf("merged.glb").parent_of("C_merged"), Some("West"));

    let folder = Folder::with(&crates(&["A"]));
    folder.write("other.glb", folder.read("level.glb"));
    assert_eq!(batches(&folder.report("merge level.glb other.glb --world --dry-run")), NOTHING);
}

#[test]
fn what_a_parent_shears_is_merged_under_it() {
    let mut level = crates(&["A", "B", "C", "D"]);
    (0..2).for_each(|node| {
        level.node(node)["rotation"] = json!(Quat::from_rotation_y(0.5 + node as f32).to_array())
    });
    let stretched = level.group("Stretched", &[0, 1, 2]);
    level.node(stretched)["scale"] = json!([3, 1, 1]);
    let folder = Folder::with(&level);
    assert_eq!(batches(&folder.round_trip("")), ["A_merged:2", "C_merged:2"]);
    assert_eq!(folder.gltf("merged.glb").parent_of("A_merged"), Some("Stretched"));
}

#[test]
fn what_changes_look_or_behaviour_is_shared_and_goes_on_the_batch() {
    let mut level = crates(&["A", "B", "C", "D", "E", "F", "G", "H"]);
    for node in 0..2 {
        level.node(node)["extras"] = json!({"castShadow": false, "id": node});
        level.gltf.json["materials"][2 + node]["pbrMetallicRoughness"]["metallicFactor"] = json!(1);
        level.gltf.json["materials"][4 + node] = json!({"name": format!("Brick.00{node}")});
        level.gltf.json["materials"][6 + node] = json!({"name": (["Wood", "Iron"][node])});
    }
    let folder = Folder::with(&level);
    assert_eq!(batches(&folder.round_trip("")), ["A_merged:2", "C_merged:2", "E_merged:2"]);
    assert_eq!(folder.gltf("merged.glb").node("A_merged")["extras"]["castShadow"], false);
}

#[test]
fn settings_come_from_flags_over_the_configuration() {
    let mut level = crates(&["A", "B", "C", "D", "Keep", "F"]);
    level.group("Yard", &[0, 1, 2]);
    let folder =
        Folder::with(&level).configured("[merge]\nexclude = ['Keep', 'Absent']\nmin-count = 4");
    let merged = |arguments| batches(&folder.round_trip(arguments));
    assert_eq!(merged(""), ["A_merged:5"]);
    assert_eq!(merged("--include Yard"), NOTHING);
    assert_eq!(merged("--include Yard --min-count 3"), ["A_merged:3"]);
    assert_eq!(
        merged("--exclude Yard/B --min-count 2 --max-count 2"),
        ["A_merged:2", "D_merged:2"]
    );
    assert_eq!(merged("--min-count 1 --max-extent 4"), ["A_merged:2", "C_merged:2", "F_merged:1"]);
    assert_eq!(folder.round_trip("--pivot origin")["batches"][0]["pivot"], json!([0.0, 0.0, 0.0]));
    assert_eq!(folder.round_trip("--pivot center")["batches"][0]["pivot"], json!([5.5, 0.5, 0.5]));
    folder.run("merge level.glb --dry-run --include Yrad").assert_fails(&["include", "Yrad"]);
    folder.run("merge level.glb --dry-run --min-count 0").assert_fails(&["at least 1"]);
    folder
        .run("merge level.glb --dry-run --actor-class FoliageActor")
        .assert_fails(&["foliage class"]);
    folder.run("merge level.glb -o level.glb").assert_fails(&["--in-place"]);
}

#[test]
fn one_actor_can_hold_the_batches_of_a_volume() {
    let mut level = crates(&["A", "B", "C", "D"]);
    (0..2).for_each(|at| _ = level.pine("Pine", [at as f32, 0.0, 0.0]));
    level.gltf.node(json!({"name": "Zone", "scale": [3.5, 9, 9]}));
    let folder = Folder::with(&level);
    let report = folder.round_trip(
        "--volume Zone --actor-per volume --actor-class Hlod --component-class hierarchical",
    );
    assert_eq!(batches(&report), ["A_merged_2:2", "Pine_merged:2", "C_merged_2:2"]);
    let merged = folder.gltf("merged.glb");
    assert_eq!(
        ["A_merged_2", "Pine_merged"].map(|name| merged.parent_of(name)),
        [Some("A_merged"); 2]
    );
    assert_eq!(merged.node("A_merged")["extras"]["levelwright"]["class"], "Hlod");
    assert_eq!(
        batches(&folder.merge("--volume Zone --split-by-volume false")),
        ["A_merged:4", "Pine_merged:2"]
    );
}

fn with_foreign_batch() -> Level {
    let mut level = crates(&["Loose"]);
    let poses = [1.0, 2.0, 3.0].map(|z| Pose {
        rotation: Quat::from_rotation_y(z),
        scale: z,
        ..Pose::at(Vec3::Z * z)
    });
    let stack = level.gltf.instances("Stack", 0, &poses);
    (level.node(stack)["translation"], level.node(stack)["extras"]) =
        (json!([5, 0, 0]), json!({"id": 7}));
    level
}

#[test]
fn batches_that_exist_take_in_more_and_are_split_only_on_request() {
    let folder = Folder::with(&with_foreign_batch());
    assert_eq!(batches(&folder.merge("")), ["Loose_merged:4"]);
    assert_eq!(folder.gltf("merged.glb").node("Stack")["extras"], json!({"id": 7}));
    assert_eq!(
        skipped(&folder.merge("--exclude Loose")),
        ["Loose: it is excluded", "Stack: it is a batch already"]
    );

    let folder = Folder::with(&crates(&["A", "B", "C", "D"]));
    let original = folder.gltf("level.glb");
    for (arguments, expected) in [
        ("--exclude D", &["A_merged:3"][..]),
        ("", &["A_merged:4"]),
        ("--max-count 2", &["D_merged:2", "A_merged_2:2"]),
    ] {
        assert_eq!(batches(&folder.merge(arguments)), expected);
        folder.write("level.glb", folder.read("merged.glb"));
    }
    folder.report("unmerge level.glb --in-place --include D_merged");
    assert_eq!(folder.gltf("level.glb").count("nodes"), 3);
    folder.report("unmerge level.glb --in-place");
    folder.gltf("level.glb").assert_is_scene_of(&original);
    assert_eq!(folder.gltf("level.glb").count("accessors"), 2);
}

#[test]
fn unmerge_expands_another_tools_batch_with_its_attributes() {
    let mut level = with_foreign_batch();
    let ids = level.gltf.accessor(&[7_u32, 8, 9], "SCALAR", 5125);
    level.node(1)["extensions"][INSTANCING]["attributes"]["_ID"] = json!(ids);
    let folder = Folder::with(&level);
    assert_eq!(skipped(&folder.merge(""))[1], "Stack: its instances have attributes of their own");
    let report = folder.report("unmerge level.glb -o back.glb");
    assert_eq!(
        (batches(&report), &report["summary"]["draws_after"]),
        (vec!["Stack:3".into()], &json!(4))
    );
    let back = folder.gltf("back.glb");
    back.assert_draws_as(&folder.gltf("level.glb"));
    assert_eq!((back.parent_of("Stack_2"), back.count("accessors")), (Some("Stack"), 2));
    assert_eq!(back.node("Stack_2")["extras"]["levelwright"]["properties"]["_ID"], 9);
    assert!(!back.json.to_string().contains(INSTANCING));
}

#[test]
fn a_merge_that_would_move_something_is_refused() {
    let mut level = crates(&["A", "B"]);
    (0..2)
        .for_each(|node| level.node(node)["translation"] = json!([1e7 + 0.3 + node as f64, 0, 0]));
    let folder = Folder::with(&level);
    folder.round_trip("");
    folder
        .run("merge level.glb -o far.glb --pivot origin")
        .assert_fails(&["A_merged", "would move"]);
    assert!(!folder.path("far.glb").exists());
}

#[test]
fn repeated_meshes_get_one_hint_until_they_are_merged() {
    let folder = Folder::with(&crates(&["Crate"; 10]));
    assert_eq!(folder.check(""), ["repeated-mesh Crate (hint)"]);
    assert_eq!(folder.run("check level.glb").status, 0);
    folder.report("merge level.glb --in-place");
    assert_eq!(folder.check(""), NOTHING);
    assert_eq!(Folder::with(&crates(&["Crate"; 9])).check(""), NOTHING);
}

#[test]
fn a_text_level_keeps_its_layout_and_its_buffer_file() {
    let mut level = crates(&["A", "B", "C"]);
    level.pine("Pine", [0.0; 3]);
    let (folder, (text, buffer)) = (Folder::new(), level.gltf.gltf("data.bin"));
    folder.write("level.gltf", format!("\u{feff}{}", text.replace('\n', "\r\n")));
    folder.write("data.bin", buffer);
    for command in ["merge", "unmerge"] {
        assert_eq!(
            batches(&folder.report(&format!("{command} level.gltf --in-place"))),
            ["A_merged:3"]
        );
        let text = String::from_utf8(folder.read("level.gltf")).unwrap();
        assert!(
            text.starts_with('\u{feff}')
                && text.matches('\n').count() == text.matches("\r\n").count()
        );
        assert!(
            text.contains("\r\n      \"name\": \"Pine\",\r\n")
                && text.contains("  \"name\": \"B\"")
        );
        assert_eq!(folder.places_in("level.gltf", "C"), [glam::DVec3::X * 4.0]);
    }
    assert_eq!(folder.read("data.bin"), buffer);
}

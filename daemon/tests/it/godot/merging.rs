//! MultiMeshInstance3D nodes, made and undone.

use glam::DVec3;
use serde_json::Value;

use super::{Scene, changed_lines};
use crate::fixture::Folder;

fn crates() -> Scene {
    let scene = Scene::flat().node("Yard", "Node3D", ".").at([0.0, 0.5, 0.0]);
    (1..=3).fold(scene, |scene, at| {
        scene.mesh(&format!("Crate{at}"), "Yard", "Box", [2.0 * f64::from(at), 0.0, 0.0])
    })
}

fn batches(report: &Value) -> Vec<String> {
    let brief = |it: &Value| format!("{}:{}", it["name"].as_str().unwrap(), it["instances"]);
    report["batches"].as_array().unwrap().iter().map(brief).collect()
}

fn reason<'a>(report: &'a Value, object: &str) -> &'a str {
    let found = report["skipped"].as_array().unwrap().iter().find(|it| it["object"] == object);
    found.unwrap_or_else(|| panic!("{object} was merged"))["reason"].as_str().unwrap()
}

/// Without our records.
fn cooked(folder: &Folder) -> String {
    assert_eq!(folder.run("cook merged.tscn -o cooked.tscn").status, 0);
    folder.text("cooked.tscn")
}

#[test]
fn like_nodes_become_a_multimesh_with_any_mirror_on_its_node() {
    let mirrored = |scene: Scene, name, x| {
        let scene = scene
            .node(name, "MeshInstance3D", ".")
            .with(&format!("transform = Transform3D(1, 0, 0, 0, 1, 0, 0, 0, -1, {x}, 0, 0)"));
        scene.with("cast_shadow = 0\nmesh = SubResource(\"Same\")")
    };
    let scene = mirrored(mirrored(crates().resource("BoxMesh", "Same", ""), "Left", 1), "Right", 3);
    let folder = Folder::project(&scene);
    assert_eq!(batches(&folder.merge_scene("")), ["Crate1_merged:3", "Left_merged:2"]);
    let (before, after) = (scene.text(), cooked(&folder));
    let expected = r#"[sub_resource type="MultiMesh" id="MultiMesh_lw001"]
transform_format = 1
instance_count = 3
mesh = SubResource("Box")
buffer = PackedFloat32Array(1, 0, 0, -2, 0, 1, 0, 0, 0, 0, 1, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 1, 0, 0, 2, 0, 1, 0, 0, 0, 0, 1, 0)
"#;
    assert!(
        after.contains(expected) && !after.contains("Crate2") && !after.contains("Same"),
        "{after}"
    );
    assert!(after.ends_with(
        "[node name=\"Left_merged\" type=\"MultiMeshInstance3D\" parent=\".\"]\n\
         transform = Transform3D(-1, 0, 0, 0, 1, 0, 0, 0, 1, 2, 0, 0)\ncast_shadow = 0\n\
         multimesh = SubResource(\"MultiMesh_lw002\")\n"
    ));
    for text in [
        before.replace('\n', "\r\n"),
        before
            .trim_end()
            .replace("\n[node name=\"Crate2", "\n; \"Heavy\" \\ é\n[node name=\"Crate2"),
    ] {
        folder.write("level.tscn", text);
        folder.merge_scene("--actor-per volume");
        folder.merge_scene("--originals keep");
    }
}

#[test]
fn what_a_multimesh_cannot_hold_is_skipped_with_the_reason() {
    let track = "tracks/0/type = \"value\"\ntracks/0/path = NodePath(\"Odd:visible\")";
    let odd = || crates().using("Script", "level.gd").mesh("Odd", ".", "Box", [9.0, 0.0, 0.0]);
    let mut grouped = odd();
    grouped.nodes = grouped.nodes.replace("\"Odd\"", "\"Odd\" groups=[\"loot\"]");
    for (scene, why) in [
        (odd().with("script = ExtResource(\"level.gd\")"), "a script"),
        (grouped, "a group"),
        (
            odd().with("\n[connection signal=\"ready\" from=\"Odd\" to=\".\" method=\"go\"]"),
            "a signal",
        ),
        (odd().node("Body", "StaticBody3D", "Odd"), "collision children"),
        (odd().node("Lamp", "OmniLight3D", "Odd"), "children"),
        (
            odd().node("Arm", "RemoteTransform3D", ".").with("remote_path = NodePath(\"../Odd\")"),
            "refers to it",
        ),
        (
            odd()
                .resource("Animation", "Blink", track)
                .node("Player", "AnimationPlayer", ".")
                .with("libraries = {\n&\"\": SubResource(\"Blink\")\n}"),
            "refers to it",
        ),
        (
            odd().node("Logic", "Node", ".").with("script = ExtResource(\"level.gd\")"),
            "refers to it",
        ),
        (odd().with("unique_name_in_owner = true"), "a unique name"),
        (odd().with("metadata/price = 3"), "\"price\""),
        (odd().with("visibility_range_end = 30.0"), "visibility_range_end"),
        (odd().with("visible = false"), "hidden"),
        (odd().with("layers = 2"), "too few"),
    ] {
        let folder = Folder::project(&scene);
        folder.write("level.gd", "func _ready():\n\t$\"../Odd\".hide()\n");
        let report = folder.merge_scene("");
        assert!(reason(&report, "Odd").contains(why), "{why}: {}", reason(&report, "Odd"));
        assert_eq!(batches(&report), ["Crate1_merged:3"]);
    }
}

#[test]
fn an_instance_goes_when_all_its_meshes_are_merged_and_stays_for_its_collision() {
    let tree = Scene::new()
        .resource("StandardMaterial3D", "Bark", "roughness = 0.5")
        .mesh("Trunk", ".", "Box", [0.0; 3]);
    let tree = tree.with("surface_material_override/0 = SubResource(\"Bark\")").mesh(
        "Crown",
        "Trunk",
        "Card",
        [0.0, 0.5, 0.0],
    );
    let scene = Scene::flat().instance("Oak", ".", "oak.tscn", [0.0; 3]).instance(
        "Oak2",
        ".",
        "oak.tscn",
        [4.0, 0.0, 0.0],
    );
    let folder = Folder::project(&scene).and("oak.tscn", &tree);
    assert_eq!(batches(&folder.merge_scene("")), ["Oak_merged:2", "Oak_merged_2:2"]);
    assert!(!cooked(&folder).contains("oak.tscn") && cooked(&folder).contains("roughness = 0.5"));
    folder.merge_scene("--exclude Crown");
    assert!(
        cooked(&folder).contains("[node name=\"Trunk\" parent=\"Oak2\" index=\"0\"]\nmesh = null")
    );

    let folder = folder.and("oak.tscn", &tree.node("Body", "StaticBody3D", "."));
    assert!(reason(&folder.merge_scene(""), "Trunk").contains("collision"));
    assert_eq!(batches(&folder.merge_scene("--originals keep")).len(), 2);
    assert!(cooked(&folder).ends_with("[editable path=\"Oak\"]\n[editable path=\"Oak2\"]\n"));
}

#[test]
fn a_merged_scene_is_checked_and_fixed_as_it_was_before() {
    let scene = Scene::flat()
        .pine("Pine", [0.0; 3])
        .pine("Fir", [4.0, 0.5, 0.0])
        .pine("Oak", [900.0, 0.0, 0.0])
        .pine("Elm", [8.0, 0.0, 0.0]);
    let folder = Folder::project(&scene);
    folder.merge_scene("--max-extent 1000");
    assert_eq!(folder.findings("merged.tscn"), folder.findings("level.tscn"));
    let (merged, rules) =
        (folder.text("merged.tscn"), "--unsafe --rule foliage/floating --rule foliage/no-ground");
    folder.fix_files(&["level.tscn", "merged.tscn"], "--rule foliage/floating");
    assert_eq!(changed_lines(&merged, &folder.text("merged.tscn"))[1].len(), 2);
    folder.fix_files(&["level.tscn", "merged.tscn"], rules);
    folder.report("unmerge merged.tscn -o back.tscn");
    assert!(folder.text("merged.tscn").contains("instance_count = 3"));
    assert_eq!(folder.text("back.tscn"), folder.text("level.tscn"));
}

#[test]
fn a_batch_survives_what_an_artist_does_to_the_scene() {
    let folder = Folder::project(&crates());
    folder.merge_scene("");
    let merged = folder.text("merged.tscn");
    let undone = |text: String| {
        folder.write("edited.tscn", text);
        folder.report("unmerge edited.tscn -o back.tscn");
        folder.text("back.tscn")
    };
    let renamed = |text: &str| {
        text.replace("name=\"Yard\"", "name=\"Court\"")
            .replace("parent=\"Yard\"", "parent=\"Court\"")
    };
    assert_eq!(undone(renamed(&merged)), renamed(&crates().text()));
    let renumbered = |text: &str| text.replace("\"Box\"", "\"Cube\"");
    assert_eq!(undone(renumbered(&merged)), renumbered(&crates().text()));
    assert_eq!(undone(merged.replace('\n', "\r\n")), crates().text().replace('\n', "\r\n"));
    undone(merged.clone() + "\n[node name=\"Crate2\" type=\"Marker3D\" parent=\"Yard\"]\n");
    assert_eq!(folder.places_in("back.tscn", "Crate2_2"), [DVec3::new(4.0, 0.5, 0.0)]);

    // Once it has been moved, only what it draws is true.
    undone(merged.replace(
        "transform = Transform3D(1, 0, 0, 0, 1, 0, 0, 0, 1, 4, 0, 0)\n",
        "transform = Transform3D(1, 0, 0, 0, 1, 0, 0, 0, 1, 4, 0, 7)\n",
    ));
    assert_eq!(folder.places_in("back.tscn", "Crate1_merged_0"), [DVec3::new(2.0, 0.5, 7.0)]);
    folder.write("edited.tscn", merged.replace("\"version\": 1", "\"version\": 2"));
    folder.run("check edited.tscn").assert_fails(&["newer Levelwright"]);
}

#[test]
fn instances_come_back_after_their_scene_is_edited_or_lost() {
    let scene = Scene::flat().instance("A", ".", "oak.tscn", [0.0; 3]).instance(
        "B",
        ".",
        "oak.tscn",
        [4.0, 0.0, 0.0],
    );
    let folder = Folder::project(&scene).and("oak.tscn", &Scene::new().pine("Model", [0.0; 3]));
    folder.merge_scene("");
    for edited in [
        Scene::new().pine("Model", [0.0, 1.0, 0.0]).mesh("Pot", ".", "Box", [0.0; 3]).text(),
        "RSCC".into(),
    ] {
        folder.write("oak.tscn", edited);
        folder.report("unmerge merged.tscn -o back.tscn");
        assert_eq!(folder.text("back.tscn"), scene.text());
    }
}

#[test]
fn another_tools_multimesh_is_left_by_merge_and_expanded_by_unmerge() {
    let scene = Scene::flat()
        .pine("Pine", [0.0; 3])
        .pines("Firs", &[[2.0, 0.0, 0.0], [4.0, 0.0, 0.0]])
        .with("cast_shadow = 0");
    let folder = Folder::project(&scene);
    assert_eq!(batches(&folder.report("merge level.tscn --dry-run")).len(), 0);
    folder.report("unmerge level.tscn -o back.tscn");
    let back = folder.text("back.tscn");
    assert!(!back.contains("MultiMesh") && back.matches("cast_shadow = 0").count() == 2, "{back}");
    assert_eq!(folder.places_in("back.tscn", "Firs_1"), [DVec3::X * 4.0]);
}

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
        (
            odd()
                .resource("StandardMaterial3D", "Glass", "transparency = 1")
                .with("material_override = SubResource(\"Glass\")"),
            "does not sort",
        ),
        (
            odd()
                .resource(
                    "Shader",
                    "Code",
                    "code = \"void fragment() { ALBEDO = NODE_POSITION_WORLD; }\"",
                )
                .resource("ShaderMaterial", "Tint", "shader = SubResource(\"Code\")")
                .with("material_override = SubResource(\"Tint\")"),
            "tells nodes apart",
        ),
    ] {
        let folder = Folder::project(&scene);
        folder.write("level.gd", "func _ready():\n\t$\"../Odd\".hide()\n");
        let report = folder.merge_scene("");
        assert!(reason(&report, "Odd").contains(why), "{why}: {}", reason(&report, "Odd"));
        assert_eq!(batches(&report), ["Crate1_merged:3"]);
    }
}

#[test]
fn what_a_script_may_look_for_stays() {
    let switch =
        Scene::new().using("Script", "level.gd").with("script = ExtResource(\"level.gd\")");
    let scene = crates().mesh("Rock7", "Yard", "Box", [9.0, 0.0, 0.0]).instance(
        "Switch",
        "Yard",
        "switch.tscn",
        [0.0; 3],
    );
    let folder = Folder::project(&scene).and("switch.tscn", &switch);
    folder.write("base.gd", "class_name Lever extends Node3D\nvar rock = $\"../Rock7\"");
    for code in [
        "get_node('../Rock7')",
        "print(\"it's \", get_node(\"../Rock7\")) # \"../Crate1\"",
        "get_parent().get_node(\"Rock7\")",
        "owner.find_children(\"Rock*\")",
        "get_node(\"../Rock%02d\" % at)",
        "get_node(\"../Rock\" + str(at))",
        "get_node(str(\"../Rock\", at))",
        "get_node(\"/root/Level/Yard/Rock7\")",
        "extends \"base.gd\"",
        "@icon(\"res://a.svg\")\nextends Lever",
    ] {
        folder.write("level.gd", format!("{code}\nprint(\"%d%%\" % 3, \"Crate\")\n"));
        let report = folder.merge_scene("");
        assert_eq!(batches(&report), ["Crate1_merged:3"], "{code}");
        assert!(reason(&report, "Rock7").contains("refers to it"), "{code}");
    }
    for code in ["get_parent().get_children()", "get_node(\"../%s\" % wanted)"] {
        folder.write("level.gd", code);
        assert_eq!(batches(&folder.merge_scene("")).len(), 0, "{code}");
    }
}

#[test]
fn a_material_that_the_game_changes_is_not_taken_for_its_equal() {
    let track =
        "tracks/0/type = \"value\"\ntracks/0/path = NodePath(\"E:material_override:albedo_color\")";
    let scene = Scene::flat()
        .resource("StandardMaterial3D", "Still", "")
        .resource("StandardMaterial3D", "Blinking", "")
        .resource("Animation", "Blink", track)
        .node("Player", "AnimationPlayer", ".")
        .with("libraries = {\n&\"\": SubResource(\"Blink\")\n}");
    let scene = ["A", "B", "C", "D", "E"].into_iter().zip(0..).fold(scene, |scene, (name, at)| {
        let material = if at < 2 { "Still" } else { "Blinking" };
        let scene = scene.mesh(name, ".", "Box", [f64::from(at), 0.0, 0.0]);
        scene.with(&format!("material_override = SubResource(\"{material}\")"))
    });
    let folder = Folder::project(&scene);
    assert_eq!(batches(&folder.merge_scene("")), ["A_merged:2", "C_merged:2"]);
    assert_eq!(cooked(&folder).matches("= SubResource(\"Blinking\")").count(), 2);
}

#[test]
fn members_come_back_where_they_are_drawn_whatever_became_of_their_empty_group() {
    let scene = crates().mesh("Spare", ".", "Box", [9.0, 0.0, 0.0]);
    let folder = Folder::project(&scene);
    folder.merge_scene("");
    let yard = "\n[node name=\"Yard\" type=\"Node3D\" parent=\".\"]\ntransform = Transform3D(1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0.5, 0)\n";
    let hidden = format!("{yard}visible = false\n");
    for edited in [yard.replace("Yard", "Court"), yard.replace("0.5", "8"), hidden, String::new()] {
        folder.write("edited.tscn", folder.text("merged.tscn").replace(yard, &edited));
        let report = folder.report("unmerge edited.tscn -o back.tscn");
        assert_eq!(batches(&report), ["Crate1_merged:4"], "{edited}");
        assert_eq!(folder.places_in("back.tscn", "Crate2"), [DVec3::new(4.0, 0.5, 0.0)]);
        assert!(folder.text("back.tscn").contains(&edited));
    }
    assert_eq!(folder.text("back.tscn"), scene.text());
}

#[test]
fn a_batch_that_was_given_another_look_keeps_it_and_its_originals() {
    let oak = Scene::new().mesh("Trunk", ".", "Box", [0.0; 3]).pine("Crown", [0.0, 0.5, 0.0]);
    let scene = Scene::flat().instance("A", ".", "oak.tscn", [0.0; 3]).instance(
        "B",
        ".",
        "oak.tscn",
        [4.0, 0.0, 0.0],
    );
    let folder = Folder::project(&scene).and("oak.tscn", &oak);
    folder.merge_scene("");
    let merged = folder.text("merged.tscn");
    let second = "multimesh = SubResource(\"MultiMesh_lw004\")";
    let mesh =
        merged.lines().rfind(|line| line.starts_with("mesh = ") && line.contains("_lw")).unwrap();
    for edited in [
        merged.replace(second, &format!("cast_shadow = 0\n{second}")),
        merged.replace(second, &format!("visibility_range_end = 9.0\n{second}")),
        merged.replace(&format!("{mesh}\nbuffer"), "mesh = SubResource(\"Floor\")\nbuffer"),
    ] {
        folder.write("edited.tscn", &edited);
        let report = folder.report("unmerge edited.tscn -o back.tscn");
        assert!(reason(&report, "A_merged").contains("changed after the merge"));
        assert_eq!(folder.text("back.tscn"), edited);
    }
    folder.write("edited.tscn", merged.replace(second, &format!("cast_shadow = 1\n{second}")));
    folder.report("unmerge edited.tscn -o back.tscn");
    assert_eq!(folder.text("back.tscn"), scene.text());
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

    // Its members go where it is moved.
    undone(merged.replace(
        "transform = Transform3D(1, 0, 0, 0, 1, 0, 0, 0, 1, 4, 0, 0)\n",
        "transform = Transform3D(1, 0, 0, 0, 1, 0, 0, 0, 1, 4, 0, 7)\n",
    ));
    assert_eq!(folder.places_in("back.tscn", "Crate1"), [DVec3::new(2.0, 0.5, 7.0)]);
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

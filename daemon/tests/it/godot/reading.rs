//! What is made of a scene, and of the files that it uses.

use glam::Vec3;
use levelwright_bench::shapes::Shape;

use super::Scene;
use crate::fixture::{Folder, Level, NOTHING};

fn grove() -> Scene {
    Scene::flat().pine("Pine", [0.0; 3]).pine("Fir", [5.0, 0.5, 0.0])
}

fn body(scene: Scene, class: &str, lines: &str) -> Scene {
    let scene = scene.resource(class, "Shape", lines).node("Body", "StaticBody3D", ".");
    scene.node("Shape", "CollisionShape3D", "Body").with("shape = SubResource(\"Shape\")")
}

#[test]
fn a_scene_gives_the_same_result_however_it_was_saved() {
    let folder =
        Folder::project(&Scene::flat().instance("Fir", ".", "plants/fir.tscn", [5.0, 0.5, 0.0]));
    let (folder, fir) = (folder, Scene::new().pine("Model", [0.0; 3]).text());
    let text = folder.text("level.tscn");
    let spellings: [&dyn Fn(&str) -> String; 5] = [
        &|text| text.replace('\n', "\r\n"),
        &|text| format!("\u{feff}{text}"),
        &|text| text.trim_end().into(),
        &|text| {
            format!(
                "; Made by hand\n{}",
                text.replace("]\n", "] ; a \"remark\n").replace(" = ", "=")
            )
        },
        &|text| text.replace("res://plants/", "plants\\\\"),
    ];
    for spell in spellings {
        folder.write("plants/fir.tscn", spell(&fir));
        folder.write("LEVEL.TSCN", spell(&text));
        assert_eq!(folder.findings("LEVEL.TSCN"), ["floating Fir"]);
        folder.fix_files(&["LEVEL.TSCN"], "");
        assert_eq!(folder.text("LEVEL.TSCN"), spell(&text.replace("5, 0.5, 0)", "5, 0, 0)")));
    }
}

#[test]
fn without_a_project_file_paths_are_found_or_the_cause_is_named() {
    let level = Scene::flat().instance("Fir", ".", "plants/fir.tscn", [5.0, 0.5, 0.0]);
    let folder = Folder::new().and("levels/level.tscn", &level);
    assert!(
        folder
            .run("check levels/level.tscn")
            .output
            .contains("no folder above the scene has a project.godot")
    );
    let folder = folder.and("plants/fir.tscn", &Scene::new().pine("Model", [0.0; 3]));
    assert_eq!(folder.findings("levels/level.tscn"), ["floating Fir"]);
}

#[test]
fn what_is_no_godot_4_text_scene_is_refused_with_the_cause() {
    let folder = Folder::new();
    let wide =
        Vec::from_iter("\u{feff}[gd_scene format=3]".encode_utf16().flat_map(u16::to_le_bytes));
    for (bytes, cause) in [
        (&b"[gd_scene load_steps=2 format=2]\n"[..], "Godot 3"),
        (b"[gd_scene format=9]\n", "newer"),
        (b"[gd_resource type=\"BoxMesh\" format=3]\n\n[resource]\n", "a BoxMesh, not a scene"),
        (b"RSCC\x02\0\0\0", "binary"),
        (b"[gd_scene format=3]\n\n[node name=\"\xe9\"]", "line 3: it is not UTF-8"),
        (&wide, "not UTF-8"),
    ] {
        folder.write("level.tscn", bytes);
        folder.run("check level.tscn").assert_fails(&[cause]);
    }
}

#[test]
fn each_error_is_named_with_its_line_and_nothing_is_changed() {
    let text = grove()
        .pine("Oak", [9.0, 0.0, 0.0])
        .pine("Elm", [1.0, 2.0, 3.0])
        .pine("Birch", [7.0, 0.0, 0.0])
        .text();
    let text = text.replace("1, 9, 0, 0)", "1, 9, 0, 0").replace("1, 1, 2, 3)", "1, 1, 2)");
    let line = |part: &str| text[..text.find(part).unwrap()].lines().count();
    let folder = Folder::project(&grove());
    folder.write("level.tscn", &text);
    let report = folder.fix_files(&["level.tscn"], "--unsafe");
    let expected = ["1, 9, 0", "1, 1, 2"].map(|part| format!("unread line {}", line(part)));
    assert_eq!(folder.findings("level.tscn --rule level/unread"), expected);
    assert_eq!(
        (&report["summary"]["foliage"], folder.text("level.tscn")),
        (&3.into(), text.clone())
    );
    assert!(
        folder
            .run("merge level.tscn -o merged.tscn")
            .output
            .contains(&format!("line {}", line("1, 9, 0")))
    );
    assert_eq!(folder.text("merged.tscn"), text);
    folder.run("cook level.tscn -o cooked.tscn").assert_fails(&["a bracket is not closed"]);
}

#[test]
fn collision_shapes_are_ground_where_nothing_else_is() {
    let plants = || Scene::new().pine("Pine", [0.2, 1.0, 0.2]).pine("Fir", [-0.2, 1.5, -0.4]);
    for (class, lines) in [
        ("BoxShape3D", "size = Vector3(9, 2, 9)"),
        (
            "HeightMapShape3D",
            "map_width = 3\nmap_depth = 2\nmap_data = PackedFloat32Array(1, 1, 1, 1, 1, 1)",
        ),
        ("ConcavePolygonShape3D", "data = PackedVector3Array(-9, 1, -9, 9, 1, -9, 0, 1, 9)"),
    ] {
        assert_eq!(
            Folder::project(&body(plants(), class, lines)).findings("level.tscn"),
            ["floating Fir"],
            "{class}"
        );
    }
    // A house does not take the place of a terrain, but the terrain's own mesh does.
    let hills = body(plants(), "HeightMapShape3D", "map_data = PackedFloat32Array(1, 1, 1, 1)");
    let housed = hills.clone().mesh("House", ".", "Box", [9.0, 0.0, 0.0]);
    assert_eq!(Folder::project(&housed).findings("level.tscn"), ["floating Fir"]);
    let drawn = hills.mesh("Terrain", ".", "Floor", [0.0; 3]);
    assert_eq!(Folder::project(&drawn).findings("level.tscn"), ["floating Pine", "floating Fir"]);
}

#[test]
fn plants_over_ground_that_cannot_be_read_are_neither_faulty_nor_moved() {
    let plants = Scene::flat().pine("Pine", [0.0, 3.0, 0.0]).pine("Fir", [30.0, 3.0, 0.0]);
    let ground = |class: &str, lines: &str| plants.clone().node("Hill", class, ".").with(lines);
    let shader =
        "code = \"shader_type spatial;\nvoid vertex() { VERTEX.y += texture(heights, UV).r; }\"";
    let displaced = ground("MeshInstance3D", "mesh = SubResource(\"Fine\")")
        .resource("Shader", "Shader", shader)
        .resource("ShaderMaterial", "Lift", "shader = SubResource(\"Shader\")")
        .resource("PlaneMesh", "Fine", "material = SubResource(\"Lift\")\nsubdivide_width = 9");
    for (scene, is_bounded) in [
        (ground("CSGBox3D", "size = Vector3(4, 6, 4)"), true),
        (
            ground("CSGCombiner3D", "")
                .node("Part", "CSGSphere3D", "Hill")
                .at([1.0, 0.0, 0.0])
                .with("radius = 3.0"),
            true,
        ),
        (ground("GridMap", "data = {\n\"cells\": PackedInt32Array(65535, 1, 0)\n}"), true),
        (displaced, true),
        (ground("Terrain3D", ""), false),
        (
            ground("Node3D", "script = ExtResource(\"hterrain.gd\")")
                .using("Script", "hterrain.gd"),
            false,
        ),
        (
            ground("MeshInstance3D", "mesh = ExtResource(\"hill.res\")")
                .using("ArrayMesh", "hill.res"),
            false,
        ),
        (plants.clone().instance("Hill", ".", "hill.fbx", [0.0; 3]), false),
        (plants.clone().instance("Hill", ".", "missing.tscn", [0.0; 3]), false),
    ] {
        let folder = Folder::project(&scene);
        ["hill.res", "hill.fbx"].iter().for_each(|name| folder.write(name, "RSCC"));
        let expected = &["floating Fir", "unread Hill"][usize::from(!is_bounded)..];
        assert_eq!(folder.findings("level.tscn"), expected, "{}", scene.text());
        folder.fix_files(&["level.tscn"], "--unsafe");
        assert_eq!(folder.places_in("level.tscn", "Pine")[0].y, 3.0);
    }
    let blockout = Scene::new().node("Floor", "CSGBox3D", ".");
    assert_eq!(Folder::project(&blockout).findings("level.tscn"), ["unread Floor"]);
}

#[test]
fn characters_and_pickups_are_not_part_of_the_land() {
    let actor = |scene: Scene, name, class| {
        scene.node(name, class, ".").with("script = ExtResource(\"act.gd\")")
    };
    let scene = actor(grove().using("Script", "act.gd"), "Player", "CharacterBody3D")
        .instance("Skin", "Player", "hero.fbx", [0.0; 3]);
    let scene = actor(scene, "Pad", "Area3D").mesh("Mushroom", "Pad", "Card", [9.0, 5.0, 9.0]);
    assert_eq!(Folder::project(&scene).findings("level.tscn"), ["floating Fir"]);
}

#[test]
fn grass_under_an_instanced_stone_is_fine_if_it_is_on_the_ground() {
    let stone = Scene::new()
        .resource("BoxMesh", "Block", "size = Vector3(3, 4.2, 3)")
        .mesh("Model", ".", "Block", [0.0; 3]);
    let scene = Scene::flat()
        .instance("Stone", ".", "stone.tscn", [0.0; 3])
        .pines("Pines", &[[0.0; 3], [9.0, -3.0, 0.0]]);
    assert_eq!(
        Folder::project(&scene).and("stone.tscn", &stone).findings("level.tscn"),
        ["buried Pines[1]"]
    );
}

#[test]
fn a_known_uid_wins_over_a_stale_path() {
    let level = Scene::flat().instance("Fir", ".", "old/fir.glb", [5.0, 0.5, 0.0]);
    let (folder, mut model) = (Folder::project(&level), Level::default());
    model.add("Cone", &Shape::pine(2.0), Vec3::ZERO);
    folder.write("new/fir.glb", model.gltf.glb());
    folder.write("new/fir.glb.import", "[remap]\n\nuid=\"uid://b8fir\"\n\n[params]\n");
    assert_eq!(folder.findings("level.tscn"), ["unread Fir"]);
    folder.write("level.tscn", level.text().replace(" path=", " uid=\"uid://b8fir\" path="));
    assert_eq!(folder.findings("level.tscn"), ["floating Fir"]);
    folder.fix_files(&["level.tscn"], "");
    assert_eq!(folder.findings("level.tscn"), NOTHING);
}

#[test]
fn scenes_that_hold_themselves_or_grow_without_bound_are_refused() {
    let holding = |file: &str, count: usize| {
        (0..count)
            .fold(Scene::flat(), |scene, at| scene.instance(&format!("N{at}"), ".", file, [0.0; 3]))
    };
    let folder =
        Folder::project(&holding("other.tscn", 1)).and("other.tscn", &holding("level.tscn", 1));
    folder
        .run("check level.tscn")
        .assert_fails(&["line 20", "res://level.tscn > res://other.tscn > res://level.tscn"]);
    for (count, depth, limit) in [(1, 70, "more than 64 deep"), (150, 9, "over 4000000 nodes")] {
        (0..depth).for_each(|at| {
            folder.write(&format!("{at}.tscn"), holding(&format!("{}.tscn", at + 1), count).text())
        });
        folder.write(&format!("{depth}.tscn"), Scene::flat().text());
        folder.run("check 0.tscn").assert_fails(&[limit]);
    }
    let deep = format!("metadata/deep = {}", "[".repeat(100_000));
    assert!(
        Folder::project(&grove().with(&deep))
            .run("check level.tscn")
            .output
            .contains("more than 128 deep")
    );
}

#[test]
fn a_scene_that_is_one_plant_needs_no_ground() {
    let prefab = Scene::new().pine("Fir", [0.0; 3]);
    let report = Folder::project(&prefab).report("check level.tscn");
    assert_eq!(report["summary"]["findings"], 0);
    assert!(report["summary"]["notes"][0].as_str().unwrap().contains("one plant"));
    let pair = Folder::project(&prefab.pine("Oak", [9.0, 0.0, 0.0]));
    assert_eq!(pair.findings("level.tscn"), ["no-ground Fir", "no-ground Oak"]);
}

//! What a fix writes, and what it leaves alone.

use glam::DVec3;

use super::{Scene, changed_lines};
use crate::fixture::{Folder, NOTHING, brief};

const UPRIGHT: &str = "transform = Transform3D(1, 0, 0, 0, 1, 0, 0, 0, 1";

impl Folder {
    /// The lines that fixing `level.tscn` takes out, and those that it puts in.
    fn fixed_lines(&self, arguments: &str) -> [Vec<String>; 2] {
        let before = self.text("level.tscn");
        self.fix_files(&["level.tscn"], arguments);
        changed_lines(&before, &self.text("level.tscn"))
            .map(|it| it.into_iter().map(Into::into).collect())
    }
}

/// A floor 8 m across with a pine on it.
fn plot(height: f64) -> Scene {
    let scene = Scene::new().resource("PlaneMesh", "Plot", "size = Vector2(8, 8)");
    scene.mesh("Ground", ".", "Plot", [0.0; 3]).pine("Pine", [1.0, height, 0.0])
}

#[test]
fn a_fix_changes_one_number_in_whichever_way_the_node_is_placed() {
    for (old, new) in [
        (
            "transform = Transform3D(0.80, 0, 0.6, 0, 1.0, 0, -0.6, 0, 0.8, 2.50, 0.75, -1e-05)",
            "0.75",
        ),
        ("position = Vector3(2.50, 0.75, 0)\nrotation = Vector3(0, 1, 0)", "0.75"),
    ] {
        let scene = Scene::flat()
            .node("Fir", "MeshInstance3D", ".")
            .with(old)
            .with("mesh = SubResource(\"Card\")");
        let folder = Folder::project(&scene);
        folder.fix_files(&["level.tscn"], "");
        assert_eq!(folder.text("level.tscn"), scene.text().replace(new, "0"));
    }
    let scene = Scene::new().mesh("Terrain", ".", "Floor", [0.0, -0.25, 0.0]).node(
        "Fir",
        "MeshInstance3D",
        ".",
    );
    let [gone, new] = Folder::project(&scene.with("mesh = SubResource(\"Card\")")).fixed_lines("");
    assert_eq!((gone.len(), new), (0, vec![format!("{UPRIGHT}, 0, -0.25, 0)")]));
}

#[test]
fn a_node_that_ignores_its_parent_is_seated_where_godot_has_it() {
    let scene = Scene::flat().node("Lift", "Node3D", ".").at([3.0, 7.0, 0.0]);
    let scene = scene.mesh("Fir", "Lift", "Card", [5.0, 0.5, 0.0]).with("top_level = true");
    let scene =
        scene.node("Plain", "Node", "Lift").mesh("Pine", "Lift/Plain", "Card", [9.0, 0.5, 0.0]);
    let [_, new] = Folder::project(&scene).fixed_lines("");
    assert_eq!(new, [format!("{UPRIGHT}, 5, 0, 0)"), format!("{UPRIGHT}, 9, 0, 0)")]);
}

#[test]
fn an_instanced_plant_moves_whole_with_its_collider() {
    let tree =
        Scene::new().node("Body", "StaticBody3D", ".").mesh("Model", "Body", "Card", [0.0; 3]);
    let tree =
        tree.resource("CylinderShape3D", "Trunk", "").node("Shape", "CollisionShape3D", "Body");
    let scene = Scene::flat().instance("Oak3", ".", "tree.tscn", [5.0, 0.5, 0.0]);
    let folder =
        Folder::project(&scene).and("tree.tscn", &tree.with("shape = SubResource(\"Trunk\")"));
    assert_eq!(folder.findings("level.tscn"), ["floating Oak3"]);
    assert_eq!(folder.fixed_lines("")[1], [format!("{UPRIGHT}, 5, 0, 0)")]);
}

#[test]
fn a_plant_in_a_scene_that_is_used_twice_is_moved_for_one_use_alone() {
    let scene = Scene::new().instance("West", ".", "plot.tscn", [0.0; 3]).instance(
        "East",
        ".",
        "plot.tscn",
        [20.0, 0.0, 0.0],
    );
    let scene =
        scene.with("\n[node name=\"Ground\" parent=\"East\" index=\"0\"]").at([0.0, -0.5, 0.0]);
    for named in [&["level.tscn"][..], &["level.tscn", "plot.tscn"]] {
        let folder = Folder::project(&scene).and("plot.tscn", &plot(0.0));
        assert_eq!(brief(&folder.fix_files(named, "--world")["fixed"]), ["floating Pine"]);
        assert_eq!(folder.text("plot.tscn"), plot(0.0).text());
        let heading = "[node name=\"Pine\" parent=\"East\" index=\"1\"]";
        let added = [heading, &format!("{UPRIGHT}, 1, -0.5, 0)"), "[editable path=\"East\"]"];
        assert_eq!(
            changed_lines(&scene.text(), &folder.text("level.tscn")),
            [vec![], added.to_vec()]
        );
        assert_eq!(folder.places_in("level.tscn", "Pine"), [DVec3::X, DVec3::new(21.0, -0.5, 0.0)]);
    }
}

#[test]
fn a_scene_that_is_named_as_a_level_is_judged_where_it_is_placed_and_fixed_in_its_own_file() {
    let wood =
        Scene::new().pine("Fir", [1.0, 0.0, 0.0]).mesh("Floor", ".", "Floor", [0.0, -0.5, 0.0]);
    let scene = Scene::flat().instance("Wood", ".", "wood.tscn", [200.0, 4.0, 0.0]);
    let folder = Folder::project(&scene).and("wood.tscn", &wood);
    let report = folder.fix_files(&["level.tscn", "wood.tscn"], "--world");
    assert_eq!(
        (&report["fixed"][0]["file"], &report["fixed"][0]["position"][0]),
        (&"wood.tscn".into(), &201.0.into())
    );
    assert_eq!(
        (&report["summary"]["foliage"], folder.text("level.tscn")),
        (&1.into(), scene.text())
    );
    assert_eq!(folder.text("wood.tscn"), wood.text().replace("1, 1, 0, 0)", "1, 1, -0.5, 0)"));
}

#[test]
fn a_plant_goes_to_the_sub_level_of_its_ground_with_what_it_needs() {
    let strays =
        Scene::flat().resource("StandardMaterial3D", "Green", "albedo_color = Color(0, 1, 0, 1)");
    let strays =
        strays.pine("Fir", [202.0, 4.0, 0.0]).with("material_override = SubResource(\"Green\")");
    let strays = strays.pines("Pines", &[[3.0, 0.0, 0.0], [203.0, 4.0, 1.0]]).instance(
        "East",
        ".",
        "plot.tscn",
        [200.0, 4.0, 0.0],
    );
    let places =
        |folder: &Folder| ["Fir", "Pines"].map(|name| folder.places_in("level.tscn", name));

    let folder = Folder::project(&strays).and("plot.tscn", &plot(0.0));
    let before = places(&folder);
    assert_eq!(
        brief(&folder.fix_files(&["level.tscn", "plot.tscn"], "--world")["fixed"]),
        ["wrong-level Fir", "wrong-level Pines[1]"]
    );
    assert_eq!(
        (places(&folder), folder.places_in("plot.tscn", "Fir")),
        (before.clone(), vec![DVec3::X * 2.0])
    );
    assert!(
        folder.text("plot.tscn").contains("Color(0, 1, 0, 1)")
            && !folder.text("level.tscn").contains("Green")
    );

    let folder =
        Folder::project(&strays).and("plot.tscn", &plot(0.0)).configured("levels = [\"East\"]");
    folder.fix_files(&["level.tscn"], "");
    assert_eq!((places(&folder), folder.text("plot.tscn")), (before, plot(0.0).text()));
    assert!(
        folder
            .text("level.tscn")
            .contains("[node name=\"Fir\" type=\"MeshInstance3D\" parent=\"East\"]")
    );
}

#[test]
fn instances_are_changed_in_their_buffer_with_their_colours_and_shear_kept() {
    let rows = [
        "1, 0.25, 0, 1.0, 0, 1, 0, 0.5, 0, 0, 1, 0, 0.1, 0.2, 0.3, 1",
        "1, 0, 0, 900, 0, 1, 0, 0, 0, 0, 1, 0, 0.4, 0.5, 0.6, 1",
        "0, 0, 0, 0, 0, 0, 0, 7, 0, 0, 0, 0, 1, 1, 1, 1",
    ];
    let buffer = |rows: &[&str]| format!("buffer = PackedFloat32Array({})", rows.join(", "));
    let lines = "transform_format = 1\nuse_colors = true\ninstance_count = 3\nvisible_instance_count = 2\nmesh = SubResource(\"Card\")";
    let scene = Scene::flat().resource("MultiMesh", "All", &format!("{lines}\n{}", buffer(&rows)));
    let folder = Folder::project(
        &scene.node("Pines", "MultiMeshInstance3D", ".").with("multimesh = SubResource(\"All\")"),
    );
    let [_, new] = folder.fixed_lines("--unsafe --rule foliage/floating --rule foliage/no-ground");
    assert_eq!(
        new,
        [
            "instance_count = 2",
            "visible_instance_count = 1",
            &buffer(&[&rows[0].replace("0.5", "0"), rows[2]])
        ]
    );
}

#[test]
fn instances_that_something_else_uses_are_not_changed_for_it() {
    let scene =
        Scene::flat().pines("Pines", &[[1.0, 0.0, 0.0]]).node("Firs", "MultiMeshInstance3D", ".");
    let folder =
        Folder::project(&scene.at([5.0, 0.5, 0.0]).with("multimesh = SubResource(\"Pines\")"));
    folder.fix_files(&["level.tscn"], "");
    assert_eq!(
        ["Pines", "Firs"].map(|it| folder.places_in("level.tscn", it)),
        [[DVec3::X], [DVec3::X * 6.0]]
    );

    let scene = Scene::flat().instance("Wood", ".", "wood.tscn", [0.0; 3]);
    let folder =
        Folder::project(&scene).and("wood.tscn", &Scene::new().pines("Pines", &[[1.0, 0.5, 0.0]]));
    assert!(folder.run("fix level.tscn --in-place").output.contains("stored in res://wood.tscn"));
    folder.run("fix level.tscn -o wood.tscn").assert_fails(&["a file that a level refers to"]);
    assert_eq!(folder.text("level.tscn"), scene.text());
}

#[test]
fn what_is_accepted_is_recorded_and_cooking_leaves_that_out() {
    let shipped =
        Scene::flat().pine("Fir", [5.0, 0.5, 0.0]).pines("Pines", &[[0.0; 3], [9.0, 0.5, 0.0]]);
    let marked = shipped.clone().resource("SphereMesh", "Ball", "rings = 3").with(
        "\n[node name=\"Guide\" type=\"MeshInstance3D\" parent=\".\" groups=[\"EditorOnly\"]]",
    );
    let folder = Folder::project(&marked.with("mesh = SubResource(\"Ball\")\n\n[connection signal=\"ready\" from=\"Guide\" to=\".\" method=\"go\"]"));
    let [gone, new] = folder.fixed_lines("--strategy accept");
    assert!(gone.is_empty() && new[0] == "metadata/levelwright = {", "{new:?}");
    assert_eq!(folder.findings("level.tscn"), NOTHING);
    assert_eq!(folder.run("cook level.tscn -o cooked.tscn").status, 0);
    assert_eq!(folder.text("cooked.tscn"), shipped.text());
}

#[test]
fn a_plant_that_the_scene_depends_on_is_not_moved_or_deleted() {
    let track = "tracks/0/type = \"value\"\ntracks/0/path = NodePath(\"Fir:position\")";
    let scene = Scene::flat().pine("Fir", [5.0, 0.5, 0.0]).pine("Oak", [900.0, 0.0, 0.0]).resource(
        "Animation",
        "Sway",
        track,
    );
    let scene =
        scene.node("Player", "AnimationPlayer", ".").with("libraries/ = SubResource(\"Sway\")");
    let folder = Folder::project(
        &scene.with("\n[connection signal=\"ready\" from=\"Oak\" to=\".\" method=\"go\"]"),
    );
    assert_eq!(
        folder.fixed_lines("--unsafe --rule foliage/floating --rule foliage/no-ground"),
        [NOTHING; 2]
    );
}

#[test]
fn relative_paths_still_lead_home_from_another_folder() {
    let scene = Scene::flat().instance("Fir", ".", "fir.tscn", [5.0, 0.0, 0.0]);
    let folder = Folder::project(&scene).and("fir.tscn", &Scene::new().pine("Model", [0.0; 3]));
    folder.write("level.tscn", scene.text().replace("res://", ""));
    folder.report("fix level.tscn -o out/level.tscn");
    assert_eq!(folder.text("out/level.tscn"), scene.text().replace("res://", "../"));
    folder.run("fix level.tscn -o level.scn").assert_fails(&[".tscn"]);
}

//! What `fix` moves, records, refuses and leaves alone.

use glam::{DVec3, Quat, Vec3};
use levelwright_bench::{gltf::Pose, shapes::Shape};
use levelwright_world::{Anchor, Seat};
use serde_json::{Value, json};

use crate::fixture::{Folder, Level, NOTHING, brief, targets};

fn heights(folder: &Folder, name: &str) -> Vec<f64> {
    folder.places_in("level.glb", name).iter().map(|at| (at.y * 1e3).round() / 1e3 + 0.0).collect()
}

fn seat(folder: &Folder, name: &str, index: usize) -> Seat {
    let world = folder.world("level.glb");
    let target = targets(&world, name)[index];
    world
        .object(target.object)
        .unwrap()
        .record
        .as_ref()
        .map(|record| record.seat_of(target.slot).clone())
        .unwrap_or_default()
}

fn reasons(report: &Value) -> Vec<&str> {
    report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| finding["unfixed"].as_str().unwrap())
        .collect()
}

fn row(heights: &[f32]) -> Vec<[f32; 3]> {
    (0u8..).zip(heights).map(|(n, &height)| [f32::from(n) * 3.0, height, 0.0]).collect()
}

/// The level with its `Terrain` raised, as after a sculpt.
fn raise_terrain(folder: &Folder, height: f64) {
    let mut session = crate::fixture::open(&folder.path("level.glb"));
    let terrain = targets(session.world(), "Terrain")[0].object;
    session
        .apply(levelwright_world::Edit::SetTransform(
            terrain,
            levelwright_world::Transform::at(DVec3::Y * height),
        ))
        .unwrap();
    session.save(&Default::default(), &Default::default()).unwrap();
}

#[test]
fn snap_keeps_the_usual_depth_and_clamps_a_usual_hover() {
    let mut level = Level::flat();
    level.pines("Pines", &row(&[-0.3, -0.3, -0.3, 2.0, -5.0]));
    let hovering: Vec<_> =
        row(&[0.04, 0.04, 1.0]).into_iter().map(|[x, y, _]| [x, y, 9.0]).collect();
    level.pines("Firs", &hovering);
    let folder = Folder::with(&level);
    assert_eq!(brief(&folder.fix("")["findings"]), NOTHING);
    assert_eq!(
        (heights(&folder, "Pines"), heights(&folder, "Firs")),
        (vec![-0.3; 5], vec![0.04, 0.04, 0.0])
    );
}

#[test]
fn snap_works_under_turned_and_scaled_parents() {
    let mut level = Level::flat();
    let tree = level.gltf.node(json!({"name": "Tree", "matrix": [0, 100, 0, 0, 0, 0, 100, 0, 100, 0, 0, 0, 300, 0, 150, 1]}));
    level.node(tree)["mesh"] = json!(level.mesh(&Shape::pine(2.0)));
    let root = level.group("Root", &[tree]);
    level.node(root)["rotation"] =
        json!(Quat::from_rotation_x(-std::f32::consts::FRAC_PI_2).to_array());
    level.node(root)["scale"] = json!([0.01, 0.01, 0.01]);
    let folder = Folder::with(&level);
    assert_eq!(brief(&folder.fix("")["fixed"]), ["floating Tree"]);
    folder.assert_at("Tree", [3.0, 0.0, 0.0]);
}

#[test]
fn limits_are_separate_and_leave_the_plant_as_it_was() {
    let mut level = Level::flat();
    level.pines("Pines", &row(&[9.0, 11.0, -9.0, -11.0]));
    for strategy in ["snap", "accept"] {
        let folder = Folder::with(&level);
        let report = folder.fix(&format!("--foliage Pines --strategy {strategy}"));
        let expected = [
            "it is 11.00 m above the ground, beyond the downward limit of 10 m",
            "it is 11.00 m under the ground, beyond the upward limit of 10 m",
        ];
        assert_eq!(reasons(&report), expected);
        assert_eq!(
            (heights(&folder, "Pines")[1], seat(&folder, "Pines", 1)),
            (11.0, Seat::default())
        );
    }
    let folder =
        Folder::with(&level).configured("foliage = ['Pines']\n[fix]\nmax-up = 12\nmax-down = 12");
    folder.fix("--max-down 5");
    assert_eq!(heights(&folder, "Pines"), [9.0, 11.0, 0.0, 0.0]);
}

#[test]
fn accept_records_an_offset_that_later_snaps_keep() {
    for (anchor, recorded) in [("foot", Anchor::Foot), ("pivot", Anchor::Pivot)] {
        let mut level = Level::flat();
        let mesh = level.mesh(&Shape::pine(1.0));
        let poses =
            row(&[0.0, 1.0, -3.0]).into_iter().map(|at| Pose { scale: 2.0, ..Pose::at(at.into()) });
        level.gltf.instances("Pines", mesh, &poses.collect::<Vec<_>>());
        let folder = Folder::with(&level);
        assert_eq!(
            brief(&folder.fix(&format!("--strategy accept --anchor {anchor}"))["findings"]),
            NOTHING
        );
        assert_eq!(
            (heights(&folder, "Pines"), seat(&folder, "Pines", 0)),
            (vec![0.0, 1.0, -3.0], Seat::default())
        );
        let Seat { anchor, up, offset, base } = seat(&folder, "Pines", 1);
        assert_eq!((anchor, up, base), (Some(recorded), Some(DVec3::Y), None));
        assert!((offset.unwrap() - 0.5).abs() < 1e-4, "the offset is in the plant's own units");
        assert_eq!(
            (folder.check("--anchor foot"), folder.check("--anchor pivot")),
            (vec![], vec![])
        );

        raise_terrain(&folder, -2.0);
        folder.fix("--foliage Pines");
        assert_eq!(heights(&folder, "Pines"), [-2.0, -1.0, -5.0]);
    }
}

#[test]
fn a_record_keeps_its_anchor_and_up_axis() {
    let mut level = Level::flat();
    let tree = level.pine("Tree", [0.0, -0.5, 0.0]);
    level.node(tree)["extras"] =
        json!({"levelwright": {"version": 1, "anchor": "pivot", "up": [0, 1, 0]}});
    let folder = Folder::with(&level).configured("[[species]]\nname = 'Tree'\nup = 'x'");
    assert_eq!(folder.check("--anchor foot"), ["buried Tree"]);
}

#[test]
fn bases_are_recorded_where_asked_for_and_kept_fresh() {
    let mut level = Level::flat();
    level.add("Deck", &Shape::floor(4.0), [3.0, 1.0, 0.0]);
    level.pines("Pines", &[[-3.0, 0.0, 0.0], [3.0, 1.5, 0.0]]);
    level.pine("Bush", [9.0, 1.0, 0.0]);
    let folder = Folder::with(&level).configured("[[species]]\nname = 'Pines'\nrecord-base = true");
    assert_eq!(folder.check(""), ["stale-base Pines[0]", "floating Pines[1]", "floating Bush"]);
    folder.fix("--rule floating");
    assert_eq!(folder.check(""), ["stale-base Pines[0]"]);
    folder.fix("");
    let bases = |folder: &Folder| {
        [("Pines", 0), ("Pines", 1), ("Bush", 0)]
            .map(|(name, index)| seat(folder, name, index).base)
    };
    assert_eq!(bases(&folder), [Some("level/Terrain".into()), Some("level/Deck".into()), None]);

    let folder = folder.configured("");
    let mut session = crate::fixture::open(&folder.path("level.glb"));
    let deck = targets(session.world(), "Deck")[0];
    session.apply(levelwright_world::Edit::SetPresent(deck, false)).unwrap();
    session.save(&Default::default(), &Default::default()).unwrap();
    raise_terrain(&folder, 1.0);
    assert_eq!(folder.check("--id 2:1"), ["stale-base Pines[1]"]);
    folder.fix("");
    assert_eq!(bases(&folder)[1].as_deref(), Some("level/Terrain"));
}

#[test]
fn align_turns_a_plant_about_its_foot_up_to_the_limit() {
    for (anchor, offset) in [("foot", Vec3::new(5.0, -4.0, 0.0)), ("pivot", Vec3::ZERO)] {
        for (limit, lean) in [(45, 25.0), (10, 10.0)] {
            let mut level = Level::slope(25.0);
            level.add("Tree", &Shape::pine(2.0).moved(offset), Vec3::Y * 2.0 - offset);
            let folder = Folder::with(&level);
            assert_eq!(
                brief(&folder.fix(&format!("--anchor {anchor} --align {limit}"))["findings"]),
                NOTHING
            );
            let world = folder.world("level.glb");
            let transform = world.transform_of(targets(&world, "Tree")[0]);
            let up = transform.matrix3.y_axis;
            assert!(
                (up.angle_between(DVec3::Y).to_degrees() - lean).abs() < 0.01 && up.x < 0.0,
                "{anchor}: {up}"
            );
            assert!(transform.transform_point3(offset.as_dvec3()).length() < 0.01, "{anchor}");
        }
    }
}

#[test]
fn rocks_need_unsafe_and_what_stands_on_them_follows() {
    let mut level = Level::flat();
    let rock = Shape::cuboid(Vec3::new(-1.0, 0.0, -1.0), Vec3::ONE);
    level.add("Upper rock", &rock, [0.0, 2.0, 0.0]);
    level.add("Lower rock", &rock, [0.0, 0.5, 0.0]);
    level.pine("Tree", [0.0, 3.0, 0.0]);
    let folder = Folder::with(&level);
    assert_eq!(
        reasons(&folder.fix("")),
        ["needs --unsafe: rocks are often placed like this on purpose"; 2]
    );
    assert!(folder.read("level.glb") == level.gltf.glb());
    assert_eq!(brief(&folder.fix("--unsafe")["findings"]), NOTHING);
    assert_eq!(
        ["Lower rock", "Upper rock", "Tree"].map(|name| heights(&folder, name)[0]),
        [0.0, 1.0, 2.0]
    );
}

#[test]
fn a_guessed_species_that_mostly_fails_needs_unsafe_or_naming() {
    let mut level = Level::flat();
    level.pines("Flowers", &row(&[0.0, 3.0, 3.0, 3.0]));
    assert_eq!(
        reasons(&Folder::with(&level).fix("")),
        ["needs --unsafe: it was guessed to be foliage, and most of its kind fail"; 3]
    );
    for arguments in ["--unsafe", "--foliage Flowers"] {
        assert_eq!(brief(&Folder::with(&level).fix(arguments)["findings"]), NOTHING);
    }
}

#[test]
fn a_tree_off_the_side_of_a_planet_is_not_slid_down_it() {
    let mut level = Level::default();
    level.add(
        "Planet",
        &Shape::boulder(64, 0.0, 0).transformed(glam::Affine3A::from_scale(Vec3::splat(20.0))),
        Vec3::ZERO,
    );
    let tree = |degrees: f32, radius: f32| {
        let rotation = Quat::from_rotation_z(degrees.to_radians());
        Pose { rotation, ..Pose::at(rotation * Vec3::Y * radius) }
    };
    let poses = [
        tree(0.0, 19.9),
        tree(100.0, 19.9),
        tree(180.0, 19.9),
        tree(-130.0, 19.9),
        tree(75.0, 21.0),
        tree(150.0, 21.0),
    ];
    let mesh = level.mesh(&Shape::pine(2.0));
    level.gltf.instances("Trees", mesh, &poses);
    let folder = Folder::with(&level);
    assert_eq!(
        reasons(&folder.fix("")),
        ["needs --unsafe: the nearest ground is not beneath it"; 2]
    );
    assert_eq!(brief(&folder.fix("--unsafe")["findings"]), NOTHING);
    for (place, pose) in folder.places_in("level.glb", "Trees").into_iter().zip(poses) {
        assert!(place.distance(pose.translation.normalize().as_dvec3() * 19.9) < 0.1, "{place}");
    }
}

#[test]
fn nothing_is_deleted_unless_its_rule_is_named() {
    let mut level = Level::flat();
    level.pines("Pines", &[[0.0; 3], [90.0, 0.0, 0.0], [5.0, 0.0, 0.0]]);
    let folder = Folder::with(&level);
    for arguments in ["", "--unsafe", "--rule no-ground"] {
        assert_eq!(
            reasons(&folder.fix(arguments)),
            ["it takes --unsafe --rule foliage/no-ground to delete it"]
        );
    }
    folder.fix("--unsafe --rule foliage/no-ground");
    assert_eq!(folder.places_in("level.glb", "Pines"), [DVec3::ZERO, DVec3::X * 5.0]);
}

#[test]
fn a_selection_touches_nothing_else() {
    let mut level = Level::flat();
    level.pines("Pines", &row(&[1.0, -3.0, 1.0]));
    let bush = level.pine("Bush", [-5.0, 1.0, 0.0]);
    level.group("Garden", &[bush]);
    let cases = [
        ("--rule buried", [1.0, 0.0, 1.0, 1.0]),
        ("--object Pines", [0.0, 0.0, 0.0, 1.0]),
        ("--object Garden", [1.0, -3.0, 1.0, 0.0]),
        ("--id 1:2", [1.0, -3.0, 0.0, 1.0]),
        ("--region -1,-9,-1,4,9,1", [0.0, 0.0, 1.0, 1.0]),
        ("--region 4,9,1,-9,-9,-1 --rule floating --object Pin*", [0.0, -3.0, 1.0, 1.0]),
    ];
    for (selection, expected) in cases {
        let folder = Folder::with(&level);
        let report = folder.fix(&format!("--foliage Pines --foliage Bush {selection}"));
        assert_eq!(
            [heights(&folder, "Pines"), heights(&folder, "Bush")].concat(),
            expected,
            "{selection}"
        );
        assert_eq!(brief(&report["findings"]), NOTHING, "only the selection is reported on");
    }
}

#[test]
fn a_plant_that_is_a_child_of_a_moved_one_stays_where_it_is() {
    let mut level = Level::flat();
    let (parent, child) =
        (level.pine("Parent tree", [0.0, 1.0, 0.0]), level.pine("Child bush", [6.0, -1.0, 0.0]));
    let (lifted, lamp) =
        (level.pine("Lifted fern", [12.0, 1.0, 0.0]), level.gltf.node(json!({"name": "Lamp"})));
    level.node(parent)["children"] = json!([child, lifted, lamp]);
    let folder = Folder::with(&level);
    assert_eq!(brief(&folder.fix("")["fixed"]), ["floating Parent tree", "floating Lifted fern"]);
    assert_eq!(
        ["Parent tree", "Child bush", "Lifted fern", "Lamp"].map(|name| heights(&folder, name)[0]),
        [0.0; 4]
    );
}

#[test]
fn a_repair_that_the_file_would_round_away_is_refused() {
    let mut level = Level::default();
    level.add("Terrain", &Shape::floor(100.0).moved(Vec3::Y * 0.25), [0.0, 8_000_000.0, 0.0]);
    level.pines("Pines", &[[0.0, 8_000_002.0, 0.0]]);
    let folder = Folder::with(&level);
    assert_eq!(
        reasons(&folder.fix("--anchor pivot")),
        ["the file does not store positions finely enough to seat it"]
    );
    assert!(folder.read("level.glb") == level.gltf.glb());
}

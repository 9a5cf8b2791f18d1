//! Which plants are on the ground, under both anchors.

use std::f32::consts::{FRAC_PI_2, PI};

use glam::{Quat, Vec3};
use levelwright_bench::{gltf::Pose, shapes::Shape};
use serde_json::json;

use crate::fixture::{Folder, Level, NOTHING, brief};

const ANCHORS: [&str; 2] = ["--anchor foot", "--anchor pivot"];

fn slab(bottom: f32, top: f32) -> Shape {
    Shape::cuboid(Vec3::new(-20.0, bottom, -20.0), Vec3::new(20.0, top, 20.0))
}

#[test]
fn each_fault_is_reported_with_its_signed_distance() {
    let mut level = Level::flat();
    level.pines("Pines", &[[0.0, 0.0, 0.0], [4.0, 0.5, 0.0], [8.0, -3.0, 0.0], [70.0, 0.0, 0.0]]);
    for anchor in ANCHORS {
        let report = Folder::with(&level).report(&format!("check level.glb {anchor}"));
        let findings = &report["findings"];
        assert_eq!(brief(findings), ["floating Pines[1]", "buried Pines[2]", "no-ground Pines[3]"]);
        assert!((findings[0]["distance"].as_f64().unwrap() - 0.5).abs() < 1e-4);
        assert!((findings[1]["distance"].as_f64().unwrap() + 3.0).abs() < 1e-4);
        assert_eq!(
            (&findings[0]["position"], &findings[2]["distance"]),
            (&json!([4.0, 0.5, 0.0]), &json!(null))
        );
        assert_eq!(
            (&report["summary"]["foliage"], &report["summary"]["findings"]),
            (&json!(4), &json!(3))
        );
    }
}

#[test]
fn the_foot_forgives_sunk_turned_and_oddly_pivoted_plants() {
    let mut level = Level::flat();
    level.pine("Sunk tree", [0.0, -1.2, 0.0]);
    level.add("Offset tree", &Shape::pine(2.0).moved(Vec3::new(8.0, -7.0, 0.0)), [0.0, 7.0, 0.0]);
    let rotation = Quat::from_rotation_x(FRAC_PI_2);
    level.pose(
        "Fallen tree",
        &Shape::pine(2.0),
        Pose { rotation, ..Pose::at(Vec3::new(-6.0, 0.4, 0.0)) },
    );
    let folder = Folder::with(&level);
    assert_eq!(folder.check(""), NOTHING);
    assert_eq!(
        folder.check("--anchor pivot"),
        ["buried Sunk tree", "floating Offset tree", "no-ground Fallen tree"]
    );
}

#[test]
fn the_foot_tolerance_shrinks_with_the_plant() {
    let mut level = Level::flat();
    level.add("Small grass", &Shape::tuft(0.06), [0.0, 0.03, 0.0]);
    level.pine("Tree", [5.0, 0.03, 0.0]);
    assert_eq!(Folder::with(&level).check(""), ["floating Small grass"]);
}

#[test]
fn pivot_tolerance_and_reach_scale_with_the_instance() {
    let mut level = Level::flat();
    let mesh = level.mesh(&Shape::pine(2.0));
    let cases =
        [(1.0, 0.04), (1.0, 0.06), (4.0, 0.19), (4.0, 0.21), (1.0, 10.5), (2.0, 19.0), (0.5, 5.5)];
    let poses: Vec<_> = (0u8..)
        .zip(cases)
        .map(|(n, (scale, y))| Pose { scale, ..Pose::at(Vec3::new(f32::from(n) * 5.0, y, 0.0)) })
        .collect();
    level.gltf.instances("Pines", mesh, &poses);
    let expected = [
        "floating Pines[1]",
        "floating Pines[3]",
        "no-ground Pines[4]",
        "floating Pines[5]",
        "no-ground Pines[6]",
    ];
    assert_eq!(Folder::with(&level).check("--anchor pivot"), expected);
}

#[test]
fn wall_and_ceiling_plants_follow_their_own_up() {
    let mut level = Level::flat();
    level.add("Overhead", &slab(6.0, 7.0), Vec3::ZERO);
    level.add(
        "Side",
        &Shape::cuboid(Vec3::new(10.0, 0.0, -5.0), Vec3::new(11.0, 6.0, 5.0)),
        Vec3::ZERO,
    );
    let (down, west) = (Quat::from_rotation_x(PI), Quat::from_rotation_z(FRAC_PI_2));
    let cases = [
        ("Hanging fern", down, [0.0, 6.0, 0.0]),
        ("Loose fern", down, [3.0, 5.5, 0.0]),
        ("Clinging fern", west, [10.0, 3.0, 0.0]),
        ("Sunk fern", west, [10.3, 3.0, 3.0]),
    ];
    for (name, rotation, at) in cases {
        level.pose(name, &Shape::pine(1.0), Pose { rotation, ..Pose::at(at.into()) });
    }
    let folder = Folder::with(&level);
    assert_eq!(folder.check(""), ["floating Loose fern"]);
    assert_eq!(folder.check("--anchor pivot"), ["floating Loose fern", "buried Sunk fern"]);
    folder.fix("--anchor pivot");
    folder.assert_at("Loose fern", [3.0, 6.0, 0.0]);
    folder.assert_at("Sunk fern", [10.0, 3.0, 3.0]);
}

#[test]
fn no_plant_is_seated_on_an_underside() {
    let variants = [(false, false), (true, false), (false, true), (true, true)];
    for ((double_sided, inside_out), mirror) in variants
        .into_iter()
        .flat_map(|variant| [[1, 1, 1], [-1, 1, 1], [1, -1, 1]].map(|mirror| (variant, mirror)))
    {
        for (thickness, anchor) in
            [0.2, 2.0].into_iter().flat_map(|thickness| ANCHORS.map(|anchor| (thickness, anchor)))
        {
            let mut level = Level { double_sided, ..Level::default() };
            let shape = slab(-thickness / 2.0, thickness / 2.0);
            let ground = level.add(
                "Terrain",
                &if inside_out { shape.inside_out() } else { shape },
                [0.0, -thickness / 2.0, 0.0],
            );
            level.node(ground)["scale"] = json!(mirror);
            // On the underside, just inside it, through it, and wholly below it.
            let depths = [thickness, thickness - 0.03, thickness + 0.08, thickness + 0.5];
            let mesh = level.mesh(&Shape::pine(0.15));
            let poses: Vec<_> = (0u8..)
                .zip(depths)
                .map(|(n, depth)| Pose::at(Vec3::new(n.into(), -depth, 0.0)))
                .collect();
            level.gltf.instances("Pines", mesh, &poses);
            let folder = Folder::with(&level);
            let case = format!(
                "{anchor}, {thickness} m, {mirror:?}, double-sided {double_sided}, inside out {inside_out}"
            );
            let report =
                folder.report(&format!("fix level.glb --in-place --foliage Pines {anchor}"));
            assert_eq!(
                brief(&report["fixed"]),
                [0, 1, 2, 3].map(|n| format!("buried Pines[{n}]")),
                "{case}"
            );
            assert!(
                folder.places_in("level.glb", "Pines").iter().all(|at| at.y.abs() < 1e-3),
                "{case}"
            );
        }
    }
}

#[test]
fn bridges_caves_and_stacked_floors_keep_their_plants() {
    let sheet = |height: f32| Shape::floor(40.0).moved(Vec3::Y * height);
    let grounds = [
        vec![slab(-1.0, 0.0), slab(3.0, 3.5)],
        vec![slab(-1.0, 0.0).joined(&slab(3.0, 9.0))],
        vec![sheet(0.0), sheet(3.0), sheet(6.0)],
        vec![sheet(0.0).joined(&sheet(3.0)).joined(&sheet(6.0))],
        vec![sheet(0.0).joined(&sheet(3.0).inside_out())],
        vec![slab(0.0, 3.0).inside_out()],
    ];
    for (case, shapes) in grounds.iter().enumerate() {
        for (double_sided, anchor) in
            [false, true].into_iter().flat_map(|sided| ANCHORS.map(|anchor| (sided, anchor)))
        {
            let mut level = Level { double_sided, ..Level::default() };
            shapes.iter().for_each(|shape| _ = level.add("Terrain", shape, Vec3::ZERO));
            level.pine("Seated tree", [0.0, 0.0, 0.0]);
            level.pine("Lifted tree", [5.0, 0.4, 0.0]);
            let folder = Folder::with(&level);
            assert_eq!(
                brief(&folder.fix(anchor)["fixed"]),
                ["floating Lifted tree"],
                "case {case}, {anchor}, {double_sided}"
            );
            folder.assert_at("Lifted tree", [5.0, 0.0, 0.0]);
        }
    }
}

#[test]
fn a_plant_inside_a_block_is_buried_although_it_stands_on_the_floor() {
    let mut level = Level::flat();
    level.add(
        "Block",
        &Shape::cuboid(Vec3::new(-2.0, 0.0, -2.0), Vec3::new(2.0, 1.0, 2.0)),
        Vec3::ZERO,
    );
    level.add("Grass", &Shape::tuft(0.5), Vec3::ZERO);
    let folder = Folder::with(&level);
    assert_eq!(brief(&folder.fix("")["fixed"]), ["buried Grass"]);
    folder.assert_at("Grass", [0.0, 1.0, 0.0]);
}

#[test]
fn a_sky_box_buries_nothing() {
    let mut level = Level { double_sided: true, ..Level::flat() };
    level.add("Dome", &Shape::cuboid(Vec3::splat(-200.0), Vec3::splat(200.0)), Vec3::ZERO);
    level.pines("Pines", &[[0.0, 0.0, 0.0], [5.0, 1.0, 0.0], [9.0, -3.0, 0.0]]);
    let folder = Folder::with(&level);
    assert_eq!(brief(&folder.fix("")["fixed"]), ["floating Pines[1]", "buried Pines[2]"]);
    assert!(folder.places_in("level.glb", "Pines").iter().all(|at| at.y.abs() < 1e-3));
}

#[test]
fn probes_do_not_leak_between_turned_tiles_far_from_the_origin() {
    let mut level = Level::default();
    let cells = || (0..8u8).flat_map(|x| (0..8u8).map(move |z| (f32::from(x), f32::from(z))));
    let tiles: Vec<_> = cells()
        .map(|(x, z)| Pose {
            rotation: Quat::from_rotation_y((x + z) * FRAC_PI_2),
            ..Pose::at(Vec3::new(x, 0.0, z) * 0.7)
        })
        .collect();
    let mesh = level.mesh(&Shape::floor(0.7));
    let tiles = level.gltf.instances("Tiles", mesh, &tiles);
    let corners: Vec<_> = cells()
        .filter(|&(x, z)| x < 7.0 && z < 7.0)
        .map(|(x, z)| [(x + 0.5) * 0.7, 0.0, (z + 0.5) * 0.7])
        .collect();
    let pines = level.pines("Pines", &corners);
    let root = level.group("All", &[tiles, pines]);
    level.node(root)["translation"] = json!([100_000.3, 2_000.0, -99_999.9]);
    level.node(root)["rotation"] = json!(Quat::from_rotation_y(0.3).to_array());
    assert_eq!(Folder::with(&level).check("--anchor pivot --foliage Pines"), NOTHING);
}

#[test]
fn rocks_are_ground_but_never_their_own() {
    let mut level = Level::flat();
    let rock = Shape::cuboid(Vec3::new(-1.0, 0.0, -1.0), Vec3::ONE);
    level.add("Rock", &rock, Vec3::ZERO);
    level.pine("Perched tree", [0.0, 1.0, 0.0]);
    level.add("Loose rock", &rock, [5.0, 0.5, 0.0]);
    level.add("High rock", &rock, [10.0, 5.0, 0.0]);
    level.add("Twin rock", &rock, [15.0, 0.5, 0.0]);
    level.add("Twin rock", &rock, [15.0, 0.5, 0.0]);
    let expected = [
        "floating Loose rock",
        "floating High rock (hint)",
        "floating Twin rock",
        "duplicate Twin rock",
        "floating Twin rock",
    ];
    assert_eq!(Folder::with(&level).check(""), expected);
}

#[test]
fn water_supports_and_never_buries() {
    let mut level = Level::flat();
    level.add("Lake", &Shape::floor(20.0), [0.0, 4.0, 0.0]);
    level.pine("Drowned tree", [0.0, 0.0, 0.0]);
    level.add("Floating plant", &Shape::tuft(0.3), [3.0, 4.0, 0.0]);
    level.add("Flying plant", &Shape::tuft(0.3), [6.0, 5.0, 0.0]);
    let folder = Folder::with(&level);
    for anchor in ANCHORS {
        let report = folder.fix(anchor);
        assert_eq!(brief(&report["findings"]), ["floating Flying plant"]);
        assert_eq!(report["findings"][0]["unfixed"], "needs --unsafe: it would land on water");
    }
    folder.fix("--unsafe");
    folder.assert_at("Flying plant", [6.0, 4.0, 0.0]);
}

#[test]
fn slope_limits_and_overhangs_are_opt_in() {
    let mut level = Level::slope(35.0);
    level.add("Wide bush", &Shape::trunk(0.5, 1.0), Vec3::ZERO);
    level.add("Sunk bush", &Shape::trunk(0.5, 1.0), [0.0, -0.4, 5.0]);
    let folder = Folder::with(&level);
    assert_eq!(folder.check(""), NOTHING);
    assert_eq!(folder.check("--overhang"), ["overhang Wide bush (hint)"]);
    assert_eq!(folder.run("check level.glb --overhang").status, 0);

    let folder = folder.configured(
        "[[species]]\nname = 'Wide*'\nmax-slope = 30\n[[species]]\nname = 'Sunk*'\nmax-slope = 40",
    );
    assert_eq!(brief(&folder.fix("--unsafe")["findings"]), ["too-steep Wide bush"]);
    assert_eq!(brief(&folder.fix("--unsafe --rule too-steep")["fixed"]), ["too-steep Wide bush"]);
    assert!(folder.places_in("level.glb", "Wide bush").is_empty());
}

#[test]
fn units_convert_the_tolerances() {
    let mut level = Level::default();
    level.add("Terrain", &Shape::floor(10_000.0), Vec3::ZERO);
    level.add("Near tree", &Shape::pine(100.0), [0.0, 4.0, 0.0]);
    level.add("Far tree", &Shape::pine(100.0), [500.0, 300.0, 0.0]);
    let folder = Folder::with(&level);
    assert_eq!(folder.check(""), ["floating Near tree", "floating Far tree"]);
    let report = folder.fix("--units cm");
    assert_eq!(report["fixed"][0]["message"], "Far tree floats 3.00 m above the ground");
    assert_eq!(folder.configured("units = 0.01").check(""), NOTHING);
}

#[test]
fn plants_over_unread_ground_are_neither_blamed_nor_moved() {
    let mut level = Level::flat();
    level.pines("Pines", &[[0.0, 3.0, 0.0], [30.0, 3.0, 0.0]]);
    let hill = level.add("Hill", &Shape::cuboid(Vec3::splat(-3.0), Vec3::splat(3.0)), Vec3::ZERO);
    let (_, bytes) = level.gltf.gltf("");
    level.gltf.json["buffers"] =
        json!([{"byteLength": bytes.len()}, {"byteLength": bytes.len(), "uri": "gone.bin"}]);
    let mesh = level.node(hill)["mesh"].as_u64().unwrap() as usize;
    let positions = level.gltf.json["meshes"][mesh]["primitives"][0]["attributes"]["POSITION"]
        .as_u64()
        .unwrap() as usize;
    level.gltf.json["bufferViews"][positions]["buffer"] = json!(1);
    let folder = Folder::with(&level);
    let report = folder.fix("--unsafe");
    assert_eq!(
        (brief(&report["fixed"]), brief(&report["findings"])),
        (vec!["floating Pines[1]".into()], vec!["unread Hill".into()])
    );
    assert!(report["findings"][0]["message"].as_str().unwrap().contains("gone.bin"));
    assert_eq!(
        (&report["summary"]["unjudged"], folder.run("check level.glb").status),
        (&json!(1), 1)
    );
    assert_eq!(folder.places_in("level.glb", "Pines")[0].y, 3.0);
}

#[test]
fn each_scene_has_its_own_ground() {
    let mut level = Level::flat();
    let upper = level.add("Terrain", &Shape::floor(100.0), [0.0, 1.0, 0.0]);
    let (day, night) =
        (level.pine("Day tree", [0.0, 1.0, 0.0]), level.pine("Night tree", [0.0, 1.0, 0.0]));
    let (spare, _unplaced) =
        (level.pine("Spare tree", [5.0, 2.0, 0.0]), level.pine("Unplaced tree", [0.0, 9.0, 0.0]));
    level.gltf.json["scenes"] = json!([{"nodes": [0, day]}, {"nodes": [upper, night, spare]}]);
    let folder = Folder::with(&level);
    assert_eq!(brief(&folder.fix("")["fixed"]), ["floating Day tree", "floating Spare tree"]);
    folder.assert_at("Day tree", [0.0, 0.0, 0.0]);
    folder.assert_at("Spare tree", [5.0, 1.0, 0.0]);
}

#[test]
fn a_stack_is_one_finding_and_crossed_cards_are_none() {
    let mut level = Level::flat();
    level.pines(
        "Pines",
        &[[0.0; 3], [3.0, 0.0, 0.0], [0.0004, 0.0, 0.0], [0.0; 3], [3.01, 0.0, 0.0]],
    );
    level.pine("Copied tree", [0.0; 3]);
    level.pose(
        "Turned tree",
        &Shape::pine(2.0),
        Pose { rotation: Quat::from_rotation_y(1.0), ..Pose::at(Vec3::ZERO) },
    );
    let folder = Folder::with(&level);
    let report = folder.fix("");
    assert_eq!(
        (brief(&report["findings"]), &report["findings"][0]["copies"]),
        (vec!["duplicate Pines[0]".into()], &json!(3))
    );
    assert_eq!(brief(&folder.fix("--unsafe")["findings"]), NOTHING);
    assert_eq!(
        ["Pines", "Copied tree", "Turned tree"]
            .map(|name| folder.places_in("level.glb", name).len()),
        [3, 0, 1]
    );
}

#[test]
fn a_plant_between_floor_and_roof_takes_the_shorter_way() {
    let house = Shape::cuboid(Vec3::new(-5.0, 0.0, -5.0), Vec3::new(5.0, 6.5, 5.0));
    for (roof, is_safe) in
        [(slab(6.0, 6.5), true), (Shape::floor(10.0).moved(Vec3::Y * 6.5), true), (house, false)]
    {
        let mut level = Level::flat();
        level.add("Roof", &roof, Vec3::ZERO);
        level.add("Tree", &Shape::pine(4.0), [0.0, 1.3, 0.0]);
        let folder = Folder::with(&level);
        assert_eq!(folder.check(""), ["floating Tree"]);
        assert_eq!(brief(&folder.fix("")["findings"]).is_empty(), is_safe);
        folder.fix("--unsafe");
        folder.assert_at("Tree", [0.0, 0.0, 0.0]);
    }
}

#[test]
fn a_rock_under_the_land_is_no_ground_unless_it_is_the_floor_of_a_cave() {
    let mut level = Level::flat();
    for (x, top, on, beside) in
        [(0.0, -1.5, "GrassOn", "GrassBeside"), (20.0, -5.0, "GrassInCave", "GrassDeep")]
    {
        level.add(
            "Rock",
            &Shape::cuboid([-1.0, -2.0, -1.0].into(), [1.0, 0.0, 1.0].into()),
            [x, top, 0.0],
        );
        level.add(on, &Shape::tuft(0.3), [x, top, 0.0]);
        level.add(beside, &Shape::tuft(0.3), [x + 1.05, top - 1.0, 0.0]);
    }
    level.add("Rock", &Shape::cuboid(Vec3::NEG_ONE, Vec3::ONE), [20.0, -1.2, 0.0]);
    let folder = Folder::with(&level);
    for anchor in ["foot", "pivot"] {
        let found = folder.check(&format!("--object Grass* --anchor {anchor}"));
        assert_eq!(found, ["buried GrassOn", "buried GrassBeside", "buried GrassDeep"]);
        let report = folder
            .report(&format!("fix level.glb --dry-run --unsafe --object Grass* --anchor {anchor}"));
        assert_eq!(report["summary"]["findings"], 0);
    }
}

#[test]
fn rocks_under_roofs_and_in_caves_are_ground_and_those_deep_under_the_land_are_not() {
    let (mut level, tuft) = (Level::flat(), Shape::tuft(0.6));
    let slab = |half: f32| Shape::cuboid([-half, -1.0, -half].into(), [half, 0.0, half].into());
    level.add("Rock", &slab(5.0), [300.0, 0.0, 0.0]);
    level.add("Roof", &Shape::floor(3.0), [300.0, 1.5, 0.0]);
    level.add("Sheltered fern", &tuft, [300.0, 0.0, 0.0]);
    level.add("Lifted fern", &tuft, [301.0, 0.3, 0.0]);
    level.add("Rock", &slab(2.0), [0.0, -7.0, 0.0]);
    level.add("Rock", &slab(2.0), [0.0, -2.0, 0.0]);
    level.add("Sunk fern", &tuft, [1.0, -7.7, 0.0]);
    level.add("Hanging fern", &tuft, [-1.0, -3.6, 0.0]);
    level.add("Rock", &slab(2.0), [20.0, -3.0, 0.0]);
    level.add("Deep fern", &tuft, [20.0, -3.0, 0.0]);
    let folder = Folder::with(&level);
    let expected = ["floating Lifted fern", "buried Sunk fern", "buried Deep fern"];
    assert_eq!(folder.check("--object *fern"), expected);
    folder.fix("--object *fern --unsafe");
    folder.assert_at("Lifted fern", [301.0, 0.0, 0.0]);
    folder.assert_at("Sunk fern", [1.0, -7.0, 0.0]);
    folder.assert_at("Deep fern", [20.0, 0.0, 0.0]);
}

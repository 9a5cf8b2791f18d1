//! What is taken for foliage, for ground, and for one plant.

use glam::{Affine3A, Vec3};
use levelwright_bench::{gltf::Pose, shapes::Shape};
use serde_json::json;

use crate::fixture::{Folder, Level, NOTHING, brief};

fn species(folder: &Folder, arguments: &str) -> Vec<String> {
    let report = folder.report(&format!("check level.glb {arguments}"));
    let species = report["summary"]["species"].as_array().unwrap().iter();
    species
        .map(|species| format!("{} {}", species["name"].as_str().unwrap(), species["count"]))
        .collect()
}

fn crown() -> Shape {
    Shape::boulder(8, 0.0, 0).moved(Vec3::Y)
}

#[test]
fn names_are_read_as_whole_words() {
    let mut level = Level::flat();
    let names = [
        "SM_PineTree_02",
        "bushes (3)",
        "Street",
        "Rocket",
        "window-stone",
        "TreeHouse",
        "Tree_collider",
    ];
    (0u8..).zip(names).for_each(|(n, name)| _ = level.pine(name, [f32::from(n) * 3.0, 0.0, 0.0]));
    assert_eq!(species(&Folder::with(&level), ""), ["SM_PineTree 1", "bushes 1"]);
}

#[test]
fn lawns_and_turfed_tiles_are_ground() {
    let mut level = Level::default();
    let lawn = level.add("Grass", &Shape::floor(30.0), Vec3::ZERO);
    let barrel = level.add("Barrel", &Shape::trunk(0.4, 1.0), [3.0, 2.0, 0.0]);
    level.node(lawn)["children"] = json!([barrel]);
    level.add(
        "grass",
        &Shape::cuboid(Vec3::new(-1.0, -1.0, -1.0), Vec3::new(1.0, 0.0, 1.0)),
        [40.0, 0.0, 0.0],
    );
    level.pines("Pines", &[[0.0; 3], [40.0, 0.0, 0.0]]);
    let folder = Folder::with(&level);
    assert_eq!((species(&folder, ""), folder.check("")), (vec!["Pines 2".into()], vec![]));
}

#[test]
fn tufts_under_their_terrain_are_foliage() {
    let mut level = Level::flat();
    let mesh = level.mesh(&Shape::tuft(0.5));
    let tufts: Vec<_> =
        [0.0, 1.0, 2.0].map(|x| level.gltf.node(Pose::at(Vec3::X * x).node("Grass", mesh))).into();
    let cone = level.add("Grass", &Shape::lathe(6, 0.0, &[(0.3, 0.0)], 0.5), Vec3::Z);
    level.node(0)["children"] = json!([&tufts[..], &[cone]].concat());
    assert_eq!(species(&Folder::with(&level), ""), ["Grass 4"]);
    assert_eq!(species(&Folder::with(&level), "--ground Terrain"), ["Grass 4"]);
}

#[test]
fn a_tree_of_several_nodes_is_one_plant_and_moves_as_one() {
    let trunk = Shape::trunk(0.2, 2.0);
    let mut level = Level::flat();
    let parts = [
        level.add("Object_1", &trunk, [0.0, 1.0, 0.0]),
        level.add("Object_2", &crown(), [0.0, 2.8, 0.0]),
    ];
    level.group("Tree", &parts);

    level.add("tree trunk", &trunk, [10.0, 1.0, 0.0]);
    level.add("tree top", &crown(), [10.0, 2.8, 0.0]);
    level.add("UCX_tree", &Shape::trunk(0.3, 2.0), [10.0, 1.0, 0.0]);

    let (palm, fruit) = (
        level.add("Palm", &trunk, [20.0, 1.0, 0.0]),
        level.add("Coconut", &crown(), [0.0, 1.9, 0.0]),
    );
    level.node(palm)["children"] = json!([fruit]);

    let poses = [Pose::at(Vec3::new(30.0, 1.0, 0.0))];
    let meshes = [level.mesh(&trunk), level.mesh(&crown().moved(Vec3::Y * 1.8))];
    level.gltf.instances("Trunks", meshes[0], &poses);
    level.gltf.instances("Birch", meshes[1], &poses);

    let folder = Folder::with(&level);
    let report = folder.fix("");
    assert_eq!(
        brief(&report["fixed"]),
        ["floating Tree", "floating tree trunk", "floating Palm", "floating Trunks[0]"]
    );
    assert_eq!(report["summary"]["foliage"], 4);
    let places = [
        ("Object_2", 0.0, 1.8),
        ("tree top", 10.0, 1.8),
        ("UCX_tree", 10.0, 0.0),
        ("Coconut", 20.0, 1.9),
        ("Trunks", 30.0, 0.0),
    ];
    places.into_iter().for_each(|(name, x, y)| folder.assert_at(name, [x, y, 0.0]));
}

#[test]
fn leafy_clumps_off_the_centre_belong_to_their_trunk() {
    let mut level = Level::flat();
    let (bark, leaves) = (
        level.gltf.material("Bark", [0.2; 3], false),
        level.gltf.material("Leaves", [0.2; 3], false),
    );
    let trunk = level.gltf.mesh("Cylinder", &[(&Shape::trunk(0.2, 3.0), bark)]);
    let clump = level.gltf.mesh("Icosphere", &[(&crown(), leaves)]);
    level.gltf.node(Pose::at(Vec3::ZERO).node("Cylinder", trunk));
    for at in [[0.9, 2.0, 0.0], [-0.8, 2.4, 0.3], [0.0, 3.0, 0.0], [0.1, 4.2, 0.0]] {
        level.gltf.node(Pose::at(at.into()).node("Icosphere", clump));
    }
    let report = Folder::with(&level).report("check level.glb");
    assert_eq!((brief(&report["findings"]), &report["summary"]["foliage"]), (vec![], &json!(1)));
}

#[test]
fn a_group_of_plants_is_not_one_plant() {
    for name in ["Trees", "Bush"] {
        let mut level = Level::flat();
        let mesh = level.mesh(&Shape::pine(2.0));
        let members = [[0.0; 3], [0.3, 1.0, 0.0]]
            .map(|at| level.gltf.node(Pose::at(at.into()).node("Object", mesh)));
        level.group(name, &members);
        assert_eq!(Folder::with(&level).check(""), ["floating Object"], "{name}");
    }
}

#[test]
fn unseen_meshes_are_ground_only_when_named_or_alone() {
    let hide: [fn(&mut serde_json::Value); 3] = [
        |node| node["extensions"] = json!({"KHR_node_visibility": {"visible": false}}),
        |node| node["extras"] = json!({"levelwright": {"editorOnly": true}}),
        |node| node["name"] = json!("Deck_collider"),
    ];
    for hide in hide {
        let mut level = Level::default();
        let deck = level.add("Deck", &Shape::floor(10.0), [0.0, 1.0, 0.0]);
        hide(level.node(deck));
        level.pine("Tree", [1.0, 1.0, 0.0]);
        assert_eq!(Folder::with(&level).check(""), NOTHING);
        level.add("Terrain", &Shape::floor(100.0), Vec3::ZERO);
        assert_eq!(Folder::with(&level).check(""), ["floating Tree"]);
        assert_eq!(Folder::with(&level).check("--ground Deck*"), NOTHING);
    }
}

#[test]
fn patterns_decide_in_place_of_the_guess() {
    let mut level = Level::flat();
    level.pine("Tree", [0.0, 1.0, 0.0]);
    let things = [level.pine("Thing [old]", [5.0, 1.0, 0.0]), level.pine("Cube", [10.0, 1.0, 0.0])];
    level.group("Scatter", &things);
    let folder = Folder::with(&level);
    assert_eq!(folder.check("--foliage thing*"), ["floating Thing [old]"]);
    assert_eq!(folder.check("--foliage Scatter"), ["floating Thing [old]", "floating Cube"]);
    assert_eq!(folder.check("--foliage Scatter/C*"), ["floating Cube"]);
    assert_eq!(folder.check("--foliage * --ground Terrain").len(), 3);

    let folder = folder.configured("foliage = ['Thing [old]']");
    assert_eq!(folder.check(""), ["floating Thing [old]"]);
    assert_eq!(folder.check("--foliage Cube"), ["floating Cube"]);
    let folder = folder.configured("[[species]]\nname = 'Cube'\n[[species]]\nname = 'Tree'\nexempt = true\n[[species]]\nname = 'Absent'");
    assert_eq!(
        (folder.check(""), species(&folder, "")),
        (vec!["floating Cube".into()], vec!["Cube 1".into()])
    );
}

#[test]
fn species_settings_change_the_verdict() {
    let mut level = Level::flat();
    level.pine("Tree", [0.0, 0.3, 0.0]);
    let lying =
        Shape::pine(2.0).transformed(Affine3A::from_rotation_x(std::f32::consts::FRAC_PI_2));
    level.pose(
        "Bush",
        &lying,
        Pose {
            rotation: glam::Quat::from_rotation_x(-std::f32::consts::FRAC_PI_2),
            ..Pose::at(Vec3::new(5.0, -0.5, 0.0))
        },
    );
    let check = |settings: &str| {
        Folder::with(&level).configured(&format!("[[species]]\n{settings}")).check("")
    };
    assert_eq!(check("name = 'Tree'\ntolerance = 0.4"), NOTHING);
    assert_eq!(check("name = 'Tree'\nanchor = 'pivot'\noffset = 0.3"), NOTHING);
    assert_eq!(check("name = 'Tree'\nanchor = 'pivot'\nreach = 0.2"), ["no-ground Tree"]);
    assert_eq!(
        check("name = 'Bush'\nanchor = 'pivot'\nup = 'z'"),
        ["floating Tree", "buried Bush"]
    );
}

#[test]
fn plants_ride_on_animated_ground_without_alarm() {
    let mut level = Level::flat();
    let lift = level.add("Lift", &Shape::floor(4.0), [0.0, 3.0, 0.0]);
    level.pines("Pines", &[[0.0, 3.0, 0.0], [1.0, 0.0, 1.0], [-1.0, 4.0, -1.0]]);
    let (input, output) = (
        level.gltf.accessor(&[0.0f32], "SCALAR", 5126),
        level.gltf.accessor(&[Vec3::Y], "VEC3", 5126),
    );
    let channels = json!([{"sampler": 0, "target": {"node": lift, "path": "translation"}}]);
    level.gltf.push(
        "animations",
        json!({"samplers": [{"input": input, "output": output}], "channels": channels}),
    );
    let report = Folder::with(&level).fix("");
    assert_eq!(brief(&report["findings"]), ["floating Pines[2]"]);
    assert_eq!(
        report["findings"][0]["unfixed"],
        "needs --unsafe: it would land on something that moves"
    );
}

#[test]
fn neighbours_of_different_kinds_are_never_one_plant() {
    let bush = Shape::boulder(6, 0.0, 0).moved(Vec3::Y);
    let mut level = Level::flat();
    level.add("Pine", &Shape::pine(4.0), [0.0, -4.0, 0.0]);
    level.add("Bush", &bush, [0.2, 0.0, 0.0]);
    level.add("Fir", &Shape::pine(4.0), [9.0, 1.5, 0.0]);
    level.add("Shrub", &bush, [9.2, 0.0, 0.0]);
    let folder = Folder::with(&level);
    assert_eq!(brief(&folder.fix("")["fixed"]), ["buried Pine", "floating Fir"]);
    folder.assert_at("Bush", [0.2, 0.0, 0.0]);
}

#[test]
fn trees_of_boxes_tiers_and_split_groups_are_not_pulled_apart() {
    let cube = |half: f32, height: f32| {
        Shape::cuboid(Vec3::new(-half, 0.0, -half), Vec3::new(half, height, half))
    };
    let mut level = Level::flat();
    level.add("Tree.1", &cube(0.2, 2.0), [0.0, 0.0, 0.0]);
    level.add("Tree.2", &cube(1.0, 2.0), [0.0, 2.0, 0.0]);
    for (name, half, height) in
        [("Tree_Trunk", 0.2, 0.0), ("Tree_Crown", 1.0, 2.0), ("Tree_Top", 0.8, 4.0)]
    {
        level.add(name, &cube(half, 2.0), [10.0, height, 0.0]);
    }
    let (trunk, leaves) = (
        level.add("Trunk", &cube(0.2, 2.0), [20.0, 1.0, 0.0]),
        level.add("Leaves", &crown(), [20.0, 2.8, 0.0]),
    );
    level.group("Wood", &[trunk]);
    level.group("Green", &[leaves]);
    let parts = [
        level.add("Cylinder", &cube(0.2, 2.0), [30.0, 1.0, 0.0]),
        level.add("Sphere", &crown(), [30.0, 2.8, 0.0]),
    ];
    let unknown = level.group("Ginkgo", &parts);
    level.group("Trees", &[unknown]);

    let folder = Folder::with(&level);
    let report = folder.fix("");
    assert_eq!((brief(&report["fixed"]).len(), &report["summary"]["foliage"]), (2, &json!(4)));
    let places = [
        ("Tree.2", 0.0, 2.0),
        ("Tree_Top", 10.0, 4.0),
        ("Leaves", 20.0, 1.8),
        ("Sphere", 30.0, 1.8),
    ];
    places.into_iter().for_each(|(name, x, y)| folder.assert_at(name, [x, y, 0.0]));
}

#[test]
fn what_is_on_a_plant_stays_on_it() {
    let mut level = Level::flat();
    let (tree, box_on_it) = (
        level.add("Pine", &Shape::pine(4.0), [0.0, 1.0, 0.0]),
        level.add("Birdhouse", &Shape::trunk(0.2, 0.3), [0.5, 2.0, 0.0]),
    );
    let bush = level.pine("Bush", [5.0, -1.0, 0.0]);
    level.node(tree)["children"] = json!([box_on_it, bush]);
    level.add("Stump", &Shape::trunk(0.5, 0.8), [10.0, 0.0, 0.0]);
    level.add("Mushroom", &Shape::pine(0.2), [10.0, 0.8, 0.0]);
    level.add("Tree_Crown", &crown(), [20.0, 3.0, 0.0]);
    let folder = Folder::with(&level);
    let report = folder.fix("");
    assert_eq!(
        (brief(&report["fixed"]), brief(&report["findings"])),
        (vec!["floating Pine".into()], vec!["floating Tree_Crown".into()])
    );
    folder.assert_at("Birdhouse", [0.5, 2.0, 0.0]);
    folder.assert_at("Bush", [5.0, 0.0, 0.0]);
}

#[test]
fn the_sky_and_its_clouds_are_no_ground() {
    let mut level = Level::flat();
    level.add("Cloud", &Shape::cuboid(Vec3::splat(-3.0), Vec3::splat(3.0)), [70.0, 6.0, 0.0]);
    level.add(
        "Sky",
        &Shape::cuboid(Vec3::splat(-200.0), Vec3::splat(200.0)).inside_out(),
        Vec3::ZERO,
    );
    level.pines("Pines", &[[70.0, 0.0, 0.0], [90.0, 0.0, 0.0]]);
    assert_eq!(Folder::with(&level).check(""), ["no-ground Pines[0]", "no-ground Pines[1]"]);
}

//! Plants that are saved apart from their ground.

use glam::{DVec3, Quat, Vec3};
use levelwright_bench::shapes::Shape;
use serde_json::json;

use crate::fixture::{Folder, Level, NOTHING, brief, targets};

const FILES: [&str; 2] = ["west.glb", "east.glb"];

/// Two floors that meet at x = 0.
fn halves() -> [Level; 2] {
    [-10.0, 10.0].map(|x| {
        let mut level = Level::default();
        level.add("Terrain", &Shape::floor(20.0), [x, 0.0, 0.0]);
        level
    })
}

fn folder_of(levels: &[Level; 2]) -> Folder {
    let folder = Folder::new();
    FILES.into_iter().zip(levels).for_each(|(file, level)| folder.write(file, level.gltf.glb()));
    folder
}

#[test]
fn plants_move_between_files_with_their_mesh_and_data() {
    let [mut west, mut east] = halves();
    west.pines("Pines", &[[-5.0, 0.0, 0.0], [5.0, 0.0, 0.0], [0.0, 0.0, 3.0], [7.0, 1.0, 0.0]]);
    let bush = east.add("Bush", &Shape::tuft(1.0), [-7.0, 0.0, 0.0]);
    east.node(bush)["extras"] = json!({"berries": 7});
    let folder = folder_of(&[west, east]);

    let apart = folder.report("check west.glb east.glb");
    assert_eq!(
        brief(&apart["findings"]),
        ["no-ground Pines[1]", "no-ground Pines[3]", "no-ground Bush"]
    );
    let joined = folder.report("check west.glb east.glb --world");
    assert_eq!(
        brief(&joined["findings"]),
        ["wrong-level Pines[1]", "floating Pines[3]", "wrong-level Bush"]
    );
    assert_eq!(joined["findings"][2]["message"], "Bush stands on ground that belongs to west.glb");

    assert_eq!(brief(&folder.fix_files(&FILES, "--world")["findings"]), NOTHING);
    assert_eq!(
        folder.places_in("west.glb", "Pines"),
        [DVec3::new(-5.0, 0.0, 0.0), DVec3::new(0.0, 0.0, 3.0)]
    );
    let moved = folder.places_in("east.glb", "Pines");
    assert!(
        moved.len() == 2
            && moved[0] == DVec3::X * 5.0
            && moved[1].abs_diff_eq(DVec3::X * 7.0, 1e-4),
        "{moved:?}"
    );
    assert_eq!(
        (folder.places_in("west.glb", "Bush"), folder.places_in("east.glb", "Bush")),
        (vec![DVec3::X * -7.0], vec![])
    );
    assert!(String::from_utf8_lossy(&folder.read("west.glb")).contains(r#""berries":7"#));
    assert_eq!(folder.run("check west.glb east.glb").status, 0);
}

#[test]
fn a_plant_known_only_by_its_group_is_still_one_afterwards() {
    let [mut west, east] = halves();
    let members = [-5.0, 4.0, 8.0].map(|x| west.pine("Object", [x, 0.0, 0.0]));
    west.group("Trees", &members);
    let folder = folder_of(&[west, east]);
    let report = folder.fix_files(&FILES, "--world");
    assert_eq!(
        (report["fixed"].as_array().unwrap().len(), &report["summary"]["foliage"]),
        (2, &json!(3))
    );
    assert_eq!(targets(&folder.world("east.glb"), "Trees").len(), 1);
}

#[test]
fn the_configuration_joins_files_but_only_named_ones_change() {
    let [mut west, east] = halves();
    west.pine("Tree", [5.0, 0.0, 0.0]);
    let untouched = east.gltf.glb();
    let folder = folder_of(&[west, east]).configured("world = ['west.glb', 'east.glb']");
    let report = folder.fix_files(&["west.glb"], "");
    assert_eq!(brief(&report["findings"]), ["wrong-level Tree"]);
    assert!(
        report["findings"][0]["unfixed"]
            .as_str()
            .unwrap()
            .ends_with("east.glb, which was not named")
    );
    assert!(folder.read("east.glb") == untouched);

    assert_eq!(folder.run("fix east.glb west.glb -o out").status, 0);
    assert_eq!(folder.places_in("out/east.glb", "Tree"), [DVec3::X * 5.0]);
    assert!(folder.read("east.glb") == untouched);
}

#[test]
fn the_copy_that_a_crash_leaves_is_removed_from_the_wrong_level() {
    let [mut west, mut east] = halves();
    west.pine("Tree", [5.0, 0.0, 0.0]);
    east.pine("Tree", [5.0, 0.0, 0.0]);
    let folder = folder_of(&[west, east]);
    assert_eq!(brief(&folder.fix_files(&FILES, "--world --unsafe")["findings"]), NOTHING);
    assert_eq!(FILES.map(|file| folder.places_in(file, "Tree").len()), [0, 1]);
}

#[test]
fn nodes_can_be_sub_levels() {
    let mut level = Level::default();
    let (west_ground, east_ground) = (
        level.add("Terrain", &Shape::floor(20.0), [-10.0, 0.0, 0.0]),
        level.add("Terrain", &Shape::floor(10.0), Vec3::ZERO),
    );
    let plants = [
        level.pine("Tree", [5.0, 0.0, 2.0]),
        level.pines("Pines", &[[-5.0, 0.0, 0.0], [8.0, 0.0, 0.0]]),
    ];
    level.group("Level_West", &[west_ground, plants[0], plants[1]]);
    let east = level.group("Level_East", &[east_ground]);
    level.node(east)["translation"] = json!([10, 0, 0]);
    level.node(east)["rotation"] =
        json!(Quat::from_rotation_y(std::f32::consts::FRAC_PI_2).to_array());
    level.node(east)["scale"] = json!([2, 2, 2]);
    let folder = Folder::with(&level);
    assert_eq!(folder.check(""), NOTHING);

    let folder = folder.configured("levels = ['Level_*']");
    let before = folder.world("level.glb");
    assert_eq!(brief(&folder.fix("")["fixed"]), ["wrong-level Tree", "wrong-level Pines[1]"]);
    let after = folder.world("level.glb");
    for (name, index) in [("Tree", 0), ("Pines", 1)] {
        let (old, new) = (targets(&before, name)[index], targets(&after, name)[index]);
        assert!(before.transform_of(old).abs_diff_eq(after.transform_of(new), 1e-5));
        assert_eq!(&*after.lineage(new.object).last().unwrap().1.name, "Level_East");
    }
}

#[test]
fn cooking_a_named_level_leaves_its_neighbours_out() {
    let folder = folder_of(&halves()).configured("world = ['west.glb', 'east.glb']");
    let params = levelwright::ops::CookParams { paths: vec![folder.path("cooked.glb")] };
    let cooked =
        crate::fixture::open(&folder.path("west.glb")).cook(&params, &Default::default()).unwrap();
    assert!(cooked.written.len() == 1 && folder.read("cooked.glb") == folder.read("west.glb"));
}

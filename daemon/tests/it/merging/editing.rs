//! A merged level is still one that can be checked, repaired and edited, by us and by other tools.

use glam::{DVec3, Vec3};
use levelwright::ops::{
    Access, Caller, EditParams, MergeParams, SaveParams, Session, Silent, StepParams,
};
use levelwright_bench::shapes::Shape;
use serde_json::{Value, json};

use super::{batches, batches::crates, verdicts};
use crate::fixture::{Folder, Level, NOTHING, open};

/// Three trees of a trunk and a crown each. The second floats.
fn grove() -> Level {
    let mut level = Level::flat();
    for (name, at) in
        [("Oak.001", Vec3::ZERO), ("Oak.002", Vec3::new(9.0, 1.0, 0.0)), ("Oak.003", Vec3::Z * 9.0)]
    {
        let parts = [
            level.add("Trunk", &Shape::trunk(0.2, 2.0), [0.0; 3]),
            level.add("Leaves", &Shape::tiers(2.0), [0.0, 1.5, 0.0]),
        ];
        let tree = level.group(name, &parts);
        level.node(tree)["translation"] = json!(at.to_array());
    }
    level
}

#[test]
fn a_merged_tree_is_still_one_plant_with_its_name() {
    let folder = Folder::with(&grove());
    assert_eq!(batches(&folder.round_trip("")), ["Trunk_merged:3", "Leaves_merged:3"]);
    assert_eq!(
        verdicts(&folder.report("check merged.glb")),
        verdicts(&folder.report("check level.glb"))
    );
    folder.report("fix level.glb -o fixed.glb");

    folder.write("level.glb", folder.read("merged.glb"));
    assert_eq!(folder.check(""), ["floating Oak.002"]);
    folder.fix("");
    assert_eq!(folder.check(""), NOTHING);
    folder.gltf("level.glb").assert_draws_as(&folder.gltf("fixed.glb"));
    assert_eq!(
        folder.gltf("level.glb").count("accessors"),
        folder.gltf("merged.glb").count("accessors")
    );
}

#[test]
fn a_member_can_be_accepted_or_deleted() {
    let mut level = Level::flat();
    for (name, x, y) in
        [("Pine A", 0.0, 0.0), ("Pine B", 5.0, 1.0), ("Pine C", 9.0, 0.0), ("Pine D", 9.0, 0.0)]
    {
        level.pine(name, [x, y, 0.0]);
    }
    let [merged, loose] = [(); 2].map(|()| Folder::with(&level));
    merged.report("merge level.glb --in-place");
    for folder in [&merged, &loose] {
        assert_eq!(folder.fix("--strategy accept --unsafe")["fixed"].as_array().unwrap().len(), 2);
    }
    assert_eq!(batches(&merged.report("unmerge level.glb --in-place")), ["Pine A_merged:3"]);
    let [merged, loose] = [merged, loose].map(|folder| folder.gltf("level.glb"));
    merged.assert_draws_as(&loose);
    assert_eq!(merged.node("Pine B")["extras"], loose.node("Pine B")["extras"]);
}

fn edit(session: &mut Session, edits: Value) -> Result<(), levelwright::ops::Error> {
    let params: EditParams = serde_json::from_value(json!({"edits": edits})).unwrap();
    session.edit(&params, &Access::default(), &Silent).map(drop)
}

fn save(session: &Session) {
    session.save(&SaveParams::default(), &Access::default()).unwrap();
}

#[test]
fn ids_survive_a_merge_and_undo_gives_the_bytes_back() {
    let folder = Folder::with(&crates(&["A", "B", "C"]));
    let (original, mut session) = (folder.read("level.glb"), open(&folder.path("level.glb")));
    session.merge(&MergeParams::default(), Caller::Editor, &Silent).unwrap();
    edit(
        &mut session,
        json!([{"op": "move", "id": "1", "transform": {"translation": [2, 0.0002, 0]}}]),
    )
    .unwrap();
    save(&session);
    assert_eq!(folder.gltf("level.glb").count("nodes"), 1);
    assert!(folder.places_in("level.glb", "B")[0].abs_diff_eq(DVec3::new(2.0, 0.0002, 0.0), 1e-7));
    assert!(edit(&mut session, json!([{"op": "add", "name": "Child", "parent": "3"}])).is_err());
    (0..2).for_each(|_| _ = session.undo(&StepParams::default(), &Silent).unwrap());
    save(&session);
    assert!(folder.read("level.glb") == original);
}

#[test]
fn a_member_that_no_longer_fits_is_saved_by_itself() {
    let mut level = crates(&["A", "B", "C", "D", "E"]);
    level
        .gltf
        .node(json!({"name": "Attic", "extensions": {"KHR_node_visibility": {"visible": false}}}));
    let [merged, loose] = [(); 2].map(|()| Folder::with(&level));
    merged.report("merge level.glb --in-place");
    for folder in [&merged, &loose] {
        let mut session = open(&folder.path("level.glb"));
        let id = |name| crate::fixture::targets(session.world(), name)[0].object.0.to_string();
        let edits = json!([
            {"op": "move", "id": id("A"), "transform": {"scale": [-1, 1, 1]}},
            {"op": "reparent", "id": id("B"), "parent": id("Attic")},
            {"op": "add", "name": "Lid", "parent": id("C"), "mesh": "0"},
        ]);
        edit(&mut session, edits).unwrap();
        save(&session);
    }
    merged.gltf("level.glb").assert_draws_as(&loose.gltf("level.glb"));
    assert_eq!(batches(&merged.report("unmerge level.glb --in-place")), ["A_merged:3"]);
    assert_eq!(merged.gltf("level.glb").json["scenes"], loose.gltf("level.glb").json["scenes"]);
}

/// The merged level as text, after `change` by another tool.
fn tampered(level: &Level, change: impl FnOnce(&mut Value)) -> Folder {
    let folder = Folder::new();
    let (text, buffer) = level.gltf.gltf("data.bin");
    folder.write("level.gltf", text);
    folder.write("data.bin", buffer);
    folder.report("merge level.gltf --in-place");
    let mut json = serde_json::from_slice(&folder.read("level.gltf")).unwrap();
    change(&mut json);
    folder.write("level.gltf", json.to_string());
    folder
}

#[test]
fn parents_are_found_again_after_another_tool_renumbers_them() {
    let folder = tampered(&grove(), |json| json["nodes"].as_array_mut().unwrap().swap(1, 2));
    assert_eq!(
        crate::fixture::brief(&folder.report("check level.gltf")["findings"]),
        ["floating Oak.002"]
    );
}

#[test]
fn a_record_that_no_longer_fits_never_moves_or_drops_an_instance() {
    let changes: [fn(&mut Value); 4] = [
        |json| json["nodes"][4]["extras"]["levelwright"]["batch"]["nodes"] = json!([{}]),
        |json| {
            json["nodes"][4]["extras"]["levelwright"]["batch"]["hosts"] =
                json!([{"node": 4}, {"node": 99}])
        },
        |json| json["nodes"][4]["extras"]["levelwright"]["batch"]["nodes"] = json!([1, 1, 77]),
        |json| json["nodes"][2]["scale"] = json!([0, 0, 0]),
    ];
    for change in changes {
        let folder = tampered(&grove(), change);
        folder.report("unmerge level.gltf --in-place");
        let world = folder.world("level.gltf");
        let drawn = world.placed().filter(|&id| world.object(id).unwrap().mesh.is_some());
        let sum: DVec3 = drawn.map(|id| world.transform_of(id.into()).translation).sum();
        assert!(sum.abs_diff_eq(DVec3::new(18.0, 6.5, 18.0), 1e-5), "{sum}");
    }
    let folder = tampered(&grove(), |json| {
        json["nodes"][4]["extras"]["levelwright"]["batch"]["places"] = json!("x")
    });
    folder.run("check level.gltf").assert_fails(&["/nodes/4/extras/levelwright/batch"]);
}

#[test]
fn a_member_leaves_its_batch_for_the_file_of_its_ground() {
    let [mut west, east] = [-10.0, 10.0].map(|x| {
        let mut level = Level::default();
        level.add("Terrain", &Shape::floor(20.0), [x, 0.0, 0.0]);
        level
    });
    for (name, x) in [("Pine A", -5.0), ("Pine B", 5.0), ("Pine C", -7.0)] {
        let pine = west.pine(name, [x, 0.0, 0.0]);
        west.node(pine)["extras"] = json!({"age": x});
        west.gltf.json["meshes"][pine]["name"] = json!(name);
    }
    let (files, [merged, loose]) =
        (["level.glb", "east.glb"], [(); 2].map(|()| Folder::with(&west)));
    merged.report("merge level.glb --in-place");
    for folder in [&merged, &loose] {
        folder.write("east.glb", east.gltf.glb());
        assert_eq!(folder.fix_files(&files, "--world")["fixed"][0]["rule"], "foliage/wrong-level");
    }
    merged.gltf("level.glb").assert_draws_as(&loose.gltf("level.glb"));
    merged.gltf("east.glb").assert_is_scene_of(&loose.gltf("east.glb"));
}

#[test]
fn a_level_still_opens_when_a_batch_or_its_parent_is_scaled_to_nothing() {
    let mut level = crates(&["A", "B"]);
    let turned = level.group("Turned", &[1]);
    level.node(turned)["rotation"] = json!([0, 0.6, 0, 0.8]);
    level.group("Yard", &[0, turned]);
    for name in ["Yard", "A_merged"] {
        let folder = tampered(&level, |json| {
            let mut nodes = json["nodes"].as_array_mut().unwrap().iter_mut();
            nodes.find(|node| node["name"] == name).unwrap()["scale"] = json!([0, 0, 0]);
        });
        let [a, b] = ["A", "B"].map(|name| folder.places_in("level.gltf", name));
        // B's place has been through its parent's turn and back.
        assert!(a.len() == 1 && b.len() == 1 && a[0].abs_diff_eq(b[0], 1e-12), "{a:?} {b:?}");
    }
}

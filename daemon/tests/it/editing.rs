//! Transactions, following, previews, classes and queries on an open world.

use glam::Vec3;
use levelwright::ops::{
    Access, CheckParams, Data, EditReport, Error, Options, Progress, SaveParams, Session, Silent,
    StepParams,
};
use levelwright_bench::shapes::Shape;
use levelwright_world::{History, MeshId, ObjectId, Target};
use serde_json::{Value, from_value, json};

use crate::fixture::{Folder, NOTHING, brief, open};

fn try_edit(session: &mut Session, edits: Value) -> Result<EditReport, Error> {
    session.edit(&from_value(json!({"edits": edits})).unwrap(), &Access::default(), &Silent)
}

fn edit(session: &mut Session, edits: Value) -> EditReport {
    try_edit(session, edits).unwrap()
}

fn add_mesh(shape: &Shape) -> Value {
    json!({"op": "addMesh", "positions": Data::of(&shape.positions), "indices": Data::of(&shape.triangles)})
}

fn findings(session: &mut Session) -> Vec<String> {
    brief(&json!(session.check(&CheckParams::default(), &Silent).unwrap().findings))
}

fn query(session: &mut Session, params: Value, field: &str) -> Value {
    let report = json!(session.query(&from_value(params).unwrap()).unwrap());
    report["objects"].as_array().unwrap().iter().map(|object| object[field].clone()).collect()
}

fn heights(session: &mut Session, ids: &[&str]) -> Vec<f64> {
    let positions = query(session, json!({"ids": ids}), "position");
    positions
        .as_array()
        .unwrap()
        .iter()
        .map(|at| (at[1].as_f64().unwrap() * 1e3).round() / 1e3 + 0.0)
        .collect()
}

/// Object 0 is a floor of mesh 0, and object 1 three pines of mesh 1, of which the last floats.
fn meadow() -> Session {
    let mut session =
        Session::empty(&["meadow".into()], &Options::default(), &Access::default()).unwrap();
    session.go_live(&Silent).unwrap();
    let places = [[0.0f32, 0.0, 0.0], [5.0, -0.4, 0.0], [10.0, 2.0, 0.0]];
    let report = edit(
        &mut session,
        json!([
            add_mesh(&Shape::floor(100.0)),
            add_mesh(&Shape::pine(2.0)),
            {"op": "add", "name": "Terrain", "mesh": "$0"},
            {"op": "add", "name": "Pines", "mesh": "$1", "instances": {"translations": Data::of(&places)}},
        ]),
    );
    assert_eq!(json!(report.ids), json!(["0", "1", "0", "1"]));
    session
}

fn raise_floor(height: f32) -> Value {
    json!([{"op": "setVertices", "mesh": "0", "positions": Data::of(&Shape::floor(100.0).moved(Vec3::Y * height).positions)}])
}

#[test]
fn a_world_built_from_nothing_is_checked_and_saved() {
    let (mut session, folder) = (meadow(), Folder::new());
    assert_eq!(findings(&mut session), ["floating Pines[2]"]);
    assert!(!session.is_saved());
    session
        .save(&SaveParams { paths: vec![folder.path("level.glb")] }, &Access::default())
        .unwrap();
    assert_eq!(findings(&mut open(&folder.path("level.glb"))), ["floating Pines[2]"]);
}

#[test]
fn a_transaction_is_all_or_nothing() {
    let mut session = meadow();
    let lower = json!({"op": "move", "id": "1:2", "transform": {"translation": [10, 0, 0]}});
    let mistakes = [
        (json!({"op": "remove", "id": "1:9"}), "does not exist"),
        (json!({"op": "remove", "id": "$0"}), "no earlier edit"),
        (json!({"op": "reparent", "id": "0", "parent": "0"}), "its own ancestor"),
        (json!({"op": "move", "id": "1:0", "transform": {"rotation": [0, 0, 0, 0]}}), "instance"),
        (
            json!({"op": "setVertices", "mesh": "0", "first": 4, "positions": Data::of(&[Vec3::ZERO])}),
            "no such vertex",
        ),
        (
            json!({"op": "setVertices", "mesh": "0", "positions": Data::of(&[Vec3::NAN])}),
            "not finite",
        ),
        (
            json!({"op": "setVertices", "mesh": "0", "positions": Data::of(&[1.0f32])}),
            "whole number",
        ),
        (
            json!({"op": "addMesh", "positions": Data::of(&[Vec3::ZERO]), "indices": Data::of(&[0, 0, 1])}),
            "out of range",
        ),
        (json!({"op": "add", "class": "Ghost"}), "not been declared"),
    ];
    for (mistake, words) in mistakes {
        let error = try_edit(&mut session, json!([lower, mistake])).unwrap_err().to_string();
        assert!(error.starts_with("edit 1: ") && error.contains(words), "{error}");
        assert_eq!(
            (session.revision(), findings(&mut session)),
            (1, vec!["floating Pines[2]".into()])
        );
    }
    let stale = session.edit(
        &from_value(json!({"revision": 0, "edits": [lower]})).unwrap(),
        &Access::default(),
        &Silent,
    );
    assert!(matches!(stale, Err(Error::Stale { expected: 0, current: 1 })));
}

#[test]
fn a_cancelled_edit_changes_nothing() {
    struct Stop;
    impl Progress for Stop {
        fn advance(&self, _: u64) -> bool {
            false
        }
    }
    let mut session = meadow();
    // Ground that moves so far is followed by a full check, which asks whether to go on.
    let params = from_value(json!({"edits": raise_floor(5000.0)})).unwrap();
    assert!(matches!(session.edit(&params, &Access::default(), &Stop), Err(Error::Cancelled(_))));
    assert_eq!((session.revision(), findings(&mut session)), (1, vec!["floating Pines[2]".into()]));
}

#[test]
fn bulk_data_comes_from_files_inside_the_roots_only() {
    let (mut session, folder) = (meadow(), Folder::new());
    let bytes = [&[7; 4], bytemuck::cast_slice(&[10.0f32, 0.0, 0.0])].concat();
    ["inside/data.bin", "outside/data.bin"].into_iter().for_each(|name| folder.write(name, &bytes));
    let mut send = |name: &str, offset: u64| {
        let instances = json!({"slots": Data::of(&[2]), "translations": {"file": folder.path(name), "offset": offset}});
        let params = from_value(
            json!({"edits": [{"op": "moveInstances", "id": "1", "instances": instances}]}),
        )
        .unwrap();
        session
            .edit(&params, &Access { roots: Some(vec![folder.path("inside")]) }, &Silent)
            .map_err(|error| error.to_string())
    };
    assert!(send("inside/../outside/data.bin", 4).unwrap_err().contains("outside the folders"));
    assert!(send("inside/data.bin", 99).unwrap_err().contains("shorter"));
    send("inside/data.bin", 4).unwrap();
    assert_eq!(findings(&mut session), NOTHING);
}

#[test]
fn seated_plants_follow_a_sculpt_in_its_undo_step() {
    let mut session = meadow();
    edit(
        &mut session,
        json!([
            add_mesh(&Shape::cuboid(Vec3::new(-1.0, -0.1, -1.0), Vec3::ONE)),
            {"op": "add", "name": "Rock", "mesh": "$0", "transform": {"translation": [20, 0, 0]}},
            {"op": "add", "name": "Tree", "mesh": "1", "transform": {"translation": [20, 1, 0]}},
        ]),
    );
    let all = ["1:0", "1:1", "1:2", "2", "3"];
    session.set_follow(true);
    let report = edit(&mut session, raise_floor(0.25));
    assert_eq!(heights(&mut session, &all), [0.25, -0.15, 2.0, 0.25, 1.25]);
    assert_eq!(
        json!(report.edits)
            .as_array()
            .unwrap()
            .iter()
            .map(|op| op["op"].clone())
            .collect::<Value>(),
        json!(["move", "moveInstances", "move"])
    );

    session.undo(&StepParams::default(), &Silent).unwrap();
    assert_eq!(heights(&mut session, &all), [0.0, -0.4, 2.0, 0.0, 1.0]);
    session.set_follow(false);
    edit(&mut session, raise_floor(-3.0));
    assert_eq!(findings(&mut session).len(), 4);
}

#[test]
fn the_edits_of_a_fix_do_the_same_in_another_copy_of_the_world() {
    let (mut session, mut editor) = (meadow(), meadow());
    let dry = session.fix(&from_value(json!({"dryRun": true})).unwrap(), &Silent).unwrap();
    assert_eq!((dry.revision, findings(&mut session).len()), (Some(1), 1));
    let real = session
        .fix(&from_value(json!({"selection": {"ids": ["1:2"]}, "revision": 1})).unwrap(), &Silent)
        .unwrap();
    assert_eq!((real.revision, &real.edits), (Some(2), &dry.edits));
    edit(&mut editor, json!(real.edits));
    assert_eq!(
        (findings(&mut editor), heights(&mut editor, &["1:2"])),
        (vec![], heights(&mut session, &["1:2"]))
    );

    edit(&mut editor, json!(session.undo(&StepParams::default(), &Silent).unwrap().edits));
    assert_eq!(heights(&mut editor, &["1:2"]), [2.0]);
}

#[test]
fn a_preview_is_kept_as_one_step_unless_its_parent_moved_on() {
    let mut session = meadow();
    session.take_changes().unwrap();
    let mut preview = session.fork();
    edit(&mut preview, raise_floor(-1.0));
    preview.fix(&from_value(json!({"unsafe": true})).unwrap(), &Silent).unwrap();
    assert_eq!((findings(&mut preview).len(), findings(&mut session).len()), (0, 1));
    assert!(matches!(
        preview.save(&SaveParams::default(), &Access::default()),
        Err(Error::SavingPreview)
    ));
    assert!(matches!(meadow().keep(&preview, &Silent), Err(Error::NotAPreview)));

    assert_eq!(session.keep(&preview, &Silent).unwrap().revision, 2);
    assert_eq!(
        json!(session.take_changes().unwrap().removed),
        json!([{"id": "1:2", "rule": "foliage/floating"}])
    );
    assert!(matches!(session.keep(&preview, &Silent), Err(Error::Stale { .. })));
    session.undo(&StepParams::default(), &Silent).unwrap();
    assert_eq!(heights(&mut session, &["1:0", "1:2"]), [0.0, 2.0]);
}

#[test]
fn classes_supply_defaults_that_objects_never_change() {
    let mut session = meadow();
    for class in [
        json!({"name": "Volume", "defaults": {"editorOnly": true, "priority": 1}}),
        json!({"name": "Trigger", "parent": "Volume", "defaults": {"once": false}}),
    ] {
        session.declare_class(&from_value(class).unwrap()).unwrap();
    }
    assert!(session.declare_class(&from_value(json!({"name": "Volume"})).unwrap()).is_err());
    assert!(
        session
            .declare_class(&from_value(json!({"name": "Loop", "parent": "Loop"})).unwrap())
            .is_err()
    );
    let classes = session.classes();
    assert_eq!(
        query(&mut session, json!({"isA": "Volume"}), "id"),
        json!([]),
        "templates are not objects"
    );

    edit(
        &mut session,
        json!([
            {"op": "add", "name": "Gate", "class": "Trigger", "properties": {"priority": 5}},
            {"op": "add", "name": "Door", "class": "Trigger"},
            {"op": "setProperties", "id": "$0", "properties": {"once": true, "priority": null}},
        ]),
    );
    let expected = json!([{"editorOnly": true, "priority": 1, "once": true}, {"editorOnly": true, "priority": 1, "once": false}]);
    assert_eq!(query(&mut session, json!({"isA": "Volume"}), "properties"), expected);
    assert_eq!(query(&mut session, json!({"isA": "Volume"}), "editorOnly"), json!([true, true]));
    assert_eq!(
        query(&mut session, json!({"isA": "Mesh"}), "class"),
        json!(["Mesh", "InstancedMesh"])
    );
    assert_eq!(session.classes(), classes);

    let folder = Folder::new();
    session
        .save(&SaveParams { paths: vec![folder.path("level.glb")] }, &Access::default())
        .unwrap();
    assert_eq!(
        query(&mut open(&folder.path("level.glb")), json!({"isA": "Volume"}), "properties"),
        expected
    );
}

#[test]
fn objects_are_found_by_name_level_region_and_ray() {
    let mut session = meadow();
    let posts: Vec<Value> = (0..100).map(|n| json!({"op": "add", "name": "Post", "mesh": "1", "transform": {"translation": [n, 0, 20]}})).collect();
    edit(&mut session, json!(posts));
    let mut ids = |params| query(&mut session, params, "id");
    assert_eq!(ids(json!({"name": "pi*", "level": 0})), json!(["1"]));
    assert_eq!(ids(json!({"level": 1})), json!([]));
    assert_eq!(ids(json!({"name": "Post", "offset": 98, "limit": 5})), json!(["100", "101"]));
    assert_eq!(
        ids(json!({"region": {"min": [4, 1, -1], "max": [11, 9, 1]}})),
        json!(["1:1", "1:2"])
    );
    assert_eq!(
        ids(json!({"ray": {"origin": [10, 9, 0], "direction": [0, -2, 0]}})),
        json!(["1:2", "0"])
    );
    assert_eq!(
        ids(json!({"ray": {"origin": [10, 9, 0], "direction": [0, -2, 0], "maxDistance": 8}})),
        json!(["1:2"])
    );
    // Through the bounds of the first pine, but past its tip.
    assert_eq!(
        ids(json!({"ray": {"origin": [0.4, 1.9, -5], "direction": [0, 0, 1], "maxDistance": 9}})),
        json!([])
    );
    assert_eq!(
        ids(json!({"ray": {"origin": [200, 1, 20], "direction": [-1, 0, 0]}, "limit": 2})),
        json!(["101", "100"])
    );

    edit(&mut session, json!([{"op": "remove", "id": "101"}]));
    assert_eq!(
        query(
            &mut session,
            json!({"ray": {"origin": [200, 1, 20], "direction": [-1, 0, 0]}, "limit": 1}),
            "id"
        ),
        json!(["100"])
    );
}

#[test]
fn a_dry_run_on_a_snapshot_plans_what_the_world_would() {
    let mut session = meadow();
    edit(
        &mut session,
        json!([{"op": "addInstances", "id": "1", "instances": {"translations": Data::of(&[Vec3::ZERO])}}]),
    );
    let plan = |session: &mut Session| {
        let report =
            session.fix(&from_value(json!({"dryRun": true, "unsafe": true})).unwrap(), &Silent);
        brief(&json!(report.unwrap().fixed))
    };
    let (mut at_once, mut overtaken) = (session.snapshot(), session.snapshot());
    let expected = ["duplicate Pines[0]", "floating Pines[2]"];
    assert_eq!(plan(&mut at_once), expected);
    edit(&mut session, json!([{"op": "remove", "id": "1:3"}]));
    assert_eq!(plan(&mut overtaken), expected);
}

#[test]
fn what_history_cannot_bring_back_is_freed_and_its_id_stays_taken() {
    let mut session = meadow();
    let places = json!({"translations": Data::of(&[Vec3::ONE])});
    let added = json!([
        {"op": "add", "name": "Camp"},
        {"op": "add", "name": "Tree", "parent": "$0", "mesh": "1", "instances": places},
        {"op": "addInstances", "id": "1", "instances": places},
    ]);
    assert_eq!(json!(edit(&mut session, added.clone()).ids), json!(["2", "3", "1:3"]));
    edit(&mut session, json!([{"op": "remove", "id": "2"}, {"op": "remove", "id": "1:3"}]));
    let targets = [(2, None), (3, None), (1, Some(3))];
    let forgotten = |session: &Session| {
        targets
            .map(|(id, slot)| session.world().is_forgotten(Target { object: ObjectId(id), slot }))
    };
    let idle = json!([{"op": "move", "id": "1:1", "transform": {"translation": [5, 0, 0]}}]);
    (1..History::MOST_STEPS).for_each(|_| _ = edit(&mut session, idle.clone()));
    assert_eq!(forgotten(&session), [false; 3]);
    let mut preview = session.fork();
    edit(&mut preview, json!([{"op": "restore", "id": "2"}, {"op": "restore", "id": "1:3"}]));
    assert_eq!(heights(&mut preview, &["1:3", "3:0"]), [1.0; 2]);

    edit(&mut session, idle);
    assert_eq!(forgotten(&session), [true; 3]);
    assert!(session.world().object(ObjectId(3)).unwrap().instances.is_none());
    for id in ["2", "3", "1:3"] {
        let error = try_edit(&mut session, json!([{"op": "restore", "id": id}])).unwrap_err();
        assert!(error.to_string().contains("no longer reaches"), "{error}");
    }
    assert_eq!(json!(edit(&mut session, added).ids), json!(["4", "5", "1:4"]));
    let folder = Folder::new();
    let params = SaveParams { paths: vec![folder.path("level.glb")] };
    session.save(&params, &Access::default()).unwrap();
    assert_eq!(folder.places_in("level.glb", "Tree").len(), 1);
    assert_eq!(folder.places_in("level.glb", "Pines").len(), 4);
    while session.undo(&StepParams::default(), &Silent).is_ok() {}
    assert_eq!(findings(&mut session), ["floating Pines[2]"]);
}

#[test]
fn a_failed_transaction_and_a_dropped_redo_leave_only_ids() {
    let mut session = meadow();
    let added = [add_mesh(&Shape::pine(3.0)), json!({"op": "add", "name": "Fir", "mesh": "$0"})];
    try_edit(&mut session, json!([added[0], added[1], {"op": "remove", "id": "9"}])).unwrap_err();
    assert!(session.world().mesh(MeshId(2)).unwrap().geometry.is_err());
    assert!(session.world().is_forgotten(ObjectId(2).into()));
    assert!(try_edit(&mut session, json!([{"op": "add", "mesh": "2"}])).is_err());

    assert_eq!(json!(edit(&mut session, json!(added)).ids), json!(["3", "3"]));
    session.undo(&StepParams::default(), &Silent).unwrap();
    assert!(!session.world().is_forgotten(ObjectId(3).into()));
    edit(&mut session, raise_floor(0.01));
    assert!(session.world().is_forgotten(ObjectId(3).into()));
}

#[test]
fn an_instance_that_is_added_to_a_large_array_is_judged_alone() {
    struct NoFullCheck;
    impl Progress for NoFullCheck {
        fn begin(&self, stage: &'static str, _: u64) {
            panic!("{stage} everything");
        }
    }
    let mut session = meadow();
    let places =
        (0..160 * 160).map(|n| Vec3::new((n % 160) as f32, 0.0, (n / 160 + 9) as f32) / 4.0);
    let add = |places: &[Vec3]| json!([{"op": "addInstances", "id": "1", "instances": {"translations": Data::of(places)}}]);
    edit(&mut session, add(&places.collect::<Vec<_>>()));
    let reparent = json!([{"op": "add"}, {"op": "reparent", "id": "2", "parent": "0"}]);
    for edits in [add(&[Vec3::Y]), reparent] {
        let params = from_value(json!({"edits": edits})).unwrap();
        session.edit(&params, &Access::default(), &NoFullCheck).unwrap();
    }
    assert_eq!(findings(&mut session), ["floating Pines[2]", "floating Pines[25603]"]);
}

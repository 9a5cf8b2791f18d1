//! Worlds that stand for the scene in an editor.

use std::collections::BTreeMap;

use glam::Vec3;
use levelwright::ops::{Access, CheckParams, Data, MirrorParams, Session, Silent, SyncParams};
use levelwright_bench::shapes::Shape;
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};

use crate::{
    client::{Client, World, code},
    fixture::{Folder, NOTHING, brief},
};

fn mesh(key: &str, shape: &Shape, lift: f32) -> Value {
    let positions = Vec::from_iter(shape.positions.iter().map(|&at| at + Vec3::Y * lift));
    json!({"key": key, "positions": Data::of(&positions), "indices": Data::of(&shape.triangles)})
}

fn pine(key: &str, at: [f32; 3]) -> Value {
    json!({"key": key, "name": "Pine", "mesh": "pine", "transform": {"translation": at}})
}

fn grove(client: &mut Client) -> (World, Value) {
    let world = World(client.call("world/mirror", json!({}))["world"].take());
    let meshes = [mesh("land", &Shape::floor(100.0), 0.0), mesh("pine", &Shape::pine(2.0), 0.0)];
    let objects = [json!({"key": "land", "name": "Terrain", "mesh": "land"}), pine("a", [0.0; 3])];
    let report =
        client.call("world/sync", world.with(json!({"meshes": meshes, "objects": objects})));
    (world, report["ids"].clone())
}

fn findings(client: &mut Client, world: &World) -> Vec<String> {
    brief(&client.call("foliage/check", world.alone())["findings"])
}

#[test]
fn a_move_or_a_sculpt_keeps_every_id_and_a_repeat_changes_nothing() {
    let folder = Folder::new();
    let mut client = Client::start(&folder);
    let (world, ids) = grove(&mut client);
    assert_eq!((ids, findings(&mut client, &world)), (json!({"land": "0", "a": "1"}), vec![]));
    let lowered = world.with(json!({"meshes": [mesh("land", &Shape::floor(100.0), -1.0)]}));
    for _ in 0..2 {
        assert_eq!(client.call("world/sync", lowered.clone()), json!({"revision": 2, "ids": {}}));
    }
    let fix = client.call("foliage/fix", world.with(json!({"dryRun": true})));
    assert_eq!(fix["edits"][0]["transform"]["translation"], json!([0.0, -1.0, 0.0]));
    let moved = world.with(json!({"objects": [pine("a", [0.0, -1.0, 0.0])]}));
    assert_eq!(client.call("world/sync", moved)["ids"], json!({}));
    assert_eq!(findings(&mut client, &world), NOTHING);
    let info = client.call("world/info", world.alone());
    assert_eq!((&info["saved"], &info["undo"]), (&json!(true), &json!(0)));
    client.refusal("world/save", world.with(json!({"paths": ["scene.glb"]})));
    assert!(!folder.path("scene.glb").exists());
}

#[test]
fn a_sync_that_is_refused_changes_nothing() {
    let folder = Folder::new();
    let mut client = Client::start(&folder);
    let (world, _) = grove(&mut client);
    let lifted = pine("a", [0.0, 5.0, 0.0]);
    for faulty in [
        json!({"objects": [lifted, {"key": "b", "parent": "nobody"}]}),
        json!({"objects": [lifted, {"key": "b", "mesh": "nothing"}]}),
        json!({"objects": [lifted, {"key": "b", "parent": "c"}, {"key": "c", "parent": "b"}]}),
        json!({"objects": [lifted], "removedMeshes": ["land"]}),
        json!({"meshes": [{"key": "land", "indices": Data::of(&[0, 1, 2])}]}),
    ] {
        let code = client.refusal("world/sync", world.with(faulty));
        assert!([code::INVALID_PARAMS, code::REFUSED].contains(&code), "{code}");
        assert_eq!(findings(&mut client, &world), NOTHING);
    }
    let created = World(client.call("world/create", json!({}))["world"].take());
    assert_eq!(client.refusal("world/sync", created.alone()), code::INVALID_PARAMS);
}

#[test]
fn a_prefab_moves_whole_and_what_is_locked_is_left_with_its_reason() {
    let folder = Folder::new();
    let mut client = Client::start(&folder);
    let (world, _) = grove(&mut client);
    let part = |key: &str, parent: &str, x: f32| {
        let mut part = pine(key, [x, 1.0, 0.0]);
        (part["parent"], part["properties"]) = (parent.into(), json!({"locked": "it is inside"}));
        part
    };
    let prefab = |key: &str| json!({"key": key, "name": key, "flags": ["whole"]});
    let objects = [
        part("b", "One", 9.0),
        part("c", "Two", 19.0),
        part("d", "Two", 29.0),
        prefab("One"),
        prefab("Two"),
    ];
    let ids = client.call("world/sync", world.with(json!({"objects": objects})))["ids"].take();
    let fix = client.call("foliage/fix", world.with(json!({"dryRun": true, "unsafe": true})));
    assert_eq!((fix["edits"].as_array().unwrap().len(), &fix["edits"][0]["id"]), (1, &ids["One"]));
    assert_eq!(fix["findings"][0]["unfixed"], "it is inside");
}

#[test]
fn a_copy_is_not_deleted_with_what_the_editor_needs() {
    let folder = Folder::new();
    let mut client = Client::start(&folder);
    let (world, _) = grove(&mut client);
    let lamp =
        json!({"key": "lamp", "parent": "c", "properties": {"undeletable": "it is a light"}});
    let objects = [pine("b", [9.0, 0.0, 0.0]), pine("c", [9.0, 0.0, 0.0]), lamp];
    client.call("world/sync", world.with(json!({"objects": objects})));
    let only = json!({"unsafe": true, "selection": {"rules": ["foliage/duplicate"]}});
    let fix = client.call("foliage/fix", world.with(only));
    assert_eq!(
        (&fix["edits"], &fix["findings"][0]["unfixed"]),
        (&json!([]), &json!("it is a light"))
    );
}

#[derive(Clone, Debug)]
enum Change {
    /// An object: its number, its parent's, its name, its height, and how many instances it has.
    Put(usize, Option<usize>, &'static str, i8, usize),
    Remove(usize),
    /// The ground's height, and whether it has other triangles.
    Ground(i8, bool),
}

fn change() -> impl Strategy<Value = Change> {
    let name = prop::sample::select(&["Pine", "Fir", "Crate"][..]);
    prop_oneof![
        4 => (0..6usize, prop::option::of(0..6usize), name, -1..3i8, 0..3usize)
            .prop_map(|(key, parent, name, height, copies)| Change::Put(key, parent, name, height, copies)),
        1 => (0..6usize).prop_map(Change::Remove),
        1 => (-1..2i8, any::<bool>()).prop_map(|(height, is_box)| Change::Ground(height, is_box)),
    ]
}

/// What an editor holds.
#[derive(Default)]
struct Scene {
    objects: BTreeMap<String, Value>,
    meshes: BTreeMap<&'static str, Value>,
}

impl Scene {
    fn lineage(&self, key: String) -> impl Iterator<Item = String> {
        let parent = |key: &String| Some(self.objects.get(key)?["parent"].as_str()?.into());
        std::iter::successors(Some(key), parent)
    }

    fn make(&mut self, change: &Change) {
        match *change {
            Change::Put(number, parent, name, height, copies) => {
                let key = number.to_string();
                let parent = parent.map(|parent| parent.to_string()).filter(|parent| {
                    self.objects.contains_key(parent)
                        && self.lineage(parent.clone()).all(|it| it != key)
                });
                let mut object =
                    pine(&key, [f32::powi(2.0, number as i32) / 2.0, height.into(), 0.0]);
                let row = |at: usize| [1., 0., 0., 0., 0., 1., 0., 0., 0., 0., 1., 3. * at as f32];
                let rows = Data::of(&Vec::from_iter((0..copies).map(row)));
                (object["name"], object["parent"]) = (name.into(), parent.into());
                object["instances"] =
                    (copies > 0).then(|| json!({"rows": rows, "stride": 12})).into();
                self.objects.insert(key, object);
            }
            Change::Remove(number) => {
                let is_under =
                    |key: &&String| self.lineage((*key).clone()).any(|it| it == number.to_string());
                for key in Vec::from_iter(self.objects.keys().filter(is_under).cloned()) {
                    self.objects.remove(&key);
                }
            }
            Change::Ground(height, is_box) => {
                let slab = Shape::cuboid(Vec3::new(-50.0, -9.0, -50.0), Vec3::new(50.0, 0.0, 50.0));
                let shape = if is_box { slab } else { Shape::floor(100.0) };
                self.meshes.insert("land", mesh("land", &shape, height.into()));
            }
        }
    }

    /// Tells `session` how this differs from `before`.
    fn tell(&self, before: &Self, session: &mut Session) -> Vec<String> {
        let objects = self.objects.iter().filter(|(key, it)| before.objects.get(*key) != Some(it));
        let meshes = self.meshes.iter().filter(|(key, it)| before.meshes.get(*key) != Some(it));
        let params: SyncParams = serde_json::from_value(json!({
            "objects": Vec::from_iter(objects.map(|(_, it)| it)),
            "meshes": Vec::from_iter(meshes.map(|(_, it)| it)),
            "removed": Vec::from_iter(before.objects.keys().filter(|key| !self.objects.contains_key(*key))),
        }))
        .unwrap();
        session.sync(&params, &Access::default(), &Silent).unwrap();
        let report = session.check(&CheckParams::default(), &Silent).unwrap();
        let said = report
            .findings
            .iter()
            .map(|it| format!("{} {} {:.3}", it.subject.path, it.message(), it.position));
        let mut said = Vec::from_iter(said);
        said.sort();
        said
    }
}

fn live_mirror() -> Session {
    let mut session = Session::mirror(&MirrorParams::default(), &Access::default()).unwrap();
    session.go_live(&Silent).unwrap();
    session
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(8),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_mirror_finds_the_same_however_it_came_to_its_scene(
        steps in prop::collection::vec(prop::collection::vec(change(), 1..5), 1..8),
    ) {
        let (mut session, mut told, mut scene) = (live_mirror(), Scene::default(), Scene::default());
        scene.meshes.insert("pine", mesh("pine", &Shape::pine(2.0), 0.0));
        scene.objects.insert("land".into(), json!({"key": "land", "name": "Terrain", "mesh": "land"}));
        scene.make(&Change::Ground(0, false));
        for step in steps {
            step.iter().for_each(|change| scene.make(change));
            let afresh = scene.tell(&Scene::default(), &mut live_mirror());
            prop_assert_eq!(scene.tell(&told, &mut session), afresh);
            prop_assert_eq!(session.world().placed().count(), scene.objects.len());
            told = Scene { objects: scene.objects.clone(), meshes: scene.meshes.clone() };
        }
    }
}

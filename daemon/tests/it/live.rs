//! Incremental findings and history, under random edits.

use std::collections::BTreeMap;

use fastrand::Rng;
use glam::{Quat, Vec3};
use levelwright::ops::{
    Access, Caller, CheckParams, Data, Error, FixParams, Report, SaveParams, Session, Silent,
    StepParams,
};
use levelwright_bench::{gltf::Pose, shapes::Shape, workloads::Workload};
use levelwright_world::{ObjectId, Target};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::{
    corpus::{LEVELS, path},
    fixture::{Folder, Level, open},
    properties::{kinds, seeded},
};

fn check(session: &mut Session) -> Report {
    session.check(&CheckParams::default(), &Silent).unwrap()
}

fn by_key(findings: &Value) -> BTreeMap<String, Value> {
    findings
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| (format!("{} {}", finding["id"], finding["rule"]), finding.clone()))
        .collect()
}

/// A sculpted mesh keeps its old local origin, so distances may differ in their last bits.
fn assert_same(
    mut live: BTreeMap<String, Value>,
    mut full: BTreeMap<String, Value>,
    ignored: &[&str],
) -> Result<(), TestCaseError> {
    for (key, finding) in &mut live {
        let other = full
            .get_mut(key)
            .ok_or_else(|| TestCaseError::fail(format!("only incremental: {finding}")))?;
        let distances =
            [&*finding, &*other].map(|finding| finding["distance"].as_f64().unwrap_or(0.0));
        prop_assert!((distances[0] - distances[1]).abs() < 1e-3, "{finding} against {other}");
        for field in ["distance", "message"].iter().chain(ignored) {
            (finding[field], other[field]) = (Value::Null, Value::Null);
        }
        prop_assert_eq!(finding, other);
    }
    prop_assert_eq!(
        full.iter().find(|(key, _)| !live.contains_key(*key)),
        None,
        "only in the full check"
    );
    Ok(())
}

/// One edit of some kind, on things that exist.
fn random_edit(session: &Session, random: &mut Rng) -> Value {
    let world = session.world();
    let objects: Vec<ObjectId> = world.placed().collect();
    if objects.is_empty() {
        return json!({"op": "add", "name": "Terrain", "mesh": "0"});
    }
    let mut pick = || {
        let object = *random.choice(&objects).unwrap();
        let slots: Vec<u32> =
            world.object(object).unwrap().instances.iter().flat_map(|all| all.present()).collect();
        Target { object, slot: random.choice(slots).filter(|_| random.u8(..8) > 0) }
    };
    let (target, other) = (pick(), pick());
    let id = target
        .slot
        .map_or(format!("{}", target.object.0), |slot| format!("{}:{slot}", target.object.0));
    let (object, spot) =
        (world.object(target.object).unwrap(), world.transform_of(other).translation.as_vec3());
    let own = target.slot.map_or(object.transform.to_affine(), |slot| {
        object.instances.as_ref().unwrap().get(slot).to_affine()
    });
    let mut nudged =
        |at: Vec3| at + Vec3::new(random.f32() - 0.5, 4.0 * random.f32() - 2.0, random.f32() - 0.5);
    let (near, near_other) = (nudged(own.translation.as_vec3()), nudged(spot));
    let mesh = object.mesh.map(|mesh| mesh.0.to_string());
    match random.u8(..19) {
        0..3 => json!({"op": "move", "id": id, "transform": {"translation": near.to_array()}}),
        3 => {
            json!({"op": "move", "id": id, "transform": {"translation": near_other.to_array(), "rotation": [0.3, 0.0, 0.1, 0.9]}})
        }
        4 if objects.len() > 2 => json!({"op": "remove", "id": id}),
        5 => {
            let name = random.choice(["Pine", "Rock", "Crate", "Pine_collider"]).unwrap();
            json!({"op": "add", "name": name, "mesh": mesh, "transform": {"translation": near_other.to_array()}})
        }
        6 => {
            json!({"op": "add", "name": &*object.name, "mesh": mesh, "transform": {"matrix": glam::DMat4::from(world.transform_of(target)).to_cols_array()}})
        }
        7 | 8 if target.slot.is_some() => {
            let twin = object.instances.as_ref().unwrap().get(target.slot.unwrap());
            let instances = json!({"translations": Data::of(&[twin.translation, near]), "rotations": Data::of(&[twin.rotation; 2]), "scales": Data::of(&[twin.scale; 2])});
            json!({"op": "addInstances", "id": target.object.0.to_string(), "instances": instances})
        }
        9 => {
            json!({"op": "setSeat", "id": id, "seat": {"anchor": random.choice(["foot", "pivot"]), "offset": random.f32(), "base": random.choice([None, Some("hill")])}})
        }
        10 => {
            json!({"op": "setBaseName", "id": objects[0].0.to_string(), "name": random.choice([None, Some("hill")])})
        }
        11 if target.object != other.object
            && object.parent().is_none()
            && world.children(target.object).next().is_none() =>
        {
            json!({"op": "reparent", "id": target.object.0.to_string(), "parent": other.object.0.to_string()})
        }
        12 => {
            let turned = Quat::from_rotation_y(random.f32() * 6.0)
                * own.to_scale_rotation_translation().1.as_quat();
            json!({"op": "move", "id": id, "transform": {"rotation": turned.to_array()}})
        }
        13 => {
            let scale =
                random.choice([[1.1; 3], [9.0, 1.0, 9.0], [1.0, 0.05, 1.0], [1.0, -1.0, 1.0]]);
            json!({"op": "move", "id": id, "transform": {"scale": scale}})
        }
        14 | 15 => {
            let parent =
                random.choice([object.parent(), world.object(other.object).unwrap().parent()]);
            let parent = parent.flatten().map(|parent| parent.0.to_string());
            let transform = json!({"translation": near.to_array()});
            match random.bool() {
                true => {
                    json!({"op": "reparent", "id": target.object.0.to_string(), "parent": parent})
                }
                false => {
                    json!({"op": "add", "name": format!("{}.001", object.name), "mesh": mesh, "parent": parent, "transform": transform})
                }
            }
        }
        16 if objects.len() > 9 => json!({"op": "remove", "id": id}),
        _ => {
            let mesh =
                object.mesh.filter(|_| random.u8(..6) == 0).unwrap_or(levelwright_world::MeshId(0));
            let positions = &world.mesh(mesh).unwrap().geometry.as_ref().unwrap().positions;
            let first = random.usize(..positions.len());
            let rise = Vec3::new(0.2 * random.f32(), 6.0 * random.f32() - 3.0, 0.0);
            let moved: Vec<Vec3> =
                positions[first..].iter().take(random.usize(1..40)).map(|&at| at + rise).collect();
            json!({"op": "setVertices", "mesh": mesh.0.to_string(), "first": first, "positions": Data::of(&moved)})
        }
    }
}

/// An edit, an undo, a redo or a fix. Returns whether the world has changed.
fn random_step(session: &mut Session, random: &mut Rng) -> bool {
    let (revision, step) = (session.revision(), StepParams::default());
    let outcome = match random.u8(..12) {
        0 | 1 => session.undo(&step, &Silent).map(drop),
        2 => session.redo(&step, &Silent).map(drop),
        3 => session
            .fix(
                &FixParams {
                    allow_unsafe: random.bool(),
                    dry_run: random.bool(),
                    ..FixParams::default()
                },
                &Silent,
            )
            .map(drop),
        _ => {
            session.set_follow(random.bool());
            let edits: Vec<Value> = (0..random.usize(..5).saturating_sub(2) + 1)
                .map(|_| random_edit(session, random))
                .collect();
            session
                .edit(
                    &serde_json::from_value(json!({"edits": edits})).unwrap(),
                    &Access::default(),
                    &Silent,
                )
                .map(drop)
        }
    };
    // One edit of a transaction may remove what the next one moves, or shear it.
    assert!(matches!(outcome, Ok(()) | Err(Error::NoStep(_) | Error::InEdit(..))), "{outcome:?}");
    session.revision() != revision
}

fn stays_equal_to_a_full_check(mut session: Session, seed: u64) -> Result<(), TestCaseError> {
    let mut random = Rng::with_seed(seed);
    session.go_live(&Silent).unwrap();
    let mut heard = by_key(&json!(check(&mut session).findings));
    for _ in 0..30 {
        random_step(&mut session, &mut random);
        let (live, full) = (check(&mut session), check(&mut session.afresh()));
        assert_same(by_key(&json!(live.findings)), by_key(&json!(full.findings)), &[])?;
        prop_assert_eq!(&live.summary, &full.summary);

        let changes = json!(session.take_changes().unwrap());
        prop_assert!(by_key(&changes["removed"]).keys().all(|key| heard.remove(key).is_some()));
        prop_assert!(
            by_key(&changes["added"])
                .into_iter()
                .all(|(key, finding)| heard.insert(key, finding).is_none())
        );
        prop_assert!(
            by_key(&changes["changed"])
                .into_iter()
                .all(|(key, finding)| heard.insert(key, finding).is_some())
        );
        // A subscriber is not told that removing an instance lowers the indices after it.
        assert_same(heard.clone(), by_key(&json!(live.findings)), &["instance"])?;
    }
    Ok(())
}

#[test]
#[ignore = "needs the corpus"]
fn incremental_findings_equal_a_full_check_on_real_levels() {
    for (level, ..) in &LEVELS[1..7] {
        for seed in 0..40 {
            stays_equal_to_a_full_check(open(&path(level)), seed)
                .unwrap_or_else(|error| panic!("{level}, seed {seed}: {error}"));
        }
    }
}

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn incremental_findings_equal_a_full_check(kind in kinds(), seed: u64, as_nodes: bool, by_pivot: bool) {
        let mut level = Level { gltf: Workload::new(kind, 200, 0.2, seed).level(as_nodes), double_sided: true };
        let (crate_mesh, mut random) = (level.mesh(&Shape::cuboid(Vec3::NEG_ONE, Vec3::ONE)), Rng::with_seed(seed));
        for _ in 0..if as_nodes { 40 } else { 0 } {
            let at = Vec3::new(random.f32(), random.f32(), random.f32()) * 8.0 - 4.0;
            level.gltf.node(Pose::at(at).node("Box", crate_mesh));
        }
        if as_nodes && seed.is_multiple_of(2) {
            // One group says nothing of its plants, one is a wood, and one could be a single tree.
            for (name, first, step) in [("Cell", 1, 4), ("Trees", 2, 2), ("Tree", 3, 32)] {
                level.group(name, &Vec::from_iter((first..200).step_by(step)));
            }
        }
        let folder = Folder::with(&level).configured(if by_pivot { "anchor = 'pivot'\noverhang = true" } else { "" });
        stays_equal_to_a_full_check(open(&folder.path("level.glb")), seed)?;
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn undoing_across_saves_gives_back_the_earlier_bytes(kind in kinds(), seed: u64, as_nodes: bool) {
        let folder = Folder::with(&Level { gltf: Workload::new(kind, 100, 0.2, seed).level(as_nodes), double_sided: true });
        let (mut session, mut random) = (open(&folder.path("level.glb")), Rng::with_seed(seed));
        session.go_live(&Silent).unwrap();
        let saved = |session: &Session| {
            session.save(&SaveParams::default(), &Access::default()).unwrap();
            assert!(session.is_saved());
            folder.read("level.glb")
        };
        // By the depth of the history, the bytes that were saved there.
        let mut earlier = vec![folder.read("level.glb")];
        for _ in 0..10 {
            if random_step(&mut session, &mut random) {
                earlier.truncate(session.info().undo);
                earlier.push(saved(&session));
            }
        }
        let count = |report: Report| (report.summary.foliage, report.summary.findings);
        prop_assert_eq!(count(check(&mut open(&folder.path("level.glb")))).0, count(check(&mut session)).0);
        earlier.pop();
        while let Some(bytes) = earlier.pop() {
            session.undo(&StepParams::default(), &Silent).unwrap();
            prop_assert!(saved(&session) == bytes, "at depth {}", earlier.len());
        }
    }
}

#[test]
fn hints_on_repeated_meshes_follow_every_edit() {
    let mut level = Level::flat();
    let mesh = level.mesh(&Shape::cuboid(Vec3::ZERO, Vec3::ONE));
    let crates = (0..22u8).map(|at| Pose::at(Vec3::X * f32::from(2 * at)).node("Crate", mesh));
    let crates = Vec::from_iter(crates.map(|node| level.gltf.node(node)));
    let yard = level.group("Yard", &crates[..11]).to_string();
    let folder = Folder::with(&level).configured("levels = [\"Yard\"]");
    let (mut session, mut random) = (open(&folder.path("level.glb")), Rng::with_seed(2));
    session.go_live(&Silent).unwrap();
    let mut counts = std::collections::BTreeSet::new();
    for _ in 0..300 {
        let (id, at) =
            (random.u32(1..=23).to_string(), json!({"translation": [random.u8(..), 0, 0]}));
        let parent = random.bool().then_some(&yard);
        let edit = match random.u8(..12) {
            0..3 => json!({"op": "remove", "id": id}),
            3..6 => json!({"op": "restore", "id": id}),
            6..8 => json!({"op": "reparent", "id": id, "parent": parent}),
            8 => json!({"op": "add", "mesh": "1", "parent": parent, "transform": at}),
            _ => json!({"op": "move", "id": id, "transform": at}),
        };
        let params = serde_json::from_value(json!({"edits": [edit]})).unwrap();
        _ = session.edit(&params, &Access::default(), &Silent);
        match random.u8(..20) {
            0 => _ = session.merge(&Default::default(), Caller::Editor, &Silent),
            1..5 => _ = session.undo(&StepParams::default(), &Silent),
            _ => {}
        }
        let report = check(&mut session);
        assert_eq!(report, check(&mut session.afresh()), "after {edit}");
        counts.insert(report.summary.hints);
    }
    assert_eq!(Vec::from_iter(counts), [0, 1, 2]);
}

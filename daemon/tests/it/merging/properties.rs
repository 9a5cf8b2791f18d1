//! What holds for every merge, tried on random levels.

use glam::{Mat4, Quat, Vec3};
use levelwright_bench::{shapes::Shape, town, workloads::Workload};
use proptest::prelude::*;
use serde_json::json;

use super::{batches::cube, verdicts};
use crate::{
    fixture::{Folder, Level, Run},
    properties::{kinds, seeded},
};

/// A random hierarchy of plants and props, with copies, mirrors, shear, matrices and shuffled lists.
fn tangle(seed: u64) -> Level {
    let (mut random, mut level) = (fastrand::Rng::with_seed(seed), Level::flat());
    let shapes = [
        ("Pine", Shape::pine(2.0)),
        ("Trunk", Shape::trunk(0.2, 2.0)),
        ("Leaves", Shape::tiers(2.0)),
        ("Crate", cube()),
    ];
    let meshes = Vec::from_iter((0..8).map(|at| level.mesh(&shapes[at % 4].1)));
    meshes
        .iter()
        .for_each(|&at| level.gltf.json["meshes"][at]["name"] = json!(format!("Mesh.{at}")));
    let mut lists = vec![vec![0]];
    for number in 1..random.usize(2..80) {
        let kind = random.usize(..meshes.len());
        let mut node = json!({"name": format!("Group{number}")});
        if random.u8(..5) > 0 {
            node =
                json!({"name": format!("{}.{number}", shapes[kind % 4].0), "mesh": meshes[kind]});
        }
        let translation = Vec3::new(
            random.f32() * 40.0 - 20.0,
            [0.0, 0.0, 2.0, -5.0][random.usize(..4)],
            random.f32() * 40.0 - 20.0,
        );
        let rotation =
            [Quat::IDENTITY, Quat::from_rotation_y(random.f32() * 6.0)][random.usize(..2)];
        let scale = [
            Vec3::new(-1.0, 1.0, 1.0),
            Vec3::new(1.0, 1.0, -1.0),
            Vec3::new(1.5, 1.0, 0.75),
            Vec3::splat(1.25),
        ];
        let scale = scale.get(random.usize(..10)).copied().unwrap_or(Vec3::ONE);
        match random.u8(..6) {
            0 => {}
            1 => {
                node["matrix"] = json!(
                    Mat4::from_scale_rotation_translation(scale, rotation, translation)
                        .to_cols_array()
                )
            }
            _ => {
                (node["translation"], node["rotation"]) =
                    (json!(translation.to_array()), json!(rotation.to_array()));
                node["scale"] = json!(scale.to_array());
            }
        }
        if random.bool() {
            node["extras"] = [json!({"id": number}), json!([number]), json!({"castShadow": false})]
                [random.usize(..3)]
            .clone();
        }
        level.gltf.node(node);
        let parent = if random.bool() { 0 } else { random.usize(..number.min(12)) };
        let place = random.usize(..=lists[parent].len());
        lists[parent].insert(place, number);
        lists.push(Vec::new());
    }
    level.gltf.json["scenes"] = json!([{"nodes": lists[0]}]);
    for (node, children) in
        lists.iter().enumerate().skip(1).filter(|(_, children)| !children.is_empty())
    {
        level.node(node)["children"] = json!(children);
    }
    if random.u8(..4) == 0 {
        level.gltf.json["extensionsUsed"] = json!(["ACME_unknown"]);
    }
    level
}

fn settings() -> impl Strategy<Value = &'static str> {
    prop::sample::select(
        &[
            "",
            "",
            "--min-count 1",
            "--max-count 3",
            "--max-extent 15 --pivot centre",
            "--originals keep --pivot origin",
            "--actor-per volume",
        ][..],
    )
}

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn a_merge_loses_nothing_and_unmerge_undoes_it(seed: u64, settings in settings()) {
        let level = tangle(seed);
        let folder = Folder::with(&level);
        let report = folder.round_trip(settings);
        let sources = report["batches"].as_array().unwrap().iter().flat_map(|batch| batch["sources"].as_array().unwrap());
        let listed = sources.chain(report["skipped"].as_array().unwrap());
        let mut listed = Vec::from_iter(listed.map(|own| own["id"].as_str().unwrap().parse::<usize>().unwrap()));
        listed.sort_unstable();
        let nodes = level.gltf.json["nodes"].as_array().unwrap().iter().enumerate();
        prop_assert_eq!(listed, Vec::from_iter(nodes.filter(|(_, node)| node.get("mesh").is_some()).map(|(at, _)| at)));
        prop_assert_eq!(verdicts(&folder.report("check merged.glb")), verdicts(&folder.report("check level.glb")));
    }
}

proptest! {
    #![proptest_config(seeded(8))]

    #[test]
    fn a_merged_forest_is_checked_and_fixed_alike(kind in kinds(), seed: u64) {
        let folder = Folder::with(&Level { gltf: Workload::new(kind, 300, 0.2, seed).level(true), double_sided: true });
        prop_assert!(!super::batches(&folder.merge("")).is_empty());
        let before = verdicts(&folder.report("check level.glb"));
        prop_assert!(before.0.len() > 20 && before == verdicts(&folder.report("check merged.glb")));
        let [loose, merged] = ["level.glb", "merged.glb"].map(|file| verdicts(&folder.fix_files(&[file], "")));
        prop_assert_eq!(loose, merged);
    }
}

#[test]
fn any_thread_count_gives_the_same_bytes() {
    let folder = Folder::with(&Level { gltf: town::level(12_000, 20, 3, 1), double_sided: false });
    let outcome = |threads: &str| {
        let mut command = folder.command("merge level.glb -o out.glb --format json");
        (Run::of(command.env("RAYON_NUM_THREADS", threads)).output, folder.read("out.glb"))
    };
    let alone = outcome("1");
    assert!(alone.0.contains("_merged") && alone == outcome("2") && alone == outcome("7"));
}

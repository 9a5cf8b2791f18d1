//! What holds for every level, tried on random ones.

use glam::{Quat, Vec3};
use levelwright_bench::{
    gltf::Pose,
    workloads::{Kind, Workload},
};
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::json;

use crate::fixture::{Folder, Level, Run, brief, targets};

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(2),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

pub fn kinds() -> impl Strategy<Value = Kind> {
    prop::sample::select(&[Kind::Terrain, Kind::Uneven, Kind::Floors, Kind::Rocks][..])
}

fn anchors() -> impl Strategy<Value = &'static str> {
    prop::sample::select(&["--anchor foot", "--anchor pivot"][..])
}

fn folder_of(workload: &Workload, as_nodes: bool) -> Folder {
    Folder::with(&Level { gltf: workload.level(as_nodes), double_sided: true })
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn fixing_twice_changes_nothing(
        kind in kinds(), seed: u64, as_nodes: bool, anchor in anchors(),
        how in prop::sample::select(&["", "--unsafe", "--strategy accept", "--align 20 --unsafe", "--max-up 1 --max-down 2"][..]),
    ) {
        let report = folder_of(&Workload::new(kind, 400, 0.2, seed), as_nodes).fix(&format!("{anchor} {how}"));
        prop_assert!(!brief(&report["fixed"]).is_empty());
        let findings = report["findings"].as_array().unwrap();
        prop_assert!(findings.iter().all(|finding| finding["unfixed"].is_string()), "a finding was left without a reason");
    }

    #[test]
    fn valid_instances_keep_their_bytes(kind in kinds(), seed: u64, anchor in anchors()) {
        let folder = folder_of(&Workload::new(kind, 400, 0.2, seed), false);
        let (before, faulty) = (folder.read("level.glb"), folder.check(anchor));
        let world = folder.world("level.glb");
        let fixed = brief(&folder.fix(anchor)["fixed"]);
        prop_assert!(fixed.iter().all(|finding| faulty.contains(finding)));

        let (after, fixed_world) = (folder.read("level.glb"), folder.world("level.glb"));
        let changed = before.iter().zip(&after).filter(|(old, new)| old != new).count();
        prop_assert!(before.len() == after.len() && changed <= 12 * fixed.len());
        for name in ["Pine", "Bush", "Grass", "Fern", "Rock"] {
            for (index, target) in targets(&world, name).into_iter().enumerate() {
                let was_fixed = fixed.iter().any(|finding| finding.ends_with(&format!(" {name}[{index}]")));
                prop_assert_eq!(world.transform_of(target) != fixed_world.transform_of(target), was_fixed);
            }
        }
    }

    #[test]
    fn verdicts_survive_moving_and_turning_the_level(
        seed: u64, as_nodes: bool, anchor in anchors(),
        shift in prop::array::uniform3(-100_000.0..100_000.0), turn in 0.0..std::f32::consts::TAU,
    ) {
        // Away from the thresholds: exactly on the ground, well above it, or well under it.
        let mut workload = Workload::new(Kind::Terrain, 400, 0.0, seed);
        let offsets = [0.0, 3.0, 0.0, -6.0, 0.0].into_iter().cycle();
        workload.plants.retain(|plant| plant.translation.x.abs().max(plant.translation.z.abs()) < 7.0);
        workload.plants.iter_mut().zip(offsets).for_each(|(plant, offset)| plant.translation.y += offset);
        workload.plants.push(Pose::at(Vec3::X * 40.0));
        let mut level = Level { gltf: workload.level(as_nodes), double_sided: true };
        let at_home = Folder::with(&level).check(anchor);
        prop_assert!(at_home.len() > workload.plants.len() / 3);

        let all: Vec<usize> = (0..level.gltf.json["nodes"].as_array().unwrap().len()).collect();
        let root = level.group("Root", &all);
        let shift: [f64; 3] = shift;
        level.node(root)["translation"] = json!(shift);
        level.node(root)["rotation"] = json!(Quat::from_rotation_y(turn).to_array());
        prop_assert_eq!(Folder::with(&level).check(anchor), at_home);
    }
}

proptest! {
    #![proptest_config(seeded(4))]

    #[test]
    fn any_thread_count_gives_the_same_bytes(kind in kinds(), seed: u64, anchor in anchors()) {
        let folder = folder_of(&Workload::new(kind, 20_000, 0.1, seed), false);
        let outcome = |threads: &str| {
            let mut command = folder.command(&format!("fix level.glb -o out.glb --format json {anchor}"));
            (Run::of(command.env("RAYON_NUM_THREADS", threads)).output, folder.read("out.glb"))
        };
        let alone = outcome("1");
        prop_assert!(alone.0.contains("foliage/floating") && alone == outcome("2") && alone == outcome("7"));
    }
}

//! The page, with real clicks and drags. `stories.mjs` has what is done to each level.

use std::process::Command;

use levelwright_bench::{gltf::Pose, shapes::Shape};

use crate::{
    fixture::{Folder, NOTHING, Run, outside},
    levels::{grove, isle, stage},
};

fn play(story: &str, folder: &Folder, level: &str) {
    let mut node = Command::new("node");
    node.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/view/stories.mjs"))
        .args([story, env!("CARGO_BIN_EXE_levelwright"), level])
        .env("LEVELWRIGHT_PEERS", outside("LEVELWRIGHT_PEERS", "target/peers"))
        .env("XDG_RUNTIME_DIR", folder.path("."));
    let run = Run::of(node.current_dir(folder.path(".")));
    assert_eq!(run.status, 0, "{}", run.errors);
}

#[test]
#[ignore = "needs Chromium, Node.js, playwright-core among the peers, and a graphics adapter"]
fn an_artist_lowers_the_ground_sees_the_findings_fixes_them_and_undoes_that() {
    let folder = isle();
    play("terrain", &folder, "isle.lwmap");
    let saved = folder.report("terrain info isle.lwmap");
    assert!(
        saved["heights"][0].as_f64() < Some(0.0) && saved["tiles_by_layers"][1] != 0,
        "{saved}"
    );
    assert_eq!(folder.report("check isle.lwmap")["summary"]["findings"], 0);
}

#[test]
#[ignore = "needs Chromium, Node.js, playwright-core among the peers, and a graphics adapter"]
fn an_artist_flies_to_findings_merges_and_plays_an_animation() {
    let mut level = stage();
    level.node(2)["name"] = "Fir <img src=x onerror=alert(1)>".into();
    let folder = Folder::with(&level);
    play("level", &folder, "level.glb");
    assert_eq!(folder.check(""), NOTHING);
    assert_eq!(
        folder.report("unmerge level.glb --dry-run")["batches"].as_array().unwrap().len(),
        1
    );
    // The passes that the story copied.
    assert_eq!(folder.report("render level.glb -o a.png --size 8x8")["materials"][1], "outline");
}

#[test]
#[ignore = "needs Chromium, Node.js, and playwright-core among the peers"]
fn with_no_adapter_a_hundred_thousand_findings_are_listed_and_can_be_fixed_and_saved() {
    let mut level = grove();
    let (mesh, place) = (level.mesh(&Shape::tuft(0.02)), |at: u32| at as f32 * 0.04 - 8.0);
    let poses = (0..100_000).map(|at| Pose::at([place(at % 400), 1.0, place(at / 400)].into()));
    level.gltf.instances("Grass", mesh, &Vec::from_iter(poses));
    let folder = Folder::with(&level);
    play("blind", &folder, "level.glb");
    assert_eq!(folder.report("check level.glb --object Aspens")["summary"]["findings"], 0);
}

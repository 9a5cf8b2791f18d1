//! Real projects.

use std::path::{Path, PathBuf};

use base64::{Engine, engine::general_purpose::STANDARD};

use super::{changed_lines, oracle::judge};
use crate::fixture::{Folder, NOTHING, outside};

fn projects() -> PathBuf {
    outside("LEVELWRIGHT_CORPUS", "../shared/corpus").join("godot")
}

/// A copy of a project, and its scenes.
fn copy_of(project: &Path) -> (Folder, Vec<String>) {
    let (folder, mut scenes, mut pending) = (Folder::new(), Vec::new(), vec![project.to_owned()]);
    while let Some(path) = pending.pop() {
        let name = path.strip_prefix(project).unwrap().to_str().unwrap();
        match path.read_dir() {
            Ok(entries) => pending.extend(entries.map(|entry| entry.unwrap().path())),
            Err(_) => folder.write(name, std::fs::read(&path).unwrap()),
        }
        scenes.extend(name.ends_with(".tscn").then(|| name.to_owned()));
    }
    scenes.sort();
    (folder, scenes)
}

#[test]
#[ignore = "needs the corpus and Godot"]
fn godot_agrees_on_every_scene_before_and_after() {
    let all = projects().read_dir().unwrap().map(|entry| entry.unwrap().path());
    let written = all.filter(|project| project.is_dir()).map(|project| {
        let (folder, scenes) = copy_of(&project);
        folder.godot(&["--import"]);
        judge(&folder, &scenes)
    });
    assert!(written.sum::<usize>() >= 12);
}

#[test]
#[ignore = "needs the corpus"]
fn all_the_grass_is_found_and_seated_again_after_the_terrain_is_raised() {
    const RISE: f32 = 0.5;
    let (folder, _) = copy_of(&projects().join("landscaper"));
    let grass = "--foliage Varaint* --ground Terrain";
    for anchor in ["foot", "pivot"] {
        let report = folder
            .report(&format!("check example.tscn {grass} --anchor {anchor} --object Varaint*"));
        assert_eq!(
            (&report["summary"]["foliage"], &report["summary"]["findings"]),
            (&1030.into(), &0.into())
        );
    }
    assert_eq!(folder.findings("example.tscn --object Varaint*"), NOTHING);

    let (text, before) =
        (folder.text("example.tscn"), folder.places_in("example.tscn", "Varaint1"));
    let old = text
        .split("\"vertex_data\": PackedByteArray(\"")
        .nth(1)
        .unwrap()
        .split('"')
        .next()
        .unwrap();
    let mut vertices = STANDARD.decode(old).unwrap();
    for height in vertices.as_chunks_mut::<4>().0.iter_mut().skip(1).step_by(3) {
        *height = (f32::from_le_bytes(*height) + RISE).to_le_bytes();
    }
    let raised = text.replace(old, &STANDARD.encode(vertices));
    for arguments in ["--object Varaint* --unsafe", grass, "--anchor pivot --foliage Varaint*"] {
        folder.write("example.tscn", &raised);
        let found = folder.findings(&format!("example.tscn {}", arguments.replace("--unsafe", "")));
        assert_eq!(found.iter().filter(|it| it.starts_with("buried Varaint")).count(), 1030);
        let report = folder.fix_files(&["example.tscn"], arguments);
        assert_eq!(
            (report["fixed"].as_array().unwrap().len(), &report["summary"]["findings"]),
            (1030, &0.into())
        );
        let fixed = folder.text("example.tscn");
        let [_, lines] = changed_lines(&raised, &fixed);
        assert!(lines.len() == 3 && lines.iter().all(|line| line.starts_with("buffer = ")));
    }
    for (old, new) in before.iter().zip(folder.places_in("example.tscn", "Varaint1")) {
        assert!((new - *old).abs_diff_eq(glam::DVec3::Y * f64::from(RISE), 1e-4), "{old} {new}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn what_floats_by_design_raises_no_false_alarm() {
    let (folder, _) = copy_of(&projects().join("platformer"));
    assert_eq!(folder.findings("scenes/main.tscn"), NOTHING);
    assert_eq!(folder.report("check scenes/main.tscn")["summary"]["foliage"], 6);
    let (folder, scenes) = copy_of(&projects().join("third-person"));
    scenes.iter().for_each(|scene| assert_eq!(folder.findings(scene), NOTHING, "{scene}"));
}

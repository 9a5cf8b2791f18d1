//! Real levels, merged and unmerged, as Blender and the Khronos validator see them.

use std::{
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::Value;

use super::verdicts;
use crate::{
    corpus::{LEVELS, path},
    fixture::{Folder, Run, outside},
};

/// The draw calls of each level after a merge, in the order of [`LEVELS`].
const DRAWS: [u64; 10] = [8, 10, 9, 19, 161, 12, 17, 12, 60, 3];

/// Each level as it is, merged, and unmerged again.
fn versions(folder: &Folder) -> Vec<[PathBuf; 3]> {
    let each = LEVELS.iter().zip(DRAWS).map(|((level, ..), draws)| {
        let name = level.rsplit('/').next().unwrap();
        let files = [
            path(level),
            folder.path(&format!("merged-{name}")),
            folder.path(&format!("back-{name}")),
        ];
        let run = |command: &str, from: usize| {
            let run = Run::of(
                folder
                    .command(&format!("{command} --format json -o"))
                    .arg(&files[from + 1])
                    .arg(&files[from]),
            );
            assert_eq!(run.status, 0, "{level}: {}", run.errors);
            serde_json::from_str::<Value>(&run.output).unwrap()["summary"].take()
        };
        let (merged, back) = (run("merge", 0), run("unmerge", 1));
        assert_eq!(
            (&merged["draws_after"], &back["draws_after"]),
            (&draws.into(), &merged["draws_before"]),
            "{level}"
        );
        files
    });
    each.collect()
}

/// One line of JSON for each file.
fn ask(command: &mut Command, files: &[[PathBuf; 3]]) -> Vec<Value> {
    let run = Run::of(command.args(files.as_flattened()));
    let answers =
        Vec::from_iter(run.output.lines().filter_map(|line| serde_json::from_str(line).ok()));
    assert_eq!(answers.len(), 3 * files.len(), "{}", run.errors);
    answers
}

fn script(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(name)
}

#[test]
#[ignore = "needs the corpus, node and the Khronos validator"]
fn merged_levels_are_valid_settled_and_checked_alike() {
    let folder = Folder::new();
    let (files, peers) = (versions(&folder), outside("LEVELWRIGHT_PEERS", "target/peers"));
    let errors =
        ask(Command::new("node").arg(script("../formats/tests/validate.mjs")).arg(peers), &files);
    for (files, errors) in files.iter().zip(errors.chunks(3)) {
        let report = |command: &str, file| {
            serde_json::from_str::<Value>(&Run::of(folder.command(command).arg(file)).output)
                .unwrap()
        };
        let checks = files.each_ref().map(|file| verdicts(&report("check --format json", file)));
        assert!(checks[0] == checks[1] && checks[0] == checks[2], "{files:?}");
        assert_eq!(
            report("merge --dry-run --format json", &files[1])["batches"],
            Value::Array(Vec::new())
        );
        let known = errors[0].as_array().unwrap();
        assert!(
            errors
                .iter()
                .flat_map(|codes| codes.as_array().unwrap())
                .all(|code| known.contains(code)),
            "{files:?}: {errors:?}"
        );
    }
}

#[test]
#[ignore = "needs the corpus and Blender"]
fn blender_imports_the_same_objects_in_the_same_places() {
    let folder = Folder::new();
    let (files, peers) = (versions(&folder), outside("LEVELWRIGHT_PEERS", "target/peers"));
    let imports = ask(
        Command::new(peers.join("bin/blender-python")).arg(script("tests/it/merging/import.py")),
        &files,
    );
    let placed =
        |import: &Value| serde_json::from_value::<Vec<(String, Vec<f64>)>>(import.clone()).unwrap();
    for (files, imports) in files.iter().zip(imports.chunks(3)) {
        for (file, import) in files.iter().zip(imports).skip(1) {
            let (wanted, mut found) = (placed(&imports[0]), placed(import));
            assert!(!wanted.is_empty() && wanted.len() == found.len(), "{file:?}");
            for (mesh, corners) in wanted {
                let is_near = |own: &[f64]| {
                    own.iter().zip(&corners).all(|(a, b)| (a - b).abs() <= 1e-3 + 2e-6 * b.abs())
                };
                let at = found.iter().position(|own| own.0 == mesh && is_near(&own.1));
                found.swap_remove(
                    at.unwrap_or_else(|| panic!("{file:?} lacks {mesh} at {corners:?}")),
                );
            }
        }
    }
}

//! The plugins as they are packaged, each in its editor where that can be had.

use std::{path::PathBuf, process::Command};

use crate::fixture::{Folder, Run, outside};

fn peer(name: &str) -> PathBuf {
    outside("LEVELWRIGHT_PEERS", "target/peers").join("bin").join(name)
}

/// Runs one of the scripts in editors/tests on a plugin's zip.
fn run(python: impl Into<PathBuf>, script: &str, plugin: &str) {
    let (folder, editors) = (Folder::new(), outside("LEVELWRIGHT_EDITORS", "editors"));
    let mut pack = Command::new("python3");
    let packed = Run::of(pack.arg(editors.join("package.py")).arg(folder.path("")));
    assert_eq!(packed.status, 0, "{}", packed.errors);
    let run = Run::of(
        Command::new(python.into())
            .arg("-B")
            .arg(editors.join("tests").join(script))
            .arg(folder.path(&format!("levelwright-{plugin}.zip")))
            .current_dir(folder.path(""))
            .env("LEVELWRIGHT", env!("CARGO_BIN_EXE_levelwright"))
            .env("GODOT", peer("godot"))
            .env("BLENDER_USER_RESOURCES", folder.path("")),
    );
    assert!(run.status == 0 && run.errors.contains("\nOK"), "{}{}", run.output, run.errors);
}

#[test]
#[ignore = "needs Blender among the peers"]
fn the_extension_finds_and_repairs_in_blender() {
    run(peer("blender-python"), "in_blender.py", "blender");
}

#[test]
#[ignore = "needs Python, and Godot among the peers"]
fn the_add_on_finds_repairs_and_merges_in_godots_editor() {
    run("python3", "in_godot.py", "godot");
}

#[test]
#[ignore = "needs Python"]
fn the_unreal_plugin_and_the_server_understand_each_other() {
    run("python3", "without_unreal.py", "unreal");
}

//! Files and paths as people have them: the clean file's result, or a message that names the cause.

use crate::fixture::{Folder, Level, Run, brief};

#[test]
fn a_file_that_is_no_level_is_called_what_it_is() {
    let (folder, pointer) = (Folder::new(), "version https://git-lfs.github.com/spec/v1\nsize 3\n");
    for name in ["a.glb", "a.gltf", "a.tscn", "a.t3d", "a.lwmap", "a.w3x"] {
        for (text, cause) in
            [("", "is empty"), ("\u{feff}\r\n", "is empty"), (pointer, "git lfs pull")]
        {
            folder.write(name, text);
            folder.run(&format!("check {name}")).assert_fails(&[name, cause]);
        }
    }
    for (name, text, cause) in [
        ("a.fbx", "Kaydara FBX Binary", "not glTF"),
        ("a.TSCN", "<<<<<<< HEAD", "[gd_scene"),
        ("a.lwmap", "# notes", "begins with levelwright-map"),
        ("a.lwmap", "levelwright-map 1\rtiles 4 4\r", "CR alone"),
    ] {
        folder.write(name, text);
        folder.run(&format!("check {name}")).assert_fails(&[name, cause]);
    }
}

#[cfg(unix)]
#[test]
fn a_file_past_the_limit_is_refused_unread() {
    let folder = Folder::with(&Level::flat());
    for (name, level, limit) in
        [("huge.glb", "huge.glb", "4 GiB"), ("levelwright.toml", "level.glb", "16 MiB")]
    {
        // It is sparse, and takes no room.
        std::fs::File::create(folder.path(name)).unwrap().set_len(1 << 36).unwrap();
        folder.run(&format!("check {level}")).assert_fails(&[name, limit]);
    }
}

#[test]
fn a_path_may_have_spaces_other_scripts_and_capitals() {
    let (mut level, folder) = (Level::flat(), Folder::new());
    level.pine("Fir", [0.0, 1.0, 0.0]);
    let (text, buffer) = level.gltf.gltf("данные\\森 1.BIN");
    folder.write("my лес/Лес 1.GLTF", text);
    folder.write("my лес/данные/森 1.BIN", buffer);
    let run = |arguments: &[&str]| Run::of(folder.command("").args(arguments).arg("--format=json"));
    let list = |run: Run, key| {
        brief(&serde_json::from_str::<serde_json::Value>(&run.output).unwrap()[key])
    };
    assert_eq!(list(run(&["fix", "my лес/Лес 1.GLTF", "-o", "é out/"]), "fixed"), ["floating Fir"]);
    assert!(list(run(&["check", "é out/Лес 1.GLTF"]), "findings").is_empty());
    if cfg!(unix) {
        run(&["check", "my лес\\Лес 1.GLTF"]).assert_fails(&["/ separates folders"]);
    }
}

#[test]
fn a_level_is_never_written_under_the_name_of_another_kind() {
    let folder = Folder::with(&Level::flat());
    for extension in ["gltf", "tscn", "T3D", "lwmap", "w3e"] {
        folder.write(&format!("other.{extension}"), "mine");
        folder.run(&format!("fix level.glb -o other.{extension}")).assert_fails(&[".glb file"]);
        assert_eq!(folder.read(&format!("other.{extension}")), b"mine");
    }
}

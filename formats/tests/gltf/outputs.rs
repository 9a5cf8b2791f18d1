use std::{fs, path::PathBuf};

use serde_json::json;

use crate::{editor::*, fixture::*};

fn edited(forms: &[Form]) -> Editor {
    let mut gltf = Gltf::meadow();
    gltf.add("images", json!({"uri": "bark 1.png"}));
    let mut editor = Editor::of(&Vec::from_iter(forms.iter().map(|&form| (&gltf, form))));
    editor.apply(editor.raise_instance(4, 0, 2.0));
    editor
}

/// Checks that the save fails as expected, and leaves the folder as it was.
#[track_caller]
fn assert_refused(editor: &Editor, outputs: &[&str], expected: &str) {
    let folder = editor.folder.path();
    let contents = || {
        let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
        std::collections::BTreeMap::from_iter(paths.map(|path| (path.clone(), fs::read(path).ok())))
    };
    let before = contents();
    let outputs = Vec::from_iter(outputs.iter().map(|name| folder.join(name)));
    let message = editor.files.save(&editor.world, &outputs).unwrap_err().to_string();
    assert!(message.contains(expected), "{message}");
    assert_eq!(contents(), before);
}

#[test]
fn an_unchanged_level_is_copied_exactly_and_not_rewritten() {
    for form in FORMS {
        let editor = Editor::of(&[(&Gltf::meadow(), form)]);
        assert!(editor.save_to(&editor.paths).is_empty());
        let copy = editor.folder.path().join("copy");
        editor.save_to(std::slice::from_ref(&copy));
        assert_eq!(fs::read(copy).unwrap(), fs::read(&editor.paths[0]).unwrap());
    }
}

#[test]
fn another_folder_refers_back_and_gets_only_new_data() {
    let editor = edited(&[Form::External]);
    let output = editor.folder.path().join("new/deep/a b.gltf");
    let written = editor.save_to(std::slice::from_ref(&output));
    let saved = Gltf::load(&output).json;
    assert_eq!(saved["buffers"][0]["uri"], "../../level0.bin");
    assert_eq!(saved["images"][1]["uri"], "../../bark%201.png");
    assert!(saved["buffers"][1]["uri"].as_str().unwrap().starts_with("a%20b.lw-"));
    assert_eq!((written.len(), fs::read_dir(output.parent().unwrap()).unwrap().count()), (2, 2));
}

#[test]
fn outputs_that_would_do_harm_are_refused_before_any_write() {
    let editor = edited(&[Form::External, Form::Glb]);
    for (second, expected) in [
        ("b.gltf", "is a .glb file"),
        ("level0.gltf", "another input level"),
        ("missing/../level0.bin", "a level refers to"),
        ("bark 1.png", "a level refers to"),
        ("new/a.gltf", "output of another level"),
        (".", "not a regular file"),
    ] {
        assert_refused(&editor, &["new/a.gltf", second], expected);
    }
    assert_refused(&editor, &["a.gltf"], "1 outputs");
}

#[test]
fn an_unrelated_file_with_the_name_of_a_new_buffer_is_kept() {
    let editor = edited(&[Form::External]);
    let written: Vec<PathBuf> = editor.save_to(&[editor.folder.path().join("a.gltf")]);
    fs::write(&written[0], "mine").unwrap();
    assert_refused(&editor, &["a.gltf"], "unrelated");
}

#[test]
fn a_read_only_or_newer_file_is_kept() {
    let editor = edited(&[Form::Glb]);
    let path = &editor.paths[0];
    let writable = fs::metadata(path).unwrap().permissions();
    let mut read_only = writable.clone();
    read_only.set_readonly(true);
    fs::set_permissions(path, read_only).unwrap();
    assert_refused(&editor, &["level0.glb"], "read-only");
    fs::set_permissions(path, writable).unwrap();
    let mut bytes = fs::read(path).unwrap();
    *bytes.last_mut().unwrap() ^= 1;
    fs::write(path, bytes).unwrap();
    assert_refused(&editor, &["level0.glb"], "changed on disk");
}

#[test]
fn an_earlier_output_that_somebody_changed_is_kept() {
    let editor = edited(&[Form::Glb]);
    let [a, b] = ["a.glb", "b.glb"].map(|name| [editor.folder.path().join(name)]);
    for output in [&a, &a, &b, &a, &b] {
        editor.save_to(output);
    }
    for (output, name) in [(a, "a.glb"), (b, "b.glb")] {
        fs::write(&output[0], "mine").unwrap();
        assert_refused(&editor, &[name], "changed on disk");
    }
}

#[test]
fn a_fork_shares_the_files_without_disturbing_them() {
    let editor = Editor::glb(&Gltf::meadow());
    let (files, mut fork, before) = (&editor.files, editor.world.clone(), editor.contents());
    fork.apply(remove(0, None)).unwrap();
    let preview = [editor.folder.path().join("preview.glb")];
    std::thread::scope(|scope| drop(scope.spawn(move || files.save(&fork, &preview).unwrap())));
    assert!(files.is_saved(&editor.world) && editor.save_to(&editor.paths).is_empty());
    assert_eq!(editor.contents(), before);
}

#[cfg(unix)]
#[test]
fn links_are_written_through_and_permissions_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let editor = edited(&[Form::External]);
    let at = |name: &str| editor.folder.path().join(name);
    fs::set_permissions(&editor.paths[0], fs::Permissions::from_mode(0o640)).unwrap();
    fs::create_dir_all(at("far/away")).unwrap();
    symlink("far/away", at("near")).unwrap();
    editor.save_to(&[at("near/a.gltf")]);
    symlink("level0.gltf", at("link.gltf")).unwrap();
    editor.save_to(&[at("link.gltf")]);
    assert!(at("link.gltf").is_symlink());
    assert_eq!(fs::metadata(&editor.paths[0]).unwrap().permissions().mode() & 0o777, 0o640);
}

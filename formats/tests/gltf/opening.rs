use std::{fs, path::Path};

use levelwright_formats::{Files, OpenOptions, ReadError, WriteError};
use levelwright_world::{LevelId, MeshId};
use serde_json::json;
use tempfile::TempDir;

use crate::{editor::*, fixture::*};

fn with_text(path: &Path, text: &str) -> OpenOptions {
    OpenOptions { texts: vec![(path.into(), text.into())], ..OpenOptions::default() }
}

#[test]
fn unsaved_text_stands_in_for_a_file_and_never_replaces_it() {
    let folder = TempDir::new().unwrap();
    let paths = vec![folder.path().join("new.gltf")];
    let text =
        "\u{feff} {\"asset\":{\"version\":\"2.0\"},\r\n\"nodes\":[{\"name\":\"Ёлка\"}, {}]}\r\n";
    let (world, files) = Files::open_with(&paths, &with_text(&paths[0], text)).unwrap();
    assert_eq!(files.text(LevelId(0)), Some(text));
    let spans = files.spans(LevelId(0));
    assert_eq!(&text[spans[0].name.clone().unwrap()], "\"Ёлка\"");
    assert_eq!((&text[spans[1].whole.clone()], &spans[1].name), ("{}", &None));
    fs::write(&paths[0], "older").unwrap();
    assert!(!files.is_stale());
    let mut editor = Editor { folder, paths, world, files };
    editor.apply(editor.raise(0, 1.0));
    let saved = editor.files.save(&editor.world, &editor.paths);
    assert!(matches!(saved, Err(WriteError::ChangedOnDisk(_))));
    let edits = editor.files.text_edits(&editor.world).unwrap().unwrap();
    let at = spans[0].whole.end - 1;
    assert_eq!(edits, [(LevelId(0), vec![(at..at, r#","translation":[0,1,0]"#.into())])]);
}

#[test]
fn errors_say_where_they_are() {
    let path = Path::new("unsaved.gltf");
    for (nodes, rest) in [
        (r#"[{"name":"é"},{"name" "x"}]"#, r#""x"}]}"#),
        (r#"[{},{"mesh":7}]"#, "7}]}"),
        (r#"[{},{"scale":true}]"#, "e}]}"),
        (r#"[{"extras":{"levelwright":{"id":5}}}]"#, "5}}}]}"),
        (r#"[{"name":"é"#, ""),
    ] {
        let text = format!("\u{feff}{{\"asset\":{{\"version\":\"2.0\"}},\r\n\"nodes\":{nodes}}}");
        let error = Files::open_with(&[path.into()], &with_text(path, &text)).err().unwrap();
        assert_eq!((error.path(), &text[error.offset().unwrap()..]), (path, rest), "{error}");
    }
}

#[test]
fn text_edits_are_small_and_need_their_buffer_first() {
    for form in FORMS {
        let mut editor = Editor::of(&[(&Gltf::meadow(), form)]);
        assert_eq!(editor.files.text_edits(&editor.world).unwrap(), Some(Vec::new()));
        editor.apply(editor.raise_instance(4, 1, 0.75));
        let (before, edits) = (editor.contents(), editor.files.text_edits(&editor.world).unwrap());
        assert_eq!(edits.is_some(), form == Form::Embedded);
        let lengths =
            edits.iter().flatten().flat_map(|(_, edits)| edits).map(|(_, text)| text.len());
        assert!(lengths.sum::<usize>() <= 4);
        assert_eq!(
            editor.files.stage_text_edits(&editor.world).unwrap().is_some(),
            form != Form::Glb
        );
        assert_eq!(editor.files.text_edits(&editor.world).unwrap().is_some(), form != Form::Glb);
        assert_eq!(editor.contents(), before);
    }
}

#[test]
fn changes_to_dependencies_are_noticed_but_our_own_saves_are_not() {
    let mut gltf = Gltf::meadow();
    gltf.json["buffers"] = json!([{"uri": "missing.bin", "byteLength": 1}]);
    let mut editor = Editor::of(&[(&gltf, Form::External)]);
    let folder = editor.folder.path().canonicalize().unwrap();
    let names = ["level0.bin", "level0.gltf", "missing.bin"];
    assert_eq!(editor.files.dependencies(), names.map(|name| folder.join(name)));
    editor.apply(editor.raise_instance(4, 0, 2.0));
    editor.save_to(&editor.paths);
    assert_eq!(editor.files.dependencies().len(), 4);
    for path in editor.files.dependencies() {
        assert!(!editor.files.is_stale());
        let old = fs::read(&path);
        fs::write(&path, vec![b' '; old.as_ref().map_or(1, Vec::len)]).unwrap();
        assert!(editor.files.is_stale(), "{path:?}");
        old.map_or_else(|_| fs::remove_file(&path), |old| fs::write(&path, old)).unwrap();
    }
}

#[cfg(unix)]
#[test]
fn confinement_holds_through_links_and_tells_nothing() {
    use std::os::unix::fs::symlink;

    let folder = TempDir::new().unwrap();
    let at = |name: &str| folder.path().join(name);
    Gltf::triangle().write(&at("out"), "there", Form::External);
    fs::create_dir(at("in")).unwrap();
    symlink("../out", at("in/door")).unwrap();
    symlink("../out/new", at("in/dangling")).unwrap();
    let options = OpenOptions { confined_to: Some(vec![at("in")]), ..OpenOptions::default() };
    for name in ["out/there.gltf", "out/absent", "in/door/there.gltf", "out/there.bin/x", "inner"] {
        let opened = Files::open_with(&[at(name)], &options);
        assert!(matches!(opened, Err(ReadError::Outside { .. })), "{name}");
    }
    for uri in ["../out/there.bin", "../out/absent.bin", "door/there.bin", "door/there.bin/x"] {
        fs::write(at("in/level.gltf"), Gltf::triangle().bytes(Some(uri))).unwrap();
        let (world, files) = Files::open_with(&[at("in/level.gltf")], &options).unwrap();
        let reason = &world.mesh(MeshId(0)).unwrap().geometry.as_ref().unwrap_err().reason;
        assert_eq!(*reason, format!("the buffer {uri:?} is outside the folders that may be used"));
        assert_eq!(files.dependencies().len(), 1);
        for name in ["out/a", "in/door/new/a", "in/dangling", "in/absent/../dangling/a"] {
            for written in [files.save(&world, &[at(name)]), files.cook(&world, &[at(name)])] {
                assert!(matches!(written, Err(WriteError::Outside(_))), "{name}");
            }
        }
        files.save(&world, &[at("in/new/a.gltf")]).unwrap();
    }
}

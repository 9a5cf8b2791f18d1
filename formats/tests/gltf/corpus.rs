//! Tests on other people's files. See docs/gltf.md for where they are looked for.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use base64::{Engine, engine::general_purpose::STANDARD};
use glam::{DMat4, Mat4};
use levelwright_formats::{Refusal, WriteError};
use levelwright_world::{MeshId, ObjectId, Place};
use tempfile::TempDir;

use crate::{
    cooking::{cook, with_secrets},
    editor::*,
    fixture::*,
    properties::{KINDS_OF_EDIT, edit, survive},
};

fn located(variable: &str, default: &str) -> PathBuf {
    let default = || Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(default);
    let path = std::env::var_os(variable).map_or_else(default, PathBuf::from);
    path.canonicalize().unwrap_or_else(|_| panic!("{} is missing; set {variable}", path.display()))
}

/// A copy of part of the corpus, and the levels in it.
fn corpus(part: &str) -> (TempDir, Vec<PathBuf>) {
    let source = located("LEVELWRIGHT_CORPUS", "../shared/corpus").join("gltf").join(part);
    let (folder, mut levels) = (TempDir::new().unwrap(), Vec::new());
    for entry in walkdir::WalkDir::new(&source).sort_by_file_name() {
        let from = entry.unwrap().into_path();
        let to = folder.path().join(from.strip_prefix(&source).unwrap());
        if from.is_dir() {
            fs::create_dir_all(&to).unwrap();
        } else {
            fs::write(&to, fs::read(&from).unwrap()).unwrap();
        }
        levels
            .extend(to.extension().is_some_and(|end| end == "glb" || end == "gltf").then_some(to));
    }
    assert!(!levels.is_empty());
    (folder, levels)
}

fn open(path: &Path) -> Editor {
    Editor::open(TempDir::new().unwrap(), vec![path.into()])
}

#[test]
#[ignore = "needs the corpus"]
fn every_file_opens_whole_and_saves_byte_for_byte() {
    let (_folder, levels) = corpus("");
    for path in levels {
        let editor = open(&path);
        for mesh in (0..).map_while(|id| editor.world.mesh(MeshId(id))) {
            assert!(mesh.geometry.is_ok(), "{path:?}: {mesh:?}");
        }
        let copy = path.with_extension("copy");
        editor.save_to(std::slice::from_ref(&copy));
        assert!(fs::read(copy).unwrap() == fs::read(&path).unwrap(), "{path:?}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn counts_match_the_table_of_levels() {
    let (folder, levels) = corpus("levels");
    let table = fs::read_to_string(folder.path().join("README.md")).unwrap();
    for path in levels {
        let editor = open(&path);
        let (world, mut placed, mut triangles) = (&editor.world, 0, 0);
        let scene = world.levels()[0].default_scene;
        let shown = world.roots().filter(|&root| world.level_of(root).unwrap().1.contains(&scene));
        for ObjectId(id) in shown.flat_map(|root| world.subtree(root)) {
            if editor.object(id).mesh.is_some() {
                let copies =
                    editor.object(id).instances.as_ref().map_or(1, |all| all.count() as usize);
                placed += copies;
                triangles += copies * editor.geometry_of(id).triangles.len();
            }
        }
        let name = path.parent().unwrap().file_name().unwrap().display();
        let row = table.lines().find(|line| line.starts_with(&format!("| {name} |"))).unwrap();
        let cell =
            |at| row.split('|').nth(at).unwrap().trim().replace(',', "").parse::<usize>().unwrap();
        assert_eq!((placed, triangles), (cell(4), cell(7)), "{name}");
    }
}

fn buffer_for_second_reader(
    path: &Path,
    blob: Option<&Vec<u8>>,
    buffer: gltf::Buffer<'_>,
) -> Vec<u8> {
    let gltf::buffer::Source::Uri(uri) = buffer.source() else { return blob.unwrap().clone() };
    match uri.split_once(";base64,") {
        Some((_, data)) => STANDARD.decode(data).unwrap(),
        None => fs::read(path.with_file_name(uri.replace("%20", " "))).unwrap(),
    }
}

#[test]
#[ignore = "needs the corpus"]
fn geometry_agrees_with_the_gltf_crate() {
    let (_folder, levels) = corpus("");
    let mut compared = 0;
    for path in levels {
        // That crate cannot decode these.
        let required = Gltf::load(&path).json["extensionsRequired"].to_string();
        let theirs = gltf::Gltf::from_slice_without_validation(&fs::read(&path).unwrap());
        let is_packed = required.contains("compression") || required.contains("quantization");
        let (Ok(theirs), false) = (theirs, is_packed) else { continue };
        let buffers =
            theirs.buffers().map(|one| buffer_for_second_reader(&path, theirs.blob.as_ref(), one));
        let buffers = Vec::from_iter(buffers);
        let editor = open(&path);
        for node in theirs.nodes() {
            let id = node.index() as u32;
            let ours = DMat4::from(editor.object(id).transform.to_affine()).as_mat4();
            let matrix = Mat4::from_cols_array_2d(&node.transform().matrix());
            let size = matrix.abs().to_cols_array().into_iter().fold(1.0, f32::max);
            assert!(ours.abs_diff_eq(matrix, 1e-5 * size), "{path:?} node {id}");
            let is_list =
                |primitive: gltf::Primitive<'_>| primitive.mode() == gltf::mesh::Mode::Triangles;
            let Some(mesh) = node.mesh().filter(|mesh| mesh.primitives().all(is_list)) else {
                continue;
            };
            let corners = mesh.primitives().flat_map(|primitive| {
                let reader = primitive.reader(|buffer| Some(&buffers[buffer.index()][..]));
                let positions = Vec::from_iter(reader.read_positions().unwrap());
                match reader.read_indices() {
                    Some(indices) => indices.into_u32().map(|at| positions[at as usize]).collect(),
                    None => positions,
                }
            });
            let geometry = editor.geometry_of(id);
            let ours = geometry.triangles.as_flattened().iter();
            assert!(
                ours.map(|&at| geometry.positions[at as usize].to_array()).eq(corners),
                "{path:?}"
            );
        }
        compared += 1;
    }
    assert!(compared >= 35, "only {compared} files were compared");
}

#[test]
#[ignore = "needs the corpus"]
fn compressed_boxes_equal_the_plain_one_and_survive_damage() {
    let (_folder, levels) = corpus("conformance/Box");
    for path in levels {
        let editor = open(&path);
        let bounds = editor.world.bounds_of(ObjectId(0).into());
        assert!(bounds.size().abs_diff_eq(glam::DVec3::ONE, 1e-3), "{path:?}: {bounds:?}");
        assert_eq!(
            editor.world.mesh(MeshId(0)).unwrap().geometry.as_ref().unwrap().triangles.len(),
            12
        );
        let mut gltf = Gltf::load(&path);
        if gltf.binary.is_empty() {
            gltf.binary = fs::read(path.with_extension("bin")).unwrap();
        }
        gltf.json["buffers"].as_array_mut().unwrap().remove(0);
        for (at, flip) in (0..gltf.binary.len()).flat_map(|at| [(at, 1), (at, 0xff)]) {
            let mut damaged = gltf.clone();
            damaged.binary[at] ^= flip;
            survive(&damaged.bytes(None));
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn compressed_meshes_move_to_another_file() {
    let (folder, levels) = corpus("conformance/Box");
    for (at, path) in levels.into_iter().enumerate() {
        let is_draco = path.to_string_lossy().contains("Draco");
        let target = Gltf::new().write(folder.path(), &at.to_string(), Form::Glb);
        let mut editor = Editor::open(TempDir::new().unwrap(), vec![path, target]);
        for ObjectId(root) in Vec::from_iter(editor.world.roots()) {
            editor.apply(editor.send(root, root_of(1)));
        }
        let saved = editor.commit().remove(1);
        assert_eq!(saved.count("meshes"), 1);
        assert_eq!(saved.json["extensionsRequired"].to_string().contains("draco"), is_draco);
    }
}

/// The validator's error codes for each file.
fn validate(files: &[PathBuf]) -> Vec<Vec<String>> {
    let output = Command::new("node")
        .arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/validate.mjs"))
        .arg(located("LEVELWRIGHT_PEERS", "target/peers"))
        .args(files)
        .output()
        .expect("node is missing");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let lines = String::from_utf8(output.stdout).unwrap();
    let codes = Vec::from_iter(lines.lines().map(|line| serde_json::from_str(line).unwrap()));
    assert_eq!(codes.len(), files.len());
    codes
}

#[test]
#[ignore = "needs the corpus, node and the Khronos validator"]
fn no_edit_gives_the_validator_a_new_error() {
    let (folder, levels) = corpus("");
    let (mut editors, mut groups, mut kinds_made) = (Vec::new(), Vec::new(), BTreeSet::new());
    for (at, path) in levels.into_iter().enumerate() {
        let target = Gltf::triangle().write(folder.path(), &format!("target{at}"), FORMS[at % 3]);
        let mut editor = Editor::open(TempDir::new().unwrap(), vec![path.clone(), target]);
        let mut group = vec![path];
        let count = editor.world.next_object_id().0 - 1;
        // Edits in place, then removals, then moves: to the other file, and to the last object.
        for (round, kinds) in
            [&[0, 1, 2, 3, 10, 11, 12][..], &[8, 9, 4, 13, 14, 15, 5], &[11, 6, 7]]
                .into_iter()
                .enumerate()
        {
            let before = editor.world.clone();
            for &kind in kinds {
                let other = if matches!(kind, 7 | 9) { count } else { 1 };
                let objects = (0..count).filter(|id| !matches!(kind, 5 | 7 | 13..) || id % 5 == 1);
                for id in objects {
                    let edit = edit(&editor, kind, id, other, 0.3);
                    kinds_made.extend(edit.and_then(|edit| editor.attempt(edit)).map(|_| kind));
                }
            }
            editor.attempt(editor.send(0, Place::Child(ObjectId(count))));
            group.extend(editor.save_into(&round.to_string()));
            editor.world = before;
        }
        groups.push(group);
        editors.push(editor);
    }
    assert_eq!(kinds_made.len(), KINDS_OF_EDIT as usize);
    assert_no_new_errors(&groups);
}

#[test]
#[ignore = "needs the corpus, node and the Khronos validator"]
fn cooking_gives_the_validator_no_new_error() {
    let (folder, mut levels) = corpus("");
    let (mut editors, mut groups, mut refused) = (Vec::new(), Vec::new(), 0);
    for (at, form) in FORMS.into_iter().chain(FORMS).enumerate() {
        levels.push(with_secrets(at < 3).write(folder.path(), &format!("secrets{at}"), form));
    }
    for (path, step) in levels.iter().flat_map(|path| [(path, 1), (path, 3), (path, 8)]) {
        let mut gltf = Gltf::load(path);
        let nodes = gltf.json["nodes"].as_array_mut().into_iter().flatten();
        for node in nodes.skip(step - 1).step_by(step) {
            node["extras"] = serde_json::json!({"tag": "EditorOnly"});
        }
        let is_binary = path.extension().is_some_and(|end| end == "glb");
        let marked =
            path.with_extension(format!("{step}.{}", if is_binary { "glb" } else { "gltf" }));
        fs::write(
            &marked,
            if is_binary { gltf.wrap(&gltf.json) } else { gltf.json.to_string().into() },
        )
        .unwrap();
        let editor = open(&marked);
        match cook(&editor) {
            Ok(mut outputs) => groups.push(vec![marked, outputs.remove(0)]),
            Err(WriteError::Uncookable { refusal: Refusal::ReferredTo, .. }) => refused += 1,
            Err(error) => panic!("{error}"),
        }
        editors.push(editor);
    }
    assert!(refused * 4 < groups.len(), "{refused} refused");
    assert_no_new_errors(&groups);
}

/// The groups are equally long, and each starts with the file that the others were made from.
fn assert_no_new_errors(groups: &[Vec<PathBuf>]) {
    for (files, errors) in groups.iter().zip(validate(&groups.concat()).chunks(groups[0].len())) {
        for (file, found) in files.iter().zip(errors) {
            let count =
                |codes: &[String], code| codes.iter().filter(|&other| other == code).count();
            let new = found.iter().find(|code| count(found, *code) > count(&errors[0], *code));
            assert_eq!(new, None, "in {file:?}, from {:?}", files[0]);
        }
    }
}

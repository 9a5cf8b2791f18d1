use std::fs;

use glam::{DVec3, Vec3};
use levelwright_formats::{Files, ReadError};
use levelwright_geom::Bounds;
use levelwright_world::{Anchor, Flags, LevelId, ObjectId, Transform};
use meshoptimizer_rs::{Workspace, codec};
use serde_json::json;

use crate::{editor::*, fixture::*};

fn positions(editor: &Editor) -> Vec<[f32; 3]> {
    editor.geometry_of(0).positions.iter().map(Vec3::to_array).collect()
}

#[test]
fn every_form_gives_the_same_world() {
    let [glb, embedded, external] = FORMS.map(|form| Editor::of(&[(&Gltf::meadow(), form)]));
    assert_eq!(summary(&glb.world), summary(&embedded.world));
    assert_eq!(summary(&glb.world), summary(&external.world));
    assert_eq!(&*glb.geometry_of(1).sections[0].material, "Bark");
    assert_eq!(glb.object(4).instances.as_ref().unwrap().get(3).translation.x, 3.0);
}

#[test]
fn levels_are_numbered_in_order_and_opened_once() {
    let levels = [Gltf::meadow(), Gltf::new(), Gltf::triangle()];
    let editor = Editor::of(&levels.each_ref().map(|level| (level, Form::Glb)));
    assert_eq!(editor.files.index_in_source(ObjectId(5)), Some((LevelId(2), 0)));
    assert_eq!(editor.files.index_in_source(ObjectId(6)), None);
    let twice = [editor.paths[0].clone(), editor.folder.path().join("./level0.glb")];
    assert!(matches!(Files::open(&twice), Err(ReadError::Twice { .. })));
}

#[test]
fn content_and_not_the_name_tells_the_container() {
    let mut bytes = Gltf::triangle().bytes(None);
    bytes.extend(b"stray");
    let mut editor = Editor::beside(bytes, |_| {});
    editor.apply(editor.raise(0, 1.0));
    editor.save_to(&editor.paths);
    assert!(fs::read(&editor.paths[0]).unwrap().ends_with(b"stray"));
}

#[test]
fn uris_are_read_as_exporters_write_them() {
    let gltf = Gltf::triangle();
    for uri in ["../a%20b/%C3%A9.bin", "../a b/é.bin", "..\\a b\\é.bin"] {
        let text = String::from_utf8(gltf.bytes(Some(uri))).unwrap();
        let text = text.replace('\n', "\r\n").replace("\"count\": 3", "\"count\": 3.0");
        let editor = Editor::beside(format!("\u{feff}{text}"), |folder| {
            gltf.write(&folder.join("../a b"), "é", Form::External);
        });
        assert_eq!(positions(&editor), TRIANGLE);
    }
}

#[test]
fn strips_and_fans_keep_their_winding() {
    let mut gltf = Gltf::triangle();
    let five = json!({"POSITION": gltf.floats(&[[0.0; 3]; 5])});
    let primitives = [5, 1, 6, 4].map(|mode| json!({"attributes": five, "mode": mode}));
    gltf.json["meshes"][0]["primitives"] = json!(primitives);
    let editor = Editor::glb(&gltf);
    let geometry = editor.geometry_of(0);
    let expected = [[0, 1, 2], [1, 3, 2], [2, 3, 4], [1, 2, 0], [2, 3, 0], [3, 4, 0], [0, 1, 2]];
    assert_eq!(*geometry.triangles, expected);
    assert_eq!(geometry.positions.len(), 5);
    assert_eq!(
        Vec::from_iter(geometry.sections.iter().map(|s| s.triangles.clone())),
        [0..3, 3..6, 6..7]
    );
}

#[test]
fn strided_quantised_and_sparse_positions_are_unpacked() {
    let mut gltf = Gltf::triangle();
    let view = gltf.view(&[[0_i16, 0, 0, 9], [32767, 0, 0, 9], [0, -32768, 0, 9]]);
    gltf.json["bufferViews"][view]["byteStride"] = json!(8);
    let sparse = json!({
        "count": 1,
        "indices": {"bufferView": gltf.view(&[0_u8]), "componentType": 5121},
        "values": {"bufferView": gltf.view(&[0_i16, 0, 32767])},
    });
    gltf.json["accessors"][0] = json!({"bufferView": view, "componentType": 5122, "type": "VEC3",
        "count": 3, "normalized": true, "sparse": sparse, "min": [7, 7, 7], "max": [8, 8, 8]});
    let editor = Editor::glb(&gltf);
    assert_eq!(positions(&editor), [[0.0, 0.0, 1.0], [1.0, 0.0, 0.0], [0.0, -1.0, 0.0]]);
    assert_eq!(editor.mesh_of(0).bounds.min, DVec3::NEG_Y);
    gltf.json["accessors"][0].as_object_mut().unwrap().remove("bufferView");
    assert_eq!(positions(&Editor::glb(&gltf)), [[0.0, 0.0, 1.0], [0.0; 3], [0.0; 3]]);
}

#[test]
fn meshopt_is_decoded_with_its_filter_and_without_its_fallback() {
    // A mantissa of 24 bits under an exponent of 8.
    let halves = TRIANGLE.map(|point| point.map(|x| (2.0 * x) as u32 | 0xff00_0000));
    let workspace = &mut Workspace::default();
    let stream = codec::encode_vertex_buffer(
        bytemuck::cast_slice(&halves),
        3,
        12,
        Default::default(),
        workspace,
    );
    let mut gltf = Gltf::triangle();
    let view = gltf.view(&stream.unwrap());
    let mut compressed = gltf.json["bufferViews"][view].clone();
    for (key, value) in [("count", json!(3)), ("byteStride", json!(12))] {
        compressed[key] = value;
    }
    (compressed["mode"], compressed["filter"]) = (json!("ATTRIBUTES"), json!("EXPONENTIAL"));
    gltf.json["buffers"] = json!([{"byteLength": 36}]);
    for name in ["EXT_meshopt_compression", "KHR_meshopt_compression"] {
        gltf.json["bufferViews"][0] =
            json!({"buffer": 1, "byteLength": 36, "extensions": {name: compressed}});
        assert_eq!(positions(&Editor::glb(&gltf)), TRIANGLE);
    }
}

#[test]
fn morph_weights_of_mesh_and_node_are_applied() {
    let mut gltf = Gltf::triangle();
    let lift = gltf.floats(&[[0.0, 4.0, 0.0]; 3]);
    gltf.json["meshes"][0]["primitives"][0]["targets"] = json!([{"POSITION": lift}]);
    gltf.json["meshes"][0]["weights"] = json!([0.5]);
    gltf.root(json!({"mesh": 0, "weights": [1]}));
    let editor = Editor::glb(&gltf);
    assert_eq!([0, 1].map(|id| editor.mesh_of(id).bounds.min.y), [2.0, 4.0]);
    assert_eq!(editor.object(0).flags, Flags::MORPHED);
}

#[test]
fn roots_know_their_scenes() {
    let mut gltf = Gltf::new();
    gltf.json["nodes"] = json!([{}, {}, {}]);
    gltf.json["scenes"] = json!([{"nodes": [0]}, {"name": "Night", "nodes": [0, 1]}]);
    let scenes = |gltf: &Gltf| {
        let world = Editor::glb(gltf).world;
        [0, 1, 2].map(|id| world.level_of(ObjectId(id)).unwrap().1.to_vec())
    };
    assert_eq!(scenes(&gltf), [vec![0, 1], vec![1], vec![]]);
    gltf.json.as_object_mut().unwrap().remove("scenes");
    assert_eq!(scenes(&gltf), [[0], [0], [0]]);
}

#[test]
fn flags_come_from_extensions_extras_and_animations() {
    let mut gltf = Gltf::triangle();
    let volume = gltf.triangle_mesh("Hull");
    gltf.json["meshes"][0]["extensions"] = json!({"MAXAR_collision_geometry": {"mesh": volume}});
    let pointer = json!({"KHR_animation_pointer": {"pointer": "/nodes/2/scale"}});
    let targets = [
        json!({"node": 0, "path": "weights"}),
        json!({"node": 1, "path": "rotation"}),
        json!({"path": "pointer", "extensions": pointer}),
    ];
    gltf.add("animations", json!({"channels": targets.map(|target| json!({"target": target}))}));
    let cases = [
        (json!({}), Flags::ANIMATED),
        (json!({}), Flags::ANIMATED),
        (json!({"extensions": {"KHR_node_visibility": {"visible": false}}}), Flags::HIDDEN),
        (json!({"extras": {"levelwright": {"editorOnly": true}}}), Flags::EDITOR_ONLY),
        (json!({"extras": {"tag": "EditorOnly"}}), Flags::EDITOR_ONLY),
        (json!({"extras": {"tags": ["Tree", "EditorOnly"]}}), Flags::EDITOR_ONLY),
        (json!({"extras": {"note": "EditorOnly"}}), Flags::empty()),
        (json!({"mesh": 0, "skin": 0}), Flags::SKINNED),
        (json!({"mesh": volume}), Flags::COLLIDER_ONLY),
    ];
    let cases = cases.map(|(node, flags)| (gltf.root(node), flags));
    let editor = Editor::glb(&gltf);
    assert_eq!(editor.object(0).flags, Flags::empty());
    for (node, flags) in cases {
        assert_eq!(editor.object(node as u32).flags, flags, "node {node}");
    }
}

#[test]
fn records_are_read() {
    let mut gltf = Gltf::meadow();
    let instances = json!({"2": {"offset": 0.1, "base": "hill"}, "9": {"offset": 1}});
    let record = json!({"version": 1.0, "id": "g", "anchor": "pivot", "instances": instances});
    gltf.json["nodes"][4]["extras"] = json!({"levelwright": record});
    let record = Editor::glb(&gltf).object(4).record.clone().unwrap();
    assert_eq!((record.id.as_deref(), record.seat.anchor), (Some("g"), Some(Anchor::Pivot)));
    assert_eq!(
        Vec::from_iter(record.instances.iter().map(|(at, s)| (*at, s.offset))),
        [(2, Some(0.1))]
    );
}

#[test]
fn double_precision_survives_and_short_spellings_are_single() {
    let mut gltf = Gltf::new();
    gltf.root(json!({"translation": [100_000.123_456, 0.1, 0]}));
    let expected = DVec3::new(100_000.123_456, 0.1_f32.into(), 0.0);
    assert_eq!(Editor::glb(&gltf).object(0).transform, Transform::at(expected));
}

#[test]
fn buffers_out_of_reach_leave_meshes_and_instances_unread() {
    for (uri, reason) in [
        ("https://example.invalid/a.bin", "never fetched"),
        ("gone.bin", "does not exist"),
        ("/a.bin", "absolute"),
        ("%2Fa.bin", "absolute"),
        ("C:\\a.bin", "absolute"),
        ("../in", "not a regular file"),
    ] {
        let editor = Editor::beside(Gltf::meadow().bytes(Some(uri)), |_| {});
        let mesh = editor.mesh_of(1);
        assert!(mesh.geometry.as_ref().unwrap_err().reason.contains(reason), "{uri}: {mesh:?}");
        assert_eq!(mesh.bounds, Bounds { min: DVec3::ZERO, max: DVec3::new(1.0, 2.0, 0.0) });
        assert!(editor.object(4).unread.is_some());
    }
}

#[cfg(unix)]
#[test]
fn a_pipe_is_never_opened() {
    let editor = Editor::beside(Gltf::triangle().bytes(Some("pipe.bin")), |folder| {
        let made = std::process::Command::new("mkfifo").arg(folder.join("pipe.bin")).status();
        assert!(made.unwrap().success());
    });
    assert!(editor.mesh_of(0).geometry.is_err());
    assert!(Files::open(&[editor.paths[0].with_file_name("pipe.bin")]).is_err());
}

#[test]
fn only_extensions_that_hide_geometry_leave_it_unread() {
    let mut gltf = Gltf::triangle();
    gltf.json["extensionsRequired"] = json!(["ACME_zip"]);
    gltf.json["meshes"][0]["primitives"][0]["extensions"] = json!({"ACME_zip": {}});
    assert_eq!(positions(&Editor::glb(&gltf)), TRIANGLE);
    let mut in_view = gltf.clone();
    in_view.json["bufferViews"][0]["extensions"] = json!({"ACME_zip": {}});
    assert!(Editor::glb(&in_view).mesh_of(0).geometry.is_err());
    gltf.json["accessors"][0] = json!({"componentType": 5126, "type": "VEC3", "count": 3});
    assert_eq!(Editor::glb(&gltf).mesh_of(0).bounds, Bounds::EVERYWHERE);
}

#[test]
fn broken_things_that_nothing_needs_do_not_stop_us() {
    let mut gltf = Gltf::triangle();
    let broken = gltf.add("accessors", json!({"bufferView": -1, "count": "many"}));
    gltf.add("bufferViews", json!({"buffer": 7}));
    gltf.add("meshes", json!({"primitives": [{"attributes": {"POSITION": broken}}]}));
    gltf.binary.insert(0, 0);
    for view in 0..2 {
        let offset = &mut gltf.json["bufferViews"][view]["byteOffset"];
        *offset = json!(offset.as_u64().unwrap() + 1);
    }
    assert_eq!(positions(&Editor::glb(&gltf)), TRIANGLE);
}

#[test]
fn a_file_large_enough_to_be_read_in_parts_is_whole() {
    let mut gltf = Gltf::triangle();
    let points = Vec::from_iter((0..600_000).map(|at| [at as f32, 0.0, 1.0]));
    gltf.json["meshes"][0]["primitives"][0]["attributes"]["POSITION"] = json!(gltf.floats(&points));
    assert!(positions(&Editor::glb(&gltf)) == points);
}

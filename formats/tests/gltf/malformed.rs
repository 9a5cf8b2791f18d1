use std::fs;

use levelwright_formats::Files;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::fixture::*;

#[track_caller]
fn assert_rejected(gltf: &Gltf, expected: &str) {
    let folder = TempDir::new().unwrap();
    let message = match Files::open(&[gltf.write(folder.path(), "bad", Form::Glb)]) {
        Ok(_) => panic!("accepted a file that should say {expected:?}"),
        Err(error) => error.to_string(),
    };
    assert!(message.contains("bad.glb: ") && message.contains(expected), "{message}");
}

#[test]
fn errors_name_the_file_and_the_place() {
    let record = |record: Value| json!({"levelwright": record});
    let cases = [
        ("/nodes/2", "children", json!([0]), "its own ancestor"),
        ("/nodes/4", "children", json!([2]), "/nodes/4/children: node 2 has two parents"),
        ("/nodes/2", "children", json!([5]), "/nodes/2/children: index 5"),
        ("/nodes/1", "mesh", json!(-1), "/nodes/1/mesh"),
        ("/nodes/1", "mesh", json!(0.5), "/nodes/1/mesh"),
        ("/nodes/1", "scale", json!([1, 1e300, 1]), "/nodes/1/scale"),
        ("/nodes/1", "translation", json!([0, null, 0]), "line 1 column"),
        ("/nodes/1", "extras", record(json!({"version": 3})), "needs a newer Levelwright"),
        ("/nodes/1", "extras", record(json!({"offset": "1"})), "/extras/levelwright/offset"),
        ("/nodes/1", "extras", record(json!({"instances": {"0": 1}})), "/instances/0"),
        ("/nodes/1", "extras", record(json!(true)), "must be an object"),
        ("/scenes/0", "nodes", json!([9]), "/scenes/0/nodes"),
        ("/scenes/0", "nodes", json!([1]), "not a root"),
        ("", "scene", json!(1), "/scene"),
        ("/asset", "version", json!("1.0"), "/asset/version"),
        ("/accessors/0", "count", json!(2), "/meshes/0/primitives/0: vertex index 2"),
        ("/accessors/0", "count", json!(4_000_000_000_u32), "/accessors/0"),
        ("/accessors/0", "byteOffset", json!(u64::MAX), "/accessors/0"),
        ("/accessors/0", "type", json!("VEC2"), "/accessors/0"),
        ("/accessors/1", "componentType", json!(5120), "/accessors/1"),
        ("/bufferViews/0", "byteLength", json!(1 << 20), "/bufferViews/0"),
        ("/bufferViews/0", "byteStride", json!(4), "stride"),
        ("/meshes/0/primitives/0", "material", json!(3), "/meshes/0/primitives/0/material"),
        ("/meshes/0/primitives/0", "mode", json!(7), "/meshes/0/primitives/0/mode"),
        (
            "/nodes/4/extensions/EXT_mesh_gpu_instancing/attributes",
            "SCALE",
            json!(0),
            "differ in count",
        ),
    ];
    for (owner, key, value, expected) in cases {
        let mut gltf = Gltf::meadow();
        gltf.json.pointer_mut(owner).unwrap()[key] = value;
        assert_rejected(&gltf, expected);
    }
}

#[test]
fn numbers_that_are_not_finite_are_found() {
    for accessor in [0, 2] {
        let mut gltf = Gltf::meadow();
        let view = gltf.view(&[[0.0; 3], [0.0, f32::NAN, 0.0], [0.0; 3], [0.0; 3]]);
        gltf.json["accessors"][accessor]["bufferView"] = json!(view);
        assert_rejected(&gltf, &format!("/accessors/{accessor}: element 1 is NaN"));
    }
}

#[test]
fn a_small_file_cannot_ask_for_much_memory() {
    let zeros = |count: u32| json!({"componentType": 5126, "type": "VEC3", "count": count});
    let mut gltf = Gltf::triangle();
    gltf.json["accessors"][0] = zeros(1 << 30);
    assert_rejected(&gltf, "over the limit");

    gltf.json["accessors"][0] = zeros(1 << 20);
    let mut many_nodes = gltf.clone();
    for _ in 0..100 {
        many_nodes.instanced("Grass", json!({"TRANSLATION": 0}));
    }
    assert_rejected(&many_nodes, "unpacks to more than");
    gltf.json["meshes"][0]["primitives"] = json!(vec![json!({"attributes": {"POSITION": 0}}); 500]);
    assert_rejected(&gltf, "unpacks to more than");

    let mut gltf = Gltf::triangle();
    let bomb = json!({"buffer": 0, "byteLength": 8, "byteStride": 256, "count": 1 << 30, "mode": "ATTRIBUTES"});
    gltf.json["bufferViews"][0]["extensions"] = json!({"EXT_meshopt_compression": bomb});
    assert_rejected(&gltf, "unpacks to more than");
}

#[test]
fn every_truncation_is_an_error() {
    let folder = TempDir::new().unwrap();
    for form in FORMS {
        let level = [Gltf::meadow().write(folder.path(), "cut", form)];
        let victim =
            if form == Form::External { level[0].with_extension("bin") } else { level[0].clone() };
        let file = fs::File::options().write(true).open(victim).unwrap();
        for length in (0..file.metadata().unwrap().len()).rev() {
            file.set_len(length).unwrap();
            assert!(Files::open(&level).is_err(), "{form:?} accepted with {length} bytes");
        }
    }
}

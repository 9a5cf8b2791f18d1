use glam::Vec3;
use levelwright_formats::Refusal;
use levelwright_world::{Edit, MeshId, Sculpt};
use serde_json::{Value, json};

use crate::{editor::*, fixture::*};

fn sculpt(vertices: &[(u32, [f32; 3])]) -> Edit {
    let vertices = vertices.iter().map(|&(at, position)| (at, position.into())).collect();
    Edit::Sculpt(Box::new(Sculpt { mesh: MeshId(0), vertices }))
}

fn flat(gltf: &mut Gltf, positions: &[[f32; 3]]) -> Value {
    let normals = gltf.floats(&vec![[0.0, 1.0, 0.0]; positions.len()]);
    json!({"attributes": {"POSITION": gltf.floats(positions), "NORMAL": normals}})
}

/// Two primitives that meet along the Z axis, and a third far away.
fn roof() -> Gltf {
    let mut gltf = Gltf::new();
    let primitives = [
        flat(&mut gltf, &[[0.0, 0.0, 0.0], [0.0, 0.0, 1.0], [1.0, 0.0, 0.0]]),
        flat(&mut gltf, &[[0.0, 0.0, 1.0], [0.0, 0.0, 0.0], [-1.0, 0.0, 0.0]]),
        flat(&mut gltf, &[[9.0, 0.0, 0.0], [9.0, 0.0, 1.0], [10.0, 0.0, 0.0]]),
    ];
    gltf.add("meshes", json!({"primitives": primitives}));
    gltf.root(json!({"mesh": 0}));
    gltf
}

fn normals(gltf: &Gltf, primitive: usize) -> Vec<Vec3> {
    let bytes =
        gltf.data(&gltf.json["meshes"][0]["primitives"][primitive]["attributes"]["NORMAL"], 12);
    bytes.chunks(12).map(bytemuck::pod_read_unaligned).collect()
}

#[test]
fn vertices_are_patched_in_place_and_lit_smoothly_across_primitives() {
    let before = roof();
    let mut editor = Editor::glb(&before);
    editor.apply(sculpt(&[(2, [1.0, -1.0, 0.0])]));
    let saved = editor.commit().remove(0);
    assert_eq!((saved.count("accessors"), saved.binary.len()), (6, before.binary.len()));
    assert_eq!(saved.json["accessors"][1]["min"][1], -1);
    let (slope, other) = (normals(&saved, 0), normals(&saved, 1));
    let face = Vec3::new(1.0, 1.0, 0.0).normalize();
    assert!(
        slope[2].abs_diff_eq(face, 1e-6)
            && slope[0].abs_diff_eq((face + Vec3::Y).normalize(), 1e-6)
    );
    assert_eq!(other, [slope[1], slope[0], Vec3::Y]);
    assert_eq!(normals(&saved, 2), [Vec3::Y; 3]);
}

#[test]
fn shared_sparse_and_quantised_positions_get_a_new_accessor() {
    let mut shared = Gltf::triangle();
    let twin = shared.add("meshes", shared.json["meshes"][0].clone());
    shared.root(json!({"mesh": twin}));
    let mut sparse = Gltf::triangle();
    let (indices, values) = (sparse.view(&[1_u8]), sparse.view(&[4.0_f32; 3]));
    sparse.json["accessors"][0]["sparse"] = json!({
        "count": 1, "indices": {"bufferView": indices, "componentType": 5121}, "values": {"bufferView": values},
    });
    let mut quantised = Gltf::triangle();
    let positions = quantised.accessor(&[[0_i16, 0, 0], [9, 0, 0], [0, 9, 0]], 5122, "VEC3");
    quantised.json["accessors"][positions]["normalized"] = json!(true);
    quantised.json["meshes"][0]["primitives"][0]["attributes"]["POSITION"] = json!(positions);
    for gltf in [shared, sparse, quantised] {
        let mut editor = Editor::glb(&gltf);
        editor.apply(sculpt(&[(0, [0.0, 0.0, 7.5])]));
        let saved = editor.commit().remove(0);
        assert_eq!(saved.json["accessors"][gltf.count("accessors")]["max"][2], 7.5);
        assert_eq!(saved.binary[..gltf.binary.len()], gltf.binary);
    }
}

#[test]
fn interleaved_positions_that_two_primitives_share_are_patched_in_place() {
    let mut gltf = Gltf::new();
    let view = gltf.view(&TRIANGLE.map(|position| [position, [0.0, 0.0, 1.0]]));
    gltf.json["bufferViews"][view]["byteStride"] = json!(24);
    let [positions, normals] = [0, 12].map(|offset| {
        let accessor = json!({"bufferView": view, "byteOffset": offset, "componentType": 5126, "type": "VEC3", "count": 3});
        gltf.add("accessors", accessor)
    });
    let primitive = json!({"attributes": {"POSITION": positions, "NORMAL": normals}});
    gltf.add("meshes", json!({"primitives": [primitive, primitive]}));
    gltf.root(json!({"mesh": 0}));
    let mut editor = Editor::glb(&gltf);
    editor.apply(sculpt(&[(1, [0.0, 0.0, -1.0])]));
    let saved = editor.commit().remove(0);
    assert_eq!(saved.count("accessors"), 2);
    assert_eq!(bytemuck::pod_read_unaligned::<Vec3>(&saved.binary[12..24]), Vec3::X);
}

#[test]
fn a_morphed_mesh_is_refused() {
    let mut gltf = Gltf::triangle();
    gltf.json["meshes"][0]["primitives"][0]["targets"] = json!([{"POSITION": 0}]);
    let refusal = Editor::glb(&gltf).refusal(sculpt(&[]));
    assert_eq!(refusal, Some(Refusal::Unsculptable("it has morph targets")));
}

//! .obj meshes and their materials, as a Godot scene uses them.
#![no_main]

use levelwright_fuzz::exercise;

const SCENE: &[u8] = br#"[gd_scene format=3]
[ext_resource type="ArrayMesh" path="res://mesh.obj" id="1"]
[node name="Mesh" type="MeshInstance3D"]
mesh = ExtResource("1")
"#;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| exercise(&[
    ("level.tscn", SCENE),
    ("mesh.obj", bytes),
    ("mesh.mtl", bytes)
]));

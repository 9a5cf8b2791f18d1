//! Scenes that are made to try one thing each, with Godot as the judge.

use std::path::Path;

use glam::{Vec3, vec3};
use levelwright_bench::shapes::Shape;
use levelwright_formats::{Files, Picture};
use levelwright_world::{Edit, Transform};
use serde_json::json;

use super::{Scene, oracle::judge};
use crate::fixture::{Folder, Level, targets};

const NUMBERS: [f32; 13] = [
    1.2345679e8,
    1e15,
    0.1,
    -2.5,
    1e-4,
    1.25e-5,
    -4.371139e-8,
    123456.7,
    999999.0,
    1e6,
    1234567.0,
    3e20,
    0.33333334,
];

fn primitives() -> Scene {
    let all = [
        ("BoxMesh", "size = Vector3(1, 2, 3)"),
        ("PlaneMesh", "center_offset = Vector3(1, 2, 3)\norientation = 0\nsize = Vector2(3, 5)"),
        ("QuadMesh", "flip_faces = true"),
        ("PrismMesh", "left_to_right = 1.5"),
        ("SphereMesh", "radial_segments = 5\nrings = 2\nheight = 3.0"),
        ("SphereMesh", "is_hemisphere = true\nrings = 4"),
        ("CapsuleMesh", "radial_segments = 5\nheight = 3.0"),
        ("CylinderMesh", "top_radius = 0.0\nradial_segments = 5"),
        ("TorusMesh", "rings = 5\nring_segments = 3"),
    ];
    (0..).zip(all).fold(Scene::new(), |scene, (at, (class, lines))| {
        let id = format!("Shape{at}");
        scene.resource(class, &id, lines).mesh(&id, ".", &id, [f64::from(at), 0.0, 0.0])
    })
}

fn chains() -> Scene {
    let turned =
        "position = Vector3(1, 2, 3)\nrotation = Vector3(0.3, 0.5, 0.7)\nscale = Vector3(2, 2, 2)";
    let mut scene =
        Scene::flat().with(turned).node("Plain", "Node", "Terrain").node("Odd", "Node3D", ".");
    scene = scene.with(
        "rotation_order = 4\nscale = Vector3(1, 2, 3)\nrotation_degrees = Vector3(10, 20, 30)",
    );
    for (parent, lines) in
        [("Terrain", ""), ("Terrain/Plain", ""), ("Odd", ""), ("Terrain", "top_level = true")]
    {
        for at in [1.0, 3.0] {
            scene = scene
                .mesh(&format!("Pine{at}{}", lines.len()), parent, "Card", [at, 4.0, 0.0])
                .with(lines);
        }
    }
    let mirror = "transform = Transform3D(-1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 9, 0)";
    scene
        .node("Mirror", "Node3D", ".")
        .with(mirror)
        .mesh("A", "Mirror", "Box", [1.0; 3])
        .mesh("B", "Mirror", "Box", [3.0; 3])
}

/// Meshes as Godot stores them now, and as it did before 4.2.
fn stored() -> Scene {
    let corners = [[0.0_f32, 0.0, 0.0], [2.0, 0.0, 0.0], [0.0, 1.0, 3.0]];
    let bytes = corners.iter().flat_map(|corner| {
        [bytemuck::bytes_of(corner), &[255, 127, 255, 255, 255, 255, 255, 191]].concat()
    });
    let bytes = Vec::from_iter(bytes.map(|byte| byte.to_string())).join(", ");
    let old = format!(
        "_surfaces = [{{\n\"aabb\": AABB(0, 0, 0, 2, 1, 3),\n\"format\": 7,\n\"primitive\": 3,\n\"vertex_count\": 3,\n\"vertex_data\": PackedByteArray({bytes})\n}}]"
    );
    let scene = Scene::new()
        .using("ArrayMesh", "egg.tres")
        .using("ArrayMesh", "pair.obj")
        .resource("ArrayMesh", "Old", &old);
    let scene = scene
        .resource("StandardMaterial3D", "Red", "albedo_color = Color(1, 0, 0, 1)")
        .mesh("Old", ".", "Old", [0.0; 3]);
    [("egg.tres", 1.0), ("egg.tres", 5.0), ("pair.obj", 2.0), ("pair.obj", 7.0)].iter().fold(
        scene,
        |scene, (file, at)| {
            let scene = scene.node(&format!("Thing{at}"), "MeshInstance3D", ".").at([*at; 3]);
            scene.with(&format!(
                "mesh = ExtResource(\"{file}\")\nsurface_material_override/1 = SubResource(\"Red\")"
            ))
        },
    )
}

fn write_models(folder: &Folder) {
    let mut kit = Level::default();
    let names = [
        "Wall-col",
        "Ramp-colonly",
        "Guide-noimp",
        "Crate-rigid",
        "Walk-navmesh",
        "Fog-occonly",
        "Post.001",
        "Post_001",
        "",
        "kit",
        "Left",
        "Solid",
    ];
    let parts = (0u8..)
        .zip(names)
        .map(|(at, name)| kit.add(name, &Shape::pine(1.0 + f32::from(at)), Vec3::splat(at.into())));
    let parts = Vec::from_iter(parts);
    let group = kit.group("Parts", &parts);
    kit.node(group)["translation"] = json!([1, 2, 3]);
    let settings = "_subresources={\n\"nodes\": {\n\"PATH:Parts/Left\": {\n\"import/skip_import\": true\n},\n\"PATH:Parts/Solid\": {\n\"generate/physics\": true\n}\n}\n}";
    for (name, params) in [
        ("kit", "nodes/root_scale=2.0\ngltf/naming_version=0"),
        ("loose", "nodes/apply_root_scale=false\nnodes/root_scale=3.0\ngltf/naming_version=2"),
    ] {
        folder.write(&format!("{name}.glb"), kit.gltf.glb());
        folder.write(&format!("{name}.glb.import"), format!("[remap]\n\nimporter=\"scene\"\nimporter_version=1\n\n[params]\n\n{params}\n{settings}\n"));
    }

    let mut sign = Level::default();
    sign.add(
        "Board",
        &Shape { positions: vec![Vec3::ZERO, Vec3::X, Vec3::Y], triangles: vec![[0, 1, 2]] },
        vec3(0.0, 1.0, 0.0),
    );
    let normals = sign.gltf.accessor(&[Vec3::Z; 3], "VEC3", 5126);
    let uvs = sign.gltf.accessor(&[[0.0_f32, 1.0], [1.0, 1.0], [0.0, 0.0]], "VEC2", 5126);
    let attributes = &mut sign.gltf.json["meshes"][0]["primitives"][0]["attributes"];
    (attributes["NORMAL"], attributes["TEXCOORD_0"]) = (normals.into(), uvs.into());
    sign.gltf.json["materials"][0] = json!({
        "name": "Paint", "doubleSided": true, "alphaMode": "MASK", "alphaCutoff": 0.25, "emissiveFactor": [0.1, 0.2, 0.3],
        "normalTexture": {"index": 0, "scale": 0.5}, "occlusionTexture": {"index": 0}, "emissiveTexture": {"index": 0},
        "pbrMetallicRoughness": {"baseColorFactor": [0.2, 0.4, 0.6, 0.8], "baseColorTexture": {"index": 0},
                                 "metallicRoughnessTexture": {"index": 0}, "roughnessFactor": 0.7},
    });
    sign.gltf.push("textures", json!({"source": 0, "sampler": 0}));
    sign.gltf.push("samplers", json!({"minFilter": 9984, "wrapT": 33071}));
    let png = base64::Engine::encode(
        &base64::prelude::BASE64_STANDARD,
        Picture::encode([4, 4], &[[200; 4]; 16]).unwrap(),
    );
    sign.gltf.push(
        "images",
        json!({"name": "paint.png", "uri": format!("data:image/png;base64,{png}")}),
    );
    folder.write("sign.glb", sign.gltf.glb());

    folder.write("pair.obj", "v 0 0 0\nv 1 0 0\nv 1 1 1\nv 0 1 1\nvt 0 0\nvt 1 1\nvt 0 1\nusemtl a\nf 1/1 2/2 3/3 4/1\nusemtl b\nf -1/1 -2/2 -4/3\n");
    let params = "scale_mesh=Vector3(2, 3, 4)\noffset_mesh=Vector3(1, 0, 0)\ngenerate_lods=false";
    folder.write(
        "pair.obj.import",
        format!(
            "[remap]\n\nimporter=\"wavefront_obj\"\nimporter_version=1\n\n[params]\n\n{params}\n"
        ),
    );
}

fn models() -> Scene {
    let scene = Scene::new().instance("Sign", ".", "sign.glb", [0.0; 3]).instance(
        "Sign2",
        ".",
        "sign.glb",
        [3.0, 0.0, 0.0],
    );
    let scene = scene
        .with("\n[node name=\"Loose\" parent=\".\" instance=ExtResource(\"loose.glb\")]")
        .using("PackedScene", "loose.glb");
    let scene = scene.instance("Kit", ".", "kit.glb", [0.0, 0.0, 50.0]);
    let moved = ["Wall", "Post_0012", "Mesh2", "kit2"].iter().fold(scene, |scene, name| {
        scene.with(&format!("\n[node name=\"{name}\" parent=\"Kit/Parts\"]")).at([
            name.len() as f64,
            -5.0,
            0.0,
        ])
    });
    moved.with("\n[editable path=\"Kit\"]")
}

#[test]
#[ignore = "needs Godot"]
fn godot_reads_imports_and_spells_as_we_do() {
    let scenes = [
        ("primitives.tscn", primitives()),
        ("chains.tscn", chains()),
        ("stored.tscn", stored()),
        ("models.tscn", models()),
    ];
    let folder = scenes
        .iter()
        .fold(Folder::project(&Scene::flat().at([0.0, 7.0, 0.0])), |folder, (name, it)| {
            folder.and(name, it)
        });
    write_models(&folder);
    let (script, numbers) = (
        Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it/godot/make.gd"),
        NUMBERS.map(|it| it.to_string()),
    );
    let start = ["--quit-after", "20", "-s", script.to_str().unwrap(), "--"];
    let spelt = folder
        .godot(&Vec::from_iter(start.into_iter().chain(numbers.iter().map(String::as_str))))
        .output;
    folder.godot(&["--import"]);
    assert_eq!(judge(&folder, &scenes.map(|(name, _)| name.to_owned())), 13);

    // Compression bends some normals, so the yardstick is what Godot unpacks.
    let normals = spelt.lines().find_map(|line| line.strip_prefix("NORMALS ")).unwrap();
    let normals: Vec<f32> = serde_json::from_str(normals).unwrap();

    let (mut world, files) = Files::open(&[folder.path("level.tscn")]).unwrap();
    let spelt =
        Vec::from_iter(spelt.lines().filter_map(|line| line.strip_prefix("RESULT Vector3(")));
    assert_eq!(spelt.len(), NUMBERS.len());
    for (number, theirs) in NUMBERS.into_iter().zip(spelt) {
        let terrain = targets(&world, "Terrain")[0].object;
        world
            .apply(Edit::SetTransform(terrain, Transform::at(glam::DVec3::Y * f64::from(number))))
            .unwrap();
        files.save(&world, &[folder.path("spelt.tscn")]).unwrap();
        assert!(
            folder.text("spelt.tscn").contains(&format!("0, 0, 1, {theirs}")),
            "{theirs}: {}",
            folder.text("spelt.tscn")
        );
    }

    // One surface of the egg is compressed, and the other is the same but is not.
    let (world, files) = Files::open(&[folder.path("stored.tscn")]).unwrap();
    let egg = world.object(targets(&world, "Thing1")[0].object).unwrap().mesh.unwrap();
    let [packed, plain] = &files.looks().mesh(&world, egg, &mut Vec::new()).parts[..] else {
        panic!()
    };
    let is_near = |a: &[Vec3], b: &[Vec3]| {
        !a.is_empty() && a.iter().zip(b).all(|(a, b)| a.abs_diff_eq(*b, 2e-2))
    };
    assert!(
        is_near(&packed.positions, &plain.positions)
            && is_near(&packed.normals, bytemuck::cast_slice(&normals))
    );
    assert!(packed.uvs.iter().zip(&*plain.uvs).all(|(a, b)| a.abs_diff_eq(*b, 1e-3)));
    assert!(plain.normals.iter().zip(&*plain.positions).all(|(normal, at)| normal.dot(*at) > 0.4));
}

//! What glTF says about how a level looks.

use std::path::Path;

use glam::{Vec2, Vec3};
use levelwright_bench::shapes::Shape;
use levelwright_formats::Picture;
use serde_json::{Value, json};

use super::{
    command::cubes,
    shot::{BLUE, CRISP, GREEN, RED, Shot, WHITE, conformance},
};
use crate::fixture::{Folder, Level};

/// A square 4 across that faces +Z, with two sets of texture coordinates, the second mirrored.
fn card(material: Value) -> Level {
    let mut level = Level::default();
    let uvs = [Vec2::Y, Vec2::ONE, Vec2::X, Vec2::ZERO];
    let positions = uvs.map(|uv| Vec3::new(uv.x * 4.0 - 2.0, 2.0 - uv.y * 4.0, 0.0)).into();
    let material = level.gltf.push("materials", material);
    let mesh = level
        .gltf
        .mesh("Card", &[(&Shape { positions, triangles: vec![[0, 1, 2], [0, 2, 3]] }, material)]);
    for (name, uvs) in [("TEXCOORD_0", uvs), ("TEXCOORD_1", uvs.map(|uv| uv.with_x(1.0 - uv.x)))] {
        let accessor = level.gltf.accessor(&uvs, "VEC2", 5126);
        primitive(&mut level)["attributes"][name] = json!(accessor);
    }
    level.gltf.node(json!({"name": "Card", "mesh": mesh}));
    level
}

fn primitive(level: &mut Level) -> &mut Value {
    &mut level.gltf.json["meshes"][0]["primitives"][0]
}

/// With an image that is red on the left and green on the right.
fn textured(link: Value, uri: &str) -> Folder {
    let mut level = card(json!({"pbrMetallicRoughness": {"baseColorTexture": link}}));
    level.gltf.push("textures", json!({"source": 0, "sampler": 0}));
    level.gltf.push("samplers", json!({"magFilter": 9728}));
    level.gltf.push("images", json!({"uri": uri}));
    let folder = Folder::with(&level);
    folder.write("art/two tones.PNG", Picture::encode([2, 1], &[RED, GREEN]).unwrap());
    folder.write("broken.png", b"\x89PNG\r\n\x1a\n and no more");
    folder
}

#[test]
#[ignore = "needs a graphics adapter"]
fn textures_follow_their_sets_and_transforms() {
    let turned = json!({"KHR_texture_transform": {"rotation": std::f64::consts::FRAC_PI_2}});
    for (link, expected) in [
        (json!({"index": 0}), [RED, GREEN, RED]),
        (json!({"index": 0, "texCoord": 1}), [GREEN, RED, GREEN]),
        (json!({"index": 0, "extensions": turned}), [RED, RED, GREEN]),
    ] {
        let shot = Shot::front(&textured(link, "art\\two%20tones.PNG"), "");
        assert_eq!([shot.at(-1.0, 1.0), shot.at(1.0, 1.0), shot.at(-1.0, -1.0)], expected);
    }
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_texture_that_cannot_be_decoded_is_named_and_the_rest_is_drawn() {
    for uri in ["broken.png", "missing.png", "level.glb"] {
        let run = textured(json!({"index": 0}), uri).run("render level.glb -o a.png --size 8x8");
        assert!(
            run.status == 0 && run.errors.contains(&format!("warning: the image {uri:?}")),
            "{}",
            run.errors
        );
    }
    assert_eq!(Shot::front(&textured(json!({"index": 0}), "broken.png"), "").count(WHITE), 1600);
}

#[test]
#[ignore = "needs a graphics adapter"]
fn flaws_in_what_only_drawing_reads_are_warnings() {
    let mut level = card(json!({"pbrMetallicRoughness": {"baseColorFactor": "red"}}));
    primitive(&mut level)["attributes"]["NORMAL"] = json!(999);
    primitive(&mut level)["attributes"]["COLOR_0"] = json!(1);
    level.gltf.push("skins", json!({"joints": [7]}));
    level.node(0)["skin"] = json!(0);
    let channel = json!({"sampler": 0, "target": {"node": 0, "path": "scale"}});
    level.gltf.push(
        "animations",
        json!({"channels": [channel], "samplers": [{"input": 2, "output": 1}]}),
    );
    let shot = Shot::front(&Folder::with(&level), "--time 1");
    assert_eq!((shot.count(WHITE), shot.warnings().len()), (1600, 4), "{:?}", shot.warnings());
}

#[test]
#[ignore = "needs a graphics adapter"]
fn weights_are_the_meshs_then_the_nodes_then_the_animations() {
    let mut level = card(json!({}));
    let shifts = level.gltf.accessor(&[Vec3::X * 4.0; 4], "VEC3", 5126);
    primitive(&mut level)["targets"] = json!([{"POSITION": shifts}]);
    level.gltf.json["meshes"][0]["weights"] = json!([1]);
    level.gltf.node(json!({"mesh": 0, "weights": [-1], "translation": [0, 5, 0]}));
    let [input, output] =
        [[0f32, 1.0], [0.0, 2.0]].map(|keys| level.gltf.accessor(&keys, "SCALAR", 5126));
    let channel = json!({"sampler": 0, "target": {"node": 0, "path": "weights"}});
    level.gltf.push("animations", json!({"name": "Slide", "channels": [channel], "samplers": [{"input": input, "output": output}]}));
    let folder = Folder::with(&level);
    for (arguments, x) in [
        ("", 4.0),
        ("--animation slide", 0.0),
        ("--time 0.75", 6.0),
        ("--animation 0 --time 1.25", 2.0),
    ] {
        let shot = Shot::front(&folder, arguments);
        let seen = [shot.at(x - 1.9, 0.0), shot.at(x + 1.9, 0.0), shot.at(-4.0, 5.0)];
        assert_eq!((seen, shot.count(WHITE)), ([WHITE; 3], 3200), "{arguments}");
    }
}

#[test]
#[ignore = "needs a graphics adapter"]
fn nodes_and_materials_have_levels_of_detail() {
    let lod = |id: usize| json!({"MSFT_lod": {"ids": [id]}});
    let extras = json!({"MSFT_screencoverage": [0.01, 0.002]});
    let mut by_material = cubes();
    by_material.gltf.json["scenes"] = json!([{"nodes": [0]}]);
    let mut by_node = by_material.clone();
    by_material.gltf.json["materials"][0]["extensions"] = lod(1);
    by_material.gltf.json["materials"][0]["extras"] = extras.clone();
    let part = by_node.gltf.node(json!({"mesh": 1}));
    let stand_in = by_node.gltf.node(json!({"children": [part], "translation": [-4, 0, 0]}));
    (by_node.node(0)["extensions"], by_node.node(0)["extras"]) = (lod(stand_in), extras);
    for folder in [&by_material, &by_node].map(Folder::with) {
        // The cube's sphere covers 0.024 of the picture, then 0.0059, then 0.0015.
        let seen = [20, 40, 80].map(|width| {
            let view =
                format!("{CRISP} --size 200x200 --eye 0,0,50 --target 0,0,0 --ortho-width {width}");
            let shot = Shot::of(&folder, Path::new("level.glb"), &view);
            [shot.count(RED), shot.count(GREEN)]
        });
        assert_eq!(seen, [[400, 0], [0, 100], [0, 0]]);
    }
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_camera_of_the_level_keeps_its_height_in_a_wider_picture() {
    let mut level = cubes();
    level.gltf.push(
        "cameras",
        json!({"perspective": {"yfov": std::f64::consts::FRAC_PI_2, "znear": 0.1}}),
    );
    level.gltf.node(json!({"name": "Behind", "camera": 0, "translation": [-4, 0, -6], "rotation": [0, 1, 0, 0]}));
    let shot = Shot::of(
        &Folder::with(&level),
        Path::new("level.glb"),
        &format!("{CRISP} --size 400x100 --camera Behind"),
    );
    assert_eq!((shot.count(RED), shot.pixel([200, 50]), shot.pixel([120, 50])), (400, RED, GREEN));
}

#[test]
#[ignore = "needs a graphics adapter"]
fn what_is_hidden_or_only_collides_is_not_drawn() {
    let mut level = cubes();
    level.node(1)["extensions"]["KHR_node_visibility"] = json!({"visible": false});
    level.gltf.json["extensions"] =
        json!({"OMI_physics_shape": {"shapes": [{"type": "box", "box": {"size": [4, 4, 4]}}]}});
    level.gltf.node(json!({"translation": [4.05, -5.05, 0], "extensions": {"OMI_physics_body": {"collider": {"shape": 0}}}}));
    let collider =
        level.add("House_collider", &Shape::cuboid(-Vec3::ONE, Vec3::ONE), [0.05, 6.05, 0.0]);
    let mesh = level.node(collider)["mesh"].as_u64().unwrap() as usize;
    level.gltf.json["meshes"][mesh]["primitives"][0].as_object_mut().unwrap().remove("material");
    let folder = Folder::with(&level);
    assert_eq!(Shot::front(&folder, "").count(BLUE), 200 * 200 - 400);
    let shot = Shot::front(&folder, "--debug collision");
    assert_eq!(
        [(6.05, -5.0), (4.0, -5.0), (1.05, 6.0)].map(|(x, y)| shot.at(x, y) != BLUE),
        [true, false, true]
    );
}

#[test]
#[ignore = "needs the corpus and a graphics adapter"]
fn compression_changes_no_picture() {
    let shot = |file| {
        Shot::of(&Folder::new(), &conformance(file), "--size 96x96 --time 1.5 --antialias=false")
            .pixels
            .rgba
    };
    for (plain, packed) in [
        ("Box/glTF-Binary/Box.glb", "Box/glTF-Draco/Box.gltf"),
        ("Box/glTF-Binary/Box.glb", "Box/glTF-Meshopt/BoxMeshopt.glb"),
        (
            "AnimatedMorphCube/glTF-Binary/AnimatedMorphCube.glb",
            "AnimatedMorphCube/glTF-Quantized/AnimatedMorphCube.gltf",
        ),
    ] {
        let differing =
            shot(plain).into_iter().zip(shot(packed)).filter(|(a, b)| a[0].abs_diff(b[0]) > 3);
        assert!(differing.count() < 20, "{packed}");
    }
}

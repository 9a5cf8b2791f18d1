//! The Fox's silhouette beside two that share no code with ours, and its outline.

use std::{path::Path, process::Command};

use glam::{Mat4, Quat, Vec2, Vec3};
use gltf::animation::util::ReadOutputs;
use levelwright_formats::look::Pixels;
use serde_json::{Value, json};

use super::shot::{BLUE, CRISP, Shot, conformance};
use crate::fixture::{Folder, outside};

const FOX: &str = "Fox/glTF-Binary/Fox.glb";
const SIZE: [usize; 2] = [400, 300];
const EYE: Vec3 = Vec3::new(210.0, 110.0, 130.0);
const TARGET: Vec3 = Vec3::new(0.0, 35.0, -10.0);
const VIEW: &str = "--size 400x300 --eye 210,110,130 --target 0,35,-10 --fov 45";

fn silhouette(animation: &str, seconds: f32) -> Vec<bool> {
    let arguments = format!("{CRISP} {VIEW} --animation {animation} --time {seconds}");
    let shot = Shot::of(&Folder::new(), &conformance(FOX), &arguments);
    shot.pixels.rgba.iter().map(|&pixel| pixel != BLUE).collect()
}

/// The share of the pixels in either that are in both.
fn overlap(a: &[bool], b: &[bool]) -> f32 {
    let count =
        |is_in: fn(bool, bool) -> bool| a.iter().zip(b).filter(|(a, b)| is_in(**a, **b)).count();
    assert!(count(|a, _| a) > 5000);
    count(|a, b| a && b) as f32 / count(|a, b| a || b) as f32
}

/// The corners of its triangles, by the formulas of glTF's specification.
fn skinned(animation: &str, seconds: f32) -> Vec<Vec3> {
    let fox = gltf::Gltf::open(conformance(FOX)).unwrap();
    let data = |_: gltf::Buffer<'_>| fox.blob.as_deref();
    let mut locals = Vec::from_iter(fox.nodes().map(|node| node.transform().decomposed()));
    for channel in fox.animations().find(|it| it.name() == Some(animation)).unwrap().channels() {
        let (reader, local) = (channel.reader(data), &mut locals[channel.target().node().index()]);
        let times = Vec::from_iter(reader.read_inputs().unwrap());
        let key = times.iter().rposition(|&time| time <= seconds).unwrap();
        let share = (seconds - times[key]) / (times[key + 1] - times[key]);
        match reader.read_outputs().unwrap() {
            ReadOutputs::Translations(all) => {
                let all = Vec::from_iter(all.map(Vec3::from));
                local.0 = all[key].lerp(all[key + 1], share).into();
            }
            ReadOutputs::Rotations(all) => {
                let all = Vec::from_iter(all.into_f32().map(Quat::from_array));
                local.1 = all[key].slerp(all[key + 1], share).to_array();
            }
            _ => panic!("the Fox only moves and turns"),
        }
    }
    let parent =
        |&child: &usize| fox.nodes().position(|it| it.children().any(|it| it.index() == child));
    let placed = |node| {
        std::iter::successors(Some(node), parent).map(|at| locals[at]).fold(
            Mat4::IDENTITY,
            |below, (t, r, s)| {
                Mat4::from_scale_rotation_translation(s.into(), Quat::from_array(r), t.into())
                    * below
            },
        )
    };
    let skin = fox.skins().next().unwrap();
    let binds = skin.joints().zip(skin.reader(data).read_inverse_bind_matrices().unwrap());
    let joints = Vec::from_iter(
        binds.map(|(joint, bind)| placed(joint.index()) * Mat4::from_cols_array_2d(&bind)),
    );
    let primitive = fox.meshes().next().unwrap().primitives().next().unwrap();
    let reader = primitive.reader(data);
    let pulls =
        reader.read_joints(0).unwrap().into_u16().zip(reader.read_weights(0).unwrap().into_f32());
    let vertices =
        reader.read_positions().unwrap().zip(pulls).map(|(position, (which, weights))| {
            (0..4)
                .map(|at| {
                    joints[which[at] as usize].transform_point3(position.into()) * weights[at]
                })
                .sum()
        });
    vertices.collect()
}

fn rasterised(corners: &[Vec3]) -> Vec<bool> {
    let forward = (TARGET - EYE).normalize();
    let right = forward.cross(Vec3::Y).normalize();
    let (middle, focal_length) = (Vec2::new(200.0, 150.0), 200.0 / 22.5f32.to_radians().tan());
    let pixel = |at: Vec3| {
        let at = at - EYE;
        middle
            + Vec2::new(at.dot(right), at.dot(forward.cross(right))) * focal_length
                / at.dot(forward)
    };
    let mut covered = vec![false; SIZE[0] * SIZE[1]];
    for [a, b, c] in corners.as_chunks().0.iter().map(|face| face.map(pixel)) {
        let (low, high) = (a.min(b).min(c), a.max(b).max(c));
        for y in low.y as usize..=high.y as usize {
            for x in low.x as usize..=high.x as usize {
                let centre = Vec2::new(x as f32, y as f32) + 0.5;
                let is_within =
                    |(from, to): (Vec2, Vec2)| (to - from).perp_dot(centre - from) <= 0.0;
                covered[y * SIZE[0] + x] |= [(a, b), (b, c), (c, a)].into_iter().all(is_within);
            }
        }
    }
    covered
}

#[test]
#[ignore = "needs the corpus and a graphics adapter"]
fn the_silhouette_is_that_of_a_fox_skinned_here() {
    for (animation, seconds) in [("Run", 0.3), ("Walk", 0.51)] {
        let ours = silhouette(animation, seconds);
        let alike = overlap(&ours, &rasterised(&skinned(animation, seconds)));
        assert!(alike > 0.999, "{animation}: {alike}");
        assert!(overlap(&ours, &rasterised(&skinned(animation, seconds + 0.1))) < 0.9);
    }
}

#[test]
#[ignore = "needs the corpus, Blender and a graphics adapter"]
fn the_silhouette_is_that_of_blender() {
    const SCRIPT: &str = "
import sys, math, bpy
from mathutils import Vector
bpy.ops.wm.read_factory_settings(use_empty=True)
bpy.ops.import_scene.gltf(filepath=sys.argv[1], disable_bone_shape=True)
scene = bpy.context.scene
played = next(it for it in scene.objects if it.type == 'ARMATURE').animation_data
played.action = bpy.data.actions['Run']
played.action_slot = played.action.slots[0]
scene.frame_set(7, subframe=0.2)  # 0.3 s at 24 frames a second
eye, target = Vector((210, -130, 110)), Vector((0, 10, 35))
bpy.ops.object.camera_add(location=eye, rotation=(target - eye).to_track_quat('-Z', 'Y').to_euler())
scene.camera = bpy.context.object
scene.camera.data.angle = math.radians(45)
render = scene.render
render.engine, render.film_transparent, render.filepath = 'CYCLES', True, sys.argv[2]
render.resolution_x, render.resolution_y = 400, 300
scene.cycles.samples, scene.cycles.filter_width, scene.cycles.use_denoising = 1, 0.01, False
bpy.ops.render.render(write_still=True)
";
    let (folder, blender) =
        (Folder::new(), outside("LEVELWRIGHT_PEERS", "target/peers").join("bin/blender-python"));
    let done = Command::new(blender)
        .args(["-c", SCRIPT])
        .args([conformance(FOX), folder.path("fox.png")])
        .output()
        .unwrap();
    assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr));
    let theirs = Pixels::decode(&folder.read("fox.png")).unwrap().rgba;
    let alike = overlap(
        &silhouette("Run", 0.3),
        &Vec::from_iter(theirs.iter().map(|pixel| pixel[3] > 127)),
    );
    println!("{alike}");
    assert!(alike > 0.995, "{alike}");
}

#[test]
#[ignore = "needs the corpus and a graphics adapter"]
fn the_outline_is_a_closed_ring_near_and_far_and_mirrored() {
    let (folder, bytes) = (Folder::new(), std::fs::read(conformance(FOX)).unwrap());
    let mut glb = gltf::Glb::from_slice(&bytes).unwrap();
    let mut json: Value = serde_json::from_slice(&glb.json).unwrap();
    json["nodes"][0]["scale"] = json!([-1, 1, 1]);
    glb.json = json.to_string().into_bytes().into();
    folder.write("mirrored.glb", glb.to_vec().unwrap());
    for level in [&conformance(FOX), Path::new("mirrored.glb")] {
        for (eye, seconds) in [("210,110,130", 0.3), ("-420,185,270", 0.3), ("-150,60,-200", 0.8)] {
            let view = format!(
                "--size 640x480 --eye {eye} --target 0,35,-10 --fov 45 --animation Run --time {seconds}"
            );
            Shot::assert_ringed(&folder, level, &view, 4, 0.9);
        }
    }
}

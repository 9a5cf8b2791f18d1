//! Flags, configuration, findings and refusals.

use std::path::Path;

use glam::Vec3;
use levelwright_bench::{gltf::Pose, shapes::Shape};
use serde_json::json;

use super::shot::{BLACK, BLUE, CRISP, GREEN, RED, Shot, WHITE};
use crate::{
    corpus,
    fixture::{Folder, Level, Run},
};

/// Cubes 2 across: `Left` is red, and `Right`, two instances at y = 0 and 4, is green.
pub fn cubes() -> Level {
    let (mut level, cube) = (Level::default(), Shape::cuboid(-Vec3::ONE, Vec3::ONE));
    let [red, green] =
        [("Brick", [1.0, 0.0, 0.0]), ("Moss", [0.0, 1.0, 0.0])].map(|(name, color)| {
            let material = level.gltf.material(name, color, false);
            level.gltf.mesh("Cube", &[(&cube, material)])
        });
    level.gltf.node(Pose::at(Vec3::X * -4.0).node("Left", red));
    level.gltf.instances("Right", green, &[0.0, 4.0].map(|y| Pose::at(Vec3::new(4.0, y, 0.0))));
    level
}

#[test]
fn senseless_settings_are_refused_before_any_device_is_opened() {
    let folder = Folder::with(&cubes());
    for (arguments, words) in [
        ("", "--output"),
        ("-o level.glb", ".png"),
        ("-o a.png --size 0x9", "1280x720"),
        ("-o a.png --size 99999x99999", "too large"),
        ("-o a.png --background red", "ff8800"),
        ("-o a.png --eye 1,2", "3 numbers"),
        ("-o a.png --eye 1,2,3 --target 1,2,3", "same point"),
        ("-o a.png --fov 180", "180"),
        ("-o a.png --time nan", "finite"),
        ("-o a.png --camera 0 --fov 50", "own place and lens"),
    ] {
        folder.run(&format!("render level.glb {arguments}")).assert_fails(&[words]);
    }
    folder
        .configured("[[render.pass]]\ncul = 'front'")
        .run("render level.glb -o a.png")
        .assert_fails(&["levelwright.toml", "cul"]);
}

#[test]
fn a_picture_never_replaces_a_texture() {
    let mut level = cubes();
    level.gltf.push("images", json!({"uri": "bark%20A.png"}));
    let folder = Folder::with(&level);
    folder.write("bark A.png", "precious");
    Run::of(folder.command("render level.glb -o").arg("./bark A.png")).assert_fails(&["refers to"]);
    assert_eq!(folder.read("bark A.png"), b"precious");
}

#[test]
fn with_no_adapter_the_error_says_what_to_install_and_the_rest_works() {
    let folder = Folder::with(&cubes());
    let run = |arguments| Run::of(folder.command(arguments).env("WGPU_BACKEND", "gl"));
    run("render level.glb -o a.png").assert_fails(&["mesa-vulkan-drivers"]);
    assert!(!folder.path("a.png").exists());
    assert_eq!(run("check level.glb").status, 0);
}

#[test]
#[ignore = "needs a graphics adapter"]
fn the_outline_of_a_cube_is_a_closed_ring_near_and_far_and_mirrored() {
    for scale in [1, -1] {
        let mut level = Level::default();
        let node = level.add("Cube", &Shape::cuboid(-Vec3::ONE, Vec3::ONE), Vec3::ZERO);
        level.node(node)["scale"] = json!([scale, 1, 1]);
        let folder = Folder::with(&level);
        for eye in ["0,0,7", "4,3,5", "-12,9,15", "5,0,5"] {
            let view = format!("--size 400x400 --eye {eye}");
            Shot::assert_ringed(&folder, Path::new("level.glb"), &view, 6, 0.95);
        }
    }
}

#[test]
#[ignore = "needs a graphics adapter"]
fn passes_come_from_the_configuration_and_flags_win() {
    let folder = Folder::with(&cubes()).configured(
        r#"
        [render]
        background = "ffffff"
        size = "10x10"

        [[render.pass]]
        name = "ink"
        objects = ["Right"]
        outline = 0.5
        units = "world"
        color = "ffffff"

        [[render.pass]]
        objects = ["Left"]
        shader = "fn shade(s: Surface) -> vec4f { return vec4f(s.color.rgb * step(s.position.y, 0), 1); }"

        [[render.pass]]
        material = "Moss"
        enabled = false
        "#,
    );
    let shot = Shot::front(&folder, "");
    assert_eq!([WHITE, GREEN, RED, BLACK].map(|it| shot.count(it)), [1000, 800, 200, 200]);
    assert_eq!(shot.report["materials"], json!(["Brick", "Moss", "ink"]));
    assert_eq!(Shot::front(&folder, "--outline 0").count(WHITE), 0);
    let hidden = Shot::front(&folder, "--hide moss --highlight Brick");
    assert_eq!((hidden.count(BLUE), hidden.count(RED)), (200 * 200 - 400, 0));
}

#[test]
#[ignore = "needs a graphics adapter"]
fn what_the_level_lacks_is_named() {
    let folder = Folder::with(&cubes());
    for (arguments, words) in [
        ("--animation Run", "no animation \"Run\""),
        ("--camera Main", "no camera"),
        ("--scene 1", "no scene 1"),
        ("--frame Middle", "Middle"),
        ("--hide Bark", "Bark"),
        ("--outline=-1", "negative"),
    ] {
        folder.run(&format!("render level.glb -o a.png {arguments}")).assert_fails(&[words]);
    }
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_framed_view_can_be_asked_for_again_and_picked_in() {
    let (folder, level) = (Folder::with(&cubes()), Path::new("level.glb"));
    let framed = Shot::of(&folder, level, &format!("{CRISP} --size 200x200 --frame Right"));
    let camera = &framed.report["camera"];
    let [eye, target] =
        ["eye", "target"].map(|key| camera[key].to_string().replace(['[', ']'], ""));
    let again =
        Shot::of(&folder, level, &format!("{CRISP} --size 200x200 --eye {eye} --target {target}"));
    assert!(again.pixels == framed.pixels && framed.count(GREEN) > 5000);
    let picks =
        Shot::front(&folder, "--pick 60,100 --pick 140,60 --pick 100,100").report["picks"].take();
    let (left, right) = (
        json!({"id": "0", "path": "Left", "instance": null}),
        json!({"id": "1:1", "path": "Right", "instance": 1}),
    );
    assert_eq!(picks, json!([left, right, null]));
}

#[test]
#[ignore = "needs a graphics adapter"]
fn findings_are_outlined_by_rule_and_pointed_at() {
    let mut level = Level::flat();
    level.pines("Pine", &[[-5.0, 3.0, 0.0], [0.0, 0.0, 0.0], [40.0, 1.0, 0.0]]);
    level.pine("Fir", [5.0, -4.0, 0.0]);
    let shot = Shot::front(&Folder::with(&level), "--findings");
    let expected = json!([
        {"rule": "foliage/floating", "color": "ff1e1e", "count": 2},
        {"rule": "foliage/buried", "color": "1e50ff", "count": 1},
    ]);
    assert_eq!(shot.report["legend"], expected);
    let columns_of = |color| {
        let places = (0..200 * 200).filter(|&at| shot.pixels.rgba[at] == color);
        Vec::from_iter(std::collections::BTreeSet::from_iter(places.map(|at| (at % 200 + 25) / 50)))
    };
    // In quarters of the width: the floating pine, the arrow on the right edge, and the buried fir.
    assert_eq!(
        (columns_of([0xff, 0x1e, 0x1e, 255]), columns_of([0x1e, 0x50, 0xff, 255])),
        (vec![1, 4], vec![3])
    );
}

#[test]
#[ignore = "needs the corpus and a graphics adapter"]
fn every_corpus_level_is_framed_with_nothing_left_out() {
    for (level, ..) in corpus::LEVELS {
        let shot = Shot::of(
            &Folder::new(),
            &corpus::path(level),
            &format!("{CRISP} --size 160x100 --outline 1"),
        );
        assert_eq!(shot.warnings(), [""; 0], "{level}");
        assert!(shot.count(BLUE) < 14_500, "{level} is a speck");
        // Its plain is a backdrop, which runs out of the picture.
        if !level.starts_with("truck-town") {
            let mut border =
                (0..160).flat_map(|x| [[x, 0], [x, 99], [0, x.min(99)], [159, x.min(99)]]);
            assert!(border.all(|at| shot.pixel(at) == BLUE), "{level} is cut off");
        }
    }
}

//! Maps through `levelwright render`.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::json;

use crate::{
    client::Client,
    corpus::{map, maps},
    fixture::{Folder, Run},
    products::{image, write_plain},
    with_map,
};

#[test]
#[ignore = "needs a graphics adapter"]
fn the_picture_from_above_is_the_baked_one() {
    let folder = Folder::new();
    folder.report("terrain new -o a.lwmap --size 12x8");
    folder.report("terrain paint a.lwmap --texture Lgrs --at -200,100 --radius 2 --in-place");
    folder.report("terrain paint a.lwmap --texture Lrok --at -500,-300 --to 400,200 --in-place");
    write_plain(&folder, "art/Lrok.tiling.png", [4, 4], [0, 0, 200, 255]);
    folder.report("terrain bake a.lwmap -o out --tileset art --cell 16");
    let view = "--size 192x128 --eye 0,0,900 --target 0,0,0 --ortho-width 1536 --unlit";
    let report = folder.report(&format!("render a.lwmap -o a.png --tileset art --cell 16 {view}"));
    let [warning] = &report["warnings"].as_array().unwrap()[..] else { panic!("{report}") };
    assert!(warning.as_str().unwrap().contains("of Ldrt, Ldro, Ldrg, Lgrs, Lgrd, so"));
    let [drawn, baked] = ["a.png", "out/colour.png"].map(|name| image(&folder, name));
    let parts = drawn.pixels().as_flattened().iter().zip(baked.pixels().as_flattened());
    assert!(parts.map(|(a, b)| a.abs_diff(*b)).max() <= Some(4));
    assert!(drawn.pixels().contains(&[0, 0, 200, 255]));
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_served_picture_shows_a_stroke_and_its_undoing() {
    let folder = with_map();
    let mut client = Client::start(&folder);
    let world = client.open("a.lwmap");
    let view = json!({"size": "32x32", "eye": [512, 512, 900], "target": [512, 512, 0], "orthoWidth": 1024, "encoding": "rgba", "cell": 8});
    let picture = |client: &mut Client| {
        let answer = client.call("world/render", world.with(view.clone()));
        BASE64_STANDARD.decode(answer["image"].as_str().unwrap()).unwrap()
    };
    let before = picture(&mut client);
    client.call("terrain/paint", world.with(json!({"texture": "grass", "at": [512, 512]})));
    let (after, middle) = (picture(&mut client), 4 * (16 * 32 + 16));
    assert!(
        before[middle] > before[middle + 1] && after[middle] < after[middle + 1],
        "brown turns green"
    );
    client.call("world/undo", world.alone());
    assert!(picture(&mut client) == before);
}

#[test]
#[ignore = "needs the corpus and a graphics adapter"]
fn every_real_map_fills_its_picture() {
    let folder = Folder::new();
    for map in maps().into_iter().chain([map("ponds/map.w3x")]) {
        let run = Run::of(
            folder
                .command("render -o a.png --size 160x90 --cell 8 --background 00000000")
                .arg(&map),
        );
        assert_eq!(run.status, 0, "{}", run.errors);
        let picture = image(&folder, "a.png");
        let covered = picture.pixels().iter().filter(|pixel| pixel[3] == 255).count();
        let is_cut = (0..90).any(|y| picture.get(0, y)[3].max(picture.get(159, y)[3]) > 0);
        assert!(covered > 160 * 90 / 8 && !is_cut, "{covered} pixels of {map:?}");
    }
}

#[test]
#[ignore = "needs a graphics adapter"]
fn terrain_can_be_picked_and_a_view_from_above_can_be_turned() {
    let folder = with_map();
    let from = |around: u32| {
        let view =
            format!("--orbit {around},90 --size 64x64 --fov 0 --cell 8 --pick 32,32 --pick 0,0");
        let report = folder.report(&format!("render a.lwmap -o a.png {view}"));
        assert_eq!(
            [&report["picks"][0]["path"], &report["picks"][1]],
            [&json!("Terrain"), &json!(null)]
        );
        image(&folder, "a.png")
    };
    let (north, east) = (from(0), from(90));
    let is_near = |a: [u8; 4], b: [u8; 4]| a.iter().zip(b).all(|(a, b)| a.abs_diff(b) <= 8);
    assert!(
        is_near(north.get(57, 57), east.get(6, 57))
            && !is_near(north.get(57, 57), east.get(57, 57))
    );
}

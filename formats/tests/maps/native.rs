use std::fs;

use levelwright_formats::{Export, Files};
use levelwright_terrain::{Action, Layout, Settings, Terrain};

use crate::fixture::*;

/// Version 1, which every later version must still read.
const MAP: &str = "levelwright-map 1\ntiles 4 3\norigin -2 0.5\ntile-size 1\nmetres-per-unit 1\nbudget 2\nborder locked\n\
    seed 9\npalette dirt\npalette tall grass\ntexture 1: 0 1*2\nheight 3: -512 0*3 7\n\
    doodad 0 1.5 0 0.25 1 1 2 seated old oak\n";

#[test]
fn a_stroke_changes_one_line_and_keeps_the_files_style() {
    let root = tempfile::tempdir().unwrap();
    let path = root.path().join("a.lwmap");
    for style in [
        |text: &str| text.to_owned(),
        |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n")),
    ] {
        fs::write(&path, style(MAP)).unwrap();
        let (mut world, files) = open(&path);
        assert_eq!(terrain(&world).height_at([-2.0, 3.5].into()), -1.0);
        assert_eq!(terrain(&world).settings().textures, ["dirt", "tall grass"]);
        edit(&mut world, &files, |world| stroke(world, 3.0, 1.0, Action::paint(1)));
        files.save(&world, std::slice::from_ref(&path)).unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), style(&MAP.replace("1*2", "1*3")));
    }
}

#[test]
fn a_warcraft_map_survives_the_trip_through_our_own() {
    let root = tempfile::tempdir().unwrap();
    let (world, files) = open(&folder(root.path()));
    let (own, back) = (root.path().join("a.lwmap"), root.path().join("b.w3e"));
    fs::write(&own, files.converted(&world, TERRAIN, Export::Native).unwrap()).unwrap();
    let (converted, files) = open(&own);
    assert!(
        converted
            .placed()
            .map(|id| converted.object(id))
            .eq(world.placed().map(|id| world.object(id)))
    );
    fs::write(&back, files.converted(&converted, TERRAIN, Export::Warcraft).unwrap()).unwrap();
    assert_eq!(terrain(&open(&back).0), terrain(&world));
}

#[test]
fn the_largest_blank_map_is_a_few_lines() {
    let terrain = Terrain::new(Layout::centred(4096, 4096), Settings::new(["Ldrt"])).unwrap();
    assert!(Export::Native.map(&terrain, 1.0).unwrap().len() < 200);
    assert!(Export::Warcraft.map(&terrain, 1.0).is_err());
}

#[test]
fn mistakes_are_named_with_their_line() {
    let root = tempfile::tempdir().unwrap();
    let path = root.path().join("a.lwmap");
    let error = |text: &str| {
        fs::write(&path, text).unwrap();
        Files::open(std::slice::from_ref(&path)).err().map(|error| error.to_string())
    };
    for (old, new, message) in [
        ("map 1", "map 2", "line 1: only version 1"),
        ("tiles 4 3", "tiles 5000 3", "from 1 to 4096 tiles"),
        ("seed 9\n", "", "no `seed` line"),
        ("1*2", "1*5", "line 11: a row has only 5 corners"),
        ("1*2", "64", "64 is not within 0..=63"),
        ("1*2", "1 2", "would meet in the tiles 1,0 1,1"),
        ("height 3", "height 4", "the last row is 3"),
        ("height 3: -512", "texture 1: 0", "row 1 is given twice"),
        ("height", "<<<<<<< HEAD\nheight", "line 12: no line of a map begins with <<<<<<<"),
        ("0.25", "NaN", "not finite"),
    ] {
        let error = error(&MAP.replace(old, new)).unwrap();
        assert!(error.contains(message), "{error}");
    }
    let header = MAP.find("palette dirt").unwrap();
    for end in 0..MAP.len() {
        assert!(error(&MAP[..end]).is_some() || end > header);
    }
}

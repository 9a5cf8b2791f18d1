//! Real maps.

use std::{
    collections::HashMap,
    env, fs,
    path::{Path, PathBuf},
};

use levelwright_formats::{Export, Files, WriteError};
use levelwright_terrain::{Action, Corner};
use levelwright_world::Classes;

use crate::fixture::*;

fn corpus() -> PathBuf {
    let default = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/corpus");
    env::var_os("LEVELWRIGHT_CORPUS").map_or_else(default, Into::into).join("war3")
}

/// Each map's folder, and its row of expected.tsv.
fn maps() -> Vec<(PathBuf, HashMap<String, String>)> {
    let table = fs::read_to_string(corpus().join("expected.tsv")).unwrap();
    let mut rows = table.lines().map(|line| line.split('\t').map(String::from));
    let head = rows.next().unwrap();
    let rows = rows.map(|row| head.clone().zip(row).collect::<HashMap<_, _>>());
    let maps: Vec<_> = rows.map(|row| (corpus().join(&row["map"]), row)).collect();
    assert!(maps.len() >= 14);
    maps
}

fn archives() -> Vec<PathBuf> {
    let all =
        maps().into_iter().flat_map(|(map, _)| ["map.w3x", "map.w3m"].map(|name| map.join(name)));
    let all: Vec<_> = all.filter(|path| path.exists()).collect();
    assert!(all.len() >= 4);
    all
}

#[test]
#[ignore = "needs the corpus"]
fn the_figures_are_reproduced() {
    for (map, row) in maps() {
        let (world, _) = open(&map);
        let (terrain, layout) = (terrain(&world), terrain(&world).layout());
        let expect = |column: &str, found: f64| {
            assert_eq!(row[column].parse(), Ok(found), "{column} of {map:?}")
        };
        let corners = || terrain.corners().spots().map(|spot| terrain.corner(spot));
        expect("corners_x", (layout.tiles[0] + 1).into());
        expect("corners_y", (layout.tiles[1] + 1).into());
        expect("offset_x", layout.origin.x);
        expect("offset_y", layout.origin.y);
        assert_eq!(terrain.settings().textures.join(","), row["ground_ids"]);
        (1..)
            .zip(terrain.tiles_by_layers())
            .for_each(|(layers, count)| expect(&format!("tiles_{layers}"), count as f64));
        let variations = (0..18).map(|wanted| {
            corners().filter(|corner| corner.variation == wanted).count().to_string()
        });
        assert_eq!(variations.collect::<Vec<_>>().join(","), row["variation_0_to_17"]);
        let heights = || corners().map(|corner| f64::from(corner.elevation()) * layout.step());
        expect("z_min", heights().fold(f64::MAX, f64::min));
        expect("z_max", heights().fold(f64::MIN, f64::max));
        let flags = [Corner::RAMP, Corner::BLIGHT, Corner::WATER, Corner::BOUNDARY, Corner::EDGE];
        for (column, flag) in ["ramp", "blight", "water", "boundary", "edge"].into_iter().zip(flags)
        {
            expect(column, corners().filter(|corner| corner.has(flag)).count() as f64);
        }
        let mut doodads = Vec::new();
        for object in
            world.placed().filter_map(|id| world.object(id)).filter(|object| object.is_doodad())
        {
            let (all, is_fixed) = (
                object.instances.as_ref().unwrap(),
                object.class.as_deref() == Some(Classes::FIXED_DOODAD),
            );
            let places = all.present().map(|slot| all.get(slot).translation.as_dvec3());
            doodads.extend(
                places.map(|at| (is_fixed, (at.z - terrain.height_at(at.truncate())).abs() <= 5.0)),
            );
        }
        expect("doodads", doodads.len() as f64);
        expect("fixed_z", doodads.iter().filter(|(is_fixed, _)| *is_fixed).count() as f64);
        expect("within_5", doodads.iter().filter(|(_, is_near)| *is_near).count() as f64);
        expect(
            "free_within_5",
            doodads.iter().filter(|&&doodad| doodad == (false, true)).count() as f64,
        );
    }
}

#[test]
#[ignore = "needs the corpus"]
fn every_map_saves_back_byte_for_byte_and_survives_our_own_format() {
    for (map, _) in maps() {
        let root = tempfile::tempdir().unwrap();
        let (world, files) = open(&map);
        let (copy, own) = (root.path().join("copy"), root.path().join("own.lwmap"));
        files.save(&world, std::slice::from_ref(&copy)).unwrap();
        for name in ["war3map.w3e", "war3map.doo"] {
            assert!(
                fs::read(copy.join(name)).unwrap() == fs::read(map.join(name)).unwrap(),
                "{name} of {map:?}"
            );
        }
        fs::write(&own, files.converted(&world, TERRAIN, Export::Native).unwrap()).unwrap();
        let (converted, files) = open(&own);
        assert_eq!(terrain(&converted), terrain(&world));
        assert!(
            converted
                .placed()
                .map(|id| converted.object(id))
                .eq(world.placed().map(|id| world.object(id)))
        );
        // Written afresh, every corner has the bytes that it came with.
        let (fresh, old) = (
            files.converted(&converted, TERRAIN, Export::Warcraft).unwrap(),
            fs::read(map.join("war3map.w3e")).unwrap(),
        );
        let corners = 7 * terrain(&world).corners().spots().count();
        assert!(fresh.ends_with(&old[old.len() - corners..]), "{map:?}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn archives_open_with_or_without_their_header_and_edits_go_to_a_folder() {
    for archive in archives() {
        let (bytes, loose) = (fs::read(&archive).unwrap(), archive.parent().unwrap());
        let mut header = b"HM3W\0\0\0\0A map\0".to_vec();
        header.resize(512, 0);
        for bytes in [[header, bytes.clone()].concat(), bytes] {
            let root = tempfile::tempdir().unwrap();
            let [path, copy, out] =
                ["MAP.W3X", "copy.w3x", "out.w3x"].map(|name| root.path().join(name));
            fs::write(&path, &bytes).unwrap();
            let (mut world, files) = open(&path);
            assert_eq!(terrain(&world), terrain(&open(loose).0));
            files.save(&world, std::slice::from_ref(&copy)).unwrap();
            assert!(fs::read(&copy).unwrap() == bytes);

            edit(&mut world, &files, |world| {
                stroke(world, 9.0, 9.0, Action::Raise { amount: 8.0, softness: 0.0 })
            });
            assert!(matches!(
                files.save(&world, std::slice::from_ref(&path)),
                Err(WriteError::Unsupported { .. })
            ));
            files.save(&world, std::slice::from_ref(&out)).unwrap();
            assert_eq!(terrain(&open(&out).0), terrain(&world));
            assert!(
                fs::read(out.join("war3map.doo")).unwrap()
                    == fs::read(loose.join("war3map.doo")).unwrap()
            );
            assert!(["war3map.w3i", "war3map.wpm"].iter().all(|name| out.join(name).is_file()));
            assert!(fs::read(&path).unwrap() == bytes);
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn a_damaged_archive_is_an_error_or_a_map() {
    let root = tempfile::tempdir().unwrap();
    let (path, whole) =
        (root.path().join("map.w3m"), fs::read(corpus().join("blank-32x32/map.w3m")).unwrap());
    let mut errors = 0;
    for at in (0..64).chain((64..whole.len()).step_by(97)) {
        let mut damaged = whole.clone();
        damaged[at] ^= 0xFF;
        for bytes in [&damaged, &whole[..at]] {
            fs::write(&path, bytes).unwrap();
            errors += usize::from(Files::open(std::slice::from_ref(&path)).is_err());
        }
    }
    assert!(errors > 200);
}

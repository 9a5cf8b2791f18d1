use std::{fs, path::Path, sync::Arc};

use glam::{DVec2, Quat, Vec3};
use levelwright_formats::{Files, OpenOptions, ReadError, WriteError};
use levelwright_terrain::{Action, Patch, Settings};
use levelwright_world::{Edit, Instance, ObjectId, Target, Transform, World};

use crate::fixture::*;

const TREES: ObjectId = ObjectId(1);

fn tree(world: &World, slot: u32) -> Instance {
    world.object(TREES).unwrap().instances.as_ref().unwrap().get(slot)
}

fn lifted(world: &World) -> Edit {
    let old = tree(world, 1);
    Edit::SetInstance(TREES, 1, Instance { translation: old.translation + Vec3::Z, ..old })
}

fn save(world: &World, files: &Files, to: &Path) -> Result<usize, WriteError> {
    files.save(world, &[to.into()]).map(|written| written.len())
}

#[test]
fn a_stroke_changes_only_its_own_bits() {
    let root = tempfile::tempdir().unwrap();
    let path = root.path().join("a.w3e");
    for (version, record) in [(11, 7), (12, 8)] {
        fs::write(&path, w3e(version)).unwrap();
        let (mut world, files) = open(&path);
        assert_eq!(terrain(&world).height_at(DVec2::new(-64.0, 64.0)), 9.0);
        let undo = [
            edit(&mut world, &files, |world| stroke(world, 2.0, 1.0, Action::paint(2))),
            edit(&mut world, &files, |world| {
                stroke(world, 0.0, 4.0, Action::Raise { amount: 1.0, softness: 0.0 })
            }),
        ];
        assert!(!files.is_saved(&world));
        save(&world, &files, &path).unwrap();
        assert!(files.is_saved(&world));
        let expected = [W3E_HEADER + 7 * record + 4, W3E_HEADER + 20 * record];
        assert_eq!(differing(&w3e(version), &fs::read(&path).unwrap()), expected);
        assert_eq!(terrain(&open(&path).0), terrain(&world));
        undo.into_iter().for_each(|undo| _ = world.apply(undo));
        save(&world, &files, &path).unwrap();
        assert_eq!(fs::read(&path).unwrap(), w3e(version));
    }
}

#[test]
fn doodads_are_moved_removed_and_added_in_every_version() {
    let root = tempfile::tempdir().unwrap();
    let map = folder(root.path());
    let path = map.join("war3map.doo");
    for (version, has_skins) in [(7, false), (8, false), (8, true)] {
        fs::write(&path, doo(version, has_skins)).unwrap();
        let (mut world, files) = open(&path);
        edit(&mut world, &files, lifted);
        assert_eq!(
            files.save(&world, std::slice::from_ref(&path)).unwrap(),
            std::slice::from_ref(&path)
        );
        assert_eq!(differing(&doo(version, has_skins), &fs::read(&path).unwrap()).len(), 1);

        let new =
            Instance { rotation: Quat::from_rotation_z(2.0).to_array(), ..Instance::IDENTITY };
        edit(&mut world, &files, |_| {
            Edit::SetPresent(Target { object: TREES, slot: Some(0) }, false)
        });
        edit(&mut world, &files, |_| Edit::AddInstance(TREES, new));
        save(&world, &files, &map).unwrap();
        let (again, _) = open(&map);
        assert_eq!([tree(&again, 0), tree(&again, 1)], [tree(&world, 1), new]);
        let bytes = fs::read(&path).unwrap();
        assert_eq!(bytes[bytes.len() - 28..][..4], 10u32.to_le_bytes(), "the next editor id");
        assert!(!bytes.windows(4).any(|id| id == b"ratf"));
    }
}

#[test]
fn a_folder_is_copied_whole_whatever_the_case_of_its_names() {
    let root = tempfile::tempdir().unwrap();
    let map = folder(root.path());
    fs::rename(map.join("war3map.w3e"), map.join("WAR3MAP.W3E")).unwrap();
    fs::rename(map.join("war3map.doo"), map.join("War3Map.DOO")).unwrap();
    let (mut world, files) = open(&map);
    let copy = map.join("copy.w3x");
    assert_eq!(save(&world, &files, &copy).unwrap(), 3);
    assert_eq!(fs::read(copy.join("scripts/war3map.j")).unwrap(), b"main");
    assert_eq!(fs::read(copy.join("war3map.doo")).unwrap(), doo(8, true));
    edit(&mut world, &files, lifted);
    assert_eq!(files.save(&world, std::slice::from_ref(&map)).unwrap(), [map.join("War3Map.DOO")]);
}

#[test]
fn a_map_is_not_mixed_into_the_folder_of_another() {
    let root = tempfile::tempdir().unwrap();
    let ((world, files), other) = (open(&folder(root.path())), root.path().join("other"));
    fs::create_dir(&other).unwrap();
    fs::write(other.join("war3map.w3u"), "units").unwrap();
    assert!(save(&world, &files, &other).unwrap_err().to_string().contains("war3map.w3u"));
    assert!(!other.join("war3map.w3e").exists());
}

#[test]
fn nobody_elses_doodads_are_overwritten() {
    let root = tempfile::tempdir().unwrap();
    let map = folder(root.path());
    let (mut world, files) = open(&map.join("war3map.w3e"));
    edit(&mut world, &files, lifted);
    fs::write(root.path().join("stray.doo"), "mine").unwrap();
    for name in [root.path().join("stray.w3e"), map.join("war3map.bak")] {
        assert!(matches!(save(&world, &files, &name), Err(WriteError::Protected { .. })));
        assert!(!name.exists());
    }
    assert!(!files.is_stale());
    fs::write(map.join("war3map.doo"), doo(7, false)).unwrap();
    assert!(files.is_stale());
    assert!(matches!(save(&world, &files, &map), Err(WriteError::ChangedOnDisk(_))));
}

#[test]
fn what_the_files_cannot_hold_is_refused_before_and_at_saving() {
    let root = tempfile::tempdir().unwrap();
    let map = folder(root.path());
    let (world, files) = open(&map);
    let own = terrain(&world).settings();
    let with = |settings| {
        Edit::Terrain(
            TERRAIN,
            Arc::new(Patch { corners: vec![], settings: Some(Arc::new(settings)) }),
        )
    };
    let palette =
        |ids: Vec<&str>| with(Settings { textures: Settings::new(ids).textures, ..own.clone() });
    for refused in [
        with(Settings { budget: 2, ..own.clone() }),
        palette(vec!["grass"]),
        palette(vec!["Lgrs"; 17]),
        stroke(&world, 1.0, 1.0, Action::Raise { amount: 2048.0, softness: 0.0 }),
        Edit::SetInstance(
            TREES,
            0,
            Instance { rotation: Quat::from_rotation_x(0.1).to_array(), ..Instance::IDENTITY },
        ),
        Edit::SetTransform(TERRAIN, Transform::at(glam::DVec3::X)),
        Edit::SetPresent(TERRAIN.into(), false),
        Edit::SetRecordId(TREES, Some("trees".into())),
    ] {
        assert!(files.refusal(&world, &refused).is_some(), "{refused:?}");
        let mut forced = world.clone();
        forced.apply(refused).unwrap();
        assert!(matches!(save(&forced, &files, &map), Err(WriteError::Refused { .. })));
    }
    let mut world = world.clone();
    edit(&mut world, &files, |_| palette(vec!["Ldrt", "Lgrs", "Lrok", "Wsnw"]));
    edit(&mut world, &files, |world| stroke(world, 1.0, 1.0, Action::paint(3)));
    save(&world, &files, &map).unwrap();
    assert_eq!(terrain(&open(&map).0), terrain(&world));
}

#[test]
fn every_cut_is_an_error_and_no_damage_is_a_panic() {
    let root = tempfile::tempdir().unwrap();
    let map = folder(root.path());
    for (name, whole) in [("war3map.w3e", w3e(12)), ("war3map.doo", doo(8, true))] {
        for at in 0..whole.len() {
            fs::write(map.join(name), &whole[..at]).unwrap();
            assert!(Files::open(std::slice::from_ref(&map)).is_err(), "{at} bytes of {name}");
            let mut damaged = whole.clone();
            damaged[at] = 0xFF;
            fs::write(map.join(name), &damaged).unwrap();
            if let Ok((world, files)) = Files::open(std::slice::from_ref(&map)) {
                assert_eq!(save(&world, &files, &map).unwrap(), 0, "byte {at} of {name}");
            }
        }
        fs::write(map.join(name), whole).unwrap();
    }
}

#[test]
fn formats_do_not_mix_and_confinement_holds() {
    let root = tempfile::tempdir().unwrap();
    let (map, other) = (folder(root.path()), root.path().join("a.gltf"));
    fs::write(&other, r#"{"asset":{"version":"2.0"}}"#).unwrap();
    assert!(matches!(Files::open(&[map.clone(), other]), Err(ReadError::Mixed { .. })));
    assert!(matches!(
        Files::open(&[map.clone(), map.join("war3map.w3e")]),
        Err(ReadError::Twice { .. })
    ));
    let options = OpenOptions { confined_to: Some(vec![map.clone()]), ..OpenOptions::default() };
    let (world, files) = Files::open_with(&[map], &options).unwrap();
    assert!(matches!(save(&world, &files, &root.path().join("out")), Err(WriteError::Outside(_))));
}

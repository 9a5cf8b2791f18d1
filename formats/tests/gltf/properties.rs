use std::{fs, sync::Arc};

use glam::Vec3;

use levelwright_formats::Files;
use levelwright_formats::strategies;
use levelwright_world::{
    Class, Edit, Flags, Instance, Instances, LevelId, MeshId, Object, ObjectId, Place, Sculpt,
};
use proptest::{
    prelude::*,
    sample::{Index, select},
    test_runner::RngSeed,
};
use tempfile::TempDir;

use crate::{cooking::cook, editor::*, fixture::*};

pub const KINDS_OF_EDIT: u8 = 16;

fn config(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(1);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

/// An edit of the given kind to object `id`, if it can take one. `other` picks the slot or place.
pub fn edit(editor: &Editor, kind: u8, id: u32, other: u32, number: f32) -> Option<Edit> {
    let slots = editor.object(id).instances.as_ref().map(|instances| instances.slots());
    let slot = slots.and_then(|slots| other.checked_rem(slots));
    let root = root_of(other % editor.paths.len() as u32);
    let parent = Place::Child(ObjectId(other % editor.world.next_object_id().0));
    let mesh = other.checked_rem(editor.world.mesh_count() as u32).map(MeshId);
    Some(match kind {
        0 => editor.raise(id, number),
        1 => editor.raise_instance(id, slot?, number),
        2 => seat(id, slot, number.into()),
        3 => Edit::SetRecordId(ObjectId(id), Some(number.to_string().into())),
        4 => remove(id, Some(slot?)),
        5 => remove(id, None),
        6 => editor.send(id, root),
        7 => editor.send(id, parent),
        8 => editor.split(id, &[slot?, 0], root),
        9 => editor.split(id, &[slot?], parent),
        10 => Edit::AddInstance(
            ObjectId(id),
            Instance { translation: Vec3::splat(number), ..Instance::IDENTITY },
        ),
        11 => {
            let vertices = vec![(other % 3, Vec3::new(number, 1.0, 2.0))];
            Edit::Sculpt(Box::new(Sculpt { mesh: editor.object(id).mesh?, vertices }))
        }
        12 => Edit::SetProperties(
            ObjectId(id),
            Some("Tree".into()),
            [("age".into(), number.into())].into(),
        ),
        13 => add(Object { flags: Flags::EDITOR_ONLY, ..Object::new("Notes", parent) }),
        14 => add(Object {
            mesh,
            flags: Flags::HIDDEN,
            ..Object::new("Prop", Place::Child(ObjectId(id)))
        }),
        _ => {
            let scales = vec![Vec3::splat(number); 3].into();
            let instances = Some(Arc::new(Instances::new(3, None, None, Some(&scales))));
            add(Object { mesh: Some(mesh?), instances, ..Object::new("Ferns", root) })
        }
    })
}

/// Opens damaged bytes and, if they are taken, edits and saves them.
pub fn survive(bytes: &[u8]) {
    let folder = TempDir::new().unwrap();
    let paths = vec![folder.path().join("a"), Gltf::new().write(folder.path(), "b", Form::Glb)];
    fs::write(&paths[0], bytes).unwrap();
    let Ok((world, files)) = Files::open(&paths) else { return };
    let mut editor = Editor { folder, paths, world, files };
    for kind in [0, 1, 2, 10, 11, 8, 4, 13, 14, 6] {
        for id in 0..editor.world.next_object_id().0 {
            edit(&editor, kind, id, 1, 0.5).and_then(|edit| editor.attempt(edit));
        }
    }
    let cooked = ["c", "d"].map(|name| editor.folder.path().join(name));
    if editor.files.cook(&editor.world, &cooked).is_ok() {
        Files::open(&cooked).unwrap_or_else(|error| panic!("{error}"));
    }
    if editor.files.save(&editor.world, &editor.paths).is_ok() {
        Files::open(&editor.paths).unwrap_or_else(|error| panic!("{error}"));
    }
}

/// Also checks that text edits would give the same bytes.
fn save_in_place(editor: &Editor) -> Vec<Vec<u8>> {
    let Editor { files, world, .. } = editor;
    let edits = files.stage_text_edits(world).unwrap();
    editor.save_to(&editor.paths);
    assert!(files.is_saved(world) && !files.is_stale());
    let contents = editor.contents();
    for (level, edits) in edits.into_iter().flatten() {
        assert!(edits.is_sorted_by(|(a, _), (b, _)| a.end <= b.start));
        let mut text = files.text(level).unwrap().to_owned();
        edits.into_iter().rev().for_each(|(range, new)| text.replace_range(range, &new));
        assert_eq!(text.as_bytes(), contents[level.0 as usize]);
    }
    contents
}

proptest! {
    #![proptest_config(config(128))]

    #[test]
    fn saves_hold_the_world_and_undo_gives_the_bytes_back(
        forms in [select(&FORMS[..]), select(&FORMS[..])],
        steps in prop::collection::vec((0..KINDS_OF_EDIT, any::<Index>(), any::<u32>(), -99.0_f32..99.0, prop::bool::weighted(0.3)), 1..24),
    ) {
        let gltf = Gltf::meadow();
        let mut editor = Editor::of(&forms.map(|form| (&gltf, form)));
        editor.add_mesh("Moss");
        let tree = Class { name: "Tree".into(), parent: Some("Mesh".into()), defaults: Default::default() };
        editor.world.declare_class(tree).unwrap();
        let mut undo = Vec::new();
        let mut saved = Some(editor.contents());
        for (kind, id, other, number, saves) in steps {
            let id = id.index(editor.world.next_object_id().0 as usize) as u32;
            if let Some(inverse) = edit(&editor, kind, id, other, number).and_then(|edit| editor.attempt(edit)) {
                undo.push((inverse, saved.take()));
            }
            if saves {
                saved = Some(save_in_place(&editor));
            }
        }
        for (a, b) in editor.save_into("a").into_iter().zip(editor.save_into("b")) {
            prop_assert!(fs::read(a).unwrap() == fs::read(b).unwrap());
        }
        cook(&editor).unwrap();
        let (last, mut redo) = (save_in_place(&editor), Vec::new());
        for (edit, earlier) in undo.into_iter().rev() {
            redo.push(editor.world.apply(edit).unwrap().inverse);
            prop_assert!(earlier.is_none_or(|earlier| save_in_place(&editor) == earlier));
        }
        prop_assert!((0..2).all(|level| !editor.files.is_changed(&editor.world, LevelId(level))));
        for edit in redo.into_iter().rev() {
            editor.world.apply(edit).unwrap();
        }
        prop_assert!(save_in_place(&editor) == last);
    }

    #[test]
    fn what_an_edit_does_not_touch_keeps_its_bytes(node in 2..4_u32, height in 7.0_f32..1e6) {
        let mut editor = Editor::of(&[(&Gltf::meadow(), Form::Embedded)]);
        let before = fs::read_to_string(&editor.paths[0]).unwrap();
        editor.apply(editor.raise(node, height));
        editor.commit();
        let after = fs::read_to_string(&editor.paths[0]).unwrap();
        prop_assert_eq!(before.lines().count(), after.lines().count());
        prop_assert_eq!(before.lines().zip(after.lines()).filter(|(a, b)| a != b).count(), 1);
    }
}

proptest! {
    #![proptest_config(config(2000))]

    #[test]
    fn damaged_files_never_panic(bytes in strategies::damaged(Gltf::meadow().bytes(None))) {
        survive(&bytes);
    }
}

use std::fs;

use levelwright_formats::Refusal;
use levelwright_world::{Edit, Instance, ObjectId};
use serde_json::json;

use crate::{editor::*, fixture::*};

const GRASS: u32 = 4;

#[test]
fn plain_floats_are_patched_where_they_are() {
    let before = Gltf::meadow();
    let mut editor = Editor::glb(&before);
    editor.apply(editor.raise_instance(GRASS, 2, 9.25));
    let after = &editor.commit()[0];
    assert_eq!(after.binary.len(), before.binary.len());
    assert!(
        before.binary.chunks(4).zip(after.binary.chunks(4)).filter(|(a, b)| a != b).count() == 1
    );
    assert_eq!(after.json["accessors"][2]["max"][1], json!(9.25));
}

#[test]
fn interleaved_attributes_are_patched_where_they_are() {
    let mut gltf = Gltf::triangle();
    let view = gltf.view(&[[1.0_f32, 2.0, 3.0, 1.0, 1.0, 1.0]; 3]);
    gltf.json["bufferViews"][view]["byteStride"] = json!(24);
    let [translations, scales] = [0, 12].map(|offset| {
        let json = json!({"bufferView": view, "byteOffset": offset, "componentType": 5126, "type": "VEC3", "count": 3});
        gltf.add("accessors", json)
    });
    gltf.instanced("Grass", json!({"TRANSLATION": translations, "SCALE": scales}));
    let mut editor = Editor::glb(&gltf);
    editor.apply(editor.raise_instance(1, 2, 7.0));
    editor.apply(remove(1, Some(0)));
    assert_eq!(editor.commit()[0].binary.len(), gltf.binary.len());
}

#[test]
fn shared_bytes_are_left_alone() {
    let sharers: [fn(&mut Gltf); 4] = [
        |gltf| _ = gltf.instanced("Twin", json!({"TRANSLATION": 2})),
        |gltf| {
            let alias = gltf.add("accessors", gltf.json["accessors"][2].clone());
            gltf.instanced("Twin", json!({"TRANSLATION": alias}));
        },
        |gltf| gltf.json["meshes"][0]["primitives"][0]["attributes"]["POSITION"] = json!(2),
        |gltf| {
            gltf.add("extensionsUsed", json!("ACME_wind"));
            gltf.json["nodes"][0]["extensions"] = json!({"ACME_wind": {"roots": 2}});
        },
    ];
    for share in sharers {
        let mut gltf = Gltf::meadow();
        share(&mut gltf);
        let mut editor = Editor::glb(&gltf);
        editor.apply(editor.raise_instance(GRASS, 0, 3.0));
        assert!(editor.commit()[0].binary.starts_with(&gltf.binary));
    }
}

#[test]
fn absent_and_quantised_attributes_become_floats() {
    let mut gltf = Gltf::triangle();
    let turns = gltf.accessor(&[[0_i16, 23170, 0, 23170]; 2], 5122, "VEC4");
    gltf.json["accessors"][turns]["normalized"] = json!(true);
    gltf.instanced("Grass", json!({"ROTATION": turns}));
    for form in FORMS {
        let mut editor = Editor::of(&[(&gltf, form)]);
        let instance = Instance { translation: glam::Vec3::ONE, ..Instance::IDENTITY };
        editor.apply(Edit::SetInstance(ObjectId(1), 1, instance));
        assert_eq!(editor.commit()[0].count("accessors"), 5);
    }
}

#[test]
fn repeated_fixes_pile_nothing_up_and_change_no_buffer_file() {
    for form in FORMS {
        let gltf = Gltf::meadow();
        let mut editor = Editor::of(&[(&gltf, form)]);
        let sizes = [1.0, 2.0, 3.0].map(|height| {
            editor.apply(editor.raise_instance(GRASS, 1, height));
            editor.commit();
            fs::metadata(&editor.paths[0]).unwrap().len()
        });
        assert_eq!(sizes, [sizes[0]; 3], "{form:?}");
        let original = fs::read(editor.paths[0].with_extension("bin"));
        assert_eq!(original.ok(), (form == Form::External).then_some(gltf.binary));
    }
}

#[test]
fn removal_compacts_every_attribute_and_renumbers_the_record() {
    let mut gltf = Gltf::meadow();
    let seats = json!({"1": {"offset": 1}, "3": {"mood": "calm"}});
    gltf.json["nodes"][4]["extras"] = json!({"levelwright": {"instances": seats}});
    let mut editor = Editor::glb(&gltf);
    editor.apply(remove(GRASS, Some(1)));
    editor.apply(seat(GRASS, Some(2), 5.0));
    let saved = &editor.commit()[0];
    assert_eq!(saved.ids(4), [10, 12, 13]);
    let seats = json!({"1": {"up": [0, 1, 0], "offset": 5}, "2": {"mood": "calm"}});
    assert_eq!(saved.json["nodes"][4]["extras"]["levelwright"]["instances"], seats);

    (0..3).for_each(|slot| drop(editor.apply(remove(GRASS, Some(slot)))));
    assert_eq!(editor.commit()[0].json["nodes"][4], json!({"name": "Grass"}));
}

#[test]
fn a_copy_takes_custom_attributes_by_slot() {
    for level in [0, 1] {
        let mut editor = Editor::of(&[(&Gltf::meadow(), Form::Glb), (&Gltf::new(), Form::Glb)]);
        editor.apply(seat(GRASS, Some(3), 0.5));
        editor.apply(editor.split(GRASS, &[1, 3], root_of(level)));
        editor.apply(editor.raise_instance(5, 3, 8.0));
        [1, 3].into_iter().for_each(|slot| drop(editor.apply(remove(GRASS, Some(slot)))));
        let saved = editor.commit();
        let target = &saved[level as usize];
        assert_eq!(target.ids(target.count("nodes") - 1), [11, 13]);
        assert_eq!(saved[0].ids(4), [10, 12]);
    }
}

#[test]
fn a_short_custom_attribute_stops_only_removal() {
    let mut gltf = Gltf::meadow();
    gltf.json["accessors"][3]["count"] = json!(2);
    let editor = Editor::glb(&gltf);
    assert_eq!(editor.refusal(editor.raise_instance(GRASS, 0, 1.0)), None);
    assert!(matches!(editor.refusal(remove(GRASS, Some(0))), Some(Refusal::Unreadable(_))));
}

#[test]
fn bytes_are_copied_only_out_of_buffer_files() {
    let gltf = Gltf::meadow();
    let check = |editor: Editor, is_refused: bool| {
        for edit in [editor.raise_instance(GRASS, 0, 1.0), remove(GRASS, Some(0))] {
            assert_eq!(matches!(editor.refusal(edit), Some(Refusal::ForeignBuffer(_))), is_refused);
        }
    };
    for (name, is_refused) in [("notes.txt", true), ("data.GLBIN", false)] {
        let write = |folder: &std::path::Path| fs::write(folder.join(name), &gltf.binary).unwrap();
        check(Editor::beside(gltf.bytes(Some(name)), write), is_refused);
    }
    #[cfg(unix)]
    check(
        Editor::beside(gltf.bytes(Some("link.bin")), |folder| {
            fs::write(folder.join("notes.txt"), &gltf.binary).unwrap();
            std::os::unix::fs::symlink("notes.txt", folder.join("link.bin")).unwrap();
        }),
        true,
    );
}

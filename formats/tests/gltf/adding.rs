use std::sync::Arc;

use glam::Vec3;
use levelwright_formats::{Files, OpenOptions, Refusal};
use levelwright_world::{
    Class, Edit, Flags, Instance, Instances, Mesh, MeshId, Object, ObjectId, Place, Properties,
};
use serde_json::json;
use tempfile::TempDir;

use crate::{editor::*, fixture::*};

fn class(name: &str, parent: &str) -> Class {
    let defaults = Properties::from([("height".into(), json!({"metres": [1.5, null]}))]);
    Class { name: name.into(), parent: Some(parent.into()), defaults }
}

#[test]
fn empty_levels_take_any_object_and_either_container() {
    let folder = TempDir::new().unwrap();
    let paths = ["a.glb", "b.gltf", "c.glb"].map(|name| folder.path().join(name)).to_vec();
    let (world, files) = Files::empty(&["a", "b", "c"].map(String::from), &OpenOptions::default());
    assert!(files.is_saved(&world) && files.dependencies().is_empty());
    let mut editor = Editor { folder, paths, world, files };
    let mesh = Some(editor.add_mesh("Bark"));
    for level in 0..2 {
        let group = editor.world.next_object_id();
        editor.apply(add(Object {
            flags: Flags::EDITOR_ONLY,
            ..Object::new("Group", root_of(level))
        }));
        let instances = Some(Arc::new(Instances::new(2, None, None, None)));
        let child = Object::new("Grass", Place::Child(group));
        editor.apply(add(Object { mesh, instances, flags: Flags::HIDDEN, ..child }));
        editor.apply(editor.raise(group.0, 2.0));
        editor.apply(editor.raise_instance(group.0 + 1, 1, 3.0));
        editor.apply(seat(group.0 + 1, Some(1), 0.5));
    }
    assert!(!editor.files.is_saved(&editor.world));
    editor.save_to(&editor.paths);
    assert!(editor.files.is_saved(&editor.world) && !editor.files.is_stale());
    assert_eq!(Vec::from_iter(editor.contents().iter().map(|bytes| bytes[0])), b"g{g");
    let saved = Gltf::load(&editor.paths[1]).json;
    assert_eq!(saved["materials"], json!([{"name": "Bark", "doubleSided": true}]));
    assert_eq!(saved["extensionsUsed"], json!([INSTANCING, "KHR_node_visibility"]));
}

#[test]
fn a_new_level_does_not_replace_a_file_that_has_its_name() {
    let editor = Editor::glb(&Gltf::meadow());
    let name = editor.paths[0].display().to_string();
    let (world, files) = Files::empty(&[name], &OpenOptions::default());
    assert!(files.save(&world, &editor.paths).is_err());
}

#[test]
fn what_could_not_be_read_back_is_refused() {
    let mut gltf = Gltf::meadow();
    gltf.add("meshes", json!({"primitives": [{"attributes": {"POSITION": 99}}]}));
    let mut editor = Editor::glb(&gltf);
    let empty = Mesh::new("", Vec::new().into(), Vec::new().into(), "", false).unwrap();
    let empty = editor.world.add_mesh(empty);
    let placing =
        |mesh| editor.refusal(add(Object { mesh: Some(mesh), ..Object::new("", root_of(0)) }));
    assert_eq!(placing(empty), Some(Refusal::EmptyMesh));
    assert!(matches!(placing(MeshId(1)), Some(Refusal::Unreadable(_))));
    let deep = (0..200).fold(json!(0), |inner, _| json!([inner]));
    let edit = Edit::SetProperties(ObjectId(0), None, [("deep".into(), deep)].into());
    assert_eq!(editor.refusal(edit), Some(Refusal::TooDeep));
}

#[test]
fn a_new_instance_has_zeros_for_custom_attributes_and_no_stale_seat() {
    let mut gltf = Gltf::meadow();
    gltf.json["nodes"][4]["extras"] = json!({"levelwright": {"instances": {"4": {"offset": 1}}}});
    let scales = gltf.floats(&[[2.0; 3]; 4]);
    gltf.json["nodes"][4]["extensions"][INSTANCING]["attributes"]["SCALE"] = json!(scales);
    let mut editor = Editor::glb(&gltf);
    editor.apply(Edit::AddInstance(ObjectId(4), Instance::IDENTITY));
    editor.apply(Edit::AddInstance(
        ObjectId(4),
        Instance { translation: Vec3::X, ..Instance::IDENTITY },
    ));
    assert_eq!(editor.commit()[0].ids(4), [10, 11, 12, 13, 0, 0]);
}

#[test]
fn classes_are_stored_with_their_ancestors_where_they_are_used() {
    let mut editor = Editor::of(&[(&Gltf::meadow(), Form::Glb), (&Gltf::triangle(), Form::Glb)]);
    let classes = [class("Plant", "SkinnedMesh"), class("Tree", "Plant"), class("Unused", "Mesh")];
    classes.iter().for_each(|class| editor.world.declare_class(class.clone()).unwrap());
    let properties = Properties::from([("age".into(), json!(7))]);
    editor.apply(Edit::SetProperties(ObjectId(1), Some("Tree".into()), properties));
    let saved = editor.commit();
    assert_eq!(editor.world.classes().declared()[3..], classes[..2]);
    assert_eq!(saved[0].json["extras"]["levelwright"]["version"], 1);
    assert_eq!(saved[1].json.get("extras"), None);
    editor.apply(editor.send(1, root_of(1)));
    let moved = editor.commit();
    assert!(moved.iter().all(|level| level.json["extras"] == saved[0].json["extras"]));
}

#[test]
fn foreign_root_extras_are_never_replaced_by_a_class() {
    let mut gltf = Gltf::meadow();
    gltf.json["extras"] = json!("mine");
    let mut editor = Editor::glb(&gltf);
    editor.world.declare_class(class("Tree", "Mesh")).unwrap();
    let edit = Edit::SetProperties(ObjectId(1), Some("Tree".into()), Properties::new());
    assert_eq!(editor.refusal(edit.clone()), Some(Refusal::NoPlaceForClass));
    editor.world.apply(edit).unwrap();
    assert!(editor.files.save(&editor.world, &editor.paths).is_err());
}

#[test]
fn cameras_lights_and_skins_have_classes() {
    let mut gltf = Gltf::triangle();
    gltf.root(json!({"camera": 0}));
    gltf.root(json!({"extensions": {"KHR_lights_punctual": {"light": 0}}}));
    gltf.root(json!({"mesh": 0, "skin": 0}));
    let editor = Editor::glb(&gltf);
    let names = [0, 1, 2, 3].map(|id| editor.world.classes().name_of(editor.object(id)));
    assert_eq!(names, ["Mesh", "Camera", "Light", "SkinnedMesh"]);
}

#[test]
fn levels_of_detail_follow_their_node() {
    let mut gltf = Gltf::triangle();
    let far = gltf.add("nodes", json!({"mesh": 0, "translation": [1, 0, 0]}));
    let extensions = json!({"MSFT_lod": {"ids": [far]}});
    let near = gltf.root(json!({"mesh": 0, "translation": [1, 0, 0], "extensions": extensions}));
    let mut editor = Editor::glb(&gltf);
    editor.apply(editor.raise(near as u32, 2.0));
    editor.apply(editor.send(near as u32, Place::Child(ObjectId(0))));
    editor.files.save(&editor.world, &editor.paths).unwrap();
    let saved = Gltf::load(&editor.paths[0]).json;
    assert!([near, far].iter().all(|&at| saved["nodes"][at]["translation"] == json!([1, 2, 0])));
}

use std::{
    fs,
    path::{Path, PathBuf},
};

use base64::{Engine, engine::general_purpose::STANDARD};
use levelwright_formats::{Files, Refusal, WriteError};
use levelwright_world::{Edit, Flags, ObjectId, World};
use serde_json::json;

use crate::{editor::*, fixture::*};

const SECRET: f32 = 1234.567;
const NOTES: u32 = 5;

/// The meadow with an animated editor-only subtree, whose positions share a view with a live mesh's.
pub fn with_secrets(is_understood: bool) -> Gltf {
    let mut gltf = Gltf::meadow();
    gltf.json["images"][0] = json!({"uri": "bark.png"});
    let both = gltf.floats(&[[[SECRET; 3]; 3], TRIANGLE].concat());
    let view = gltf.json["accessors"][both]["bufferView"].as_u64().unwrap() as usize;
    gltf.json["bufferViews"][view]["byteStride"] = json!(12);
    let mut live = gltf.json["accessors"][0].clone();
    (live["bufferView"], live["byteOffset"]) = (json!(view), json!(36));
    let live = gltf.add("accessors", live);
    let image = gltf.view(b"secret picture");
    let image = gltf.add("images", json!({"bufferView": image, "mimeType": "image/png"}));
    let texture = gltf.add("textures", json!({"source": image, "sampler": 0}));
    let material =
        gltf.add("materials", json!({"name": "secret", "emissiveTexture": {"index": texture}}));
    let primitive = json!({"attributes": {"POSITION": both}, "material": material});
    let mesh = gltf.add("meshes", json!({"name": "secret", "primitives": [primitive]}));
    gltf.root(json!({"name": "secret", "children": [6], "extras": {"tag": "EditorOnly"}}));
    gltf.add("cameras", json!({"name": "secret", "type": "perspective"}));
    gltf.add("nodes", json!({"name": "secret child", "mesh": mesh, "camera": 0}));
    let mesh = gltf.add("meshes", json!({"primitives": [{"attributes": {"POSITION": live}}]}));
    let shown = gltf
        .root(json!({"name": "Shown", "mesh": mesh, "extras": {"levelwright": {"id": "secret"}}}));
    let input = gltf.accessor(&[0.0_f32], 5126, "SCALAR");
    (gltf.json["accessors"][input]["min"], gltf.json["accessors"][input]["max"]) =
        (json!([0]), json!([0]));
    let samplers = [SECRET, 1.0].map(|x| json!({"input": input, "output": gltf.floats(&[[x; 3]])}));
    let channels = [(6, 0), (shown, 1)]
        .map(|(node, at)| json!({"sampler": at, "target": {"node": node, "path": "scale"}}));
    gltf.add(
        "animations",
        json!({"name": "secret", "channels": [channels[0]], "samplers": [samplers[0]]}),
    );
    gltf.add("animations", json!({"channels": channels, "samplers": samplers}));
    gltf.json["extras"] =
        json!({"levelwright": {"classes": [{"name": "secret", "parent": "Mesh"}]}});
    if !is_understood {
        gltf.add("extensionsUsed", json!("KHR_lights_punctual"));
        gltf.json["extensions"] =
            json!({"KHR_lights_punctual": {"lights": [{"name": "secret", "type": "point"}]}});
        gltf.json["nodes"][6]["extensions"] = json!({"KHR_lights_punctual": {"light": 0}});
    }
    gltf
}

/// Whether the level, its data URIs or the buffer files that it refers to hold anything secret.
fn leaks(path: &Path) -> bool {
    let files = Files::open(&[path.into()]).unwrap().1.dependencies();
    let mut all = Vec::from_iter(files.iter().flat_map(|file| fs::read(file).unwrap()));
    for buffer in Gltf::load(path).json["buffers"].as_array().into_iter().flatten() {
        let data = buffer["uri"].as_str().and_then(|uri| uri.split_once("base64,"));
        all.extend(data.into_iter().flat_map(|(_, data)| STANDARD.decode(data).unwrap()));
    }
    let marks = [&b"secret"[..], b"levelwright", b"1234.5", &SECRET.to_le_bytes()];
    marks.iter().any(|mark| all.windows(mark.len()).any(|window| window == *mark))
}

/// What a world shows, without its records.
fn shipped(world: &World) -> Vec<String> {
    let mut world = world.clone();
    for id in 0..world.next_object_id().0 {
        let object = world.object(ObjectId(id)).unwrap().clone();
        let record = object.record.as_deref().cloned().unwrap_or_default();
        let slots = record.instances.keys().copied().map(Some).chain([None]);
        let seats = slots.map(|slot| Edit::SetSeat(target(id, slot), Default::default()));
        let rest = [
            Edit::SetRecordId(ObjectId(id), None),
            Edit::SetProperties(ObjectId(id), None, Default::default()),
        ];
        let removal = object.flags.contains(Flags::EDITOR_ONLY).then(|| remove(id, None));
        seats.chain(rest).chain(removal).for_each(|edit| drop(world.apply(edit).unwrap()));
    }
    summary(&world)
}

/// Cooks, and checks that the outputs hold what ships and that cooking those changes nothing.
pub fn cook(editor: &Editor) -> Result<Vec<PathBuf>, WriteError> {
    let named = |prefix: &str| {
        let names = editor.paths.iter().map(|path| path.file_name().unwrap().display());
        Vec::from_iter(
            names.map(|name| editor.folder.path().join(format!("cooked/{prefix}{name}"))),
        )
    };
    let (outputs, again) = (named(""), named("again-"));
    editor.files.cook(&editor.world, &outputs)?;
    let (world, files) = Files::open(&outputs).unwrap_or_else(|error| panic!("{error}"));
    assert_eq!(summary(&world), shipped(&editor.world));
    files.cook(&world, &again).unwrap();
    assert!(outputs.iter().zip(again).all(|(a, b)| fs::read(a).unwrap() == fs::read(b).unwrap()));
    Ok(outputs)
}

#[test]
fn nothing_editor_only_can_be_recovered() {
    for (form, is_understood) in FORMS.into_iter().flat_map(|form| [(form, true), (form, false)]) {
        let mut editor = Editor::of(&[(&with_secrets(is_understood), form)]);
        assert!(leaks(&editor.paths[0]));
        editor.apply(editor.raise_instance(4, 0, 2.0));
        let output = cook(&editor).unwrap().remove(0);
        assert!(!leaks(&output), "{form:?} {is_understood}");
        let counts =
            ["nodes", "meshes", "animations"].map(|array| Gltf::load(&output).count(array));
        assert_eq!(counts, if is_understood { [6, 2, 1] } else { [8, 3, 2] });
        assert!(!editor.files.is_saved(&editor.world));
    }
}

#[test]
fn a_removed_editor_only_object_leaves_nothing_either() {
    let mut gltf = with_secrets(true);
    gltf.json.as_object_mut().unwrap().remove("animations");
    let mut editor = Editor::glb(&gltf);
    editor.apply(remove(NOTES, None));
    assert!(!leaks(&cook(&editor).unwrap()[0]));
}

#[test]
fn a_level_that_shares_a_buffer_file_does_not_ship_the_others_secrets() {
    let mut gltf = with_secrets(true);
    let editor = Editor::of(&[(&gltf, Form::External)]);
    gltf.json = Gltf::triangle().json;
    let paths = vec![editor.paths[0].clone(), editor.folder.path().join("other.gltf")];
    fs::write(&paths[1], gltf.bytes(Some("level0.bin"))).unwrap();
    let editor = Editor::open(editor.folder, paths);
    assert!(!cook(&editor).unwrap().iter().any(|output| leaks(output)));
}

#[test]
fn a_level_with_nothing_to_strip_keeps_its_bytes_and_inputs_are_safe() {
    for form in FORMS {
        let editor = Editor::of(&[(&Gltf::meadow(), form)]);
        let output = [editor.folder.path().join("cooked")];
        assert_eq!(editor.files.cook(&editor.world, &output).unwrap(), output);
        assert_eq!(fs::read(&output[0]).unwrap(), editor.contents()[0]);
        let cooked = editor.files.cook(&editor.world, &editor.paths);
        assert!(matches!(cooked, Err(WriteError::Protected { .. })));
    }
}

#[test]
fn a_level_that_is_all_editor_only_loses_its_buffer() {
    let mut gltf = Gltf::triangle();
    gltf.json["nodes"][0]["extras"] = json!({"levelwright": {"editorOnly": true}});
    let cooked = Gltf::load(&cook(&Editor::glb(&gltf)).unwrap()[0]);
    assert_eq!((cooked.json, cooked.binary), (Gltf::new().json, Vec::new()));
}

#[test]
fn what_cannot_be_stripped_right_is_an_error() {
    let mut joint = with_secrets(true);
    joint.add("skins", json!({"joints": [6]}));
    joint.root(json!({"mesh": 0, "skin": 0}));
    let mut pointed = with_secrets(true);
    pointed.json["nodes"][0]["extensions"] = json!({"ACME_look": {"targetNode": NOTES}});
    let mut hidden = with_secrets(true);
    let view = hidden.view(b"secret");
    hidden.json["nodes"][6]["extensions"] = json!({"ACME_sound": {"data": view}});
    for (gltf, expected) in [
        (joint, Refusal::ReferredTo),
        (pointed, Refusal::ReferredTo),
        (hidden, Refusal::UnknownExtension("ACME_sound".into())),
    ] {
        let editor = Editor::glb(&gltf);
        let error = cook(&editor).unwrap_err();
        assert!(
            matches!(&error, WriteError::Uncookable { refusal, .. } if *refusal == expected),
            "{error}"
        );
        assert!(!editor.folder.path().join("cooked").exists());
    }
}

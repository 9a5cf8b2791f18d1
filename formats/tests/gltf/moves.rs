use levelwright_formats::Refusal;
use levelwright_world::{ObjectId, Place};
use serde_json::json;

use crate::{editor::*, fixture::*};

const OAK: u32 = 1;
const ROCK: u32 = 3;

fn pair(source: &Gltf, target: &Gltf) -> Editor {
    Editor::of(&[(source, Form::Glb), (target, Form::Glb)])
}

#[test]
fn a_subtree_takes_its_resources_along_once() {
    for (from, to) in FORMS.into_iter().flat_map(|from| FORMS.map(|to| (from, to))) {
        let mut editor = Editor::of(&[(&Gltf::meadow(), from), (&Gltf::triangle(), to)]);
        editor.apply(editor.send(OAK, Place::Child(ObjectId(5))));
        let first = editor.commit().remove(1);
        assert_eq!(first.json["nodes"][1]["extras"], json!({"age": 90}));
        assert_eq!(first.json["samplers"], json!([{"wrapS": 33071}]));
        editor.apply(editor.send(ROCK, root_of(1)));
        let second = editor.commit().remove(1);
        let counts = ["meshes", "accessors", "materials", "textures", "images"];
        assert_eq!(counts.map(|array| second.count(array)), [2, 2, 1, 1, 1]);
        assert_eq!(first.json["buffers"], second.json["buffers"]);
    }
}

#[test]
fn extensions_go_along_with_their_textures() {
    let mut source = Gltf::meadow();
    let sheen = json!({"KHR_materials_sheen": {"sheenColorTexture": {"index": 1}}});
    source.json["materials"][0]["extensions"] = sheen;
    source.add("images", json!({"uri": "maps/a b.webp"}));
    source.add("textures", json!({"extensions": {"EXT_texture_webp": {"source": 1}}}));
    source.json["extensionsRequired"] = json!(["EXT_texture_webp"]);
    let mut editor = pair(&source, &Gltf::new());
    editor.apply(editor.send(ROCK, root_of(1)));
    let saved = Gltf::load(&editor.save_into("out")[1]).json;
    let index = |pointer: &str| saved.pointer(pointer).unwrap().to_string();
    let texture = index("/materials/0/extensions/KHR_materials_sheen/sheenColorTexture/index");
    let image = index(&format!("/textures/{texture}/extensions/EXT_texture_webp/source"));
    assert_eq!(index(&format!("/images/{image}/uri")), r#""../../maps/a%20b.webp""#);
    assert_eq!(saved["extensionsUsed"], json!(["EXT_texture_webp", "KHR_materials_sheen"]));
    assert_eq!(saved["extensionsRequired"], json!(["EXT_texture_webp"]));
}

#[test]
fn unknown_extensions_keep_a_node_in_its_file() {
    for owner in ["/nodes/2", "/meshes/0/primitives/0", "/materials/0/normalTexture", "/images/0"] {
        let mut source = Gltf::meadow();
        source.json.pointer_mut(owner).unwrap()["extensions"] = json!({"ACME_wind": {}});
        let editor = pair(&source, &Gltf::new());
        let refusal = Refusal::UnknownExtension("ACME_wind".into());
        assert_eq!(editor.refusal(editor.send(OAK, root_of(1))), Some(refusal), "{owner}");
        assert_eq!(editor.refusal(editor.send(OAK, root_of(0))), None);
    }
}

#[test]
fn an_instanced_node_moves_whole() {
    let mut editor = pair(&Gltf::meadow(), &Gltf::new());
    editor.apply(editor.send(4, root_of(1)));
    let saved = &editor.commit()[1];
    assert_eq!(saved.ids(0), [10, 11, 12, 13]);
    assert_eq!(saved.json["extensionsUsed"], json!([INSTANCING]));
}

#[test]
fn files_that_traded_objects_can_trade_them_back() {
    let mut editor = pair(&Gltf::meadow(), &Gltf::new());
    let before = editor.contents();
    let undo = editor.apply(editor.send(ROCK, root_of(1)));
    editor.save_to(&editor.paths);
    assert!(editor.save_to(&editor.paths).is_empty());
    editor.apply(undo);
    editor.save_to(&editor.paths);
    assert_eq!(editor.contents(), before);
}

//! LSP on the engines' own text.

use levelwright_bench::shapes::Shape;
use serde_json::json;

use crate::{
    client::Client,
    fixture::{Folder, Level},
    levels::Document,
};

const TREE: &str = r#"[gd_scene format=3]

[sub_resource type="QuadMesh" id="Card"]
center_offset = Vector3(0, 0.5, 0)

[node name="Root" type="Node3D"]

[node name="Model" type="MeshInstance3D" parent="."]
mesh = SubResource("Card")
"#;

const LEVEL: &str = r#"[gd_scene format=3]

[ext_resource type="PackedScene" path="res://tree.tscn" id="1"]

[sub_resource type="PlaneMesh" id="Floor"]
size = Vector2(100, 100)

[node name="Level" type="Node3D"]

[node name="Terrain" type="MeshInstance3D" parent="."]
mesh = SubResource("Floor")

[node name="Fir é🌲" parent="." instance=ExtResource("1")]
transform = Transform3D(1, 0, 0, 0, 1, 0, 0, 0, 1, 5, 0.25, 0)
"#;

fn opened(text: &str) -> (Folder, Client, Document) {
    let folder = Folder::new();
    folder.write("project.godot", "");
    folder.write("tree.tscn", TREE);
    let symbols = json!({"documentSymbol": {"hierarchicalDocumentSymbolSupport": true}});
    let mut client =
        Client::spawn(&folder, "").initialized(json!({"capabilities": {"textDocument": symbols}}));
    let document = Document::open(&mut client, &folder, "level.tscn", text);
    (folder, client, document)
}

#[test]
fn a_scene_has_diagnostics_hover_symbols_and_a_fix_of_one_number() {
    for text in [LEVEL.to_owned(), LEVEL.replace('\n', "\r\n")] {
        let (_folder, mut client, mut document) = opened(&text);
        let [floating] = &document.diagnostics(&mut client)[..] else { panic!() };
        assert_eq!(
            (&floating["code"], &floating["range"]),
            (&json!("foliage/floating"), &document.range_of("\"Fir é🌲\""))
        );
        let hover = client.call(
            "textDocument/hover",
            document.with(json!({"position": document.range_of("0.25")["start"]})),
        );
        assert!(hover["contents"]["value"].as_str().unwrap().contains("Gap: 0.250 m"), "{hover}");
        let symbols = client.call("textDocument/documentSymbol", document.with(json!({})));
        let fir = &symbols[0]["children"][1];
        assert!(fir["name"] == "Fir é🌲" && fir["children"].is_null(), "{symbols}");

        let fix = document.actions(&mut client, "Fir", "quickfix").remove(0);
        assert_eq!(document.apply(&mut client, &fix["edit"]), 1);
        document.await_codes(&mut client, &[]);
        assert_eq!(document.text, text.replace("0.25", "0"));
    }
}

#[test]
fn each_syntax_error_is_shown_at_its_line_and_the_outline_stays() {
    let (_folder, mut client, document) =
        opened(&LEVEL.replace("100, 100)", "100, 100").replace("0.25, 0)", "0.25, ?)"));
    let all = document.diagnostics(&mut client);
    let lines =
        Vec::from_iter(all.iter().map(|it| {
            (it["code"].as_str().unwrap(), it["range"]["start"]["line"].as_u64().unwrap())
        }));
    assert_eq!(lines, [("syntax", 5), ("syntax", 13)]);
    let symbols = client.call("textDocument/documentSymbol", document.with(json!({})));
    assert_eq!(symbols[0]["children"].as_array().unwrap().len(), 2);
}

#[test]
fn a_scene_is_checked_again_when_one_that_it_instances_is_saved() {
    let (folder, mut client, document) = opened(LEVEL);
    document.await_codes(&mut client, &["foliage/floating"]);
    crate::levels::replace(&folder, "tree.tscn", TREE.replace("0.5", "0.25"));
    document.await_codes(&mut client, &[]);
}

#[test]
fn repeated_instances_are_merged_by_a_quick_fix() {
    let copies = (0..10).map(|at| format!("\n[node name=\"Oak{at}\" parent=\".\" instance=ExtResource(\"1\")]\nposition = Vector3({at}, 0, 9)\n"));
    let (folder, mut client, mut document) =
        opened(&(LEVEL.replace("0.25", "0") + &String::from_iter(copies)));
    document.await_codes(&mut client, &["merge/repeated-mesh"]);
    folder.write("before.tscn", &document.text);
    let merge = document.actions(&mut client, "Fir", "quickfix").remove(0);
    document.apply(&mut client, &merge["edit"]);
    document.await_codes(&mut client, &[]);
    folder.run("merge before.tscn -o after.tscn");
    assert!(
        document.text.contains("instance_count = 11")
            && document.text.as_bytes() == folder.read("after.tscn")
    );
}

#[test]
fn unreal_text_has_diagnostics_and_a_fix_of_one_line() {
    let folder = Folder::new().configured("meshes = \"Exported\"");
    for (asset, shape) in [("SM_Ground", Shape::floor(50.0)), ("SM_Pine", Shape::pine(2.0))] {
        let mut file = Level::default();
        file.add(asset, &shape, [0.0; 3]);
        folder.write(&format!("Exported/{asset}.glb"), file.gltf.glb());
    }
    let actor = |(asset, height)| {
        format!(
            "Begin Actor Class=/Script/Engine.StaticMeshActor Name={asset}_1
Begin Object Class=/Script/Engine.StaticMeshComponent Name=\"StaticMeshComponent0\"
StaticMesh=\"/Script/Engine.StaticMesh'/Game/{asset}.{asset}'\"
RelativeLocation=(X=0.000000,Y=0.000000,Z={height}.000000)
End Object
RootComponent=\"StaticMeshComponent0\"
End Actor
"
        )
    };
    let text =
        format!("Begin Map\n{}End Map\n", [("SM_Ground", 0), ("SM_Pine", 70)].map(actor).concat());
    let mut client = Client::start(&folder);
    let mut document = Document::open(&mut client, &folder, "Level.T3D", &text);
    document.await_codes(&mut client, &["foliage/floating"]);
    let fix = document.actions(&mut client, "SM_Pine_1", "quickfix").remove(0);
    assert_eq!(document.apply(&mut client, &fix["edit"]), 1);
    document.await_codes(&mut client, &[]);
    assert_eq!(document.text, text.replace("Z=70.", "Z=0."));
}

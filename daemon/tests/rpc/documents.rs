//! Plain LSP.

use glam::Vec3;
use levelwright_bench::{
    shapes::Shape,
    workloads::{Kind, Workload},
};
use serde_json::{Value, json};

use crate::{
    client::{Client, Listener, code, framed},
    fixture::{Folder, Level},
    levels::{Document, grove, uri, write_gltf},
};

fn opened(level: &Level) -> (Folder, Client, Document) {
    let folder = Folder::new();
    let text = write_gltf(&folder, "level", level);
    let symbols = json!({"documentSymbol": {"hierarchicalDocumentSymbolSupport": true}});
    let mut client =
        Client::spawn(&folder, "").initialized(json!({"capabilities": {"textDocument": symbols}}));
    let document = Document::open(&mut client, &folder, "level.gltf", &text);
    (folder, client, document)
}

#[test]
fn diagnostics_follow_unsaved_text_through_a_syntax_error() {
    let (folder, mut client, mut document) = opened(&grove());
    let on_disk = folder.read("level.gltf");
    let expected = json!({"range": document.range_of("\"Fir\""), "severity": 2, "code": "foliage/floating",
                          "source": "levelwright", "message": "Fir floats 50.0 cm above the ground"});
    assert_eq!(document.diagnostics(&mut client), [expected]);

    document.replace(&mut client, "\"Fir\",", "\"Fir\", ?");
    let [syntax] = &document.diagnostics(&mut client)[..] else { panic!() };
    assert_eq!((&syntax["code"], &syntax["range"]), (&json!("syntax"), &document.range_of("?")));
    let hover = document.with(json!({"position": document.range_of("Fir")["start"]}));
    assert_eq!(client.call("textDocument/hover", hover), Value::Null);

    document.replace(&mut client, "?", "");
    document.replace(&mut client, "5.0,\n        0.5", "5.0,\n        0");
    document.await_codes(&mut client, &[]);
    client.notify("textDocument/didClose", document.with(json!({})));
    client.take(|message| message["params"] == json!({"uri": document.uri, "diagnostics": []}));
    assert!(folder.read("level.gltf") == on_disk);
}

#[test]
fn every_beginning_of_a_document_gets_a_diagnostic() {
    let (folder, mut client, whole) = opened(&grove());
    for end in (0..whole.text.len() - 2).step_by(61) {
        let part = Document::open(&mut client, &folder, &format!("{end}.gltf"), &whole.text[..end]);
        assert_eq!(part.diagnostics(&mut client)[0]["severity"], 1);
    }
}

#[test]
fn a_quick_fix_changes_one_number_whatever_the_characters_and_line_ends() {
    let (folder, mut level) = (Folder::new(), grove());
    level.node(2)["name"] = json!("Fir é松🌲");
    let plain = write_gltf(&folder, "level", &level);
    let one_line = serde_json::from_str::<Value>(&plain).unwrap().to_string();
    let mut client = Client::start(&folder);
    let spellings = [plain.replace('\n', "\r\n"), format!("\u{feff}{one_line}"), one_line, plain];
    for (number, text) in spellings.iter().enumerate() {
        let mut document =
            Document::open(&mut client, &folder, &format!("a b {number}.gltf"), text);
        assert_eq!(
            document.diagnostics(&mut client)[0]["range"],
            document.range_of("\"Fir é松🌲\"")
        );
        document.replace(&mut client, "🌲", "🌳🌳");
        assert_eq!(document.actions(&mut client, "Terrain", "quickfix"), [] as [Value; 0]);
        let (actions, before) =
            (document.actions(&mut client, "Fir", "quickfix"), document.text.clone());
        assert_eq!(actions[0]["isPreferred"], true);
        assert_eq!(document.apply(&mut client, &actions[0]["edit"]), 1);
        document.await_codes(&mut client, &[]);
        let (start, end) = before.rsplit_once("0.5").unwrap();
        assert!(document.text.starts_with(start) && document.text.ends_with(end));
    }
}

#[test]
fn a_plant_can_be_accepted_where_it_is() {
    let (folder, mut client, mut document) = opened(&grove());
    let accept = document.actions(&mut client, "Fir", "quickfix").remove(1);
    assert_eq!(accept["title"], "Accept Fir where it is");
    document.apply(&mut client, &accept["edit"]);
    document.await_codes(&mut client, &[]);
    folder.write("level.gltf", &document.text);
    assert_eq!(folder.places_in("level.gltf", "Fir"), [[5.0, 0.5, 0.0].into()]);
}

#[test]
fn a_fix_that_deletes_says_so() {
    let mut level = grove();
    level.pine("Stray pine", [900.0, 0.0, 0.0]);
    let (_folder, mut client, document) = opened(&level);
    let actions = document.actions(&mut client, "Stray pine", "quickfix");
    assert_eq!(actions[0]["title"], "Delete Stray pine for foliage/no-ground (unsafe)");
}

#[test]
fn fix_all_gives_the_text_that_the_command_writes() {
    let mut level = grove();
    level.pine("Spruce", [9.0, 2.0, 0.0]);
    let (folder, mut client, mut document) = opened(&level);
    let [action] = &document.actions(&mut client, "asset", "source.fixAll")[..] else { panic!() };
    assert_eq!(document.apply(&mut client, &action["edit"]), 2);
    folder.fix_files(&["level.gltf"], "");
    assert_eq!(document.text.as_bytes(), folder.read("level.gltf"));
}

#[test]
fn instances_share_a_diagnostic_and_are_fixed_by_a_command_that_overwrites_nothing() {
    let mut level = Level::flat();
    level.pines("Pines", &[[0.0, 0.0, 0.0], [3.0, 0.5, 0.0], [6.0, 2.0, 0.0]]);
    let (folder, mut client, mut document) = opened(&level);
    let [folded] = &document.diagnostics(&mut client)[..] else { panic!() };
    assert_eq!(
        folded["message"],
        "Pines instance 2 floats 2.00 m above the ground (the worst of 2 instances)"
    );
    let on_disk = || (folder.read("level.gltf"), folder.read("level.bin"));
    let (before, action) =
        (on_disk(), document.actions(&mut client, "Pines", "quickfix").remove(0));
    assert_eq!(
        (action.get("edit"), std::fs::read_dir(folder.path("")).unwrap().count()),
        (None, 2)
    );

    for applied in [false, true] {
        let command = client.send("workspace/executeCommand", action["command"].clone());
        let request = client.take(|message| message["method"] == "workspace/applyEdit");
        client.reply(&request, json!({"applied": applied}));
        if applied {
            document.apply(&mut client, &request["params"]["edit"]);
            client.result(command);
        } else {
            assert_eq!(client.error(command), code::FAILED);
        }
    }
    document.await_codes(&mut client, &[]);
    assert!(on_disk() == before);
    assert_eq!(
        client.refusal("workspace/executeCommand", action["command"].clone()),
        code::CONTENT_MODIFIED
    );
}

#[test]
fn hover_and_symbols_follow_the_hierarchy() {
    let mut level = grove();
    let forest = level.group("Forest", &[1, 2]);
    level.node(forest)["translation"] = json!([10, 0, 0]);
    let (_folder, mut client, document) = opened(&level);
    let position = document.with(json!({"position": document.range_of("Fir")["start"]}));
    let hover = client.call("textDocument/hover", position)["contents"]["value"].to_string();
    for part in ["Forest/Fir", "15.000, 0.500, 0.000", "Ground: Terrain", "Gap: 0.500 m"] {
        assert!(hover.contains(part), "{hover}");
    }
    let symbols = client.call("textDocument/documentSymbol", document.with(json!({})));
    assert_eq!([&symbols[0]["name"], &symbols[1]["name"]], ["Terrain", "Forest"]);
    assert_eq!(symbols[1]["children"][1]["selectionRange"], document.range_of("\"Fir\""));
}

#[test]
fn the_symbols_of_a_deep_hierarchy_can_be_read() {
    let mut level = grove();
    (0..3000).fold(1, |child, _| level.group("", &[child]));
    let (_folder, mut client, document) = opened(&level);
    let symbols = client.call("textDocument/documentSymbol", document.with(json!({})));
    assert_eq!(symbols.to_string().matches("selectionRange").count(), 3003);
}

#[test]
fn sub_levels_see_each_others_unsaved_text() {
    let folder = Folder::new().configured("world = [\"ground.gltf\", \"plants.gltf\"]");
    let mut plants = Level::default();
    plants.pine("Pine", Vec3::ZERO);
    let texts =
        [write_gltf(&folder, "ground", &Level::flat()), write_gltf(&folder, "plants", &plants)];
    let mut client = Client::start(&folder);
    let plants = Document::open(&mut client, &folder, "plants.gltf", &texts[1]);
    let floats = |all: &[Value]| all.iter().any(|one| one["code"] == "foliage/floating");
    assert!(!floats(&plants.diagnostics(&mut client)));
    let mut ground = Document::open(&mut client, &folder, "ground.gltf", &texts[0]);
    ground.replace(
        &mut client,
        "\"translation\": [\n        0.0,\n        0.0",
        "\"translation\": [0, -1",
    );
    plants.diagnostics_where(&mut client, floats);
    client.unread.clear();
    client.notify("textDocument/didClose", ground.with(json!({})));
    plants.diagnostics_where(&mut client, |all| !floats(all));
}

#[test]
fn a_document_outside_the_workspace_brings_its_folder_for_itself_only() {
    let (workspace, folder) = (Folder::new(), Folder::new());
    let text = write_gltf(&folder, "level", &grove());
    let params = json!({"capabilities": {}, "rootUri": uri(&workspace, "")});
    let mut client = Client::spawn(&folder, "").initialized(params);
    Document::open(&mut client, &folder, "level.gltf", &text)
        .await_codes(&mut client, &["foliage/floating"]);
    assert_eq!(client.refusal("world/open", json!({"paths": ["level.gltf"]})), code::FORBIDDEN);
}

#[test]
fn the_first_check_of_a_document_shows_progress_once_the_client_agrees() {
    let folder = Folder::new();
    let text = write_gltf(&folder, "level", &grove());
    let params = json!({"capabilities": {"window": {"workDoneProgress": true}}});
    let mut client = Client::spawn(&folder, "").initialized(params);
    Document::open(&mut client, &folder, "level.gltf", &text).diagnostics(&mut client);
    let create = client.take(|message| message["method"] == "window/workDoneProgress/create");
    assert!(client.unread.iter().all(|message| message["method"] != "$/progress"));
    client.reply(&create, Value::Null);
    for kind in ["begin", "end"] {
        let progress = client.notification("$/progress");
        assert_eq!(
            (&progress["token"], &progress["value"]["kind"]),
            (&create["params"]["token"], &json!(kind))
        );
    }
}

#[test]
fn no_fix_is_offered_after_a_change_that_could_not_be_read() {
    let (_folder, mut client, document) = opened(&grove());
    let params = json!({"textDocument": {"uri": document.uri, "version": 2}, "contentChanges": [{"text": "HALF"}]});
    let change = json!({"jsonrpc": "2.0", "method": "textDocument/didChange", "params": params});
    client.write(&framed(change.to_string().replace("HALF", r"\ud83c").as_bytes()));
    client.take(|message| message["params"]["diagnostics"][0]["severity"] == 1);
    let params = json!({"range": document.range_of("Fir"), "context": {"diagnostics": []}});
    assert_eq!(client.call("textDocument/codeAction", document.with(params)), Value::Null);
}

/// Two floors that meet at x = 0, and a tree of the west's that stands in the east.
fn stray_tree() -> [Level; 2] {
    let [mut west, east] = [-10.0, 10.0].map(|x| {
        let mut level = Level::default();
        level.add("Terrain", &Shape::floor(20.0), [x, 0.0, 0.0]);
        level
    });
    west.pine("Tree", [5.0, 0.0, 0.0]);
    [west, east]
}

#[test]
fn a_quick_fix_moves_a_plant_to_another_sub_level_of_its_document() {
    let [mut level, _] = stray_tree();
    let east = level.add("Terrain", &Shape::floor(20.0), [10.0, 0.0, 0.0]);
    level.group("Level_West", &[0, 1]);
    level.group("Level_East", &[east]);
    let folder = Folder::new().configured("levels = ['Level_*']");
    let (text, mut client) = (write_gltf(&folder, "level", &level), Client::start(&folder));
    let mut document = Document::open(&mut client, &folder, "level.gltf", &text);
    document.await_codes(&mut client, &["foliage/wrong-level"]);
    let [action] = &document.actions(&mut client, "Tree", "quickfix")[..] else { panic!() };
    document.apply(&mut client, &action["edit"]);
    document.await_codes(&mut client, &[]);
    folder.fix_files(&["level.gltf"], "");
    assert_eq!(document.text.as_bytes(), folder.read("level.gltf"));
}

#[test]
fn a_quick_fix_moves_a_plant_to_another_file_whether_or_not_that_is_open() {
    for is_open in [true, false] {
        let folder = Folder::new().configured("world = ['west.gltf', 'east.gltf']");
        let [west, east] = stray_tree();
        let west = write_gltf(&folder, "west", &west);
        let east =
            serde_json::from_str::<Value>(&write_gltf(&folder, "east", &east)).unwrap().to_string();
        folder.write("east.gltf", format!("\u{feff}{east}"));
        let on_disk =
            || ["west.gltf", "east.gltf", "west.bin", "east.bin"].map(|it| folder.read(it));
        let (before, mut client) = (on_disk(), Client::start(&folder));
        let mut west = Document::open(&mut client, &folder, "west.gltf", &west);
        let opened = is_open.then(|| Document::open(&mut client, &folder, "east.gltf", &east));
        let [action] = &west.actions(&mut client, "Tree", "quickfix")[..] else { panic!() };
        let command = client.send("workspace/executeCommand", action["command"].clone());
        let request = client.take(|message| message["method"] == "workspace/applyEdit");
        let mut changes = request["params"]["edit"]["documentChanges"].clone();
        assert_eq!(changes[0]["textDocument"]["version"].is_null(), !is_open);
        changes[0]["textDocument"]["version"] = json!(1);
        let mut east =
            opened.unwrap_or_else(|| Document::open(&mut client, &folder, "east.gltf", &east));
        east.apply(&mut client, &json!({"documentChanges": [changes[0]]}));
        west.apply(&mut client, &json!({"documentChanges": [changes[1]]}));
        client.reply(&request, json!({"applied": true}));
        client.result(command);
        [&west, &east].iter().for_each(|document| document.await_codes(&mut client, &[]));
        assert!(on_disk() == before);
        folder.write("levelwright.toml", "");
        folder.write("west.gltf", &west.text);
        folder.write("east.gltf", &east.text);
        assert_eq!(["west.gltf", "east.gltf"].map(|it| folder.places_in(it, "Tree").len()), [0, 1]);
    }
}

#[test]
fn no_plant_is_moved_to_a_binary_level_or_to_another_editors_document() {
    let (folder, [west, east]) = (Folder::new(), stray_tree());
    let texts = [write_gltf(&folder, "west", &west), write_gltf(&folder, "east", &east)];
    folder.write("east.glb", east.gltf.glb());
    let server = Listener::start(&folder, "");
    let (mut client, mut other) = (server.client(), server.client());
    Document::open(&mut other, &folder, "east.gltf", &texts[1]).diagnostics(&mut other);
    let mut actions = |east: &str| {
        folder.write("levelwright.toml", format!("world = ['west.gltf', '{east}']"));
        Document::open(&mut client, &folder, "west.gltf", &texts[0]).actions(
            &mut client,
            "Tree",
            "quickfix",
        )
    };
    assert_eq!(actions("east.glb").len(), 0);
    let command = actions("east.gltf")[0]["command"].take();
    assert_eq!(client.refusal("workspace/executeCommand", command), code::CONFLICT);
}

#[test]
fn a_check_that_the_server_began_can_be_cancelled_and_is_not_called_clean() {
    let folder = Folder::new();
    let gltf = Workload::new(Kind::Terrain, 100_000, 0.3, 1).level(false);
    let text = write_gltf(&folder, "level", &Level { gltf, double_sided: true });
    let params = json!({"capabilities": {"window": {"workDoneProgress": true}}});
    let mut client = Client::spawn(&folder, "").initialized(params);
    // On a busy machine a check may finish before this client gets to run.
    let cancelled = (0..50).find_map(|round| {
        let document = Document::open(&mut client, &folder, &format!("{round}.gltf"), &text);
        let create = client.take(|message| message["method"] == "window/workDoneProgress/create");
        client.reply(&create, Value::Null);
        client.notify("window/workDoneProgress/cancel", create["params"].clone());
        let first = document.diagnostics(&mut client).remove(0);
        first["message"].as_str().unwrap().contains("cancelled").then_some(document)
    });
    let mut document = cancelled.unwrap();
    document.replace(&mut client, "\"asset\"", " \"asset\"");
    assert_eq!(document.diagnostics(&mut client)[0]["severity"], 2);
}

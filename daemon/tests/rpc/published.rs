//! What the documentation publishes is what the server does.

use serde_json::{Value, json};

use crate::{
    client::{Client, code, frame},
    fixture::{Folder, outside},
    levels::grove,
};

fn page(name: &str) -> String {
    std::fs::read_to_string(outside("LEVELWRIGHT_DOCS", "docs").join(name)).unwrap()
}

fn document() -> Value {
    serde_json::from_str(&Folder::new().run("serve --openrpc").output).unwrap()
}

#[test]
fn the_openrpc_document_is_current_and_whole() {
    let (folder, document) = (Folder::new(), document());
    let published: Value = serde_json::from_str(&page("openrpc.json")).unwrap();
    assert!(published == document, "run `levelwright serve --openrpc > docs/openrpc.json`");
    assert!(Client::start(&folder).call("rpc.discover", json!({})) == document);
    for reference in document.to_string().split("\"$ref\":\"#").skip(1) {
        let pointer = reference.split('"').next().unwrap();
        assert!(document.pointer(pointer).is_some(), "{pointer}");
    }
}

#[test]
fn every_method_refuses_a_misspelt_field() {
    let folder = Folder::new();
    let mut client = Client::start(&folder);
    for method in document()["methods"].as_array().unwrap() {
        let mut params = json!({"wrold": 1});
        for param in
            method["params"].as_array().unwrap().iter().filter(|param| param["required"] == true)
        {
            let name = param["name"].as_str().unwrap();
            params[name] = match name {
                "world" | "seed" => json!(1),
                "paths" | "edits" => json!([]),
                "follow" => json!(true),
                _ => json!(""),
            };
        }
        let id = client.send(method["name"].as_str().unwrap(), params);
        let error = client.response(id)["error"].take();
        assert!(
            error["code"] == code::INVALID_PARAMS && error.to_string().contains("wrold"),
            "{}: {error}",
            method["name"]
        );
    }
}

#[test]
fn the_page_names_every_method_and_error() {
    let (document, page) = (document(), page("protocol.md"));
    for method in
        ["methods", "x-notifications"].iter().flat_map(|kind| document[kind].as_array().unwrap())
    {
        assert!(
            page.contains(&format!("| `{}` |", method["name"].as_str().unwrap())),
            "{}",
            method["name"]
        );
    }
    for (name, error) in document["components"]["errors"].as_object().unwrap() {
        assert!(page.contains(&format!("| {} | {name} |", error["code"])), "{name}");
    }
}

/// Whether all that the page shows is in the message.
fn is_part(shown: &Value, whole: &Value) -> bool {
    match (shown, whole) {
        (Value::Object(shown), Value::Object(whole)) => shown
            .iter()
            .all(|(key, value)| whole.get(key).is_some_and(|field| is_part(value, field))),
        (Value::Array(shown), Value::Array(whole)) => {
            shown.len() == whole.len() && shown.iter().zip(whole).all(|(a, b)| is_part(a, b))
        }
        _ => shown == whole,
    }
}

#[test]
fn the_exchange_on_the_page_replays() {
    let folder = Folder::with(&grove());
    let mut client = Client::spawn(&folder, "");
    let page = page("protocol.md").replace("\r\n", "\n").replace("\n    ", " ");
    for line in page.lines() {
        if let Some(sent) = line.strip_prefix("--> ") {
            let mut message: Value = serde_json::from_str(sent).unwrap();
            message["jsonrpc"] = json!("2.0");
            client.write(&frame(&message));
        } else if let Some(shown) = line.strip_prefix("<-- ") {
            let message = client.take(|_| true);
            assert!(
                is_part(&serde_json::from_str(shown).unwrap(), &message),
                "{shown}\nis not in\n{message}"
            );
        }
    }
    assert_eq!(client.exit_status(), (0, String::new()));
    assert!(client.unread.is_empty());
}

//! The base protocol and the lifecycle, with each way in which a server on tower-lsp can go wrong.

use serde_json::{Value, json};

use crate::{
    client::{Client, World, code, frame, framed, request},
    fixture::Folder,
    levels::{forest, grove},
};

#[test]
fn exit_ends_the_process_though_input_stays_open_and_says_whether_shutdown_came_first() {
    for (shuts_down, status) in [(true, 0), (false, 1)] {
        let folder = Folder::new();
        let mut client = Client::start(&folder);
        if shuts_down {
            assert_eq!(client.call("shutdown", Value::Null), Value::Null);
        }
        client.notify("exit", Value::Null);
        assert_eq!(client.exit_status(), (status, String::new()));
    }
}

#[test]
fn requests_are_refused_before_initialize_and_after_shutdown() {
    let folder = Folder::new();
    let mut client = Client::spawn(&folder, "");
    let refusals = |client: &mut Client| {
        ["world/list", "textDocument/hover"].map(|method| client.refusal(method, json!({})))
    };
    assert_eq!(refusals(&mut client), [code::NOT_INITIALIZED; 2]);
    assert_eq!(client.refusal("initialize", json!({"capabilities": 7})), code::INVALID_PARAMS);
    let mut client = client.initialized(json!({"capabilities": {}}));
    assert_eq!(client.refusal("initialize", json!({"capabilities": {}})), code::INVALID_REQUEST);
    for unknown in ["world/none", "$/none", "$/cancelRequest"] {
        assert!(client.refusal(unknown, json!({})) < 0);
    }
    assert_eq!(client.refusal("world/none", json!({})), code::NO_METHOD);
    client.call("shutdown", json!({}));
    assert_eq!(refusals(&mut client), [code::INVALID_REQUEST; 2]);
}

#[test]
fn no_parameters_can_be_spelt_in_any_way() {
    let folder = Folder::new();
    let mut client = Client::start(&folder);
    for params in [json!({}), json!([]), Value::Null] {
        assert_eq!(client.call("world/list", params), json!([]));
    }
    client.write(&frame(&json!({"jsonrpc": "2.0", "id": "é", "method": "world/list"})));
    assert_eq!(client.response("é")["result"], json!([]));
    assert_eq!(client.refusal("world/info", Value::Null), code::INVALID_PARAMS);
    assert_eq!(client.refusal("world/info", json!([1])), code::INVALID_PARAMS);
}

#[test]
fn a_malformed_message_is_refused_and_the_next_is_served() {
    let folder = Folder::new();
    let mut client = Client::start(&folder);
    let batch = frame(&json!([request(1, "world/list", &json!({}))]));
    let malformed = [
        (framed(b"{\"jsonrpc\": "), code::PARSE),
        (framed(b""), code::PARSE),
        (framed(b"{\"jsonrpc\": \"2.0\", \"method\": \"\xff\"}"), code::PARSE),
        (batch, code::INVALID_REQUEST),
        (framed(b"7"), code::INVALID_REQUEST),
        (framed(b"{}"), code::INVALID_REQUEST),
        (b"Content-Length: many\r\n\r\n{}".into(), code::INVALID_REQUEST),
        (b"Content-Type: none\r\n\r\n".into(), code::INVALID_REQUEST),
        (b"Content-Length: 4\r\n\r\n{\"too\": \"short\"}".into(), code::PARSE),
    ];
    for (bytes, expected) in malformed {
        client.write(&bytes);
        assert_eq!(client.error(Value::Null), expected, "{}", bytes.escape_ascii());
        client.call("world/list", json!({}));
    }
    let deep = format!("{}{}", "[".repeat(100_000), "]".repeat(100_000));
    for method in ["world/create", "textDocument/hover"] {
        let body = format!(
            r#"{{"jsonrpc": "2.0", "id": "deep", "method": "{method}", "params": {{"foliage": {deep}}}}}"#
        );
        client.write(&framed(body.as_bytes()));
        assert_eq!(client.error("deep"), code::INVALID_PARAMS);
    }
}

#[test]
fn an_oversized_message_is_refused_before_its_body_comes_and_then_passed_over() {
    let folder = Folder::new();
    let mut client = Client::start(&folder);
    client.write(format!("Content-Length: {}\r\n\r\n", 129 << 20).as_bytes());
    assert_eq!(client.error(Value::Null), code::INVALID_REQUEST);
    (0..129).for_each(|_| client.write(&vec![b' '; 1 << 20]));
    client.call("world/list", json!({}));
}

#[test]
fn edits_apply_in_the_order_sent_and_a_save_outlasts_the_end_of_input() {
    let folder = Folder::with(&grove());
    let mut client = Client::start(&folder);
    let world = client.open("level.glb");
    let mut send = |revision: u32| {
        let mut params = world.moving("2", [5.0, 0.0, f64::from(revision + 1) / 16.0]);
        params["revision"] = revision.into();
        client.send("world/edit", params)
    };
    let edits: Vec<i64> = (0..500).map(&mut send).collect();
    client.send("world/save", world.alone());
    client.close_output();
    assert_eq!(client.exit_status(), (1, String::new()));
    edits.into_iter().for_each(|edit| _ = client.result(edit));
    folder.assert_at("Fir", [5.0, 0.0, 31.25]);
}

#[test]
fn unsaved_edits_do_not_end_with_the_server_in_silence() {
    let folder = Folder::with(&grove());
    let mut client = Client::start(&folder);
    let world = client.open("level.glb");
    client.call("foliage/fix", world.alone());
    client.notify("exit", Value::Null);
    assert!(client.exit_status().1.contains("level.glb has unsaved edits"));
}

/// Far more slow work than can be done by the time that the next message is read.
fn keep_busy(client: &mut Client, world: &World) -> Vec<i64> {
    (0..200).map(|_| client.send("foliage/fix", world.with(json!({"dryRun": true})))).collect()
}

#[test]
fn slow_requests_hold_up_neither_small_ones_nor_either_kind_of_cancellation() {
    let folder = forest();
    let mut client = Client::start(&folder);
    let world = client.open("level.glb");
    let slow = keep_busy(&mut client, &world);
    let by_token = client.send("foliage/check", world.with(json!({"workDoneToken": "t"})));
    client.notify("window/workDoneProgress/cancel", json!({"token": "t"}));
    client.call("world/edit", world.moving("1:0", [0.0; 3]));
    slow.iter().rev().for_each(|id| client.notify("$/cancelRequest", json!({"id": id})));
    assert_eq!(client.error(slow[199]), code::CANCELLED);
    assert_eq!(client.error(by_token), code::CANCELLED);
}

#[test]
fn a_fix_that_is_answered_as_cancelled_has_changed_nothing() {
    let folder = forest();
    let mut client = Client::start(&folder);
    let world = client.open("level.glb");
    let fix = client.send("foliage/fix", world.alone());
    client.notify("$/cancelRequest", json!({"id": fix}));
    let was_cancelled = client.response(fix)["error"]["code"] == code::CANCELLED;
    assert_eq!(client.call("world/info", world.alone())["saved"], was_cancelled);
}

#[test]
fn progress_begins_and_ends_before_the_answer() {
    let folder = Folder::with(&grove());
    let mut client = Client::start(&folder);
    client.call("world/open", json!({"paths": ["level.glb"], "workDoneToken": 7}));
    assert!(client.unread.iter().all(|message| message["params"]["token"] == 7));
    let kinds = client.unread.iter().map(|message| &message["params"]["value"]["kind"]);
    assert_eq!(kinds.filter(|kind| *kind != "report").collect::<Vec<_>>(), ["begin", "end"]);
}

//! Several editors on one server.

use std::io::Write;

use serde_json::{Value, json};

use crate::{
    client::{Client, Listener, World, code, frame, request},
    fixture::{Folder, NOTHING},
    levels::{Document, findings, forest, grove, write_gltf},
};

fn leave(mut client: Client) {
    client.notify("exit", Value::Null);
    client.assert_ended();
}

#[test]
fn only_loopback_is_listened_on() {
    Folder::new().run("serve --listen 0.0.0.0:0").assert_fails(&["loopback"]);
}

#[test]
fn the_token_is_fresh_and_private_and_never_replaces_another_file() {
    let folder = Folder::with(&grove());
    let tokens = ["", "--token-file token", "--token-file token"].map(|arguments| {
        let server = Listener::start(&folder, arguments);
        #[cfg(unix)]
        {
            use std::os::unix::fs::MetadataExt;
            assert_eq!(std::fs::metadata(&server.token_file).unwrap().mode() & 0o777, 0o600);
        }
        server.credentials()
    });
    assert!(tokens[0] != tokens[1] && tokens[1] != tokens[2]);
    folder.run("serve --listen 0 --token-file level.glb").assert_fails(&["holds no token"]);
    assert_eq!(folder.check(""), ["floating Fir"]);
}

#[test]
fn nothing_is_served_without_the_token() {
    let folder = Folder::new();
    let server = Listener::start(&folder, "");
    let wrong = json!({"capabilities": {}, "initializationOptions": {"token": "0".repeat(64)}});
    let attempts = [
        ("initialize", json!({"capabilities": {}})),
        ("initialize", wrong),
        ("rpc.discover", server.credentials()),
    ];
    for (method, params) in attempts {
        let mut stranger = server.stranger();
        assert_eq!(stranger.refusal(method, params), code::UNAUTHORIZED);
        stranger.assert_ended();
    }
    let mut stranger = server.stranger();
    stranger.write(b"Content-Length: 100000\r\n\r\n");
    assert_eq!(stranger.error(Value::Null), code::UNAUTHORIZED);
}

#[test]
fn idle_strangers_make_way() {
    let folder = Folder::new();
    let server = Listener::start(&folder, "");
    let mut oldest = server.stranger();
    let _idle: Vec<_> = (0..40).map(|_| server.socket()).collect();
    server.client().call("world/list", json!({}));
    oldest.assert_ended();
}

#[test]
fn editors_share_a_world_until_the_last_closes_it() {
    let folder = Folder::with(&grove());
    let server = Listener::start(&folder, "");
    let (mut first, mut second) = (server.client(), server.client());
    let world = first.open("level.glb");
    assert_eq!(second.open(folder.path("level.glb").to_str().unwrap()), world);
    second.call("world/subscribe", world.alone());
    first.call("foliage/fix", world.alone());
    assert_eq!(second.notification("foliage/didChange")["removed"][0]["id"], "2");
    assert_eq!(
        first.call("world/close", world.with(json!({"discard": true}))),
        json!({"freed": false})
    );
    assert_eq!(second.refusal("world/close", world.alone()), code::UNSAVED);
}

#[test]
fn exit_frees_what_the_client_held_except_unsaved_worlds() {
    let folder = Folder::with(&grove());
    folder.write("clean.glb", grove().gltf.glb());
    let server = Listener::start(&folder, "");
    let mut first = server.client();
    let (world, clean) = (first.open("level.glb"), first.open("clean.glb"));
    let preview = World(first.call("world/preview", world.alone())["world"].take());
    for edited in [&world, &preview] {
        first.call("foliage/fix", edited.alone());
    }
    leave(first);

    let mut second = server.client();
    for freed in [clean, preview] {
        assert_eq!(second.refusal("world/info", freed.alone()), code::UNKNOWN_WORLD);
    }
    let [listed] = &second.call("world/list", json!({})).as_array().unwrap().clone()[..] else {
        panic!()
    };
    assert_eq!((&listed["world"], &listed["saved"]), (&world.0, &json!(false)));
    assert_eq!(second.open("level.glb"), world);
    second.call("world/save", world.alone());
    assert_eq!(folder.check(""), NOTHING);
    leave(second);
    assert_eq!(server.client().refusal("world/info", world.alone()), code::UNKNOWN_WORLD);
}

#[test]
fn a_client_that_dies_halfway_through_a_frame_loses_no_edits() {
    let folder = Folder::with(&grove());
    let server = Listener::start(&folder, "");
    let mut dying = server.client();
    let world = dying.open("level.glb");
    dying.call("foliage/fix", world.alone());
    dying.write(b"Content-Length: x\r\n\r\nContent-Length: 999999999999\r\n\r\n{");
    drop(dying);
    assert_eq!(findings(&mut server.client(), &world), NOTHING);
}

#[test]
fn a_subscriber_that_never_reads_disturbs_nobody() {
    let folder = forest();
    let server = Listener::start(&folder, "");
    let mut working = server.client();
    let world = working.open("level.glb");
    working.call("world/subscribe", world.alone());
    let mut stalled = server.socket();
    let mut send =
        |method, params: &Value| stalled.write_all(&frame(&request(1, method, params))).unwrap();
    send("initialize", &server.credentials());
    // Far more than a socket holds.
    (0..8).for_each(|_| send("world/subscribe", &world.alone()));
    send("world/edit", &world.moving("1:0", [0.0, 90.0, 0.0]));
    (0..100).for_each(|_| send("foliage/check", &world.alone()));
    assert_eq!(working.notification("foliage/didChange")["revision"], 1);
    (0..50).for_each(|step| {
        _ = working.call("world/edit", world.moving("1:1", [0.0, step.into(), 0.0]))
    });
    working.call("foliage/check", world.alone());
}

#[test]
fn neither_a_workspace_nor_a_document_widens_the_roots() {
    let (folder, outside) = (Folder::new(), Folder::new());
    let text = write_gltf(&outside, "level", &grove());
    let server = Listener::start(&folder, "");
    let mut params = server.credentials();
    params["rootUri"] = crate::levels::uri(&outside, "").into();
    let mut client = server.stranger().initialized(params);
    Document::open(&mut client, &outside, "level.gltf", &text)
        .await_codes(&mut client, &["level/unread"]);
    assert_eq!(
        client.refusal("world/open", json!({"paths": [outside.path("level.gltf")]})),
        code::FORBIDDEN
    );
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(outside.path(""), folder.path("link")).unwrap();
        assert_eq!(
            client.refusal("world/open", json!({"paths": ["link/level.gltf"]})),
            code::FORBIDDEN
        );
    }
}

#[cfg(unix)]
#[test]
fn one_signal_does_not_discard_unsaved_edits() {
    use std::io::{BufRead, BufReader};

    let folder = Folder::with(&grove());
    let mut server = Listener::start(&folder, "");
    let mut client = server.client();
    let world = client.open("level.glb");
    client.call("foliage/fix", world.alone());
    let process = &mut server.process.0;
    let kill = format!("kill {}", process.id());
    let signal = || {
        assert!(std::process::Command::new("sh").args(["-c", &kill]).status().unwrap().success())
    };
    signal();
    let mut errors = BufReader::new(process.stderr.take().unwrap()).lines();
    assert!(errors.next().unwrap().unwrap().contains("level.glb has unsaved edits"));
    client.call("world/save", world.alone());
    signal();
    assert_eq!(process.wait().unwrap().code(), Some(0));
    assert!(!std::path::Path::new(&server.token_file).exists());
}

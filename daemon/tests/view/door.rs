//! Who is let in, and what is given away.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    process::Stdio,
};

use serde_json::{Value, json};
use tungstenite::{Message, WebSocket, client::IntoClientRequest};

use crate::{
    client::{Process, code, request},
    fixture::Folder,
    levels::grove,
};

struct Viewer {
    _process: Process,
    address: String,
    token: String,
}

struct Page(WebSocket<TcpStream>);

impl Viewer {
    fn start(folder: &Folder, level: &str) -> Self {
        let mut command = folder.command(&format!("view {level} --no-open --format json"));
        command.env("XDG_RUNTIME_DIR", folder.path(".")).env("WGPU_BACKEND", "gl");
        let mut process = Process(command.stdout(Stdio::piped()).spawn().unwrap());
        let line = BufReader::new(process.0.stdout.take().unwrap()).lines().next().unwrap();
        let greeting: Value = serde_json::from_str(&line.unwrap()).unwrap();
        let token = std::fs::read_to_string(greeting["tokenFile"].as_str().unwrap()).unwrap();
        Self { _process: process, address: greeting["address"].as_str().unwrap().into(), token }
    }

    /// The whole response to a request's first lines.
    fn ask(&self, head: &str) -> String {
        let mut socket = TcpStream::connect(&self.address).unwrap();
        socket.write_all(format!("{}\r\n\r\n", head.replace('\n', "\r\n")).as_bytes()).unwrap();
        socket.shutdown(std::net::Shutdown::Write).unwrap();
        let mut response = Vec::new();
        // A refusal may come before all was read, and then ends in a reset.
        _ = socket.read_to_end(&mut response);
        String::from_utf8(response).unwrap()
    }

    fn get(&self, path: &str) -> String {
        self.ask(&format!("GET {path} HTTP/1.1\nHost: {}", self.address))
    }

    fn stranger(&self) -> Page {
        let mut upgrade = format!("ws://{}/rpc", self.address).into_client_request().unwrap();
        upgrade.headers_mut().insert("origin", format!("http://{}", self.address).parse().unwrap());
        Page(tungstenite::client(upgrade, TcpStream::connect(&self.address).unwrap()).unwrap().0)
    }

    fn page(&self) -> Page {
        let mut page = self.stranger();
        assert_eq!(page.initialize(&self.token)["result"]["serverInfo"]["name"], "levelwright");
        page
    }
}

impl Page {
    fn call(&mut self, method: &str, params: Value) -> Value {
        self.0.send(Message::text(request(1, method, &params).to_string())).unwrap();
        self.read().unwrap()
    }

    fn initialize(&mut self, token: &str) -> Value {
        self.call(
            "initialize",
            json!({"capabilities": {}, "initializationOptions": {"token": token}}),
        )
    }

    fn read(&mut self) -> Option<Value> {
        Some(serde_json::from_str(self.0.read().ok()?.to_text().unwrap()).unwrap())
    }
}

fn status(response: &str) -> &str {
    response.split(' ').nth(1).unwrap()
}

#[test]
fn every_file_of_the_page_is_served_under_a_strict_policy_and_nothing_else_is() {
    let folder = Folder::with(&grove());
    let viewer = Viewer::start(&folder, "level.glb");
    for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src/view/page")).unwrap() {
        let (name, path) = file.map(|file| (file.file_name(), file.path())).unwrap();
        let response = viewer.get(&format!("/{}", name.display()));
        let (head, body) = response.split_once("\r\n\r\n").unwrap();
        assert!(body == std::fs::read_to_string(path).unwrap(), "{name:?} is not embedded");
        for line in [
            "content-security-policy: default-src 'none'; script-src 'self'; style-src 'self';",
            "frame-ancestors 'none'; require-trusted-types-for 'script'",
            "referrer-policy: no-referrer",
            "x-content-type-options: nosniff",
        ] {
            assert!(head.contains(line), "{line} is not in {head}");
        }
    }
    assert!(viewer.get("/").contains("<!doctype html>"));
    for path in ["/level.glb", "/../level.glb", "/page/main.js", "//main.js"] {
        assert_eq!(status(&viewer.get(path)), "404", "{path}");
    }
    for head in ["POST / HTTP/1.1", "Content-Length: 2", "GET / HTTP/1.0"] {
        assert_eq!(status(&viewer.ask(head)), "400", "{head}");
    }
}

#[test]
fn another_host_or_another_origin_is_refused() {
    let folder = Folder::with(&grove());
    let viewer = Viewer::start(&folder, "level.glb");
    let (own, local) = (&viewer.address, &viewer.address.replace("127.0.0.1", "localhost"));
    let other = &own.replace("127.0.0.1", "other.invalid");
    let upgrade = "Connection: Upgrade\nUpgrade: websocket\nSec-WebSocket-Version: 13\n\
        Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==";
    for (headers, for_file, for_socket) in [
        (format!("Host: {own}\nOrigin: http://{own}"), "200", "101"),
        (format!("Host: {local}\nOrigin: http://{local}"), "200", "101"),
        (format!("Host: {own}"), "200", "403"),
        (format!("Host: {other}"), "403", "403"),
        (format!("Host: {other}\nOrigin: http://{other}"), "403", "403"),
        (format!("Host: {own}\nHost: {other}\nOrigin: http://{own}"), "403", "403"),
        (format!("Origin: http://{own}"), "403", "403"),
        (format!("Host: {own}\nOrigin: http://{other}"), "403", "403"),
        (format!("Host: {own}\nOrigin: http://{own}0"), "403", "403"),
        (format!("Host: {own}\nOrigin: null"), "403", "403"),
    ] {
        let answers =
            [format!("/ HTTP/1.1\n{headers}"), format!("/rpc HTTP/1.1\n{headers}\n{upgrade}")]
                .map(|rest| viewer.ask(&format!("GET {rest}")));
        assert_eq!(answers.each_ref().map(|it| status(it)), [for_file, for_socket], "{headers}");
    }
}

#[test]
fn a_socket_without_the_token_is_told_so_and_closed() {
    let folder = Folder::with(&grove());
    let viewer = Viewer::start(&folder, "level.glb");
    let [mut wrong, mut hasty, mut wordy] = [(); 3].map(|()| viewer.stranger());
    assert_eq!(wrong.initialize(&"0".repeat(64))["error"]["code"], code::UNAUTHORIZED);
    assert_eq!(hasty.call("world/list", json!({}))["error"]["code"], code::UNAUTHORIZED);
    _ = wordy.0.send(Message::text(" ".repeat(1 << 17)));
    assert!(wordy.read().is_none_or(|answer| answer["error"]["code"] == code::UNAUTHORIZED));
    assert_eq!([wrong.read(), hasty.read(), wordy.read()], [None, None, None]);
}

#[test]
fn a_page_stays_beside_its_level_and_its_edits_outlast_it() {
    let folder = Folder::new();
    folder.write("levels/a.glb", grove().gltf.glb());
    let viewer = Viewer::start(&folder, "levels/a.glb");
    let mut page = viewer.page();
    page.0.send(Message::text("{")).unwrap();
    assert_eq!(page.read().unwrap()["error"]["code"], code::PARSE);
    page.0.send(Message::Ping("there?".into())).unwrap();
    assert_eq!(page.0.read().unwrap(), Message::Pong("there?".into()));
    // Larger than a stranger's message may be.
    let edit = json!({"op": "add", "name": "x".repeat(1 << 17)});
    assert_eq!(
        page.call("world/edit", json!({"world": 1, "edits": [edit]}))["result"]["revision"],
        1
    );
    for (method, params) in [
        ("world/save", json!({"world": 1, "paths": ["outside.glb"]})),
        ("view/swatches", json!({"world": 1, "tileset": "."})),
        ("view/frame", json!({"world": 1, "look": {"tileset": "."}})),
    ] {
        assert_eq!(page.call(method, params)["error"]["code"], code::FORBIDDEN, "{method}");
    }
    drop(page);
    let listing = viewer.page().call("world/list", json!({}))["result"][0].take();
    assert_eq!([&listing["saved"], &listing["follow"]], [false, true]);
}

#[test]
fn it_does_not_start_on_a_bad_level_or_beyond_loopback() {
    let folder = Folder::with(&grove());
    folder.write("bad.glb", "no level");
    folder.run("view bad.glb --no-open").assert_fails(&["bad.glb"]);
    folder.run("view nowhere/missing.glb --no-open").assert_fails(&["missing.glb"]);
    folder.run("view level.glb --no-open --tileset art").assert_fails(&["art: not a folder"]);
    folder.run("view level.glb --no-open --listen 0.0.0.0:0").assert_fails(&["loopback"]);
}

#[test]
#[cfg(target_os = "linux")]
fn the_token_reaches_the_browser_only_through_a_private_file() {
    use std::os::unix::fs::PermissionsExt;

    let folder = Folder::with(&grove());
    let told = folder.path("told");
    assert!(std::process::Command::new("mkfifo").arg(&told).status().unwrap().success());
    folder.write("browser", format!("echo \"$@\" > {}", told.display()));
    let mut command = folder.command("view level.glb");
    command.env("BROWSER", format!("sh {}", folder.path("browser").display()));
    command.env("XDG_RUNTIME_DIR", folder.path(".")).env("WGPU_BACKEND", "gl");
    let mut process =
        Process(command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap());

    let arguments = std::fs::read_to_string(told).unwrap();
    let launcher = arguments.trim().strip_prefix("file://").unwrap();
    assert_eq!(std::fs::metadata(launcher).unwrap().permissions().mode() & 0o777, 0o600);
    let text = std::fs::read_to_string(launcher).unwrap();
    let token = &text.split_once("/#").unwrap().1[..64];

    let stop = format!("kill {}", process.0.id());
    assert!(std::process::Command::new("sh").args(["-c", &stop]).status().unwrap().success());
    assert_eq!(process.0.wait().unwrap().code(), Some(0));
    let output = std::io::read_to_string(process.0.stdout.take().unwrap()).unwrap();
    let errors = std::io::read_to_string(process.0.stderr.take().unwrap()).unwrap();
    assert!(output.contains("http://127.0.0.1:"), "{output}");
    assert!([&arguments, &output, &errors].iter().all(|text| !text.contains(token)));
    let left = std::fs::read_dir(folder.path(".")).unwrap().map(|file| file.unwrap().file_name());
    assert_eq!(left.filter(|name| name.to_string_lossy().starts_with("levelwright-")).count(), 0);
}

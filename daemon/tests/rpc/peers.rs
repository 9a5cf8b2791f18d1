//! Clients that we did not write.

use std::{path::Path, process::Command};

use crate::{
    client::Listener,
    fixture::{Folder, NOTHING, Run, brief, outside},
    levels::{grove, write_gltf},
};

fn beside(script: &str) -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/rpc").join(script)
}

#[test]
#[ignore = "needs Neovim among the peers"]
fn stock_neovim_shows_findings_and_applies_their_fixes() {
    for line_end in ["\n", "\r\n"] {
        let (folder, mut level) = (Folder::new(), grove());
        level.pine("Spruce é🌲", [9.0, 2.0, 0.0]);
        level.pines("Pines", &[[0.0, 1.0, 9.0], [3.0, 0.5, 9.0]]);
        let text = write_gltf(&folder, "level", &level);
        folder.write("level.gltf", format!("\u{feff}{}", text.replace('\n', line_end)));
        // The configuration is the one that users are told to write.
        let page = std::fs::read_to_string(outside("LEVELWRIGHT_DOCS", "docs").join("editors.md"))
            .unwrap();
        folder.write("init.lua", page.split("```lua").nth(1).unwrap().split("```").next().unwrap());
        let product = Path::new(env!("CARGO_BIN_EXE_levelwright")).parent().unwrap();
        let mut neovim =
            Command::new(outside("LEVELWRIGHT_PEERS", "target/peers").join("bin/nvim"));
        neovim
            .args(["--headless", "--clean", "-n", "-u", "init.lua", "-l"])
            .arg(beside("neovim.lua"));
        let run = Run::of(
            neovim
                .current_dir(folder.path(""))
                .env("PATH", product)
                .env("XDG_STATE_HOME", folder.path("")),
        );
        assert_eq!(run.status, 0, "{}", run.errors);
        assert_eq!(brief(&folder.report("check level.gltf")["findings"]), NOTHING);
    }
}

#[test]
#[ignore = "needs Node.js, and vscode-jsonrpc among the peers"]
fn vscode_jsonrpc_edits_a_world_over_the_socket() {
    let folder = Folder::with(&grove());
    let server = Listener::start(&folder, "");
    let mut node = Command::new("node");
    node.arg(beside("vscode.mjs")).arg(outside("LEVELWRIGHT_PEERS", "target/peers"));
    let run = Run::of(node.args([&server.address, &server.token_file]));
    assert_eq!(run.status, 0, "{}", run.errors);
    assert_eq!(folder.check(""), NOTHING);
}

#[test]
#[ignore = "needs Node.js, and OpenRPC's tools among the peers"]
fn the_openrpc_document_meets_its_meta_schema() {
    let folder = Folder::new();
    let document = folder.run("serve --openrpc").output;
    let validate = |document: &str| {
        folder.write("openrpc.json", document);
        let mut node = Command::new("node");
        node.arg(beside("openrpc.mjs")).arg(outside("LEVELWRIGHT_PEERS", "target/peers"));
        Run::of(node.arg(folder.path("openrpc.json")))
    };
    let run = validate(&document);
    assert_eq!(run.status, 0, "{}", run.errors);
    assert_eq!(validate(&document.replace("\"summary\": \"", "\"gist\": \"")).status, 1);
}

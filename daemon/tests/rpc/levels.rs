//! The levels that these tests share, and a text editor's side of a document.

use levelwright_bench::workloads::{Kind, Workload};
use serde_json::{Value, json};

use crate::{
    client::Client,
    fixture::{Folder, Level, brief},
};

/// Object 0 is the terrain, 1 a seated `Pine`, and 2 a `Fir` that floats by half a metre.
pub fn grove() -> Level {
    let mut level = Level::flat();
    level.pine("Pine", [0.0, 0.0, 0.0]);
    level.pine("Fir", [5.0, 0.5, 0.0]);
    level
}

/// A `level.glb` that takes thousands of times longer to fix than a message takes to read.
pub fn forest() -> Folder {
    let folder = Folder::new();
    folder.write("level.glb", Workload::new(Kind::Terrain, 40_000, 0.3, 1).level(false).glb());
    folder
}

/// Writes `NAME.gltf` and its buffer, and returns the text.
pub fn write_gltf(folder: &Folder, name: &str, level: &Level) -> String {
    let buffer = format!("{}.bin", name.rsplit('/').next().unwrap());
    let (text, bytes) = level.gltf.gltf(&buffer);
    folder.write(&format!("{name}.bin"), bytes);
    folder.write(&format!("{name}.gltf"), &text);
    text
}

/// As editors save: another file takes its place.
pub fn replace(folder: &Folder, name: &str, bytes: impl AsRef<[u8]>) {
    folder.write("replacement", bytes);
    std::fs::rename(folder.path("replacement"), folder.path(name)).unwrap();
}

pub fn findings(client: &mut Client, world: &crate::client::World) -> Vec<String> {
    brief(&client.call("foliage/check", world.alone())["findings"])
}

pub fn uri(folder: &Folder, name: &str) -> String {
    let path = folder.path(name).to_str().unwrap().replace('\\', "/").replace(' ', "%20");
    format!("file:///{}", path.trim_start_matches('/'))
}

pub struct Document {
    pub uri: String,
    pub text: String,
    pub version: i64,
}

impl Document {
    pub fn open(client: &mut Client, folder: &Folder, name: &str, text: &str) -> Self {
        let uri = uri(folder, name);
        let item = json!({"uri": uri, "languageId": "json", "version": 1, "text": text});
        client.notify("textDocument/didOpen", json!({"textDocument": item}));
        Self { uri, text: text.into(), version: 1 }
    }

    pub fn with(&self, mut params: Value) -> Value {
        params["textDocument"] = json!({"uri": self.uri});
        params
    }

    fn position(&self, offset: usize) -> Value {
        let line = self.text[..offset].rsplit('\n').next().unwrap();
        json!({"line": self.text[..offset].matches('\n').count(), "character": line.encode_utf16().count()})
    }

    fn offset(&self, position: &Value) -> usize {
        let lines =
            self.text.split_inclusive('\n').take(position["line"].as_u64().unwrap() as usize);
        let start: usize = lines.map(str::len).sum();
        let units: Vec<u16> = self.text[start..].encode_utf16().collect();
        start
            + String::from_utf16(&units[..position["character"].as_u64().unwrap() as usize])
                .unwrap()
                .len()
    }

    pub fn range_of(&self, part: &str) -> Value {
        let start = self.text.find(part).unwrap();
        json!({"start": self.position(start), "end": self.position(start + part.len())})
    }

    pub fn change(&mut self, client: &mut Client, changes: &[(Value, &str)]) {
        for (range, text) in changes {
            self.text.replace_range(self.offset(&range["start"])..self.offset(&range["end"]), text);
        }
        self.version += 1;
        let changes: Vec<_> =
            changes.iter().map(|(range, text)| json!({"range": range, "text": text})).collect();
        let document = json!({"uri": self.uri, "version": self.version});
        client.notify(
            "textDocument/didChange",
            json!({"textDocument": document, "contentChanges": changes}),
        );
    }

    pub fn replace(&mut self, client: &mut Client, old: &str, new: &str) {
        self.change(client, &[(self.range_of(old), new)]);
    }

    /// Applies a `WorkspaceEdit`, which must be for this version, and returns how many edits it had.
    pub fn apply(&mut self, client: &mut Client, edit: &Value) -> usize {
        let [change] = &edit["documentChanges"].as_array().unwrap()[..] else { panic!("{edit}") };
        assert_eq!(change["textDocument"], json!({"uri": self.uri, "version": self.version}));
        let edits = change["edits"].as_array().unwrap().iter().rev();
        let edits: Vec<_> =
            edits.map(|edit| (edit["range"].clone(), edit["newText"].as_str().unwrap())).collect();
        self.change(client, &edits);
        edits.len()
    }

    /// The next diagnostics of this version that `are_wanted` passes.
    #[track_caller]
    pub fn diagnostics_where(
        &self,
        client: &mut Client,
        are_wanted: impl Fn(&[Value]) -> bool,
    ) -> Vec<Value> {
        let list = |message: &Value| message["params"]["diagnostics"].as_array().unwrap().clone();
        list(&client.take(|message| {
            let params = &message["params"];
            params["uri"] == self.uri
                && params["version"] == self.version
                && are_wanted(&list(message))
        }))
    }

    #[track_caller]
    pub fn diagnostics(&self, client: &mut Client) -> Vec<Value> {
        self.diagnostics_where(client, |_| true)
    }

    /// Waits for diagnostics with exactly these codes.
    #[track_caller]
    pub fn await_codes(&self, client: &mut Client, codes: &[&str]) {
        self.diagnostics_where(client, |all| all.iter().map(|one| &one["code"]).eq(codes));
    }

    pub fn actions(&self, client: &mut Client, at: &str, only: &str) -> Vec<Value> {
        let params =
            json!({"range": self.range_of(at), "context": {"diagnostics": [], "only": [only]}});
        serde_json::from_value(client.call("textDocument/codeAction", self.with(params))).unwrap()
    }
}

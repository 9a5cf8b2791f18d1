//! Every operation through the command and the protocol, on levels of several layouts and sizes.

mod layouts;

use std::{fs, path::Path, process::Command};

use anyhow::Context;
use clap::ValueEnum;
use serde_json::{Value, json};

use self::layouts::Layout;
use crate::{
    daemon::client::{Client, Server},
    probes::timed,
    process::{measure, product},
};

#[derive(clap::Args)]
pub struct Options {
    /// The sizes to run.
    #[arg(long, value_delimiter = ',', default_value = "1000,20000,200000")]
    plants: Vec<usize>,
    /// The layouts to run; all by default.
    #[arg(long, value_delimiter = ',')]
    layout: Vec<Layout>,
    /// Only writes each level, in a folder of its own in this one.
    #[arg(long)]
    write: Option<std::path::PathBuf>,
}

pub fn run(options: &Options) -> anyhow::Result<()> {
    println!("milliseconds (peak megabytes)");
    let layouts =
        if options.layout.is_empty() { Layout::value_variants() } else { &options.layout };
    for &layout in layouts {
        for &plants in &options.plants {
            let scratch = tempfile::tempdir()?;
            let root = options.write.as_deref().unwrap_or(scratch.path());
            let folder = root.join(format!("{layout:?}-{plants}").to_lowercase());
            fs::create_dir_all(&folder)?;
            let level = layout.write(plants, &folder)?;
            let megabytes = fs::metadata(folder.join(&level))?.len() as f64 / 1e6;
            println!("{layout:?}, {plants} plants, {megabytes:.1} MB");
            if options.write.is_none() {
                println!("  command: {}", commands(&folder, &level)?.join(", "));
                println!("  server:  {}", methods(&folder, &level)?.join(", "));
            }
        }
    }
    Ok(())
}

fn commands(folder: &Path, level: &Path) -> anyhow::Result<Vec<String>> {
    let merged = Path::new("merged").with_extension(level.extension().unwrap_or_default());
    let other = Path::new("other").with_extension(level.extension().unwrap_or_default());
    let jobs = [
        ("check", level, None),
        ("fix", level, Some(&other)),
        ("merge", level, Some(&merged)),
        ("unmerge", &merged, Some(&other)),
        ("cook", level, Some(&other)),
    ];
    let times = jobs.into_iter().map(|(job, input, output)| {
        let mut command = Command::new(product()?);
        command.arg(job).arg(input).current_dir(folder);
        command.args(output.iter().flat_map(|output| [Path::new("-o"), output]));
        command.args((job == "fix").then_some("--unsafe"));
        let (milliseconds, megabytes) = measure(&command)?;
        Ok(format!("{job} {milliseconds:.0} ({megabytes:.0})"))
    });
    times.collect()
}

struct Stopwatch {
    client: Client,
    times: Vec<String>,
}

impl Stopwatch {
    /// Notes the median over `rounds`, and gives the last answer.
    fn time(
        &mut self,
        name: &str,
        rounds: usize,
        mut request: impl FnMut(usize) -> (&'static str, Value),
    ) -> anyhow::Result<Value> {
        let (mut all, mut answer) = (Vec::new(), Vec::new());
        for (method, params) in (0..rounds).map(&mut request) {
            let (body, milliseconds) = timed(|| self.client.round_trip(method, &params));
            answer = body?.to_vec();
            all.push(milliseconds);
        }
        all.sort_by(f64::total_cmp);
        self.times.push(format!("{name} {:.1}", all[rounds / 2]));
        Ok(serde_json::from_slice::<Value>(&answer)?["result"].take())
    }
}

fn methods(folder: &Path, level: &Path) -> anyhow::Result<Vec<String>> {
    let server = Server::start(folder)?;
    let mut watch = Stopwatch { client: server.connect()?, times: Vec::new() };
    let world = &watch.time("open", 1, |_| ("world/open", json!({"paths": [level]})))?["world"];
    let plain = |method| move |_| (method, json!({"world": world}));
    let report = watch.time("subscribe", 1, plain("world/subscribe"))?;
    let findings = report["findings"].as_array().into_iter().flatten();
    let floating = Vec::from_iter(findings.filter(|it| it["rule"] == "foliage/floating").take(20));
    let id = |round: usize| floating.get(round).map(|it| &it["id"]);
    let edit = |edit: Value| ("world/edit", json!({"world": world, "edits": [edit]}));
    watch.time("move", 9, |round| {
        edit(json!({"op": "move", "id": id(0), "transform": {"translation": [round, 50, 3]}}))
    })?;
    watch.time("remove", 5, |round| edit(json!({"op": "remove", "id": id(1 + round)})))?;
    watch.time("undo", 5, plain("world/undo"))?;
    watch.time("fix one", 5, |round| {
        (
            "foliage/fix",
            json!({"world": world, "unsafe": true, "selection": {"ids": [id(1 + round)]}}),
        )
    })?;
    watch.time("ray", 5, |round| {
        let ray = json!({"origin": [round, 90, 0], "direction": [0, -1, 0]});
        ("world/query", json!({"world": world, "ray": ray, "limit": 1}))
    })?;
    watch.time("fix all", 1, |_| ("foliage/fix", json!({"world": world, "unsafe": true})))?;
    watch.time("merge", 1, plain("merge/merge"))?;
    let copy = Path::new("saved").with_extension(level.extension().unwrap_or_default());
    watch.time("save", 1, |_| ("world/save", json!({"world": world, "paths": [copy]})))?;
    if level.extension().is_some_and(|end| end != "glb") {
        watch
            .times
            .push(format!("keystroke {:.0}", keystroke(&mut watch.client, &folder.join(level))?));
    }
    Ok(watch.times)
}

/// The median time from typing a space at the end of a line to the diagnostics of that text.
fn keystroke(client: &mut Client, path: &Path) -> anyhow::Result<f64> {
    let (uri, text) = (format!("file://{}", path.display()), fs::read_to_string(path)?);
    let (line, content) =
        text.lines().enumerate().nth(text.lines().count() / 2).context("no text")?;
    let at = json!({"line": line, "character": content.len()});
    let document = json!({"uri": uri, "languageId": "", "version": 0, "text": text});
    client.notify("initialized", &json!({}))?;
    client.notify("textDocument/didOpen", &json!({"textDocument": document}))?;
    client.await_notification("textDocument/publishDiagnostics")?;
    let mut times = Vec::new();
    for version in 1..=5 {
        let change = json!({"textDocument": {"uri": uri, "version": version},
                            "contentChanges": [{"range": {"start": at, "end": at}, "text": " "}]});
        let (outcome, milliseconds) = timed(|| {
            client.notify("textDocument/didChange", &change)?;
            client.await_notification("textDocument/publishDiagnostics")
        });
        times.push(outcome.map(|()| milliseconds)?);
    }
    times.sort_by(f64::total_cmp);
    Ok(times[2])
}

//! Frames through the socket of `levelwright serve`, beside Godot 4 on the same driver.

mod crowd;
mod godot;

use std::{
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, ensure};
use levelwright_bench::workloads::{Kind, Workload};
use serde_json::{Value, json};

use self::crowd::Crowd;
use crate::{
    daemon::client::{Client, Server},
    probes::timed,
    process::product,
};

/// Frames that are not counted, in which shaders are compiled.
const WARM_UP: usize = 8;
const PLANTS: usize = 100_000;

#[derive(clap::Args)]
pub struct Options {
    /// The folder that the peers were installed in.
    #[arg(long, env = "LEVELWRIGHT_PEERS", default_value = "target/peers")]
    peers: PathBuf,
    /// The folder of real files.
    #[arg(long, env = "LEVELWRIGHT_CORPUS", default_value = "../shared/corpus")]
    corpus: PathBuf,
    /// Each time is the median of this many frames.
    #[arg(long, default_value_t = 30, value_parser = clap::value_parser!(u16).range(1..))]
    frames: u16,
    /// Keep both sides' pictures, and the levels, in this folder.
    #[arg(long)]
    keep: Option<PathBuf>,
    /// Time only our side.
    #[arg(long)]
    alone: bool,
}

/// One way to draw the crowd.
#[derive(Clone, Copy)]
struct Case {
    name: &'static str,
    outlined: bool,
    lit: bool,
    antialias: bool,
}

const OUTLINED: Case = Case { name: "outlined", outlined: true, lit: true, antialias: false };
const CASES: [Case; 4] = [
    OUTLINED,
    Case { name: "no outlines", outlined: false, ..OUTLINED },
    Case { name: "outlined, unlit", lit: false, ..OUTLINED },
    Case { name: "outlined, 4x MSAA", antialias: true, ..OUTLINED },
];

pub fn run(options: &Options) -> anyhow::Result<()> {
    let scratch = tempfile::tempdir()?;
    let folder = &std::path::absolute(options.keep.as_deref().unwrap_or(scratch.path()))?;
    std::fs::create_dir_all(folder)?;
    let server = Server::start(folder)?;
    let mut session = Session { client: server.connect()?, folder, frames: options.frames.into() };
    foxes(options, &mut session)?;
    plants(&mut session)
}

fn foxes(options: &Options, session: &mut Session<'_>) -> anyhow::Result<()> {
    let fox = std::path::absolute(options.corpus.join("gltf/conformance/Fox/glTF-Binary/Fox.glb"))?;
    let crowd = Crowd::new(&fox, 16)?;
    let world = session.open("foxes.glb", &crowd.glb)?;
    println!("256 running Foxes at 1280x720, milliseconds a frame");
    for case in CASES {
        let (ours, report) =
            session.frames(&world, case.name, |frame| crowd.params(case, frame))?;
        ensure!(report["summary"]["drawn"] == crowd.places.len(), "some Foxes are out of view");
        println!(
            "  {:<20} {ours:>7.1} in {} draw calls",
            case.name, report["summary"]["drawCalls"]
        );
        if !options.alone {
            let theirs = godot::fastest(options, session.folder, &fox, &crowd, case)?;
            ensure!(
                report["adapter"] == theirs["adapter"],
                "the drivers differ: {report} {theirs}"
            );
            let milliseconds = theirs["milliseconds"].as_f64().context("Godot gave no time")?;
            let (calls, ratio) = (&theirs["draw_calls"], milliseconds / ours);
            println!(
                "    {:<18} {milliseconds:>7.1} in {calls}   {ratio:.2}x   {}",
                "Godot", theirs["setup"]
            );
        }
    }
    let few = Crowd::new(&fox, 2)?;
    let world = session.open("few.glb", &few.glb)?;
    let (time, report) = session.frames(&world, "four", |frame| few.params(OUTLINED, frame))?;
    println!(
        "  {:<20} {time:>7.1} in {} draw calls, on {}",
        "only four, outlined", report["summary"]["drawCalls"], report["adapter"]
    );
    Ok(())
}

fn plants(session: &mut Session<'_>) -> anyhow::Result<()> {
    let level = Workload::new(Kind::Terrain, PLANTS, 0.01, 1).level(false);
    let world = session.open("plants.glb", &level.glb())?;
    println!("\n{PLANTS} plants at 1280x720, milliseconds a frame");
    let near = json!({"eye": [0, 45, 0], "target": [30, 10, 30], "fov": 70, "maxDistance": 100, "antialias": false});
    for (name, params) in
        [("all", json!({"antialias": false})), ("all, 4x MSAA", json!({})), ("within 100 m", near)]
    {
        session.frames = session.frames.min(5);
        let (time, report) = session.frames(&world, name, |_| params.clone())?;
        println!("  {name:<20} {time:>7.1}   {}", report["summary"]);
    }
    let mut command = Command::new(product()?);
    command.args(["render", "plants.glb", "-o", "plants.png"]).current_dir(session.folder);
    let (done, time) = timed(|| command.output());
    ensure!(done?.status.success(), "levelwright render failed");
    println!("  {:<20} {time:>7.1}", "the whole command");
    Ok(())
}

struct Session<'a> {
    client: Client,
    folder: &'a Path,
    frames: usize,
}

impl Session<'_> {
    fn open(&mut self, name: &str, glb: &[u8]) -> anyhow::Result<Value> {
        std::fs::write(self.folder.join(name), glb)?;
        Ok(self.client.call("world/open", &json!({"paths": [name]}))?["world"].take())
    }

    /// The median round trip, each with its PNG, and the report of one more that is saved as `name`.
    fn frames(
        &mut self,
        world: &Value,
        name: &str,
        params: impl Fn(usize) -> Value,
    ) -> anyhow::Result<(f64, Value)> {
        let request = |frame| {
            let mut params = params(frame);
            params["world"] = world.clone();
            params
        };
        let (mut times, warm_up) = (Vec::new(), WARM_UP.min(self.frames));
        for params in (0..warm_up + self.frames).map(request) {
            let (outcome, time) =
                timed(|| self.client.round_trip("world/render", &params).map(drop));
            times.push(outcome.map(|()| time)?);
        }
        times.drain(..warm_up);
        times.sort_by(f64::total_cmp);
        let mut last = request(0);
        last["output"] = json!(self.folder.join(format!("{name}.png")));
        Ok((times[times.len() / 2], self.client.call("world/render", &last)?))
    }
}

//! Strokes through the socket of `levelwright serve`, as a subscribed editor makes them.

use std::path::Path;

use anyhow::Context;
use serde_json::{Value, json};

use super::Options;
use crate::{daemon::client::Server, probes::timed};

pub fn run(options: &Options) -> anyhow::Result<()> {
    let folder = tempfile::tempdir()?;
    let server = Server::start(folder.path())?;
    let (mut client, mut maps) = (server.connect()?, Vec::new());
    for side in [64, 4096] {
        maps.push(format!("{side}.lwmap"));
        client.call("terrain/new", &json!({"path": maps.last(), "size": [side, side]}))?;
    }
    if let Some(map) = &options.map {
        maps.push("real".into());
        copy_map(map, &folder.path().join("real"))?;
    }
    println!(
        "\n{:<44}{:>9}{:>9}{:>9}",
        "through the daemon, radius 3, milliseconds", "p50", "p99", "worst"
    );
    for map in maps {
        let world = client.call("world/open", &json!({"paths": [map]}))?["world"].take();
        client.call("world/subscribe", &json!({"world": world}))?;
        let info = client.call("terrain/info", &json!({"world": world}))?;
        let side = |axis: usize| info["tiles"][axis].as_f64().context("no size");
        let (size, mut random) = ([side(0)?, side(1)?], fastrand::Rng::with_seed(1));
        for (name, follow) in [("paint", false), ("raise", true), ("raise", false)] {
            client.call("world/follow", &json!({"world": world, "follow": follow}))?;
            let (method, mut times) = (format!("terrain/{name}"), Vec::new());
            for _ in 0..options.samples {
                let at = size.map(|side| 1.0 + random.f64() * (side - 2.0));
                let mut params = json!({"world": world, "at": at, "radius": 3, "grid": true});
                match name {
                    "paint" => params["texture"] = Value::from(random.u8(..4).to_string()),
                    _ => params["amount"] = Value::from(if random.bool() { 8 } else { -8 }),
                }
                let (answer, milliseconds) =
                    timed(|| client.round_trip(&method, &params).map(drop));
                answer?;
                times.push(milliseconds);
            }
            times.sort_by(f64::total_cmp);
            let cells = [50, 99, 100]
                .map(|percent| format!("{:>9.3}", times[(times.len() - 1) * percent / 100]));
            let row = format!(
                "{name}{}, {map} ({} doodads)",
                if follow { " with follow" } else { "" },
                info["doodads"]
            );
            println!("{row:<44}{}", cells.concat());
        }
        client.call("world/close", &json!({"world": world, "discard": true}))?;
    }
    Ok(())
}

/// The server may open only what lies in its own folder.
fn copy_map(map: &Path, to: &Path) -> anyhow::Result<()> {
    let mut command = std::process::Command::new(crate::process::product()?);
    let output = command.args(["terrain", "export", "-o"]).args([to, map]).output()?;
    anyhow::ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(())
}

//! The whole `merge` process beside gltfpack's.

use std::{
    ffi::OsStr,
    fs::{self, File},
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::ensure;
use levelwright_bench::town;
use serde_json::Value;

use crate::process::{self, product};

#[derive(clap::Args)]
pub struct Options {
    /// The folder that the peers were installed in.
    #[arg(long, env = "LEVELWRIGHT_PEERS", default_value = "target/peers")]
    peers: PathBuf,
    /// The sizes to run.
    #[arg(long, value_delimiter = ',', default_value = "10000,100000,500000")]
    nodes: Vec<usize>,
    /// The numbers of distinct meshes to run.
    #[arg(long, value_delimiter = ',', default_value = "50,50000")]
    meshes: Vec<usize>,
    /// How many times each mesh is stored.
    #[arg(long, default_value_t = 1)]
    copies: usize,
    /// Each time is the least of this many rounds.
    #[arg(long, default_value_t = 5)]
    rounds: usize,
    /// In place of the benchmark, count the draw calls that both leave in these levels.
    #[arg(long, num_args = 1..)]
    draws: Vec<PathBuf>,
}

pub fn run(options: &Options) -> anyhow::Result<()> {
    let (folder, gltfpack) = (tempfile::tempdir()?, options.peers.join("bin/gltfpack"));
    if !options.draws.is_empty() {
        return options.draws.iter().try_for_each(|level| draws(level, &gltfpack, folder.path()));
    }
    let [level, ours, theirs] =
        ["level.glb", "ours.glb", "theirs.glb"].map(|name| folder.path().join(name));
    for &meshes in &options.meshes {
        for &nodes in options.nodes.iter().filter(|&&nodes| nodes > meshes) {
            fs::write(&level, town::level(nodes, meshes, options.copies, 1).glb())?;
            // Or the disk would be busy with it during the rounds.
            File::options().write(true).open(&level)?.sync_all()?;
            let mut least = [(f64::INFINITY, 0.0); 2];
            for _ in 0..options.rounds {
                let runs = [
                    measure(&product()?, &[os("merge"), os(&level), os("-o"), os(&ours)], &ours)?,
                    measure(&gltfpack, &packing(&level, &theirs), &theirs)?,
                ];
                for (least, (milliseconds, megabytes)) in least.iter_mut().zip(runs) {
                    *least = (least.0.min(milliseconds), megabytes.max(least.1));
                }
            }
            let [(our_time, our_memory), (their_time, their_memory)] = least;
            println!(
                "{nodes:>7} nodes {meshes:>6} meshes: {our_time:>6.0} ms {our_memory:>4.0} MB   gltfpack {their_time:>6.0} ms {their_memory:>4.0} MB   {:.2}x",
                their_time / our_time
            );
        }
    }
    Ok(())
}

fn os(text: &(impl AsRef<OsStr> + ?Sized)) -> &OsStr {
    text.as_ref()
}

fn packing<'a>(level: &'a Path, output: &'a Path) -> [&'a OsStr; 6] {
    [os("-mi"), os("-noq"), os("-i"), os(level), os("-o"), os(output)]
}

/// The output is removed, so that each run makes it anew.
fn measure(program: &Path, arguments: &[&OsStr], output: &Path) -> anyhow::Result<(f64, f64)> {
    let figures = process::measure(Command::new(program).args(arguments))?;
    fs::remove_file(output)?;
    Ok(figures)
}

/// Both outputs are counted by the same command.
fn draws(level: &Path, gltfpack: &Path, folder: &Path) -> anyhow::Result<()> {
    let summary = |level: &Path| -> anyhow::Result<Value> {
        let done = Command::new(product()?)
            .arg("merge")
            .arg(level)
            .args(["--dry-run", "--format", "json"])
            .output()?;
        ensure!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr));
        Ok(serde_json::from_slice::<Value>(&done.stdout)?["summary"].take())
    };
    let (ours, packed) = (summary(level)?, folder.join("packed.glb"));
    let theirs =
        match Command::new(gltfpack).args(packing(level, &packed)).output()?.status.success() {
            true => summary(&packed)?["draws_before"].to_string(),
            false => "cannot read it".into(),
        };
    println!(
        "{}: {} to {}; gltfpack {theirs}",
        level.display(),
        ours["draws_before"],
        ours["draws_after"]
    );
    Ok(())
}

//! Whole processes of ours on a scene, beside the time that Godot takes to load it.

pub mod project;

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, ensure};
use levelwright_bench::workloads::{Kind, Workload};

use self::project::Form;
use crate::{probes::timed, process::product};

#[derive(clap::Args)]
pub struct Options {
    /// The folder that the peers were installed in.
    #[arg(long, env = "LEVELWRIGHT_PEERS", default_value = "target/peers")]
    peers: PathBuf,
    #[arg(long, default_value_t = 100_000)]
    plants: usize,
    /// The forms to run.
    #[arg(long, value_delimiter = ',', default_value = "nodes,instances,multimesh")]
    form: Vec<Form>,
    /// Each time is the least of this many rounds.
    #[arg(long, default_value_t = 5)]
    rounds: usize,
    /// Makes the project in this folder, and leaves it there.
    #[arg(long)]
    keep: Option<PathBuf>,
}

/// Each with its arguments after the scene, and whether it reads the merged one.
const JOBS: [(&str, &[&str], bool); 4] = [
    ("check", &[], false),
    ("fix", &["-o", "fixed.tscn"], false),
    ("merge", &["-o", "merged.tscn"], false),
    ("unmerge", &["-o", "back.tscn"], true),
];

pub fn run(options: &Options) -> anyhow::Result<()> {
    let (scratch, workload) =
        (tempfile::tempdir()?, Workload::new(Kind::Terrain, options.plants, 0.1, 1));
    let folder = options.keep.as_deref().unwrap_or(scratch.path());
    fs::create_dir_all(folder)?;
    project::write_assets(folder, &workload)?;
    fs::write(folder.join("load.gd"), include_str!("load.gd"))?;
    godot(options, folder, &["--import"])?;
    println!(
        "{} plants on {} triangles, milliseconds",
        options.plants,
        workload.shapes[0].triangles.len()
    );
    for &form in &options.form {
        let (name, text) =
            (format!("{form:?}.tscn").to_lowercase(), project::scene(&workload, form)?);
        fs::write(folder.join(&name), &text)?;
        // Or the disk would be busy with it during the rounds.
        fs::File::options().write(true).open(folder.join(&name))?.sync_all()?;
        let jobs = &JOBS[..if form == Form::Multimesh { 2 } else { JOBS.len() }];
        let (mut ours, mut theirs) = (vec![f64::INFINITY; jobs.len()], [f64::INFINITY; 2]);
        for _ in 0..options.rounds {
            for (least, (job, arguments, is_merged)) in ours.iter_mut().zip(jobs) {
                *least = least.min(time(
                    folder,
                    job,
                    if *is_merged { "merged.tscn" } else { &name },
                    arguments,
                )?);
            }
            let times = godot(options, folder, &["-s", "load.gd", "--", &name])?;
            let times = times
                .lines()
                .find_map(|line| line.strip_prefix("RESULT "))
                .context("Godot did not load it")?;
            for (least, time) in theirs.iter_mut().zip(times.split(' ')) {
                *least = least.min(time.parse()?);
            }
        }
        ensure!(
            form == Form::Multimesh || fs::read_to_string(folder.join("back.tscn"))? == text,
            "unmerge gave another scene"
        );
        let [load, nodes] = theirs;
        println!(
            "\n{form:?}, {} MB: Godot loads it in {load:.0}, and makes its nodes in {nodes:.0} more",
            text.len() >> 20
        );
        for (time, (job, ..)) in ours.iter().zip(jobs) {
            println!(
                "  {job:<8} {time:>6.0}   {:.2}x its load, {:.2}x both",
                load / time,
                (load + nodes) / time
            );
        }
    }
    Ok(())
}

fn time(folder: &Path, job: &str, scene: &str, arguments: &[&str]) -> anyhow::Result<f64> {
    let mut command = Command::new(product()?);
    command.args([job, scene]).args(arguments).current_dir(folder).stdout(Stdio::null());
    let (status, milliseconds) = timed(|| command.status());
    ensure!(matches!(status?.code(), Some(0 | 1)), "levelwright {job} failed");
    Ok(milliseconds)
}

fn godot(options: &Options, folder: &Path, arguments: &[&str]) -> anyhow::Result<String> {
    let mut command = Command::new(std::path::absolute(options.peers.join("bin/godot"))?);
    // Or an error in the script would leave it running.
    command.args(["--headless", "--quit-after", "1000"]).args(arguments).current_dir(folder);
    let done = command.output().context("Godot is missing: run `scripts/install-tools godot`")?;
    Ok(String::from_utf8_lossy(&done.stdout).into())
}

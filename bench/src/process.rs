//! Whole processes, from their start to their exit.

use std::{
    fs::File,
    path::PathBuf,
    process::{Command, Stdio},
};

use anyhow::{Context, ensure};
use levelwright_bench::workloads::Workload;

use crate::probes::timed;

pub struct Run {
    pub milliseconds: f64,
    pub findings: u64,
}

pub fn time_checks(workload: &Workload, rounds: usize) -> anyhow::Result<Vec<(&'static str, Run)>> {
    let folder = tempfile::tempdir()?;
    let (level, output) = (folder.path().join("level.glb"), folder.path().join("report"));
    std::fs::write(&level, workload.level(false).glb())?;
    // Or the disk would be busy with it during the rounds.
    File::options().write(true).open(&level)?.sync_all()?;
    let run = |anchor: &str, format: &str| -> anyhow::Result<f64> {
        let mut command = Command::new(product()?);
        command
            .arg("check")
            .arg(&level)
            .args(["--anchor", anchor, "--format", format])
            .stdout(File::create(&output)?);
        let (status, milliseconds) = timed(|| command.status());
        ensure!(matches!(status?.code(), Some(0 | 1)), "levelwright check failed");
        Ok(milliseconds)
    };
    let runs =
        [("check", "foot"), ("check, by pivot", "pivot")].into_iter().map(|(name, anchor)| {
            let mut milliseconds = f64::INFINITY;
            for _ in 0..rounds {
                milliseconds = milliseconds.min(run(anchor, "text")?);
            }
            run(anchor, "json")?;
            let report: serde_json::Value = serde_json::from_slice(&std::fs::read(&output)?)?;
            let findings =
                report["summary"]["findings"].as_u64().context("the report has no summary")?;
            Ok((name, Run { milliseconds, findings }))
        });
    runs.collect()
}

/// Milliseconds and peak megabytes, by GNU time. The status 1, for findings, is no failure.
pub fn measure(job: &Command) -> anyhow::Result<(f64, f64)> {
    let mut command = Command::new("time");
    command.args(["-f", "%M"]).arg(job.get_program()).args(job.get_args()).stdout(Stdio::null());
    command.current_dir(job.get_current_dir().unwrap_or(".".as_ref()));
    let (done, milliseconds) = timed(|| command.output());
    let done = done.context("GNU time is needed")?;
    let errors = String::from_utf8_lossy(&done.stderr);
    ensure!(matches!(done.status.code(), Some(0 | 1)), "{job:?} failed: {errors}");
    Ok((milliseconds, errors.lines().last().unwrap_or_default().parse::<f64>()? / 1024.0))
}

pub fn product() -> anyhow::Result<PathBuf> {
    let path = std::env::current_exe()?
        .with_file_name(format!("levelwright{}", std::env::consts::EXE_SUFFIX));
    ensure!(path.exists(), "{} is missing: run `cargo build --release` first", path.display());
    Ok(path)
}

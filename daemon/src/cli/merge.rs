//! `merge` and `unmerge`.

use std::{
    cmp::Reverse,
    io::{self, Write},
    path::PathBuf,
};

use hashbrown::HashMap;

use super::{
    Failure,
    args::{Destination, PlainFormat},
    for_each_world, json, outputs, print, save_all,
    text::{self, Plain, count, grouped},
};
use crate::ops::{self, Access, MergeReport, Options, Progress, Session, Units};

const SHOWN_BATCHES: usize = 12;
const SHOWN_NAMES: usize = 3;

#[derive(clap::Args)]
pub struct MergeArgs {
    /// .glb or .gltf files
    #[arg(required = true, value_name = "LEVEL")]
    paths: Vec<PathBuf>,
    /// Open the files as sub-levels of one world, which share their HLOD volumes
    #[arg(long)]
    world: bool,
    /// The level's unit of length: m, cm, mm, km, in, ft, or a number of metres
    #[arg(long)]
    units: Option<Units>,
    /// How to print the report
    #[arg(long, default_value = "text")]
    format: PlainFormat,
    /// List every batch and skipped object in text, however many
    #[arg(long)]
    all: bool,
    #[command(flatten, next_help_heading = "Output (one is required)")]
    destination: Destination,
}

/// What the report calls the job: done, in a dry run, and what it leads to.
pub(super) struct Words(&'static str, &'static str, &'static str);

pub(super) const MERGE: Words = Words("Merged", "Would merge", "into");
pub(super) const UNMERGE: Words = Words("Restored", "Would restore", "from");

pub(super) fn run(
    args: &MergeArgs,
    words: &Words,
    job: impl Fn(&mut Session, &dyn Progress) -> Result<MergeReport, ops::Error>,
) -> Result<(), Failure> {
    let plans = ops::plan_worlds(&args.paths, args.world, &Access::default())?;
    let outputs = outputs::plan(&plans, &args.destination)?;
    let (mut report, mut sessions) = (MergeReport::default(), Vec::new());
    let options = Options { units: args.units, ..Options::default() };
    let failures = for_each_world(&options, &plans, |_, mut session, bar| {
        // What one stage frees is of sizes that the next cannot use, and would add to the peak.
        mimalloc::collect(true);
        report.append(job(&mut session, bar)?);
        mimalloc::collect(true);
        sessions.push(session);
        Ok(())
    })?;
    if failures > 0 {
        return Err(Failure::Levels(failures));
    }
    report.require_matches()?;
    let written = save_all(&sessions, outputs)?;
    print(|out| match args.format {
        PlainFormat::Json => json(out, &report),
        PlainFormat::Text => {
            batches(out, &report, args.all)?;
            skipped(out, &report, args.all)?;
            let instances = report.batches.iter().map(|batch| u64::from(batch.instances)).sum();
            let (total, draws) = (report.batches.len() as u64, report.summary);
            writeln!(
                out,
                "{} {} {} {} {}. Draw calls: {} before, {} after.",
                if written.is_some() { words.0 } else { words.1 },
                count(instances, "object"),
                words.2,
                grouped(total),
                if total == 1 { "batch" } else { "batches" },
                grouped(draws.draws_before),
                grouped(draws.draws_after),
            )?;
            text::written(out, written.as_deref())
        }
    })?;
    // The process is about to end, which frees a large world faster than dropping it.
    std::mem::forget((report, sessions));
    Ok(())
}

fn batches(out: &mut impl Write, report: &MergeReport, all: bool) -> io::Result<()> {
    for own in report.batches.chunk_by(|a, b| a.file == b.file) {
        writeln!(out, "{}", Plain(&own[0].file))?;
        let mut own = Vec::from_iter(own);
        own.sort_by_key(|batch| Reverse(batch.instances));
        let folded = own.split_off(if all { own.len() } else { own.len().min(SHOWN_BATCHES) });
        for batch in own {
            let [x, y, z] =
                batch.pivot.map(|coordinate| (coordinate * 100.0).round() / 100.0 + 0.0);
            writeln!(
                out,
                "  {}: {} at ({x}, {y}, {z})",
                Plain(&batch.name),
                count(batch.instances.into(), "instance")
            )?;
        }
        if !folded.is_empty() {
            writeln!(out, "  ... and {} more (--all lists them)", grouped(folded.len() as u64))?;
        }
        writeln!(out)?;
    }
    Ok(())
}

fn skipped(out: &mut impl Write, report: &MergeReport, all: bool) -> io::Result<()> {
    let (mut places, mut by_reason) = (HashMap::new(), Vec::new());
    for skipped in &report.skipped {
        let at = *places.entry(&skipped.reason).or_insert_with(|| {
            by_reason.push((&skipped.reason, Vec::new()));
            by_reason.len() - 1
        });
        by_reason[at].1.push(&skipped.object);
    }
    by_reason.sort_by_key(|(_, objects)| Reverse(objects.len()));
    let shown = if all { by_reason.len() } else { by_reason.len().min(SHOWN_BATCHES) };
    for (reason, objects) in &by_reason[..shown] {
        let names = objects.iter().take(if all { usize::MAX } else { SHOWN_NAMES });
        let mut names = Vec::from_iter(names.map(|object| Plain(object.name()).to_string()));
        names.extend((names.len() < objects.len()).then(|| "...".into()));
        writeln!(
            out,
            "Skipped {} ({}): {}",
            grouped(objects.len() as u64),
            Plain(reason),
            names.join(", ")
        )?;
    }
    match by_reason[shown..].iter().map(|(_, objects)| objects.len() as u64).sum() {
        0 => Ok(()),
        more => {
            writeln!(out, "Skipped {} more for other reasons (--all lists them)", grouped(more))
        }
    }
}

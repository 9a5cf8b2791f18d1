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
    for_each_world, outputs,
    piped::{self, Chores},
    print, save_all,
    text::{self, Plain, count, grouped},
};
use crate::ops::{
    self, Access, Caller, InputFormat, MergeParams, MergeReport, Options, Originals, Progress,
    Session, Units, UnmergeParams,
};

const SHOWN_BATCHES: usize = 12;
const SHOWN_NAMES: usize = 3;

#[derive(clap::Args)]
pub struct MergeArgs {
    /// .glb, .gltf, .tscn or .t3d files; "-" is standard input
    #[arg(required = true, value_name = "LEVEL")]
    paths: Vec<PathBuf>,
    /// Open the files as sub-levels of one world, which share their HLOD volumes
    #[arg(long)]
    world: bool,
    /// The level's unit of length: m, cm, mm, km, in, ft, or a number of metres
    #[arg(long)]
    units: Option<Units>,
    /// For T3D, a folder of glTF files that are named after the assets
    #[arg(long, value_name = "DIR")]
    meshes: Option<PathBuf>,
    /// What standard input holds. With "-o -" the actors to paste go to standard output, and the
    /// report to standard error
    #[arg(long, value_name = "FORMAT", ignore_case = true)]
    input_format: Option<InputFormat>,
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
struct Words(&'static str, &'static str, &'static str);

const MERGE: Words = Words("Merged", "Would merge", "into");
const UNMERGE: Words = Words("Restored", "Would restore", "from");

#[derive(serde::Serialize)]
struct Outcome {
    #[serde(flatten)]
    report: MergeReport,
    #[serde(flatten)]
    chores: Option<Chores>,
    #[serde(skip)]
    written: Option<Vec<PathBuf>>,
}

impl MergeArgs {
    fn pastes(&self) -> bool {
        self.destination.output.as_deref().is_some_and(piped::is_stream)
    }
}

pub(super) fn merge(args: &MergeArgs, mut params: MergeParams) -> Result<(), Failure> {
    // Pasting cannot hide an actor.
    params.originals = params.originals.or(args.pastes().then_some(Originals::Remove));
    run(args, &MERGE, |session, bar| session.merge(&params, Caller::Saver, bar))
}

pub(super) fn unmerge(args: &MergeArgs, params: &UnmergeParams) -> Result<(), Failure> {
    run(args, &UNMERGE, |session, bar| session.unmerge(params, Caller::Saver, bar))
}

fn run(
    args: &MergeArgs,
    words: &Words,
    job: impl Fn(&mut Session, &dyn Progress) -> Result<MergeReport, ops::Error>,
) -> Result<(), Failure> {
    let plans = ops::plan_worlds(&args.paths, args.world, &Access::default())?;
    if args.pastes() && args.paths.len() > 1 {
        return Err(Failure::Usage("only one level can go to standard output".into()));
    }
    let outputs = if args.pastes() { None } else { outputs::plan(&plans, &args.destination)? };
    let (mut report, mut sessions) = (MergeReport::default(), Vec::new());
    let options = Options {
        units: args.units,
        meshes: args.meshes.clone(),
        input_format: args.input_format,
        ..Options::default()
    };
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
    let chores = sessions.first().filter(|_| args.pastes()).map(piped::paste).transpose()?;
    let outcome = Outcome { report, chores, written: save_all(&sessions, outputs)? };
    if args.pastes() {
        let mut out = io::BufWriter::new(io::stderr().lock());
        outcome.tell(&mut out, args, words).and_then(|()| out.flush())?;
    } else {
        print(|out| outcome.tell(out, args, words))?;
    }
    // The process is about to end, which frees a large world faster than dropping it.
    std::mem::forget((outcome, sessions));
    Ok(())
}

impl Outcome {
    fn tell(&self, out: &mut impl Write, args: &MergeArgs, words: &Words) -> io::Result<()> {
        let Self { report, chores, written } = self;
        if let PlainFormat::Json = args.format {
            return super::json(out, self);
        }
        batches(out, report, args.all)?;
        skipped(out, report, args.all)?;
        report.notes.iter().try_for_each(|note| writeln!(out, "{}", Plain(note)))?;
        let instances = report.batches.iter().map(|batch| u64::from(batch.instances)).sum();
        let (total, draws) = (report.batches.len() as u64, report.summary);
        writeln!(
            out,
            "{} {} {} {} {}. Draw calls: {} before, {} after.",
            if args.destination.dry_run { words.1 } else { words.0 },
            count(instances, "object"),
            words.2,
            grouped(total),
            if total == 1 { "batch" } else { "batches" },
            grouped(draws.draws_before),
            grouped(draws.draws_after),
        )?;
        match chores {
            Some(chores) => chores.list(out),
            None => text::written(out, written.as_deref()),
        }
    }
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

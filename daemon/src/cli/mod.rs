//! The command line: a thin front on [`ops`].

mod args;
mod cook;
mod merge;
mod outputs;
mod piped;
mod progress;
mod render;
mod sarif;
mod terrain;
mod text;

use std::{
    io::{self, Write},
    path::PathBuf,
    process::ExitCode,
};

use args::{Command, Format, Levels};
use clap::{CommandFactory, Parser};

use crate::ops::{
    self, Access, CheckParams, FixParams, FixReport, Options, Report, Rule, SaveParams, Session,
};

const FINDINGS_REMAIN: u8 = 1;
const COULD_NOT_DO_THE_JOB: u8 = 2;

#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error(transparent)]
    Operation(#[from] ops::Error),
    #[error(transparent)]
    Serve(#[from] crate::rpc::ServeError),
    #[error("cannot write the report: {0}")]
    Output(#[from] io::Error),
    #[error("{0}")]
    Usage(String),
    /// Each level's own error has been shown.
    #[error("{0} of the levels could not be processed")]
    Levels(usize),
}

/// Runs the command that the process was started with, and returns its exit status.
pub fn run() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Check { levels, params } => check(&levels, &params),
        Command::Cook(args) => cook::run(&args).map(|()| true),
        Command::Fix { levels, destination, params } => fix(&levels, &destination, &params),
        Command::Render(args) => render::run(&args).map(|()| true),
        Command::Merge { args, params } => merge::merge(&args, params).map(|()| true),
        Command::Unmerge { args, params } => merge::unmerge(&args, &params).map(|()| true),
        Command::Serve(options) => crate::rpc::serve(&options).map_err(Failure::from),
        Command::Terrain(args) => terrain::run(&args).map(|()| true),
        Command::View(options) => crate::view::run(&options).map_err(Failure::from),
        Command::Rule { name, format } => explain(name, format).map(|()| true),
        Command::Schema => {
            print(|out| writeln!(out, "{:#}", ops::Config::schema().as_value())).map(|()| true)
        }
        Command::Completions { shell } => complete(shell).map(|()| true),
    };
    match outcome {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => FINDINGS_REMAIN.into(),
        Err(failure) => {
            complain(&failure);
            COULD_NOT_DO_THE_JOB.into()
        }
    }
}

fn complain(failure: &dyn std::error::Error) {
    for (number, line) in failure.to_string().lines().enumerate() {
        _ = writeln!(
            io::stderr(),
            "{}{}",
            if number == 0 { "error: " } else { "" },
            text::Plain(line)
        );
    }
}

/// Runs `job` on each world. One that fails does not stop the others, unless it is the only one.
fn for_each_world(
    options: &Options,
    plans: &[ops::WorldPlan],
    mut job: impl FnMut(usize, Session, &progress::Bar) -> Result<(), ops::Error>,
) -> Result<usize, Failure> {
    let (mut failures, options) = (0, &piped::with_input(options, plans)?);
    for (index, plan) in plans.iter().enumerate() {
        let bar = progress::Bar::new();
        let outcome = Session::open(plan, options, &Access::default(), Vec::new())
            .and_then(|session| job(index, session, &bar));
        drop(bar);
        match outcome {
            Ok(()) => {}
            Err(error) if plans.len() == 1 => return Err(error.into()),
            Err(error) => {
                complain(&error);
                failures += 1;
            }
        }
    }
    Ok(failures)
}

fn check(levels: &Levels, params: &CheckParams) -> Result<bool, Failure> {
    let (plans, mut report) =
        (ops::plan_worlds(&levels.paths, levels.world, &Access::default())?, Report::default());
    let failures = for_each_world(&levels.options, &plans, |index, mut session, bar| {
        report.append(session.check(params, bar)?);
        if index + 1 == plans.len() {
            // The process is about to end, which frees a large world faster than dropping it.
            std::mem::forget(session);
        }
        Ok(())
    })?;
    if failures == 0 {
        report.require_matches()?;
    }
    print(|out| match levels.format {
        Format::Text => text::report(out, &report, levels.all),
        Format::Json => json(out, &report),
        Format::Sarif => json(out, &sarif::log(&report)),
    })?;
    let is_clean = std::mem::ManuallyDrop::new(report).is_clean();
    if failures > 0 { Err(Failure::Levels(failures)) } else { Ok(is_clean) }
}

fn fix(
    levels: &Levels,
    destination: &args::Destination,
    params: &FixParams,
) -> Result<bool, Failure> {
    let plans = ops::plan_worlds(&levels.paths, levels.world, &Access::default())?;
    let outputs = outputs::plan(&plans, destination)?;
    let (mut report, mut sessions) = (FixReport::default(), Vec::new());
    let failures = for_each_world(&levels.options, &plans, |_, mut session, bar| {
        let FixReport { remaining, mut fixed, .. } = session.fix(params, bar)?;
        report.remaining.append(remaining);
        report.fixed.append(&mut fixed);
        sessions.push(session);
        Ok(())
    })?;
    // Nothing is written until every level is known to be sound and every pattern to match.
    if failures > 0 {
        return Err(Failure::Levels(failures));
    }
    report.remaining.require_matches()?;
    let written = save_all(&sessions, outputs)?;
    print(|out| match levels.format {
        Format::Text => text::fix_report(out, &report, written.as_deref(), levels.all),
        Format::Json => json(out, &report),
        Format::Sarif => json(out, &sarif::log(&report.remaining)),
    })?;
    Ok(std::mem::ManuallyDrop::new((report, sessions)).0.remaining.is_clean())
}

/// Saves each world to its outputs, and gives the files written; `None` for a dry run.
fn save_all(
    sessions: &[Session],
    outputs: Option<Vec<Vec<PathBuf>>>,
) -> Result<Option<Vec<PathBuf>>, Failure> {
    let Some(outputs) = outputs else { return Ok(None) };
    let mut written = Vec::new();
    for (session, paths) in sessions.iter().zip(outputs) {
        written.extend(session.save(&SaveParams { paths }, &Access::default())?.written);
    }
    Ok(Some(written))
}

fn explain(rule: Option<Rule>, format: args::PlainFormat) -> Result<(), Failure> {
    let describe = |rule: &Rule| serde_json::json!({"name": rule.name(), "summary": rule.summary(), "explanation": rule.explanation()});
    print(|out| match (format, rule) {
        (args::PlainFormat::Json, Some(rule)) => json(out, &describe(&rule)),
        (args::PlainFormat::Json, None) => {
            json(out, &Rule::ALL.iter().map(describe).collect::<Vec<_>>())
        }
        (args::PlainFormat::Text, Some(rule)) => {
            write!(out, "{}: {}\n\n{}", rule.name(), rule.summary(), rule.explanation())
        }
        (args::PlainFormat::Text, None) => Rule::ALL
            .iter()
            .try_for_each(|rule| writeln!(out, "{:<21}{}", rule.name(), rule.summary())),
    })
}

fn complete(shell: clap_complete::Shell) -> Result<(), Failure> {
    // The generator panics if its output fails, as a closed pipe does.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), "levelwright", &mut script);
    print(|out| out.write_all(&script))
}

type Out<'a> = io::BufWriter<io::StdoutLock<'a>>;

fn print(write: impl FnOnce(&mut Out<'_>) -> io::Result<()>) -> Result<(), Failure> {
    let mut out = io::BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        // A reader such as `head` has seen all that it wants.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => Ok(outcome?),
    }
}

fn json(out: &mut impl Write, value: &impl serde::Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, value)?;
    writeln!(out)
}

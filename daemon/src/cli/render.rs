use std::{
    io::{self, Write},
    path::PathBuf,
};

use super::{Failure, Out, args::PlainFormat, json, print, progress, text::Plain};
use crate::ops::{self, Access, Options, RenderParams, RenderReport, Session};

#[derive(clap::Args)]
pub struct RenderArgs {
    /// Several files are drawn together, as sub-levels of one world
    #[arg(required = true, value_name = "LEVEL")]
    levels: Vec<PathBuf>,
    /// How to print what was drawn
    #[arg(long, default_value = "text")]
    format: PlainFormat,
    #[command(flatten)]
    params: RenderParams,
    #[command(flatten, next_help_heading = "For --findings")]
    options: Options,
}

pub(super) fn run(args: &RenderArgs) -> Result<(), Failure> {
    let access = Access::default();
    for plan in ops::plan_worlds(&args.levels, true, &access)? {
        let options = super::piped::with_input(&args.options, std::slice::from_ref(&plan))?;
        let mut session = Session::open(&plan, &options, &access, Vec::new())?;
        let report = session.render(&args.params, &progress::Bar::new())?;
        // The process is about to end, which frees a large world faster than dropping it.
        std::mem::forget(session);
        for warning in &report.warnings {
            _ = writeln!(io::stderr(), "warning: {}", Plain(warning));
        }
        print(|out| match args.format {
            PlainFormat::Json => json(out, &report),
            PlainFormat::Text => text(out, &report, &args.params),
        })?;
    }
    Ok(())
}

fn text(out: &mut Out<'_>, report: &RenderReport, params: &RenderParams) -> io::Result<()> {
    for entry in &report.legend {
        writeln!(out, "#{} {} ({})", entry.color, entry.rule.name(), entry.count)?;
    }
    for (ops::Numbers([x, y]), picked) in params.pick.iter().zip(&report.picks) {
        write!(out, "{x},{y}: {}", Plain(picked.as_ref().map_or("nothing", |it| &it.path)))?;
        match picked.as_ref().and_then(|picked| picked.instance) {
            Some(index) => writeln!(out, " instance {index}")?,
            None => writeln!(out)?,
        }
    }
    report.output.iter().try_for_each(|path| writeln!(out, "Wrote {}", Plain(path.display())))
}

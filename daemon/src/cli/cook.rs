use std::{io::Write, path::PathBuf};

use super::{Failure, args::PlainFormat, json, outputs, print, text::Plain};
use crate::ops::{Access, CookParams, Options, Session, WorldPlan};

#[derive(clap::Args)]
pub struct CookArgs {
    /// .glb, .gltf, .tscn or .t3d files
    #[arg(required = true, value_name = "LEVEL")]
    levels: Vec<PathBuf>,
    /// Write the result here; with several levels, into this folder
    #[arg(short, long, value_name = "PATH")]
    output: PathBuf,
    /// How to print what was written
    #[arg(long, default_value = "text")]
    format: PlainFormat,
}

pub(super) fn run(args: &CookArgs) -> Result<(), Failure> {
    // As one world, so that every level is read and prepared before any is written.
    let (plan, access) = (
        WorldPlan { named: args.levels.clone(), neighbours: Vec::new(), config: None },
        Access::default(),
    );
    let paths = outputs::elsewhere(
        std::slice::from_ref(&plan),
        &args.output,
        "a cooked level needs a file of its own",
    )?
    .concat();
    let saved = Session::open(&plan, &Options::default(), &access, Vec::new())?
        .cook(&CookParams { paths }, &access)?;
    print(|out| match args.format {
        PlainFormat::Json => json(out, &saved),
        PlainFormat::Text => saved
            .written
            .iter()
            .try_for_each(|path| writeln!(out, "Wrote {}", Plain(path.display()))),
    })
}

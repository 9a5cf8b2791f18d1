use std::{
    io::{self, Write},
    path::{Path, PathBuf},
};

use clap::{Args, Subcommand};
use serde::Serialize;

use super::{
    Failure, Out,
    args::{Destination, PlainFormat},
    json, outputs, print,
    text::Plain,
};
use crate::ops::{
    self, Access, Baked, Options, Progress, SaveParams, Session, Silent, StrokeReport, TerrainInfo,
    Tiles,
};

#[derive(Args)]
pub struct TerrainArgs {
    #[command(subcommand)]
    command: TerrainCommand,
    /// How to print the result
    #[arg(long, global = true, default_value = "text")]
    format: PlainFormat,
}

#[derive(Subcommand)]
enum TerrainCommand {
    /// Make a map of level ground
    New(ops::NewMapParams),
    /// Give a map's size, its textures, and how many of them meet in its tiles
    Info(Map),
    /// Give corners a texture
    Paint(Change<ops::PaintParams>),
    /// Give corners the base texture, which is the palette's first
    Erase(Change<ops::EraseParams>),
    /// Draw the variations of solid tiles anew
    Reroll(Change<ops::RerollParams>),
    /// Raise the ground
    Raise(Sculpt<ops::RaiseParams>),
    /// Lower the ground
    Lower(Sculpt<ops::RaiseParams>),
    /// Level the ground
    Flatten(Sculpt<ops::FlattenParams>),
    /// Smooth the ground
    Smooth(Sculpt<ops::SmoothParams>),
    /// Take every height from a picture
    Heightmap(Sculpt<ops::HeightmapParams>),
    /// Change a map's palette, layer budget, border lock or seed
    Set(Change<ops::SetParams>),
    /// Write the index texture, the atlas and a shader for an engine
    Bake(Product<ops::BakeParams>),
    /// Write a textured glTF mesh, or a map of another kind
    Export(Product<ops::ExportParams>),
}

#[derive(Args)]
struct Map {
    /// A .lwmap file, or a Warcraft map: its folder, its .w3e file, or a .w3x or .w3m archive
    #[arg(value_name = "MAP")]
    map: PathBuf,
}

#[derive(Args)]
struct Product<P: Args> {
    #[command(flatten)]
    map: Map,
    #[command(flatten)]
    params: P,
}

#[derive(Args)]
struct Change<P: Args> {
    #[command(flatten)]
    map: Map,
    #[command(flatten)]
    params: P,
    #[command(flatten, next_help_heading = "Output (one is required)")]
    destination: Destination,
}

#[derive(Args)]
struct Sculpt<P: Args> {
    /// Let the doodads that stand on the ground rise and fall with it
    #[arg(long)]
    follow: bool,
    #[command(flatten)]
    change: Change<P>,
}

#[derive(Serialize)]
struct Changed {
    #[serde(flatten)]
    report: StrokeReport,
    /// `None` in a dry run.
    written: Option<Vec<PathBuf>>,
}

pub(super) fn run(TerrainArgs { command, format }: &TerrainArgs) -> Result<(), Failure> {
    use TerrainCommand::*;

    let access = &Access::default();
    let changed = match command {
        New(params) => {
            return show(*format, &ops::new_map(params, access)?, |out, saved| {
                wrote(out, &saved.written)
            });
        }
        Info(map) => {
            return show(*format, &map.open()?.0.terrain_info(&ops::MapParams::default())?, info);
        }
        Bake(Product { map, params }) => {
            return show(*format, &map.open()?.0.bake_terrain(params, access)?, baked);
        }
        Export(Product { map, params }) => {
            return show(*format, &map.open()?.0.export_terrain(params, access)?, baked);
        }
        Paint(change) => change.make(false, Session::paint_terrain),
        Erase(change) => change.make(false, Session::erase_terrain),
        Reroll(change) => change.make(false, Session::reroll_terrain),
        Set(change) => change.make(false, Session::set_terrain),
        Raise(Sculpt { change, follow }) => change.make(*follow, Session::raise_terrain),
        Lower(Sculpt { change, follow }) => change.make(*follow, Session::lower_terrain),
        Flatten(Sculpt { change, follow }) => change.make(*follow, Session::flatten_terrain),
        Smooth(Sculpt { change, follow }) => change.make(*follow, Session::smooth_terrain),
        Heightmap(Sculpt { change, follow }) => change
            .make(*follow, |session, params, progress| {
                session.import_heightmap(params, access, progress)
            }),
    };
    show(*format, &changed?, stroke)
}

impl Map {
    fn open(&self) -> Result<(Session, Vec<ops::WorldPlan>), Failure> {
        let plans = ops::plan_worlds(std::slice::from_ref(&self.map), false, &Access::default())?;
        Ok((Session::open(&plans[0], &Options::default(), &Access::default(), Vec::new())?, plans))
    }
}

impl<P: Args> Change<P> {
    fn make(
        &self,
        follows: bool,
        operation: impl FnOnce(&mut Session, &P, &dyn Progress) -> Result<StrokeReport, ops::Error>,
    ) -> Result<Changed, Failure> {
        let (mut session, plans) = self.map.open()?;
        let outputs = outputs::plan(&plans, &self.destination)?;
        session.set_follow(follows);
        let report = operation(&mut session, &self.params, &Silent)?;
        let saved = outputs.map(|outputs| {
            session.save(&SaveParams { paths: outputs.concat() }, &Access::default())
        });
        Ok(Changed { report, written: saved.transpose()?.map(|saved| saved.written) })
    }
}

fn show<T: Serialize>(
    format: PlainFormat,
    value: &T,
    text: fn(&mut Out<'_>, &T) -> io::Result<()>,
) -> Result<(), Failure> {
    print(|out| match format {
        PlainFormat::Json => json(out, value),
        PlainFormat::Text => text(out, value),
    })
}

fn wrote(out: &mut Out<'_>, paths: &[impl AsRef<Path>]) -> io::Result<()> {
    paths.iter().try_for_each(|path| writeln!(out, "Wrote {}", Plain(path.as_ref().display())))
}

fn baked(out: &mut Out<'_>, baked: &Baked) -> io::Result<()> {
    if !baked.generated.is_empty() {
        writeln!(out, "Generated art for {}.", Plain(baked.generated.join(", ")))?;
    }
    if baked.omitted > 0 {
        let doodads = super::text::count(baked.omitted.into(), "doodad");
        writeln!(out, "Left out {doodads}, which this kind of file cannot hold.")?;
    }
    wrote(out, &baked.written)
}

fn stroke(out: &mut Out<'_>, Changed { report, written }: &Changed) -> io::Result<()> {
    let (Tiles { x, y, width, height }, count) = (report.dirty, super::text::count);
    match report.corners {
        0 if report.revision == 0 => writeln!(out, "Nothing changed."),
        0 => writeln!(out, "Changed the map's settings."),
        corners => writeln!(
            out,
            "Changed {}, within the {width}x{height} tiles from {x},{y}.",
            count(corners as u64, "corner")
        ),
    }?;
    if report.followed > 0 {
        writeln!(out, "{} followed the ground.", count(report.followed as u64, "doodad"))?;
    }
    match written {
        Some(written) => wrote(out, written),
        None => writeln!(out, "Nothing was written: this was a dry run."),
    }
}

fn info(out: &mut Out<'_>, info: &TerrainInfo) -> io::Result<()> {
    let TerrainInfo {
        tiles: [columns, rows],
        tile_size,
        origin: [west, south],
        heights: [low, high],
        settings,
        ..
    } = info;
    let (east, north) =
        (west + tile_size * f64::from(*columns), south + tile_size * f64::from(*rows));
    let [one, two, three, four] = info.tiles_by_layers;
    writeln!(
        out,
        "tiles     {columns}x{rows} of {tile_size} units, from {west},{south} to {east},{north}"
    )?;
    writeln!(out, "heights   {low} to {high}")?;
    writeln!(out, "textures  {}", Plain(settings.textures.join(", ")))?;
    writeln!(
        out,
        "layers    1: {one}, 2: {two}, 3: {three}, 4: {four}; at most {}",
        settings.budget
    )?;
    writeln!(out, "border    {}", if settings.locked { "locked" } else { "open" })?;
    writeln!(out, "doodads   {}", info.doodads)
}

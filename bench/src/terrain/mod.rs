//! Painting terrain, beside Godot's `set_cells_terrain_connect`.

mod served;

use std::{hint::black_box, path::PathBuf, process::Command};

use anyhow::{Context, ensure};
use glam::DVec2;
use levelwright_terrain::{Action, Brush, IndexTexture, Layout, Settings, Terrain};
use serde_json::Value;

use crate::probes::timed;

/// The side of the area that is painted, in tiles.
const AREA: u32 = 64;

#[derive(clap::Args)]
pub struct Options {
    /// The folder that the peers were installed in.
    #[arg(long, env = "LEVELWRIGHT_PEERS", default_value = "target/peers")]
    peers: PathBuf,
    /// Each time is the least of this many rounds.
    #[arg(long, default_value_t = 15)]
    rounds: usize,
    /// How many strokes are timed through the daemon for each row; none leaves it out.
    #[arg(long, default_value_t = 5000)]
    samples: usize,
    /// A real map to time strokes on too, such as a Warcraft map's folder. It is not changed.
    #[arg(long)]
    map: Option<PathBuf>,
}

struct Painter {
    terrain: Terrain,
    index: IndexTexture,
}

impl Painter {
    fn new(side: u32, budget: u8) -> anyhow::Result<Self> {
        let settings = Settings { budget, locks_border: false, ..Settings::new(["dirt", "grass"]) };
        let mut terrain = Terrain::new(Layout::centred(side, side), settings)?;
        // As in a map that has been worked on, no two chunks share their memory.
        terrain.corners().rows().for_each(|y| terrain.load(y, terrain.corners().columns(), |_| {}));
        Ok(Self { index: IndexTexture::new(&terrain), terrain })
    }

    /// Microseconds for a stroke, with its undo step and the index texture. Each brush paints and then erases.
    fn time(&mut self, brushes: &[Brush], rounds: usize) -> anyhow::Result<f64> {
        let mut least = f64::INFINITY;
        for texture in [1, 0].into_iter().cycle().take(2 * rounds) {
            let (outcome, milliseconds) = timed(|| {
                brushes.iter().try_for_each(|brush| {
                    let undo = self.terrain.stroke(black_box(brush), &Action::paint(texture))?;
                    ensure!(!undo.is_empty(), "a stroke changed nothing");
                    black_box(self.index.update(&self.terrain, undo.dirty(&self.terrain)));
                    Ok(())
                })
            });
            outcome?;
            least = least.min(milliseconds * 1e3 / brushes.len() as f64);
        }
        Ok(least)
    }
}

/// Every third tile of a square, each as its four corners: what painting a cell sets in Godot.
fn cells(first: u32, side: u32) -> Vec<Brush> {
    let along = || (first + 1..first + side).step_by(3).map(|at| f64::from(at) + 0.5);
    along()
        .flat_map(|y| along().map(move |x| Brush::Square { centre: DVec2::new(x, y), radius: 0.5 }))
        .collect()
}

fn godot(options: &Options) -> anyhow::Result<Value> {
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("paint.gd"), include_str!("paint.gd"))?;
    let program = std::path::absolute(options.peers.join("bin/godot"))?;
    let mut command = Command::new(&program);
    command
        .current_dir(folder.path())
        .args(["--headless", "-s", "paint.gd", "--"])
        .arg(options.rounds.to_string());
    let output =
        command.output().with_context(|| format!("{} cannot be run", program.display()))?;
    let text = String::from_utf8_lossy(&output.stdout);
    let line = text.lines().find(|line| line.starts_with('{'));
    let times: Value = serde_json::from_str(
        line.with_context(|| String::from_utf8_lossy(&output.stderr).into_owned())?,
    )?;
    ensure!(times["sound"] == true, "Godot did not paint what was asked");
    Ok(times)
}

pub fn run(options: &Options) -> anyhow::Result<()> {
    let godot = godot(options)?;
    let [cell, block] = ["cell", "block"].map(|name| godot[name].as_f64().unwrap_or(f64::NAN));
    println!(
        "Godot {}: one cell {cell:.1} us, {AREA}x{AREA} cells {block:.0} us\n",
        godot["version"]
    );
    println!("{:<44}{:>12}{:>12}", "", "us", "Godot's / it");
    let row = |name: String, ours: f64, theirs: f64| {
        println!("{name:<44}{ours:>12.3}{:>11.0}x", theirs / ours)
    };
    for (side, budget) in [(AREA, 4), (4096, 4), (AREA, 2), (4096, 2)] {
        let (mut painter, first) = (Painter::new(side, budget)?, (side - AREA) / 2);
        let (map, rounds) = (format!("{side} map, {budget} layers"), options.rounds);
        row(format!("one cell, {map}"), painter.time(&cells(first, AREA), rounds)?, cell);
        let whole = Brush::Square {
            centre: DVec2::splat(f64::from(side / 2)),
            radius: f64::from(AREA / 2),
        };
        row(format!("{AREA}x{AREA} cells, {map}"), painter.time(&[whole], rounds)?, block);
        if side > AREA {
            let mut scattered = cells(0, side);
            fastrand::Rng::with_seed(1).shuffle(&mut scattered);
            row(format!("one cell anywhere, {map}"), painter.time(&scattered[..200_000], 1)?, cell);
        }
    }
    if options.samples > 0 { served::run(options) } else { Ok(()) }
}

//! Benchmarks beside the peers, and the generators as commands.

mod daemon;
mod embree;
mod godot;
mod merge;
mod probes;
mod process;
mod render;
mod sweep;
mod terrain;
mod unreal;

use std::path::PathBuf;

use clap::{Args, Parser, ValueEnum};
use levelwright_bench::{
    town, valley,
    workloads::{Kind, Workload},
};

use crate::embree::Embree;

/// As in the product.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Parser)]
enum Command {
    /// Times the ground probe and the whole `check` process beside Embree 4.
    Foliage {
        /// The folder that the peers were installed in.
        #[arg(long, env = "LEVELWRIGHT_PEERS", default_value = "target/peers")]
        peers: PathBuf,
        /// The grounds to run; all by default.
        #[arg(long)]
        ground: Vec<Kind>,
        /// Each time is the least of this many rounds.
        #[arg(long, default_value_t = 7)]
        rounds: usize,
        #[command(flatten)]
        size: Size,
    },
    /// Times edits through the socket of `levelwright serve`, and watches its memory.
    Daemon {
        #[command(flatten)]
        counts: daemon::Counts,
        #[command(flatten)]
        size: Size,
    },
    /// Times frames through the socket of `levelwright serve`, beside Godot 4.
    Render(render::Options),
    /// Times painting terrain beside Godot 4, and through the socket of `levelwright serve`.
    Terrain(terrain::Options),
    /// Times the whole `check` and `merge` processes on scenes, beside Godot 4's loading of them.
    Godot(godot::Options),
    /// Times the whole `merge` process beside gltfpack.
    Merge(merge::Options),
    /// Times every operation on levels of several layouts and sizes.
    Sweep(sweep::Options),
    /// Writes the level of the merge benchmark as a .glb file.
    Town {
        output: PathBuf,
        nodes: usize,
        #[arg(default_value_t = 50)]
        meshes: usize,
        #[arg(default_value_t = 1)]
        copies: usize,
    },
    /// Times whole processes on a generated Unreal export.
    Unreal(unreal::Options),
    /// Runs our ground probe alone, for a profiler.
    Probe {
        ground: Kind,
        #[arg(long, default_value_t = 30)]
        rounds: usize,
        #[command(flatten)]
        size: Size,
    },
    /// Writes a benchmark level as a .glb file.
    Level {
        ground: Kind,
        output: PathBuf,
        /// One node per plant, in place of instancing.
        #[arg(long)]
        nodes: bool,
        #[command(flatten)]
        size: Size,
    },
    /// Writes the sample level.
    Valley { output: PathBuf },
}

#[derive(Args)]
struct Size {
    #[arg(long, default_value_t = 1_000_000)]
    plants: usize,
    /// The share of plants that are off the ground.
    #[arg(long, default_value_t = 0.1)]
    faulty: f32,
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

impl Size {
    fn workload(&self, ground: Kind) -> Workload {
        let mut workload = Workload::new(ground, self.plants, self.faulty, self.seed);
        workload.shapes.iter_mut().for_each(|shape| shape.positions.reserve_exact(1));
        workload
    }
}

fn main() -> anyhow::Result<()> {
    match Command::parse() {
        Command::Daemon { counts, size } => {
            let small = Size { plants: size.plants / 100, ..size };
            daemon::run([small, size].map(|size| size.workload(Kind::Terrain)), &counts)?
        }
        Command::Render(options) => render::run(&options)?,
        Command::Terrain(options) => terrain::run(&options)?,
        Command::Godot(options) => godot::run(&options)?,
        Command::Merge(options) => merge::run(&options)?,
        Command::Sweep(options) => sweep::run(&options)?,
        Command::Town { output, nodes, meshes, copies } => {
            std::fs::write(output, town::level(nodes, meshes, copies, 1).glb())?
        }
        Command::Unreal(options) => unreal::run(&options)?,
        Command::Valley { output } => std::fs::write(output, valley::level().glb())?,
        Command::Level { ground, output, nodes, size } => {
            std::fs::write(output, size.workload(ground).level(nodes).glb())?
        }
        Command::Probe { ground, rounds, size } => {
            let workload = size.workload(ground);
            let (probes, mut least) = (probes::probes_of(&workload), probes::Times::NONE);
            for _ in 0..rounds {
                let (_, times) = probes::run_ours(&workload, &probes);
                least.keep_least(times.build, times.probes);
            }
            println!("{ground:?}: build {:.1} ms, probes {:.1} ms", least.build, least.probes);
        }
        Command::Foliage { peers, ground, rounds, size } => {
            let threads = rayon::current_num_threads();
            let library = peers.join("embree/lib").join(libloading::library_filename("embree4"));
            let embree = Embree::load(&library, threads)?;
            println!("{} plants, {threads} threads, milliseconds", size.plants);
            for &ground in if ground.is_empty() { Kind::value_variants() } else { &ground } {
                report(ground, &size.workload(ground), &embree, rounds)?;
            }
        }
    }
    Ok(())
}

fn report(ground: Kind, workload: &Workload, embree: &Embree, rounds: usize) -> anyhow::Result<()> {
    let probes::Comparison { ours, embree, embree_probes, embree_default, embree_sorting } =
        probes::compare(workload, embree, rounds)?;
    println!(
        "\n{ground:?}: {} triangles, {} rocks",
        workload.shapes[0].triangles.len(),
        workload.rocks.len()
    );
    let row = |name: &str, ours: f64, theirs: f64, note: &str| {
        println!(
            "  {name:<18} {ours:>7.1}   Embree {theirs:>7.1}   {:>5.2}x   {note}",
            theirs / ours
        );
    };
    row("build", ours.build, embree.0.build, &embree.1);
    row(
        "probes",
        ours.probes,
        embree_probes.0.probes,
        &format!("{}; sorting {embree_sorting:.1}", embree_probes.1),
    );
    row("build plus probes", ours.total(), embree.0.total(), &embree.1);
    row("  at its default", ours.total(), embree_default.0.total(), &embree_default.1);
    for (name, run) in process::time_checks(workload, rounds)? {
        row(name, run.milliseconds, embree.0.total(), &format!("{} findings", run.findings));
    }
    Ok(())
}

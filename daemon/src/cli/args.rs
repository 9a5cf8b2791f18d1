use std::path::PathBuf;

use clap::{Args, Parser, ValueEnum};

use crate::ops::{CheckParams, FixParams, MergeParams, Options, Rule, UnmergeParams};

/// Checks, repairs and optimises game levels.
#[derive(Parser)]
#[command(name = "levelwright", version)]
#[command(after_help = "Exit status: 0 clean or done; 1 findings remain; 2 could not do the job.")]
pub enum Command {
    /// Say what is wrong with levels
    Check {
        #[command(flatten)]
        levels: Levels,
        #[command(flatten, next_help_heading = "Selection")]
        params: CheckParams,
    },
    /// Export levels for shipping, without editor-only objects or Levelwright's records
    Cook(super::cook::CookArgs),
    /// Repair levels
    Fix {
        #[command(flatten)]
        levels: Levels,
        #[command(flatten, next_help_heading = "Output (one is required)")]
        destination: Destination,
        #[command(flatten, next_help_heading = "Repairs")]
        params: FixParams,
    },
    /// Draw levels or characters to a PNG file
    Render(Box<super::render::RenderArgs>),
    /// Merge repeated meshes into instanced batches
    Merge {
        #[command(flatten)]
        args: super::merge::MergeArgs,
        #[command(flatten, next_help_heading = "Batches")]
        params: MergeParams,
    },
    /// Give each instance of a batch a node of its own
    Unmerge {
        #[command(flatten)]
        args: super::merge::MergeArgs,
        #[command(flatten, next_help_heading = "Batches")]
        params: UnmergeParams,
    },
    /// Serve editors: LSP, and methods on live worlds
    #[command(after_help = "Exit status: 0 after LSP's shutdown; 1 without it; 2 could not start.")]
    Serve(crate::rpc::ServeOptions),
    /// Make, paint, sculpt, bake and export tile terrain
    Terrain(super::terrain::TerrainArgs),
    /// Open levels in the browser, to see and fix findings, merge, and paint terrain
    View(crate::view::ViewOptions),
    /// Explain a rule, or list them all
    Rule {
        /// Such as foliage/floating
        name: Option<Rule>,
        /// How to print it
        #[arg(long, default_value = "text")]
        format: PlainFormat,
    },
    /// Print the JSON Schema of levelwright.toml
    Schema,
    /// Print a script that completes this command in a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct Levels {
    /// .glb, .gltf, .tscn, .t3d or .lwmap files, or Warcraft III maps
    #[arg(required = true, value_name = "LEVEL")]
    pub paths: Vec<PathBuf>,
    /// Join the files as sub-levels of one world
    #[arg(long)]
    pub world: bool,
    #[command(flatten)]
    pub options: Options,
    /// How to print the report
    #[arg(long, default_value = "text")]
    pub format: Format,
    /// List every finding in text, however many
    #[arg(long)]
    pub all: bool,
}

#[derive(Args)]
#[group(required = true, multiple = false)]
pub struct Destination {
    /// Write the result here; with several levels, into this folder
    #[arg(short, long, value_name = "PATH")]
    pub output: Option<PathBuf>,
    /// Replace the levels
    #[arg(long)]
    pub in_place: bool,
    /// Only say what would be done
    #[arg(long)]
    pub dry_run: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    Text,
    Json,
    Sarif,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum PlainFormat {
    Text,
    Json,
}

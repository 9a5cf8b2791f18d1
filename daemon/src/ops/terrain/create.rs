//! New maps.

use std::{path::PathBuf, str::FromStr};

use levelwright_formats::{Export, Files, OpenOptions, Refusal, WriteError};
use levelwright_terrain::{Layout, Settings, Terrain};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::ops::{Access, Error, Saved};

/// Lordaeron in summer, which Warcraft's editor starts with too.
const TEXTURES: [&str; 6] = ["Ldrt", "Ldro", "Ldrg", "Lrok", "Lgrs", "Lgrd"];
const TILE_M: f64 = 2.0;

/// Whether painting passes over the outermost corners.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Border {
    /// It does
    Locked,
    /// It does not
    Open,
}

/// Tiles from west to east, and from south to north.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct MapSize(pub [u32; 2]);

impl FromStr for MapSize {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let preset = Layout::PRESETS.iter().find(|(name, _)| name.eq_ignore_ascii_case(text));
        let (columns, rows) = text.split_once(['x', 'X']).unwrap_or((text, text));
        match (preset, columns.parse(), rows.parse()) {
            (Some(&(_, side)), ..) => Ok(Self([side; 2])),
            (_, Ok(columns), Ok(rows)) => Ok(Self([columns, rows])),
            _ => {
                let presets = Layout::PRESETS.map(|(name, side)| format!("{name} ({side})"));
                Err(format!("expected a size such as 96x64, or one of {}", presets.join(", ")))
            }
        }
    }
}

/// A map to make: level ground of the base texture, with its middle at the origin.
#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct NewMapParams {
    /// The new file, which must not exist: a .lwmap file, or a .w3e file for Warcraft
    #[arg(short = 'o', long = "output", value_name = "PATH")]
    pub path: PathBuf,
    /// In tiles, up to 4096 a side [default: 64x64]
    #[arg(
        long,
        value_name = "WxH",
        long_help = "In tiles, up to 4096 a side; or tiny (32), small (64), medium (96), large (128), huge (192), epic (256) or giant (480) [default: 64x64]"
    )]
    pub size: Option<MapSize>,
    /// The side of a tile in world units [default: 128]
    #[arg(long, value_name = "UNITS")]
    pub tile_size: Option<f64>,
    /// The side of a tile in metres [default: 2]
    #[arg(long, value_name = "METRES")]
    pub tile_metres: Option<f64>,
    /// The palette, from the base texture up [default: Ldrt,Ldro,Ldrg,Lrok,Lgrs,Lgrd]
    #[arg(long, value_name = "IDS", value_delimiter = ',')]
    #[serde(default)]
    pub textures: Vec<String>,
    /// The most textures that may meet in a tile: 2, 3 or 4 [default: 4]
    #[arg(long, value_name = "LAYERS")]
    pub budget: Option<u8>,
    /// Whether painting passes over the outermost corners [default: locked]
    #[arg(long)]
    pub border: Option<Border>,
    /// It fixes the variations of solid tiles [default: 0]
    #[arg(long)]
    pub seed: Option<u32>,
}

pub(super) fn check_distinct(ids: &[String]) -> Result<(), Error> {
    let mut seen = hashbrown::HashSet::new();
    let twice = ids.iter().find(|id| !seen.insert(id.to_ascii_lowercase()));
    twice.map_or(Ok(()), |id| Err(Error::Invalid(format!("the texture {id:?} is named twice"))))
}

/// Says why `path` cannot be written.
pub(super) fn unsupported(path: &std::path::Path) -> impl Fn(Refusal) -> WriteError {
    move |refusal| WriteError::Unsupported { path: path.into(), why: refusal.to_string() }
}

/// Writes a new map.
pub fn new_map(params: &NewMapParams, access: &Access) -> Result<Saved, Error> {
    let (path, MapSize([columns, rows])) = (&params.path, params.size.unwrap_or(MapSize([64; 2])));
    access.permit(path)?;
    if path.symlink_metadata().is_ok() {
        return Err(WriteError::Protected { path: path.clone(), what: "there already" }.into());
    }
    check_distinct(&params.textures)?;
    let kind = Export::for_name(path).map_err(unsupported(path))?;
    let is_ruled =
        params.budget.is_some_and(|budget| budget != 4) || params.border == Some(Border::Locked);
    if kind == Export::Warcraft
        && (is_ruled || params.tile_metres.is_some_and(|metres| metres != TILE_M))
    {
        return Err(Error::Invalid(
            "a Warcraft map stores no budget, lock or size in metres; make a .lwmap file".into(),
        ));
    }
    let textures = if params.textures.is_empty() {
        TEXTURES.map(String::from).into()
    } else {
        params.textures.clone()
    };
    let settings = Settings {
        textures,
        budget: params.budget.unwrap_or(4),
        locks_border: params.border != Some(Border::Open),
        seed: params.seed.unwrap_or(0),
    };
    let layout = Layout::centred_with(columns, rows, params.tile_size.unwrap_or(Layout::TILE_SIZE));
    let (terrain, metres) = (Terrain::new(layout, settings)?, params.tile_metres.unwrap_or(TILE_M));
    if !(1e-3..=1e6).contains(&metres) {
        return Err(Error::Invalid("a tile is from 0.001 to 1000000 metres".into()));
    }
    let bytes = kind.map(&terrain, metres / layout.tile_size).map_err(unsupported(path))?;
    let (_, files) = Files::empty(
        &[],
        &OpenOptions { confined_to: access.roots.clone(), ..OpenOptions::default() },
    );
    Ok(Saved { revision: 0, written: files.write_derived(vec![(path.clone(), bytes)])? })
}

//! The operations that change a map. Each is one undo step.

use std::path::PathBuf;

use levelwright_formats::{Confinement, Picture};
use levelwright_terrain::{Action, Paint, Patch, Settings, Terrain};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Border, BrushParams, StrokeReport, create::check_distinct};
use crate::ops::{Access, Error, Progress, Session};

/// What painting may do.
#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct PaintRules {
    /// Where too many textures would meet, replace the least visible and do not refuse
    #[arg(long)]
    pub replace: bool,
    /// The most textures that this stroke may make meet in a tile, if fewer than the map's budget
    #[arg(long, value_name = "LAYERS")]
    pub budget: Option<u8>,
    /// Paint the border even if the map locks it
    #[arg(long)]
    pub unlock: bool,
}

impl PaintRules {
    fn action(&self, texture: u8) -> Action {
        Action::Paint(Paint {
            texture,
            replaces: self.replace,
            budget: self.budget,
            ignores_lock: self.unlock,
        })
    }
}

/// What to paint, and where.
#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PaintParams {
    /// An id from the map's palette, or its index there
    #[arg(long, value_name = "ID")]
    pub texture: String,
    /// Add the texture to the palette if it is not there
    #[arg(long)]
    #[serde(default)]
    pub add: bool,
    /// Where.
    #[command(flatten)]
    #[serde(flatten)]
    pub brush: BrushParams,
    /// How.
    #[command(flatten)]
    #[serde(flatten)]
    pub rules: PaintRules,
}

/// Where to paint the base texture.
#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EraseParams {
    /// Where.
    #[command(flatten)]
    #[serde(flatten)]
    pub brush: BrushParams,
    /// How.
    #[command(flatten)]
    #[serde(flatten)]
    pub rules: PaintRules,
}

/// Where to draw the variations of solid tiles anew.
#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RerollParams {
    /// The same seed gives a tile the same variation
    #[arg(long)]
    pub seed: u32,
    /// Where.
    #[command(flatten)]
    #[serde(flatten)]
    pub brush: BrushParams,
}

/// How far to raise or lower the ground, and where.
#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RaiseParams {
    /// At the brush's middle, in world units [default: a quarter of a tile]
    #[arg(long, value_name = "UNITS", allow_negative_numbers = true)]
    pub amount: Option<f64>,
    /// The share of the radius, from 0 to 1, over which it fades toward the rim [default: 1]
    #[arg(long, value_name = "SHARE")]
    pub softness: Option<f64>,
    /// Where.
    #[command(flatten)]
    #[serde(flatten)]
    pub brush: BrushParams,
}

/// Where to level the ground.
#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FlattenParams {
    /// In world units [default: that of the corner where the brush starts]
    #[arg(long, value_name = "UNITS", allow_negative_numbers = true)]
    pub height: Option<f64>,
    /// The share of the radius, from 0 to 1, over which it fades toward the rim [default: 0]
    #[arg(long, value_name = "SHARE")]
    pub softness: Option<f64>,
    /// Where.
    #[command(flatten)]
    #[serde(flatten)]
    pub brush: BrushParams,
}

/// Where to smooth the ground.
#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SmoothParams {
    /// How far each corner goes toward the mean of its neighbours, from 0 to 1 [default: 1]
    #[arg(long, value_name = "SHARE")]
    pub strength: Option<f64>,
    /// The share of the radius, from 0 to 1, over which it fades toward the rim [default: 0]
    #[arg(long, value_name = "SHARE")]
    pub softness: Option<f64>,
    /// Where.
    #[command(flatten)]
    #[serde(flatten)]
    pub brush: BrushParams,
}

/// A picture to take every height from.
#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct HeightmapParams {
    /// A PNG file with north at the top, which is stretched over the map
    #[arg(long, value_name = "PNG")]
    pub image: PathBuf,
    /// The height of black, in world units [default: 0]
    #[arg(long, value_name = "UNITS", allow_negative_numbers = true)]
    pub low: Option<f64>,
    /// The height of white [default: four tiles above black]
    #[arg(long, value_name = "UNITS", allow_negative_numbers = true)]
    pub high: Option<f64>,
    /// The object that has the terrain; by default the first that has any.
    #[arg(skip)]
    pub id: Option<String>,
    /// If given, the change is refused unless the world is at this revision.
    #[arg(skip)]
    pub revision: Option<u64>,
}

/// New settings for a map. Those that are left out stay.
#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SetParams {
    /// The most textures that may meet in a tile: 2, 3 or 4
    #[arg(long, value_name = "LAYERS")]
    pub budget: Option<u8>,
    /// Where more meet already, replace the least visible and do not refuse
    #[arg(long)]
    pub replace: bool,
    /// Whether painting passes over the outermost corners
    #[arg(long)]
    pub border: Option<Border>,
    /// It fixes the variations that are not stored
    #[arg(long)]
    pub seed: Option<u32>,
    /// Textures to add at the top of the palette
    #[arg(long, value_name = "IDS", value_delimiter = ',')]
    pub add: Vec<String>,
    /// The object that has the terrain; by default the first that has any.
    #[arg(skip)]
    pub id: Option<String>,
    /// If given, the change is refused unless the world is at this revision.
    #[arg(skip)]
    pub revision: Option<u64>,
}

fn index_of(textures: &[String], id: &str) -> Option<u8> {
    let named = textures.iter().position(|own| own == id);
    let named = named.or_else(|| textures.iter().position(|own| own.eq_ignore_ascii_case(id)));
    named
        .or_else(|| id.parse().ok().filter(|&index| index < textures.len()))
        .map(|index| index as u8)
}

impl PaintParams {
    fn plan(&self, terrain: &Terrain) -> Result<Patch, Error> {
        let (id, textures) = (&self.texture, &terrain.settings().textures);
        match index_of(textures, id) {
            Some(texture) => self.brush.plan(terrain, self.rules.action(texture)),
            None if self.add && id.parse::<u32>().is_err() => {
                let (mut settings, mut trial) = (terrain.settings().clone(), terrain.clone());
                settings.textures.push(id.clone());
                let settings = Some(settings.into());
                trial.apply(Patch { corners: Vec::new(), settings: settings.clone() })?;
                Ok(Patch {
                    settings,
                    ..self.brush.plan(&trial, self.rules.action(textures.len() as u8))?
                })
            }
            None => Err(Error::Invalid(format!(
                "the map has no texture {id:?}, only {}; `add` adds one by its id",
                textures.join(", ")
            ))),
        }
    }
}

type Outcome = Result<StrokeReport, Error>;

impl Session {
    /// Gives corners a texture.
    pub fn paint_terrain(&mut self, params: &PaintParams, progress: &dyn Progress) -> Outcome {
        self.change_map(params.brush.aim(), progress, |terrain| params.plan(terrain))
    }

    /// Gives corners the base texture.
    pub fn erase_terrain(&mut self, params: &EraseParams, progress: &dyn Progress) -> Outcome {
        self.stroke(&params.brush, params.rules.action(0), progress)
    }

    /// Draws variations anew.
    pub fn reroll_terrain(&mut self, params: &RerollParams, progress: &dyn Progress) -> Outcome {
        self.stroke(&params.brush, Action::Reroll(params.seed), progress)
    }

    /// Raises the ground.
    pub fn raise_terrain(&mut self, params: &RaiseParams, progress: &dyn Progress) -> Outcome {
        self.lift(params, 1.0, progress)
    }

    /// Lowers the ground.
    pub fn lower_terrain(&mut self, params: &RaiseParams, progress: &dyn Progress) -> Outcome {
        self.lift(params, -1.0, progress)
    }

    /// Levels the ground.
    pub fn flatten_terrain(&mut self, params: &FlattenParams, progress: &dyn Progress) -> Outcome {
        let softness = params.softness.unwrap_or(0.0);
        self.stroke(&params.brush, Action::Flatten { height: params.height, softness }, progress)
    }

    /// Smooths the ground.
    pub fn smooth_terrain(&mut self, params: &SmoothParams, progress: &dyn Progress) -> Outcome {
        let (strength, softness) = (params.strength.unwrap_or(1.0), params.softness.unwrap_or(0.0));
        self.stroke(&params.brush, Action::Smooth { strength, softness }, progress)
    }

    /// Takes every height from a picture.
    pub fn import_heightmap(
        &mut self,
        params: &HeightmapParams,
        access: &Access,
        progress: &dyn Progress,
    ) -> Outcome {
        self.change_map((&params.id, params.revision), progress, |terrain| {
            let picture = Picture::read(&params.image, &Confinement::new(access.roots.as_deref()))?;
            let low = params.low.unwrap_or(0.0);
            let high = params.high.unwrap_or(low + 4.0 * terrain.layout().tile_size);
            Ok(terrain.plan_heights(|at| low + (high - low) * picture.brightness(at))?)
        })
    }

    /// Changes a map's settings.
    pub fn set_terrain(&mut self, params: &SetParams, progress: &dyn Progress) -> Outcome {
        self.change_map((&params.id, params.revision), progress, |terrain| {
            let old = terrain.settings();
            check_distinct(&params.add)?;
            let added = params
                .add
                .iter()
                .filter(|id| !old.textures.iter().any(|own| own.eq_ignore_ascii_case(id)));
            let settings = Settings {
                textures: old.textures.iter().chain(added).cloned().collect(),
                budget: params.budget.unwrap_or(old.budget),
                locks_border: params
                    .border
                    .map_or(old.locks_border, |border| border == Border::Locked),
                seed: params.seed.unwrap_or(old.seed),
            };
            Ok(terrain.plan_settings(settings, params.replace)?)
        })
    }

    fn lift(&mut self, params: &RaiseParams, sign: f64, progress: &dyn Progress) -> Outcome {
        self.change_map(params.brush.aim(), progress, |terrain| {
            let amount = sign * params.amount.unwrap_or(terrain.layout().tile_size / 4.0);
            params
                .brush
                .plan(terrain, Action::Raise { amount, softness: params.softness.unwrap_or(1.0) })
        })
    }

    fn stroke(&mut self, brush: &BrushParams, action: Action, progress: &dyn Progress) -> Outcome {
        self.change_map(brush.aim(), progress, |terrain| brush.plan(terrain, action))
    }
}

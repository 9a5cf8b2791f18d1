//! Changes of terrain as clients send and receive them.

use std::sync::Arc;

use levelwright_terrain::{self as terrain, Patch, Rect, Settings};
use levelwright_world::{Edit, EditError, ObjectId, World};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::ops::{Access, Data, Error};

/// A rectangle of tiles, from its south-west one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Tiles {
    /// Its first column, counting eastward from zero.
    pub x: u16,
    /// Its first row, counting northward from zero.
    pub y: u16,
    /// How many columns; zero if it is empty.
    pub width: u16,
    /// How many rows.
    pub height: u16,
}

impl From<Rect> for Tiles {
    fn from(Rect { min, end }: Rect) -> Self {
        Self { x: min.x, y: min.y, width: end.x - min.x, height: end.y - min.y }
    }
}

impl From<Tiles> for Rect {
    fn from(Tiles { x, y, width, height }: Tiles) -> Self {
        Self::new(x..x.saturating_add(width), y..y.saturating_add(height))
    }
}

/// What holds for a whole map.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MapSettings {
    /// The palette. The first is the base; where textures meet, later ones lie on top.
    pub textures: Vec<String>,
    /// The most layers in a tile.
    pub budget: u8,
    /// Whether painting passes over the outermost corners.
    pub locked: bool,
    /// It fixes the variations that are not stored.
    pub seed: u32,
}

impl From<&Settings> for MapSettings {
    fn from(settings: &Settings) -> Self {
        let Settings { textures, budget, locks_border: locked, seed } = settings.clone();
        Self { textures, budget, locked, seed }
    }
}

/// New values for corners of a terrain.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TerrainPatch {
    /// The object that has the terrain.
    pub id: String,
    /// Twelve bytes for each: its row and its column in 16 bits, then the corner's eight bytes.
    pub corners: Data,
    /// If given, they replace the map's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub settings: Option<MapSettings>,
    /// In an answer, the tiles to draw again. Ignored in a request.
    #[serde(default)]
    pub dirty: Tiles,
}

impl TerrainPatch {
    /// For a patch that has been applied to `world`.
    pub(in crate::ops) fn of(world: &World, id: ObjectId, patch: &Patch, inverse: &Edit) -> Self {
        let undo = if let Edit::Terrain(_, undo) = inverse { undo } else { patch };
        Self {
            id: id.0.to_string(),
            corners: Data::of(&patch.corners),
            settings: patch.settings.as_deref().map(Into::into),
            dirty: world.terrain(id).map_or(Rect::EMPTY, |terrain| undo.dirty(terrain)).into(),
        }
    }

    /// The edit of the object `id`, if it keeps to the palette and the budget.
    pub(in crate::ops) fn to_edit(
        &self,
        world: &World,
        id: ObjectId,
        access: &Access,
    ) -> Result<Edit, Error> {
        let settings =
            self.settings.clone().map(|MapSettings { textures, budget, locked, seed }| {
                Arc::new(Settings { textures, budget, locks_border: locked, seed })
            });
        let patch = Patch { corners: self.corners.read("corners", access)?, settings };
        let mut trial = world.terrain(id).ok_or(EditError::NoTerrain(id))?.clone();
        let dirty = trial.apply(patch.clone())?.dirty(&trial);
        let Settings { textures, budget, .. } = trial.settings();
        let mut painted = patch.corners.iter().map(|change| change.corner.texture);
        if let Some(texture) = painted.find(|&texture| usize::from(texture) >= textures.len()) {
            return Err(terrain::Error::NoTexture(texture).into());
        }
        match Vec::from_iter(trial.over_budget(dirty, *budget)) {
            tiles if tiles.is_empty() => Ok(Edit::Terrain(id, patch.into())),
            tiles => Err(terrain::Error::OverBudget { budget: *budget, tiles }.into()),
        }
    }
}

impl From<terrain::Error> for Error {
    fn from(error: terrain::Error) -> Self {
        match error {
            terrain::Error::OverBudget { .. } | terrain::Error::Locked => Self::Edit(error.into()),
            _ => Self::Invalid(error.to_string()),
        }
    }
}

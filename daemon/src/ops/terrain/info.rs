//! What a map holds.

use levelwright_terrain::Rect;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{MapSettings, Tiles};
use crate::ops::{Data, Error, Session};

/// Which map.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct MapParams {
    /// The object that has the terrain; by default the first that has any.
    pub id: Option<String>,
}

/// The facts of a map.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct TerrainInfo {
    /// From west to east, and from south to north.
    pub tiles: [u32; 2],
    /// Its palette and rules.
    #[serde(flatten)]
    pub settings: MapSettings,
    /// How many tiles have one, two, three and four textures at their corners.
    pub tiles_by_layers: [u64; 4],
    /// The side of a tile in world units.
    pub tile_size: f64,
    /// Where its south-west corner is.
    pub origin: [f64; 2],
    /// Those of its lowest and its highest corner.
    pub heights: [f64; 2],
    /// How many doodads its level has.
    pub doodads: u64,
    /// The object that has it.
    pub id: String,
}

/// Which tiles to read.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ReadParams {
    /// The object that has the terrain; by default the first that has any.
    pub id: Option<String>,
    /// Such as a stroke's `dirty`; by default all. At most 1,048,576 at a time.
    pub tiles: Option<Tiles>,
}

/// What an editor needs to draw some tiles. Both arrays go by rows from the south.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct TerrainData {
    /// The world's revision.
    pub revision: u64,
    /// Those that were asked for and are on the map.
    pub tiles: Tiles,
    /// Their texels of the index texture: four bytes a tile under a budget of 2, otherwise eight.
    pub index: Data,
    /// Their corners, one more each way than there are tiles: eight bytes each.
    pub corners: Data,
}

impl Session {
    /// The facts of a map. It reads every corner.
    pub fn terrain_info(&self, params: &MapParams) -> Result<TerrainInfo, Error> {
        let (world, (id, terrain)) = (&self.world, self.map(params.id.as_deref())?);
        let (layout, level) = (terrain.layout(), |id| world.level_of(id).map(|(level, _)| level));
        let corners = terrain.corners().rows().flat_map(|y| terrain.row(y).flatten());
        let heights = corners.fold([i32::MAX, i32::MIN], |[low, high], corner| {
            [low.min(corner.elevation()), high.max(corner.elevation())]
        });
        let objects = world
            .placed()
            .filter(|&other| level(other) == level(id))
            .filter_map(|id| world.object(id));
        let doodads = objects
            .filter(|object| object.is_doodad())
            .filter_map(|object| object.instances.as_ref());
        Ok(TerrainInfo {
            tiles: layout.tiles,
            settings: terrain.settings().into(),
            tiles_by_layers: terrain.tiles_by_layers(),
            tile_size: layout.tile_size,
            origin: layout.origin.into(),
            heights: heights.map(|steps| f64::from(steps) * layout.step()),
            doodads: doodads.map(|instances| u64::from(instances.count())).sum(),
            id: id.0.to_string(),
        })
    }

    /// Some tiles of a map, ready to upload.
    pub fn read_terrain(&self, params: &ReadParams) -> Result<TerrainData, Error> {
        const MOST_TILES: usize = 1 << 20;
        let (_, terrain) = self.map(params.id.as_deref())?;
        let tiles = params.tiles.map_or(terrain.tiles(), Rect::from).intersection(terrain.tiles());
        if tiles.columns().len() * tiles.rows().len() > MOST_TILES {
            return Err(Error::Invalid(format!("ask for at most {MOST_TILES} tiles at a time")));
        }
        let mut texels = Vec::new();
        terrain.texels(tiles, &mut texels);
        let corners = Vec::from_iter(tiles.grown(0, 1).spots().map(|spot| terrain.corner(spot)));
        Ok(TerrainData {
            revision: self.revision,
            tiles: tiles.into(),
            index: Data::of(&texels),
            corners: Data::of(&corners),
        })
    }
}

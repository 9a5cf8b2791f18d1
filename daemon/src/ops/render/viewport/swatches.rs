//! Small pictures of a map's textures, for a palette. They need no graphics adapter.

use std::path::PathBuf;

use levelwright_terrain::{Layout, Terrain, art::bake};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::super::png;
use crate::ops::{Error, Session, TilesetParams};

const PIXELS: u32 = 64;

/// Whose art to show.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SwatchParams {
    /// A folder of art for tile terrain.
    pub tileset: Option<PathBuf>,
}

/// One texture of a palette.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Swatch {
    /// Its id.
    pub texture: String,
    /// One tile of it: a PNG file in base64.
    pub image: String,
}

impl Session {
    /// Those of the first map, in the palette's order; none if the world has no map.
    pub fn swatches(&self, params: &SwatchParams) -> Result<Vec<Swatch>, Error> {
        let Some((_, map)) = self.world.terrains().next() else { return Ok(Vec::new()) };
        let (textures, art) = (
            &map.settings().textures,
            TilesetParams { tileset: params.tileset.clone(), cell: None },
        );
        let atlas = art.load(textures, self.files.confinement())?.colour;
        let mut tile = Terrain::new(Layout::centred(1, 1), map.settings().clone())?;
        let swatches = (0..=u8::MAX).zip(textures).map(|(index, texture)| {
            (0..2).for_each(|y| tile.load(y, 0..2, |corner| corner.texture = index));
            let image = bake(&tile, &atlas, tile.tiles(), PIXELS)?;
            Ok(Swatch { texture: texture.clone(), image: png(image.size(), image.pixels())? })
        });
        swatches.collect()
    }
}

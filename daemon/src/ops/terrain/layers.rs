//! A world's terrain in the renderer's terms, kept from picture to picture.

use std::{collections::BTreeMap, path::PathBuf, sync::Arc};

use levelwright_formats::Files;
use levelwright_geom::Bounds;
use levelwright_render::{Layer, TerrainArt, TerrainLayer};
use levelwright_world::{ObjectId, World};

use super::{Tileset, TilesetParams};
use crate::ops::Error;

/// By the object that has the terrain.
#[derive(Default)]
pub struct TerrainLayers(BTreeMap<ObjectId, Kept>);

struct Kept {
    layer: TerrainLayer,
    /// The textures that a tileset was given for, and had no colours of.
    lacking: Vec<String>,
    /// What its art was made from: the palette, the tileset and the cell.
    source: (Vec<String>, Option<PathBuf>, Option<u32>),
}

impl TerrainLayers {
    /// Catches up with `world`, so that the next picture uploads only what strokes have changed.
    pub fn update(
        &mut self,
        world: &World,
        files: &Files,
        art: &TilesetParams,
    ) -> Result<(), Error> {
        // The user's art may have changed on disk.
        self.0.retain(|_, Kept { source: (_, tileset, _), .. }| tileset.is_none());
        self.follow(world, files, art)
    }

    /// The same, but art that has been read is not read again.
    pub fn follow(
        &mut self,
        world: &World,
        files: &Files,
        art: &TilesetParams,
    ) -> Result<(), Error> {
        let mut olds = std::mem::take(&mut self.0);
        for (id, terrain) in world.terrains() {
            let textures = &terrain.settings().textures;
            let source = (textures.clone(), art.tileset.clone(), art.cell);
            let (mut layer, lacking) = match olds.remove(&id).filter(|old| old.source == source) {
                Some(old) => (old.layer, old.lacking),
                None => {
                    let Tileset { colour: color, normal, roughness, generated } =
                        art.load(textures, files.confinement())?;
                    let atlases = Arc::new(TerrainArt { color, normal, roughness });
                    (
                        TerrainLayer::new(terrain, atlases),
                        if art.tileset.is_some() { generated } else { Vec::new() },
                    )
                }
            };
            layer.update(terrain);
            layer.placement = world.transform_of(id.into());
            self.0.insert(id, Kept { layer, lacking, source });
        }
        Ok(())
    }

    /// Round each chunk of each terrain, with its object.
    pub fn bounds(&self) -> Vec<(ObjectId, Bounds)> {
        self.0
            .iter()
            .flat_map(|(&id, kept)| kept.layer.bounds().map(move |bounds| (id, bounds)))
            .collect()
    }

    /// What could not be drawn with the user's art.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let lacking =
            self.0.values().map(|kept| kept.lacking.join(", ")).filter(|it| !it.is_empty());
        lacking.map(|ids| {
            format!("the tileset has no PNG file of the colours of {ids}, so they are generated")
        })
    }

    /// For the renderer.
    pub fn layers(&mut self) -> Vec<&mut dyn Layer> {
        self.0.values_mut().map(|kept| &mut kept.layer as &mut dyn Layer).collect()
    }
}

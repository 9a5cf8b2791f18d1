//! Tile terrain: making it, changing it, and what is made from it.

mod bake;
mod brush;
mod create;
mod info;
mod layers;
mod strokes;
mod tileset;
mod wire;

pub use bake::{BakeParams, Baked, ExportParams};
pub use brush::{BrushParams, BrushShape};
pub use create::{Border, MapSize, NewMapParams, new_map};
pub use info::{MapParams, ReadParams, TerrainData, TerrainInfo};
pub(super) use layers::TerrainLayers;
use levelwright_terrain::{Patch, Terrain};
use levelwright_world::{Edit, EditError, ObjectId};
use schemars::JsonSchema;
use serde::Serialize;
pub use strokes::{
    EraseParams, FlattenParams, HeightmapParams, PaintParams, PaintRules, RaiseParams,
    RerollParams, SetParams, SmoothParams,
};
pub use tileset::{Tileset, TilesetParams};
pub use wire::{MapSettings, TerrainPatch, Tiles};

use super::{EditOp, Error, Progress, Session, edit::describe_edits, finding::Id};

/// What a change of terrain did.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct StrokeReport {
    /// The world's revision now. A stroke that changes nothing makes no undo step.
    pub revision: u64,
    /// How many corners changed.
    pub corners: usize,
    /// The tiles to draw again.
    pub dirty: Tiles,
    /// How many doodads followed the ground.
    pub followed: usize,
    /// Their moves, for an editor to apply to its own scene.
    pub edits: Vec<EditOp>,
}

impl Session {
    /// The terrain of the object `id`; by default the first in the world.
    fn map(&self, id: Option<&str>) -> Result<(ObjectId, &Terrain), Error> {
        let Some(id) = id else {
            return self.world.terrains().next().ok_or_else(|| {
                let level = self.world.levels().first().map_or("the world", |level| &level.name);
                Error::Invalid(format!(
                    "{level} has no tile terrain, being neither a Warcraft map nor a .lwmap file"
                ))
            });
        };
        let id = id.parse::<Id>()?.0.object;
        Ok((id, self.world.terrain(id).ok_or(EditError::NoTerrain(id))?))
    }

    /// Makes the patch that `plan` gives one undo step, with the doodads that follow it.
    fn change_map(
        &mut self,
        (id, revision): (&Option<String>, Option<u64>),
        progress: &dyn Progress,
        plan: impl FnOnce(&Terrain) -> Result<Patch, Error>,
    ) -> Result<StrokeReport, Error> {
        self.require_revision(revision)?;
        let (id, terrain) = self.map(id.as_deref())?;
        let patch = plan(terrain)?;
        let (corners, dirty) = (patch.corners.len(), patch.dirty(terrain).into());
        if patch.is_empty() {
            return Ok(StrokeReport { revision: self.revision, ..StrokeReport::default() });
        }
        let edit = Edit::Terrain(id, patch.into());
        let (journal, ()) = self.attempt(progress, |session, journal| {
            let followers =
                if session.follows { session.followers(&edit, progress)? } else { Vec::new() };
            session.propose(edit, journal)??;
            session.follow(followers, journal, progress)
        })?;
        let (followed, edits) = (journal.len() - 1, describe_edits(&self.world, &journal.0[1..]));
        self.commit(journal);
        Ok(StrokeReport { revision: self.revision, corners, dirty, followed, edits })
    }
}

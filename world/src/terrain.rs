//! Tile terrain, which an object can have in place of a mesh.

use std::sync::Arc;

use levelwright_geom::Bounds;
use levelwright_terrain::{Patch, Rect, Terrain};

use crate::{Applied, Classes, Edit, EditError, Object, ObjectId, World};

impl Classes {
    /// What a format calls an object that has terrain.
    pub const TERRAIN: &str = "Terrain";
    /// What a format calls instances that stand with their origin exactly on terrain. Their mesh
    /// only stands in for a model that the map does not hold.
    pub const DOODAD: &str = "Doodad";
    /// Doodads whose height was chosen by hand.
    pub const FIXED_DOODAD: &str = "FixedDoodad";
}

impl Object {
    /// Whether its source makes it a [`Classes::DOODAD`] or a [`Classes::FIXED_DOODAD`].
    pub fn is_doodad(&self) -> bool {
        matches!(self.class.as_deref(), Some(Classes::DOODAD | Classes::FIXED_DOODAD))
    }
}

impl World {
    /// Gives an object terrain, in its own space.
    pub fn add_terrain(&mut self, id: ObjectId, terrain: Terrain) -> Result<(), EditError> {
        self.object(id).ok_or(EditError::NoTarget(id.into()))?;
        self.terrains.insert(id, terrain);
        Ok(())
    }

    /// The object's terrain, if it has one.
    #[inline]
    pub fn terrain(&self, id: ObjectId) -> Option<&Terrain> {
        self.terrains.get(&id)
    }

    /// The present objects that have terrain, ascending.
    pub fn terrains(&self) -> impl Iterator<Item = (ObjectId, &Terrain)> {
        let all = self.terrains.iter().map(|(id, terrain)| (*id, terrain));
        all.filter(|(id, _)| self.is_present(*id))
    }

    /// World bounds of the object's terrain, or of some of its tiles.
    pub(crate) fn terrain_bounds(&self, id: ObjectId, tiles: Option<Rect>) -> Bounds {
        self.terrain(id).map_or(Bounds::EMPTY, |terrain| {
            let local = terrain.bounds_of(tiles.unwrap_or(terrain.tiles()));
            local.transformed(&self.transform_of(id.into()))
        })
    }

    pub(crate) fn patch_terrain(
        &mut self,
        id: ObjectId,
        patch: Arc<Patch>,
    ) -> Result<Applied, EditError> {
        let terrain = self.terrains.get_mut(&id).ok_or(EditError::NoTerrain(id))?;
        let undo = terrain.apply(Arc::unwrap_or_clone(patch))?;
        let tiles = Some(undo.dirty(terrain));
        Ok(Applied {
            dirty: self.terrain_bounds(id, tiles),
            inverse: Edit::Terrain(id, undo.into()),
        })
    }
}

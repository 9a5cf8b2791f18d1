use alloc::{sync::Arc, vec::Vec};

use bytemuck::{Pod, Zeroable};

use crate::{Corner, Error, Rect, Settings, Spot, Terrain, map::widen};

/// A new value for one corner.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Change {
    /// Which corner.
    pub spot: Spot,
    /// Its value.
    pub corner: Corner,
}

/// A change to a map, planned or to be undone.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Patch {
    /// A later entry wins.
    pub corners: Vec<Change>,
    /// If given, they replace the map's.
    pub settings: Option<Arc<Settings>>,
}

impl From<Vec<Change>> for Patch {
    fn from(corners: Vec<Change>) -> Self {
        Self { corners, settings: None }
    }
}

impl Patch {
    /// Whether it changes nothing.
    pub fn is_empty(&self) -> bool {
        self.corners.is_empty() && self.settings.is_none()
    }

    /// Round the tiles that differ between `terrain` as it is and with the patch applied. A patch
    /// and its inverse give the same.
    #[inline]
    pub fn dirty(&self, terrain: &Terrain) -> Rect {
        let looks = |settings: &Settings| (settings.seed, settings.budget);
        if self.settings.as_deref().is_some_and(|new| looks(new) != looks(terrain.settings())) {
            return terrain.tiles();
        }
        terrain.tiles_at(Rect::around(self.corners.iter().map(|change| change.spot)))
    }
}

impl Terrain {
    /// Makes a change, whole or not at all, and returns the patch that undoes it. The budget and the
    /// border's lock are rules for planning, and are not asked here.
    #[inline]
    pub fn apply(&mut self, mut patch: Patch) -> Result<Patch, Error> {
        patch.settings.as_deref().map_or(Ok(()), Settings::check)?;
        let (all, mut elevations) = (self.corners(), self.elevations);
        for Change { spot, corner } in &patch.corners {
            if !all.contains(*spot) {
                return Err(Error::Outside);
            }
            if usize::from(corner.texture) >= Settings::MOST_TEXTURES {
                return Err(Error::NoTexture(corner.texture));
            }
            widen(&mut elevations, corner);
        }
        self.elevations = elevations;
        self.grid.swap(&mut patch.corners);
        patch.corners.reverse();
        if let Some(settings) = &mut patch.settings {
            core::mem::swap(settings, &mut self.settings);
        }
        Ok(patch)
    }
}

//! Keeps the layers of each tile within the budget.

use alloc::{
    collections::{BTreeMap, BTreeSet},
    vec::Vec,
};
use core::cmp::Reverse;

use crate::{
    Change, Corner, Error, Layer, Patch, Rect, Settings, Spot, Terrain,
    tile::{layers, texture_set},
};

/// A map with changes that have not been made yet.
pub(crate) struct Draft<'a> {
    terrain: &'a Terrain,
    /// Ascending.
    painted: Vec<Change>,
    /// The stroke's texture, which never gives way and never spreads. Without a stroke, even the
    /// tiles that were over the budget already must come within it.
    texture: Option<u8>,
    replaced: BTreeMap<Spot, u8>,
    budget: u8,
    paintable: Rect,
    /// Every tile that is over the budget, and perhaps some that no longer are.
    over: BTreeSet<Spot>,
}

impl<'a> Draft<'a> {
    fn new(terrain: &'a Terrain, budget: u8, paintable: Rect) -> Self {
        let (replaced, over) = (BTreeMap::new(), BTreeSet::new());
        Self { terrain, painted: Vec::new(), texture: None, replaced, budget, paintable, over }
    }

    pub fn of_stroke(
        terrain: &'a Terrain,
        painted: Vec<Change>,
        texture: u8,
        budget: u8,
        paintable: Rect,
    ) -> Self {
        let mut draft =
            Self { painted, texture: Some(texture), ..Self::new(terrain, budget, paintable) };
        let mut over = BTreeSet::new();
        for run in draft.painted.chunk_by(|a, b| b.spot == Spot::new(a.spot.x + 1, a.spot.y)) {
            let tiles = terrain.tiles_at(Rect::around([run[0].spot, run[run.len() - 1].spot]));
            for y in tiles.rows() {
                // Few tiles could be over even if they kept all their textures.
                let tiles = tiles.columns().zip(terrain.tiles_in_row(y, tiles.columns()));
                let crowded = tiles.filter(|(_, tile)| {
                    tile.layer_count() >= budget.into()
                        && texture_set(tile.textures()) >> texture & 1 == 0
                });
                over.extend(
                    crowded.map(|(x, _)| Spot::new(x, y)).filter(|&tile| draft.is_over(tile)),
                );
            }
        }
        draft.over = over;
        draft
    }

    fn texture_at(&self, spot: Spot) -> u8 {
        match self.painted.binary_search_by_key(&spot, |change| change.spot) {
            Ok(at) => self.painted[at].corner.texture,
            Err(_) => {
                self.replaced.get(&spot).copied().unwrap_or(self.terrain.corner(spot).texture)
            }
        }
    }

    fn layers(&self, tile: Spot) -> impl Iterator<Item = Layer> + Clone + use<> {
        layers(tile.corners().map(|corner| self.texture_at(corner)))
    }

    fn is_over(&self, tile: Spot) -> bool {
        let had = self.texture.map_or(0, |_| self.terrain.tile(tile).layer_count());
        self.layers(tile).count() > had.max(self.budget.into())
    }

    /// The changes, ascending.
    pub fn finish(mut self, replaces: bool) -> Result<Vec<Change>, Error> {
        if self.over.is_empty() {
            return Ok(self.painted);
        }
        let mut stuck = BTreeSet::new();
        while let Some(tile) = self.over.pop_first() {
            if self.is_over(tile) && !(replaces && self.give_way(tile)) {
                stuck.insert(tile);
            }
        }
        stuck.retain(|&tile| self.is_over(tile));
        if !stuck.is_empty() {
            return Err(Error::OverBudget {
                budget: self.budget,
                tiles: stuck.into_iter().collect(),
            });
        }
        for (spot, texture) in self.replaced {
            let old = self.terrain.corner(spot);
            self.painted.extend(
                (old.texture != texture)
                    .then_some(Change { spot, corner: Corner { texture, ..old } }),
            );
        }
        self.painted.sort_by_key(|change| change.spot);
        Ok(self.painted)
    }

    /// Gives the corners of the tile's least visible texture to the most visible. Among equals the
    /// lower is the less visible, being drawn under the others.
    ///
    /// That can crowd the neighbours in turn. It ends because a corner, once replaced, only ever
    /// goes down the palette.
    fn give_way(&mut self, tile: Spot) -> bool {
        let others = self.layers(tile).filter(|layer| Some(layer.texture) != self.texture);
        let corners = |layer: Layer| {
            let all = (0..4).zip(tile.corners());
            all.filter(move |(bit, _)| layer.mask >> bit & 1 == 1).map(|(_, spot)| spot)
        };
        let may_yield = |&(loser, heir): &(Layer, Layer)| {
            loser != heir
                && corners(loser).all(|spot| {
                    self.paintable.contains(spot)
                        && (heir.texture < loser.texture || !self.replaced.contains_key(&spot))
                })
        };
        let visibility = |layer: Layer| (layer.mask.count_ones(), layer.texture);
        let pairs = others.clone().flat_map(|loser| others.clone().map(move |heir| (loser, heir)));
        let best = pairs
            .filter(may_yield)
            .min_by_key(|&(loser, heir)| (visibility(loser), Reverse(visibility(heir))));
        let Some((loser, heir)) = best else { return false };
        for spot in corners(loser) {
            self.replaced.insert(spot, heir.texture);
            self.over.extend(self.terrain.tiles_at(Rect::around([spot])).spots());
        }
        true
    }
}

impl Terrain {
    /// The patch that gives the map other settings. If a tile is over a lower budget, that is refused
    /// unless it `replaces` the least visible textures, on a locked border too.
    pub fn plan_settings(&self, settings: Settings, replaces: bool) -> Result<Patch, Error> {
        settings.check()?;
        let mut draft = Draft::new(self, settings.budget, self.corners());
        if settings.budget < self.settings.budget {
            draft.over.extend(self.over_budget(self.tiles(), settings.budget));
        }
        let corners = draft.finish(replaces)?;
        Ok(Patch { corners, settings: (settings != *self.settings).then(|| settings.into()) })
    }

    /// Those of `tiles`, ascending, that have more than `budget` layers.
    pub fn over_budget(&self, tiles: Rect, budget: u8) -> impl Iterator<Item = Spot> + '_ {
        let tiles = tiles.intersection(self.tiles());
        tiles.rows().flat_map(move |y| {
            let row = tiles.columns().zip(self.tiles_in_row(y, tiles.columns()));
            row.filter(move |(_, tile)| tile.layer_count() > budget.into())
                .map(move |(x, _)| Spot::new(x, y))
        })
    }
}

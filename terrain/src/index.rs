//! The texture from which a shader learns each tile's layers.

use alloc::{vec, vec::Vec};

use bytemuck::{Pod, Zeroable};

use crate::{Rect, Spot, Terrain, Tile, tile::layers};

/// One layer as a shader sees it: a cell of the [`Atlas`](crate::art::Atlas).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Pattern {
    /// Twice the texture's index for its block of masks; one more for its block of solid tiles.
    pub block: u8,
    /// Within the block's four by four, by rows from the top left: a mask or a variation.
    pub cell: u8,
}

impl Pattern {
    /// No layer. None follows it.
    pub const EMPTY: Self = Self { block: u8::MAX, cell: u8::MAX };

    /// A whole tile. As in Warcraft, variations from 16 up are the two whole cells among the masks.
    #[inline]
    pub fn solid(texture: u8, variation: u8) -> Self {
        let cell = if variation < 16 { variation } else { 15 * u8::from(variation == 16) };
        Self { block: texture << 1 | u8::from(variation < 16), cell }
    }

    /// A layer over these corners.
    #[inline]
    pub fn masked(texture: u8, mask: u8) -> Self {
        Self { block: texture << 1, cell: mask }
    }

    /// Its index in the palette, unless it is empty.
    #[inline]
    pub fn texture(self) -> Option<u8> {
        (self != Self::EMPTY).then_some(self.block / 2)
    }
}

impl Terrain {
    /// A tile's layers from the bottom up, and then empty ones.
    #[inline]
    pub fn patterns(&self, spot: Spot) -> [Pattern; 4] {
        self.patterns_of(spot, &self.tile(spot))
    }

    #[inline]
    fn patterns_of(&self, spot: Spot, tile: &Tile) -> [Pattern; 4] {
        let (textures, mut patterns) = (tile.textures(), [Pattern::EMPTY; 4]);
        let bottom = textures.into_iter().fold(u8::MAX, u8::min);
        patterns[0] = Pattern::solid(bottom, self.variation_of(spot, &tile.corners[1]));
        if textures != [bottom; 4] {
            for (pattern, layer) in patterns.iter_mut().zip(layers(textures)).skip(1) {
                *pattern = Pattern::masked(layer.texture, layer.mask);
            }
        }
        patterns
    }

    /// Appends the texels of some tiles to `texels`, by rows from the south, as an [`IndexTexture`]
    /// holds them. This is all that an upload needs.
    pub fn texels(&self, tiles: Rect, texels: &mut Vec<[u8; 4]>) {
        let (tiles, per_tile) = (tiles.intersection(self.tiles()), self.texels_per_tile());
        let (start, width) = (texels.len(), tiles.columns().len() * per_tile);
        texels.resize(start + width * tiles.rows().len(), [0; 4]);
        for (y, row) in tiles.rows().zip(texels[start..].chunks_mut(width.max(1))) {
            self.write_row(tiles, y, row);
        }
    }

    /// One for a budget of two layers, and otherwise two, side by side.
    #[inline]
    pub fn texels_per_tile(&self) -> usize {
        usize::from(self.settings().budget).div_ceil(2)
    }

    #[inline]
    fn write_row(&self, tiles: Rect, y: u16, row: &mut [[u8; 4]]) {
        let tiles = tiles.columns().zip(self.tiles_in_row(y, tiles.columns()));
        let texels = tiles.map(|(x, tile)| -> [[u8; 4]; 2] {
            bytemuck::cast(self.patterns_of(Spot::new(x, y), &tile))
        });
        match self.texels_per_tile() {
            1 => row.iter_mut().zip(texels).for_each(|(own, [lower, _])| *own = lower),
            _ => row.as_chunks_mut().0.iter_mut().zip(texels).for_each(|(own, both)| *own = both),
        }
    }
}

/// RGBA8 texels, by rows from the south. Each holds two [`Pattern`]s: red and green, then blue and
/// alpha. Read it exactly: neither as sRGB, nor filtered.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IndexTexture {
    texels: Vec<[u8; 4]>,
    tiles: Rect,
    per_tile: usize,
}

impl IndexTexture {
    /// That of a whole map.
    pub fn new(terrain: &Terrain) -> Self {
        let mut texels = vec![];
        terrain.texels(terrain.tiles(), &mut texels);
        Self { texels, tiles: terrain.tiles(), per_tile: terrain.texels_per_tile() }
    }

    /// Writes the `dirty` tiles again, and returns the texels to upload. If the map's budget calls
    /// for the other form, that is all of them, and the size has changed.
    #[inline]
    pub fn update(&mut self, terrain: &Terrain, dirty: Rect) -> Rect {
        let mut dirty = dirty.intersection(terrain.tiles());
        if (self.tiles, self.per_tile) != (terrain.tiles(), terrain.texels_per_tile()) {
            (*self, dirty) = (Self::new(terrain), terrain.tiles());
        }
        let (width, per_tile) = (self.size()[0] as usize, self.per_tile as u16);
        let texels = Rect::new(dirty.min.x * per_tile..dirty.end.x * per_tile, dirty.rows());
        for y in dirty.rows() {
            let row = &mut self.texels[usize::from(y) * width..];
            terrain.write_row(dirty, y, &mut row[texels.min.x.into()..texels.end.x.into()]);
        }
        texels
    }

    /// Its width and height in texels.
    #[inline]
    pub fn size(&self) -> [u32; 2] {
        [u32::from(self.tiles.end.x) * self.per_tile as u32, self.tiles.end.y.into()]
    }

    /// All its texels.
    pub fn texels(&self) -> &[[u8; 4]] {
        &self.texels
    }

    /// What it says of one tile: two layers or four, of which some may be empty.
    pub fn patterns(&self, tile: Spot) -> &[Pattern] {
        let at = usize::from(tile.y) * self.tiles.columns().len() + usize::from(tile.x);
        bytemuck::cast_slice(&self.texels[at * self.per_tile..][..self.per_tile])
    }
}

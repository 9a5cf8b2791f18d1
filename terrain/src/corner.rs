use bytemuck::{Pod, Zeroable};

/// All that is stored at one point of the grid. Heights are in steps, of which
/// [`Corner::STEPS`] make the side of a tile: quarters of a unit on Warcraft's 128.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Corner {
    /// Of the ground above its cliff layer.
    pub height: i16,
    /// The water's level, from -8192 to 8191. The surface lies [`Corner::WATER_DROP`] under it.
    pub water: i16,
    /// An index into the palette.
    pub texture: u8,
    /// That of the tile to the north-east: below 32, or [`Corner::ROLLED`].
    pub variation: u8,
    /// The cliff layer in the low four bits, and the kind of cliff in the high four.
    pub cliff: u8,
    /// [`Corner::RAMP`] and the like in the low five bits; the cliff's variation in the high three.
    pub flags: u8,
}

impl Corner {
    /// How many steps of height make the side of a tile, and one cliff layer.
    pub const STEPS: i32 = 512;
    /// How far the water's surface lies under its level on most of Warcraft's tilesets, in steps.
    pub const WATER_DROP: f32 = 358.4;
    /// The variation that follows from the tile's index and the map's seed.
    pub const ROLLED: u8 = u8::MAX;
    /// Units can walk from one cliff layer to the next here.
    pub const RAMP: u8 = 1;
    /// The ground is blighted.
    pub const BLIGHT: u8 = 1 << 1;
    /// There is water wherever the ground is low enough.
    pub const WATER: u8 = 1 << 2;
    /// The mapper has put it out of bounds.
    pub const BOUNDARY: u8 = 1 << 3;
    /// It lies in the map's unplayable margin.
    pub const EDGE: u8 = 1 << 4;
    /// The corners of a new map.
    pub const BLANK: Self =
        Self { height: 0, water: 0, texture: 0, variation: Self::ROLLED, cliff: 0xF2, flags: 0 };

    /// The cliff layer, which is 2 on untouched ground.
    #[inline]
    pub fn layer(&self) -> u8 {
        self.cliff & 15
    }

    /// The height of the ground with its cliff layer, in steps.
    #[inline]
    pub fn elevation(&self) -> i32 {
        i32::from(self.height) + (i32::from(self.layer()) - 2) * Self::STEPS
    }

    /// Whether any of `flags` is set.
    #[inline]
    pub fn has(&self, flags: u8) -> bool {
        self.flags & flags != 0
    }
}

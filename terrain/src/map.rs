use alloc::{string::String, sync::Arc, vec::Vec};
use core::{fmt, ops::Range};

use glam::DVec2;
use levelwright_geom::{Bounds, parallel};

use crate::{Corner, Error, Rect, Spot, Tile, grid::Grid, roll};

/// How large a map is, and where it lies. It is fixed for the map's life.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Layout {
    /// Tiles from west to east, and from south to north.
    pub tiles: [u32; 2],
    /// The side of a tile in the world's units.
    pub tile_size: f64,
    /// Where the south-west corner is in the world.
    pub origin: DVec2,
}

impl Layout {
    /// The most tiles a side.
    pub const MOST_TILES: u32 = 4096;
    /// Warcraft's.
    pub const TILE_SIZE: f64 = 128.0;
    /// Sides in tiles, by name. They are multiples of 32, as Warcraft's are.
    pub const PRESETS: [(&str, u32); 7] = [
        ("tiny", 32),
        ("small", 64),
        ("medium", 96),
        ("large", 128),
        ("huge", 192),
        ("epic", 256),
        ("giant", 480),
    ];

    /// A map of Warcraft's tiles, with its middle at the world's origin.
    pub fn centred(columns: u32, rows: u32) -> Self {
        Self::centred_with(columns, rows, Self::TILE_SIZE)
    }

    /// The same, with tiles of any size.
    pub fn centred_with(columns: u32, rows: u32, tile_size: f64) -> Self {
        let origin = DVec2::new(columns.into(), rows.into()) * (tile_size / -2.0);
        Self { tiles: [columns, rows], tile_size, origin }
    }

    /// From the world's coordinates to the grid's.
    #[inline]
    pub fn to_grid(&self, world: DVec2) -> DVec2 {
        (world - self.origin) / self.tile_size
    }

    /// From the grid's coordinates to the world's.
    #[inline]
    pub fn to_world(&self, grid: DVec2) -> DVec2 {
        self.origin + grid * self.tile_size
    }

    /// One step of height in the world's units.
    #[inline]
    pub fn step(&self) -> f64 {
        self.tile_size / f64::from(Corner::STEPS)
    }

    fn check(&self) -> Result<(), Error> {
        if !self.tiles.iter().all(|side| (1..=Self::MOST_TILES).contains(side)) {
            return Err(Error::Size(self.tiles[0], self.tiles[1]));
        }
        let is_near = self.origin.abs().cmple(DVec2::splat(1e12)).all();
        (is_near && (1e-3..=1e6).contains(&self.tile_size)).then_some(()).ok_or(Error::Scale)
    }
}

/// What holds for a whole map.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Settings {
    /// The palette. The first is the base; where textures meet, later ones lie on top.
    pub textures: Vec<String>,
    /// The most layers that painting may leave in a tile: 2, 3 or 4.
    pub budget: u8,
    /// Whether painting passes over the outermost corners.
    pub locks_border: bool,
    /// With a tile's index, it fixes the variations that are [`Corner::ROLLED`].
    pub seed: u32,
}

impl Settings {
    /// The longest palette.
    pub const MOST_TEXTURES: usize = 64;

    /// Those of a new map: four layers, and a locked border.
    pub fn new(textures: impl IntoIterator<Item: Into<String>>) -> Self {
        let textures = textures.into_iter().map(Into::into).collect();
        Self { textures, budget: 4, locks_border: true, seed: 0 }
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        if !(1..=Self::MOST_TEXTURES).contains(&self.textures.len()) {
            return Err(Error::Palette(self.textures.len()));
        }
        check_budget(self.budget)
    }
}

pub(crate) fn check_budget(budget: u8) -> Result<(), Error> {
    (2..=4).contains(&budget).then_some(()).ok_or(Error::Budget(budget))
}

/// A map. A clone is a snapshot, and copies no corners.
///
/// Methods that take a [`Spot`], a row or a column may panic if it is not on the map.
#[derive(Clone)]
pub struct Terrain {
    layout: Layout,
    pub(crate) settings: Arc<Settings>,
    pub(crate) grid: Grid,
    /// No corner's elevation lies outside these. They never shrink.
    pub(crate) elevations: [i32; 2],
}

impl Terrain {
    /// Level ground of the base texture.
    pub fn new(layout: Layout, settings: Settings) -> Result<Self, Error> {
        layout.check().and(settings.check())?;
        let [columns, rows] = layout.tiles.map(|tiles| tiles as u16 + 1);
        Ok(Self {
            layout,
            settings: settings.into(),
            grid: Grid::blank(columns, rows),
            elevations: [0; 2],
        })
    }

    /// Its size and place.
    #[inline]
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// Its palette and rules.
    #[inline]
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// All its tiles.
    #[inline]
    pub fn tiles(&self) -> Rect {
        Rect::new(0..self.layout.tiles[0] as u16, 0..self.layout.tiles[1] as u16)
    }

    /// All its corners.
    #[inline]
    pub fn corners(&self) -> Rect {
        self.tiles().grown(0, 1)
    }

    /// The tiles that have one of these corners.
    #[inline]
    pub fn tiles_at(&self, corners: Rect) -> Rect {
        corners.grown(1, 0).intersection(self.tiles())
    }

    /// One corner.
    #[inline]
    pub fn corner(&self, spot: Spot) -> Corner {
        self.grid.get(spot)
    }

    /// One row of corners from the west, in pieces.
    pub fn row(&self, y: u16) -> impl Iterator<Item = &[Corner]> {
        self.grid.row(y, self.corners().end.x)
    }

    /// Sets these corners of a row, from the west, with no way back: for loading a map.
    pub fn load(&mut self, y: u16, columns: Range<u16>, mut set: impl FnMut(&mut Corner)) {
        let (columns, elevations) =
            (columns.start..columns.end.min(self.corners().end.x), &mut self.elevations);
        self.grid.update(y, columns, |corner| {
            set(corner);
            corner.texture = corner.texture.min(Settings::MOST_TEXTURES as u8 - 1);
            widen(elevations, corner);
        });
    }

    /// One tile.
    #[inline]
    pub fn tile(&self, spot: Spot) -> Tile {
        Tile { corners: spot.corners().map(|corner| self.corner(corner)) }
    }

    /// These tiles of one row, from the west. Quicker than [`Terrain::tile`] for each.
    #[inline]
    pub fn tiles_in_row(&self, y: u16, columns: Range<u16>) -> impl Iterator<Item = Tile> + '_ {
        let (south, north) = (self.grid.reader(y), self.grid.reader(y + 1));
        let mut west = [south(columns.start), north(columns.start)];
        columns.map(move |x| {
            let east = [south(x + 1), north(x + 1)];
            let corners = [east[0], west[0], east[1], west[1]];
            west = east;
            Tile { corners }
        })
    }

    /// The variation that a tile shows: that of its south-west corner, stored or rolled.
    #[inline]
    pub fn variation(&self, spot: Spot) -> u8 {
        self.variation_of(spot, &self.corner(spot))
    }

    #[inline]
    pub(crate) fn variation_of(&self, spot: Spot, corner: &Corner) -> u8 {
        match corner.variation {
            Corner::ROLLED => roll(self.index_of(spot), self.settings.seed),
            stored => stored,
        }
    }

    /// The number of a corner, and of its tile, counting by rows.
    #[inline]
    pub fn index_of(&self, spot: Spot) -> u32 {
        u32::from(spot.y) * (self.layout.tiles[0] + 1) + u32::from(spot.x)
    }

    /// The tile with this [`Terrain::index_of`].
    pub fn tile_with_index(&self, index: u32) -> Option<Spot> {
        let columns = self.layout.tiles[0] + 1;
        let spot = Spot::new((index % columns) as u16, u16::try_from(index / columns).ok()?);
        self.tiles().contains(spot).then_some(spot)
    }

    /// The tile nearest to a point of the grid, and the point as seen from its south-west corner.
    #[inline]
    pub fn locate(&self, grid: DVec2) -> (Spot, DVec2) {
        let end = self.tiles().end;
        let spot = Spot::new((grid.x as u16).min(end.x - 1), (grid.y as u16).min(end.y - 1));
        (spot, grid - spot.position())
    }

    /// The ground's height at a place in the world, or at the nearest on the map. It is bilinear.
    pub fn height_at(&self, world: DVec2) -> f64 {
        let (spot, within) = self.locate(self.layout.to_grid(world));
        self.tile(spot).elevation(within.clamp(DVec2::ZERO, DVec2::ONE)) * self.layout.step()
    }

    /// Round these tiles in the world, and as high and low as the map has ever been.
    pub fn bounds_of(&self, tiles: Rect) -> Bounds {
        let corner = |spot: Spot, elevation: i32| {
            self.layout.to_world(spot.position()).extend(f64::from(elevation) * self.layout.step())
        };
        match self.elevations {
            _ if tiles.is_empty() => Bounds::EMPTY,
            [low, high] => Bounds { min: corner(tiles.min, low), max: corner(tiles.end, high) },
        }
    }

    /// How many tiles have one, two, three and four layers.
    pub fn tiles_by_layers(&self) -> [u64; 4] {
        let bands = parallel::map_ranges(self.tiles().rows().len(), 64, |rows| {
            let mut counts = [0; 4];
            for y in rows {
                let tiles = self.tiles_in_row(y as u16, self.tiles().columns());
                tiles.for_each(|tile| counts[tile.layer_count() - 1] += 1);
            }
            counts
        });
        core::array::from_fn(|at| bands.iter().map(|counts| counts[at]).sum())
    }

    /// The corners that differ in another state of this map, in no order. It costs only the chunks
    /// that were changed since one was cloned from the other.
    pub fn differences(&self, other: &Self) -> Vec<Spot> {
        self.grid.differences(&other.grid)
    }
}

#[inline]
pub(crate) fn widen([low, high]: &mut [i32; 2], corner: &Corner) {
    (*low, *high) = (corner.elevation().min(*low), corner.elevation().max(*high));
}

impl PartialEq for Terrain {
    fn eq(&self, other: &Self) -> bool {
        self.layout == other.layout
            && self.settings == other.settings
            && self.grid.equals(&other.grid)
    }
}

impl fmt::Debug for Terrain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut shown = f.debug_struct("Terrain");
        shown
            .field("layout", &self.layout)
            .field("settings", &self.settings)
            .finish_non_exhaustive()
    }
}

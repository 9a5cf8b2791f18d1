use alloc::{string::String, vec::Vec};
use core::fmt;

use crate::{Layout, Settings, Spot};

/// Why a terrain could not be made or changed. One that was to be changed is as it was.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// A side has no tiles, or too many.
    #[error("a map has from 1 to {most} tiles a side, not {0}x{1}", most = Layout::MOST_TILES)]
    Size(u32, u32),
    /// The tile size or the origin is of no use.
    #[error("the tile size must be from 0.001 to 1000000, and the origin within 1e12")]
    Scale,
    /// The palette is empty or too long.
    #[error("a map has from 1 to {most} textures, not {0}", most = Settings::MOST_TEXTURES)]
    Palette(usize),
    /// The budget is not one of those that can be drawn.
    #[error("the layer budget is 2, 3 or 4, not {0}")]
    Budget(u8),
    /// The palette does not reach this index.
    #[error("the map has no texture {0}")]
    NoTexture(u8),
    /// A number of a stroke is not finite, or not in its range.
    #[error("the stroke's {0}")]
    Number(&'static str),
    /// The stroke or patch misses the map.
    #[error("that lies outside the map")]
    Outside,
    /// The stroke covers only the border.
    #[error("that lies on the map's border, which is locked against painting")]
    Locked,
    /// These tiles would have more layers than the budget.
    #[error("more than {budget} textures would meet in {}", Listed(tiles))]
    OverBudget {
        /// The most layers that a tile may have.
        budget: u8,
        /// Ascending.
        tiles: Vec<Spot>,
    },
    /// An image cannot be used, as the clause says.
    #[error("{0}")]
    Image(String),
}

struct Listed<'a>(&'a [Spot]);

impl fmt::Display for Listed<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 12;
        f.write_str(if self.0.len() == 1 { "the tile" } else { "the tiles" })?;
        self.0.iter().take(SHOWN).try_for_each(|tile| write!(f, " {},{}", tile.x, tile.y))?;
        match self.0.len().saturating_sub(SHOWN) {
            0 => Ok(()),
            more => write!(f, " and {more} more"),
        }
    }
}

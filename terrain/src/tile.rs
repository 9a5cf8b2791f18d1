use glam::DVec2;
use smallvec::SmallVec;

use crate::Corner;

/// The square between four corners.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tile {
    /// In the order of their bits in a mask: SE, SW, NE, NW.
    pub corners: [Corner; 4],
}

/// One texture of a tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layer {
    /// An index into the palette.
    pub texture: u8,
    /// The corners that hold it: 1 for SE, 2 for SW, 4 for NE and 8 for NW.
    pub mask: u8,
}

/// One bit for each of the textures.
#[inline]
pub(crate) fn texture_set(textures: impl IntoIterator<Item = u8>) -> u64 {
    textures.into_iter().fold(0, |set, texture| set | 1 << (texture % 64))
}

/// The layers of a tile whose corners have these textures, from the bottom up.
#[inline]
pub(crate) fn layers(textures: [u8; 4]) -> impl Iterator<Item = Layer> + Clone {
    let mut rest = texture_set(textures);
    core::iter::from_fn(move || {
        let texture = (rest != 0).then(|| rest.trailing_zeros() as u8)?;
        rest &= rest - 1;
        let mask = (0..4).map(|bit| u8::from(textures[bit] == texture) << bit).sum();
        Some(Layer { texture, mask })
    })
}

impl Tile {
    #[inline]
    pub(crate) fn textures(&self) -> [u8; 4] {
        self.corners.map(|corner| corner.texture)
    }

    /// From the bottom up, which is the palette's order. The first is drawn whole, whatever its mask.
    pub fn layers(&self) -> SmallVec<[Layer; 4]> {
        layers(self.textures()).collect()
    }

    /// How many layers it has: from one to four.
    #[inline]
    pub fn layer_count(&self) -> usize {
        let [a, b, c, d] = self.textures();
        1 + usize::from(b != a)
            + usize::from(c != a && c != b)
            + usize::from(d != a && d != b && d != c)
    }

    /// Whether its corners lie on different cliff layers.
    #[inline]
    pub fn is_cliff(&self) -> bool {
        self.corners.iter().any(|corner| corner.layer() != self.corners[0].layer())
    }

    /// Whether any corner has any of `flags`.
    #[inline]
    pub fn has(&self, flags: u8) -> bool {
        self.corners.iter().any(|corner| corner.has(flags))
    }

    /// A value of its corners, interpolated to a point seen from the south-west one.
    #[inline]
    pub fn blend(&self, within: DVec2, value: impl Fn(&Corner) -> f64) -> f64 {
        let [se, sw, ne, nw] = self.corners.each_ref().map(value);
        let (south, north) = (sw + (se - sw) * within.x, nw + (ne - nw) * within.x);
        south + (north - south) * within.y
    }

    /// The ground's height there, in steps.
    #[inline]
    pub fn elevation(&self, within: DVec2) -> f64 {
        self.blend(within, |corner| corner.elevation().into())
    }

    /// How many steps the ground there rises per tile, eastward and northward.
    #[inline]
    pub fn slope(&self, within: DVec2) -> DVec2 {
        let [se, sw, ne, nw] = self.corners.map(|corner| f64::from(corner.elevation()));
        DVec2::new(se - sw, nw - sw) + (ne - nw - se + sw) * DVec2::new(within.y, within.x)
    }
}

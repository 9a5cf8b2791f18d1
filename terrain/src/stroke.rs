//! Turns a brush and an action into a patch.

use alloc::vec::Vec;

use crate::{
    Brush, Change, Corner, Error, Patch, Rect, Spot, Terrain, brush::Cover, budget::Draft,
    map::check_budget, roll,
};

/// What a stroke does to the corners that it covers. Heights are in the world's units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    /// Gives them a texture. Doing it again changes nothing.
    Paint(Paint),
    /// Draws their variations anew with this seed, and stores them.
    Reroll(u32),
    /// Raises them; a negative amount lowers them.
    Raise {
        /// At the brush's middle.
        amount: f64,
        /// The share of the radius, from 0 to 1, over which the stroke fades toward the rim.
        softness: f64,
    },
    /// Levels them. Cliffs keep their steps.
    Flatten {
        /// By default that of the corner where the brush starts.
        height: Option<f64>,
        /// As for raising.
        softness: f64,
    },
    /// Moves them toward the mean of their neighbours. Cliffs keep their steps.
    Smooth {
        /// How far, from 0 to 1.
        strength: f64,
        /// As for raising.
        softness: f64,
    },
}

/// How to paint. The default erases, since erasing is painting the base texture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Paint {
    /// An index into the palette.
    pub texture: u8,
    /// In a tile that would pass the budget, replace the least visible texture and do not refuse.
    pub replaces: bool,
    /// A budget for this stroke, if lower than the map's. A tile that is already over it may stay so.
    pub budget: Option<u8>,
    /// Paint the border even if the map locks it.
    pub ignores_lock: bool,
}

impl Action {
    /// Paints the base texture.
    pub const ERASE: Self = Self::paint(0);

    /// Paints by the map's own rules.
    pub const fn paint(texture: u8) -> Self {
        Self::Paint(Paint { texture, replaces: false, budget: None, ignores_lock: false })
    }
}

impl Terrain {
    /// Makes a stroke, and returns the patch that undoes it, which knows the dirty rectangle.
    #[inline]
    pub fn stroke(&mut self, brush: &Brush, action: &Action) -> Result<Patch, Error> {
        self.apply(self.plan(brush, action)?)
    }

    /// The corners, ascending, that a stroke would change. It costs what it covers.
    #[inline]
    pub fn plan(&self, brush: &Brush, action: &Action) -> Result<Patch, Error> {
        let brush = brush.settled()?;
        let changes = match *action {
            Action::Paint(paint) => self.painted(&brush, paint),
            Action::Reroll(seed) => self.changes(&brush, |spot, corner| Corner {
                variation: roll(self.index_of(spot), seed),
                ..corner
            }),
            Action::Raise { amount, softness } => self.raised(&brush, amount, softness),
            Action::Flatten { height, softness } => self.flattened(&brush, height, softness),
            Action::Smooth { strength, softness } => self.smoothed(&brush, strength, softness),
        };
        changes.map(Patch::from)
    }

    /// The corners that painting may change.
    #[inline]
    pub(crate) fn paintable(&self, ignores_lock: bool) -> Rect {
        match self.settings.locks_border && !ignores_lock {
            true => Rect { min: Spot::new(1, 1), ..self.tiles() },
            false => self.corners(),
        }
    }

    #[inline]
    fn painted(&self, brush: &Brush, paint: Paint) -> Result<Vec<Change>, Error> {
        let (texture, within) = (paint.texture, self.paintable(paint.ignores_lock));
        if usize::from(texture) >= self.settings.textures.len() {
            return Err(Error::NoTexture(texture));
        }
        paint.budget.map_or(Ok(()), check_budget)?;
        let cover = brush.cover(self, within);
        if cover.is_empty() {
            let misses = brush.cover(self, self.corners()).is_empty();
            return Err(if misses { Error::Outside } else { Error::Locked });
        }
        let changes = self.changes_in(&cover, |_, corner| Corner { texture, ..corner });
        match self.settings.budget.min(paint.budget.unwrap_or(4)) {
            4 => Ok(changes),
            budget => {
                Draft::of_stroke(self, changes, texture, budget, within).finish(paint.replaces)
            }
        }
    }

    /// What `new` changes among the corners that a settled brush covers.
    pub(crate) fn changes(
        &self,
        brush: &Brush,
        new: impl Fn(Spot, Corner) -> Corner,
    ) -> Result<Vec<Change>, Error> {
        let cover = brush.cover(self, self.corners());
        if cover.is_empty() { Err(Error::Outside) } else { Ok(self.changes_in(&cover, new)) }
    }

    #[inline]
    fn changes_in(&self, cover: &Cover, new: impl Fn(Spot, Corner) -> Corner) -> Vec<Change> {
        let mut changes = Vec::with_capacity(cover.iter().map(|(_, columns)| columns.len()).sum());
        for (y, columns) in cover {
            let row = self.grid.reader(*y);
            for spot in columns.clone().map(|x| Spot::new(x, *y)) {
                let (old, corner) = (row(spot.x), new(spot, row(spot.x)));
                if corner != old {
                    changes.push(Change { spot, corner });
                }
            }
        }
        // A history may keep it for long.
        if changes.len() < changes.capacity() / 2 {
            changes.shrink_to_fit();
        }
        changes
    }
}

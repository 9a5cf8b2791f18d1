//! Keeps what depends on a picture's size, since a viewer goes back and forth between a few.

use crate::Error;

const MOST_KEPT: usize = 4;
/// Beyond this, only the latest is kept.
const MOST_PIXELS: u64 = 16 << 20;

/// The latest first, each with its number of pixels.
pub(super) struct Recent<T>(Vec<(T, u64)>);

impl<T> Recent<T> {
    pub fn new() -> Self {
        Self(Vec::new())
    }

    pub fn get(
        &mut self,
        [width, height]: [u32; 2],
        is_wanted: impl Fn(&T) -> bool,
        make: impl FnOnce() -> Result<T, Error>,
    ) -> Result<&T, Error> {
        let known = self.0.iter().position(|(it, _)| is_wanted(it)).map(|at| self.0.remove(at).0);
        let pixels = u64::from(width) * u64::from(height);
        let mut sum = pixels;
        self.0.truncate(MOST_KEPT - 1);
        self.0.retain(|(_, own)| {
            sum += own;
            sum <= MOST_PIXELS
        });
        self.0.insert(0, (known.map_or_else(make, Ok)?, pixels));
        Ok(&self.0[0].0)
    }

    pub fn latest(&self) -> Option<&T> {
        self.0.first().map(|(it, _)| it)
    }
}

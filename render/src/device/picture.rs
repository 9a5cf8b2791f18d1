//! What is read back from the device.

use crate::{Pick, Stats, Window};

/// A finished frame.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Picture {
    /// Its width and height, or those of the window that was asked for.
    pub size: [u32; 2],
    /// sRGB with straight alpha, by rows from the top.
    pub rgba: Vec<[u8; 4]>,
    /// What it took.
    pub stats: Stats,
}

/// What each pixel of a frame shows. Outlines and overlays are not in it.
#[derive(Clone, Debug)]
pub struct Ids {
    pub(super) window: Window,
    /// 0 for nothing, and otherwise one more than an index into `picks`.
    pub(super) pixels: Vec<[u8; 4]>,
    pub(super) picks: Vec<Pick>,
}

impl Ids {
    /// What the pixel shows, if it is in the picture and is not background.
    pub fn at(&self, [x, y]: [u32; 2]) -> Option<Pick> {
        let Window { at: [left, top], size: [width, _] } = self.window;
        let (x, y) = (x.checked_sub(left).filter(|&x| x < width)?, y.checked_sub(top)?);
        let pixel = self.pixels.get(y as usize * width as usize + x as usize)?;
        self.picks.get(u32::from_le_bytes(*pixel).checked_sub(1)? as usize).copied()
    }
}

impl Picture {
    /// From colours that are multiplied by their alpha, as blending leaves them.
    pub(super) fn new(
        mut rgba: Vec<[u8; 4]>,
        size: [u32; 2],
        stats: Stats,
        is_opaque: bool,
    ) -> Self {
        if !is_opaque {
            for [red, green, blue, alpha] in rgba.iter_mut().filter(|pixel| **pixel != [0; 4]) {
                let scale = 255.0 / f32::from((*alpha).max(1));
                [red, green, blue]
                    .into_iter()
                    .for_each(|part| *part = (f32::from(*part) * scale + 0.5) as u8);
            }
        }
        Self { size, rgba, stats }
    }
}

//! Which of its looks a solid tile takes.

/// How often Warcraft's editor picks each variation, out of 570.
pub const VARIATION_WEIGHTS: [u16; 18] =
    [85, 10, 4, 1, 85, 10, 4, 1, 85, 10, 4, 1, 85, 10, 4, 1, 85, 85];

/// Each variation, as many times as its weight.
const LOTS: [u8; 570] = {
    let (mut lots, mut at, mut variation) = ([0; 570], 0, 0);
    while variation < VARIATION_WEIGHTS.len() {
        let end = at + VARIATION_WEIGHTS[variation] as usize;
        while at < end {
            (lots[at], at) = (variation as u8, at + 1);
        }
        variation += 1;
    }
    lots
};

/// The finaliser of SplitMix64. Saved maps depend on it, so it must never change.
#[inline]
pub(crate) fn hash(key: u32, seed: u32) -> u32 {
    let mut bits = (u64::from(seed) << 32 | u64::from(key)).wrapping_add(0x9E37_79B9_7F4A_7C15);
    bits = (bits ^ bits >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    (bits >> 32) as u32
}

/// The variation of the tile with this index, drawn by [`VARIATION_WEIGHTS`].
#[inline]
pub fn roll(index: u32, seed: u32) -> u8 {
    LOTS[((u64::from(hash(index, seed)) * LOTS.len() as u64) >> 32) as usize]
}

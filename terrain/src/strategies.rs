//! Generators for property tests.

use alloc::vec::Vec;

use glam::DVec2;
use proptest::prelude::*;

use crate::{Action, Brush, Paint};

/// Any shape, on a map of so many tiles or a little past its edge.
pub fn brush(tiles: [u32; 2]) -> impl Strategy<Value = Brush> {
    let place = || tiles.map(|side| -2.0..f64::from(side) + 3.0).prop_map(DVec2::from);
    prop_oneof![
        3 => place().prop_map(Brush::point),
        3 => (place(), 0.0..7.0).prop_map(|(centre, radius)| Brush::Circle { centre, radius }),
        2 => (place(), 0.0..7.0).prop_map(|(centre, radius)| Brush::Square { centre, radius }),
        3 => (place(), place(), 0.0..2.0).prop_map(|(from, to, radius)| Brush::Line { from, to, radius }),
        1 => place().prop_map(Brush::Fill),
    ]
}

/// Mostly painting, with textures up to 63.
pub fn action() -> impl Strategy<Value = Action> {
    let texture = prop_oneof![4 => 0..5u8, 1 => 0..64u8];
    prop_oneof![
        8 => (texture, any::<bool>())
            .prop_map(|(texture, replaces)| Action::Paint(Paint { texture, replaces, ..Paint::default() })),
        1 => any::<u32>().prop_map(Action::Reroll),
        2 => (-300.0..300.0, 0.0..=1.0).prop_map(|(amount, softness)| Action::Raise { amount, softness }),
        1 => (0.0..=1.0).prop_map(|softness| Action::Flatten { height: None, softness }),
        1 => (0.0..=1.0).prop_map(|strength| Action::Smooth { strength, softness: 0.0 }),
    ]
}

/// Up to 23 strokes.
pub fn strokes(tiles: [u32; 2]) -> impl Strategy<Value = Vec<(Brush, Action)>> {
    prop::collection::vec((brush(tiles), action()), 1..24)
}

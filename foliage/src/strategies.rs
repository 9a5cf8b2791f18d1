//! Generators for property tests.

use alloc::string::String;

use glam::{Mat3A, Quat};
use proptest::prelude::*;

use crate::{Anchor, Stance};

/// The axes of a plant that is turned by up to `most_radians` about each, and scaled by up to a fifth.
pub fn axes(most_radians: f32) -> impl Strategy<Value = Mat3A> {
    (prop::array::uniform3(-most_radians..=most_radians), 0.8..1.2f32)
        .prop_map(|(turn, scale)| Mat3A::from_quat(Quat::from_scaled_axis(turn.into())) * scale)
}

/// Either anchor, with nothing recorded.
pub fn stance() -> impl Strategy<Value = Stance> {
    prop_oneof![Just(Anchor::Foot), Just(Anchor::Pivot)]
        .prop_map(|anchor| Stance { anchor, ..Stance::default() })
}

/// The name of an object, of any characters.
pub fn name() -> impl Strategy<Value = String> {
    prop::collection::vec(any::<char>(), 0..24).prop_map(String::from_iter)
}

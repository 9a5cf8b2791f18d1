//! Generators for property tests.

use alloc::vec::Vec;
use core::fmt::Debug;

use glam::{DAffine3, DQuat, DVec3};
use proptest::prelude::*;

use crate::Component;

/// Up to 300 components of three meshes, each with the transforms of its instances if it has any.
/// Some are mirrored.
pub fn components<T: Default + Debug>()
-> impl Strategy<Value = Vec<(Component<'static, T>, Vec<DAffine3>)>> {
    // On a grid, where ties are the rule.
    let place = || {
        prop::array::uniform3(-8..8)
            .prop_map(|cell| DVec3::from(cell.map(f64::from)) * DVec3::new(64.0, 1.0, 32.0))
    };
    let prop = (
        0..3_u32,
        place(),
        0.0..6.0,
        prop::bool::weighted(0.2),
        prop::option::weighted(0.1, prop::collection::vec(place(), 1..9)),
    );
    let prop = prop.prop_map(|(mesh, place, turn, is_mirrored, instances)| {
        let scale = DVec3::new(1.0, if is_mirrored { -2.0 } else { 2.0 }, 0.5);
        let placed = |place| {
            DAffine3::from_scale_rotation_translation(scale, DQuat::from_rotation_y(turn), place)
        };
        (
            Component::new("Rock", mesh, placed(place)),
            instances.into_iter().flatten().map(placed).collect(),
        )
    });
    prop::collection::vec(prop, 0..300)
}

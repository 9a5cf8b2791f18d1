//! Generators for property tests.

use glam::{DVec3, Vec3};
use proptest::prelude::*;

use crate::camera::{Camera, Lens, Rotator};

/// No part is farther than `most` from zero.
pub fn vector(most: f64) -> impl Strategy<Value = DVec3> {
    prop::array::uniform3(-most..most).prop_map(DVec3::from)
}

/// Angles of more than a turn, and often at or beside a pole.
pub fn rotator() -> impl Strategy<Value = Rotator> {
    let pitch =
        prop_oneof![4 => -400.0..400.0, 1 => Just(90.0), 1 => Just(-90.0), 1 => Just(89.99999)];
    (pitch, -400.0..400.0, -400.0..400.0).prop_map(|(p, y, r)| Rotator::new(p, y, r))
}

/// Perspective or orthographic, within a kilometre of the origin in centimetres.
pub fn camera() -> impl Strategy<Value = Camera> {
    let far = prop_oneof![Just(f64::INFINITY), 3e3..1e5];
    let lens = prop_oneof![
        (10.0..150.0, 1.0..50.0, far).prop_map(|(fov_degrees, near, far)| Lens::Perspective {
            fov_degrees,
            near,
            far
        }),
        (500.0..9e3, 0.0..50.0, 3e3..1e5).prop_map(|(width, near, far)| Lens::Orthographic {
            width,
            near,
            far
        }),
    ];
    (vector(1e5), rotator(), lens, 0.4..3.0).prop_map(|(location, rotation, lens, aspect)| Camera {
        location,
        rotation,
        lens,
        aspect,
    })
}

/// Corners within one unit of the origin on each axis.
pub fn triangle() -> impl Strategy<Value = [Vec3; 3]> {
    prop::array::uniform3(prop::array::uniform3(-1.0..1.0f32).prop_map(Vec3::from))
}

//! Rolling ground.

/// Smooth hills of about ±1, whose widest features are about 1 across.
pub fn hills(x: f32, z: f32) -> f32 {
    let wave =
        |(along_x, along_z, phase): (f32, f32, f32)| (x * along_x + z * along_z + phase).sin();
    let octaves = [
        (0.6, (3.1, 1.3, 0.4), (-1.1, 2.9, 2.0)),
        (0.27, (5.3, -4.7, 1.1), (4.1, 6.1, 5.2)),
        (0.1, (13.7, 5.9, 3.3), (-7.3, 12.1, 0.7)),
        (0.03, (-23.3, 27.1, 4.6), (31.9, 17.3, 2.9)),
    ];
    octaves.into_iter().map(|(height, first, second)| height * wave(first) * wave(second)).sum()
}

/// A random point on a triangle, evenly by area.
pub fn point_on([a, b, c]: [glam::Vec3; 3], random: &mut fastrand::Rng) -> glam::Vec3 {
    let (u, v) = (random.f32(), random.f32());
    let (u, v) = if u + v > 1.0 { (1.0 - u, 1.0 - v) } else { (u, v) };
    a + (b - a) * u + (c - a) * v
}

/// A random turn about Y, then a lean of up to `most` radians in a random direction.
pub fn lean(most: f32, random: &mut fastrand::Rng) -> glam::Quat {
    let mut turn = || glam::Quat::from_rotation_y(random.f32() * std::f32::consts::TAU);
    let (own, direction) = (turn(), turn());
    direction * glam::Quat::from_rotation_x(most * random.f32()) * own
}

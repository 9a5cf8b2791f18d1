//! The box index and the triangle distances beside brute force.

use glam::{DVec3, Vec3};
use levelwright_geom::{Bounds, BoxIndex, strategies, triangle};
use proptest::{prelude::*, test_runner::RngSeed};

/// Points that cover a triangle, none farther than 0.12 from the next.
fn samples([a, b, c]: [Vec3; 3]) -> impl Iterator<Item = Vec3> {
    (0..=30u8).flat_map(move |u| {
        (0..=30 - u).map(move |v| a + (b - a) * f32::from(u) / 30.0 + (c - a) * f32::from(v) / 30.0)
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_box_index_agrees_with_a_list_after_every_change(seed: u64, count in prop::sample::select(&[0, 5, 300, 6000][..])) {
        let mut random = fastrand::Rng::with_seed(seed);
        let somewhere = |random: &mut fastrand::Rng| Bounds::at((DVec3::new(random.f64(), 0.1 * random.f64(), random.f64()) * 500.0).round()).grown(random.u8(1..9).into());
        let mut list: Vec<Bounds> = (0..count).map(|_| somewhere(&mut random)).collect();
        let mut index = BoxIndex::new(count, |item| list[item as usize]);
        for _ in 0..80 {
            let item = random.usize(..list.len().min(40) + 2);
            list.resize(list.len().max(item + 1), Bounds::EMPTY);
            list[item] = match random.u8(..6) {
                0 => Bounds::EMPTY,
                1 => somewhere(&mut random),
                _ => Bounds { min: list[item].min + 1.0, max: list[item].max + 1.0 },
            };
            index.update([(item as u32, list[item])]);

            // Half a unit off the boxes' whole coordinates, so that rounding decides nothing.
            let region = if list[item].is_empty() { somewhere(&mut random) } else { list[item] }.grown(20.5);
            let mut found = Vec::new();
            index.overlapping(&[region], |_, item| found.push(item as usize));
            found.sort_unstable();
            prop_assert_eq!(found, (0..list.len()).filter(|&item| list[item].overlaps(&region)).collect::<Vec<_>>());
        }
    }

    #[test]
    fn the_closest_point_is_on_the_triangle_and_none_is_closer(corners in strategies::triangle(), [point, ..] in strategies::triangle()) {
        let closest = triangle::closest_point(corners, point);
        prop_assert!(samples(corners).any(|sample| sample.distance(closest) < 0.12));
        prop_assert!(samples(corners).all(|sample| sample.distance(point) >= closest.distance(point) - 1e-4));
    }

    #[test]
    fn triangles_are_within_their_distance_and_no_less(first in strategies::triangle(), second in strategies::triangle(), shift in 0.0..2.0f32) {
        let second = second.map(|corner| corner + Vec3::X * shift);
        let distance = samples(first).map(|point| triangle::closest_point(second, point).distance(point)).fold(f32::MAX, f32::min);
        prop_assert!(triangle::are_within(first, second, distance + 1e-4));
        prop_assert!(distance < 0.12 || !triangle::are_within(first, second, distance - 0.12));
    }
}

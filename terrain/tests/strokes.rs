//! Strokes against a plain array of corners and masks worked out by hand.

use levelwright_geom::{Ray, Surface};
use levelwright_terrain::{
    Action, Brush, Corner, Error, IndexTexture, Layout, Paint, Pattern, Rect, Settings, Spot,
    Terrain, VARIATION_WEIGHTS,
    glam::{DVec2, Vec3A, Vec3Swizzles},
    roll,
    strategies::{brush, strokes},
};
use proptest::{prelude::*, test_runner::RngSeed};

const TILES: [u32; 2] = [37, 35];

fn map(columns: u32, rows: u32, budget: u8, locks_border: bool) -> Terrain {
    let palette = Settings::new((0..64).map(|at| format!("t{at}")));
    Terrain::new(Layout::centred(columns, rows), Settings { budget, locks_border, ..palette })
        .unwrap()
}

fn at(x: impl Into<f64>, y: impl Into<f64>) -> DVec2 {
    DVec2::new(x.into(), y.into())
}

fn painted(terrain: &Terrain, texture: u8) -> Vec<(u16, u16)> {
    let spots = terrain.corners().spots().filter(|&spot| terrain.corner(spot).texture == texture);
    spots.map(|spot| (spot.x, spot.y)).collect()
}

fn mask(terrain: &Terrain, x: u16, y: u16, texture: u8) -> u8 {
    let layers = terrain.tile(Spot::new(x, y)).layers();
    layers.iter().find(|layer| layer.texture == texture).map_or(0, |layer| layer.mask)
}

fn after(mut terrain: Terrain, strokes: &[(Brush, Action)]) -> Terrain {
    strokes.iter().for_each(|(brush, action)| _ = terrain.stroke(brush, action));
    terrain
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, rng_seed: RngSeed::Fixed(6), ..ProptestConfig::default() })]

    #[test]
    fn every_stroke_keeps_every_promise(strokes in strokes(TILES), budget in 2..=4u8, locked: bool) {
        let mut terrain = map(37, 35, budget, locked);
        let (mut index, mut history) = (IndexTexture::new(&terrain), Vec::new());
        // Per tile and texture, kept as Warcraft's editor would: by setting and clearing bits.
        let mut masks = vec![[0u8; 64]; 37 * 35];
        masks.iter_mut().for_each(|tile| tile[0] = 15);
        for (brush, action) in strokes {
            let before = terrain.clone();
            let Ok(undo) = terrain.stroke(&brush, &action) else {
                prop_assert_eq!(&terrain, &before, "a refusal is whole");
                continue;
            };
            let dirty = undo.dirty(&terrain);
            index.update(&terrain, dirty);
            prop_assert_eq!(&index, &IndexTexture::new(&terrain));
            let mut changed: Vec<Spot> = undo.corners.iter().map(|change| change.spot).collect();
            let mut differences = terrain.differences(&before);
            changed.sort();
            differences.sort();
            prop_assert_eq!(&changed, &differences);
            for spot in changed {
                let (old, new) = (before.corner(spot).texture, terrain.corner(spot).texture);
                let is_border = spot.x % 37 == 0 || spot.y % 35 == 0;
                prop_assert!(old == new || !(locked && is_border));
                for (bit, x, y) in [(1, -1, 0), (2, 0, 0), (4, -1, -1), (8, 0, -1)] {
                    let (x, y) = (i32::from(spot.x) + x, i32::from(spot.y) + y);
                    if (0..37).contains(&x) && (0..35).contains(&y) {
                        masks[(y * 37 + x) as usize][usize::from(old)] &= !bit;
                        masks[(y * 37 + x) as usize][usize::from(new)] |= bit;
                    }
                }
            }
            for (spot, masks) in terrain.tiles().spots().zip(&masks) {
                let layers = terrain.tile(spot).layers();
                let expected = (0..).zip(*masks).filter(|&(_, mask)| mask != 0);
                prop_assert!(expected.eq(layers.iter().map(|layer| (layer.texture, layer.mask))));
                prop_assert!(layers.len() <= budget.into());
                prop_assert!(dirty.contains(spot) || terrain.tile(spot) == before.tile(spot));
            }
            if matches!((brush, action), (Brush::Circle { .. } | Brush::Line { .. }, Action::Paint(_))) {
                prop_assert!(terrain.plan(&brush, &action).unwrap().is_empty(), "a repeat changes nothing");
            }
            history.push((undo, before));
        }
        for (undo, before) in history.into_iter().rev() {
            terrain.apply(undo).unwrap();
            prop_assert_eq!(&terrain, &before);
        }
    }

    #[test]
    fn the_index_texture_gives_back_every_corner_and_neighbours_agree(strokes in strokes(TILES), budget in 2..=4u8) {
        let terrain = after(map(37, 35, budget, false), &strokes);
        let index = IndexTexture::new(&terrain);
        prop_assert_eq!(index.size(), [if budget == 2 { 37 } else { 74 }, 35]);
        let corners = |x, y| {
            let [bottom, rest @ ..] = index.patterns(Spot::new(x, y)) else { unreachable!() };
            [1, 2, 4, 8].map(|bit| {
                let over = rest.iter().find(|layer| **layer != Pattern::EMPTY && layer.cell & bit != 0);
                over.unwrap_or(bottom).texture().unwrap()
            })
        };
        for Spot { x, y } in terrain.tiles().spots() {
            let [se, sw, ne, nw] = corners(x, y);
            prop_assert_eq!([se, sw, ne, nw], Spot::new(x, y).corners().map(|spot| terrain.corner(spot).texture));
            prop_assert!(x == 0 || [sw, nw] == [0, 2].map(|at| corners(x - 1, y)[at]));
            prop_assert!(y == 0 || [se, sw] == [2, 3].map(|at| corners(x, y - 1)[at]));
        }
    }

    #[test]
    fn erasing_restores_what_was_painted_on_the_base(
        strokes in prop::collection::vec((brush(TILES).prop_filter("", |brush| !matches!(brush, Brush::Fill(_))), 1..64u8), 1..8),
    ) {
        let blank = map(37, 35, 4, true);
        let mut terrain = blank.clone();
        strokes.iter().for_each(|(brush, texture)| _ = terrain.stroke(brush, &Action::paint(*texture)));
        strokes.iter().for_each(|(brush, _)| _ = terrain.stroke(brush, &Action::ERASE));
        prop_assert_eq!(IndexTexture::new(&terrain), IndexTexture::new(&blank));
        prop_assert_eq!(terrain, blank);
    }

    #[test]
    fn a_line_covers_the_corners_within_its_radius(ends in [(-5.0..45.0, -5.0..45.0), (-5.0..45.0, -5.0..45.0)], radius in 0.8..6.0) {
        let [from, to] = ends.map(|(x, y): (f64, f64)| at(x, y));
        let terrain = after(map(37, 35, 4, false), &[(Brush::Line { from, to, radius }, Action::paint(1))]);
        for spot in terrain.corners().spots() {
            let share = ((spot.position() - from).dot(to - from) / from.distance_squared(to)).clamp(0.0, 1.0);
            let is_inside = spot.position().distance(from.lerp(to, share)) <= radius;
            prop_assert_eq!(terrain.corner(spot).texture == 1, is_inside);
        }
    }

    #[test]
    fn any_map_can_be_brought_within_a_budget(strokes in strokes(TILES), budget in 2..=3u8) {
        let mut terrain = after(map(37, 35, 4, false), &strokes);
        let settings = Settings { budget, ..terrain.settings().clone() };
        let over: Vec<Spot> = terrain.over_budget(terrain.tiles(), budget).collect();
        let refusal = (!over.is_empty()).then_some(Error::OverBudget { budget, tiles: over });
        prop_assert_eq!(terrain.plan_settings(settings.clone(), false).err(), refusal);
        terrain.apply(terrain.plan_settings(settings, true).unwrap()).unwrap();
        prop_assert_eq!(terrain.tiles_by_layers()[budget.into()..].iter().sum::<u64>(), 0);
    }

    #[test]
    fn rays_cross_the_bilinear_ground_wherever_they_change_sides(
        strokes in strokes(TILES), x in -2000.0..2000f32, y in -2000.0..2000f32, tilt in [-3.0..3f32, -3.0..3f32], upright: bool,
    ) {
        let terrain = after(map(37, 35, 4, false), &strokes);
        let way = if upright { Vec3A::Z } else { Vec3A::new(tilt[0], tilt[1], 1.0) };
        let (ray, mut crossings) = (Ray::new(Vec3A::new(x, y, 0.0), way, -9000.0, 9000.0), Vec::new());
        terrain.cast(&[ray], &mut crossings);
        let point = |t: f64| ray.origin().as_dvec3() + way.as_dvec3() * t;
        let above = |t: f64| point(t).z - terrain.height_at(point(t).xy());
        for crossing in &crossings {
            prop_assert!(above(crossing.distance.into()).abs() < 0.01);
        }
        for t in (-2000..2000).map(|at| f64::from(at) + 0.1234) {
            let is_on_map = [t, t + 1.0].iter().all(|&t| point(t).x.abs() < 2368.0 && point(t).y.abs() < 2240.0);
            if is_on_map && above(t) * above(t + 1.0) < 0.0 {
                let here = crossings.iter().filter(|crossing| (t..=t + 1.0).contains(&crossing.distance.into()));
                prop_assert!(here.map(|crossing| crossing.front).any(|front| front == (above(t) < 0.0)));
            }
        }
    }
}

#[test]
fn one_corner_sets_four_bits_and_dirties_two_by_two_texels() {
    let mut terrain = map(64, 64, 2, true);
    let mut index = IndexTexture::new(&terrain);
    let undo = terrain
        .stroke(&Brush::point(terrain.layout().to_grid(at(10, -20))), &Action::paint(63))
        .unwrap();
    assert_eq!(
        [(31, 32), (32, 32), (31, 31), (32, 31)].map(|(x, y)| mask(&terrain, x, y, 63)),
        [1, 2, 4, 8]
    );
    assert_eq!(index.update(&terrain, undo.dirty(&terrain)), Rect::new(31..33, 31..33));
    assert_eq!(index.texels()[31 * 64 + 32][2..], [126, 8]);
    assert_eq!(index.texels()[0][2..], [255, 255]);
}

#[test]
fn a_filled_tile_turns_solid_with_a_variation_that_only_a_reroll_changes() {
    let mut terrain = map(8, 8, 4, false);
    terrain.load(3, 3..4, |corner| corner.variation = 7);
    let before: Vec<u8> = terrain.tiles().spots().map(|spot| terrain.variation(spot)).collect();
    terrain.stroke(&Brush::All, &Action::paint(5)).unwrap();
    assert_eq!(
        terrain.patterns(Spot::new(3, 3))[..2],
        [Pattern { block: 11, cell: 7 }, Pattern::EMPTY]
    );
    assert!(terrain.tiles().spots().map(|spot| terrain.variation(spot)).eq(before.clone()));
    terrain.stroke(&Brush::All, &Action::Reroll(1)).unwrap();
    assert!(!terrain.tiles().spots().map(|spot| terrain.variation(spot)).eq(before));
    assert_eq!(
        [16, 17].map(|variation| Pattern::solid(5, variation)),
        [15, 0].map(|cell| Pattern { block: 10, cell })
    );
}

#[test]
fn variations_follow_the_weights_and_are_pinned() {
    let mut counts = [0.0; 18];
    (0..570_000).for_each(|index| counts[usize::from(roll(index, 3))] += 1.0);
    for (count, weight) in counts.into_iter().zip(VARIATION_WEIGHTS) {
        let expected = 1000.0 * f64::from(weight);
        assert!((count - expected).abs() < 4.0 * expected.sqrt(), "{count} for {expected}");
    }
    assert_eq!([0, 1, 2, 3, 4, 5].map(|index| roll(index, 0)), [17, 12, 12, 0, 8, 8]);
}

#[test]
fn a_stroke_over_the_budget_names_its_tiles_or_replaces_the_least_visible() {
    let mut terrain = after(map(8, 8, 2, true), &[(Brush::point(at(3, 3)), Action::paint(1))]);
    let (brush, tiles) = (Brush::point(at(4, 3)), vec![Spot::new(3, 2), Spot::new(3, 3)]);
    let refusal = terrain.stroke(&brush, &Action::paint(2)).unwrap_err();
    assert_eq!(refusal, Error::OverBudget { budget: 2, tiles });
    assert_eq!(refusal.to_string(), "more than 2 textures would meet in the tiles 3,2 3,3");
    terrain
        .stroke(&brush, &Action::Paint(Paint { texture: 2, replaces: true, ..Paint::default() }))
        .unwrap();
    assert_eq!((painted(&terrain, 1), painted(&terrain, 2)), (vec![], vec![(4, 3)]));
}

#[test]
fn the_border_is_locked_until_it_is_not() {
    let mut terrain = map(4, 4, 4, true);
    assert_eq!(terrain.stroke(&Brush::point(at(0, 2)), &Action::paint(1)), Err(Error::Locked));
    assert_eq!(terrain.stroke(&Brush::point(at(9, 2)), &Action::paint(1)), Err(Error::Outside));
    assert_eq!(terrain.stroke(&Brush::All, &Action::paint(1)).unwrap().corners.len(), 9);
    let open = Action::Paint(Paint { texture: 1, ignores_lock: true, ..Paint::default() });
    assert_eq!(terrain.stroke(&Brush::All, &open).unwrap().corners.len(), 16);
}

#[test]
fn a_fill_stops_at_the_thinnest_line() {
    let wall = Brush::Line { from: at(0, 1), to: at(9, 7), radius: 0.0 };
    let terrain = after(
        map(9, 9, 4, false),
        &[(wall, Action::paint(1)), (Brush::Fill(at(8, 1)), Action::paint(2))],
    );
    let is_under = |(x, y): (u16, u16)| 9 * y < 9 + 6 * x;
    assert!(painted(&terrain, 2).into_iter().all(is_under));
    assert!(!painted(&terrain, 0).into_iter().any(is_under));
    assert!(painted(&terrain, 0).len() > 30 && painted(&terrain, 2).len() > 30);
}

#[test]
fn sculpting_raises_levels_and_smooths() {
    let mut terrain = map(16, 16, 4, true);
    let hill = Brush::Circle { centre: at(8, 8), radius: 3.0 };
    let heights = |terrain: &Terrain| [0, 128, 256, 384, 512].map(|x| terrain.height_at(at(x, 0)));
    terrain.stroke(&hill, &Action::Raise { amount: 64.0, softness: 1.0 }).unwrap();
    assert_eq!(heights(&terrain), [64.0, 54.0, 32.0, 10.0, 0.0]);
    terrain.stroke(&hill, &Action::Flatten { height: None, softness: 0.0 }).unwrap();
    assert_eq!(heights(&terrain), [64.0, 64.0, 64.0, 64.0, 0.0]);
    terrain.stroke(&hill, &Action::Smooth { strength: 1.0, softness: 0.0 }).unwrap();
    assert_eq!(heights(&terrain), [64.0, 64.0, 49.75, 28.5, 0.0]);
    terrain.load(8, 9..10, |corner| corner.cliff += 1);
    terrain.stroke(&hill, &Action::Flatten { height: Some(-8.0), softness: 0.0 }).unwrap();
    assert_eq!(heights(&terrain), [-8.0, 120.0, -8.0, -8.0, 0.0]);
}

#[test]
fn nonsense_is_refused() {
    let mut terrain = map(4, 4, 4, true);
    for wild in [f64::NAN, f64::INFINITY, -1e300] {
        assert!(terrain.stroke(&Brush::point(at(wild, 1)), &Action::ERASE).is_err());
        assert!(
            terrain
                .stroke(&Brush::Circle { centre: at(1, 1), radius: wild }, &Action::ERASE)
                .is_err()
        );
        assert!(
            terrain.stroke(&Brush::All, &Action::Raise { amount: wild, softness: 0.0 }).is_err()
        );
    }
    assert_eq!(terrain.stroke(&Brush::All, &Action::paint(64)), Err(Error::NoTexture(64)));
    assert_eq!(
        Terrain::new(Layout::centred(4097, 1), Settings::new(["a"])),
        Err(Error::Size(4097, 1))
    );
    let largest = map(4096, 4096, 4, true);
    assert_eq!(largest.corner(Spot::new(4096, 4096)), Corner::BLANK);
}

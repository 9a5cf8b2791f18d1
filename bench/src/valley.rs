//! The sample level: a wooded valley whose ground was sculpted after it was planted.

use fastrand::Rng;
use glam::{Affine3A, Vec2, Vec3, Vec3Swizzles};
use serde_json::json;

use crate::{
    gltf::{Builder, Pose},
    landscape::{hills, lean, point_on},
    shapes::Shape,
};

const SIDE_M: f32 = 200.0;
const CELLS: u32 = 112;
const WATER_M: f32 = -0.6;
const ROCK_LINE_M: f32 = 27.0;

/// The valley as it was planted.
fn height(at: Vec2) -> f32 {
    let from_river = (at.x - 16.0 * (at.y / 30.0).sin()).abs();
    let rise = (from_river / 95.0).min(1.0);
    let sides = rise * rise * (3.0 - 2.0 * rise);
    let bed = 2.2 * (-(from_river / 6.0).powi(2)).exp();
    0.4 + sides * (32.0 + 13.0 * hills(at.x / 110.0, at.y / 110.0)) - bed
}

/// What the artist did later: dug a hollow and raised a mound.
fn sculpt(at: Vec2) -> f32 {
    let brush = |centre: Vec2| (1.0 - (at.distance(centre) / 15.0).powi(2)).max(0.0).powi(2);
    5.0 * brush(Vec2::new(-38.0, -12.0)) - 3.0 * brush(Vec2::new(42.0, 30.0))
}

/// The level.
pub fn level() -> Builder {
    let mut random = Rng::with_seed(7);
    let planted = Shape::grid(CELLS, CELLS, |column, row| {
        let jitter = Vec2::new(random.f32(), random.f32()) * 0.5;
        let at = ((Vec2::new(column as f32, row as f32) + jitter) / CELLS as f32 - 0.5) * SIDE_M;
        Vec3::new(at.x, height(at), at.y)
    });
    let mut level = Builder::default();
    add_ground(&mut level, &planted);

    let bark = level.material("Bark", [0.16, 0.09, 0.04], false);
    let needles = level.material("Needles", [0.03, 0.16, 0.06], false);
    let leaves = level.material("Leaves", [0.3, 0.38, 0.05], false);
    let blades = level.material("Blades", [0.2, 0.4, 0.07], true);
    let granite = level.material("Granite", [0.3, 0.3, 0.32], false);
    let crown = Shape::boulder(8, 0.12, 1)
        .transformed(Affine3A::from_scale(Vec3::new(1.7, 1.5, 1.7)))
        .moved(Vec3::Y * 3.2);
    let pine =
        level.mesh("Pine", &[(&Shape::trunk(0.24, 1.6), bark), (&Shape::tiers(6.0), needles)]);
    let oak = level.mesh("Oak", &[(&Shape::trunk(0.25, 2.2), bark), (&crown, leaves)]);
    let tuft = level.mesh("Tuft", &[(&Shape::tuft(0.7), blades)]);
    let rock = level.mesh("Rock", &[(&Shape::boulder(6, 0.25, 2), granite)]);

    let mut scatter = |count: usize, heights: std::ops::Range<f32>, depth: f32| {
        let faces = std::iter::repeat_with(|| {
            let corners = planted.triangles[random.usize(..planted.triangles.len())];
            let point =
                point_on(corners.map(|index| planted.positions[index as usize]), &mut random);
            let scale = 0.7 + 0.6 * random.f32();
            Pose {
                translation: point - Vec3::Y * depth * scale,
                rotation: lean(0.05, &mut random),
                scale,
            }
        });
        faces.filter(|pose| heights.contains(&pose.translation.y)).take(count).collect::<Vec<_>>()
    };
    let (pines, oaks) = (scatter(1100, 4.0..ROCK_LINE_M - 2.0, 0.15), scatter(140, 0.2..5.0, 0.12));
    let (tufts, mut rocks) = (scatter(3000, 0.0..6.0, 0.03), scatter(90, -0.8..40.0, 0.0));
    // Rocks are repaired only on request, so none lies where the ground changes.
    rocks.retain(|rock| sculpt(rock.translation.xz()) == 0.0);
    let is_clear =
        |pose: &Pose| rocks.iter().all(|rock| rock.translation.distance(pose.translation) > 2.0);
    let [pines, oaks, tufts] =
        [pines, oaks, tufts].map(|poses| poses.into_iter().filter(is_clear).collect::<Vec<_>>());

    // Plain nodes, so that a viewer without instancing still shows the trees.
    let mut group = |name: &str, member: &str, mesh: usize, poses: &[Pose]| {
        let nodes = poses
            .iter()
            .enumerate()
            .map(|(n, pose)| level.node(pose.node(&format!("{member}.{n:03}"), mesh)));
        let children: Vec<usize> = nodes.collect();
        level.node(json!({"name": name, "children": children}))
    };
    let children = [group("Pines", "Pine", pine, &pines), group("Oaks", "Oak", oak, &oaks)];
    group("Rocks", "Rock", rock, &rocks);
    level.node(json!({"name": "Forest", "children": children}));
    level.instances("Grass", tuft, &tufts);
    level
}

fn add_ground(level: &mut Builder, planted: &Shape) {
    let positions: Vec<Vec3> =
        planted.positions.iter().map(|&point| point + Vec3::Y * sculpt(point.xz())).collect();
    let bands = [
        ("Sand", [0.42, 0.35, 0.2], f32::MIN..-0.1),
        ("Meadow", [0.14, 0.29, 0.06], -0.1..ROCK_LINE_M),
        ("Scree", [0.27, 0.25, 0.22], ROCK_LINE_M..f32::MAX),
    ];
    let parts = bands.map(|(name, colour, heights)| {
        let triangles = planted
            .triangles
            .iter()
            .copied()
            .filter(|corners| heights.contains(&positions[corners[0] as usize].y));
        (
            Shape { positions: positions.clone(), triangles: triangles.collect() },
            level.material(name, colour, false),
        )
    });
    let mesh = level.mesh("Terrain", &parts.each_ref().map(|(shape, material)| (shape, *material)));
    level.node(json!({"name": "Terrain", "mesh": mesh}));

    let water = level.material("Water", [0.05, 0.22, 0.4], false);
    let surface =
        Shape::floor(1.0).transformed(Affine3A::from_scale(Vec3::new(48.0, 1.0, SIDE_M - 2.0)));
    let mesh = level.mesh("River", &[(&surface, water)]);
    level.node(json!({"name": "River", "mesh": mesh, "translation": [0.0, WATER_M, 0.0]}));
}

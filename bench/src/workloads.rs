//! Large grounds with plants on them, in no order.

use fastrand::Rng;
use glam::{Affine3A, Vec2, Vec3};
use serde_json::json;

use crate::{
    gltf::{Builder, Pose},
    landscape::{hills, lean, point_on},
    shapes::Shape,
};

/// A kind of ground.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Kind {
    /// Hills of irregular triangles about a metre across.
    Terrain,
    /// The same hills, with triangles from 5 cm to 20 m across, and slivers between them.
    Uneven,
    /// Eight floors, 3 m apart.
    Floors,
    /// Hills strewn with turned and scaled copies of four rocks, one for every 20 plants.
    Rocks,
}

/// Ground and plants.
pub struct Workload {
    /// The first is placed once, as it is.
    pub shapes: Vec<Shape>,
    /// Placements of the other shapes.
    pub rocks: Vec<(usize, Pose)>,
    /// Each leans by up to 15 degrees.
    pub plants: Vec<Pose>,
}

impl Workload {
    /// `plants` plants, of which the share `faulty` is 0.2 to 3 m above or below the ground.
    /// The ground has twice as many triangles, or a fifth as many under rocks.
    pub fn new(kind: Kind, plants: usize, faulty: f32, seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let mut shapes = vec![ground(kind, plants as f32, &mut random)];
        let mut rocks = Vec::new();
        if kind == Kind::Rocks {
            shapes.extend((0..4).map(|seed| Shape::boulder(24, 0.04, seed)));
            rocks.extend((0..plants / 20).map(|n| {
                let (translation, _) = random_point(&shapes[0], Affine3A::IDENTITY, &mut random);
                (
                    1 + n % 4,
                    Pose {
                        translation,
                        rotation: lean(3.1, &mut random),
                        scale: 0.5 + 1.5 * random.f32(),
                    },
                )
            }));
        }
        let mut plant = || {
            let mut translation = loop {
                let (shape, transform) = match rocks.get(random.usize(..=2 * rocks.len())) {
                    Some((shape, pose)) => (*shape, pose.to_affine()),
                    None => (0, Affine3A::IDENTITY),
                };
                let (point, normal) = random_point(&shapes[shape], transform, &mut random);
                if shape == 0 || normal.y > 0.6 {
                    break point;
                }
            };
            if random.f32() < faulty {
                translation.y +=
                    (0.2 + 2.8 * random.f32()) * if random.bool() { 1.0 } else { -1.0 };
            }
            Pose { translation, rotation: lean(0.26, &mut random), scale: 0.7 + 0.6 * random.f32() }
        };
        let plants = (0..plants).map(|_| plant()).collect();
        Self { shapes, rocks, plants }
    }

    /// The workload as a level with four species, instanced or as separate nodes.
    pub fn level(&self, as_nodes: bool) -> Builder {
        let mut level = Builder::default();
        let material = level.material("Plain", [0.3; 3], true);
        let mesh = level.mesh("Terrain", &[(&self.shapes[0], material)]);
        level.node(json!({"name": "Terrain", "mesh": mesh}));
        let mut add = |name: &str, shape: &Shape, poses: &[Pose]| {
            let mesh = level.mesh(name, &[(shape, material)]);
            if as_nodes {
                poses.iter().for_each(|pose| _ = level.node(pose.node(name, mesh)));
            } else {
                level.instances(name, mesh, poses);
            }
        };
        for (index, shape) in self.shapes.iter().enumerate().skip(1) {
            let poses = self.rocks.iter().filter(|rock| rock.0 == index).map(|rock| rock.1);
            add("Rock", shape, &poses.collect::<Vec<_>>());
        }
        let bush = Shape::boulder(6, 0.1, 9)
            .moved(Vec3::Y * 0.9)
            .transformed(Affine3A::from_scale(Vec3::splat(0.4)));
        let species = [
            ("Pine", Shape::pine(2.0)),
            ("Bush", bush),
            ("Grass", Shape::tuft(0.4)),
            ("Fern", Shape::tuft(0.8)),
        ];
        for ((name, shape), poses) in
            species.iter().zip(self.plants.chunks(self.plants.len().div_ceil(4).max(1)))
        {
            add(name, shape, poses);
        }
        level
    }
}

fn random_point(shape: &Shape, transform: Affine3A, random: &mut Rng) -> (Vec3, Vec3) {
    let corners = shape.triangles[random.usize(..shape.triangles.len())];
    let [a, b, c] =
        corners.map(|index| transform.transform_point3(shape.positions[index as usize]));
    (point_on([a, b, c], random), (b - a).cross(c - a).normalize_or_zero())
}

fn ground(kind: Kind, plants: f32, random: &mut Rng) -> Shape {
    let mut sheet = |quads: f32, place: &dyn Fn(Vec2, f32) -> Vec3| {
        let cells = quads.sqrt().ceil();
        Shape::grid(cells as u32, cells as u32, |column, row| {
            let jitter = Vec2::new(random.f32(), random.f32()) * 0.45;
            place(Vec2::new(column as f32, row as f32) + jitter - cells / 2.0, cells)
        })
    };
    let hilly = |at: Vec2| Vec3::new(at.x, 30.0 * hills(at.x / 400.0, at.y / 400.0), at.y);
    match kind {
        Kind::Terrain => sheet(plants, &|at, _| hilly(at)),
        Kind::Uneven => sheet(plants, &|at, cells| {
            let growth = 6.7 / (cells / 2.0);
            hilly(at.map(|cell| (cell * growth).sinh() * 0.05 / growth))
        }),
        Kind::Floors => (0..8).fold(Shape::default(), |floors, storey| {
            floors.joined(&sheet(plants / 8.0, &|at, _| {
                Vec3::new(at.x, 3.0 * storey as f32 + 0.2 * hills(at.x / 40.0, at.y / 40.0), at.y)
            }))
        }),
        Kind::Rocks => sheet(plants / 10.0, &|at, _| hilly(at * 3.2)),
    }
}

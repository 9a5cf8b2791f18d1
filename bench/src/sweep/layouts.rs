//! Levels that are built in ways unlike those of the other benchmarks.

use std::{
    fs,
    path::{Path, PathBuf},
};

use glam::Vec3;
use levelwright_bench::{
    gltf::{Builder, Pose},
    shapes::Shape,
    workloads::{Kind, Workload},
};
use serde_json::json;

use crate::godot::project::{self, Form};

/// How a level holds its plants.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Layout {
    /// A node for each plant.
    Nodes,
    /// Instances of a bush of 16,000 triangles.
    Dense,
    /// Nodes, with a mesh and a name for every twenty.
    Species,
    /// Nodes, ten to each link of chains of groups that are 1,000 deep.
    Deep,
    /// Nodes, in a sub-level with its own ground for every hundred.
    SubLevels,
    /// Instances, all of them off the ground.
    Faulty,
    /// Nodes, as indented .gltf text.
    Gltf,
    /// Nodes, as a Godot scene.
    Tscn,
}

impl Layout {
    /// Gives the level's path.
    pub fn write(self, plants: usize, folder: &Path) -> anyhow::Result<PathBuf> {
        let faulty = if self == Self::Faulty { 1.0 } else { 0.1 };
        let workload = Workload::new(Kind::Terrain, plants, faulty, 9);
        let (name, bytes) = match self {
            Self::Nodes | Self::Faulty => ("level.glb", workload.level(self == Self::Nodes).glb()),
            Self::Dense => ("level.glb", dense(&workload).glb()),
            Self::Species => ("level.glb", species(&workload).glb()),
            Self::Deep => ("level.glb", deep(&workload).glb()),
            Self::SubLevels => {
                fs::write(folder.join("levelwright.toml"), "levels = [\"Cell*\"]")?;
                ("level.glb", sub_levels(plants).glb())
            }
            Self::Gltf => {
                let level = workload.level(true);
                let (text, buffer) = level.gltf("level.bin");
                fs::write(folder.join("level.bin"), buffer)?;
                ("level.gltf", text.into())
            }
            Self::Tscn => {
                project::write_assets(folder, &workload)?;
                ("level.tscn", project::scene(&workload, Form::Nodes)?.into())
            }
        };
        fs::write(folder.join(name), bytes)?;
        Ok(name.into())
    }
}

fn add_mesh(level: &mut Builder, name: &str, shape: &Shape) -> usize {
    level.mesh(name, &[(shape, 0)])
}

fn bare(ground: &Shape) -> Builder {
    let mut level = Builder::default();
    level.material("Plain", [0.3; 3], true);
    let mesh = add_mesh(&mut level, "Terrain", ground);
    level.node(json!({"name": "Terrain", "mesh": mesh}));
    level
}

fn dense(workload: &Workload) -> Builder {
    let mut level = bare(&workload.shapes[0]);
    let mesh = add_mesh(&mut level, "Bush", &Shape::boulder(128, 0.1, 1).moved(Vec3::Y * 0.9));
    level.instances("Bush", mesh, &workload.plants);
    level
}

fn species(workload: &Workload) -> Builder {
    let mut level = bare(&workload.shapes[0]);
    for (number, poses) in workload.plants.chunks(20).enumerate() {
        // Digits would not tell species apart.
        let kind = String::from_iter(number.to_string().bytes().map(|it| char::from(it + 49)));
        let (name, height) = (format!("Pine_{kind}x"), 1.0 + number as f32 * 1e-4);
        let mesh = add_mesh(&mut level, &name, &Shape::pine(height));
        poses.iter().for_each(|pose| _ = level.node(pose.node(&name, mesh)));
    }
    level
}

fn deep(workload: &Workload) -> Builder {
    let mut level = bare(&workload.shapes[0]);
    let mesh = add_mesh(&mut level, "Pine", &Shape::pine(2.0));
    for chain in workload.plants.chunks(10_000) {
        chain.chunks(10).fold(None, |below, poses| {
            let pines = poses.iter().map(|pose| level.node(pose.node("Pine", mesh)));
            let children = Vec::from_iter(pines.chain(below));
            Some(level.node(json!({"name": "Link", "children": children})))
        });
    }
    level
}

/// One plant of each cell stands on the next one's ground.
fn sub_levels(plants: usize) -> Builder {
    const SIDE: f32 = 20.0;
    let (mut level, mut random) = (Builder::default(), fastrand::Rng::with_seed(9));
    level.material("Plain", [0.3; 3], true);
    let floor = add_mesh(&mut level, "Terrain", &Shape::floor(SIDE));
    let pine = add_mesh(&mut level, "Pine", &Shape::pine(2.0));
    let (cells, columns) = (plants / 100, (plants / 100).isqrt().max(2));
    for cell in 0..cells {
        let mut children = vec![level.node(json!({"name": "Terrain", "mesh": floor}))];
        for plant in 0..100 {
            let [x, z] = [(); 2].map(|()| (random.f32() - 0.5) * (SIDE - 2.0));
            let is_stray = plant == 0 && cell % columns > 0;
            let at = Vec3::new(x - SIDE * f32::from(is_stray), f32::from(plant % 10 == 9), z);
            children.push(level.node(Pose::at(at).node("Pine", pine)));
        }
        let at = [cell % columns, 0, cell / columns].map(|step| step as f32 * SIDE);
        level.node(json!({"name": format!("Cell{cell}"), "translation": at, "children": children}));
    }
    level
}

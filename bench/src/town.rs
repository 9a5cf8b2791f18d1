//! A level built from repeated props, with all that a careless merge would damage.

use glam::{Quat, Vec3};
use serde_json::json;

use crate::{
    gltf::{Builder, Pose},
    shapes::Shape,
};

/// Groups of nodes along each side.
const DISTRICTS: usize = 4;
/// Metres between props, on average.
const SPACING: f32 = 3.0;

/// `props` named nodes in sixteen districts, placing `meshes` distinct meshes, each stored `copies`
/// times. Half have extras, one in twenty is mirrored, and one in a hundred is sheared by its parent.
pub fn level(props: usize, meshes: usize, copies: usize, seed: u64) -> Builder {
    let (mut level, mut random) = (Builder::default(), fastrand::Rng::with_seed(seed));
    let materials = Vec::from_iter(
        (0..8).map(|at| level.material(&format!("Paint{at}"), [at as f32 / 8.0, 0.5, 0.5], false)),
    );
    for kind in 0..meshes {
        let shape = Shape::cuboid(
            Vec3::ZERO,
            Vec3::new(0.5 + random.f32(), 0.5 + random.f32(), 0.5 + random.f32()),
        );
        for copy in 0..copies {
            level.mesh(
                &format!("Prop{kind}.{copy:03}"),
                &[(&shape, materials[kind % materials.len()])],
            );
        }
    }
    let side = (props as f32).sqrt() * SPACING;
    let mut districts = vec![(Vec::new(), Vec::new()); DISTRICTS * DISTRICTS];
    for number in 0..props {
        let (mesh, x, z) = (random.usize(..meshes * copies), random.f32(), random.f32());
        let pose = Pose {
            translation: Vec3::new(x * side, random.f32(), z * side),
            rotation: Quat::from_rotation_y(random.f32() * std::f32::consts::TAU),
            scale: 0.8 + 0.4 * random.f32(),
        };
        let mut node = pose.node(&format!("Prop{}_{number}", mesh / copies), mesh);
        if number % 2 == 0 {
            node["extras"] = json!({"id": number, "tag": "prop"});
        }
        if number % 20 == 0 {
            node["scale"][0] = json!(-pose.scale);
        }
        let [column, row] = [x, z].map(|share| (share * DISTRICTS as f32) as usize);
        let (plain, sheared) = &mut districts[row * DISTRICTS + column];
        if number % 100 == 99 { sheared } else { plain }.push(level.node(node));
    }
    for (number, (mut children, sheared)) in districts.into_iter().enumerate() {
        if !sheared.is_empty() {
            children
                .push(level.node(
                    json!({"name": "Stretched", "scale": [1, 1, 1.05], "children": sheared}),
                ));
        }
        if !children.is_empty() {
            level.node(json!({"name": format!("District{number}"), "children": children}));
        }
    }
    level
}

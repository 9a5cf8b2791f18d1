//! Drops points onto a slope.

use levelwright_geom::{
    Ground, Placement, Probe, TriangleMesh,
    glam::{DAffine3, DVec3, Vec3, vec3},
};

fn main() {
    let corners = [vec3(-50.0, -5.0, -50.0), vec3(0.0, 0.0, 50.0), vec3(50.0, 5.0, -50.0)];
    let slope = TriangleMesh::new(&corners[..], &[[0, 1, 2]][..]);
    let placement = Placement { surface: 0, transform: DAffine3::IDENTITY, owner: None };
    let ground = Ground::new(vec![slope], &[placement]);

    let points = [-20.0, 0.0, 20.0].map(|x| DVec3::new(x, 1.0, 0.0));
    let probes = points.map(|point| Probe::both_ways(point, Vec3::Y, 10.0));
    for (point, hit) in points.iter().zip(ground.nearest(&probes, 0.05, |hit| hit.front)) {
        println!("from {point}, the ground is {:.2} m up", hit.distance);
    }
}

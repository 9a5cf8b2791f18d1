//! The ground probe beside brute force in double precision, and beside the `bvh` crate.

use bvh::{
    aabb::{Aabb, Bounded},
    bounding_hierarchy::BHShape,
    bvh::Bvh,
};
use glam::{DAffine3, DQuat, DVec3, Vec3};
use levelwright_geom::{Caster, Ground, Neighbourhood, Placement, Probe, TriangleMesh};
use proptest::{prelude::*, test_runner::RngSeed};

type Mesh = (Vec<Vec3>, Vec<[u32; 3]>);
type Land = Ground<TriangleMesh<Vec<Vec3>, Vec<[u32; 3]>>>;

struct Random(fastrand::Rng);

impl Random {
    fn signed(&mut self) -> f32 {
        2.0 * self.0.f32() - 1.0
    }

    fn vector(&mut self) -> Vec3 {
        Vec3::new(self.signed(), self.signed(), self.signed())
    }

    /// A bumpy sheet whose triangles come in rows or, as from a triangulator, in no order.
    fn sheet(&mut self, cells: u32) -> Mesh {
        let corners =
            (0..=cells).flat_map(|z| (0..=cells).map(move |x| Vec3::new(x as f32, 0.0, z as f32)));
        let positions = corners
            .map(|corner| {
                (corner + 0.2 * self.vector()) * (20.0 / cells as f32) - Vec3::new(10.0, 0.0, 10.0)
            })
            .collect();
        let quads = (0..cells).flat_map(|z| (0..cells).map(move |x| z * (cells + 1) + x));
        let mut triangles: Vec<_> = quads
            .flat_map(|at| [[at, at + cells + 1, at + 1], [at + 1, at + cells + 1, at + cells + 2]])
            .collect();
        if self.0.bool() {
            self.0.shuffle(&mut triangles);
        }
        (positions, triangles)
    }

    /// Loose triangles from centimetres to tens of metres across.
    fn soup(&mut self, count: u32) -> Mesh {
        let mut triangle = |_| {
            let (centre, size) = (self.vector() * 10.0, 10f32.powf(1.3 * self.signed()));
            [(); 3].map(|()| centre + self.vector() * size)
        };
        (
            (0..count).flat_map(&mut triangle).collect(),
            (0..count).map(|n| [3 * n, 3 * n + 1, 3 * n + 2]).collect(),
        )
    }

    /// It may be turned, stretched and mirrored.
    fn placement(&mut self, home: DVec3) -> Placement {
        let scale = self.vector().map(|part| (0.5 + part.abs()).copysign(part)).as_dvec3();
        let rotation = DQuat::from_scaled_axis(self.vector().as_dvec3() * 2.0);
        let transform = DAffine3::from_scale_rotation_translation(
            scale,
            rotation,
            home + self.vector().as_dvec3() * 15.0,
        );
        Placement { surface: self.0.u32(..2), transform, owner: None }
    }

    fn probe(&mut self, home: DVec3) -> Probe {
        let direction = if self.0.bool() { Vec3::Y } else { self.vector().normalize_or(Vec3::X) };
        let reach = *self.0.choice(&[0.3, 10.0, f32::INFINITY]).unwrap();
        Probe::both_ways(home + self.vector().as_dvec3() * 15.0, direction, reach)
    }
}

fn ground(meshes: &[Mesh], placements: &[Placement]) -> Land {
    Ground::new(
        meshes
            .iter()
            .cloned()
            .map(|(positions, triangles)| TriangleMesh::new(positions, triangles))
            .collect(),
        placements,
    )
}

struct Face {
    id: (u32, u32),
    corners: [DVec3; 3],
    is_mirrored: bool,
    node: usize,
}

fn faces(meshes: &[Mesh], placements: &[Placement]) -> Vec<Face> {
    let faces =
        (0..).zip(placements).flat_map(|(placement, Placement { surface, transform, .. })| {
            let (positions, triangles) = &meshes[*surface as usize];
            (0..).zip(triangles).map(move |(face, corners)| Face {
                id: (placement, face),
                corners: corners
                    .map(|index| transform.transform_point3(positions[index as usize].as_dvec3())),
                is_mirrored: transform.matrix3.determinant() < 0.0,
                node: 0,
            })
        });
    faces.collect()
}

impl Face {
    /// The distance, whether the face is a front, and how far inside the face and the probe's range
    /// the crossing lies, in lengths; negative outside.
    fn cross(&self, probe: &Probe) -> (f64, bool, f64) {
        let ([a, b, c], direction) = (self.corners, probe.direction.as_dvec3());
        let normal = (b - a).cross(c - a).normalize();
        let (distance, slant) =
            ((a - probe.origin).dot(normal) / direction.dot(normal), direction.dot(normal).abs());
        let point = probe.origin + direction * distance;
        let edges = [(a, b), (b, c), (c, a)]
            .map(|(from, to)| normal.cross(to - from).normalize().dot(point - from));
        let ends = [distance - f64::from(probe.near), f64::from(probe.far) - distance];
        let depth = edges.into_iter().chain(ends).fold(f64::INFINITY, f64::min) * slant;
        (distance, (direction.dot(normal) > 0.0) != self.is_mirrored, depth)
    }
}

impl Bounded<f64, 3> for Face {
    fn aabb(&self) -> Aabb<f64, 3> {
        self.corners.iter().fold(Aabb::empty(), |all, corner| all.grow(&corner.to_array().into()))
    }
}

impl BHShape<f64, 3> for Face {
    fn set_bh_node_index(&mut self, node: usize) {
        self.node = node;
    }

    fn bh_node_index(&self) -> usize {
        self.node
    }
}

/// Crossings closer than this to an edge or an end may go either way.
const MARGIN: f64 = 1e-3;

fn assert_agrees(ground: &Land, faces: &[Face], probes: &[Probe]) -> Result<usize, TestCaseError> {
    let (mut caster, mut certain) = (Caster::default(), 0);
    let hits = ground.cast(probes, &mut caster);
    for (index, probe) in (0..).zip(probes) {
        let own: Vec<_> = hits.iter().filter(|hit| hit.probe == index).collect();
        for face in faces {
            let (distance, front, depth) = face.cross(probe);
            let found: Vec<_> =
                own.iter().filter(|hit| (hit.placement, hit.face) == face.id).collect();
            if depth > MARGIN {
                prop_assert!(
                    found.len() == 1 && found[0].front == front,
                    "{probe:?} at {distance}: {found:?}"
                );
                prop_assert!(
                    (f64::from(found[0].distance) - distance).abs() < 0.01,
                    "{found:?} is not at {distance}"
                );
                certain += 1;
            }
            prop_assert!(found.is_empty() || depth > -MARGIN, "{found:?} is {depth} outside");
        }
    }
    Ok(certain)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 32, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_crossing_agrees_with_brute_force(seed: u64, count in 1..6usize, far_away: bool) {
        let (mut random, home) = (Random(fastrand::Rng::with_seed(seed)), DVec3::splat(if far_away { 1e5 } else { 0.0 }));
        let meshes = [random.sheet(14), random.soup(150)];
        let placements: Vec<_> = (0..count).map(|_| random.placement(home)).collect();
        let probes: Vec<_> = (0..200).map(|_| random.probe(home)).collect();
        prop_assert!(assert_agrees(&ground(&meshes, &placements), &faces(&meshes, &placements), &probes)? > 0);
    }

    #[test]
    fn the_nearest_hit_agrees_with_bvh(seed: u64, first_reach in 0.0..2.0f32) {
        let mut random = Random(fastrand::Rng::with_seed(seed));
        let meshes = [random.sheet(40), random.soup(300)];
        let placements: Vec<_> = (0..3).map(|_| random.placement(DVec3::ZERO)).collect();
        let probes: Vec<_> = (0..5000).map(|_| random.probe(DVec3::ZERO)).collect();
        let mut nearest = vec![None; probes.len()];
        for hit in ground(&meshes, &placements).nearest(&probes, first_reach, |hit| hit.front) {
            prop_assert!(nearest[hit.probe as usize].replace(f64::from(hit.distance.abs())).is_none());
        }

        let mut faces = faces(&meshes, &placements);
        let tree = Bvh::build(&mut faces);
        for (probe, ours) in probes.iter().zip(nearest) {
            let direction = probe.direction.as_dvec3();
            let ray = bvh::ray::Ray::new((probe.origin - direction * 500.0).to_array().into(), direction.to_array().into());
            let crossings: Vec<_> = tree.traverse(&ray, &faces).into_iter().map(|face| face.cross(probe)).filter(|(_, front, _)| *front).collect();
            let least = |margin: f64| crossings.iter().filter(|crossing| crossing.2 > margin).map(|crossing| crossing.0.abs()).fold(f64::INFINITY, f64::min);
            let ours = ours.unwrap_or(f64::INFINITY);
            prop_assert!(least(-MARGIN) - 0.01 <= ours && ours <= least(MARGIN) + 0.01, "{ours} for {probe:?}");
        }
    }

    #[test]
    fn probes_through_edges_and_vertices_do_not_leak(seed: u64, far_away: bool) {
        let (mut random, home) = (Random(fastrand::Rng::with_seed(seed)), DVec3::splat(if far_away { 1e5 } else { 0.0 }));
        let meshes = [random.sheet(30), Mesh::default()];
        let placement = Placement { surface: 0, ..random.placement(home) };
        let (positions, triangles) = &meshes[0];
        let inner = triangles.iter().map(|corners| corners.map(|index| positions[index as usize])).filter(|corners| corners[0].abs().max_element() < 8.0);
        let points = inner.flat_map(|[a, b, c]| [a, a.midpoint(b), b.lerp(c, 0.3)]);
        let probes: Vec<_> = points.map(|point| {
            let direction = placement.transform.transform_vector3((Vec3::Y + 0.3 * random.vector()).as_dvec3()).normalize();
            let origin = placement.transform.transform_point3(point.as_dvec3()) + direction * f64::from(random.signed()) * 90.0;
            Probe::both_ways(origin, direction.as_vec3(), 100.0)
        }).collect();
        prop_assert_eq!(ground(&meshes, &[placement]).nearest(&probes, 1.0, |_| true).count(), probes.len());
    }

    #[test]
    fn an_updated_ground_agrees_with_brute_force(seed: u64) {
        let mut random = Random(fastrand::Rng::with_seed(seed));
        let mut meshes = [random.sheet(14), random.soup(30)];
        let mut placements = vec![random.placement(DVec3::ZERO), random.placement(DVec3::ZERO)];
        let mut land = ground(&meshes, &placements);
        for _ in 0..6 {
            let index = random.0.usize(..=placements.len());
            placements.resize(placements.len().max(index + 1), placements[0]);
            placements[index] = random.placement(DVec3::ZERO);
            land.update([(index as u32, Some(placements[index]))]);

            let reach = 10f32.powf(1.0 + random.signed());
            let vertices: Vec<u32> = (0..5).map(|_| random.0.u32(..meshes[0].0.len() as u32)).collect();
            vertices.iter().for_each(|&vertex| meshes[0].0[vertex as usize] += random.vector() * reach * 0.3);
            land.change_surface(0, |mesh| _ = mesh.move_vertices(&vertices, |positions| positions.clone_from(&meshes[0].0)));
        }
        let probes: Vec<_> = (0..200).map(|_| random.probe(DVec3::ZERO)).collect();
        prop_assert!(assert_agrees(&land, &faces(&meshes, &placements), &probes)? > 0);
    }

    #[test]
    fn a_neighbourhood_holds_the_triangles_with_a_corner_in_it(seed: u64) {
        let mut random = Random(fastrand::Rng::with_seed(seed));
        let meshes = [random.sheet(14), random.soup(150)];
        let placements: Vec<_> = (0..4).map(|_| random.placement(DVec3::ZERO)).collect();
        let faces = faces(&meshes, &placements);
        let origin = random.0.choice(&faces).unwrap().corners[0];
        let near = Neighbourhood { origin, bounds: levelwright_geom::Aabb::at(glam::Vec3A::ZERO).grown(4.0), ignore: None };
        let mut found = std::collections::BTreeMap::new();
        ground(&meshes, &placements).triangles_near(&near, |near| assert!(found.insert((near.placement, near.face), near.corners).is_none()));
        for face in faces.iter().filter(|face| face.corners.iter().any(|corner| (*corner - origin).abs().max_element() < 3.99)) {
            prop_assert!(found[&face.id].iter().zip(face.corners).all(|(ours, corner)| ours.as_dvec3().abs_diff_eq(corner - origin, 1e-3)));
        }
    }
}

#[test]
fn broken_triangles_and_placements_are_never_hit() {
    let positions = vec![
        Vec3::new(-9.0, 0.0, -9.0),
        Vec3::new(0.0, 0.0, 9.0),
        Vec3::new(9.0, 0.0, -9.0),
        Vec3::NAN,
        Vec3::INFINITY,
    ];
    let meshes = [
        (positions, vec![[0, 1, 3], [0, 1, 4], [0, 1, 99], [1, 1, 1], [0, 1, 2]]),
        Mesh::default(),
    ];
    let at = |surface, transform| Placement { surface, transform, owner: None };
    let flattened = DAffine3::from_scale(DVec3::new(1.0, 0.0, 1.0));
    let placements = [
        at(0, DAffine3::NAN),
        at(0, DAffine3::ZERO),
        at(7, DAffine3::IDENTITY),
        at(1, DAffine3::IDENTITY),
        at(0, flattened),
    ];
    let probes = [DVec3::NAN, DVec3::Y, DVec3::INFINITY]
        .map(|origin| Probe::both_ways(origin, Vec3::Y, f32::INFINITY));
    let hits: Vec<_> = ground(&meshes, &placements)
        .nearest(&probes, 0.1, |_| true)
        .map(|hit| (hit.probe, hit.placement, hit.face, hit.distance.round()))
        .collect();
    assert_eq!(hits, [(1, 4, 4, -1.0)]);
}

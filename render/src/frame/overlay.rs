//! The debug passes and the arrows, as objects that are drawn over everything else.

use std::f64::consts::TAU;

use glam::{DAffine3, DVec2, DVec3, Vec3, Vec4};
use hashbrown::HashSet;
use levelwright_geom::Bounds;

use crate::{
    Collider, DebugPasses, DepthTest, Error, Form, Lens, Material, Mesh, Object, Part, Pass, Scene,
    Shape, Topology, View,
};

const BOUNDS: Vec4 = Vec4::new(0.0, 0.15, 1.0, 1.0);
const COLLISION: Vec4 = Vec4::new(0.0, 0.8, 0.05, 1.0);
const SKELETON: Vec4 = Vec4::new(1.0, 0.0, 0.6, 1.0);
const CIRCLE_SEGMENTS: usize = 32;
/// From an arrow's tip to its base, in pixels.
const ARROW_LENGTH: f64 = 20.0;

/// Vertices in view space, where they are precise however far out the camera is.
struct Sketch<'a> {
    view: &'a View,
    positions: Vec<Vec3>,
    colors: Vec<[f32; 4]>,
}

/// Up to two objects: one of lines and one of triangles.
pub(crate) fn overlays(
    scene: &Scene,
    view: &View,
    debug: DebugPasses,
) -> Result<Vec<Object>, Error> {
    let [mut lines, mut arrows] =
        [(); 2].map(|()| Sketch { view, positions: Vec::new(), colors: Vec::new() });
    for object in scene.objects.iter().filter(|_| debug.bounds) {
        let bounds = object.local_bounds().to_bounds(DVec3::ZERO);
        for placement in object.placements() {
            lines.add_box(&bounds, &(object.transform * placement.as_daffine3()), BOUNDS);
        }
    }
    scene.colliders.iter().filter(|_| debug.collision).for_each(|it| lines.add_collider(it));
    scene.bones.iter().filter(|_| debug.skeleton).for_each(|&bone| lines.add_bone(bone));
    arrows.add_arrows(scene);
    let sketches = [(lines, Topology::Lines), (arrows, Topology::Triangles)].into_iter();
    sketches.filter(|(it, _)| !it.positions.is_empty()).map(|(it, kind)| it.finish(kind)).collect()
}

impl Sketch<'_> {
    fn add<const N: usize>(&mut self, corners: [DVec3; N], transform: &DAffine3, color: Vec4) {
        let seen = corners.map(|at| {
            self.view.view_from_world.transform_point3(transform.transform_point3(at)).as_vec3()
        });
        if seen.iter().all(|at| at.is_finite()) {
            self.positions.extend(seen);
            self.colors.extend([color.to_array(); N]);
        }
    }

    fn add_box(&mut self, bounds: &Bounds, transform: &DAffine3, color: Vec4) {
        let corner = |bits: usize| {
            DVec3::select([1, 2, 4].map(|bit| bits & bit != 0).into(), bounds.max, bounds.min)
        };
        for (bits, bit) in (0..8).flat_map(|bits| [1, 2, 4].map(|bit| (bits, bit))) {
            if bits & bit == 0 {
                self.add([corner(bits), corner(bits | bit)], transform, color);
            }
        }
    }

    fn add_collider(&mut self, Collider { transform, form }: &Collider) {
        match *form {
            Form::Box(size) => {
                let half = size.as_dvec3() / 2.0;
                self.add_box(&Bounds { min: -half, max: half }, transform, COLLISION);
            }
            Form::Shape(ref shape) => {
                for [a, b, c] in shape.triangles().map(|face| face.map(|at| at.as_dvec3())) {
                    [[a, b], [b, c], [c, a]]
                        .into_iter()
                        .for_each(|edge| self.add(edge, transform, COLLISION));
                }
            }
            Form::Round { radii, height, has_round_ends } => {
                let ends = [(-DVec3::Y, radii[0]), (DVec3::Y, radii[1])];
                let on_end = |(out, radius): (DVec3, f32), way: DVec3| {
                    out * f64::from(height) / 2.0 + way * f64::from(radius)
                };
                for side in [DVec3::X, DVec3::Z, -DVec3::X, -DVec3::Z] {
                    self.add(ends.map(|end| on_end(end, side)), transform, COLLISION);
                    for end in ends {
                        let turns = [side.cross(DVec3::Y)]
                            .into_iter()
                            .chain(has_round_ends.then_some(end.0));
                        for (towards, step) in turns
                            .flat_map(|to| (0..CIRCLE_SEGMENTS / 4).map(move |step| (to, step)))
                        {
                            let arc = [step, step + 1].map(|step| {
                                let turn =
                                    DVec2::from_angle(TAU * step as f64 / CIRCLE_SEGMENTS as f64);
                                on_end(end, side * turn.x + towards * turn.y)
                            });
                            self.add(arc, transform, COLLISION);
                        }
                    }
                }
            }
        }
    }

    /// An octahedron that is widest near the parent.
    fn add_bone(&mut self, [parent, child]: [DVec3; 2]) {
        let Some(along) = (child - parent).try_normalize() else { return };
        let (x, y) = along.any_orthonormal_pair();
        let ring = [x, y, -x, -y]
            .map(|side| parent.lerp(child, 0.15) + side * parent.distance(child) * 0.08);
        for (at, corner) in ring.into_iter().enumerate() {
            for end in [parent, child, ring[(at + 1) % 4]] {
                self.add([corner, end], &DAffine3::IDENTITY, SKELETON);
            }
        }
    }

    fn add_arrows(&mut self, scene: &Scene) {
        let (screen, world_from_view) = (self.view.screen(), self.view.view_from_world.inverse());
        let (depth, scale) = match self.view.lens {
            Lens::Perspective { near, far, .. } => [(2.0 * near).min(near.midpoint(far)); 2].into(),
            Lens::Orthographic { near, far, .. } => (near.midpoint(far), 1.0),
        };
        let scale = DVec2::new(scale, -scale) / f64::from(self.view.focal_length());
        let mut taken = HashSet::new();
        for pointer in &scene.pointers {
            let Some(arrow) = screen.arrow_to(pointer.target, 3.0) else { continue };
            // Of those that would hide each other, the first is shown.
            if !taken.insert((arrow.position / ARROW_LENGTH).to_array().map(|cell| cell as i32)) {
                continue;
            }
            // A dark one with a smaller one on it, so that it shows on any picture.
            for (color, inset) in [(Vec4::W, 0.0), (pointer.color, 0.2)] {
                let tip = arrow.position - arrow.direction * ARROW_LENGTH * inset;
                let back = -arrow.direction * ARROW_LENGTH * (1.0 - 1.4 * inset);
                let corners =
                    [tip, tip + back + back.perp() * 0.42, tip + back - back.perp() * 0.42];
                let seen = corners.map(|at| ((at - screen.rect().centre()) * scale).extend(depth));
                self.add(seen, &world_from_view, color);
            }
        }
    }

    fn finish(self, topology: Topology) -> Result<Object, Error> {
        let indices = Vec::from_iter(0..self.positions.len() as u32);
        let part = Part {
            topology,
            indices: &indices,
            positions: &self.positions,
            colors: &self.colors,
            ..Part::default()
        };
        let material = Material { double_sided: true, ..Material::flat(Vec4::ONE) };
        let mut mesh = Mesh::new(Shape::new(&[part])?.into(), vec![material.into()]);
        mesh.passes = vec![Pass { depth_test: DepthTest::Always, ..Pass::default() }];
        Ok(Object::new(mesh.into(), self.view.view_from_world.inverse()))
    }
}

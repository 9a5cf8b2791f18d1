//! The meshes that Godot makes from a few numbers. Subdivisions that leave a face flat are left out.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use glam::{Vec2, Vec3, vec2, vec3};

use super::{MOST_GENERATED, Surface, grid};
use crate::godot::syntax::Settings;

/// `None` for a class that is no such mesh.
pub fn surface<'a>(class: &str, it: &impl Settings<'a>) -> Option<Result<Surface, String>> {
    let segments = it.count("radial_segments", 64).max(4);
    let surface = match class {
        "BoxMesh" => Ok(cuboid(it.vector("size", [1.0; 3]).into())),
        "PrismMesh" => {
            Ok(prism(it.vector("size", [1.0; 3]).into(), it.number("left_to_right", 0.5)))
        }
        "PlaneMesh" => Ok(plane(it, 2.0, 1)),
        "QuadMesh" => Ok(plane(it, 1.0, 2)),
        "PointMesh" => Ok(Surface::new(Vec::new(), Vec::new())),
        "SphereMesh" => {
            let size = vec2(it.number("radius", 0.5), it.number("height", 1.0));
            sphere(size, it.flag("is_hemisphere", false), it.count("rings", 32), segments)
        }
        "CapsuleMesh" => {
            let size = vec2(it.number("radius", 0.5), it.number("height", 2.0));
            capsule(size, it.count("rings", 8), segments)
        }
        "CylinderMesh" => cylinder(
            ["top_radius", "bottom_radius"].map(|key| it.number(key, 0.5)),
            it.number("height", 2.0),
            ["cap_top", "cap_bottom"].map(|key| it.flag(key, true)),
            segments,
        ),
        "TorusMesh" => torus(
            [it.number("inner_radius", 0.5), it.number("outer_radius", 1.0)],
            it.count("ring_segments", 32).max(3),
            it.count("rings", 64).max(3),
        ),
        _ => return None,
    };
    Some(surface.map(|mut surface| {
        if it.flag("flip_faces", false) {
            surface.rewind();
            surface.normals.iter_mut().for_each(|normal| *normal = -*normal);
        }
        surface
    }))
}

impl Surface {
    /// A flat convex face, counter-clockwise from its top left corner, on part of the texture.
    fn add_face(&mut self, corners: &[Vec3], [from, size]: [Vec2; 2]) {
        let (first, count) = (self.positions.len() as u32, corners.len());
        let normal = (corners[1] - corners[0]).cross(corners[2] - corners[0]).normalize_or(Vec3::Y);
        let uvs = [Vec2::ZERO, Vec2::Y, Vec2::ONE, Vec2::X].map(|uv| from + uv * size);
        self.positions.extend(corners);
        self.normals.extend(std::iter::repeat_n(normal, count));
        self.uvs[0].extend(&uvs[..count]);
        self.indices.extend((2..count as u32).flat_map(|at| [first, first + at - 1, first + at]));
    }
}

fn rectangle(centre: Vec3, right: Vec3, up: Vec3) -> [Vec3; 4] {
    [centre - right + up, centre - right - up, centre + right - up, centre + right + up]
}

fn plane<'a>(it: &impl Settings<'a>, side: f32, orientation: u32) -> Surface {
    let [width, depth] = it.vector("size", [side; 2]).map(|side| side / 2.0);
    let (right, up) = match it.count("orientation", orientation) {
        0 => (Vec3::NEG_Z, Vec3::Y),
        1 => (Vec3::X, Vec3::NEG_Z),
        _ => (Vec3::X, Vec3::Y),
    };
    let centre = it.vector("center_offset", [0.0; 3]).into();
    let mut surface = Surface::new(Vec::new(), Vec::new());
    surface.add_face(&rectangle(centre, right * width, up * depth), [Vec2::ZERO, Vec2::ONE]);
    surface
}

pub fn cuboid(size: Vec3) -> Surface {
    // In the order of their places on the texture, three across and two down.
    const FACES: [(Vec3, Vec3); 6] = [
        (Vec3::Z, Vec3::Y),
        (Vec3::X, Vec3::Y),
        (Vec3::NEG_Z, Vec3::Y),
        (Vec3::NEG_X, Vec3::Y),
        (Vec3::Y, Vec3::Z),
        (Vec3::NEG_Y, Vec3::Z),
    ];
    let (mut surface, tile) = (Surface::new(Vec::new(), Vec::new()), vec2(1.0 / 3.0, 0.5));
    for (at, (normal, up)) in (0u8..).zip(FACES) {
        let corners = rectangle(normal, up.cross(normal), up).map(|corner| corner * size / 2.0);
        surface.add_face(&corners, [vec2((at % 3).into(), (at / 3).into()) * tile, tile]);
    }
    surface
}

fn prism(size: Vec3, ridge: f32) -> Surface {
    let end =
        |z| [(ridge - 0.5, 0.5), (-0.5, -0.5), (0.5, -0.5)].map(|(x, y)| vec3(x, y, z) * size);
    let ([top, left, right], [far_top, far_left, far_right]) = (end(0.5), end(-0.5));
    let mut surface = Surface::new(Vec::new(), Vec::new());
    for face in [
        &[top, left, right][..],
        &[far_top, far_right, far_left],
        &[top, right, far_right, far_top],
        &[far_top, far_left, left, top],
        &[left, far_left, far_right, right],
    ] {
        surface.add_face(face, [Vec2::ZERO, Vec2::ONE]);
    }
    surface
}

/// Turns an outline about Y. `point` gives each of its points, from the top down, and the normal
/// there, both as a distance from the axis and a height.
fn lathe(
    points: u32,
    segments: u32,
    point: impl Fn(u32) -> (Vec2, Vec2),
) -> Result<Surface, String> {
    if u64::from(points) * (u64::from(segments) + 1) > MOST_GENERATED {
        return Err(format!("its mesh would have more than {MOST_GENERATED} vertices"));
    }
    let mut surface = Surface::new(Vec::new(), Vec::new());
    for (row, (place, normal)) in (0..points).map(|row| (row, point(row))) {
        for column in 0..=segments {
            let (x, z) = libm::sincosf((column % segments) as f32 / segments as f32 * TAU);
            surface.positions.push(vec3(x * place.x, place.y, z * place.x));
            surface.normals.push(vec3(x * normal.x, normal.y, z * normal.x).normalize_or(Vec3::Y));
            let uv = vec2(column as f32 / segments as f32, row as f32 / (points - 1) as f32);
            surface.uvs[0].push(uv);
        }
    }
    let has_area = |corners: &[u32; 3]| {
        let [a, b, c] = corners.map(|index| surface.positions[index as usize]);
        a != b && b != c && c != a
    };
    surface.indices = grid(segments + 1, points).filter(has_area).flatten().collect();
    Ok(surface)
}

/// On the unit circle, this far round from the top.
fn round(angle: f32) -> Vec2 {
    if angle >= PI { Vec2::NEG_Y } else { libm::sincosf(angle).into() }
}

/// `size` is the radius and the whole height.
pub fn sphere(size: Vec2, is_half: bool, rings: u32, segments: u32) -> Result<Surface, String> {
    let radii = vec2(size.x, if is_half { size.y } else { size.y / 2.0 });
    let points = rings.max(1).saturating_add(2);
    lathe(points, segments, |row| match round(row as f32 / (points - 1) as f32 * PI) {
        unit if is_half && unit.y < 0.0 => (unit.with_y(0.0) * radii, Vec2::NEG_Y),
        unit => (unit * radii, unit * vec2(radii.y, radii.x)),
    })
}

pub fn capsule(size: Vec2, rings: u32, segments: u32) -> Result<Surface, String> {
    let (half, waist) = (rings.saturating_add(2), (size.y / 2.0 - size.x).max(0.0));
    lathe(half.saturating_mul(2), segments, |row| {
        let (step, shift) = if row < half { (row, waist) } else { (row - 1, -waist) };
        let unit = round(step as f32 / (half - 1) as f32 * FRAC_PI_2) * vec2(-1.0, 1.0);
        (unit * size.x + Vec2::Y * shift, unit)
    })
}

pub fn cylinder(
    radii: [f32; 2],
    height: f32,
    caps: [bool; 2],
    segments: u32,
) -> Result<Surface, String> {
    let (top, bottom) = (vec2(radii[0], height / 2.0), vec2(radii[1], height / -2.0));
    let side = vec2(height, radii[1] - radii[0]);
    let outline = [
        (top.with_x(0.0), Vec2::Y),
        (top, Vec2::Y),
        (top, side),
        (bottom, side),
        (bottom, Vec2::NEG_Y),
        (bottom.with_x(0.0), Vec2::NEG_Y),
    ];
    let outline = &outline[if caps[0] { 0 } else { 2 }..if caps[1] { 6 } else { 4 }];
    lathe(outline.len() as u32, segments, |row| outline[row as usize])
}

fn torus([inner, outer]: [f32; 2], sides: u32, segments: u32) -> Result<Surface, String> {
    lathe(sides.saturating_add(1), segments, |row| {
        let (y, x) = libm::sincosf((row % sides) as f32 / sides as f32 * TAU);
        (vec2(x, y) * (outer - inner).abs() / 2.0 - Vec2::X * (inner + outer) / 2.0, vec2(x, y))
    })
}

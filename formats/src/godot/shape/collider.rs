//! Collision shapes as triangles.

use glam::{Vec3, vec2, vec3};

use super::{MOST_GENERATED, Surface, grid, primitive};
use crate::godot::syntax::{Entry, Settings, Value};

const SEGMENTS: u32 = 16;

/// `None` for a shape that has no faces of its own, such as a ray or the points of a hull.
pub fn surface(class: &str, it: Entry<'_>) -> Option<Result<Surface, String>> {
    let (radius, height) = (it.number("radius", 0.5), it.number("height", 2.0));
    Some(match class {
        "BoxShape3D" => Ok(primitive::cuboid(it.vector("size", [1.0; 3]).into())),
        "SphereShape3D" => primitive::sphere(vec2(radius, 2.0 * radius), false, 7, SEGMENTS),
        "CapsuleShape3D" => primitive::capsule(vec2(radius, height), 3, SEGMENTS),
        "CylinderShape3D" => primitive::cylinder([radius; 2], height, [true; 2], SEGMENTS),
        "ConcavePolygonShape3D" => numbers(it, "data").map(faces),
        "HeightMapShape3D" => numbers(it, "map_data").and_then(|heights| {
            height_map(["map_width", "map_depth"].map(|key| it.count(key, 2)), &heights)
        }),
        _ => return None,
    })
}

fn numbers(it: Entry<'_>, key: &str) -> Result<Vec<f32>, String> {
    let numbers = it.get(key).map_or(Some(Vec::new()), Value::floats);
    numbers.ok_or_else(|| format!("the {key} of its shape is not a list of numbers"))
}

fn faces(numbers: Vec<f32>) -> Surface {
    let positions = Vec::from_iter(numbers.as_chunks().0.iter().copied().map(Vec3::from_array));
    let indices = (0..positions.len() as u32 / 3 * 3).collect();
    let mut surface = Surface::new(positions, indices);
    surface.rewind();
    surface
}

/// A height that is no number makes a hole.
fn height_map([width, depth]: [u32; 2], heights: &[f32]) -> Result<Surface, String> {
    let count = u64::from(width) * u64::from(depth);
    if count != heights.len() as u64 && (!heights.is_empty() || count > MOST_GENERATED) {
        return Err(format!("its height map has not {width} by {depth} heights"));
    }
    let height = |index: u32| heights.get(index as usize).copied().unwrap_or(0.0);
    let middle = vec3(width as f32 - 1.0, 0.0, depth as f32 - 1.0) / 2.0;
    let positions = (0..count as u32).map(|index| {
        let y = Some(height(index)).filter(|y| y.is_finite()).unwrap_or(0.0);
        vec3((index % width) as f32, y, (index / width) as f32) - middle
    });
    let triangles = grid(width, if width > 1 { depth } else { 0 });
    let whole = triangles.filter(|it| it.iter().all(|&index| height(index).is_finite()));
    Ok(Surface::new(positions.collect(), whole.flatten().collect()))
}

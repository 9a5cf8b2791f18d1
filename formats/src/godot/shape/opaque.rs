//! Nodes whose triangles only Godot can make, and how far they may reach.

use glam::{DVec3, Vec3, vec3};
use levelwright_geom::Bounds;

use crate::godot::syntax::{Settings, Value};

/// Round one CSG node, in its own space. That of a CSGMesh3D is its mesh's.
pub fn csg_bounds<'a>(class: &str, it: &impl Settings<'a>) -> Bounds {
    let radius = it.number("radius", 0.5);
    let half = match class {
        "CSGBox3D" => Vec3::from(it.vector("size", [1.0; 3])) / 2.0,
        "CSGSphere3D" => Vec3::splat(radius),
        "CSGCylinder3D" => vec3(radius, it.number("height", 2.0) / 2.0, radius),
        "CSGTorus3D" => {
            Vec3::splat(it.number("outer_radius", 1.0).max(it.number("inner_radius", 0.5)))
        }
        "CSGPolygon3D" => {
            let outline =
                it.setting("polygon").and_then(Value::floats).unwrap_or(vec![0.0, 0.0, 1.0, 1.0]);
            let corners =
                Vec::from_iter(outline.as_chunks().0.iter().map(|&[x, y]| vec3(x, y, 0.0)));
            let flat = Bounds::of_points(&corners);
            match it.count("mode", 0) {
                0 => {
                    return Bounds {
                        min: flat.min.with_z(-f64::from(it.number("depth", 1.0))),
                        ..flat
                    };
                }
                1 => Vec3::splat(flat.min.abs().max(flat.max.abs()).max_element() as f32),
                _ => return Bounds::EVERYWHERE,
            }
        }
        _ => return Bounds::EMPTY,
    };
    Bounds::of_points(&[-half, half])
}

/// Round the cells of a GridMap, and one more on each side for items that stick out.
pub fn grid_bounds<'a>(it: &impl Settings<'a>) -> Bounds {
    let Some(cells) = it.setting("data").and_then(|data| data.dictionary().setting("cells")) else {
        return Bounds::EMPTY;
    };
    let Some(cells) = cells.integers::<i32>() else { return Bounds::EVERYWHERE };
    let size = Vec3::from(it.vector("cell_size", [2.0; 3])).as_dvec3();
    let boxes = cells.as_chunks().0.iter().map(|&[first, second, _]| {
        let cell = DVec3::from([first, first >> 16, second].map(|part| f64::from(part as i16)));
        Bounds::at((cell - 1.0) * size).union(Bounds::at((cell + 2.0) * size))
    });
    boxes.collect()
}

/// Whether the name of a class or a script is that of a terrain add-on.
pub fn speaks_of_terrain(name: &str) -> bool {
    static WORDS: crate::batching::Words = crate::batching::Words::new(&[&[
        "terrain",
        "terrabrush",
        "heightmap",
        "clipmap",
        "landscape",
    ]]);
    WORDS.any_in(name)
}

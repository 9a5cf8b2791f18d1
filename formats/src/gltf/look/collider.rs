//! The collision shapes of KHR_physics_rigid_bodies, OMI_physics_body and the older OMI_collider.

use glam::Vec3;
use levelwright_world::MeshId;
use serde_json::Value;

use super::{index, number, numbers};
use crate::{gltf::Document, look::Collision};

/// `root` gives the document's own extensions, which hold the shapes.
pub fn of<'a>(
    document: &Document,
    node: &Value,
    root: impl Fn() -> &'a Value,
) -> Option<Collision> {
    let extensions = &node["extensions"];
    let khronos = &extensions["KHR_physics_rigid_bodies"]["collider"]["geometry"];
    let links = [
        (&khronos["shape"], "KHR_implicit_shapes", "shapes"),
        (&extensions["OMI_physics_body"]["collider"]["shape"], "OMI_physics_shape", "shapes"),
        (&extensions["OMI_collider"]["collider"], "OMI_collider", "colliders"),
    ];
    let mesh = |holder: &Value| {
        let mesh: MeshId = document.mesh_ids().nth(index(&holder["mesh"])? as usize)?;
        Some(Collision::Mesh(mesh))
    };
    let mut shapes = links.into_iter().filter_map(|(link, extension, array)| {
        let at = index(link)? as usize;
        root()[extension][array].get(at)
    });
    let Some(shape) = shapes.next() else {
        return mesh(khronos).or_else(|| mesh(&document.value("nodes", index(&khronos["node"]))));
    };
    let kind = shape["type"].as_str()?;
    let own = shape.get(kind).filter(|own| own.is_object()).unwrap_or(shape);
    let radius = number(&own["radius"]);
    let radii =
        ["radiusBottom", "radiusTop"].map(|key| number(&own[key]).or(radius).unwrap_or(0.5));
    let height = number(&own["height"]).unwrap_or(2.0);
    let round = |height, has_round_ends| Some(Collision::Round { radii, height, has_round_ends });
    match kind {
        "box" => {
            let doubled = numbers(&own["extents"]).map(|half| Vec3::from(half) * 2.0);
            Some(Collision::Box(
                numbers(&own["size"]).map(Vec3::from).or(doubled).unwrap_or(Vec3::ONE),
            ))
        }
        "sphere" => round(0.0, true),
        "cylinder" => round(height, false),
        // The form with one radius measures its height over the round ends.
        "capsule" => round((height - 2.0 * radius.unwrap_or(0.0)).max(0.0), true),
        _ => mesh(own),
    }
}

//! A surface as an ArrayMesh stores it, uncompressed.

use glam::{Vec2, Vec3, Vec3Swizzles, Vec4};
use levelwright_geom::Bounds;

use super::{Surface, array_mesh::Layout};
use crate::{godot::syntax::spell, look::Topology};

/// The entries of its dictionary, but for its material. `format` is that of the file.
pub fn entries(mut surface: Surface, format: u32) -> Vec<(&'static str, String)> {
    if surface.tangents.is_empty() && !surface.normals.is_empty() {
        surface.tangents = tangents(&surface);
    }
    surface.rewind();
    let Surface { topology, indices, positions, normals, tangents, colors, uvs } = surface;
    let mut layout = Layout::VERTEX | Layout::INDEX | Layout::SEPARATE;
    layout.set(Layout::NORMAL | Layout::TANGENT, !normals.is_empty());
    layout.set(Layout::COLOR, !colors.is_empty());
    layout.set(Layout::UV, !uvs[0].is_empty());
    layout.set(Layout::UV2, !uvs[1].is_empty());

    let mut vertices = bytemuck::cast_slice(&positions).to_vec();
    for (&normal, &[x, y, z, sign]) in normals.iter().zip(&tangents) {
        // The second half of a tangent's V says that its bitangent is the positive one.
        let tangent = to_octahedron(Vec3::new(x, y, z));
        let upper = tangent.y.max(1.0 / 32767.0) / 2.0 + 0.5;
        let tangent = tangent.with_y(if sign >= 0.0 { upper } else { 1.0 - upper });
        let [normal, tangent] = [to_octahedron(normal), tangent]
            .map(|both| both.to_array().map(|part| (part * 65535.0) as u16));
        // Godot's shaders tell a compressed vertex by this one value, which has a twin.
        let tangent = if tangent == [0, u16::MAX] { [u16::MAX; 2] } else { tangent };
        vertices.extend(bytemuck::bytes_of(&[normal, tangent]));
    }
    let mut attributes = Vec::new();
    for at in 0..positions.len() {
        attributes.extend(colors.get(at).into_iter().flatten().map(|part| (part * 255.0) as u8));
        attributes.extend(uvs.iter().filter_map(|set| set.get(at)).flat_map(bytemuck::bytes_of));
    }
    let index_data: Vec<u8> = match positions.len() {
        ..=0x1_0000 => indices.iter().flat_map(|&index| (index as u16).to_le_bytes()).collect(),
        _ => bytemuck::cast_slice(&indices).to_vec(),
    };
    let bounds = Bounds::of_points(&positions);
    let aabb = [bounds.min, bounds.size()].map(|corner| corner.as_vec3().to_array());
    let primitive = match topology {
        Topology::Points => "0",
        Topology::Lines => "1",
        Topology::Triangles => "3",
    };
    let mut entries = vec![
        ("aabb", spell::floats("AABB", aabb.concat())),
        ("format", layout.bits().to_string()),
        ("index_count", indices.len().to_string()),
        ("index_data", spell::bytes(&index_data, format)),
        ("primitive", primitive.into()),
        ("uv_scale", spell::floats("Vector4", [0.0; 4])),
        ("vertex_count", positions.len().to_string()),
        ("vertex_data", spell::bytes(&vertices, format)),
    ];
    if !attributes.is_empty() {
        entries.push(("attribute_data", spell::bytes(&attributes, format)));
    }
    entries
}

fn to_octahedron(direction: Vec3) -> Vec2 {
    let on = direction.normalize_or(Vec3::Z);
    let on = on / on.abs().element_sum();
    let flat = if on.z >= 0.0 { on.xy() } else { (1.0 - on.yx().abs()) * on.xy().signum() };
    flat / 2.0 + 0.5
}

/// Along U, with the sign that makes the bitangent run against V.
fn tangents(surface: &Surface) -> Vec<[f32; 4]> {
    let mut sums = vec![[Vec3::ZERO; 2]; surface.positions.len()];
    for corners in surface.triangles().iter().filter(|_| !surface.uvs[0].is_empty()) {
        let corners = corners.map(|index| index as usize);
        let [a, b, c] = corners.map(|at| surface.positions[at]);
        let [from, u, v] = corners.map(|at| surface.uvs[0][at]);
        let (u, v) = (u - from, v - from);
        let along = [(b - a) * v.y - (c - a) * u.y, (b - a) * v.x - (c - a) * u.x]
            .map(|way| way.normalize_or_zero() * u.perp_dot(v).signum());
        corners.iter().for_each(|&at| sums[at] = [0, 1].map(|way| sums[at][way] + along[way]));
    }
    let frames = surface.normals.iter().zip(sums).map(|(normal, [right, up])| {
        let normal = normal.normalize_or(Vec3::Z);
        let tangent =
            right.reject_from_normalized(normal).normalize_or(normal.any_orthonormal_vector());
        Vec4::from((tangent, if normal.cross(tangent).dot(up) < 0.0 { -1.0 } else { 1.0 })).into()
    });
    frames.collect()
}

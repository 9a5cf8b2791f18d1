//! The surfaces of an ArrayMesh, from the bytes that Godot hands to the graphics card.

use glam::{Quat, Vec2, Vec3};

use super::Surface;
use crate::{
    godot::syntax::{Dictionary, Entry, Settings, Value},
    look::Topology,
};

bitflags::bitflags! {
    /// What a surface's vertices have, and how they are stored.
    #[derive(Clone, Copy)]
    pub struct Layout: u64 {
        const VERTEX = 1;
        const NORMAL = 1 << 1;
        const TANGENT = 1 << 2;
        const COLOR = 1 << 3;
        const UV = 1 << 4;
        const UV2 = 1 << 5;
        const INDEX = 1 << 12;
        const FLAT = 1 << 25;
        const COMPRESSED = 1 << 29;
        /// All positions come before all normals, as they do since Godot 4.2.
        const SEPARATE = 1 << 35;
    }
}

pub fn surfaces<'a>(mesh: Entry<'a>) -> impl Iterator<Item = Dictionary<'a>> {
    mesh.get("_surfaces").into_iter().flat_map(Value::items).map(Value::dictionary)
}

/// The error is a clause for the user. Only what is `for_drawing` has more than positions.
pub fn decode(stored: &Dictionary<'_>, for_drawing: bool) -> Result<Surface, String> {
    let damaged = |key| format!("the {key} of its ArrayMesh is missing or cut short");
    let bytes = |key| stored.setting(key).and_then(Value::bytes).ok_or_else(|| damaged(key));
    let layout = stored.setting("format").and_then(|format| format.0.parse().ok());
    let layout = Layout::from_bits_retain(layout.ok_or_else(|| damaged("format"))?);
    let (count, vertices) = (stored.count("vertex_count", 0) as usize, bytes("vertex_data")?);
    let is_compressed = layout.contains(Layout::COMPRESSED);
    let size = if is_compressed || layout.contains(Layout::FLAT) { 8 } else { 12 };
    if count == 0 || vertices.len() / count < size {
        return Err(damaged("vertex_data"));
    }
    let whole = vertices.len() / count;
    let (places, normals) = match layout.contains(Layout::SEPARATE) {
        true => (Column(&vertices, size), Column(&vertices[size * count..], whole - size)),
        false => (Column(&vertices, whole), Column(&vertices[size..], whole)),
    };
    let [x, y, z, extent @ ..] = stored.vector("aabb", [0.0; 6]);
    let position = |at| match size {
        _ if is_compressed => {
            Vec3::from(places.fractions(at)) * Vec3::from(extent) + Vec3::new(x, y, z)
        }
        8 => Vec2::from(places.floats(at)).extend(0.0),
        _ => Vec3::from(places.floats(at)),
    };
    let indices = match stored.count("index_count", 0) as usize {
        0 => Vec::from_iter(0..count as u32),
        indices => match bytes("index_data")? {
            data if data.len() == 4 * indices => {
                data.as_chunks().0.iter().map(|it| u32::from_le_bytes(*it)).collect()
            }
            data if data.len() == 2 * indices => {
                data.as_chunks().0.iter().map(|it| u16::from_le_bytes(*it).into()).collect()
            }
            _ => return Err(damaged("index_data")),
        },
    };
    let mut surface = Surface::new((0..count).map(position).collect(), indices);
    assemble(&mut surface, stored.count("primitive", 3));
    if for_drawing && layout.contains(Layout::NORMAL) {
        let normal = |at| match from_octahedron(normals.fractions(at).into()) {
            // The frame of a compressed vertex is a turn about this axis.
            axis if is_compressed => {
                let [.., turn] = places.fractions::<4>(at);
                Quat::from_axis_angle(axis, -(turn * 2.0 - 1.0).abs() * std::f32::consts::PI)
                    * Vec3::Z
            }
            normal => normal,
        };
        surface.normals = (0..count).map(normal).collect();
    }
    if for_drawing && let Ok(attributes) = bytes("attribute_data") {
        paint(&mut surface, layout, &attributes, stored.vector("uv_scale", [0.0; 4]));
    }
    Ok(surface)
}

/// Turns strips into lists, and Godot's clockwise faces into ours.
fn assemble(surface: &mut Surface, primitive: u32) {
    let indices = &surface.indices;
    match primitive {
        2 => surface.indices = indices.windows(2).flatten().copied().collect(),
        4 => {
            let faces = indices.windows(3).enumerate();
            let faces = faces.flat_map(|(at, it)| [it[at % 2], it[1 - at % 2], it[2]]);
            surface.indices = faces.collect();
        }
        _ => {}
    }
    surface.topology = match primitive {
        0 => Topology::Points,
        1 | 2 => Topology::Lines,
        _ => Topology::Triangles,
    };
    surface.rewind();
}

fn paint(surface: &mut Surface, layout: Layout, attributes: &[u8], uv_scale: [f32; 4]) {
    let (all, mut rest) = (0..surface.positions.len(), attributes);
    let stride = attributes.len() / all.len();
    if layout.contains(Layout::COLOR) {
        let color = |at| Column(attributes, stride).get::<[u8; 4]>(at);
        surface.colors = all.clone().map(|at| color(at).map(|it| f32::from(it) / 255.0)).collect();
        rest = attributes.get(4..).unwrap_or_default();
    }
    let (uvs, scale) = (Column(rest, stride), Vec2::from_slice(&uv_scale));
    let uv = |at| match layout.contains(Layout::COMPRESSED) {
        true if scale == Vec2::ZERO => uvs.fractions(at).into(),
        true => (Vec2::from(uvs.fractions(at)) - 0.5) * scale,
        false => Vec2::from(uvs.floats(at)),
    };
    if layout.contains(Layout::UV) {
        surface.uvs[0] =
            all.map(uv).map(|uv| if uv.is_finite() { uv } else { Vec2::ZERO }).collect();
    }
}

/// Bytes, and the distance from one vertex's to the next's.
#[derive(Clone, Copy)]
struct Column<'a>(&'a [u8], usize);

impl Column<'_> {
    /// Zero past the end.
    fn get<T: bytemuck::Pod>(self, vertex: usize) -> T {
        let bytes = self.0.get(vertex * self.1..).and_then(|rest| rest.get(..size_of::<T>()));
        bytes.map_or_else(T::zeroed, bytemuck::pod_read_unaligned)
    }

    fn floats<const N: usize>(self, vertex: usize) -> [f32; N]
    where
        [f32; N]: bytemuck::Pod,
    {
        self.get(vertex)
    }

    fn fractions<const N: usize>(self, vertex: usize) -> [f32; N]
    where
        [u16; N]: bytemuck::Pod,
    {
        self.get::<[u16; N]>(vertex).map(|part| f32::from(part) / 65535.0)
    }
}

fn from_octahedron(stored: Vec2) -> Vec3 {
    let flat = stored * 2.0 - 1.0;
    let z = 1.0 - flat.abs().element_sum();
    (flat + flat.signum() * z.min(0.0)).extend(z).normalize_or(Vec3::Z)
}

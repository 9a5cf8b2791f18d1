//! A terrain as a textured glTF mesh: in metres, with Y up and north along -Z.

use glam::{Vec2, Vec3};
use levelwright_terrain::{Corner, Spot, Terrain};
use serde_json::json;

const FLOAT: u32 = 5126;
const UNSIGNED_INT: u32 = 5125;
const VERTICES: u32 = 34962;
const INDICES: u32 = 34963;
const CLAMP_TO_EDGE: u32 = 33071;

/// A .glb file. `png` covers the whole map, with north at its top.
pub fn write(terrain: &Terrain, metres_per_unit: f64, png: &[u8]) -> Vec<u8> {
    let (layout, last, corners) =
        (terrain.layout(), terrain.tiles().end, terrain.corners().spots());
    let elevation = |x: u16, y: u16| terrain.corner(Spot::new(x, y)).elevation();
    let positions = corners.clone().map(|spot| {
        let (at, up) = (
            layout.to_world(spot.position()),
            f64::from(elevation(spot.x, spot.y)) * layout.step(),
        );
        (glam::DVec3::new(at.x, up, -at.y) * metres_per_unit).as_vec3()
    });
    let normals = corners.clone().map(|Spot { x, y }| {
        let ([west, south], east, north) =
            ([x, y].map(|at| at.saturating_sub(1)), last.x.min(x + 1), last.y.min(y + 1));
        let eastward = (elevation(east, y) - elevation(west, y)) as f32 / f32::from(east - west);
        let northward =
            (elevation(x, north) - elevation(x, south)) as f32 / f32::from(north - south);
        Vec3::new(-eastward, Corner::STEPS as f32, northward).normalize()
    });
    let places = corners
        .map(|spot| Vec2::Y + (spot.position() / last.position()).as_vec2() * Vec2::new(1.0, -1.0));
    let triangles = terrain.tiles().spots().map(|tile| {
        let [se, sw, ne, nw] = tile.corners().map(|corner| terrain.index_of(corner));
        [sw, se, ne, sw, ne, nw]
    });
    let (positions, mut data, mut views) = (Vec::from_iter(positions), Vec::new(), Vec::new());
    let mut view = |bytes: &[u8], target: Option<u32>| {
        let mut view = json!({"buffer": 0, "byteOffset": data.len(), "byteLength": bytes.len()});
        target.inspect(|target| view["target"] = json!(target));
        data.extend_from_slice(bytes);
        views.push(view);
    };
    view(bytemuck::cast_slice(&positions), Some(VERTICES));
    view(bytemuck::cast_slice(&Vec::from_iter(normals)), Some(VERTICES));
    view(bytemuck::cast_slice(&Vec::from_iter(places)), Some(VERTICES));
    view(bytemuck::cast_slice(&Vec::from_iter(triangles)), Some(INDICES));
    view(png, None);

    let (bounds, count) = (levelwright_geom::Bounds::of_points(&positions), positions.len());
    let document = json!({
        "asset": {"version": "2.0", "generator": "Levelwright"},
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": [{"name": "Terrain", "mesh": 0}],
        "meshes": [{"name": "Terrain", "primitives": [
            {"attributes": {"POSITION": 0, "NORMAL": 1, "TEXCOORD_0": 2}, "indices": 3, "material": 0},
        ]}],
        "materials": [{"name": "Terrain", "pbrMetallicRoughness": {"baseColorTexture": {"index": 0}, "metallicFactor": 0}}],
        "textures": [{"source": 0, "sampler": 0}],
        "samplers": [{"wrapS": CLAMP_TO_EDGE, "wrapT": CLAMP_TO_EDGE}],
        "images": [{"bufferView": 4, "mimeType": "image/png"}],
        "accessors": [
            {"bufferView": 0, "componentType": FLOAT, "type": "VEC3", "count": count,
                "min": bounds.min.to_array(), "max": bounds.max.to_array()},
            {"bufferView": 1, "componentType": FLOAT, "type": "VEC3", "count": count},
            {"bufferView": 2, "componentType": FLOAT, "type": "VEC2", "count": count},
            {"bufferView": 3, "componentType": UNSIGNED_INT, "type": "SCALAR", "count": 6 * layout.tiles[0] * layout.tiles[1]},
        ],
        "bufferViews": views,
        "buffers": [{"byteLength": data.len()}],
    });
    crate::gltf::binary_file(document.to_string().as_bytes(), &data)
        .expect("the largest map with the largest picture is under 4 GiB")
}

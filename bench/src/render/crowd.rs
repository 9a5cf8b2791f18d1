//! A square of Foxes that share one mesh, each with its own skeleton and its own step.

use std::path::Path;

use anyhow::Context;
use levelwright_bench::gltf::Builder;
use serde_json::{Value, json};

use super::Case;

pub const EYE: [f64; 3] = [2600.0, 2400.0, 0.0];
pub const TARGET: [f64; 3] = [120.0, 0.0, 0.0];
pub const FOV_DEGREES: f64 = 50.0;
/// In the Fox's units, which makes it about a pixel and a half.
pub const OUTLINE: f64 = 4.0;

pub struct Crowd {
    pub glb: Vec<u8>,
    /// Each Fox's position, and how many seconds it is behind.
    pub places: Vec<([f64; 3], f32)>,
    /// Of one stride.
    pub seconds: f32,
}

fn index(value: &Value) -> usize {
    value.as_u64().unwrap_or_default() as usize
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

impl Crowd {
    pub fn new(path: &Path, side: usize) -> anyhow::Result<Self> {
        let bytes = std::fs::read(path).with_context(|| path.display().to_string())?;
        let text_end = 20 + u32::from_le_bytes(bytes[12..16].try_into()?) as usize;
        let (fox, binary): (Value, _) =
            (serde_json::from_slice(&bytes[20..text_end])?, &bytes[text_end + 8..]);
        let floats = |link: &Value, width: usize| -> Vec<f32> {
            let accessor = &fox["accessors"][index(link)];
            let view = &fox["bufferViews"][index(&accessor["bufferView"])];
            let start = index(&view["byteOffset"]) + index(&accessor["byteOffset"]);
            let numbers =
                binary[start..].as_chunks().0.iter().take(index(&accessor["count"]) * width);
            numbers.map(|&number| f32::from_le_bytes(number)).collect()
        };
        let mut level = Builder::default();
        // The Fox's own data comes first, so its views hold as they are.
        level.accessor(binary, "SCALAR", 5121);
        for array in
            ["accessors", "bufferViews", "meshes", "materials", "textures", "images", "samplers"]
        {
            level.json[array] = fox[array].clone();
        }

        // Two strides, so that during the second every Fox has begun.
        let run =
            items(&fox["animations"]).iter().find(|it| it["name"] == "Run").context("no Run")?;
        let times = floats(&run["samplers"][0]["input"], 1);
        let seconds = *times.last().context("no keys")?;
        let outputs = Vec::from_iter(items(&run["channels"]).iter().map(|channel| {
            let width = if channel["target"]["path"] == "rotation" { 4 } else { 3 };
            let stride = floats(&run["samplers"][index(&channel["sampler"])]["output"], width);
            let output =
                level.accessor(&[&stride, &stride[width..]].concat(), &format!("VEC{width}"), 5126);
            level.json["accessors"][output]["count"] = json!(2 * times.len() - 1);
            output
        }));
        let places = Vec::from_iter((0..side * side).map(|at| {
            let [row, column] =
                [at % side, at / side].map(|it| it as f64 - (side - 1) as f64 / 2.0);
            ([row * 100.0, 0.0, column * 170.0], at as f32 * 0.137 % seconds)
        }));
        let (mut channels, mut samplers) = (Vec::new(), Vec::new());
        for &(position, delay) in &places {
            let first = add_fox(&mut level, &fox, position);
            let both = times.iter().copied().chain(times[1..].iter().map(|time| time + seconds));
            let input =
                level.accessor(&Vec::from_iter(both.map(|time| time + delay)), "SCALAR", 5126);
            for (channel, output) in items(&run["channels"]).iter().zip(&outputs) {
                let (node, path) =
                    (first + index(&channel["target"]["node"]), &channel["target"]["path"]);
                channels.push(
                    json!({"sampler": samplers.len(), "target": {"node": node, "path": path}}),
                );
                samplers.push(json!({"input": input, "output": output}));
            }
        }
        level
            .push("animations", json!({"name": "Run", "channels": channels, "samplers": samplers}));
        Ok(Self { glb: level.glb(), places, seconds })
    }

    /// For `world/render`.
    pub fn params(&self, case: Case, frame: usize) -> Value {
        json!({
            "eye": EYE, "target": TARGET, "fov": FOV_DEGREES,
            "animation": "Run", "time": self.seconds + frame as f32 / 30.0 % self.seconds,
            "unlit": !case.lit, "antialias": case.antialias,
            "passes": [{"outline": OUTLINE, "units": "world", "enabled": case.outlined}],
        })
    }
}

/// Returns the index of its first node.
fn add_fox(level: &mut Builder, fox: &Value, position: [f64; 3]) -> usize {
    let first = items(&level.json["nodes"]).len();
    let moved = |links: &Value| Vec::from_iter(items(links).iter().map(|link| first + index(link)));
    let own = &fox["skins"][0];
    let skin =
        json!({"joints": moved(&own["joints"]), "inverseBindMatrices": own["inverseBindMatrices"]});
    let skin = level.push("skins", skin);
    for mut node in items(&fox["nodes"]).iter().cloned() {
        node.get_mut("children").into_iter().for_each(|links| *links = json!(moved(links)));
        node.get_mut("skin").into_iter().for_each(|link| *link = json!(skin));
        level.node(node);
    }
    level.node(json!({"translation": position, "children": moved(&fox["scenes"][0]["nodes"])}));
    first
}

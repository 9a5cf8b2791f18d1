//! The channels of an animation that drive nodes.

use serde_json::Value;

use super::{Floats, each, index, label};
use crate::{
    gltf::Document,
    look::{ChannelLook, Driven, Interpolation, Warnings},
};

pub fn read(document: &Document, at: u32, warnings: &mut Warnings) -> Vec<ChannelLook> {
    let (json, reader) = (document.value("animations", Some(at)), document.store.reader());
    let channels = each(&json["channels"]).filter_map(|channel| {
        let (node, driven) = target(&channel["target"])?;
        let sampler = &json["samplers"][index(&channel["sampler"])? as usize];
        let [times, values] = ["input", "output"].map(|key| {
            let floats = Floats::read(&reader, &sampler[key]).map_err(|fault| {
                let animation = label("animation", &json, at);
                warnings.push(format!("a channel of {animation} is left out: {}", fault.reason()));
            });
            floats.ok().map(|floats| floats.cast().to_vec())
        });
        let interpolation = match sampler["interpolation"].as_str() {
            Some("STEP") => Interpolation::Step,
            Some("CUBICSPLINE") => Interpolation::Cubic,
            _ => Interpolation::Linear,
        };
        Some(ChannelLook {
            object: document.object(node)?,
            driven,
            interpolation,
            times: times?,
            values: values?,
        })
    });
    channels.collect()
}

fn target(target: &Value) -> Option<(u32, Driven)> {
    let (node, path) = match target["extensions"]["KHR_animation_pointer"]["pointer"].as_str() {
        Some(pointer) => {
            let (node, path) = pointer.strip_prefix("/nodes/")?.split_once('/')?;
            (node.parse().ok()?, path)
        }
        None => (index(&target["node"])?, target["path"].as_str()?),
    };
    let driven = match path {
        "translation" => Driven::Translation,
        "rotation" => Driven::Rotation,
        "scale" => Driven::Scale,
        "weights" => Driven::Weights,
        _ => return None,
    };
    Some((node, driven))
}

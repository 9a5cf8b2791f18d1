//! Takes dead elements and our records out of a document's JSON.

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde_json::json;

use super::{
    animation::{self, close_up, remove_elements},
    items::Items,
};
use crate::{
    gltf::{
        Document, Facts, RECORD_KEY,
        links::{self, ARRAYS},
        store::Store,
    },
    json::Json,
};

/// One transparent pixel.
const BLANK_IMAGE: &str = "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAAC0lEQVR42mNgAAIAAAUAAen63NgAAAAASUVORK5CYII=";

pub fn strip_records(root: &mut Json<'_>) {
    let strip = |owner: &mut Json<'_>| {
        if owner.is_object() && owner.find(&["extras", RECORD_KEY]).is_some() {
            owner.member("extras").remove(RECORD_KEY);
            owner.prune("extras");
        }
    };
    strip(root);
    root.visit(&mut |key, value| {
        // Text that cannot spell the key needs no parsing.
        let text = value.text();
        let may_hold = key != "extras"
            && (text.is_empty() || text.contains(RECORD_KEY) || text.contains("\\u"));
        if may_hold {
            strip(value);
        }
        may_hold
    });
}

/// Takes dead nodes off the lists that they hang in, and out of animations.
pub fn unlink(root: &mut Json<'_>, dead: &Items) {
    let has_nodes = dead.of("nodes").next().is_some();
    let is_dead =
        |link: &Json<'_>| link.as_index().is_some_and(|node| dead.contains(&("nodes", node)));
    for (array, key) in
        [("scenes", "nodes"), ("nodes", "children")].into_iter().filter(|_| has_nodes)
    {
        for owner in root.each(array) {
            if owner.each(key).any(|link| is_dead(link)) {
                owner.member(key).retain(|entry| !is_dead(&entry.value));
                owner.prune(key);
            }
        }
    }
    for json in root.each("animations") {
        animation::prune(json, dead);
    }
}

/// Removes the elements, and corrects every index.
pub fn renumber(root: &mut Json<'_>, dead: &Items, document: &Document) {
    let removed = ARRAYS.into_iter().map(|array| (array, Vec::from_iter(dead.of(array))));
    let removed = BTreeMap::from_iter(removed.filter(|(_, indices)| !indices.is_empty()));
    for array in ARRAYS {
        let Some(owner) = links::owner_of(root, array) else { continue };
        if let Some(indices) = removed.get(array) {
            remove_elements(owner.member(array), indices);
            owner.prune(array);
        }
        // Most nodes refer to nothing but nodes and a mesh.
        let takes_all =
            array != "nodes" || removed.contains_key("nodes") || removed.contains_key("meshes");
        let entries =
            owner.get(array).map_or(&mut [][..], Json::entries).par_iter_mut().enumerate();
        entries
            .filter(|&(at, _)| takes_all || document.facts[at].contains(Facts::HAS_MORE))
            .for_each(|(_, entry)| {
                // One that keeps its links stays as text, so that they are never all parsed together.
                let (mut json, mut is_changed) = (entry.value.clone(), false);
                links::for_each(array, &mut json, |array, link| {
                    is_changed |= close_up(link, removed.get(array).map_or(&[], Vec::as_slice));
                });
                if is_changed {
                    entry.value = json;
                }
            });
    }
}

/// Puts the least that is valid in each element's place.
pub fn empty_slots(root: &mut Json<'_>, dead: &Items, store: &Store) {
    let zeros = |shape, limit| json!({"componentType": 5126, "count": 1, "type": shape, "min": limit, "max": limit});
    let (point, instant) = (zeros("VEC3", &[0, 0, 0][..]), zeros("SCALAR", &[0]));
    // The validator lets an accessor serve in only one role.
    let mut accessors = BTreeMap::new();
    let mut accessor = |root: &mut Json<'_>, role, value| {
        *accessors.entry(role).or_insert_with(|| root.member("accessors").push(Json::from(value)))
    };
    let joint = dead.of("nodes").next().unwrap_or(0);
    for (array, index) in dead.iter() {
        let least = match array {
            "accessors" => point.clone(),
            "animations" => json!({
                "channels": [{"sampler": 0, "target": {"path": "translation"}}],
                "samplers": [{"input": accessor(root, "input", &instant), "output": accessor(root, "output", &point)}],
            }),
            "bufferViews" => {
                json!({"buffer": store.views[index as usize].source().buffer.0, "byteLength": 1})
            }
            "cameras" => json!({"type": "perspective", "perspective": {"yfov": 1, "znear": 1}}),
            "images" => json!({"uri": BLANK_IMAGE}),
            "lights" => json!({"type": "point", "intensity": 0}),
            "meshes" => {
                json!({"primitives": [{"mode": 0, "attributes": {"POSITION": accessor(root, "vertex", &point)}}]})
            }
            "skins" => json!({"joints": [joint]}),
            _ => json!({}),
        };
        if let Some(slot) =
            links::owner_of(root, array).and_then(|owner| owner.get(array)?.at(index as usize))
        {
            *slot = Json::from(&least);
        }
    }
}

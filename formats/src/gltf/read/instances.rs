//! EXT_mesh_gpu_instancing.

use std::{collections::BTreeMap, sync::Arc};

use bytemuck::Pod;
use glam::Vec3;
use levelwright_world::{Instances, Shared};

use super::decode_once;
use crate::gltf::{
    Instancing, ROTATION, SCALE, TRANSLATION,
    extension::{self, INSTANCING},
    fault::{Result, malformed},
    schema::{Int, Root},
    store::Reader,
};

fn place(node: u32) -> String {
    format!("/nodes/{node}/extensions/{INSTANCING}/attributes")
}

/// The attributes of every instanced node.
pub fn find(root: &Root<'_>, reader: &Reader<'_>) -> Result<BTreeMap<u32, Instancing>> {
    let mut found = BTreeMap::new();
    for (index, node) in (0..).zip(&root.nodes).filter(|(_, node)| node.rare().extensions.is_some())
    {
        let mut extensions = extension::json_of(node.rare().extensions);
        let Some(entries) = extensions.find(&[INSTANCING, "attributes"]) else { continue };
        let mut attributes = BTreeMap::new();
        for entry in entries.entries() {
            let accessor = entry.value.as_index().map_or(Int::INVALID, |at| Int(at as usize));
            let accessor = accessor.below(reader.store.accessors.len(), place(index))?;
            attributes.insert(entry.key().into_owned(), accessor);
        }
        if !attributes.is_empty() {
            found.insert(index, Instancing::new(attributes, reader.store));
        }
    }
    Ok(found)
}

/// The instances of each node in `nodes`, in order.
pub fn read(nodes: &BTreeMap<u32, Instancing>, reader: &Reader<'_>) -> Vec<Result<Arc<Instances>>> {
    let accessors =
        |name| nodes.values().filter_map(move |node| node.attributes.get(name).copied());
    let vectors = accessors(TRANSLATION).chain(accessors(SCALE)).collect();
    let vectors = decode_once(vectors, |accessor| reader.floats::<Vec3>(accessor));
    let turns = decode_once(accessors(ROTATION).collect(), |accessor| reader.floats(accessor));
    let instances = nodes.iter().map(|(&node, Instancing { attributes, .. })| {
        let translations = decoded(&vectors, attributes.get(TRANSLATION))?;
        let rotations = decoded(&turns, attributes.get(ROTATION))?;
        let scales = decoded(&vectors, attributes.get(SCALE))?;
        let lengths =
            [translations.map(|t| t.len()), rotations.map(|r| r.len()), scales.map(|s| s.len())];
        let count = match (lengths.into_iter().flatten().next(), attributes.values().next()) {
            (None, Some(&custom)) => reader.packed(custom).and(reader.layout(custom))?.1,
            (count, _) => count.unwrap_or(0),
        };
        if lengths.into_iter().flatten().any(|length| length != count) {
            return Err(malformed(place(node), "the attributes differ in count"));
        }
        // Shared accessors are not copied, but every instance costs its reader time.
        reader.charge(count, size_of::<Vec3>())?;
        Ok(Arc::new(Instances::new(count as u32, translations, rotations, scales)))
    });
    instances.collect()
}

fn decoded<'a, T: Pod>(
    arrays: &'a BTreeMap<usize, Result<Shared<T>>>,
    accessor: Option<&usize>,
) -> Result<Option<&'a Shared<T>>> {
    accessor.map(|accessor| arrays[accessor].as_ref().map_err(Clone::clone)).transpose()
}

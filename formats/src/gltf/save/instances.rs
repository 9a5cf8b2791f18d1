//! Writes a node's EXT_mesh_gpu_instancing.

use bytemuck::Pod;
use levelwright_world::{Column, Instances};

use super::{Draft, binary::vectors};
use crate::{
    Refusal,
    gltf::{
        ROTATION, SCALE, TRANSLATION, element::Element, extension::INSTANCING, origin::Origin,
        resource::Kind,
    },
    json::Json,
};

impl<'a> Draft<'a> {
    /// Writes the values of `new` in `slots`. A node that is not `native`, being a copy or from
    /// another file, needs accessors of its own even where no value changed.
    pub(super) fn patch_instances(
        &mut self,
        node: &mut Json<'a>,
        origin: Option<Origin<'a>>,
        new: &Instances,
        slots: &[u32],
        native: bool,
    ) -> Result<(), Refusal> {
        let none = Instances::new(0, None, None, None);
        let old = origin.and_then(|origin| origin.as_read.instances.as_deref()).unwrap_or(&none);
        let source = origin.map_or(self.document, |origin| origin.document);
        let stored =
            origin.and_then(|origin| Some(&source.instancing.get(&origin.node)?.attributes));
        let stored_at = |name: &str| stored?.get(name).copied();
        let rewrites_all = !native || !slots.iter().copied().eq(0..old.slots());
        if let Some(origin) = origin.filter(|_| rewrites_all) {
            origin.check_instances_divisible()?;
        }
        if slots.is_empty() {
            // Accessors cannot be empty, and without the extension the mesh would be drawn once.
            node.member("extensions").remove(INSTANCING);
            node.prune("extensions");
            ["mesh", "weights"].iter().for_each(|key| node.remove(key));
            return Ok(());
        }
        // Zeros will do for a new instance's custom attributes, but not for its transform.
        let has_grown = slots.last().is_some_and(|&last| last >= old.slots());
        let must =
            |name| has_grown && stored.map_or(name == TRANSLATION, |all| all.contains_key(name));
        let mut arrays: Vec<_> = [
            changed(TRANSLATION, old.translations(), new.translations(), slots, must),
            changed(ROTATION, old.rotations(), new.rotations(), slots, must),
            changed(SCALE, old.scales(), new.scales(), slots, must),
        ]
        .into_iter()
        .flatten()
        .collect();
        if let Some(origin) = origin.filter(|_| !arrays.is_empty()) {
            origin.check_instances_movable()?;
        }
        let changed = Vec::from_iter(arrays.iter().map(|&(name, ..)| name));
        for (name, &accessor) in stored.into_iter().flatten().filter(|_| rewrites_all) {
            if !changed.contains(&name.as_str()) {
                let (element, bytes) = self.reader(source).packed(accessor)?;
                let zeros = vec![0; element.size()];
                let kept = slots
                    .iter()
                    .map(|&slot| bytes.chunks(element.size()).nth(slot as usize).unwrap_or(&zeros));
                arrays.push((name, element, Vec::from_iter(kept).concat()));
            }
        }
        for (name, element, bytes) in arrays {
            let accessor = match stored_at(name) {
                Some(index) if native && self.overwrite(index, element, &bytes) => continue,
                Some(index) => source.resource(Kind::Attribute, index as u32)?.without_layout(),
                None => vectors(element.rows),
            };
            let index = self.push_accessor(accessor, element, &bytes, None);
            node.member("extensions").member(INSTANCING).member("attributes").set(name, index);
        }
        if stored.is_none() {
            self.declare(INSTANCING, source);
        }
        Ok(())
    }
}

/// The attribute's new values as floats, if any of those in the ascending `slots` changed or it
/// `must` be written.
fn changed<'a, T: Pod + PartialEq>(
    name: &'a str,
    old: &Column<T>,
    new: &Column<T>,
    slots: &[u32],
    must: impl Fn(&'a str) -> bool,
) -> Option<(&'a str, Element, Vec<u8>)> {
    if !must(name) {
        new.differences(old).find(|slot| slots.binary_search(slot).is_ok())?;
    }
    let mut bytes = Vec::with_capacity(slots.len() * size_of::<T>());
    slots.iter().for_each(|&slot| bytes.extend_from_slice(bytemuck::bytes_of(&new.get(slot))));
    Some((name, Element::floats(size_of::<T>() / size_of::<f32>()), bytes))
}

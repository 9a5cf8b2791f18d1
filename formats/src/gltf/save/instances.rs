//! Writes a node's EXT_mesh_gpu_instancing.

use bytemuck::Pod;
use levelwright_world::{Column, Instances};

use super::Draft;
use crate::{
    Refusal,
    gltf::{
        ROTATION, SCALE, TRANSLATION, element::Element, extension::INSTANCING, refusal::Origin,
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
        origin: Origin<'a>,
        new: &Instances,
        slots: &[u32],
        native: bool,
    ) -> Result<(), Refusal> {
        let source = origin.document;
        let (Some(old), Some(instancing)) =
            (&origin.as_read.instances, source.instancing.get(&origin.node))
        else {
            return Err(Refusal::NotACopy);
        };
        let rewrites_all = !native || slots.len() != old.slots() as usize;
        if rewrites_all {
            origin.check_instances_divisible()?;
        }
        if slots.is_empty() {
            // Accessors cannot be empty, and without the extension the mesh would be drawn once.
            node.member("extensions").remove(INSTANCING);
            node.prune("extensions");
            ["mesh", "weights"].iter().for_each(|key| node.remove(key));
            return Ok(());
        }
        let mut arrays: Vec<_> = [
            changed(TRANSLATION, old.translations(), new.translations(), slots),
            changed(ROTATION, old.rotations(), new.rotations(), slots),
            changed(SCALE, old.scales(), new.scales(), slots),
        ]
        .into_iter()
        .flatten()
        .collect();
        if !arrays.is_empty() {
            origin.check_instances_movable()?;
        }
        let changed = Vec::from_iter(arrays.iter().map(|&(name, ..)| name));
        for (name, &accessor) in instancing.attributes.iter().filter(|_| rewrites_all) {
            if !changed.contains(&name.as_str()) {
                let (element, bytes) = self.reader(source).packed(accessor)?;
                let kept = slots
                    .iter()
                    .map(|&slot| &bytes[slot as usize * element.size()..][..element.size()]);
                arrays.push((name, element, Vec::from_iter(kept).concat()));
            }
        }
        for (name, element, bytes) in arrays {
            let mut accessor = match instancing.attributes.get(name) {
                Some(&index) if native && self.overwrite(index, element, &bytes) => continue,
                Some(&index) => source.resource(Kind::Attribute, index as u32)?.without_layout(),
                None => {
                    let mut accessor = Json::object();
                    accessor.set("type", Json::string(&format!("VEC{}", element.rows)));
                    accessor
                }
            };
            self.attach(&mut accessor, element, &bytes, None);
            let index = self.json.member("accessors").push(accessor);
            node.member("extensions").member(INSTANCING).member("attributes").set(name, index);
        }
        Ok(())
    }
}

/// The attribute's new values as floats, if any of those in the ascending `slots` changed.
fn changed<'a, T: Pod + PartialEq>(
    name: &'a str,
    old: &Column<T>,
    new: &Column<T>,
    slots: &[u32],
) -> Option<(&'a str, Element, Vec<u8>)> {
    new.differences(old).find(|slot| slots.binary_search(slot).is_ok())?;
    let mut bytes = Vec::with_capacity(slots.len() * size_of::<T>());
    slots.iter().for_each(|&slot| bytes.extend_from_slice(bytemuck::bytes_of(&new.get(slot))));
    Some((name, Element::floats(size_of::<T>() / size_of::<f32>()), bytes))
}

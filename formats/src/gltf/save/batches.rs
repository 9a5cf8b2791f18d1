//! Writes the nodes of batches, and their instances.

use levelwright_world::{Instance, ObjectId};
use rayon::prelude::*;

use super::{Draft, Failure, lists::Lists, nodes::Opened, packing::Fate, record};
use crate::{
    WriteError,
    gltf::{
        Instancing, ROTATION, SCALE, TRANSLATION,
        batch::{BATCH_KEY, BATCH_VERSION},
        element::Element,
        extension::INSTANCING,
    },
    json::Json,
};

const LISTS: [&str; 2] = ["extensionsUsed", "extensionsRequired"];

/// New instance data, which shares one view.
#[derive(Default)]
struct Fresh {
    bytes: Vec<u8>,
    /// The offset, count and rows of each accessor.
    accessors: Vec<[usize; 3]>,
    /// The index that the first will have.
    first: usize,
}

impl<'a> Draft<'a> {
    pub(super) fn patch_batches(
        &mut self,
        lists: &Lists<'_, 'a>,
        opened: &mut Opened<'a>,
    ) -> Result<(), WriteError> {
        let (changes, level) = (self.changes, Some(self.document.level));
        let own = changes.batches.iter().map(|&(id, _)| id);
        let own =
            Vec::from_iter(own.filter(|&id| {
                changes.home(id) == level && changes.packing().fate(id) == Fate::Loose
            }));
        let rosters = own.par_iter().map(|id| {
            changes
                .packing()
                .batches
                .get(id)
                .map_or_else(Json::object, |packed| self.roster(packed, lists, opened))
        });
        let rosters: Vec<_> = rosters.collect();
        // Before any index is promised, since a mesh may bring accessors of its own.
        for packed in own.iter().filter_map(|id| changes.packing().batches.get(id)) {
            self.mesh_index(packed.mesh).map_err(|failure| self.blame("a batch", failure))?;
        }
        let mut fresh = Fresh::default();
        if !own.is_empty() {
            fresh.first = self.json.member("accessors").entries().len();
            let instances =
                changes.packing().batches.values().map(|packed| packed.batch.instances.len());
            fresh.bytes.reserve(instances.sum::<usize>() * size_of::<Instance>());
        }
        for (&id, roster) in own.iter().zip(rosters) {
            let node = self.open(opened, id);
            let name = changes.world.object(id).map_or("", |object| &object.name);
            self.patch_batch(node, id, &mut fresh).map_err(|failure| self.blame(name, failure))?;
            record::edit(node, |record| {
                record.set("version", BATCH_VERSION);
                record.set(BATCH_KEY, roster);
            });
        }
        if !fresh.accessors.is_empty() {
            let view = self.push_view(&fresh.bytes, Json::object());
            let accessors = self.json.member("accessors");
            for [offset, count, rows] in fresh.accessors {
                let text = format!(
                    r#"{{"bufferView":{view},"byteOffset":{offset},"componentType":5126,"count":{count},"type":"VEC{rows}"}}"#
                );
                accessors.push(Json::Text(text.into()));
            }
            // A reader that ignored the extension would show one mesh for each batch, and say nothing.
            LISTS.iter().for_each(|list| self.list_extension(list, INSTANCING));
        }
        Ok(())
    }

    fn patch_batch(
        &mut self,
        node: &mut Json<'a>,
        id: ObjectId,
        fresh: &mut Fresh,
    ) -> Result<(), Failure> {
        let (changes, document) = (self.changes, self.document);
        let Some(packed) = changes.packing().batches.get(&id) else { return Ok(()) };
        let mesh = self.mesh_index(packed.mesh)?;
        if node.get("mesh").and_then(|own| own.as_index()) != Some(mesh) {
            node.set("mesh", mesh);
        }
        let stored = document.instancing.get(&id.0.wrapping_sub(document.first));
        let as_read = changes.set.snapshot.object(id).and_then(|object| object.batch.as_ref());
        let first = changes.world.object(packed.batch.members[0]).filter(|_| as_read.is_none());
        if let Some(mut traits) =
            first.and_then(|first| changes.set.origin(packed.batch.members[0], first)?.traits())
        {
            for owner in traits.entries() {
                let own = node.member(&owner.key());
                owner
                    .value
                    .entries()
                    .iter()
                    .for_each(|entry| own.set(&entry.key(), entry.value.clone()));
            }
        }
        let attributes = node.member("extensions").member(INSTANCING).member("attributes");
        if stored.is_none() {
            *attributes = Json::object();
        }
        let now =
            (&packed.batch.instances[..], as_read.map(|as_read| &as_read.instances[..]), stored);
        self.patch_attribute(
            attributes,
            TRANSLATION,
            |instance| instance.translation.to_array(),
            now,
            fresh,
        );
        self.patch_attribute(attributes, ROTATION, |instance| instance.rotation, now, fresh);
        self.patch_attribute(attributes, SCALE, |instance| instance.scale.to_array(), now, fresh);
        Ok(())
    }

    /// `as_read` are the instances that are `stored`.
    fn patch_attribute<const N: usize>(
        &mut self,
        attributes: &mut Json<'a>,
        name: &str,
        part: impl Fn(&Instance) -> [f32; N] + Copy,
        (instances, as_read, stored): (&[Instance], Option<&[Instance]>, Option<&Instancing>),
        fresh: &mut Fresh,
    ) {
        let (values, usual) = (instances.iter().map(part), part(&Instance::IDENTITY));
        let accessor = stored.and_then(|stored| stored.attributes.get(name).copied());
        let is_as_stored = match accessor {
            Some(_) => as_read.is_some_and(|as_read| values.clone().eq(as_read.iter().map(part))),
            None => name != TRANSLATION && values.clone().all(|value| value == usual),
        };
        if is_as_stored {
            return;
        }
        let offset = fresh.bytes.len();
        values.for_each(|value| fresh.bytes.extend_from_slice(bytemuck::cast_slice(&value)));
        if accessor.is_some_and(|at| self.overwrite(at, Element::floats(N), &fresh.bytes[offset..]))
        {
            return fresh.bytes.truncate(offset);
        }
        self.orphans.extend(accessor.map(|at| ("accessors", at as u32)));
        attributes.set(name, fresh.first + fresh.accessors.len());
        fresh.accessors.push([offset, instances.len(), N]);
    }

    /// Notes the data that only merged copies and undone batches used, and unlists the extension with
    /// its last use.
    pub(super) fn note_orphans(&mut self) {
        let (changes, document) = (self.changes, self.document);
        let spare = changes
            .packing()
            .spare_meshes
            .iter()
            .filter_map(|&mesh| changes.set.source_of_mesh(mesh));
        let spare = spare.filter(|(own, source)| own.level == document.level && !source.is_copy);
        self.orphans.extend(spare.map(|(_, source)| ("meshes", source.index)));

        let is_instanced = |id: ObjectId| {
            let instances = changes.world.object(id).and_then(|object| object.instances.as_ref());
            changes.home(id) == Some(document.level)
                && (changes.packing().batches.contains_key(&id)
                    || instances.is_some_and(|instances| instances.count() > 0)
                    || changes.world.object(id).is_some_and(|object| object.unread.is_some()))
        };
        let (mut is_any_undone, mut is_any_left) = (false, false);
        for (&node, instancing) in &document.instancing {
            let id = ObjectId(document.first + node);
            let is_expanded = changes.of(document.level).joined.contains_key(&Some(id));
            if is_instanced(id) {
                is_any_left = true;
            } else if is_expanded || document.batches.binary_search(&node).is_ok() {
                is_any_undone = true;
                self.orphans
                    .extend(instancing.attributes.values().map(|&at| ("accessors", at as u32)));
            }
        }
        if is_any_undone
            && !is_any_left
            && !changes.of(document.level).arrived.iter().any(|&(id, _)| is_instanced(id))
        {
            for list in LISTS {
                self.json
                    .member(list)
                    .retain(|entry| entry.value.as_str().is_none_or(|name| name != INSTANCING));
                self.json.prune(list);
            }
        }
    }
}

//! Writes the nodes of batches, and their instances.

use levelwright_world::{Instance, ObjectId};
use rayon::prelude::*;

use super::{Draft, Failure, lists::Lists, nodes::Opened, packing::Fate, record};
use crate::{
    WriteError,
    gltf::{
        ROTATION, SCALE, TRANSLATION,
        batch::{BATCH_KEY, BATCH_VERSION},
        element::Element,
        extension::INSTANCING,
    },
    json::Json,
};

/// Batches that are written together.
const WAVE: usize = 512;
const LISTS: [&str; 2] = ["extensionsUsed", "extensionsRequired"];

/// One of the three parts of an instance.
#[derive(Clone, Copy)]
enum Part {
    Translation,
    Rotation,
    Scale,
}

impl Part {
    const ALL: [(Self, &str); 3] =
        [(Self::Translation, TRANSLATION), (Self::Rotation, ROTATION), (Self::Scale, SCALE)];

    #[inline]
    fn of(self, instance: &Instance) -> &[f32] {
        match self {
            Self::Translation => instance.translation.as_ref(),
            Self::Rotation => &instance.rotation,
            Self::Scale => instance.scale.as_ref(),
        }
    }

    fn rows(self) -> usize {
        self.of(&Instance::IDENTITY).len()
    }

    fn append(self, instances: &[Instance], bytes: &mut Vec<u8>) {
        // Sizes that are known here turn each copy into a move.
        match self {
            Self::Translation => instances
                .iter()
                .for_each(|own| bytes.extend_from_slice(bytemuck::bytes_of(&own.translation))),
            Self::Rotation => instances
                .iter()
                .for_each(|own| bytes.extend_from_slice(bytemuck::bytes_of(&own.rotation))),
            Self::Scale => instances
                .iter()
                .for_each(|own| bytes.extend_from_slice(bytemuck::bytes_of(&own.scale))),
        }
    }
}

/// The accessors to add, which share one view.
#[derive(Default)]
struct Fresh<'a> {
    accessors: Vec<(Part, &'a [Instance])>,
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
        // Before any index is promised, since a mesh may bring accessors of its own.
        for packed in own.iter().filter_map(|id| changes.packing().batches.get(id)) {
            self.mesh_index(packed.mesh).map_err(|failure| self.blame("a batch", failure))?;
        }
        let (mut fresh, is_compact) = (Fresh::default(), self.document.is_compact());
        if !own.is_empty() {
            self.document.open_arrays(&mut self.json, &["accessors", "bufferViews"]);
            fresh.first = self.json.member("accessors").entries().len();
        }
        for wave in own.chunks(WAVE) {
            let rosters = wave.par_iter().map(|id| {
                let packed = changes.packing().batches.get(id);
                let roster =
                    packed.map_or_else(Json::object, |packed| self.roster(packed, lists, opened));
                if is_compact { roster.closed() } else { roster }
            });
            let mut nodes = Vec::with_capacity(wave.len());
            for (&id, roster) in wave.iter().zip(rosters.collect::<Vec<_>>()) {
                let mut node = self.open(opened, id).take();
                let name = changes.world.object(id).map_or("", |object| &object.name);
                self.patch_batch(&mut node, id, &mut fresh)
                    .map_err(|failure| self.blame(name, failure))?;
                record::edit(&mut node, |record| {
                    record.set("version", BATCH_VERSION);
                    record.set(BATCH_KEY, roster);
                });
                nodes.push((id, node));
            }
            // As text, a node takes a tenth of the room. One that holds others has its list yet to get.
            let is_done = |id| {
                is_compact && !lists.may_differ(id) && changes.set.snapshot.object(id).is_none()
            };
            let nodes = nodes
                .into_par_iter()
                .map(|(id, node)| (id, if is_done(id) { node.closed() } else { node }));
            opened.extend(nodes.collect::<Vec<_>>());
        }
        if !fresh.accessors.is_empty() {
            self.push_instances(&fresh.accessors);
            // A reader that ignored the extension would show one mesh for each batch, and say nothing.
            LISTS.iter().for_each(|list| self.list_extension(list, INSTANCING));
        }
        Ok(())
    }

    fn push_instances(&mut self, accessors: &[(Part, &[Instance])]) {
        let size = |&(part, instances): &(Part, &[Instance])| {
            instances.len() * part.rows() * size_of::<f32>()
        };
        let view = self.write_view(Json::object(), |buffer| {
            buffer.reserve(accessors.iter().map(size).sum());
            accessors.iter().for_each(|(part, instances)| part.append(instances, buffer));
        });
        let (all, mut offset) = (self.json.member("accessors"), 0);
        for accessor in accessors {
            let (count, rows) = (accessor.1.len(), accessor.0.rows());
            let text = format!(
                r#"{{"bufferView":{view},"byteOffset":{offset},"componentType":5126,"count":{count},"type":"VEC{rows}"}}"#
            );
            all.push(Json::Text(text.into()));
            offset += size(accessor);
        }
    }

    fn patch_batch(
        &mut self,
        node: &mut Json<'a>,
        id: ObjectId,
        fresh: &mut Fresh<'a>,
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
        let instances = &packed.batch.instances[..];
        for (part, name) in Part::ALL {
            let values = instances.iter().map(|instance| part.of(instance));
            let accessor = stored.and_then(|stored| stored.attributes.get(name).copied());
            let is_as_stored = match (accessor, as_read) {
                (Some(_), Some(as_read)) => {
                    values.eq(as_read.instances.iter().map(|own| part.of(own)))
                }
                _ => {
                    name != TRANSLATION
                        && values.into_iter().all(|value| value == part.of(&Instance::IDENTITY))
                }
            };
            let mut overwrite = |accessor| {
                let mut bytes = Vec::new();
                part.append(instances, &mut bytes);
                self.overwrite(accessor, Element::floats(part.rows()), &bytes)
            };
            if !is_as_stored && !accessor.is_some_and(&mut overwrite) {
                self.orphans.extend(accessor.map(|at| ("accessors", at as u32)));
                attributes.set(name, fresh.first + fresh.accessors.len());
                fresh.accessors.push((part, instances));
            }
        }
        Ok(())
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

//! Writes nodes.

use std::borrow::Cow;

use hashbrown::HashMap;
use levelwright_world::{Flags, Object, ObjectId, Record, Transform};
use rayon::prelude::*;

use super::{
    Draft, Failure,
    lists::Lists,
    order::Order,
    packing::Fate,
    record::{self, Slots},
    transform,
};
use crate::{
    WriteError,
    gltf::{
        EDITOR_ONLY_TAG,
        extension::VISIBILITY,
        links,
        refusal::{check_record, check_transform},
    },
    json::Json,
};

/// The nodes that may differ from what was read, each as if no batch had it.
pub type Opened<'a> = HashMap<ObjectId, Json<'a>>;

impl<'a> Draft<'a> {
    pub(super) fn patch_nodes(&mut self) -> Result<(), WriteError> {
        let (set, document) = (self.changes.set, self.document);
        let (changes, mut opened) = (self.changes.of(document.level), Opened::new());
        for &(id, object) in &changes.edited {
            let node = self.open(&mut opened, id);
            self.patch_node(node, id, object)
                .map_err(|failure| self.blame(&object.name, failure))?;
        }
        self.patch_lods(&mut opened);
        for &(id, object) in &changes.arrived {
            let node =
                self.new_node(id, object).map_err(|failure| self.blame(&object.name, failure))?;
            opened.insert(id, node);
        }
        for &(id, object) in &changes.gone {
            let verdict = set.origin(id, object).map_or(Ok(()), |origin| origin.check_removable());
            verdict.map_err(|refusal| self.blame(&object.name, refusal.into()))?;
        }
        let order = Order::new(self.changes, document);
        let lists = Lists::new(self.changes, document, &order);
        self.patch_batches(&lists, &mut opened)?;
        self.note_orphans();
        self.write_nodes(&lists, opened)?;
        lists.patch_scenes(&mut self.json);
        for array in ["skins", "animations"].into_iter().filter(|_| order.is_renumbered) {
            for json in self.json.each(array) {
                links::for_each(array, json, |target, link| {
                    let old = link
                        .as_index()
                        .filter(|&old| target == "nodes" && (old as usize) < document.listed());
                    if let Some(new) =
                        old.and_then(|old| order.index_of(ObjectId(document.first + old)))
                    {
                        *link = new.into();
                    }
                });
            }
        }
        Ok(())
    }

    pub(super) fn open<'o>(&self, opened: &'o mut Opened<'a>, id: ObjectId) -> &'o mut Json<'a> {
        opened.entry(id).or_insert_with(|| self.as_read(id))
    }

    fn as_read(&self, id: ObjectId) -> Json<'a> {
        let origin =
            self.changes.world.object(id).and_then(|object| self.changes.set.origin(id, object));
        origin.and_then(|origin| origin.json().ok()).unwrap_or_else(Json::object)
    }

    fn write_nodes(
        &mut self,
        lists: &Lists<'_, 'a>,
        mut opened: Opened<'a>,
    ) -> Result<(), WriteError> {
        let (changes, document) = (self.changes, self.document);
        let mut nodes = Vec::with_capacity(lists.order.nodes.len());
        for &id in &lists.order.nodes {
            let is_released = |&id: &ObjectId| {
                let member =
                    changes.set.source_of(id).and_then(|(document, node)| document.member(node));
                member.is_some() && changes.packing().fate(id) == Fate::Loose
            };
            let released = id.filter(is_released).and_then(|id| changes.world.object(id));
            let mesh = released.and_then(|object| {
                Some(
                    self.mesh_index(object.mesh?)
                        .map_err(|failure| self.blame(&object.name, failure)),
                )
            });
            nodes.push((id, id.and_then(|id| opened.remove(&id)), mesh.transpose()?));
        }
        let is_compact = document.is_compact();
        let nodes = nodes.into_par_iter().map(|(id, opened, mesh)| {
            // Emptied as well as unlinked, because some importers load nodes that are in no scene.
            let Some(id) = id else { return (None, Json::object()) };
            let index = Some(id.0.wrapping_sub(document.first) as usize)
                .filter(|&index| index < document.listed());
            let mut node = opened.unwrap_or_else(|| self.as_read(id));
            if let Some(mesh) = mesh {
                node.set("mesh", mesh);
            } else if changes.packing().fate(id) == Fate::Kept {
                node.remove("mesh");
            }
            if lists.may_differ(id) {
                lists.patch_children(&mut node, id);
            }
            let is_member = index.is_none() && mesh.is_some();
            let node = if is_member { node.without_layout() } else { node };
            (index, if is_member && is_compact { node.closed() } else { node })
        });
        let (nodes, text): (Vec<_>, _) = (nodes.collect(), document.container.text());
        // A slot keeps the space before it, whatever is in it.
        let slot = |at: usize, old: Option<usize>| {
            if lists.order.is_renumbered {
                old
            } else {
                Some(at).filter(|&at| at < document.listed())
            }
        };
        let nodes = nodes.into_iter().enumerate().map(|(at, (old, node))| (slot(at, old), node));
        let array = self.json.member("nodes");
        let span = |index: usize| document.nodes[index].whole.range();
        *array = Json::rearranged((array.source(), text), document.listed(), span, nodes);
        self.json.prune("nodes");
        Ok(())
    }

    /// Gives levels of detail the new transform of their node, unless they have a new one themselves.
    fn patch_lods(&self, opened: &mut Opened<'a>) {
        let (snapshot, first) = (&self.changes.set.snapshot, self.document.first);
        let transforms = |node: u32| {
            let [old, new] =
                [snapshot, self.changes.world].map(|world| world.object(ObjectId(first + node)));
            Some((old?.transform, new?.transform))
        };
        for (&owner, lods) in &self.document.lods {
            let is_here = self.changes.home(ObjectId(first + owner)).is_some();
            let Some((_, moved)) = transforms(owner).filter(|(old, new)| is_here && old != new)
            else {
                continue;
            };
            for &lod in lods {
                if let Some((old, _)) = transforms(lod).filter(|(old, new)| old == new) {
                    transform::patch(self.open(opened, ObjectId(first + lod)), &old, &moved);
                }
            }
        }
    }

    fn new_node(&mut self, id: ObjectId, object: &Object) -> Result<Json<'a>, Failure> {
        let (set, level) = (self.changes.set, self.document.level);
        let origin = set.origin(id, object);
        if origin.is_none_or(|origin| origin.is_copy) {
            set.check_added(self.changes.world, id, object, level)?;
        }
        let mut node = match origin {
            Some(origin) => origin.json()?.without_layout(),
            None => Json::named(&object.name),
        };
        if let Some(origin) = origin.filter(|origin| origin.is_copy) {
            node.remove("children");
            if object.mesh.is_some() {
                node.remove("camera");
            }
            if object.name != origin.as_read.name {
                node.set("name", Json::string(&object.name));
            }
        }
        let is_drawn = object.instances.as_ref().is_none_or(|instances| instances.count() > 0);
        if let Some(mesh) = object.mesh.filter(|_| origin.is_none() && is_drawn) {
            self.place_mesh(&mut node, mesh)?;
        }
        self.patch_node(&mut node, id, object)?;
        let old_flags = origin.map_or(Flags::empty(), |origin| origin.as_read.flags);
        self.patch_flags(&mut node, old_flags, object.flags);
        let source = origin.map_or(self.document, |origin| origin.document);
        if source.level != level {
            self.import_for(&mut node, source, object.mesh)?;
        }
        Ok(node)
    }

    fn patch_flags(&mut self, node: &mut Json<'a>, old: Flags, new: Flags) {
        if (old ^ new).contains(Flags::HIDDEN) {
            let visible = if new.contains(Flags::HIDDEN) { "false" } else { "true" };
            node.member("extensions").member(VISIBILITY).set("visible", Json::parsed(visible));
            self.declare(VISIBILITY, self.document);
        }
        if (new - old).contains(Flags::EDITOR_ONLY) {
            record::edit(node, |record| record.set("editorOnly", Json::parsed("true")));
        } else if (old - new).contains(Flags::EDITOR_ONLY) {
            let is_tag = |tag: &Json<'_>| tag.as_str().is_some_and(|tag| tag == EDITOR_ONLY_TAG);
            node.member("extras").retain(|entry| {
                if !matches!(&*entry.key(), "tag" | "tags") {
                    return true;
                }
                entry.value.retain(|tag| !is_tag(&tag.value));
                !is_tag(&entry.value)
            });
            record::edit(node, |record| record.remove("editorOnly"));
        }
    }

    fn patch_node(
        &mut self,
        node: &mut Json<'a>,
        id: ObjectId,
        new: &Object,
    ) -> Result<(), Failure> {
        let (set, level) = (self.changes.set, self.document.level);
        let origin = set.origin(id, new);
        let old = origin.map(|origin| origin.as_read);
        let native = origin.is_some_and(|origin| !origin.is_copy && origin.document.level == level);
        if !native || old.is_some_and(|old| old.place != new.place) {
            set.check_place(self.changes.world, &new.place)?;
            origin.map_or(Ok(()), |origin| origin.check_movable_to(level))?;
        }
        check_transform(origin, &new.transform)?;
        transform::patch(
            node,
            old.map_or(&Transform::IDENTITY, |old| &old.transform),
            &new.transform,
        );

        let stored = old.and_then(|old| old.instances.as_ref());
        let present =
            Vec::from_iter(new.instances.iter().flat_map(|instances| instances.present()));
        if let Some(instances) =
            new.instances.as_ref().filter(|&new| !native || stored != Some(new))
        {
            self.patch_instances(node, origin, instances, &present, native)?;
        }

        let none = Record::default();
        let old_record = old.and_then(|old| old.record.as_deref()).unwrap_or(&none);
        let mut record = Cow::Borrowed(new.record.as_deref().unwrap_or(&none));
        // Only the record can hold a class that the node itself does not give.
        if record.class.is_none() && new.class.as_ref() != old.and_then(|old| old.class.as_ref()) {
            record.to_mut().class = new.class.clone();
        }
        if *old_record != *record {
            check_record(&record)?;
            origin.map_or(Ok(()), |origin| origin.check_extras())?;
        }
        let slots = Slots { stored: stored.map_or(0, |stored| stored.slots()), present: &present };
        record::patch(node, old_record, &record, slots);
        Ok(())
    }
}

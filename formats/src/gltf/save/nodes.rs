//! Writes nodes and the lists that they hang in. No node ever changes its index.

use std::{borrow::Cow, collections::BTreeSet};

use levelwright_world::{Flags, Object, ObjectId, Place, Record, Transform};

use super::{
    Draft, Failure,
    record::{self, Slots},
    transform,
};
use crate::{
    WriteError,
    gltf::{
        Document, EDITOR_ONLY_TAG,
        extension::VISIBILITY,
        refusal::{check_record, check_transform},
    },
    json::Json,
};

impl<'a> Draft<'a> {
    pub(super) fn patch_nodes(&mut self) -> Result<(), WriteError> {
        let (set, document) = (self.changes.set, self.document);
        let changes = self.changes.of(document.level);
        let mut nodes = self.json.member("nodes").take();
        for &(id, object) in &changes.edited {
            let Some(node) = nodes.at((id.0 - document.first) as usize) else { continue };
            self.patch_node(node, id, object)
                .map_err(|failure| self.blame(&object.name, failure))?;
        }
        self.patch_lods(&mut nodes);
        for &(id, object) in &changes.arrived {
            let node =
                self.new_node(id, object).map_err(|failure| self.blame(&object.name, failure))?;
            nodes.push(node);
        }
        let left = changes.edited.iter().chain(&changes.gone);
        let left = left.filter_map(|&(id, _)| set.snapshot.object(id)?.parent());
        for parent in BTreeSet::from_iter(left.chain(changes.joined.keys().flatten().copied())) {
            let index = parent.0.wrapping_sub(document.first) as usize;
            if let Some(node) = nodes.at(index).filter(|_| index < document.facts.len()) {
                self.patch_children(node, parent, document);
            }
        }
        for &(id, object) in &changes.gone {
            let verdict = set.origin(id, object).map_or(Ok(()), |origin| origin.check_removable());
            verdict.map_err(|refusal| self.blame(&object.name, refusal.into()))?;
            // Emptied as well as unlinked, because some importers load nodes that are in no scene.
            if let Some(node) = nodes.at((id.0 - document.first) as usize) {
                *node = Json::object();
            }
        }
        self.json.set("nodes", nodes);
        self.patch_scenes();
        Ok(())
    }

    /// Gives levels of detail the new transform of their node, unless they have a new one themselves.
    fn patch_lods(&self, nodes: &mut Json<'a>) {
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
                let unmoved = transforms(lod).filter(|(old, new)| old == new);
                if let Some(((old, _), node)) = unmoved.zip(nodes.at(lod as usize)) {
                    transform::patch(node, &old, &moved);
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
        self.patch_children(&mut node, id, source);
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

    /// The index that an object of this level has in the output.
    fn index_of(&self, id: ObjectId) -> u32 {
        let arrived = &self.changes.of(self.document.level).arrived;
        match arrived.binary_search_by_key(&id, |&(id, _)| id) {
            Ok(at) => (self.document.facts.len() + at) as u32,
            Err(_) => id.0 - self.document.first,
        }
    }

    /// `node` is the text of `parent`, whose indices are still those of `source`.
    fn patch_children(&self, node: &mut Json<'a>, parent: ObjectId, source: &Document) {
        let joined = self.changes.of(self.document.level).joined.get(&Some(parent));
        let joined = joined.into_iter().flatten().map(|&(id, _)| id);
        let stays = |id| self.changes.place(id) == Some(&Place::Child(parent));
        self.patch_list(node, "children", source, stays, joined);
    }

    fn patch_scenes(&mut self) {
        let (changes, document) = (self.changes, self.document);
        let mut scenes = self.json.get("scenes").map(Json::take);
        for (index, scene) in (0..).zip(scenes.iter_mut().flat_map(Json::values)) {
            let shows = |place: &Place| {
                matches!(place, Place::Root { level, scenes }
                    if *level == document.level && scenes.contains(&index))
            };
            let was = |id| changes.set.snapshot.object(id).map(|object| &object.place);
            let stays = |id| match changes.place(id) {
                // A child that the scene lists as well.
                Some(Place::Child(_)) => {
                    let root = changes.world.lineage(id).last();
                    changes.place(id) == was(id) && root.is_some_and(|(_, root)| shows(&root.place))
                }
                place => place.is_some_and(shows),
            };
            let joined = changes.of(document.level).joined.get(&None).into_iter().flatten();
            let joined = joined.filter(|(_, object)| shows(&object.place)).map(|&(id, _)| id);
            self.patch_list(scene, "nodes", document, stays, joined);
        }
        if let Some(scenes) = scenes {
            self.json.set("scenes", scenes);
        }
    }

    /// Keeps the nodes in a list that stay, in their order, and adds those that joined it.
    fn patch_list(
        &self,
        owner: &mut Json<'a>,
        key: &str,
        source: &Document,
        stays: impl Fn(ObjectId) -> bool,
        joined: impl Iterator<Item = ObjectId>,
    ) {
        let level = self.document.level;
        let mut joined = BTreeSet::from_iter(joined);
        let mut is_shorter = false;
        if let Some(list) = owner.get(key) {
            list.retain(|entry| {
                let Some(old) = entry.value.as_index() else { return true };
                let id = ObjectId(source.first + old);
                let keep = self.changes.home(id) == Some(level) && stays(id);
                if keep {
                    joined.remove(&id);
                    if self.index_of(id) != old {
                        entry.value = self.index_of(id).into();
                    }
                }
                is_shorter |= !keep;
                keep
            });
        }
        for id in joined {
            owner.member(key).push(self.index_of(id).into());
        }
        if is_shorter {
            owner.prune(key);
        }
    }
}

//! Writes nodes and the lists that they hang in. No node ever changes its index.

use std::collections::BTreeSet;

use levelwright_world::{Object, ObjectId, Place, Record};

use super::{Draft, Failure, Stage, record, transform};
use crate::{WriteError, gltf::Document, json::Json};

impl<'a> Draft<'a> {
    pub(super) fn patch_nodes(&mut self) -> Result<(), WriteError> {
        let (set, document) = (self.changes.set, self.document);
        let changes = self.changes.of(document.level);
        let mut nodes = self.json.member("nodes").take();
        for &(id, object) in &changes.edited {
            let Some(node) = nodes.at((id.0 - document.first) as usize) else { continue };
            self.patch_node(node, id, object).map_err(|failure| self.blame(object, failure))?;
        }
        for &(id, object) in &changes.arrived {
            let node = self.new_node(id, object).map_err(|failure| self.blame(object, failure))?;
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
        for &(id, object) in changes.gone.iter().filter(|_| self.stage == Stage::Whole) {
            let verdict = set.origin(id, object).and_then(|origin| origin.check_removable());
            verdict.map_err(|refusal| self.blame(object, refusal.into()))?;
            // Emptied as well as unlinked, because some importers load nodes that are in no scene.
            if let Some(node) = nodes.at((id.0 - document.first) as usize) {
                *node = Json::object();
            }
        }
        self.json.set("nodes", nodes);
        self.patch_scenes();
        Ok(())
    }

    fn blame(&self, object: &Object, failure: Failure) -> WriteError {
        match failure {
            Failure::Write(error) => error,
            Failure::Refused(refusal) => WriteError::Refused {
                path: self.output.path.clone(),
                object: object.name.to_string(),
                refusal,
            },
        }
    }

    fn new_node(&mut self, id: ObjectId, object: &Object) -> Result<Json<'a>, Failure> {
        let origin = self.changes.set.origin(id, object)?;
        let mut node = origin.json()?.without_layout();
        if origin.is_copy {
            origin.check_copy(object, self.document.level)?;
            ["children", "camera"].iter().for_each(|key| node.remove(key));
            if object.name != origin.as_read.name {
                node.set("name", Json::string(&object.name));
            }
        }
        self.patch_node(&mut node, id, object)?;
        self.patch_children(&mut node, id, origin.document);
        if origin.document.level != self.document.level {
            self.import_for(&mut node, origin.document)?;
        }
        Ok(node)
    }

    fn patch_node(
        &mut self,
        node: &mut Json<'a>,
        id: ObjectId,
        new: &Object,
    ) -> Result<(), Failure> {
        let (set, level) = (self.changes.set, self.document.level);
        let origin = set.origin(id, new)?;
        let old = origin.as_read;
        let native = !origin.is_copy && origin.document.level == level;
        if !native || old.place != new.place {
            set.check_place(self.changes.world, &new.place)?;
            origin.check_movable_to(level)?;
        }
        origin.check_transform(&new.transform)?;
        transform::patch(node, &old.transform, &new.transform);

        let keeps_all = native && self.stage == Stage::Additions;
        let instances = new.instances.as_deref();
        let thinned = instances.filter(|found| !keeps_all && found.count() < found.slots());
        if let Some(instances) = instances.filter(|_| !native || old.instances != new.instances) {
            let slots: Vec<u32> = match thinned {
                Some(thinned) => thinned.present().collect(),
                None => (0..instances.slots()).collect(),
            };
            self.patch_instances(node, origin, instances, &slots, native)?;
        }

        let none = Record::default();
        let [old, new] = [old, new].map(|object| object.record.as_deref().unwrap_or(&none));
        if old != new {
            origin.check_record(new.instances.values().chain([&new.seat]))?;
        }
        record::patch(node, old, new, thinned);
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
        let keeps_gone = self.stage == Stage::Additions && source.level == level;
        let mut joined = BTreeSet::from_iter(joined);
        let mut is_shorter = false;
        if let Some(list) = owner.get(key) {
            list.retain(|entry| {
                let Some(old) = entry.value.as_index() else { return true };
                let id = ObjectId(source.first + old);
                let is_here = self.changes.home(id) == Some(level);
                let keep = if is_here { stays(id) } else { keeps_gone };
                if keep && is_here {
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

//! How a world differs from what was read, level by level.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, OnceLock},
};

use levelwright_world::{Batch, Class, LevelId, MeshId, Object, ObjectId, Place, World};

use super::packing::Packing;
use crate::{
    gltf::{Set, class, store::Reader},
    snapshot::{is_same_mesh, is_same_object},
};

/// A world compared with its files.
pub struct Changes<'a> {
    pub set: &'a Set,
    pub world: &'a World,
    /// By object, the level that it is in now; none if it has been removed.
    homes: Vec<Option<LevelId>>,
    pub(super) levels: Vec<LevelChanges<'a>>,
    /// Those that are present, ascending.
    pub(super) batches: Vec<(ObjectId, &'a Arc<Batch>)>,
    /// Found on first use.
    packing: OnceLock<Packing>,
    /// By level. They share out one budget over the whole save.
    pub(super) readers: Vec<Reader<'a>>,
}

#[derive(Default)]
pub struct LevelChanges<'a> {
    /// Read from this level and still in it, but different.
    pub(super) edited: Vec<(ObjectId, &'a Object)>,
    /// Read from this level, and now removed or in another.
    pub(super) gone: Vec<(ObjectId, &'a Object)>,
    /// In this level but not read from it, ascending.
    pub(super) arrived: Vec<(ObjectId, &'a Object)>,
    /// By parent, or `None` for the top, the objects that did not hang so when they were read.
    pub(super) joined: BTreeMap<Option<ObjectId>, Vec<(ObjectId, &'a Object)>>,
    /// Read from this level and different now, ascending.
    pub(super) sculpted: Vec<MeshId>,
    /// The classes that it must declare but does not yet, each after its parent.
    pub(super) classes: Vec<&'a Class>,
}

impl LevelChanges<'_> {
    pub fn is_empty(&self) -> bool {
        !self.has_objects() && self.sculpted.is_empty() && self.classes.is_empty()
    }

    pub(super) fn has_objects(&self) -> bool {
        !(self.edited.is_empty() && self.gone.is_empty() && self.arrived.is_empty())
    }
}

impl<'a> Changes<'a> {
    pub fn new(set: &'a Set, world: &'a World) -> Self {
        let mut changes = Self {
            set,
            world,
            homes: Vec::new(),
            batches: Vec::new(),
            packing: OnceLock::new(),
            levels: set.documents.iter().map(|_| LevelChanges::default()).collect(),
            readers: set.documents.iter().map(|document| document.store.reader()).collect(),
        };
        let object = |id: ObjectId| Some((id, world.object(id)?));
        let touched = changes.find_homes();
        touched
            .iter()
            .filter_map(|&id| object(id))
            .for_each(|(id, object)| changes.note(id, object));

        let read = set
            .documents
            .iter()
            .flat_map(|own| own.batches.iter().map(|node| ObjectId(own.first + node)));
        let added = touched.into_iter().filter(|&id| set.snapshot.object(id).is_none());
        let batches = read.chain(added).filter(|&id| changes.home(id).is_some()).filter_map(object);
        changes.batches =
            batches.filter_map(|(id, object)| Some((id, object.batch.as_ref()?))).collect();

        let ids = (0..)
            .map(ObjectId)
            .take_while(|_| class::has_foreign(world.classes()))
            .map_while(object);
        let classed = ids.filter(|(_, object)| object.record.is_some() || object.class.is_some());
        let classes = classed
            .filter_map(|(id, object)| Some((changes.home(id)?, world.classes().name_of(object))));
        let classes = BTreeSet::from_iter(classes);
        classes.into_iter().for_each(|(level, name)| changes.note_class(level, name));
        for (document, level) in set.documents.iter().zip(&mut changes.levels) {
            level
                .sculpted
                .extend(document.mesh_ids().filter(|&id| !is_same_mesh(&set.snapshot, world, id)));
        }
        changes
    }

    /// Gives the objects, ascending, that may differ from what was read or be in another level.
    fn find_homes(&mut self) -> Vec<ObjectId> {
        let (world, snapshot) = (self.world, &self.set.snapshot);
        for document in &self.set.documents {
            self.homes.resize(document.objects().end as usize, Some(document.level));
        }
        self.homes.resize(world.next_object_id().0 as usize, None);
        let mut touched = Vec::from_iter(world.unshared(snapshot).0);
        for at in 0..touched.len() {
            let id = touched[at];
            if !world.is_removed(id) && !self.has_moved(id) {
                continue;
            }
            let home = world.level_of(id).filter(|_| world.is_present(id)).map(|(level, _)| level);
            if self.home(id) != home {
                for id in world.subtree(id) {
                    self.homes[id.0 as usize] = home;
                    touched.push(id);
                }
            }
        }
        touched.sort_unstable();
        touched.dedup();
        touched
    }

    fn note_class(&mut self, level: LevelId, name: &str) {
        let Some(changes) = self.levels.get_mut(level.0 as usize) else { return };
        // A level that leans on another level's declaration is not rewritten for that alone.
        if !changes.has_objects() && self.set.snapshot.classes().get(name).is_some() {
            return;
        }
        for class in class::to_store(self.world.classes(), name) {
            if !self.set.document(level).classes.contains(&class.name)
                && changes.classes.iter().all(|known| known.name != class.name)
            {
                changes.classes.push(class);
            }
        }
    }

    fn note(&mut self, id: ObjectId, object: &'a Object) {
        let (as_read, home) = (self.set.snapshot.object(id), self.home(id));
        let source = self.set.origin(id, object).map(|origin| origin.document.level);
        let is_native = as_read.is_some() && source == home;
        if let Some(source) = source.filter(|&source| Some(source) != home) {
            self.levels[source.0 as usize].gone.extend(as_read.map(|as_read| (id, as_read)));
        }
        let Some(level) = home.and_then(|home| self.levels.get_mut(home.0 as usize)) else {
            return;
        };
        if !is_native {
            level.arrived.push((id, object));
        } else if as_read.is_some_and(|as_read| !is_same_object(as_read, object)) {
            level.edited.push((id, object));
        }
        if as_read.is_none_or(|as_read| as_read.place != object.place) {
            level.joined.entry(object.parent()).or_default().push((id, object));
        }
    }

    pub fn of(&self, level: LevelId) -> &LevelChanges<'a> {
        &self.levels[level.0 as usize]
    }

    pub(super) fn packing(&self) -> &Packing {
        // Not `get_or_init`: a job stolen while this one waits for its own could ask again.
        self.packing.get().unwrap_or_else(|| {
            let packing = Packing::new(self);
            self.packing.get_or_init(|| packing)
        })
    }

    pub(super) fn home(&self, id: ObjectId) -> Option<LevelId> {
        self.homes.get(id.0 as usize).copied().flatten()
    }

    pub(super) fn place(&self, id: ObjectId) -> Option<&'a Place> {
        self.world.object(id).map(|object| &object.place)
    }
}

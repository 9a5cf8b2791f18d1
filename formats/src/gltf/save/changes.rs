//! How a world differs from what was read, level by level.

use std::collections::{BTreeMap, BTreeSet};

use levelwright_world::{Class, LevelId, MeshId, Object, ObjectId, Place, World};

use crate::{
    gltf::{Set, class, store::Reader},
    snapshot::{homes, is_same_mesh, is_same_object},
};

/// A world compared with its files.
pub struct Changes<'a> {
    pub set: &'a Set,
    pub world: &'a World,
    /// By object, the level that it is in now; none if it has been removed.
    homes: Vec<Option<LevelId>>,
    pub(super) levels: Vec<LevelChanges<'a>>,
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
            homes: homes(world),
            levels: set.documents.iter().map(|_| LevelChanges::default()).collect(),
            readers: set.documents.iter().map(|document| document.store.reader()).collect(),
        };
        let mut classes = BTreeSet::new();
        for (id, object) in (0..).map(ObjectId).map_while(|id| Some((id, world.object(id)?))) {
            changes.note(id, object);
            if object.record.is_some() || object.class.is_some() {
                classes
                    .extend(changes.home(id).map(|home| (home, world.classes().name_of(object))));
            }
        }
        classes.into_iter().for_each(|(level, name)| changes.note_class(level, name));
        for (document, level) in set.documents.iter().zip(&mut changes.levels) {
            level
                .sculpted
                .extend(document.mesh_ids().filter(|&id| !is_same_mesh(&set.snapshot, world, id)));
        }
        changes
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

    pub(super) fn home(&self, id: ObjectId) -> Option<LevelId> {
        self.homes.get(id.0 as usize).copied().flatten()
    }

    pub(super) fn place(&self, id: ObjectId) -> Option<&'a Place> {
        self.world.object(id).map(|object| &object.place)
    }
}

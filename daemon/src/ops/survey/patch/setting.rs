//! What must hold round a node for its change to mean nothing for the others.

use levelwright_foliage::names::{self, Hints};
use levelwright_formats::scene_classes;
use levelwright_world::{Object, ObjectId, Place, Record, World};

use crate::ops::{finding, settings::Settings, survey::assemble::MOST_PARTS};

/// The world after some edits.
pub struct Setting<'a> {
    pub world: &'a World,
    pub settings: &'a Settings,
    /// Whether an object is as the stage knows it.
    pub is_steady: &'a dyn Fn(ObjectId) -> bool,
    /// Whether the stage took an object for a plant.
    pub is_plant: &'a dyn Fn(ObjectId) -> bool,
}

impl Setting<'_> {
    /// The object, if it draws at most one mesh once, holds no other, and nothing refers to it.
    pub(super) fn leaf(&self, id: ObjectId) -> Option<&Object> {
        let is_plain = |record: &Record| {
            let Record { class, properties, seat, .. } = record.clone();
            *record == Record { class, properties, seat, ..Record::default() }
        };
        self.world.object(id).filter(|object| {
            object.instances.is_none()
                && object.unread.is_none()
                && object.batch.is_none()
                && self.world.terrain(id).is_none()
                && object.record.as_deref().is_none_or(is_plain)
                && self.world.children(id).next().is_none()
        })
    }

    /// Which of the user's patterns match the object itself: foliage, species, ground, sub-levels.
    pub(super) fn marks(&self, id: ObjectId) -> [Option<usize>; 4] {
        let object = self.world.object(id);
        let mesh = object.and_then(|object| self.world.mesh(object.mesh?));
        let names = [object.map_or("", |it| &*it.name), mesh.map_or("", |it| &it.name)];
        let all = self.settings;
        [(&all.foliage, 2), (&all.species, 2), (&all.ground, 2), (&all.levels, 1)]
            .map(|(globs, count)| globs.find(&names[..count], || finding::path(self.world, id)))
    }

    /// Whether `other` is a steady leaf at `place`, whose mesh and name say what `object`'s do.
    pub(super) fn is_alike(&self, other: ObjectId, object: &Object, place: &Place) -> bool {
        let is_alike = |other: &Object| {
            (other.mesh, other.flags, &other.place) == (object.mesh, object.flags, place)
                && Hints::of(&other.name) == Hints::of(&object.name)
        };
        self.world.object(other).is_some_and(is_alike)
            && self.leaf(other).is_some()
            && (self.is_steady)(other)
            && self.world.is_present(other)
    }

    /// Whether the two go by one name, and the user's patterns do not tell them apart.
    pub(super) fn are_namesakes(&self, a: ObjectId, b: ObjectId) -> bool {
        let stem = |id| self.world.object(id).map(|object| names::stem(&object.name));
        stem(a) == stem(b) && self.marks(a) == self.marks(b)
    }

    /// Whether no ancestor wraps one child, or can be taken for one plant with all under it,
    /// whichever of the changed nodes are there.
    pub(super) fn is_in_the_open(&self, place: &Place) -> bool {
        let Place::Child(parent) = *place else { return true };
        let says_nothing = |(id, object): (ObjectId, &Object)| {
            object.mesh.is_none()
                && object.class.as_deref() != Some(scene_classes::INSTANCE)
                && !Hints::of(&object.name).any(Hints::FOLIAGE)
                && self.marks(id)[..2] == [None; 2]
        };
        let steady = || self.world.children(parent).filter(|&child| (self.is_steady)(child));
        (self.world.lineage(parent).all(says_nothing) && steady().nth(1).is_some())
            || steady().filter(|&child| (self.is_plant)(child)).nth(MOST_PARTS).is_some()
    }
}

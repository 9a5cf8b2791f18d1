//! Writes the lists that nodes hang in: children, and the roots of scenes.

use std::collections::BTreeSet;

use hashbrown::{HashMap, HashSet};
use levelwright_world::{Object, ObjectId, Place};

use super::{Changes, order::Order};
use crate::{gltf::Document, json::Json};

/// The lists of one level, each known by its parent, or by `None` for the top.
pub struct Lists<'l, 'a> {
    changes: &'a Changes<'a>,
    document: &'a Document,
    pub order: &'l Order,
    /// Those that an edit has changed.
    edited: HashSet<Option<ObjectId>>,
    /// Those that are written anew, with their nodes in order.
    rebuilt: HashMap<Option<ObjectId>, Vec<ObjectId>>,
    /// The places among their siblings that are no longer the objects' ranks.
    places: HashMap<ObjectId, u32>,
}

impl<'l, 'a> Lists<'l, 'a> {
    pub fn new(changes: &'a Changes<'a>, document: &'a Document, order: &'l Order) -> Self {
        let (world, own, level) = (changes.world, changes.of(document.level), document.level);
        let object = |id: ObjectId| Some((id, world.object(id)?));
        let left = own.edited.iter().filter(|&&(id, _)| changes.has_moved(id)).chain(&own.gone);
        let left = left.filter_map(|&(id, _)| changes.set.snapshot.object(id));
        let moved =
            Vec::from_iter(left.chain(own.joined.values().flatten().map(|&(_, object)| object)));
        let edited = moved.iter().map(|object| object.parent()).collect();

        let batched = changes.packing().changed_lists.iter().filter(|(own, _)| *own == level);
        let arrived = own
            .arrived
            .iter()
            .filter(|(id, _)| !changes.packing().batches.contains_key(id))
            .map(|&(id, _)| Some(id));
        let mut rebuilt: HashMap<_, _> = batched
            .map(|&(_, parent)| parent)
            .chain(arrived)
            .map(|parent| (parent, Vec::new()))
            .collect();
        let written = if rebuilt.is_empty() { &[] } else { order.nodes.as_slice() };
        for (id, object) in written.iter().flatten().filter_map(|&id| object(id)) {
            rebuilt.get_mut(&object.parent()).into_iter().for_each(|list| list.push(id));
        }
        let key = |&id: &ObjectId| {
            let (is_batch, rank) =
                world.object(id).map_or((false, 0), |own| (own.batch.is_some(), own.rank));
            (is_batch, if changes.has_moved(id) { Object::LAST } else { rank }, id)
        };
        rebuilt.values_mut().for_each(|list| list.sort_by_cached_key(key));

        let mut places = HashMap::new();
        let shifted =
            moved.iter().filter(|object| object.batch.is_none() && !changes.batches.is_empty());
        for parent in BTreeSet::from_iter(shifted.map(|object| object.parent())) {
            let mut all: Vec<_> = match parent {
                Some(parent) => world.children(parent).collect(),
                None => world.roots().filter(|&id| changes.home(id) == Some(level)).collect(),
            };
            all.sort_by_cached_key(key);
            let mut counts = HashMap::<_, u32>::new();
            for id in all {
                let scene = parent.is_none().then(|| world.level_of(id)?.1.first());
                let count = counts.entry(scene).or_default();
                places.insert(id, *count);
                *count += 1;
            }
        }
        Self { changes, document, order, edited, rebuilt, places }
    }

    /// The object's place among its siblings, those that only a batch has included.
    pub fn place(&self, id: ObjectId, object: &Object) -> u32 {
        self.places.get(&id).copied().unwrap_or(object.rank)
    }

    /// Whether [`Lists::patch_children`] may have anything to do.
    pub fn may_differ(&self, parent: ObjectId) -> bool {
        self.rebuilt.contains_key(&Some(parent))
            || self.edited.contains(&Some(parent))
            || (self.order.is_renumbered
                && self.changes.set.snapshot.children(parent).next().is_some())
    }

    pub fn patch_children(&self, node: &mut Json<'a>, parent: ObjectId) {
        let stays = |id| self.changes.place(id) == Some(&Place::Child(parent));
        self.patch(node, "children", Some(parent), stays, |_| true);
    }

    pub fn patch_scenes(&self, root: &mut Json<'a>) {
        if !(self.order.is_renumbered
            || self.edited.contains(&None)
            || self.rebuilt.contains_key(&None)
            || !self.document.is_listed_once)
        {
            return;
        }
        let (changes, document) = (self.changes, self.document);
        for (index, scene) in (0..).zip(root.each("scenes")) {
            let shows = |id| {
                matches!(changes.place(id), Some(Place::Root { level, scenes })
                    if *level == document.level && scenes.contains(&index))
            };
            let stays = |id| match changes.place(id) {
                // A child that the scene lists as well.
                Some(Place::Child(_)) => {
                    !changes.has_moved(id)
                        && changes.world.lineage(id).last().is_some_and(|(root, _)| shows(root))
                }
                _ => shows(id),
            };
            self.patch(scene, "nodes", None, stays, shows);
        }
    }

    /// Keeps the nodes in a list that stay, in their order, and adds those that joined it and `belong`.
    fn patch(
        &self,
        owner: &mut Json<'a>,
        key: &str,
        parent: Option<ObjectId>,
        stays: impl Fn(ObjectId) -> bool,
        belongs: impl Fn(ObjectId) -> bool,
    ) {
        if let Some(list) = self.rebuilt.get(&parent) {
            let indices =
                list.iter().filter(|&&id| belongs(id)).filter_map(|&id| self.order.index_of(id));
            owner.set(key, Json::from_iter(indices.map(Json::from)));
            return owner.prune(key);
        }
        let joined = self.changes.of(self.document.level).joined.get(&parent).into_iter().flatten();
        let mut joined = BTreeSet::from_iter(joined.map(|&(id, _)| id).filter(|&id| belongs(id)));
        let mut is_shorter = false;
        if let Some(list) = owner.get(key) {
            list.retain(|entry| {
                let Some(old) = entry.value.as_index() else { return true };
                let id = ObjectId(self.document.first + old);
                let new = self.order.index_of(id).filter(|_| stays(id));
                if let Some(new) = new {
                    joined.remove(&id);
                    if new != old {
                        entry.value = new.into();
                    }
                }
                is_shorter |= new.is_none();
                new.is_some()
            });
        }
        for index in joined.into_iter().filter_map(|id| self.order.index_of(id)) {
            owner.member(key).push(index.into());
        }
        if is_shorter {
            owner.prune(key);
        }
    }
}

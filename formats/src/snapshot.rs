//! A world at one moment, and how its levels compare with those at another.

use std::{
    collections::{BTreeSet, HashMap},
    sync::{Arc, OnceLock},
};

use levelwright_world::{Edit, LevelId, MeshId, Object, ObjectId, Place, Target, World};

/// A world that knows which objects are in each level.
pub struct Snapshot {
    pub world: World,
    /// By level, ascending. Found on first use.
    members: OnceLock<Vec<Vec<ObjectId>>>,
}

/// By object, the level that it is in; none if it has been removed.
pub fn homes(world: &World) -> Vec<Option<LevelId>> {
    let mut homes = vec![None; world.next_object_id().0 as usize];
    for root in world.roots() {
        let level = world.level_of(root).map(|(level, _)| level);
        world.subtree(root).for_each(|id| homes[id.0 as usize] = level);
    }
    homes
}

/// Equality, apart from the slots of instances that neither has.
pub fn is_same_object(a: &Object, b: &Object) -> bool {
    let Some((ours, theirs)) = a.instances.as_ref().zip(b.instances.as_ref()) else {
        return a == b;
    };
    ours.differences(theirs).all(|slot| !ours.is_present(slot) && !theirs.is_present(slot))
        && *a == Object { instances: a.instances.clone(), ..b.clone() }
}

/// Bounds are left out, since undoing a sculpt need not shrink them.
pub fn is_same_mesh(a: &World, b: &World, id: MeshId) -> bool {
    let [a, b] = [a, b].map(|world| world.mesh(id).map(|mesh| (&mesh.name, &mesh.geometry)));
    a == b
}

impl Snapshot {
    pub fn new(world: &World) -> Arc<Self> {
        Arc::new(Self { world: world.clone(), members: OnceLock::new() })
    }

    fn members(&self, level: LevelId) -> &[ObjectId] {
        let members = self.members.get_or_init(|| {
            let mut members = vec![Vec::new(); self.world.levels().len()];
            for (id, home) in (0..).map(ObjectId).zip(homes(&self.world)) {
                if let Some(home) = home {
                    members[home.0 as usize].push(id);
                }
            }
            members
        });
        members.get(level.0 as usize).map_or(&[], Vec::as_slice)
    }

    fn objects(&self, level: LevelId) -> impl Iterator<Item = (ObjectId, &Object)> {
        self.members(level).iter().filter_map(|&id| Some((id, self.world.object(id)?)))
    }

    /// What has become of `object` in this level. Two forks may give one id to different objects.
    fn counterpart(&self, level: LevelId, id: ObjectId, object: &Object) -> Option<&Object> {
        self.members(level).binary_search(&id).ok()?;
        self.world.object(id).filter(|own| {
            (&own.name, own.mesh, own.copy_of) == (&object.name, object.mesh, object.copy_of)
        })
    }

    /// Whether the level is the same in both. `stored` are the meshes that it holds, placed or not.
    pub fn equals(
        &self,
        other: &Self,
        level: LevelId,
        mut stored: impl Iterator<Item = MeshId>,
    ) -> bool {
        // An object that neither has touched can differ only through an ancestor that one has.
        let (mut objects, meshes) = self.world.unshared(&other.world);
        let is_same = |id| match [self, other].map(|snapshot| snapshot.member(level, id)) {
            [Some(ours), Some(theirs)] => is_same_object(ours, theirs),
            [ours, theirs] => ours.is_some() == theirs.is_some(),
        };
        let mut terrains =
            self.world.terrains().filter(|(id, _)| self.member(level, *id).is_some());
        if !objects.all(is_same) || terrains.any(|(id, own)| other.world.terrain(id) != Some(own)) {
            return false;
        }
        let sculpted =
            BTreeSet::from_iter(meshes.filter(|&id| !is_same_mesh(&self.world, &other.world, id)));
        let (ours, theirs) = (self.world.classes(), other.world.classes());
        let is_unaffected = |(_, object): (ObjectId, &Object)| {
            let class = ours.name_of(object);
            object.mesh.is_none_or(|mesh| !sculpted.contains(&mesh))
                && ours.get(class) == theirs.get(class)
        };
        (sculpted.is_empty() && ours.all() == theirs.all())
            || (stored.all(|id| !sculpted.contains(&id)) && self.objects(level).all(is_unaffected))
    }

    fn member(&self, level: LevelId, id: ObjectId) -> Option<&Object> {
        let is_in = self.world.level_of(id).is_some_and(|(own, _)| own == level);
        self.world.object(id).filter(|_| is_in && self.world.is_present(id))
    }

    /// Whether the level has an object or an instance here that it lacks in `other`.
    pub fn exceeds(&self, other: &Self, level: LevelId) -> bool {
        self.objects(level).any(|(id, ours)| {
            let theirs = other.counterpart(level, id, ours);
            theirs.is_none_or(|theirs| lost_slots(ours, theirs).next().is_some())
        })
    }

    /// This world, with copies of what the level has lost since `earlier`. What `allows` refuses
    /// cannot have gone to another level either.
    pub fn with_losses_since(
        &self,
        earlier: &Self,
        level: LevelId,
        allows: impl Fn(&World, &Edit) -> bool,
    ) -> World {
        let mut world = self.world.clone();
        // Where each of the earlier objects, and each mesh that only a fork had, is in `world`.
        let (mut objects, mut meshes) = (HashMap::new(), HashMap::new());
        let roots = earlier.objects(level).filter(|(_, object)| object.parent().is_none());
        for id in roots.flat_map(|(root, _)| earlier.world.subtree(root)) {
            let Some(old) = earlier.world.object(id) else { continue };
            if let Some(kept) = self.counterpart(level, id, old) {
                for slot in lost_slots(old, kept) {
                    // Only a fork's slot can be missing, and this world never had that instance.
                    let _ = world
                        .apply(Edit::SetPresent(Target { object: id, slot: Some(slot) }, true));
                }
                objects.insert(id, id);
                continue;
            }
            let scenes = earlier.world.level_of(id).map_or(&[][..], |(_, scenes)| scenes).into();
            let parent = old.parent().and_then(|parent| objects.get(&parent).copied());
            let place = parent.map_or(Place::Root { level, scenes }, Place::Child);
            let mut copy = Object { place, copy_of: old.copy_of.or(Some(id)), ..old.clone() };
            if let Some((id, mesh)) = old.mesh.and_then(|id| Some((id, earlier.world.mesh(id)?)))
                && self.world.mesh(id).is_none()
            {
                copy.mesh = Some(*meshes.entry(id).or_insert_with(|| world.add_mesh(mesh.clone())));
            }
            let (new, edit) = (world.next_object_id(), Edit::Add(Box::new(copy)));
            if allows(&world, &edit) && world.apply(edit).is_ok() {
                objects.insert(id, new);
            }
        }
        world
    }
}

fn lost_slots<'a>(old: &'a Object, new: &'a Object) -> impl Iterator<Item = u32> + 'a {
    old.instances.iter().zip(&new.instances).flat_map(|(old, new)| {
        old.differences(new).filter(|&slot| old.is_present(slot) && !new.is_present(slot))
    })
}

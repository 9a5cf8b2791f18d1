//! Where everything is now, which batch draws it, and which actors are still needed.

use glam::DAffine3;
use hashbrown::{HashMap, HashSet};
use levelwright_world::{LevelId, Object, ObjectId, World};

use crate::t3d::{Actor, Document, Facts, Levels, Part, Role, pose::Pose};

/// What a walk over the whole world finds.
pub struct Now {
    /// By object, its level and its transform in the world, if it is present.
    placed: Vec<Option<(LevelId, DAffine3)>>,
    /// By object.
    batch_of: Vec<Option<ObjectId>>,
    /// For each batch, the members that it can draw.
    members: HashMap<ObjectId, Vec<ObjectId>>,
}

impl Now {
    pub fn new(world: &World) -> Self {
        let count = world.next_object_id().0 as usize;
        let (mut placed, mut batches) = (vec![None::<(LevelId, DAffine3)>; count], Vec::new());
        for (id, object) in world.placed().filter_map(|id| Some((id, world.object(id)?))) {
            let own = object.transform.to_affine();
            placed[id.0 as usize] = match object.parent() {
                Some(parent) => {
                    placed[parent.0 as usize].map(|(level, above)| (level, above * own))
                }
                None => world.level_of(id).map(|(level, _)| (level, own)),
            };
            batches.extend(object.batch.as_ref().map(|batch| (id, batch)));
        }
        batches.sort_unstable_by_key(|&(id, _)| std::cmp::Reverse(id));
        let (mut batch_of, mut members) = (vec![None; count], HashMap::new());
        for (id, batch) in batches {
            let (level, mut kind) = (placed[id.0 as usize].map(|(level, _)| level), None);
            let fitting = world.gather(&batch.members).filter_map(|(member, object)| {
                let (own_level, matrix) = placed.get(member.0 as usize)?.as_ref()?;
                let mesh = object.filter(|object| object.instances.is_none())?.mesh?;
                let own = (mesh, matrix.matrix3.determinant() < 0.0);
                let slot = &mut batch_of[member.0 as usize];
                let fits =
                    slot.is_none() && Some(*own_level) == level && *kind.get_or_insert(own) == own;
                fits.then(|| *slot = Some(id)).map(|()| member)
            });
            members.insert(id, fitting.collect());
        }
        Self { placed, batch_of, members }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Fate {
    Stays,
    /// Batches draw all that it has, and it is kept out of sight.
    Hides,
    Goes,
}

/// One level, as it was read and as it is.
pub struct Survey<'a> {
    pub levels: &'a Levels,
    pub world: &'a World,
    pub document: &'a Document,
    now: &'a Now,
    /// The level's objects that were not read, ascending.
    pub added: Vec<(ObjectId, &'a Object)>,
    /// By actor.
    fates: Vec<Fate>,
}

/// Whether two transforms differ by more than the rounding of a walk over the hierarchy.
fn differ(a: &DAffine3, b: &DAffine3) -> [bool; 2] {
    let reach = 5e-7 + 1e-13 * a.translation.length();
    [!a.translation.abs_diff_eq(b.translation, reach), !a.matrix3.abs_diff_eq(b.matrix3, 1e-8)]
}

impl<'a> Survey<'a> {
    pub fn new(levels: &'a Levels, world: &'a World, now: &'a Now, level: LevelId) -> Self {
        let ids = (levels.snapshot.next_object_id().0..world.next_object_id().0).map(ObjectId);
        let ids = ids.filter(|id| now.placed[id.0 as usize].is_some_and(|(own, _)| own == level));
        let added = ids.filter_map(|id| Some((id, world.object(id)?))).collect();
        let document = &levels.documents[level.0 as usize];
        let mut survey = Self { levels, world, document, now, added, fates: Vec::new() };
        let kept = survey.added.iter().filter(|(id, _)| survey.is_kept(*id));
        let kept_arrays = HashSet::from_iter(kept.filter_map(|(_, object)| object.parent()));
        let mut fates =
            Vec::from_iter(document.actors.iter().map(|it| survey.own_fate(it, &kept_arrays)));
        // What is attached to an actor needs it. A batch does not: it hangs higher up.
        for (index, actor) in document.actors.iter().enumerate() {
            let is_needed = fates[index] == Fate::Stays && !actor.facts.contains(Facts::BATCHES);
            for part in document.parts_of(actor).filter(|_| is_needed) {
                let mut above = survey.actor_above(part.1);
                while let Some(at) = above.filter(|&at| fates[at] != Fate::Stays) {
                    let root = document.actors[at].parts.start;
                    if survey.placed(survey.id(root)).is_none() {
                        break;
                    }
                    fates[at] = Fate::Stays;
                    above = survey.actor_above(&document.parts[root as usize]);
                }
            }
        }
        survey.fates = fates;
        survey
    }

    fn actor_above(&self, part: &Part) -> Option<usize> {
        Some(self.document.parts[part.parent? as usize].actor as usize)
    }

    /// As if nothing were attached to it.
    fn own_fate(&self, actor: &Actor, kept_arrays: &HashSet<ObjectId>) -> Fate {
        if self.placed(self.id(actor.parts.start)).is_none() {
            return Fate::Goes;
        }
        let (mut is_spent, mut is_kept) = (false, false);
        for (at, part) in self.document.parts_of(actor) {
            let id = self.id(at);
            let [old, new] = [&self.levels.snapshot, self.world].map(|world| world.object(id));
            let count = |object: Option<&Object>| Some(object?.instances.as_ref()?.count());
            let is_drained = count(new) == Some(0) && count(old) != Some(0);
            if self.batch_of(id).is_some() || is_drained {
                (is_spent, is_kept) =
                    (true, is_kept || self.is_kept(id) || kept_arrays.contains(&id));
            } else if new.is_some_and(|it| it.mesh.is_some() || part.role == Role::Instanced)
                && self.placed(id).is_some()
            {
                return Fate::Stays;
            }
        }
        if !is_spent || actor.facts.intersects(Facts::CARRIES_MORE | Facts::REFERRED_TO) {
            Fate::Stays
        } else if is_kept && !actor.facts.contains(Facts::RECORDED) {
            Fate::Hides
        } else {
            Fate::Goes
        }
    }

    fn is_kept(&self, member: ObjectId) -> bool {
        let batch =
            self.batch_of(member).and_then(|batch| self.world.object(batch)?.batch.as_ref());
        batch.is_some_and(|batch| batch.keeps_originals)
    }

    pub fn fate(&self, actor: u32) -> Fate {
        self.fates[actor as usize]
    }

    pub fn id(&self, part: u32) -> ObjectId {
        ObjectId(self.document.first + part)
    }

    /// `None` for an object that was not read from this level.
    pub fn part(&self, id: ObjectId) -> Option<(&'a Actor, &'a Part)> {
        let part = self.document.parts.get(id.0.checked_sub(self.document.first)? as usize)?;
        Some((&self.document.actors[part.actor as usize], part))
    }

    pub fn placed(&self, id: ObjectId) -> Option<&'a DAffine3> {
        self.now.placed.get(id.0 as usize)?.as_ref().map(|(_, matrix)| matrix)
    }

    pub fn batch_of(&self, id: ObjectId) -> Option<ObjectId> {
        self.now.batch_of[id.0 as usize]
    }

    pub fn members(&self, batch: ObjectId) -> &'a [ObjectId] {
        self.now.members.get(&batch).map_or(&[], Vec::as_slice)
    }

    /// Where a part is now, with the numbers that were read for what has not changed. `None` if it
    /// has not moved.
    pub fn moved(&self, at: u32) -> Option<Pose> {
        let (old, new) = (self.document.parts[at as usize].world, self.placed(self.id(at))?);
        match differ(&old.matrix(), new) {
            [false, false] => None,
            [true, false] => Some(Pose { location: new.translation, ..old }),
            [_, true] => Some(Pose::of(new, old.negative())),
        }
    }
}

impl Document {
    pub fn parts_of(&self, actor: &Actor) -> impl Iterator<Item = (u32, &Part)> + use<'_> {
        actor.parts.clone().map(|at| (at, &self.parts[at as usize]))
    }
}

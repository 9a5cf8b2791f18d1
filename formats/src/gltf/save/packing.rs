//! Which objects each batch really draws. One that no longer fits is saved by itself.

use std::{collections::BTreeSet, sync::Arc};

use glam::{DAffine3, DVec3};
use hashbrown::HashMap;
use levelwright_world::{Batch, Flags, Instance, LevelId, MeshId, Object, ObjectId};
use rayon::prelude::*;

use super::Changes;
use crate::{
    Batching,
    gltf::{Facts, descent::Descent},
};

/// What becomes of an object in the file.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Fate {
    /// It is a node like any other.
    #[default]
    Loose,
    /// A batch draws its mesh, but its node is still needed.
    Kept,
    /// It has no node: it is only an instance, or is a batch with nothing in it.
    Absent,
}

pub struct Packed {
    pub mesh: MeshId,
    /// What the batch hangs under, through the one that holds it if there is one.
    pub anchor: Option<ObjectId>,
    /// The members that it draws, each with its instance.
    pub batch: Arc<Batch>,
}

#[derive(Default)]
pub struct Packing {
    /// By object; empty in a world without batches.
    fates: Vec<Fate>,
    /// Those that draw something.
    pub batches: HashMap<ObjectId, Packed>,
    /// The lists, by level and parent, that lose a node to a batch or get one back.
    pub changed_lists: BTreeSet<(LevelId, Option<ObjectId>)>,
    /// The meshes that members have, and their batches do not draw.
    pub spare_meshes: BTreeSet<MeshId>,
}

/// The way from a member's parent to its batch.
#[derive(Clone, Copy)]
struct Route {
    parent: DAffine3,
    link: DAffine3,
    is_as_read: bool,
}

/// A batch as it fits, before others have had their say.
#[derive(Default)]
struct Fitted {
    /// By slot; `Loose` for a member that does not fit.
    fates: Vec<Fate>,
    /// The slots whose instance is no longer what the batch was made with.
    moved: Vec<(usize, Instance)>,
    changed_lists: Vec<Option<ObjectId>>,
    spare_meshes: Vec<MeshId>,
}

impl Packing {
    pub fn new(changes: &Changes<'_>) -> Self {
        let (world, mut packing) = (changes.world, Self::default());
        let documents = &changes.set.documents;
        if changes.batches.is_empty()
            && documents.iter().all(|document| document.members.is_empty())
        {
            return packing;
        }
        packing.fates = vec![Fate::Loose; world.next_object_id().0 as usize];
        let classes =
            if changes.batches.is_empty() { Vec::new() } else { changes.set.mesh_classes(world) };
        let fitted =
            changes.batches.par_iter().map(|&(id, batch)| changes.fit(id, batch, &classes));
        let fitted: Vec<_> = fitted.collect();
        for (&(id, _), fitted) in changes.batches.iter().zip(fitted).rev() {
            packing.fates[id.0 as usize] = Fate::Absent;
            let (Some((mut packed, fitted)), Some(level)) = (fitted, changes.home(id)) else {
                continue;
            };
            let mut fates = fitted.fates;
            for (member, fate) in packed.batch.members.iter().zip(&mut fates) {
                match packing.fates.get_mut(member.0 as usize) {
                    Some(own @ Fate::Loose) => *own = *fate,
                    _ => *fate = Fate::Loose,
                }
            }
            if !fitted.moved.is_empty() || fates.contains(&Fate::Loose) {
                let Batch { members, instances, .. } = Arc::make_mut(&mut packed.batch);
                instances.resize(members.len(), Instance::IDENTITY);
                fitted.moved.into_iter().for_each(|(slot, instance)| instances[slot] = instance);
                let drawn = members
                    .iter()
                    .zip(&*instances)
                    .zip(fates)
                    .filter(|(_, fate)| *fate != Fate::Loose);
                (*members, *instances) =
                    drawn.map(|((&member, &instance), _)| (member, instance)).unzip();
            }
            packing
                .changed_lists
                .extend(fitted.changed_lists.into_iter().map(|parent| (level, parent)));
            packing.spare_meshes.extend(fitted.spare_meshes);
            packing.batches.extend((!packed.batch.members.is_empty()).then_some((id, packed)));
        }
        for &id in packing.batches.keys() {
            let own_and_holder = world.lineage(id).take_while(|(_, object)| object.batch.is_some());
            own_and_holder.for_each(|(id, _)| packing.fates[id.0 as usize] = Fate::Loose);
        }
        let unlisted = documents
            .iter()
            .flat_map(|document| document.objects().skip(document.listed()))
            .map(ObjectId);
        let (released, empty): (Vec<_>, Vec<_>) = (
            unlisted.filter(|&id| packing.fate(id) != Fate::Absent).collect(),
            changes
                .batches
                .iter()
                .map(|&(id, _)| id)
                .filter(|&id| packing.fate(id) == Fate::Absent)
                .collect(),
        );
        for id in released.into_iter().chain(empty) {
            packing
                .changed_lists
                .extend(changes.home(id).zip(world.object(id).map(Object::parent)));
        }
        packing
    }

    pub fn fate(&self, id: ObjectId) -> Fate {
        self.fates.get(id.0 as usize).copied().unwrap_or_default()
    }
}

impl Changes<'_> {
    fn fit(
        &self,
        id: ObjectId,
        batch: &Arc<Batch>,
        classes: &[MeshId],
    ) -> Option<(Packed, Fitted)> {
        let (world, level) = (self.world, self.home(id)?);
        let anchor = world.lineage(id).find(|(_, object)| object.batch.is_none()).map(|(id, _)| id);
        let is_sound = world
            .lineage(id)
            .take_while(|&(id, _)| Some(id) != anchor)
            .all(|(_, own)| own.flags.is_empty());
        // Scattered reads that are asked for together wait for memory together.
        let facts = &self.set.document(level).facts;
        let nodes = batch
            .members
            .iter()
            .map(|member| member.0.wrapping_sub(self.set.document(level).first));
        nodes.filter_map(|node| facts.get(node as usize)).for_each(levelwright_geom::prefetch);
        let is_here =
            Vec::from_iter(batch.members.iter().map(|&member| self.home(member) == Some(level)));
        let members =
            world.gather(&batch.members).enumerate().filter_map(|(slot, (member, object))| {
                let object = object
                    .filter(|object| object.instances.is_none() && object.flags.is_empty())?;
                Some((slot, member, object, object.mesh?)).filter(|_| is_sound && is_here[slot])
            });
        let is_sculpted = |mesh: &MeshId| self.of(level).sculpted.binary_search(mesh).is_ok();
        let meshes = members.clone().map(|(.., mesh)| mesh);
        let mesh = classes
            [meshes.clone().find(|mesh| !is_sculpted(mesh)).or(meshes.clone().next())?.0 as usize];
        let (frame, bounds) = (world.transform_of(id.into()), world.mesh(mesh)?.bounds);
        let (to_frame, metre) = (frame.inverse(), 1.0 / world.space().metres_per_unit);
        let (scenes, is_listed_once) =
            (world.level_of(id)?.1, self.set.document(level).is_listed_once);
        let was_read = self.set.snapshot.object(id).is_some();

        let mut holders = world.lineage(id).take_while(|&(id, _)| Some(id) != anchor);
        let is_in_place = holders.all(|(id, object)| self.is_placed_as_read(id, object));
        // For each parent that a batch may draw from, whether it is placed as it was read.
        let mut parents = Descent::from(anchor, was_read && is_in_place);
        let step = |is_as_read: bool, id| {
            let object = world.object(id).filter(|it| self.lets_out(id, it, was_read))?;
            Some(is_as_read && self.is_placed_as_read(id, object))
        };
        let (mut fitted, mut routes) = (Fitted::default(), HashMap::new());
        fitted.fates.resize(batch.members.len(), Fate::Loose);
        for (slot, member, object, own_mesh) in
            members.filter(|(.., own)| classes[own.0 as usize] == mesh)
        {
            let route = routes.entry(object.parent()).or_insert_with(|| {
                let parent = object
                    .parent()
                    .map_or(DAffine3::IDENTITY, |parent| world.transform_of(parent.into()));
                let is_as_read =
                    parents.to(object.parent(), |id| world.object(id)?.parent(), step)?;
                Some(Route { parent, link: to_frame * parent, is_as_read })
            });
            let is_beside =
                anchor.is_some() || world.level_of(member).is_some_and(|(_, own)| own == scenes);
            let Some(Route { parent, link, is_as_read }) =
                route.as_ref().filter(|_| is_beside && !(was_read && self.has_moved(member)))
            else {
                continue;
            };
            // What the file holds is kept bit for bit, unless something was moved.
            let made = batch.instances.get(slot);
            let instance =
                made.copied().filter(|_| *is_as_read && self.is_placed_as_read(member, object));
            let instance =
                instance.unwrap_or_else(|| Instance::of(&object.transform.then(link, DVec3::ONE)));
            let (before, after) =
                (*parent * object.transform.to_affine(), frame * instance.to_affine());
            if !(instance.scale.element_product() > 0.0 && bounds.stays_put(&before, &after, metre))
            {
                continue;
            }
            let origin = self.set.origin(member, object);
            let (carries, was) = origin.map_or((false, None), |origin| {
                let (document, node) = (origin.document, origin.node);
                let is_listed = (node as usize) < document.listed();
                (
                    document.facts[node as usize].contains(Facts::CARRIES),
                    Some((is_listed, document.member(node).is_some())),
                )
            });
            let stays = batch.keeps_originals
                || carries
                || was == Some((true, true))
                || (object.parent().is_none() && !is_listed_once)
                || world.children(member).next().is_some();
            if !stays
                && was.is_none_or(|(is_listed, _)| is_listed)
                && !fitted.changed_lists.ends_with(&[object.parent()])
            {
                fitted.changed_lists.push(object.parent());
            }
            fitted.spare_meshes.extend((own_mesh != mesh).then_some(own_mesh));
            fitted.fates[slot] = if stays { Fate::Kept } else { Fate::Absent };
            fitted.moved.extend((made != Some(&instance)).then_some((slot, instance)));
        }
        fitted.changed_lists.sort_unstable();
        fitted.changed_lists.dedup();
        Some((Packed { mesh, anchor, batch: batch.clone() }, fitted))
    }

    /// Whether a batch above this parent may draw what is under it.
    fn lets_out(&self, id: ObjectId, object: &Object, was_read: bool) -> bool {
        let facts = self.set.origin(id, object).map(|it| it.document.facts[it.node as usize]);
        let holds_on = object.flags.intersects(Flags::HIDDEN | Flags::EDITOR_ONLY)
            || facts.is_some_and(|facts| {
                facts.intersects(Facts::ANIMATION_TARGET | Facts::REFERRED_TO)
            })
            || (was_read && self.has_moved(id));
        !holds_on
    }

    /// Whether it hangs elsewhere than when it was read, perhaps in another sub-level.
    pub(super) fn has_moved(&self, id: ObjectId) -> bool {
        self.set.snapshot.object(id).map(|object| &object.place) != self.place(id)
    }

    fn is_placed_as_read(&self, id: ObjectId, object: &Object) -> bool {
        self.set.snapshot.object(id).is_some_and(|as_read| as_read.transform == object.transform)
    }
}

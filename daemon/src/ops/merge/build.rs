//! Turns a plan into the objects of its batches, and checks that they draw what was drawn before.

use std::{collections::BTreeSet, sync::Arc};

use glam::{DAffine3, DQuat, DVec3};
use hashbrown::HashMap;
use levelwright_formats::Files;
use levelwright_geom::parallel;
use levelwright_merge::{self as merge, Grouping, Plan, Scene, Source};
use levelwright_world::{
    Batch, Edit, Instance, LevelId, MeshId, Object, ObjectId, Place, Record, Target, Transform,
};

use super::{
    Handled, MergeSummary,
    catalogue::{Catalogue, frame_of},
    expand::Naming,
    likeness::traits_of,
};
use crate::ops::{Error, Session, transaction::Journal};

pub struct Builder<'b> {
    pub catalogue: &'b Catalogue<'b>,
    pub files: &'b Files,
    pub settings: &'b merge::Settings,
    pub plan: &'b Plan,
}

/// The objects of one new actor.
pub struct Actor {
    /// If it holds its batches as children.
    holder: Option<Object>,
    batches: Vec<Built>,
}

struct Built {
    object: Object,
    pivot: DVec3,
    /// An instance of another tool's batch becomes an object before it becomes a member.
    members: Vec<Target>,
    instances: Vec<Instance>,
}

impl<'b> Builder<'b> {
    pub fn actors(&self) -> Result<Vec<Actor>, Error> {
        let actors = parallel::map(self.plan.actors.len(), |at| self.actor(&self.plan.actors[at]));
        actors.into_iter().filter_map(Result::transpose).collect()
    }

    /// What each instance of the batch stands for, with its object.
    fn members(&self, batch: &merge::Batch) -> Vec<(Target, &'b Object)> {
        let (catalogue, mut members) =
            (self.catalogue, Vec::with_capacity(batch.instances as usize));
        batch
            .sources
            .iter()
            .for_each(|source| catalogue.world.prefetch(ObjectId(source.component)));
        for &Source { component, instance } in &batch.sources {
            let id = ObjectId(component);
            let Some(object) = catalogue.world.object(id) else { continue };
            let slots = |all: u32| instance.map_or(0..all, |slot| slot..slot + 1);
            match (&object.batch, &object.instances) {
                (Some(old), _) => {
                    let own = slots(old.members.len() as u32)
                        .filter_map(|slot| catalogue.member(id, slot));
                    members.extend(own.map(|(id, member)| (id.into(), member)));
                }
                (None, Some(instances)) => {
                    let own = slots(instances.slots()).filter(|&slot| instances.is_present(slot));
                    members
                        .extend(own.map(|slot| (Target { object: id, slot: Some(slot) }, object)));
                }
                (None, None) => members.push((id.into(), object)),
            }
        }
        members
    }

    fn actor(&self, actor: &merge::Actor) -> Result<Option<Actor>, Error> {
        let (catalogue, lineage) = (self.catalogue, &self.catalogue.lineage);
        let batches =
            Vec::from_iter(actor.batches.iter().map(|&at| &self.plan.batches[at as usize]));
        let members = parallel::map(batches.len(), |at| self.members(batches[at]));
        let first = catalogue.component(batches[0].sources[0].component);
        let (Some(first), Some(&(target, object))) = (first, members[0].first()) else {
            return Ok(None);
        };
        let Some(above) = lineage.above(target.object, object) else { return Ok(None) };
        let parents = members.iter().flatten().map(|(_, object)| object.parent());
        let anchor = lineage.anchor(parents, frame_of(first.likeness.frame));
        let place = anchor
            .map_or(Place::Root { level: above.level, scenes: above.scenes.into() }, Place::Child);
        let mut parent = lineage.below(anchor).map_or(DAffine3::IDENTITY, |below| below.transform);

        let class = self.settings.actor_class.as_deref().map(Arc::from);
        let holder = (self.settings.grouping == Grouping::Volume).then(|| {
            let transform =
                self.placing(&parent, actor.pivot, parent.matrix3.determinant() < 0.0, above.level);
            parent *= transform.to_affine();
            let record = class
                .clone()
                .map(|class| Arc::new(Record { class: Some(class), ..Record::default() }));
            Object {
                transform,
                record,
                batch: Some(Arc::default()),
                ..Object::new(actor.name.as_str(), place.clone())
            }
        });
        let built = parallel::map(batches.len(), |at| {
            let (batch, members) = (batches[at], &members[at]);
            let mut record =
                Record { class: class.clone().filter(|_| holder.is_none()), ..Record::default() };
            record.properties = traits_of(catalogue.world, members[0].1);
            if self.settings.component_class == merge::ComponentClass::Hierarchical {
                record.properties.insert("component".into(), "hierarchical".into());
            }
            let object = Object {
                transform: self.placing(&parent, batch.pivot, batch.is_mirrored, above.level),
                record: (record != Record::default()).then(|| Arc::new(record)),
                ..Object::new(self.name_of(batch), place.clone())
            };
            let instances =
                self.instances(batch, &(parent * object.transform.to_affine()), members)?;
            Ok(Built {
                object,
                pivot: batch.pivot,
                members: members.iter().map(|(target, _)| *target).collect(),
                instances,
            })
        });
        Ok(Some(Actor { holder, batches: built.into_iter().collect::<Result<_, Error>>()? }))
    }

    /// A batch of ours that grows keeps its name.
    fn name_of(&self, batch: &merge::Batch) -> Arc<str> {
        let is_instanced = |source: &&Source| {
            self.catalogue.lineage.instanced.binary_search(&ObjectId(source.component)).is_ok()
        };
        let whole =
            batch.sources.iter().filter(|source| source.instance.is_none()).filter(is_instanced);
        let grown = whole
            .filter_map(|source| self.catalogue.world.object(ObjectId(source.component)))
            .find(|old| old.batch.is_some());
        grown.map_or_else(|| batch.name.as_str().into(), |old| old.name.clone())
    }

    /// What puts a node under `parent` at `pivot`, as the file will store it.
    fn placing(
        &self,
        parent: &DAffine3,
        pivot: DVec3,
        is_mirrored: bool,
        level: LevelId,
    ) -> Transform {
        let must_flip = is_mirrored != (parent.matrix3.determinant() < 0.0);
        Transform::Trs {
            translation: parent
                .inverse()
                .transform_point3(pivot)
                .map(|value| self.files.stored(level, value) + 0.0),
            rotation: DQuat::IDENTITY,
            scale: DVec3::new(if must_flip { -1.0 } else { 1.0 }, 1.0, 1.0),
        }
    }

    /// Relative to `frame`, and rounded. It is these that are compared with the originals.
    fn instances(
        &self,
        batch: &merge::Batch,
        frame: &DAffine3,
        members: &[(Target, &Object)],
    ) -> Result<Vec<Instance>, Error> {
        let to_frame = frame.inverse();
        let mut last = None;
        let instances = Vec::from_iter(members.iter().map(|(target, object)| {
            last.take_if(|(parent, _)| *parent != object.parent());
            let (_, link) = last.get_or_insert_with(|| {
                let below = self.catalogue.lineage.below(object.parent());
                (object.parent(), below.map_or(to_frame, |below| to_frame * below.transform))
            });
            Instance::of(&match target.slot.zip(object.instances.as_ref()) {
                Some((slot, all)) => all
                    .get(slot)
                    .to_transform()
                    .then(&(*link * object.transform.to_affine()), DVec3::ONE),
                None => object.transform.then(link, DVec3::ONE),
            })
        }));
        match merge::compare(
            self.catalogue,
            batch,
            frame,
            instances.iter().map(Instance::to_affine),
            self.settings.metre,
        ) {
            Ok(()) => Ok(instances),
            Err(difference) => {
                Err(Error::DrawsDifferently { batch: batch.name.clone(), difference })
            }
        }
    }

    /// Says which settings had to do without the sizes of which meshes.
    pub fn missing_meshes(&self) -> Option<String> {
        const SHOWN: usize = 5;
        let needs = match (self.settings.volumes.is_empty(), self.settings.pivot) {
            (true, merge::Pivot::Centre) => "Centres",
            (true, _) => return None,
            (false, merge::Pivot::Centre) => "HLOD volumes and centres",
            (false, _) => "HLOD volumes",
        };
        let (world, batches) = (self.catalogue.world, self.plan.batches.iter());
        let meshes = batches.filter_map(|batch| {
            world.mesh(MeshId(self.catalogue.component(batch.sources[0].component)?.likeness.mesh))
        });
        let names =
            BTreeSet::from_iter(meshes.filter(|it| it.geometry.is_err()).map(|it| &*it.name));
        let shown = names.iter().take(SHOWN).copied().chain((names.len() > SHOWN).then_some("..."));
        (!names.is_empty()).then(|| {
            format!(
                "{needs} went by pivots alone for meshes whose size is not known. Give --meshes a folder with: {}",
                Vec::from_iter(shown).join(", ")
            )
        })
    }

    pub fn summary(&self) -> MergeSummary {
        let draws = |number| self.catalogue.draws_of(ObjectId(number));
        let left = self.plan.skipped.iter().map(|skipped| draws(skipped.component)).sum();
        let (mut summary, mut split) =
            (MergeSummary { draws_before: left, draws_after: left }, BTreeSet::new());
        for batch in &self.plan.batches {
            let sources = batch
                .sources
                .iter()
                .filter(|source| source.instance.is_none() || split.insert(source.component));
            let each = draws(batch.sources[0].component);
            summary.draws_before += sources.count() as u64 * each;
            summary.draws_after += each;
        }
        summary
    }

    pub(super) fn apply(
        &self,
        actors: Vec<Actor>,
        session: &mut Session,
        journal: &mut Journal,
    ) -> Result<Vec<Handled>, Error> {
        let (world, instanced) = (self.catalogue.world, &self.catalogue.lineage.instanced);
        let sources = self
            .plan
            .batches
            .iter()
            .flat_map(|batch| &batch.sources)
            .map(|source| ObjectId(source.component));
        let mut expanded = HashMap::new();
        for id in BTreeSet::from_iter(sources.filter(|id| instanced.binary_search(id).is_ok())) {
            if world.object(id).is_some_and(|object| object.batch.is_some()) {
                session.dissolve(id, journal)?;
            } else {
                expanded.extend(session.expand(id, id, Naming::Same, Vec::new(), journal)?);
            }
        }
        let (keeps_originals, mut made) =
            (self.settings.originals() == merge::Originals::Keep, Vec::new());
        for Actor { holder, batches } in actors {
            let held = holder.is_some().then(|| Place::Child(session.world.next_object_id()));
            holder.map_or(Ok(()), |holder| session.insist(Edit::Add(Box::new(holder)), journal))?;
            for Built { mut object, pivot, members, instances } in batches {
                let members = members.iter().map(|target| {
                    target.slot.and_then(|_| expanded.get(target).copied()).unwrap_or(target.object)
                });
                let members = Vec::from_iter(members);
                object.batch =
                    Some(Arc::new(Batch { members: members.clone(), instances, keeps_originals }));
                object.place = held.clone().unwrap_or(object.place);
                made.push(Handled { id: session.world.next_object_id(), pivot, members });
                session.insist(Edit::Add(Box::new(object)), journal)?;
            }
        }
        Ok(made)
    }
}

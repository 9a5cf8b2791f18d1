//! A world as the `merge` crate sees it. A component's number is its object's id.

use std::{borrow::Cow, sync::Arc};

use glam::{DAffine3, DMat3, DVec3};
use hashbrown::HashMap;
use levelwright_formats::{Batching, Carrier, Refusal};
use levelwright_geom::{Bounds, parallel};
use levelwright_merge::{Component, Likeness, Reason, Scene, Volume, is_sheared};
use levelwright_world::{Flags, Instance, LevelId, MeshId, Object, ObjectId, World};

use super::{
    likeness::{self, Traits},
    lineage::{Above, Lineage, Patterns, matches},
};
use crate::ops::Session;

/// The class of an HLOD volume, and its property for taking what only overlaps it.
const VOLUME: (&str, &str) = ("HierarchicalLODVolume", "includeOverlapping");

/// How many of a level's flaws the notes name. Each is also the reason of a skipped object.
const MOST_FLAWS: usize = 12;

pub struct Catalogue<'w> {
    pub world: &'w World,
    pub lineage: Lineage<'w>,
    pub batching: &'w dyn Batching,
    patterns: &'w Patterns,
    named_levels: u32,
    /// By mesh.
    classes: Vec<MeshId>,
    /// By object, the batch that has it; empty if there are none.
    pub batch_of: Arc<Vec<Option<ObjectId>>>,
    /// The only classes of mesh that are wanted, unless there are none.
    pub wanted: Vec<MeshId>,
    /// Whether the originals stay in their files.
    pub keeps_originals: bool,
    /// The class that new actors get.
    pub batch_class: Option<&'w str>,
    /// See [`Abilities::only_names_meshes`](levelwright_formats::Abilities::only_names_meshes).
    only_names_meshes: bool,
    /// Why batches and instanced objects must stay as they are.
    settled: HashMap<ObjectId, Reason>,
}

impl<'w> Catalogue<'w> {
    /// `classes` give for each mesh the one that stands for it. One past their end stands for itself.
    pub fn new(
        session: &'w Session,
        batching: &'w dyn Batching,
        patterns: &'w Patterns,
        classes: Vec<MeshId>,
    ) -> Self {
        Self::of_some(session, batching, patterns, classes, None)
    }

    /// With `only`, it knows just those objects, and no batches.
    pub fn of_some(
        session: &'w Session,
        batching: &'w dyn Batching,
        patterns: &'w Patterns,
        classes: Vec<MeshId>,
        only: Option<&[ObjectId]>,
    ) -> Self {
        let world = &session.world;
        let lineage = Lineage::new(world, batching, patterns, &session.settings.levels, only);
        let mut batch_of = Vec::new();
        for (id, batch) in
            lineage.instanced.iter().filter_map(|&id| Some((id, world.object(id)?.batch.as_ref()?)))
        {
            batch_of.resize(world.next_object_id().0 as usize, None);
            for member in &batch.members {
                batch_of.get_mut(member.0 as usize).into_iter().for_each(|own| *own = Some(id));
            }
        }
        let (wanted, settled, named_levels) = (Vec::new(), HashMap::new(), session.named_levels);
        Self {
            world,
            lineage,
            batching,
            patterns,
            named_levels,
            classes,
            batch_of: batch_of.into(),
            wanted,
            keeps_originals: false,
            batch_class: None,
            only_names_meshes: batching.abilities().only_names_meshes,
            settled,
        }
    }

    /// Finds the batches that cannot go into another. Call it before planning.
    pub fn settle(&mut self) {
        let (instanced, twins) = (&self.lineage.instanced, self.twins());
        let reasons = parallel::map(instanced.len(), |at| {
            let (id, object) = (instanced[at], self.world.object(instanced[at])?);
            let reason = if object.batch.is_some() {
                let mut members =
                    self.members(id).filter_map(|(member, own)| self.own_mesh(member, own));
                let first = members.next().filter(|first| first.obstacle.is_none());
                let is_uniform = first.is_some_and(|first| {
                    members.all(|own| own.obstacle.is_none() && own.likeness == first.likeness)
                });
                (!is_uniform).then_some(Reason::AlreadyBatch)
            } else if twins.contains_key(&id) {
                Some(Reason::Other("its instances go with those of another mesh".into()))
            } else {
                match self.batching.instance_properties(id, object) {
                    Err(why) => Some(Reason::Other(why.to_string().into())),
                    Ok(own) if !own.is_empty() => {
                        Some(Reason::Other("its instances have attributes of their own".into()))
                    }
                    Ok(_) => self.batching.nature(id, object).traits.map(|_| Reason::AlreadyBatch),
                }
            };
            Some((id, reason?))
        });
        self.settled = reasons.into_iter().flatten().collect();
    }

    /// The instanced siblings that repeat each other's transforms, each with the first of them.
    pub fn twins(&self) -> HashMap<ObjectId, ObjectId> {
        let (mut firsts, mut twins) = (HashMap::new(), HashMap::new());
        for &id in &self.lineage.instanced {
            let Some((object, instances)) =
                self.world.object(id).and_then(|own| Some((own, own.instances.as_ref()?)))
            else {
                continue;
            };
            let Instance { translation, .. } = instances.get(0);
            let key =
                (object.parent(), instances.slots(), translation.to_array().map(f32::to_bits));
            let (first, lead) = *firsts.entry(key).or_insert((id, object));
            let is_twin = (&lead.place, lead.transform, &lead.instances)
                == (&object.place, object.transform, &object.instances);
            if first != id && is_twin && lead.mesh != object.mesh {
                twins.extend([(first, first), (id, first)]);
            }
        }
        twins
    }

    pub fn class_of(&self, mesh: MeshId) -> MeshId {
        self.classes.get(mesh.0 as usize).copied().unwrap_or(mesh)
    }

    pub fn batch_of(&self, id: ObjectId) -> Option<ObjectId> {
        *self.batch_of.get(id.0 as usize)?
    }

    /// The batch's member in a slot, if it still has it.
    pub fn member(&self, batch: ObjectId, slot: u32) -> Option<(ObjectId, &'w Object)> {
        let id = *self.world.object(batch)?.batch.as_ref()?.members.get(slot as usize)?;
        let object = self.world.object(id).filter(|_| self.batch_of(id) == Some(batch))?;
        self.lineage.above(id, object).map(|_| (id, object))
    }

    pub fn members(&self, batch: ObjectId) -> impl Iterator<Item = (ObjectId, &'w Object)> {
        let slots = self
            .world
            .object(batch)
            .and_then(|own| own.batch.as_ref())
            .map_or(0, |own| own.members.len());
        (0..slots as u32).filter_map(move |slot| self.member(batch, slot))
    }

    /// `None` unless the object is placed in a level that was named.
    #[inline]
    pub fn above(&self, id: ObjectId, object: &'w Object) -> Option<Above<'_>> {
        self.lineage.above(id, object).filter(|above| above.level.0 < self.named_levels)
    }

    pub fn is_selected(&self, id: ObjectId, object: &Object, above: &Above<'_>) -> bool {
        // Both are asked, since a pattern that never matches is reported.
        let [is_included, is_excluded] = [&self.patterns.include, &self.patterns.exclude]
            .map(|globs| matches(globs, self.world, id, object));
        (above.is_included || is_included) && !(above.is_excluded || is_excluded)
    }

    pub fn is_volume(&self, id: ObjectId, object: &Object) -> bool {
        ((object.record.is_some() || object.class.is_some())
            && self.world.classes().is_a(object, VOLUME.0))
            || matches(&self.patterns.volumes, self.world, id, object)
    }

    pub fn volumes(&self) -> Vec<Volume> {
        let may_have =
            !self.patterns.volumes.is_empty() || self.world.classes().get(VOLUME.0).is_some();
        let ids = (0..self.world.next_object_id().0).map(ObjectId).take_while(|_| may_have);
        let volumes = ids.filter_map(|id| {
            let object = self.world.object(id).filter(|object| self.is_volume(id, object))?;
            self.lineage.above(id, object)?;
            let says = self.world.classes().properties(object).remove(VOLUME.1);
            let own = self
                .batching
                .extent(id)
                .map(|own| own.transformed(&self.world.transform_of(id.into())));
            let bounds = match own.unwrap_or_else(|| self.world.bounds_of(id.into())) {
                // An empty stands for the cube that Blender draws for one.
                none if none.is_empty() => Bounds::at(DVec3::ZERO)
                    .grown(1.0)
                    .transformed(&self.world.transform_of(id.into())),
                bounds => bounds,
            };
            Some(Volume { bounds, includes_overlapping: says.is_some_and(|says| says == true) })
        });
        volumes.collect()
    }

    /// The component of the object's own mesh, whatever its transform and whether or not a batch has it.
    #[inline]
    pub fn untransformed(
        &self,
        id: ObjectId,
        object: &'w Object,
    ) -> Option<(Component<'w, Traits>, Above<'_>)> {
        let (own_mesh, above) = (object.mesh?, self.above(id, object)?);
        let (mesh, class) = (self.world.mesh(own_mesh)?, self.class_of(own_mesh));
        let (nature, properties) =
            (self.batching.nature(id, object), likeness::traits_of(self.world, object));
        let carrier = self.batching.carrier(id);
        let reason = |why: Refusal| Reason::Other(why.to_string().into());
        let is_wanted = self.is_selected(id, object, &above)
            && (self.wanted.is_empty() || self.wanted.contains(&class));
        let obstacle = (!is_wanted)
            .then_some(Reason::Excluded)
            .or_else(|| self.is_volume(id, object).then(|| Reason::Other("it is a volume".into())))
            .or_else(|| likeness::obstacle(object.flags | above.flags, &properties))
            .or_else(|| (!self.only_names_meshes).then(|| likeness::unread(mesh, object)).flatten())
            // The components of an actor share a reason of their own, which their root would split.
            .or_else(|| carrier.and(nature.obstacle.clone()).map(reason))
            .or_else(|| above.obstacle.clone())
            .or_else(|| nature.obstacle.map(reason))
            .or_else(|| {
                let goes = || !self.keeps_originals && self.batch_of(id).is_none();
                let why = nature.must_stay.filter(|_| goes())?;
                Some(Reason::Other(format!("{why}, so it takes --originals keep").into()))
            });
        let is_plain = above.scenes.len() == 1 && nature.traits.is_none() && properties.is_empty();
        let more =
            (!is_plain).then(|| format!("{:?}", (above.scenes, nature.traits, properties)).into());
        let likeness = Likeness {
            level: above.level.0,
            frame: number_of(above.frame),
            mesh: class.0,
            traits: Traits { scene: above.scenes[0], more },
            ..Likeness::default()
        };
        let parent = || {
            object
                .parent()
                .and_then(|parent| self.world.object(parent))
                .map_or("", |parent| &parent.name)
        };
        let label = if let Some(carrier) = carrier.filter(|carrier| !carrier.label.is_empty()) {
            carrier.label
        } else if !object.name.is_empty() {
            &object.name
        } else {
            [&*mesh.name, parent()].into_iter().find(|name| !name.is_empty()).unwrap_or("Mesh")
        };
        let component = Component {
            label,
            actor: id.0,
            actor_class: self
                .class_of_carrier(carrier)
                .unwrap_or_else(|| self.world.classes().name_of(object)),
            likeness,
            transform: DAffine3::IDENTITY,
            // Without its size, a mesh is where its pivot is.
            bounds: if mesh.bounds.is_finite() || !self.only_names_meshes {
                mesh.bounds
            } else {
                Bounds::at(DVec3::ZERO)
            },
            slots: object.instances.as_ref().map(|instances| instances.slots()),
            is_painted: likeness::is_painted(self.world, object),
            obstacle,
        };
        Some((component, above))
    }

    /// Spelt as the class of new actors is, if it is that.
    fn class_of_carrier(&self, carrier: Option<Carrier<'w>>) -> Option<&'w str> {
        let carrier = carrier?;
        Some(self.batch_class.filter(|class| carrier.is_of_class(class)).unwrap_or(carrier.class))
    }

    /// Each flaw that reading went on past, with its level.
    pub fn flaws(&self) -> impl Iterator<Item = String> {
        let levels = (0..self.named_levels).map(LevelId).zip(self.world.levels());
        levels.flat_map(|(id, level)| {
            let (all, name) = (self.batching.flaws(id), &level.name);
            let more = all.get(MOST_FLAWS..).filter(|more| !more.is_empty());
            let more = more.map(|more| format!("{name}: {} more flaws", more.len()));
            all.iter().take(MOST_FLAWS).map(move |flaw| format!("{name}: {flaw}")).chain(more)
        })
    }

    #[inline]
    fn own_mesh(&self, id: ObjectId, object: &'w Object) -> Option<Component<'w, Traits>> {
        let (mut component, above) = self.untransformed(id, object)?;
        component.transform = above.transform * object.transform.to_affine();
        // What its parent shears can still share a batch under that parent.
        if !above.is_square
            && is_sheared(
                &(self.frame_axes(component.likeness.frame).inverse()
                    * component.transform.matrix3),
            )
        {
            component.likeness.frame = number_of(object.parent());
        }
        Some(component)
    }

    /// How many draw calls one copy of the object's mesh takes.
    pub fn draws(&self, id: ObjectId, object: &'w Object) -> u64 {
        let unseen = Flags::HIDDEN | Flags::EDITOR_ONLY | Flags::COLLIDER_ONLY;
        let is_drawn = self
            .above(id, object)
            .is_some_and(|above| !(above.flags | object.flags).intersects(unseen))
            && object.instances.as_ref().is_none_or(|instances| instances.count() > 0);
        let mesh = object.mesh.filter(|_| is_drawn).and_then(|mesh| self.world.mesh(mesh));
        mesh.map_or(0, |mesh| {
            mesh.geometry.as_ref().map_or(1, |geometry| geometry.sections.len().max(1) as u64)
        })
    }

    /// The same for a component, which may be a batch.
    pub fn draws_of(&self, id: ObjectId) -> u64 {
        match self.world.object(id).filter(|_| self.batch_of(id).is_none()) {
            Some(object) if object.batch.is_none() => self.draws(id, object),
            Some(_) => self.members(id).next().map_or(0, |(id, member)| self.draws(id, member)),
            None => 0,
        }
    }

    pub fn all_draws(&self) -> u64 {
        let draws = |ids: std::ops::Range<usize>| {
            ids.map(|id| self.draws_of(ObjectId(id as u32))).sum::<u64>()
        };
        parallel::map_ranges(self.count() as usize, 1 << 14, draws).into_iter().sum()
    }
}

/// A [`Likeness::frame`].
fn number_of(frame: Option<ObjectId>) -> u32 {
    frame.map_or(0, |frame| frame.0 + 1)
}

pub fn frame_of(number: u32) -> Option<ObjectId> {
    number.checked_sub(1).map(ObjectId)
}

impl Scene for Catalogue<'_> {
    type Traits = Traits;

    fn count(&self) -> u32 {
        self.world.next_object_id().0
    }

    #[inline]
    fn component(&self, number: u32) -> Option<Component<'_, Traits>> {
        let id = ObjectId(number);
        let object = self.world.object(id).filter(|_| self.batch_of(id).is_none())?;
        let mut component = match (&object.batch, &object.instances) {
            (None, None) => return self.own_mesh(id, object),
            (None, Some(instances)) => {
                let mut own = self.own_mesh(id, object).filter(|_| instances.count() > 0)?;
                if self.batching.carrier(id).is_some_and(|carrier| carrier.is_reversed) {
                    own.transform.matrix3.x_axis *= -1.0;
                }
                own
            }
            (Some(batch), _) => {
                let (first, member) = self.members(id).next()?;
                let own = self.own_mesh(first, member)?;
                let actor_class =
                    self.class_of_carrier(self.batching.carrier(id)).unwrap_or(own.actor_class);
                Component { slots: Some(batch.members.len() as u32), actor_class, ..own }
            }
        };
        component.obstacle = component.obstacle.or_else(|| self.settled.get(&id).cloned());
        Some(component)
    }

    fn instance(&self, number: u32, slot: u32) -> Option<DAffine3> {
        let (id, object) = match (ObjectId(number), self.world.object(ObjectId(number))?) {
            (id, object) if object.batch.is_some() => self.member(id, slot)?,
            own => own,
        };
        let placed = self.lineage.below(object.parent())?.transform * object.transform.to_affine();
        match object.instances.as_ref().filter(|_| id.0 == number) {
            Some(instances) => {
                instances.is_present(slot).then(|| placed * instances.get(slot).to_affine())
            }
            None => Some(placed),
        }
    }

    fn instance_label(&self, number: u32, slot: u32) -> Option<&str> {
        let (id, member) = self.member(ObjectId(number), slot)?;
        Some(self.own_mesh(id, member)?.label)
    }

    fn actor_kind(&self, likeness: &Likeness<Traits>) -> u32 {
        self.batching.actor_kind(MeshId(likeness.mesh))
    }

    fn frame_axes(&self, frame: u32) -> DMat3 {
        self.lineage.below(frame_of(frame)).map_or(DMat3::IDENTITY, |below| below.transform.matrix3)
    }

    fn names(&self) -> impl Iterator<Item = Cow<'_, str>> {
        let ids = (0..self.count()).map(ObjectId).filter(|&id| !self.world.is_removed(id));
        ids.filter_map(|id| Some(Cow::Borrowed(&*self.world.object(id)?.name)))
    }
}

//! Which edits a glTF file can hold. Saving asks the same questions of the state that it is given.

use glam::DAffine3;
use levelwright_world::{
    Edit, Flags, Geometry, LevelId, Mesh, MeshId, Object, ObjectId, Place, Properties, Record,
    Seat, Transform, World,
};
use serde_json::Value;

use super::{Set, class, origin::Origin, resource::Kind};
use crate::Refusal;

pub type Verdict = Result<(), Refusal>;

/// The cosine between two axes of a matrix above which it counts as sheared.
const MOST_SHEAR: f64 = 1e-5;
/// How deep a property may nest. Readers of JSON stop not far beyond.
const DEEPEST_PROPERTY: usize = 64;

pub fn require(holds: bool, otherwise: Refusal) -> Verdict {
    if holds { Ok(()) } else { Err(otherwise) }
}

impl Set {
    /// Where `object`, which has the id `id`, comes from; nowhere if it is wholly new.
    pub(super) fn origin(&self, id: ObjectId, object: &Object) -> Option<Origin<'_>> {
        let is_copy = self.snapshot.object(id).is_none();
        let source = if is_copy { object.copy_of? } else { id };
        let (document, node) = self.source_of(source)?;
        Some(Origin { document, node, as_read: self.snapshot.object(source)?, is_copy })
    }

    /// An edit of something that does not exist passes, and is left for the world to reject.
    pub fn check(&self, world: &World, edit: &Edit) -> Verdict {
        let origin = |id| self.origin(id, world.object(id)?);
        let ask = |id, question: fn(Origin<'_>) -> Verdict| origin(id).map_or(Ok(()), question);
        match edit {
            Edit::SetTransform(id, transform) => check_transform(origin(*id), transform),
            Edit::SetInstance(id, ..) => ask(*id, |node| node.check_instances_movable()),
            Edit::SetSeat(target, seat) => {
                check_seat(seat).and(ask(target.object, |node| node.check_extras()))
            }
            Edit::SetRecordId(id, _) => ask(*id, |node| node.check_extras()),
            Edit::SetProperties(id, class, properties) => {
                if let Some((class, (level, _))) = class.as_ref().zip(world.level_of(*id)) {
                    self.check_class(world, class, level)?;
                }
                check_properties(properties).and(ask(*id, |node| node.check_extras()))
            }
            Edit::Sculpt(sculpt) => (self.source_of_mesh(sculpt.mesh))
                .map_or(Ok(()), |(document, source)| document.check_sculptable(source)),
            Edit::AddInstance(id, _) => ask(*id, |node| node.check_instances_divisible()),
            Edit::SetPresent(_, true) | Edit::Terrain(..) => Ok(()),
            Edit::SetPresent(target, false) if target.slot.is_some() => {
                ask(target.object, |node| node.check_instances_divisible())
            }
            Edit::SetPresent(target, false) => world
                .subtree(target.object)
                .try_for_each(|id| ask(id, |node| node.check_removable())),
            Edit::Reparent(id, place, transform) => {
                let Some(level) = self.check_place(world, place)? else { return Ok(()) };
                check_transform(origin(*id), transform)?;
                world.object(*id).map_or(Ok(()), |object| check_holder(world, object, place))?;
                let mut objects = world.subtree(*id).filter_map(|id| Some((id, world.object(id)?)));
                objects.try_for_each(|(id, object)| {
                    self.check_class(world, world.classes().name_of(object), level)?;
                    match (origin(id), object.mesh) {
                        (Some(origin), _) => origin.check_movable_to(level),
                        (None, Some(mesh)) => self.check_placeable(world, mesh, level),
                        (None, None) => Ok(()),
                    }
                })
            }
            Edit::Add(object) => {
                let Some(level) = self.check_place(world, &object.place)? else { return Ok(()) };
                check_holder(world, object, &object.place)?;
                self.check_added(world, world.next_object_id(), object, level)
            }
        }
    }

    /// Whether an object that was not read can be written to `level`.
    pub(super) fn check_added(
        &self,
        world: &World,
        id: ObjectId,
        object: &Object,
        level: LevelId,
    ) -> Verdict {
        let origin = self.origin(id, object);
        let storable = Flags::HIDDEN | Flags::EDITOR_ONLY | Flags::MORPHED;
        let inherited = origin.map_or(Flags::empty(), |origin| origin.as_read.flags);
        if let Some(unread) = &object.unread {
            return Err(Refusal::Unreadable(unread.reason.clone()));
        }
        match (origin, object.mesh) {
            (Some(origin), _) => origin.check_copy(object, level)?,
            (None, Some(mesh)) => self.check_placeable(world, mesh, level)?,
            (None, None) => {}
        }
        require((storable | inherited).contains(object.flags), Refusal::DerivedFlags)?;
        let mut instances = object.instances.iter();
        let is_finite = instances.all(|all| all.present().all(|slot| all.get(slot).is_finite()));
        require(is_finite, Refusal::OutOfRange)?;
        object.record.as_deref().map_or(Ok(()), check_record)?;
        self.check_class(world, world.classes().name_of(object), level)?;
        check_transform(origin, &object.transform)
    }

    /// Whether the level can declare the class.
    pub(super) fn check_class(&self, world: &World, name: &str, level: LevelId) -> Verdict {
        let has_room =
            self.documents.get(level.0 as usize).is_none_or(|found| !found.has_foreign_extras);
        class::to_store(world.classes(), name).into_iter().try_for_each(|class| {
            require(has_room, Refusal::NoPlaceForClass).and(check_properties(&class.defaults))
        })
    }

    fn check_placeable(&self, world: &World, mesh: MeshId, level: LevelId) -> Verdict {
        match self.source_of_mesh(mesh) {
            Some((document, source)) if document.level == level => {
                let geometry = self.snapshot.mesh(mesh).map(|mesh| &mesh.geometry);
                // Once a node places it, a broken mesh would stop the level from opening.
                match geometry {
                    Some(Err(unread)) if !source.is_placed => {
                        Err(Refusal::Unreadable(unread.reason.clone()))
                    }
                    _ => Ok(()),
                }
            }
            Some((document, source)) => {
                self.check_placeable(world, mesh, document.level)?;
                document.fingerprint(&document.store.reader(), Kind::Mesh, source.index).map(drop)
            }
            None => world.mesh(mesh).map_or(Ok(()), |mesh| storable_geometry(mesh).map(drop)),
        }
    }

    /// Gives the level that `place` is in.
    pub(super) fn check_place(
        &self,
        world: &World,
        place: &Place,
    ) -> Result<Option<LevelId>, Refusal> {
        match place {
            Place::Child(parent) => Ok(world.level_of(*parent).map(|(level, _)| level)),
            Place::Root { level, scenes } => {
                let has_scenes = self.documents.get(level.0 as usize).is_none_or(|d| d.has_scenes);
                require(has_scenes || !scenes.is_empty(), Refusal::NoScenes).map(|()| Some(*level))
            }
        }
    }
}

/// A batch goes when it is undone or emptied, so nothing else may hang under one.
fn check_holder(world: &World, object: &Object, place: &Place) -> Verdict {
    let Place::Child(parent) = *place else { return Ok(()) };
    let holder = world.object(parent).and_then(|parent| parent.batch.as_ref());
    let is_drawn = object.batch.as_ref().is_some_and(|batch| !batch.members.is_empty());
    require(holder.is_none_or(|holder| holder.members.is_empty() && is_drawn), Refusal::UnderBatch)
}

/// The geometry of an added mesh.
pub fn storable_geometry(mesh: &Mesh) -> Result<&Geometry, Refusal> {
    let geometry =
        mesh.geometry.as_ref().map_err(|unread| Refusal::Unreadable(unread.reason.clone()))?;
    require(!geometry.positions.is_empty(), Refusal::EmptyMesh).map(|()| geometry)
}

fn check_seat(seat: &Seat) -> Verdict {
    let is_finite =
        seat.up.is_none_or(|up| up.is_finite()) && seat.offset.is_none_or(f64::is_finite);
    require(is_finite, Refusal::OutOfRange)
}

fn check_properties(properties: &Properties) -> Verdict {
    fn fits(value: &Value, depth: usize) -> bool {
        match value {
            Value::Array(values) => depth > 0 && values.iter().all(|value| fits(value, depth - 1)),
            Value::Object(members) => {
                depth > 0 && members.values().all(|value| fits(value, depth - 1))
            }
            _ => true,
        }
    }
    require(properties.values().all(|value| fits(value, DEEPEST_PROPERTY)), Refusal::TooDeep)
}

pub fn check_record(record: &Record) -> Verdict {
    record.instances.values().chain([&record.seat]).try_for_each(check_seat)?;
    check_properties(&record.properties)
}

pub fn check_transform(origin: Option<Origin<'_>>, new: &Transform) -> Verdict {
    let old = origin.map_or(&Transform::IDENTITY, |origin| &origin.as_read.transform);
    if new == old {
        return Ok(());
    }
    origin.map_or(Ok(()), |origin| origin.check_free_to_take(new))?;
    let fits = match new {
        Transform::Trs { translation, rotation, scale } => {
            translation.as_vec3().is_finite()
                && rotation.as_quat().is_finite()
                && scale.as_vec3().is_finite()
        }
        Transform::Matrix(matrix) => matrix.as_affine3a().is_finite(),
    };
    require(fits, Refusal::OutOfRange)?;
    match (old, new) {
        // Whatever is wrong with the axes was wrong before.
        (Transform::Matrix(old), Transform::Matrix(new)) if old.matrix3 == new.matrix3 => Ok(()),
        (_, Transform::Matrix(matrix)) => require(is_decomposable(matrix), Refusal::Shear),
        _ => Ok(()),
    }
}

fn is_decomposable(transform: &DAffine3) -> bool {
    let axes = [0, 1, 2].map(|axis| transform.matrix3.col(axis).try_normalize());
    let [Some(x), Some(y), Some(z)] = axes else { return false };
    [x.dot(y), y.dot(z), z.dot(x)].iter().all(|cosine| cosine.abs() <= MOST_SHEAR)
}

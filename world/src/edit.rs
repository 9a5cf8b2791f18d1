use std::{mem::replace, sync::Arc};

use levelwright_geom::Bounds;
use levelwright_terrain::Patch;

use crate::{
    Instance, Instances, LevelId, MeshId, Object, ObjectId, Place, Properties, Record, Sculpt,
    Seat, Target, Transform, World, world::Node,
};

/// One change to a world.
#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    /// Replaces an object's transform.
    SetTransform(ObjectId, Transform),
    /// Replaces the transform of the instance in a slot.
    SetInstance(ObjectId, u32, Instance),
    /// Replaces a recorded seat. The default seat erases it.
    SetSeat(Target, Seat),
    /// Replaces an object's lasting name, [`Record::id`].
    SetRecordId(ObjectId, Option<Arc<str>>),
    /// Removes an instance, or an object with its descendants; or brings it back.
    SetPresent(Target, bool),
    /// Hangs an object elsewhere, even in another level, with a transform for its new parent.
    Reparent(ObjectId, Place, Transform),
    /// Adds an object, which gets [`World::next_object_id`].
    Add(Box<Object>),
    /// Adds an instance to an instanced object, in a new last slot.
    AddInstance(ObjectId, Instance),
    /// Moves vertices of a mesh, wherever it is placed.
    Sculpt(Box<Sculpt>),
    /// Changes corners or settings of an object's terrain.
    Terrain(ObjectId, Arc<Patch>),
    /// Replaces an object's [`Record::class`] and [`Record::properties`].
    SetProperties(ObjectId, Option<Arc<str>>, Properties),
}

/// What an edit did.
#[derive(Clone, Debug, PartialEq)]
pub struct Applied {
    /// The edit that undoes it.
    pub inverse: Edit,
    /// Round what it changed, before and after: in the world, or for a sculpt round the moved
    /// vertices in the mesh's own space.
    pub dirty: Bounds,
}

impl Edit {
    /// Roughly the memory that it holds.
    pub fn bytes(&self) -> usize {
        size_of::<Self>()
            + match self {
                Self::Sculpt(sculpt) => size_of_val(sculpt.vertices.as_slice()),
                Self::Terrain(_, patch) => size_of_val(patch.corners.as_slice()),
                Self::Add(_) => size_of::<Object>(),
                Self::SetProperties(_, _, properties) => 128 * properties.len(),
                _ => 0,
            }
    }
}

/// Why a world refused a change. The world is as it was.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum EditError {
    /// The object or instance does not exist.
    #[error("object {} or its instance does not exist", .0.object.0)]
    NoTarget(Target),
    /// The mesh does not exist.
    #[error("mesh {} does not exist", .0.0)]
    NoMesh(MeshId),
    /// The mesh could not be read, or has no such vertex.
    #[error("mesh {} has no such vertex", .0.0)]
    NoVertex(MeshId),
    /// The object has no terrain.
    #[error("object {} has no terrain", .0.0)]
    NoTerrain(ObjectId),
    /// The terrain refused.
    #[error(transparent)]
    Terrain(#[from] levelwright_terrain::Error),
    /// The level, or one of the scenes asked for, does not exist.
    #[error("level {} or its scene does not exist", .0.0)]
    NoLevel(LevelId),
    /// The object would be its own ancestor.
    #[error("object {} would be its own ancestor", .0.0)]
    Cycle(ObjectId),
    /// The object lies deeper than [`World::MAX_DEPTH`].
    #[error("object {} is nested more than {} deep", .0.0, World::MAX_DEPTH)]
    TooDeep(ObjectId),
    /// A transform or position holds a NaN or an infinity.
    #[error("a transform or position is not finite")]
    NotFinite,
}

impl World {
    /// Makes one change, or none at all.
    pub fn apply(&mut self, edit: Edit) -> Result<Applied, EditError> {
        let target = match edit {
            Edit::SetTransform(id, _)
            | Edit::SetRecordId(id, _)
            | Edit::Reparent(id, ..)
            | Edit::SetProperties(id, ..) => id.into(),
            Edit::SetInstance(object, slot, _) => Target { object, slot: Some(slot) },
            Edit::SetSeat(target, _) | Edit::SetPresent(target, _) => target,
            Edit::Add(_) => self.next_object_id().into(),
            Edit::AddInstance(object, instance) => return self.add_instance(object, instance),
            Edit::Sculpt(sculpt) => return self.sculpt(sculpt),
            Edit::Terrain(id, patch) => return self.patch_terrain(id, patch),
        };
        let before = self.bounds_of(target);
        let inverse = self.swap(target, edit)?;
        if let Edit::SetTransform(object, _)
        | Edit::Reparent(object, ..)
        | Edit::SetPresent(Target { object, slot: None }, _) = inverse
        {
            self.pass_change_down(object);
        }
        Ok(Applied { inverse, dirty: before.union(self.bounds_of(target)) })
    }

    fn add_instance(&mut self, object: ObjectId, instance: Instance) -> Result<Applied, EditError> {
        finite(instance.is_finite())?;
        let target =
            Target { object, slot: Some(self.instances_mut(object.into())?.push(instance)) };
        Ok(Applied { inverse: Edit::SetPresent(target, false), dirty: self.bounds_of(target) })
    }

    fn sculpt(&mut self, mut sculpt: Box<Sculpt>) -> Result<Applied, EditError> {
        let bounds = |sculpt: &Sculpt| {
            sculpt.vertices.iter().map(|(_, at)| Bounds::at(at.as_dvec3())).collect::<Bounds>()
        };
        finite(sculpt.vertices.iter().all(|(_, position)| position.is_finite()))?;
        let (id, after) = (sculpt.mesh, bounds(&sculpt));
        let mesh = self.meshes.get_mut(id.0).ok_or(EditError::NoMesh(id))?;
        mesh.swap_vertices(&mut sculpt.vertices).ok_or(EditError::NoVertex(id))?;
        Ok(Applied { dirty: after.union(bounds(&sculpt)), inverse: Edit::Sculpt(sculpt) })
    }

    fn swap(&mut self, target: Target, edit: Edit) -> Result<Edit, EditError> {
        Ok(match edit {
            Edit::SetTransform(id, transform) => {
                finite(transform.to_affine().is_finite())?;
                let object = &mut self.node_mut(target)?.object;
                Edit::SetTransform(id, replace(&mut object.transform, transform))
            }
            Edit::SetInstance(id, slot, instance) => {
                finite(instance.is_finite())?;
                let instances = self.instances_mut(target)?;
                let old = instances.get(slot);
                instances.set(slot, instance);
                Edit::SetInstance(id, slot, old)
            }
            Edit::SetSeat(_, seat) => {
                let old = self.change_record(target, |record| match target.slot {
                    None => Some(replace(&mut record.seat, seat)),
                    Some(slot) if seat == Seat::default() => record.instances.remove(&slot),
                    Some(slot) => record.instances.insert(slot, seat),
                })?;
                Edit::SetSeat(target, old.unwrap_or_default())
            }
            Edit::SetRecordId(id, name) => {
                let old = self.change_record(target, |record| replace(&mut record.id, name))?;
                Edit::SetRecordId(id, old)
            }
            Edit::SetPresent(..) if self.is_forgotten(target) => {
                return Err(EditError::NoTarget(target));
            }
            Edit::SetPresent(_, present) => {
                let was = match target.slot {
                    Some(slot) => self.instances_mut(target)?.set_present(slot, present),
                    None => !replace(&mut self.node_mut(target)?.removed, !present),
                };
                Edit::SetPresent(target, was)
            }
            Edit::Reparent(id, place, transform) => {
                finite(transform.to_affine().is_finite())?;
                self.check_place(&place, self.nodes.len())?;
                if let Place::Child(parent) = place {
                    self.check_adoption(parent, id)?;
                }
                if let Some(siblings) = self.siblings_mut(id)
                    && let Ok(at) = siblings.binary_search(&id)
                {
                    siblings.remove(at);
                }
                let object = &mut self.node_mut(target)?.object;
                let old_place = replace(&mut object.place, place);
                let old_transform = replace(&mut object.transform, transform);
                self.link(id);
                Edit::Reparent(id, old_place, old_transform)
            }
            Edit::Add(object) => {
                finite(object.transform.to_affine().is_finite())?;
                self.add_objects(vec![*object])?;
                Edit::SetPresent(target, false)
            }
            Edit::SetProperties(id, class, properties) => self.change_record(target, |record| {
                Edit::SetProperties(
                    id,
                    replace(&mut record.class, class),
                    replace(&mut record.properties, properties),
                )
            })?,
            Edit::AddInstance(..) | Edit::Sculpt(_) | Edit::Terrain(..) => {
                return Ok(self.apply(edit)?.inverse);
            }
        })
    }

    fn check_adoption(&self, parent: ObjectId, id: ObjectId) -> Result<(), EditError> {
        if self.lineage(parent).any(|(ancestor, _)| ancestor == id) {
            return Err(EditError::Cycle(id));
        }
        let sinking = (self.depth_of(parent) + 1).saturating_sub(self.depth_of(id));
        let is_too_deep = |&id: &ObjectId| self.depth_of(id) + sinking > Self::MAX_DEPTH;
        self.subtree(id).find(is_too_deep).map_or(Ok(()), |id| Err(EditError::TooDeep(id)))
    }

    fn node_mut(&mut self, target: Target) -> Result<&mut Node, EditError> {
        let has_slot = |node: &&mut Node| {
            let slots = node.object.instances.as_ref().map_or(0, |instances| instances.slots());
            target.slot.is_none_or(|slot| slot < slots)
        };
        self.nodes.get_mut(target.object.0).filter(has_slot).ok_or(EditError::NoTarget(target))
    }

    fn instances_mut(&mut self, target: Target) -> Result<&mut Instances, EditError> {
        let instances = self.node_mut(target)?.object.instances.as_mut();
        instances.map(Arc::make_mut).ok_or(EditError::NoTarget(target))
    }

    fn change_record<T>(
        &mut self,
        target: Target,
        change: impl FnOnce(&mut Record) -> T,
    ) -> Result<T, EditError> {
        let record = &mut self.node_mut(target)?.object.record;
        let old = change(Arc::make_mut(record.get_or_insert_default()));
        record.take_if(|record| **record == Record::default());
        Ok(old)
    }
}

fn finite(is_finite: bool) -> Result<(), EditError> {
    is_finite.then_some(()).ok_or(EditError::NotFinite)
}

//! Checks a client's edits and turns them into the world's.

use std::sync::Arc;

use glam::{DAffine3, DMat4, DQuat, DVec3, DVec4, Vec3};
use levelwright_world::{
    self as world, Edit, EditError, Flags, Instance, Instances, LevelId, Mesh, MeshId, Object,
    ObjectId, Place, Properties, Record, Sculpt, Seat, Target, Transform, World,
};
use serde_json::Value;

use super::{Data, EditOp, NewObject, Placing, Poses, SeatRecord};
use crate::ops::{Access, Anchor, Error, finding::Id};

pub struct Decoder<'a> {
    /// Only meshes are added to it here.
    pub world: &'a mut World,
    pub access: &'a Access,
    /// What each earlier edit of the transaction added.
    pub earlier: &'a [Option<String>],
}

fn invalid<T>(problem: impl Into<String>) -> Result<T, Error> {
    Err(Error::Invalid(problem.into()))
}

impl Decoder<'_> {
    /// The edits that `op` comes to, and the id of what it adds.
    pub fn decode(&mut self, op: &EditOp) -> Result<(Vec<Edit>, Option<String>), Error> {
        let edit = match op {
            EditOp::AddMesh { name, positions, indices, material, double_sided } => {
                let (positions, triangles) = (
                    positions.read("positions", self.access)?,
                    indices.read("indices", self.access)?,
                );
                let Some(mesh) =
                    Mesh::new(name, positions.into(), triangles.into(), material, *double_sided)
                else {
                    return invalid("a position is not finite, or an index is out of range");
                };
                return Ok((Vec::new(), Some(self.world.add_mesh(mesh).0.to_string())));
            }
            EditOp::Add(new) => {
                return Ok((
                    vec![Edit::Add(Box::new(self.new_object(new)?))],
                    Some(self.world.next_object_id().0.to_string()),
                ));
            }
            EditOp::AddInstances { id, instances } => {
                let (object, first) =
                    self.instanced(id).map(|(object, instances)| (object, instances.slots()))?;
                let added = self
                    .poses(instances, |_| Ok(Instance::IDENTITY))?
                    .into_iter()
                    .map(|(_, instance)| Edit::AddInstance(object, instance));
                return Ok((
                    added.collect(),
                    Some(Id(Target { object, slot: Some(first) }).to_string()),
                ));
            }
            EditOp::MoveInstances { id, instances: poses } => {
                let (object, instances) = self.instanced(id)?;
                let old = |slot| {
                    instances
                        .is_present(slot)
                        .then(|| instances.get(slot))
                        .ok_or(EditError::NoTarget(Target { object, slot: Some(slot) }).into())
                };
                return Ok((
                    self.poses(poses, old)?
                        .into_iter()
                        .map(|(slot, instance)| Edit::SetInstance(object, slot, instance))
                        .collect(),
                    None,
                ));
            }
            EditOp::Remove { id } => Edit::SetPresent(self.present(id)?.0, false),
            EditOp::Restore { id } => match self.resolve(id)?.parse()? {
                Id(target) if self.world.is_forgotten(target) => {
                    return invalid(format!("{id} is gone: the history no longer reaches it"));
                }
                Id(target) => Edit::SetPresent(target, true),
            },
            EditOp::Move { id, transform } => self.movement(id, transform)?,
            EditOp::Reparent { id, parent, level, transform } => {
                let (id, object) = self.object(id)?;
                let level = level
                    .filter(|_| parent.is_none())
                    .or(self.world.level_of(id).map(|(level, _)| level.0));
                Edit::Reparent(
                    id,
                    self.place(parent.as_deref(), level)?,
                    transform.over(&object.transform)?,
                )
            }
            EditOp::SetVertices { mesh, first, indices, positions } => {
                self.sculpt(mesh, *first, indices.as_ref(), positions)?
            }
            EditOp::PatchTerrain(patch) => {
                patch.to_edit(self.world, self.object(&patch.id)?.0, self.access)?
            }
            EditOp::SetProperties { id, class, properties } => {
                let (id, object) = self.object(id)?;
                let Record { class: old_class, properties: mut all, .. } =
                    object.record.as_deref().cloned().unwrap_or_default();
                all.extend(properties.clone());
                Edit::SetProperties(
                    id,
                    self.class(class.as_deref())?.or(old_class),
                    without_nulls(all),
                )
            }
            EditOp::SetSeat { id, seat } => Edit::SetSeat(self.present(id)?.0, seat.to_seat()?),
            EditOp::SetBaseName { id, name } => {
                Edit::SetRecordId(self.object(id)?.0, name.as_deref().map(Arc::from))
            }
        };
        Ok((vec![edit], None))
    }

    /// `text`, with a `$n` at its start replaced by the id that it stands for.
    fn resolve(&self, text: &str) -> Result<String, Error> {
        let Some(reference) = text.strip_prefix('$') else { return Ok(text.into()) };
        let (number, rest) = reference.split_at(reference.find(':').unwrap_or(reference.len()));
        match number.parse::<usize>().ok().and_then(|number| self.earlier.get(number)?.as_ref()) {
            Some(id) => Ok(format!("{id}{rest}")),
            None => invalid(format!("{text:?} names no earlier edit that added something")),
        }
    }

    fn present(&self, id: &str) -> Result<(Target, &Object), Error> {
        let Id(target) = self.resolve(id)?.parse()?;
        let object = self.world.object(target.object).filter(|_| self.world.holds(target));
        Ok((target, object.ok_or(EditError::NoTarget(target))?))
    }

    fn object(&self, id: &str) -> Result<(ObjectId, &Object), Error> {
        match self.present(id)? {
            (Target { object: id, slot: None }, object) => Ok((id, object)),
            _ => invalid(format!("{id:?} is an instance, not an object")),
        }
    }

    fn instanced(&self, id: &str) -> Result<(ObjectId, &Instances), Error> {
        let (object, found) = self.object(id)?;
        found.instances.as_deref().map_or_else(
            || invalid(format!("object {id} is not instanced")),
            |instances| Ok((object, instances)),
        )
    }

    fn mesh(&self, id: &str) -> Result<MeshId, Error> {
        self.resolve(id)?
            .parse()
            .map(MeshId)
            .or_else(|_| invalid(format!("{id:?} is not the id of a mesh")))
    }

    fn class(&self, name: Option<&str>) -> Result<Option<Arc<str>>, Error> {
        let known = |name| {
            self.world.classes().get(name).map_or_else(
                || invalid(format!("the class {name:?} has not been declared")),
                |class| Ok(class.name.clone()),
            )
        };
        name.map(known).transpose()
    }

    fn place(&self, parent: Option<&str>, level: Option<u32>) -> Result<Place, Error> {
        if let Some(parent) = parent {
            return Ok(Place::Child(self.object(parent)?.0));
        }
        let level = LevelId(level.unwrap_or(0));
        let scene = self
            .world
            .levels()
            .get(level.0 as usize)
            .ok_or(EditError::NoLevel(level))?
            .default_scene;
        Ok(Place::Root { level, scenes: [scene].into_iter().collect() })
    }

    fn new_object(&self, new: &NewObject) -> Result<Object, Error> {
        let record = Record {
            class: self.class(new.class.as_deref())?,
            properties: without_nulls(new.properties.clone()),
            ..Record::default()
        };
        let mut object = Object {
            transform: new.transform.over(&Transform::IDENTITY)?,
            mesh: new.mesh.as_deref().map(|mesh| self.mesh(mesh)).transpose()?,
            record: (record != Record::default()).then(|| Arc::new(record)),
            ..Object::new(new.name.as_str(), self.place(new.parent.as_deref(), new.level)?)
        };
        if let Some(poses) = &new.instances {
            let all = self.poses(poses, |_| Ok(Instance::IDENTITY))?;
            if object.mesh.is_none() {
                return invalid("an instanced object needs a mesh");
            }
            let all = || all.iter().map(|(_, instance)| instance);
            let translations =
                all().map(|instance| instance.translation).collect::<Vec<_>>().into();
            let rotations = poses
                .rotations
                .as_ref()
                .map(|_| all().map(|instance| instance.rotation).collect::<Vec<_>>().into());
            let scales = poses
                .scales
                .as_ref()
                .map(|_| all().map(|instance| instance.scale).collect::<Vec<_>>().into());
            object.instances = Some(Arc::new(Instances::new(
                all().len() as u32,
                Some(&translations),
                rotations.as_ref(),
                scales.as_ref(),
            )));
        }
        let properties = self.world.classes().properties(&object);
        for (flag, given, key) in [
            (Flags::HIDDEN, new.hidden, "hidden"),
            (Flags::EDITOR_ONLY, new.editor_only, "editorOnly"),
        ] {
            object
                .flags
                .set(flag, given.unwrap_or(properties.get(key) == Some(&Value::Bool(true))));
        }
        Ok(object)
    }

    fn movement(&self, id: &str, placing: &Placing) -> Result<Edit, Error> {
        let (target, object) = self.present(id)?;
        let Some((slot, instances)) = target.slot.zip(object.instances.as_ref()) else {
            return Ok(Edit::SetTransform(target.object, placing.over(&object.transform)?));
        };
        match Instance::from_transform(&placing.over(&instances.get(slot).to_transform())?) {
            Some(instance) => Ok(Edit::SetInstance(target.object, slot, instance)),
            None => invalid("an instance cannot be sheared"),
        }
    }

    fn sculpt(
        &self,
        mesh: &str,
        first: Option<u32>,
        indices: Option<&Data>,
        positions: &Data,
    ) -> Result<Edit, Error> {
        let positions: Vec<Vec3> = positions.read("positions", self.access)?;
        let indices: Vec<u32> = match (first, indices) {
            (Some(_), Some(_)) => return invalid("give either first or indices"),
            (None, Some(indices)) => indices.read("indices", self.access)?,
            (first, None) => (first.unwrap_or(0)..=u32::MAX).take(positions.len()).collect(),
        };
        if indices.len() != positions.len() {
            return invalid(format!(
                "there are {} indices for {} positions",
                indices.len(),
                positions.len()
            ));
        }
        Ok(Edit::Sculpt(Box::new(Sculpt {
            mesh: self.mesh(mesh)?,
            vertices: indices.into_iter().zip(positions).collect(),
        })))
    }

    /// Each slot with its transform, of which `old` gives the parts that are left out.
    fn poses(
        &self,
        poses: &Poses,
        old: impl Fn(u32) -> Result<Instance, Error>,
    ) -> Result<Vec<(u32, Instance)>, Error> {
        let slots = Data::read_given::<u32>(poses.slots.as_ref(), "slots", self.access)?;
        let translations =
            Data::read_given::<Vec3>(poses.translations.as_ref(), "translations", self.access)?;
        let rotations =
            Data::read_given::<[f32; 4]>(poses.rotations.as_ref(), "rotations", self.access)?;
        let scales = Data::read_given::<Vec3>(poses.scales.as_ref(), "scales", self.access)?;
        let counts = [
            slots.as_ref().map(Vec::len),
            translations.as_ref().map(Vec::len),
            rotations.as_ref().map(Vec::len),
            scales.as_ref().map(Vec::len),
        ];
        let count = counts.into_iter().flatten().max().unwrap_or(0);
        if counts.into_iter().flatten().any(|other| other != count) {
            return invalid("the arrays of the instances differ in length");
        }
        let pose = |at: usize| {
            let slot = slots.as_ref().map_or(at as u32, |slots| slots[at]);
            let old = old(slot)?;
            let instance = Instance {
                translation: translations.as_ref().map_or(old.translation, |all| all[at]),
                rotation: rotations.as_ref().map_or(old.rotation, |all| all[at]),
                scale: scales.as_ref().map_or(old.scale, |all| all[at]),
            };
            if instance.is_finite() {
                Ok((slot, instance))
            } else {
                Err(EditError::NotFinite.into())
            }
        };
        (0..count).map(pose).collect()
    }
}

fn without_nulls(mut properties: Properties) -> Properties {
    properties.retain(|_, value| !value.is_null());
    properties
}

impl Placing {
    /// `old` with the parts that are given replaced.
    pub(in crate::ops) fn over(&self, old: &Transform) -> Result<Transform, Error> {
        Ok(match (*self, *old) {
            (Self { matrix: Some(matrix), translation: None, rotation: None, scale: None }, _) => {
                match DMat4::from_cols_array(&matrix) {
                    matrix if matrix.row(3) == DVec4::W => {
                        Transform::Matrix(DAffine3::from_mat4(matrix))
                    }
                    _ => {
                        return invalid(
                            "the matrix must be given by columns, with 0, 0, 0, 1 as its last row",
                        );
                    }
                }
            }
            (Self { matrix: Some(_), .. }, _) => {
                return invalid("give either a matrix, or translation, rotation and scale");
            }
            (Self { translation, rotation: None, scale: None, .. }, Transform::Matrix(old)) => {
                Transform::Matrix(DAffine3 {
                    translation: translation.map_or(old.translation, DVec3::from),
                    ..old
                })
            }
            (Self { translation, rotation, scale, .. }, old) => {
                let (old_scale, old_rotation, old_translation) = old.parts();
                let rotation = rotation
                    .map(DQuat::from_array)
                    .map(|given| if given.is_normalized() { given } else { given.normalize() });
                Transform::Trs {
                    translation: translation.map_or(old_translation, DVec3::from),
                    rotation: rotation.unwrap_or(old_rotation),
                    scale: scale.map_or(old_scale, DVec3::from),
                }
            }
        })
    }
}

impl SeatRecord {
    pub(in crate::ops) fn to_seat(&self) -> Result<Seat, Error> {
        if self.up.is_some_and(|up| DVec3::from(up).try_normalize().is_none()) {
            return invalid("the up axis has no length");
        }
        let anchor = self.anchor.map(|anchor| match anchor {
            Anchor::Foot => world::Anchor::Foot,
            Anchor::Pivot => world::Anchor::Pivot,
        });
        Ok(Seat {
            anchor,
            up: self.up.map(DVec3::from),
            offset: self.offset,
            base: self.base.as_deref().map(Arc::from),
        })
    }
}

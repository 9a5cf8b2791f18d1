//! Turns the world's edits into what a client can apply to its own scene.

use glam::DMat4;
use levelwright_world::{
    self as world, Edit, Flags, Instance, Object, ObjectId, Place, Seat, Target, Transform, World,
};
use serde_json::Value;

use super::{Data, EditOp, NewObject, Placing, Poses, SeatRecord};
use crate::ops::{Anchor, TerrainPatch, finding::Id};

/// `applied` are edits of `world`, each with its inverse. Runs of instances are packed.
pub fn describe_edits(world: &World, applied: &[(Edit, Edit)]) -> Vec<EditOp> {
    let runs = applied.chunk_by(|(a, _), (b, _)| match (a, b) {
        (Edit::SetInstance(a, ..), Edit::SetInstance(b, ..))
        | (Edit::AddInstance(a, _), Edit::AddInstance(b, _)) => a == b,
        _ => false,
    });
    runs.map(|run| describe(world, run)).collect()
}

fn describe(world: &World, run: &[(Edit, Edit)]) -> EditOp {
    let id = |object: &ObjectId| object.0.to_string();
    let instances = || {
        Poses::of(run.iter().filter_map(|applied| match applied {
            (Edit::SetInstance(_, slot, instance), _) => Some((*slot, *instance)),
            (Edit::AddInstance(_, instance), Edit::SetPresent(target, _)) => {
                Some((target.slot?, *instance))
            }
            _ => None,
        }))
    };
    match &run[0] {
        (Edit::SetTransform(object, transform), _) => {
            EditOp::Move { id: id(object), transform: Placing::of(transform) }
        }
        (Edit::SetInstance(object, slot, instance), _) if run.len() == 1 => EditOp::Move {
            id: Id(Target { object: *object, slot: Some(*slot) }).to_string(),
            transform: Placing::of(&instance.to_transform()),
        },
        (Edit::SetInstance(object, ..), _) => {
            EditOp::MoveInstances { id: id(object), instances: instances() }
        }
        (Edit::AddInstance(object, _), _) => {
            EditOp::AddInstances { id: id(object), instances: instances() }
        }
        (Edit::SetSeat(target, seat), _) => {
            EditOp::SetSeat { id: Id(*target).to_string(), seat: SeatRecord::of(seat) }
        }
        (Edit::SetRecordId(object, name), _) => {
            EditOp::SetBaseName { id: id(object), name: name.as_deref().map(String::from) }
        }
        (Edit::SetPresent(target, true), _) => EditOp::Restore { id: Id(*target).to_string() },
        (Edit::SetPresent(target, false), _) => EditOp::Remove { id: Id(*target).to_string() },
        (Edit::Reparent(object, place, transform), _) => {
            let (parent, level) = parent_or_level(place);
            EditOp::Reparent { id: id(object), parent, level, transform: Placing::of(transform) }
        }
        (Edit::Add(object), inverse) => {
            let added = if let Edit::SetPresent(target, _) = inverse {
                Some(id(&target.object))
            } else {
                None
            };
            EditOp::Add(Box::new(NewObject { id: added, ..NewObject::of(object) }))
        }
        (Edit::Sculpt(sculpt), _) => {
            let (indices, positions): (Vec<_>, Vec<_>) = sculpt.vertices.iter().copied().unzip();
            EditOp::SetVertices {
                mesh: sculpt.mesh.0.to_string(),
                first: None,
                indices: Some(Data::of(&indices)),
                positions: Data::of(&positions),
            }
        }
        (Edit::Terrain(object, patch), inverse) => {
            EditOp::PatchTerrain(Box::new(TerrainPatch::of(world, *object, patch, inverse)))
        }
        (Edit::SetProperties(object, class, properties), inverse) => {
            let old = if let Edit::SetProperties(_, _, old) = inverse { Some(old) } else { None };
            let erased = old.into_iter().flatten().map(|(key, _)| (key.clone(), Value::Null));
            let class =
                class.as_deref().or_else(|| Some(world.classes().name_of(world.object(*object)?)));
            EditOp::SetProperties {
                id: id(object),
                class: class.map(String::from),
                properties: erased.chain(properties.clone()).collect(),
            }
        }
    }
}

fn parent_or_level(place: &Place) -> (Option<String>, Option<u32>) {
    match place {
        Place::Child(parent) => (Some(parent.0.to_string()), None),
        Place::Root { level, .. } => (None, Some(level.0)),
    }
}

impl NewObject {
    fn of(object: &Object) -> Self {
        let ((parent, level), record) = (parent_or_level(&object.place), object.record.as_deref());
        Self {
            id: None,
            name: object.name.to_string(),
            parent,
            level,
            mesh: object.mesh.map(|mesh| mesh.0.to_string()),
            transform: Placing::of(&object.transform),
            instances: object.instances.as_ref().map(|instances| {
                Poses::of(instances.present().map(|slot| (slot, instances.get(slot))))
            }),
            class: record.and_then(|record| record.class.as_deref()).map(String::from),
            properties: record.map(|record| record.properties.clone()).unwrap_or_default(),
            hidden: object.flags.contains(Flags::HIDDEN).then_some(true),
            editor_only: object.flags.contains(Flags::EDITOR_ONLY).then_some(true),
            copy_of: object.copy_of.map(|source| source.0.to_string()),
            batch_of: object
                .batch
                .as_ref()
                .map(|batch| Data::of(&Vec::from_iter(batch.members.iter().map(|id| id.0)))),
        }
    }
}

impl Placing {
    pub(in crate::ops) fn of(transform: &Transform) -> Self {
        match *transform {
            Transform::Trs { translation, rotation, scale } => Self {
                translation: Some(translation.into()),
                rotation: Some(rotation.into()),
                scale: Some(scale.into()),
                matrix: None,
            },
            Transform::Matrix(matrix) => {
                Self { matrix: Some(DMat4::from(matrix).to_cols_array()), ..Self::default() }
            }
        }
    }
}

impl Poses {
    fn of(instances: impl Iterator<Item = (u32, Instance)>) -> Self {
        let columns = instances.map(|(slot, Instance { translation, rotation, scale })| {
            (slot, translation, rotation, scale)
        });
        let (slots, translations, rotations, scales): (Vec<_>, Vec<_>, Vec<_>, Vec<_>) =
            columns.collect();
        Self {
            slots: Some(Data::of(&slots)),
            translations: Some(Data::of(&translations)),
            rotations: Some(Data::of(&rotations)),
            scales: Some(Data::of(&scales)),
        }
    }
}

impl SeatRecord {
    fn of(seat: &Seat) -> Self {
        let anchor = seat.anchor.map(|anchor| match anchor {
            world::Anchor::Foot => Anchor::Foot,
            world::Anchor::Pivot => Anchor::Pivot,
        });
        Self {
            anchor,
            up: seat.up.map(Into::into),
            offset: seat.offset,
            base: seat.base.as_deref().map(String::from),
        }
    }
}

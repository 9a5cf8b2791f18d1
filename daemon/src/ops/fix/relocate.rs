//! Moves plants to the sub-level of their ground.

use std::sync::Arc;

use glam::DAffine3;
use levelwright_world::{Edit, Flags, Object, ObjectId, Place, Record, Target, World};

use super::{
    motion,
    remedy::{Left, Planner},
};
use crate::ops::survey::{Stand, SubLevel};

impl Planner<'_> {
    /// The group in `to` that a plant should join, so that the names round it still say what it is:
    /// one that is there, or else one to add. `now` is the world with this round's edits.
    pub fn new_home(&self, now: &World, stand: &Stand, to: SubLevel) -> Result<Place, Box<Object>> {
        let top = to.node.map_or(
            Place::Root { level: to.level, scenes: [to.scene].into_iter().collect() },
            Place::Child,
        );
        let Some(name) = stand.named_by.and_then(|group| Some(&self.world.object(group)?.name))
        else {
            return Ok(top);
        };
        let is_home = |id: &ObjectId| {
            now.object(*id).is_some_and(|group| {
                group.name == *name
                    && group.place == top
                    && group.mesh.is_none()
                    && group.flags == Flags::empty()
            })
        };
        let found = match to.node {
            Some(node) => now.children(node).find(is_home),
            None => now.roots().find(is_home),
        };
        found.map(Place::Child).ok_or_else(|| Box::new(Object::new(name.clone(), top)))
    }

    /// The edits that hang the plants of `stand` with these `numbers` at `home`, unmoved.
    pub fn relocation(
        &self,
        now: &World,
        stand: &Stand,
        numbers: &[u32],
        home: &Place,
        to: SubLevel,
    ) -> Result<Vec<Edit>, Left> {
        let new_parent = match *home {
            Place::Child(parent) => now.transform_of(parent.into()),
            Place::Root { .. } => DAffine3::IDENTITY,
        };
        let slots = || numbers.iter().filter_map(|&number| stand.slot(number));
        let mut edits = Vec::new();
        for &mover in &stand.movers {
            let (local, parent) = self.local_and_parent(mover);
            let transform = motion::rebased(&local, &parent, &new_parent, |value| {
                self.files.stored(to.level, value)
            })
            .ok_or(Left::Shear)?;
            let Some((source, instances)) =
                now.object(mover).and_then(|source| Some((source, source.instances.as_ref()?)))
            else {
                // Plants that it carries come back by themselves if they belong elsewhere.
                if self.carried(stand, mover).any(|id| {
                    self.stage
                        .land
                        .pieces
                        .iter()
                        .any(|piece| piece.object == id && piece.first_plant.is_none())
                }) {
                    return Err(Left::Carries);
                }
                edits.push(Edit::Reparent(mover, home.clone(), transform));
                continue;
            };
            let record = source.record.as_ref().map(|record| {
                let seats =
                    slots().filter_map(|slot| Some((slot, record.instances.get(&slot)?.clone())));
                let (id, class, properties) =
                    (record.id.clone(), record.class.clone(), record.properties.clone());
                Record {
                    id,
                    class,
                    properties,
                    seat: record.seat.clone(),
                    instances: seats.collect(),
                }
            });
            edits.push(Edit::Add(Box::new(Object {
                place: home.clone(),
                transform,
                instances: Some(Arc::new(instances.only(slots()))),
                record: record.filter(|record| *record != Record::default()).map(Arc::new),
                copy_of: source.copy_of.or(Some(mover)),
                ..source.clone()
            })));
            edits.extend(
                slots().map(|slot| {
                    Edit::SetPresent(Target { object: mover, slot: Some(slot) }, false)
                }),
            );
        }
        Ok(edits)
    }
}

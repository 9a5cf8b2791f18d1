//! The edits that take a batch apart.

use std::sync::Arc;

use levelwright_world::{Edit, Flags, Object, ObjectId, Place, Properties, Record, Target};

use crate::ops::{Error, Session, finding, transaction::Journal};

/// What the objects that instances become are called.
#[derive(Clone, Copy)]
pub enum Naming {
    /// As their batch is, which is what findings called them.
    Same,
    /// That, and their index.
    Numbered,
}

impl Session {
    /// Removes a batch of ours, and with the last one the object that held it.
    pub(super) fn dissolve(&mut self, batch: ObjectId, journal: &mut Journal) -> Result<(), Error> {
        self.insist(Edit::SetPresent(batch.into(), false), journal)?;
        let holder = self.world.lineage(batch).nth(1).filter(|(_, parent)| parent.batch.is_some());
        match holder
            .map(|(id, _)| id)
            .filter(|&holder| self.world.children(holder).next_back().is_none())
        {
            Some(holder) => self.insist(Edit::SetPresent(holder.into(), false), journal),
            None => Ok(()),
        }
    }

    /// Makes each instance of `array` a child of `parent`, which has the same transform, and gives
    /// what each has become. `properties` are by slot.
    pub(super) fn expand(
        &mut self,
        array: ObjectId,
        parent: ObjectId,
        naming: Naming,
        mut properties: Vec<Properties>,
        journal: &mut Journal,
    ) -> Result<Vec<(Target, ObjectId)>, Error> {
        let Some(Object { mesh, instances: Some(instances), record, flags, .. }) =
            self.world.object(array).cloned()
        else {
            return Ok(Vec::new());
        };
        let (name, shared): (Arc<str>, _) =
            (finding::label(&self.world, array).into(), record.unwrap_or_default());
        let mut made = Vec::new();
        for (index, slot) in instances.present().enumerate() {
            let mut record = Record {
                id: shared.id.clone(),
                class: shared.class.clone(),
                properties: shared.properties.clone(),
                seat: shared.seat_of(Some(slot)).clone(),
                ..Record::default()
            };
            record
                .properties
                .extend(properties.get_mut(slot as usize).map(std::mem::take).unwrap_or_default());
            let name = match naming {
                Naming::Same => name.clone(),
                Naming::Numbered => format!("{name}_{index}").into(),
            };
            let object = Object {
                mesh,
                flags: flags & Flags::MORPHED,
                transform: instances.get(slot).to_transform(),
                record: (record != Record::default()).then(|| Arc::new(record)),
                ..Object::new(name, Place::Child(parent))
            };
            let target = Target { object: array, slot: Some(slot) };
            made.push((target, self.world.next_object_id()));
            self.insist(Edit::Add(Box::new(object)), journal)?;
            self.insist(Edit::SetPresent(target, false), journal)?;
        }
        Ok(made)
    }
}

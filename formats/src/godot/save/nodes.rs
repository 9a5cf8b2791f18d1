//! The sections of nodes that were changed, moved, added or removed.

use glam::DAffine3;
use levelwright_world::{Flags, Instances, Object, ObjectId, Record};

use super::{
    Refused,
    draft::{Draft, Turn},
};
use crate::{
    Refusal, gltf,
    godot::{
        EDITOR_ONLY_GROUP, RECORD_KEY,
        multimesh::{self, Array, Row},
        profile::{Kind, Profile, is_trait},
        syntax::{Tag, spell},
        tree::{Marks, transform},
    },
};

impl Draft<'_> {
    pub fn patch_nodes(&mut self) -> Result<(), Refused> {
        let (changes, world, then) = (self.changes, self.world, &self.scenes.snapshot);
        let own = changes.altered.iter().copied();
        let own = Vec::from_iter(
            own.filter(|&id| self.scenes.source_of(id).is_some_and(|it| it.0 == self.level)),
        );
        let place =
            |id, world: &levelwright_world::World| world.object(id).map(|it| it.place.clone());
        let mut has_left = vec![false; self.scene.origins.len()];
        for &id in
            own.iter().filter(|&&id| world.is_removed(id) || place(id, world) != place(id, then))
        {
            then.subtree(id).for_each(|part| has_left[(part.0 - self.scene.first) as usize] = true);
        }
        let first = self.scene.first;
        for block in &mut self.blocks {
            block.is_gone |= block.owner.is_some_and(|owner| has_left[(owner.0 - first) as usize]);
        }
        self.editable.retain(|id| !has_left[(id.0 - first) as usize]);
        let arrived = changes.arrived.iter().filter(|(_, level)| *level == self.level);
        let arrived = Vec::from_iter(arrived.map(|(id, _)| *id));
        if let Some(&id) = own.first().or(arrived.first()) {
            self.scene.check_sound().map_err(|why| Refused(id, why))?;
        }
        self.name_arrivals(&arrived);

        for id in own.into_iter().filter(|id| !has_left[(id.0 - first) as usize]) {
            self.patch(id).map_err(|why| Refused(id, why))?;
        }
        let editables = self.scenes.scenes.iter().flat_map(|scene| {
            scene
                .unfolded
                .entries(Tag::Editable)
                .filter_map(|(at, _)| Some(scene.id((*scene.owners.get(at as usize)?)?)))
        });
        let editables =
            hashbrown::HashSet::<_>::from_iter(editables.filter(|_| !arrived.is_empty()));
        let is_top =
            |&id: &ObjectId| !self.lineage(id).skip(1).any(|above| self.names.contains_key(&above));
        for id in Vec::from_iter(arrived.iter().copied().filter(is_top))
            .into_iter()
            .flat_map(|top| world.subtree(top))
        {
            let Some(object) =
                world.object(id).filter(|it| it.batch.is_none() && !self.dropped.contains(&id))
            else {
                continue;
            };
            let done = if then.object(id).is_some() {
                self.bring(id, editables.contains(&id))
            } else {
                self.add(id, object)
            };
            done.map_err(|why| Refused(id, why))?;
            self.parent(id)
                .filter(|_| self.marks(id).contains(Marks::OWN))
                .map(|parent| self.open_up_to(parent));
        }
        Ok(())
    }

    /// As its section must say it.
    pub fn stored_transform(&self, id: ObjectId, object: &Object) -> Result<DAffine3, Refusal> {
        let is_top_level = self.scenes.origin(id).is_some_and(|(.., profile)| profile.is_top_level);
        let stored =
            if is_top_level { self.world.transform_of(id.into()) } else { self.local(id, object) };
        if stored.as_affine3a().is_finite() { Ok(stored) } else { Err(Refusal::OutOfRange) }
    }

    /// Makes the section of an object that was read say what it is now.
    fn patch(&mut self, id: ObjectId) -> Result<(), Refusal> {
        let (Some(now), Some(then), Some((_, _, profile))) =
            (self.world.object(id), self.scenes.snapshot.object(id), self.scenes.origin(id))
        else {
            return Ok(());
        };
        if self.dropped.contains(&id) {
            return Ok(());
        }
        let is_moved = now.transform != then.transform || now.place != then.place;
        if is_moved && profile.kind != Kind::Placeless {
            let (stored, block) = (self.stored_transform(id, now)?, self.section(id));
            let is_turned =
                profile.is_top_level || stored.matrix3 != then.transform.to_affine().matrix3;
            self.edit(block, |section| transform::write(section, &stored, is_turned));
        }
        self.write_record(id, now, Some((then, profile)));
        match (&profile.array, now.instances.as_ref().filter(|_| now.instances != then.instances)) {
            (Some(array), Some(instances)) => self.patch_array(id, array, instances),
            _ => Ok(()),
        }
    }

    fn section(&mut self, id: ObjectId) -> usize {
        self.block_of(id).unwrap_or_else(|| {
            self.open_up_to(id);
            self.add_override(id)
        })
    }

    pub fn write_record(&mut self, id: ObjectId, now: &Object, then: Option<(&Object, &Profile)>) {
        let (none, null) = (Record::default(), serde_json::Value::Null);
        let [old, new] = [then.and_then(|it| it.0.record.as_deref()), now.record.as_deref()];
        let stored = then.map_or(&null, |(_, profile)| &profile.stored);
        if new.is_none() && stored.is_null() {
            return;
        }
        let count = then.and_then(|it| it.0.instances.as_ref()).map_or(0, |it| it.slots());
        let present = Vec::from_iter(now.instances.iter().flat_map(|it| it.present()));
        let record = gltf::record::patched(
            stored,
            [old, new].map(|it| it.unwrap_or(&none)),
            count,
            &present,
        );
        if record == *stored {
            return;
        }
        // Without a line of its own, a node would have the record that its scene gives it.
        let inherits = self.marks(id) & (Marks::OWN | Marks::INSTANCE) != Marks::OWN;
        let record =
            if record.is_null() && inherits { serde_json::json!({"version": 1}) } else { record };
        let (block, line) = (self.section(id), self.line);
        self.edit(block, |section| match record.is_null() {
            true => _ = section.remove(|key, _| key == RECORD_KEY),
            false => section.set(RECORD_KEY, &spell::json(&record, line)),
        });
    }

    fn patch_array(
        &mut self,
        id: ObjectId,
        array: &Array,
        instances: &Instances,
    ) -> Result<(), Refusal> {
        let rows =
            Vec::from_iter(instances.present().map(|slot| array.row(slot, instances.get(slot))));
        if rows.is_empty()
            && self.marks(id) & (Marks::OWN | Marks::INSTANCE) == Marks::OWN
            && !self.marks(id).contains(Marks::REFERRED_TO)
            && self.scenes.origin(id).is_some_and(|(.., it)| it.duty.is_none())
        {
            let block = self.section(id);
            self.edit(block, |section| {
                section.set_attribute("type", Some("\"Node3D\""));
                section.remove(|key, _| {
                    is_trait(key)
                        || ["multimesh", "material_override", crate::godot::BATCH_KEY]
                            .contains(&key)
                });
            });
            return Ok(());
        }
        self.write_rows(id, array, &rows)
    }

    /// An array that another node uses too is left to that.
    pub fn write_rows(&mut self, id: ObjectId, array: &Array, rows: &[Row]) -> Result<(), Refusal> {
        if !self.scene.shared_arrays.contains(&array.resource.section)
            && array.resource.file.path == self.scene.file.path
        {
            self.edit(array.resource.section as usize, |section| {
                multimesh::rewrite(section, array, rows)
            });
            return Ok(());
        }
        let copy =
            self.copy(&array.resource, |section| multimesh::rewrite(section, array, rows))?;
        let block = self.section(id);
        self.edit(block, |section| section.set("multimesh", &copy));
        Ok(())
    }

    /// Brings an object that was read to where it is now, from this level or another.
    fn bring(&mut self, id: ObjectId, is_editable: bool) -> Result<(), Refusal> {
        let Some((scene, origin, _)) = self.scenes.origin(id) else { return Ok(()) };
        if let Some(entry) = origin.section.map(|section| scene.unfolded.entry(section)) {
            let text = self.import(
                &scene.unfolded,
                &entry.block()[(entry.section.start - entry.section.lead) as usize..],
            )?;
            let block = self.push(Turn::Node, Some(id), &text);
            self.new_blocks.insert(id, block);
            let parent = self.parent(id).map_or(".".into(), |parent| self.path(parent));
            let [name, parent] = [self.name(id), &parent].map(spell::string);
            let (is_top, is_foreign) =
                (self.names.contains_key(&id), !std::ptr::eq(scene, self.scene));
            self.edit(block, |section| {
                section.set_attribute("name", Some(&name));
                section.set_attribute("parent", Some(&parent));
                let stale =
                    [("parent_id_path", true), ("index", is_top), ("unique_id", is_foreign)];
                stale
                    .iter()
                    .filter(|it| it.1)
                    .for_each(|(key, _)| section.set_attribute(key, None));
            });
        }
        if is_editable {
            self.push(
                Turn::Editable,
                Some(id),
                &format!("[editable path={}]", spell::string(&self.path(id))),
            );
            self.editable.insert(id);
        }
        self.patch(id)
    }

    fn add(&mut self, id: ObjectId, object: &Object) -> Result<(), Refusal> {
        let source = self.scenes.drawn_like(id, object);
        let mut lines =
            Vec::from_iter(object.flags.contains(Flags::HIDDEN).then(|| "visible = false".into()));
        let class = match object.mesh {
            None => "Node3D",
            Some(mesh) => {
                let reference = self.drawing(mesh, source, &mut lines)?;
                let (class, line) =
                    match (&object.instances, source.and_then(|it| it.array.as_ref())) {
                        (None, _) => ("MeshInstance3D", format!("mesh = {reference}")),
                        (Some(all), Some(array)) => {
                            let rows = Vec::from_iter(
                                all.present().map(|slot| array.row(slot, all.get(slot))),
                            );
                            let copy = self.copy(&array.resource, |section| {
                                multimesh::rewrite(section, array, &rows)
                            })?;
                            ("MultiMeshInstance3D", format!("multimesh = {copy}"))
                        }
                        (Some(all), None) => {
                            let rows = all.present().map(|slot| Row {
                                from: None,
                                transform: Some(all.get(slot).to_affine()),
                            });
                            (
                                "MultiMeshInstance3D",
                                format!(
                                    "multimesh = {}",
                                    self.multimesh(&reference, &Vec::from_iter(rows))
                                ),
                            )
                        }
                    };
                lines.push(line);
                class
            }
        };
        self.declare(id, object, class, lines)
    }

    /// Adds the section of a new object. `lines` are its properties beyond its transform and record.
    pub fn declare(
        &mut self,
        id: ObjectId,
        object: &Object,
        class: &str,
        lines: Vec<String>,
    ) -> Result<(), Refusal> {
        let (mut text, stored) = (self.heading(id, class), self.stored_transform(id, object)?);
        if object.flags.contains(Flags::EDITOR_ONLY) {
            text.insert_str(text.len() - 1, &format!(" groups=[\"{EDITOR_ONLY_GROUP}\"]"));
        }
        let placing = (stored != DAffine3::IDENTITY)
            .then(|| format!("transform = {}", transform::spelt(&stored, None)));
        placing.into_iter().chain(lines).for_each(|line| text.extend([self.line, &line]));
        let block = self.push(Turn::Node, Some(id), &text);
        self.new_blocks.insert(id, block);
        self.write_record(id, object, None);
        Ok(())
    }
}

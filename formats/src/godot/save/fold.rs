//! Writes the batches, and moves the sections of the nodes that they stand for into their records.

use std::collections::{BTreeMap, BTreeSet};

use glam::DAffine3;
use hashbrown::HashSet;
use levelwright_geom::parallel;
use levelwright_world::{Batch, Object, ObjectId};
use rayon::prelude::*;

use super::{Refused, draft::Draft};
use crate::{
    Refusal,
    godot::{
        BATCH_KEY,
        batch::{Mean, Record, is_near},
        batching::is_plain,
        multimesh::Row,
        profile::Kind,
        syntax::{Tag, references, spell},
        tree::Marks,
    },
};

/// A batch, with those of its members that it can still draw.
struct Fold<'a> {
    id: ObjectId,
    object: &'a Object,
    batch: &'a Batch,
    /// What it, or its holder, hangs under.
    under: ObjectId,
    members: Vec<Member>,
    record: Record,
}

struct Member {
    id: ObjectId,
    slot: u32,
    /// Relative to the batch.
    transform: DAffine3,
    unit: ObjectId,
    /// Of that.
    unit_transform: DAffine3,
    /// The parent of that and its transform under the batch's, if they are not the same node.
    group: Option<(ObjectId, DAffine3)>,
}

/// By object, the index of a batch.
struct ByObject(Vec<u32>);

impl ByObject {
    fn get(&self, id: ObjectId) -> Option<usize> {
        self.0.get(id.0 as usize).filter(|&&at| at != u32::MAX).map(|&at| at as usize)
    }

    fn set(&mut self, id: ObjectId, batch: usize) {
        self.0.get_mut(id.0 as usize).into_iter().for_each(|at| *at = batch as u32);
    }
}

impl<'a> Draft<'a> {
    /// A level that is cooked has no records, and keeps no original that it can do without.
    pub fn fold(&mut self, cooks: bool) -> Result<(), Refused> {
        let (world, blank) =
            (self.world, || ByObject(vec![u32::MAX; self.world.next_object_id().0 as usize]));
        let arrived = self
            .changes
            .arrived
            .iter()
            .filter(|(_, level)| *level == self.level)
            .map(|(id, _)| *id);
        let ids = BTreeSet::from_iter(
            self.scene.batches.iter().map(|&node| self.scene.id(node)).chain(arrived),
        );
        let ids = ids.into_iter().filter(|id| world.is_present(*id) && !self.dropped.contains(id));
        let batches =
            Vec::from_iter(ids.filter_map(|id| {
                Some((id, world.object(id)?, world.object(id)?.batch.as_deref()?))
            }));
        if batches.is_empty() {
            return Ok(());
        }
        let (mut claimed, mut drawn, mut stored) = (blank(), blank(), blank());
        for (at, (.., batch)) in batches.iter().enumerate() {
            batch.members.iter().for_each(|&member| claimed.set(member, at));
        }
        let mut folds = parallel::map(batches.len(), |at| {
            self.gather(batches[at], |id| claimed.get(id) == Some(at))
        });
        for (at, fold) in
            folds.iter().enumerate().filter(|(_, fold)| cooks || !fold.batch.keeps_originals)
        {
            fold.members.iter().for_each(|member| drawn.set(member.id, at));
        }
        let mut units = Vec::from_iter(
            folds
                .iter()
                .enumerate()
                .flat_map(|(at, fold)| fold.members.iter().map(move |it| (it.unit, at))),
        );
        // Of two that go, one within the other, the outer has the last word.
        units.sort_by_cached_key(|&(unit, _)| (self.lineage(unit).count(), unit));
        units.dedup_by_key(|(unit, _)| *unit);
        for (unit, at) in units {
            if stored.get(unit).is_none()
                && unit != self.scene.id(0)
                && world.subtree(unit).all(|id| self.can_go(id, &drawn))
            {
                world.subtree(unit).for_each(|id| stored.set(id, at));
            }
        }

        let mut made = HashSet::new();
        for fold in &mut folds {
            self.empty_those_that_stay(fold, &stored, &mut made);
        }
        self.take_sections(&mut folds, &stored, &made);
        let holders = HashSet::<_>::from_iter(
            folds.iter().filter(|it| !it.members.is_empty()).filter_map(|it| it.object.parent()),
        );
        for fold in &mut folds {
            self.dress(fold).map_err(|why| Refused(fold.id, why))?;
        }
        let records = folds.par_iter_mut().map(|it| (!cooks).then(|| self.spelt_record(it))?);
        let records: Vec<_> = records.collect();
        for (fold, record) in folds.iter().zip(records) {
            match self.block_of(fold.id) {
                _ if !fold.members.is_empty() || holders.contains(&fold.id) => {
                    self.write_batch(fold, record).map_err(|why| Refused(fold.id, why))?;
                }
                Some(block) => self.blocks[block].is_gone = true,
                None => {}
            }
        }
        Ok(())
    }

    fn gather(
        &self,
        (id, object, batch): (ObjectId, &'a Object, &'a Batch),
        is_own: impl Fn(ObjectId) -> bool,
    ) -> Fold<'a> {
        let is_batch = |id: &ObjectId| self.world.object(*id).is_some_and(|it| it.batch.is_some());
        let under = self.lineage(id).find(|id| !is_batch(id)).unwrap_or(self.scene.id(0));
        // Each of a node's ancestors below `under`, itself first; `None` if it is not there.
        let chain = |id: ObjectId| {
            let (mut chain, mut at) = (smallvec::SmallVec::<[(ObjectId, DAffine3); 4]>::new(), id);
            while at != under {
                let object = self.world.object(at).filter(|_| !self.world.is_removed(at))?;
                let is_here = object.parent().is_some() || self.world.level_of(at)?.0 == self.level;
                chain.push((at, self.local(at, object)));
                at = self.parent(at).filter(|_| is_here)?;
            }
            Some(chain)
        };
        let placed = |start: DAffine3, chain: &[(ObjectId, DAffine3)]| {
            chain.iter().rfold(start, |above, it| above * it.1)
        };
        let to_batch = placed(DAffine3::IDENTITY, &chain(id).unwrap_or_default()).inverse();
        let members = (0..).zip(&batch.members).filter_map(|(slot, &id)| {
            let chain = chain(id)
                .filter(|it| !it.is_empty() && is_own(id) && !self.dropped.contains(&id))?;
            let is_mesh =
                self.scenes.origin(id).is_none_or(|(.., profile)| profile.kind == Kind::Mesh);
            let object = self.world.object(id).filter(|it| is_mesh && it.instances.is_none())?;
            let (transform, unit) = (placed(to_batch, &chain), self.unit(id));
            let from_unit =
                &chain[chain.iter().position(|it| it.0 == unit).unwrap_or(chain.len())..];
            let unit_transform = placed(to_batch, from_unit);
            let group =
                from_unit.get(1).map(|it| (it.0, placed(DAffine3::IDENTITY, &from_unit[1..])));
            let fits = object.mesh.is_some()
                && transform.matrix3.determinant() > 0.0
                && transform.as_affine3a().is_finite();
            fits.then_some(Member { id, slot, transform, unit, unit_transform, group })
        });
        let members = Vec::from_iter(members);
        let record = Record {
            holds: batch.members.is_empty(),
            is_held: object.parent().as_ref().is_some_and(is_batch),
            keeps: batch.keeps_originals,
            at: self.local(id, object),
            under: if batch.members.is_empty() { String::new() } else { self.path(under) },
            members: members.iter().map(|member| self.path_from(under, member.id)).collect(),
            ..Record::default()
        };
        Fold { id, object, batch, under, members, record }
    }

    fn can_go(&self, id: ObjectId, drawn: &ByObject) -> bool {
        let is_plain = match self.scenes.origin(id) {
            Some((_, origin, profile)) => is_plain(origin.marks, profile),
            None => self.world.object(id).is_some_and(|it| it.flags.is_empty()),
        };
        is_plain
            && self.world.object(id).is_some_and(|it| {
                it.batch.is_none() && (it.mesh.is_none() || drawn.get(id).is_some())
            })
    }

    /// `made` gains the blocks that are only there for this.
    fn empty_those_that_stay(
        &mut self,
        fold: &mut Fold<'_>,
        stored: &ByObject,
        made: &mut HashSet<usize>,
    ) {
        let (mut mean, mut opened, mut groups) = (Mean::default(), Vec::new(), BTreeMap::new());
        for member in &fold.members {
            if stored.get(member.id).is_some() {
                if self.marks(member.unit).contains(Marks::INSTANCE) {
                    mean.add(&member.unit_transform);
                }
                groups.extend(member.group.filter(|(group, _)| stored.get(*group).is_none()));
                continue;
            }
            let path = self.path(member.id);
            let block = self.block_of(member.id).unwrap_or_else(|| {
                opened.extend(self.open_up_to(member.id));
                fold.record.added.push(path.clone());
                let block = self.add_override(member.id);
                made.insert(block);
                block
            });
            let inherits = self.marks(member.id) & (Marks::OWN | Marks::INSTANCE) != Marks::OWN;
            let taken = self.edit(block, |section| {
                let taken = section.remove(|key, _| {
                    key == "mesh" || key.starts_with("surface_material_override/")
                });
                if inherits {
                    section.set("mesh", "null");
                }
                taken
            });
            fold.record.emptied.push((path, taken));
        }
        if let Some(parent) = self.parent(fold.id).filter(|_| !fold.members.is_empty()) {
            opened.extend(self.open_up_to(parent));
        }
        fold.record.emptied.sort();
        fold.record.mean = mean.get();
        let groups = groups.into_iter().map(|(id, at)| (self.path_from(fold.under, id), at));
        fold.record.groups = groups.collect();
        fold.record.groups.sort_by(|a, b| a.0.cmp(&b.0));
        fold.record.opened =
            opened.iter().filter_map(|&block| Some(self.path(self.blocks[block].owner?))).collect();
        made.extend(opened);
    }

    fn take_sections(&mut self, folds: &mut [Fold<'_>], stored: &ByObject, made: &HashSet<usize>) {
        let mut counts = [0; 2];
        for at in self.in_order().into_iter().filter(|at| !made.contains(at)) {
            let block = &mut self.blocks[at];
            let owner = block.owner.and_then(|owner| self.world.object(owner));
            if block.tag < Tag::Node
                || (block.tag == Tag::Node && owner.is_some_and(|it| it.batch.is_some()))
            {
                continue;
            }
            let count = &mut counts[usize::from(block.tag > Tag::Node)];
            if let Some(fold) = block.owner.and_then(|owner| stored.get(owner)) {
                folds[fold].record.nodes.push_str(&block.text);
                folds[fold].record.places.push(*count);
                block.is_gone = true;
            }
            *count += 1;
        }
        folds.par_iter_mut().for_each(|Fold { record, .. }| {
            let taken = record.emptied.iter().flat_map(|(_, taken)| taken).map(|(_, text)| text);
            let all = taken.chain([&record.nodes]).flat_map(|text| references(text));
            let all = HashSet::<_>::from_iter(all.map(|(_, reference)| reference));
            record.resources =
                all.into_iter().map(spell::reference).map(|it| (it.clone(), it)).collect();
            record.resources.sort();
        });
    }

    /// Gives the record of a new batch the look of its first member.
    fn dress(&mut self, fold: &mut Fold<'_>) -> Result<(), Refusal> {
        let first = fold.members.first().filter(|_| self.scenes.origin(fold.id).is_none());
        let Some((id, object)) = first.and_then(|it| Some((it.id, self.world.object(it.id)?)))
        else {
            return Ok(());
        };
        let (like, mut lines) = (self.scenes.drawn_like(id, object), Vec::new());
        let mesh = self.drawing(object.mesh.ok_or(Refusal::EmptyMesh)?, like, &mut lines)?;
        let look = lines.iter().filter_map(|line| line.split_once(" = "));
        fold.record.look =
            look.chain([("mesh", &*mesh)]).map(|(key, it)| (key.into(), it.into())).collect();
        Ok(())
    }

    /// `None` if its section says it already.
    fn spelt_record(&self, fold: &mut Fold<'_>) -> Option<String> {
        let origin = self.scenes.origin(fold.id).and_then(|(_, origin, _)| origin.section);
        let old = origin.and_then(|section| {
            Record::read(self.scene.unfolded.entry(section).get(BATCH_KEY)?).ok()?
        });
        old.iter().for_each(|old| fold.record.look.clone_from(&old.look));
        (!old.is_some_and(|old| fold.record.is_like(old))).then(|| fold.record.spelt(self.line))
    }

    fn write_batch(&mut self, fold: &Fold<'_>, record: Option<String>) -> Result<(), Refusal> {
        let Some((_, _, profile)) = self.scenes.origin(fold.id) else {
            let (mut lines, first) = (Vec::new(), fold.members.first());
            if let Some(((_, mesh), others)) = fold.record.look.split_last() {
                lines.extend(others.iter().map(|(key, value)| format!("{key} = {value}")));
                let rows = fold
                    .members
                    .iter()
                    .map(|member| Row { from: None, transform: Some(member.transform) });
                lines.push(format!("multimesh = {}", self.multimesh(mesh, &Vec::from_iter(rows))));
            }
            lines.extend(record.map(|record| [BATCH_KEY, " = ", &record].concat()));
            return self.declare(
                fold.id,
                fold.object,
                if first.is_some() { "MultiMeshInstance3D" } else { "Node3D" },
                lines,
            );
        };
        if let Some((record, block)) = record.zip(self.block_of(fold.id)) {
            self.edit(block, |section| section.set(BATCH_KEY, &record));
        }
        let Some(array) = &profile.array else { return Ok(()) };
        let then = &self.scenes.snapshot;
        let is_still =
            |id: ObjectId| self.world.transform_of(id.into()) == then.transform_of(id.into());
        let stays = is_still(fold.id);
        let rows =
            Vec::from_iter(fold.members.iter().map(|&Member { id, slot, transform, .. }| {
                let is_same = stays && is_still(id) && is_near(&transform, &array.transform(slot));
                Row { from: Some(slot), transform: (!is_same).then_some(transform) }
            }));
        if rows.len() == fold.batch.members.len() && rows.iter().all(|row| row.transform.is_none())
        {
            return Ok(());
        }
        self.write_rows(fold.id, array, &rows)
    }
}

//! Gives our batches their members, and tells them from those that have been changed since.

use std::sync::Arc;

use glam::DAffine3;
use hashbrown::{HashMap, HashSet};
use levelwright_world::{Batch, Flags, ObjectId};

use super::{Layout, Reader};
use crate::{
    ReadError,
    godot::{
        BATCH_KEY, Scene,
        batch::{self, Folded, Homes, Mean, Record, is_near},
        file::File,
        profile::{Kind, is_default, is_trait},
        stock::Stock,
        syntax::{Tag, Value},
        tree::Marks,
    },
};

/// After this many rounds of finding batches that are no longer ours, none is.
const MOST_ROUNDS: usize = 6;

impl Reader {
    /// A batch that is not as we left it is read as any other MultiMeshInstance3D, by what it draws.
    pub(super) fn lay_out_with_batches(&mut self, scene: &mut Scene) -> Result<Layout, ReadError> {
        let file = scene.file.clone();
        let mut records = Vec::new();
        for (section, entry) in file.entries(Tag::Node).filter(|_| file.outline.flaws.is_empty()) {
            let Some(value) = entry.get(BATCH_KEY) else { continue };
            let record = Record::read(value)
                .map_err(|why| scene.error(entry.section.start as usize, why))?;
            records.extend(record.map(|record| (section, record)));
        }
        let mut homes = Homes::new();
        for _ in 0..MOST_ROUNDS {
            if records.is_empty() {
                break;
            }
            let unfolded = batch::unfold(&file, &records, &homes);
            (scene.unfolded, scene.stored_in) = (unfolded.file.into(), unfolded.stored_in);
            let (mut layout, known) = (self.lay_out(scene)?, homes.len());
            let all = || {
                unfolded
                    .batches
                    .iter()
                    .zip(&records)
                    .map(|(it, (_, record))| Some((it.as_ref()?, record)))
            };
            all()
                .flatten()
                .for_each(|(it, record)| _ = self.find_homes(&mut layout, it, record, &mut homes));
            if homes.len() > known {
                continue;
            }
            let found =
                Vec::from_iter(all().map(|it| self.batch(&scene.unfolded, &mut layout, it?)));
            let mut is_ours = Vec::from_iter(found.iter().map(Option::is_some));
            if is_ours.iter().all(|&is| is) {
                layout.batches = found.into_iter().flatten().collect();
                is_ours = layout.sound_batches(&records);
                if is_ours.iter().all(|&is| is) && layout.tree.flaws.is_empty() {
                    return Ok(layout);
                }
            }
            // What a changed batch draws must not come back from another's record, and be drawn twice.
            let changed = all().zip(&is_ours).filter_map(|(it, is_ours)| it.filter(|_| !is_ours));
            let members = changed.flat_map(|(folded, _)| &folded.members);
            let keepers = HashSet::<u32>::from_iter(members.filter_map(|path| {
                let (Ok(member) | Err(member)) = layout.tree.find(0, path);
                let section = layout.tree.nodes[layout.unit(member)? as usize].section?;
                scene.stored_in.get(section as usize).copied()
            }));
            let mut is_ours = is_ours.into_iter();
            records.retain(|(at, _)| is_ours.next() == Some(true) && !keepers.contains(at));
        }
        (scene.unfolded, scene.stored_in) = (file, Vec::new());
        self.lay_out(scene)
    }

    /// Members are where they are drawn, though their group, which looked empty, has been deleted,
    /// renamed, moved or hidden since, or the batch has been moved.
    fn find_homes(
        &self,
        layout: &mut Layout,
        folded: &Folded,
        record: &Record,
        homes: &mut Homes,
    ) -> Option<()> {
        let node = layout.tree.owners[folded.section as usize].filter(|_| !record.holds)?;
        let (under, now) = (
            layout.tree.find(0, &folded.under).ok()?,
            layout.tree.nodes[node as usize].transform.as_daffine3(),
        );
        let is_moved = !record.is_held && !is_near(&now, &record.at);
        let motion = if is_moved { now * record.at.inverse() } else { DAffine3::IDENTITY };
        let groups = folded.groups.iter().zip(record.groups.iter().map(|(_, at)| *at));
        let to_under = layout.placed[under as usize].inverse();
        for (path, at) in groups.chain([(&folded.under, DAffine3::IDENTITY)]) {
            let is_shown = |&it: &u32| {
                !self.profiles[layout.profiles[it as usize] as usize].flags.contains(Flags::HIDDEN)
            };
            let is_intact = !is_moved
                && layout.tree.find(0, path).is_ok_and(|group| {
                    is_near(&(to_under * layout.placed[group as usize]), &at)
                        && layout
                            .lineage(group)
                            .take_while(|&it| it != under)
                            .all(|it| is_shown(&it))
                });
            if !is_intact && (motion * at).is_finite() {
                homes.entry((folded.under.clone(), path.clone())).or_insert(motion * at);
            }
        }
        Some(())
    }

    /// Whether the mesh, the material and the traits are still those that it was given.
    fn has_its_look(
        &mut self,
        file: &Arc<File>,
        folded: &Folded,
        record: &Record,
        profile: u32,
    ) -> bool {
        let Some(array) = &self.profiles[profile as usize].array else { return false };
        let Stock { identities, project, .. } = &mut self.builder.stock;
        let own = file.entry(folded.section).properties().filter(|&(key, value)| {
            (is_trait(key) || key == "material_override") && !is_default(key, value)
        });
        let mesh = array.resource.entry().get("mesh").map(|it| ("mesh", it, &array.resource.file));
        let now = Vec::from_iter(own.map(|(key, value)| (key, value, file)).chain(mesh));
        let mut meaning = |value: Value<'_>, file: &Arc<File>| match (
            project.link(file, value),
            value.number(),
        ) {
            (Some(Ok(link)), _) => format!("<{}>", identities.of(project, &link)),
            (_, Some(number)) => format!("{number:.4}"),
            _ => value.0.into(),
        };
        now.len() == record.look.len()
            && now.into_iter().all(|(key, value, from)| {
                let then = record.look.iter().find(|(other, _)| other == key);
                then.is_some_and(|(_, then)| meaning(Value(then), file) == meaning(value, from))
            })
    }

    fn batch(
        &mut self,
        file: &Arc<File>,
        layout: &mut Layout,
        (folded, record): (&Folded, &Record),
    ) -> Option<(u32, Batch)> {
        let node = layout.tree.owners[folded.section as usize]?;
        let has_its_look =
            record.holds || self.has_its_look(file, folded, record, layout.profiles[node as usize]);
        let (own, profile) = (
            &layout.tree.nodes[node as usize],
            &self.profiles[layout.profiles[node as usize] as usize],
        );
        let may_move = !record.holds && !record.is_held && record.emptied.is_empty();
        let is_as_made = (may_move || is_near(&own.transform.as_daffine3(), &record.at))
            && has_its_look
            && profile.duty.is_none()
            && profile.oddity.is_none()
            && profile.flags - Flags::MORPHED == Flags::empty()
            && !own
                .marks
                .intersects(Marks::GROUPED | Marks::CONNECTED | Marks::DRIVEN | Marks::UNNAMED);
        if !is_as_made || record.holds {
            return (is_as_made && profile.kind == Kind::Group).then(|| (node, Batch::default()));
        }
        let array = profile
            .array
            .as_ref()
            .filter(|it| it.instances.slots() as usize == folded.members.len())?;
        let to_batch = layout.placed[node as usize].inverse();
        let (mut members, mut mean, mut is_exact) = (Vec::new(), Mean::default(), true);
        for (slot, path) in (0..).zip(&folded.members) {
            let found = layout.tree.find(0, path);
            let (Ok(member) | Err(member)) = found;
            let (nodes, unit) = (&layout.tree.nodes, layout.unit(member)?);
            let relative = |node: u32| -> DAffine3 { to_batch * layout.placed[node as usize] };
            let is_in_place = found.is_ok() && is_near(&relative(member), &array.transform(slot));
            // A node that stayed has the last word, and so has a sub-scene that has been edited.
            let is_instance = nodes[unit as usize].marks.contains(Marks::INSTANCE);
            match nodes[unit as usize]
                .section
                .is_some_and(|section| folded.is_restored[section as usize])
            {
                true if is_instance => {
                    (is_exact, _) = (is_exact && is_in_place, mean.add(&relative(unit)))
                }
                true if !is_in_place => return None,
                _ if found.is_err() && !is_instance => return None,
                _ => {}
            }
            members.push(ObjectId(member));
        }
        let instances =
            (0..array.instances.slots()).map(|slot| array.instances.get(slot)).collect();
        let batch = Batch { members, instances, keeps_originals: record.keeps };
        (is_exact || is_near(&mean.get(), &record.mean)).then_some((node, batch))
    }
}

impl Layout {
    pub(super) fn lineage(&self, node: u32) -> impl Iterator<Item = u32> {
        std::iter::successors(Some(node), |&at| self.tree.nodes[at as usize].parent)
    }

    /// The node that the scene itself declares, and that this one comes with.
    fn unit(&self, node: u32) -> Option<u32> {
        self.lineage(node).find(|&at| self.tree.nodes[at as usize].marks.contains(Marks::OWN))
    }

    /// For each batch, whether it has no children but batches, and the holder that it should have.
    fn sound_batches(&self, records: &[(u32, Record)]) -> Vec<bool> {
        let index: HashMap<u32, usize> =
            self.batches.iter().map(|(node, _)| *node).zip(0..).collect();
        let holder = |node: u32| index.get(&self.tree.nodes[node as usize].parent?).copied();
        let batches = self.batches.iter().zip(records);
        let mut is_sound = Vec::from_iter(
            batches.map(|((node, _), (_, it))| holder(*node).is_some() == it.is_held),
        );
        for node in 0..self.tree.nodes.len() as u32 {
            if let Some(holder) = holder(node) {
                is_sound[holder] &= records[holder].1.holds && index.contains_key(&node);
            }
        }
        is_sound
    }
}

//! Gives our batches their members, and tells them from those that have been changed since.

use glam::DAffine3;
use hashbrown::HashMap;
use levelwright_world::{Batch, Flags, ObjectId};

use super::{Layout, Reader};
use crate::{
    ReadError,
    godot::{
        BATCH_KEY, Scene,
        batch::{self, Folded, Mean, Record, is_near},
        profile::Kind,
        syntax::Tag,
        tree::Marks,
    },
};

/// After this many rounds of finding batches that are no longer ours, none is.
const MOST_ROUNDS: usize = 4;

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
        for _ in (0..MOST_ROUNDS).take_while(|_| !records.is_empty()).collect::<Vec<_>>() {
            let unfolded = batch::unfold(&file, &records);
            (scene.unfolded, scene.stored_in) = (unfolded.file.into(), unfolded.stored_in);
            let mut layout = self.lay_out(scene)?;
            let found =
                Vec::from_iter(unfolded.batches.iter().zip(&records).map(
                    |(folded, (_, record))| self.batch(&mut layout, folded.as_ref()?, record),
                ));
            let mut is_ours = Vec::from_iter(found.iter().map(Option::is_some));
            if is_ours.iter().all(|&is| is) {
                layout.batches = found.into_iter().flatten().collect();
                is_ours = layout.sound_batches(&records);
                if is_ours.iter().all(|&is| is) && layout.tree.flaws.is_empty() {
                    return Ok(layout);
                }
            }
            let mut is_ours = is_ours.into_iter();
            records.retain(|_| is_ours.next() == Some(true));
        }
        (scene.unfolded, scene.stored_in) = (file, Vec::new());
        self.lay_out(scene)
    }

    fn batch(&self, layout: &mut Layout, folded: &Folded, record: &Record) -> Option<(u32, Batch)> {
        let node = layout.tree.owners[folded.section as usize]?;
        let (own, profile) = (
            &layout.tree.nodes[node as usize],
            &self.profiles[layout.profiles[node as usize] as usize],
        );
        let is_as_made = is_near(&own.transform.as_daffine3(), &record.at)
            && profile.duty.is_none()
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
            let nodes = &layout.tree.nodes;
            let lineage = || std::iter::successors(Some(member), |&at| nodes[at as usize].parent);
            let unit = lineage().find(|&at| nodes[at as usize].marks.contains(Marks::OWN))?;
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

//! Gives the members of our batches their nodes back, and expands those of other tools.

use levelwright_merge::Reason;
use levelwright_world::{Flags, ObjectId};

use super::{
    Caller, Handled, MergeReport, MergeSummary, UnmergeParams, catalogue::Catalogue,
    expand::Naming, lineage::Patterns,
};
use crate::ops::{Error, Progress, Session};

impl Session {
    /// Undoes the batches of the named levels in memory, as one undo step.
    pub fn unmerge(
        &mut self,
        params: &UnmergeParams,
        caller: Caller,
        progress: &dyn Progress,
    ) -> Result<MergeReport, Error> {
        self.require_revision(params.revision)?;
        let (before, patterns) =
            (self.afresh(), Patterns::new(&params.include, &params.exclude, &[])?);
        let (world, batching) = (&before.world, before.batching()?);
        let catalogue = Catalogue::new(&before, batching, &patterns, Vec::new());
        let (mut chosen, mut skipped, draws_before) =
            (Vec::new(), Vec::new(), catalogue.all_draws());
        let mut draws_after = draws_before;
        for (id, object) in
            catalogue.lineage.instanced.iter().filter_map(|&id| Some((id, world.object(id)?)))
        {
            let count = object
                .instances
                .as_ref()
                .map_or_else(|| catalogue.members(id).count(), |all| all.count() as usize);
            let Some(above) = catalogue.above(id, object).filter(|_| count > 0) else { continue };
            let obstacle = if !catalogue.is_selected(id, object, &above) {
                Some(Reason::Excluded)
            } else if object.flags.contains(Flags::SKINNED) {
                Some(Reason::Skinned)
            } else {
                None
            };
            let properties = || match object.batch {
                Some(_) => Ok(Vec::new()),
                None => batching
                    .instance_properties(id, object)
                    .map_err(|why| Reason::Other(why.to_string().into())),
            };
            match obstacle.map_or_else(properties, Err) {
                Ok(properties) => {
                    draws_after += (count as u64 - 1) * catalogue.draws_of(id);
                    chosen.push((id, object, properties));
                }
                Err(reason) => skipped.push((id, reason)),
            }
        }
        let summary = MergeSummary { draws_before, draws_after };
        let mut report =
            MergeReport { summary, notes: catalogue.flaws().collect(), ..MergeReport::default() };
        report.note_patterns(&patterns, [&params.include, &params.exclude, &[]]);

        // The parts of one plant stay siblings, unless their nodes say different things of them.
        let twins = catalogue.twins();
        let says = |id: ObjectId| {
            world.object(id).map(|own| (own.flags, batching.nature(id, own).encloses))
        };
        let is_silent = |id| says(id) == Some((Flags::empty(), false));
        let home = |id| {
            twins.get(&id).copied().filter(|&first| is_silent(first) && is_silent(id)).unwrap_or(id)
        };
        self.carry_out(
            report,
            skipped.into_iter(),
            (caller, params.dry_run),
            progress,
            |session, journal| {
                let undone = chosen.into_iter().map(|(id, object, properties)| {
                    let members = if object.batch.is_some() {
                        session.dissolve(id, journal)?;
                        catalogue.members(id).map(|(member, _)| member).collect()
                    } else {
                        let made =
                            session.expand(id, home(id), Naming::Numbered, properties, journal)?;
                        made.into_iter().map(|(_, member)| member).collect()
                    };
                    Ok(Handled { id, pivot: world.transform_of(id.into()).translation, members })
                });
                undone.collect()
            },
        )
    }
}

//! The hint `merge/repeated-mesh`. No transform or vertex decides it, so a move or a sculpt cannot
//! change which objects have it.

use std::sync::Arc;

use hashbrown::HashMap;
use levelwright_geom::parallel;
use levelwright_world::ObjectId;

use super::{MergeParams, catalogue::Catalogue, lineage::Patterns};
use crate::ops::{
    Error, Finding, Rule, Session, Severity,
    finding::{Detail, Subject},
};

/// Fewer copies than this are not worth an artist's attention.
const LEAST_COPIES: u32 = 10;

#[derive(Clone, Copy, Default)]
struct Tally {
    /// The first that no batch has.
    first: Option<ObjectId>,
    loose: u32,
    batched: u32,
}

impl Tally {
    fn add(&mut self, later: Self) {
        self.first = self.first.or(later.first);
        (self.loose, self.batched) = (self.loose + later.loose, self.batched + later.batched);
    }
}

impl Session {
    /// One finding for each kind of mesh that is mostly drawn one by one, ascending.
    pub(in crate::ops) fn repeated_meshes(&self) -> Result<Vec<Finding>, Error> {
        let (world, count) = (&self.world, self.world.next_object_id().0);
        let Some(batching) = self.files.batching().filter(|_| count >= LEAST_COPIES) else {
            return Ok(Vec::new());
        };
        let params = MergeParams::default().over(&self.settings.config.merge);
        let patterns = Patterns::new(&params.include, &params.exclude, &params.volumes)?;
        let catalogue = Catalogue::new(self, batching, &patterns, batching.mesh_classes_as_read());
        let skips_painted = params.skip_painted != Some(false);
        let parts = parallel::map_ranges(count as usize, 1 << 15, |range| {
            let mut tallies = HashMap::<_, Tally>::new();
            for id in range.map(|id| ObjectId(id as u32)) {
                let found = world.object(id).and_then(|object| catalogue.untransformed(id, object));
                let Some((own, _)) = found else { continue };
                if own.obstacle.is_none()
                    && own.slots.is_none()
                    && !(own.is_painted && skips_painted)
                {
                    tallies.entry(own.likeness).or_default().add(match catalogue.batch_of(id) {
                        Some(_) => Tally { batched: 1, ..Tally::default() },
                        None => Tally { first: Some(id), loose: 1, batched: 0 },
                    });
                }
            }
            tallies
        });
        let mut tallies = HashMap::<_, Tally>::new();
        parts
            .into_iter()
            .flatten()
            .for_each(|(likeness, tally)| tallies.entry(likeness).or_default().add(tally));
        // A merge leaves the few that stand far from the rest, and must not be asked for again.
        let least = LEAST_COPIES.max(params.min_count.unwrap_or(0));
        let repeated = tallies
            .into_values()
            .filter(|tally| tally.loose >= least && tally.loose > tally.batched);
        let mut repeated =
            Vec::from_iter(repeated.filter_map(|tally| Some((tally.first?, tally.loose))));
        repeated.sort_unstable();
        let metre = self.settings.metre(world.space());
        let findings = repeated.into_iter().map(|(id, copies)| Finding {
            rule: Rule::RepeatedMesh,
            severity: Severity::Hint,
            subject: Arc::new(Subject::new(world, id, "".into(), metre)),
            instance: None,
            position: world.transform_of(id.into()).translation,
            distance: None,
            detail: Detail::Copies(copies - 1),
            unfixed: None,
        });
        Ok(findings.collect())
    }
}

//! The hint `merge/repeated-mesh`. No transform or vertex decides it, so a move or a sculpt cannot
//! change which objects have it.

use std::sync::Arc;

use hashbrown::HashMap;
use levelwright_geom::parallel;
use levelwright_merge::Likeness;
use levelwright_world::ObjectId;

use super::{MergeParams, catalogue::Catalogue, likeness::Traits, lineage::Patterns};
use crate::ops::{
    Error, Finding, Rule, Session, Severity,
    finding::{Detail, Subject},
};

/// Fewer copies than this are not worth an artist's attention.
const LEAST_COPIES: u32 = 10;
const UNCOUNTED: u32 = u32::MAX;

#[derive(Clone, Copy, Default)]
struct Tally {
    /// The first that no batch has.
    first: Option<ObjectId>,
    loose: u32,
    batched: u32,
}

/// How many objects there are of each kind that could share a batch.
#[derive(Clone, Default)]
pub struct Census {
    numbers: HashMap<Likeness<Traits>, u32>,
    /// By kind.
    tallies: Vec<Tally>,
    /// By object.
    kinds: Vec<u32>,
    batch_of: Arc<Vec<Option<ObjectId>>>,
    least: u32,
}

impl Census {
    pub fn take(session: &Session) -> Result<Self, Error> {
        let mut census = Self::default();
        census.count(session, None)?;
        Ok(census)
    }

    /// Takes in changes to objects that hold no others. Gives the hints that may have gone, by their
    /// objects, and those that take their place.
    pub fn amend(
        &mut self,
        session: &Session,
        ids: &[ObjectId],
    ) -> Result<(Vec<ObjectId>, Vec<Finding>), Error> {
        let kinds_of = |census: &Self| {
            let kinds = ids.iter().filter_map(|id| census.kinds.get(id.0 as usize).copied());
            Vec::from_iter(kinds.filter(|&kind| kind != UNCOUNTED))
        };
        let (mut kinds, before) = (kinds_of(self), self.tallies.clone());
        ids.iter().for_each(|&id| self.strike(id));
        self.count(session, Some(ids))?;
        kinds.extend(kinds_of(self));
        kinds.sort_unstable();
        kinds.dedup();
        let gone = kinds.iter().filter_map(|&kind| before.get(kind as usize)?.first);
        let hints =
            kinds.iter().filter_map(|&kind| self.hint(session, &self.tallies[kind as usize]));
        Ok((gone.collect(), hints.collect()))
    }

    /// One for each kind of mesh that is mostly drawn one by one, ascending.
    pub fn hints(&self, session: &Session) -> Vec<Finding> {
        let mut hints = Vec::from_iter(self.tallies.iter().filter_map(|it| self.hint(session, it)));
        hints.sort_unstable_by_key(|hint| hint.subject.id);
        hints
    }

    fn count(&mut self, session: &Session, only: Option<&[ObjectId]>) -> Result<(), Error> {
        let (world, Some(batching)) = (&session.world, session.files.batching()) else {
            return Ok(());
        };
        let params = MergeParams::default().over(&session.settings.config.merge);
        let patterns = Patterns::new(&params.include, &params.exclude, &params.volumes)?;
        let classes = batching.mesh_classes_as_read();
        let mut catalogue = Catalogue::of_some(session, batching, &patterns, classes, only);
        match only {
            Some(_) => catalogue.batch_of = self.batch_of.clone(),
            None => self.batch_of = catalogue.batch_of.clone(),
        }
        self.least = LEAST_COPIES.max(params.min_count.unwrap_or(0));
        self.kinds.resize(world.next_object_id().0 as usize, UNCOUNTED);

        let skips_painted = params.skip_painted != Some(false);
        let parts =
            parallel::map_ranges(only.map_or(self.kinds.len(), <[_]>::len), 1 << 15, |range| {
                let mut alike = HashMap::<_, Vec<_>>::new();
                for id in range.map(|at| only.map_or(ObjectId(at as u32), |ids| ids[at])) {
                    let found =
                        world.object(id).and_then(|object| catalogue.untransformed(id, object));
                    let Some((own, _)) = found else { continue };
                    if own.obstacle.is_none()
                        && own.slots.is_none()
                        && !(own.is_painted && skips_painted)
                    {
                        alike.entry(own.likeness).or_default().push(id);
                    }
                }
                alike
            });
        for (likeness, ids) in parts.into_iter().flatten() {
            let kind = *self.numbers.entry(likeness).or_insert(self.tallies.len() as u32);
            self.tallies.resize(self.numbers.len(), Tally::default());
            ids.into_iter().for_each(|id| self.enter(id, kind));
        }
        Ok(())
    }

    fn is_batched(&self, id: ObjectId) -> bool {
        self.batch_of.get(id.0 as usize).is_some_and(Option::is_some)
    }

    fn enter(&mut self, id: ObjectId, kind: u32) {
        self.kinds[id.0 as usize] = kind;
        let (is_batched, tally) = (self.is_batched(id), &mut self.tallies[kind as usize]);
        if is_batched {
            tally.batched += 1;
        } else {
            (tally.loose, tally.first) = (tally.loose + 1, Some(tally.first.unwrap_or(id).min(id)));
        }
    }

    fn strike(&mut self, id: ObjectId) {
        let Some(own) = self.kinds.get_mut(id.0 as usize).filter(|kind| **kind != UNCOUNTED) else {
            return;
        };
        let kind = std::mem::replace(own, UNCOUNTED);
        let mut tally = self.tallies[kind as usize];
        if self.is_batched(id) {
            tally.batched -= 1;
        } else {
            tally.loose -= 1;
        }
        if tally.first == Some(id) {
            let mut later = (id.0..self.kinds.len() as u32).map(ObjectId);
            tally.first =
                later.find(|&id| self.kinds[id.0 as usize] == kind && !self.is_batched(id));
        }
        self.tallies[kind as usize] = tally;
    }

    fn hint(&self, session: &Session, tally: &Tally) -> Option<Finding> {
        // A merge leaves the few that stand far from the rest, and must not be asked for again.
        let id =
            tally.first.filter(|_| tally.loose >= self.least && tally.loose > tally.batched)?;
        let (world, metre) = (&session.world, session.settings.metre(session.world.space()));
        Some(Finding {
            rule: Rule::RepeatedMesh,
            severity: Severity::Hint,
            subject: Arc::new(Subject::new(world, id, "".into(), metre)),
            instance: None,
            position: world.transform_of(id.into()).translation,
            distance: None,
            detail: Detail::Copies(tally.loose - 1),
            unfixed: None,
        })
    }
}

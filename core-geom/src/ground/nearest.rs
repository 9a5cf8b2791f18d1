use alloc::vec::Vec;

use super::{Caster, Ground, Hit, Probe};
use crate::{BATCH, Keyed, PlaceOrder, SortScratch, Surface, for_each_batch, parallel, prefetch};

#[derive(Default)]
struct Scratch {
    caster: Caster,
    batch: Vec<Probe>,
    missed: Vec<Keyed>,
}

impl<S: Surface> Ground<S> {
    /// For each probe that has one, the hit nearest to its origin among those that `accept`
    /// passes. The hits come in order of place; [`Hit::probe`] says whose each is.
    ///
    /// Probes first look only `first_reach` far. That changes no result, and saves time when it is
    /// the distance within which most of them find ground.
    pub fn nearest(
        &self,
        probes: &[Probe],
        first_reach: f32,
        accept: impl Fn(&Hit) -> bool + Sync + Send,
    ) -> impl Iterator<Item = Hit> {
        let place = |probe: u32| (probes[probe as usize].origin - self.index.origin).as_vec3a();
        let order = PlaceOrder::new(probes.len() as u32, BATCH, &place);
        let regions = parallel::map_with(
            order.regions(),
            |(sort, scratch): &mut (SortScratch, Scratch), region| {
                let entries = order.region(region, sort);
                let mut found = Vec::with_capacity(entries.len());
                scratch.missed.clear();
                for_each_batch(entries, &place, |cluster, next| {
                    for entry in next {
                        let probe = &probes[entry.item() as usize];
                        prefetch(&probe.origin);
                        prefetch(&probe.far);
                    }
                    self.nearest_in_batch(
                        probes,
                        cluster,
                        first_reach,
                        &accept,
                        scratch,
                        &mut found,
                    );
                });
                let missed = core::mem::take(&mut scratch.missed);
                for cluster in missed.chunks(BATCH) {
                    self.nearest_in_batch(
                        probes,
                        cluster,
                        f32::INFINITY,
                        &accept,
                        scratch,
                        &mut found,
                    );
                }
                found
            },
        );
        regions.into_iter().flatten()
    }

    fn nearest_in_batch(
        &self,
        probes: &[Probe],
        cluster: &[Keyed],
        reach: f32,
        accept: &impl Fn(&Hit) -> bool,
        Scratch { caster, batch, missed }: &mut Scratch,
        found: &mut Vec<Hit>,
    ) {
        batch.clear();
        batch.extend(cluster.iter().map(|entry| probes[entry.item() as usize]));
        for probe in batch.iter_mut() {
            (probe.near, probe.far) = (probe.near.max(-reach), probe.far.min(reach));
        }
        let hits = self.cast(batch, caster);
        let mut best = [u32::MAX; BATCH];
        for index in 0..hits.len() {
            let lane = hits[index].probe as usize;
            hits[index].probe = cluster[lane].item();
            // Ties go by number, so that the result does not depend on the order of the search.
            let rank = |hit: &Hit| (hit.distance.abs(), hit.placement, hit.face);
            let hit = &hits[index];
            if accept(hit)
                && hits.get(best[lane] as usize).is_none_or(|best| rank(hit) < rank(best))
            {
                best[lane] = index as u32;
            }
        }
        for (&entry, best) in cluster.iter().zip(best) {
            match hits.get(best as usize) {
                Some(&hit) => found.push(hit),
                None => missed.push(entry),
            }
        }
    }
}

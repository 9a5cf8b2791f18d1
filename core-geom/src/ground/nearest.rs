use alloc::vec::Vec;

use super::{Caster, Ground, Hit, Probe};
use crate::{
    BATCH, Keyed, PlaceOrder, SortScratch, Surface, for_each_cluster, parallel, simd::set_bits,
};

#[derive(Default)]
struct Scratch {
    sort: SortScratch,
    caster: Caster,
    /// The probes of one region, and their indices.
    loaded: Vec<Probe>,
    indices: Vec<u32>,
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
        let place = |probe: &Probe| (probe.origin - self.index.origin).as_vec3a();
        let order = PlaceOrder::new(probes.len() as u32, BATCH, &|index: u32| {
            place(&probes[index as usize])
        });
        let regions = parallel::map_with(order.regions(), |scratch: &mut Scratch, region| {
            let Scratch { sort, caster, loaded, indices } = scratch;
            let entries = order.load_region(region, sort, |entries| {
                indices.clear();
                indices.extend(entries.iter().map(|entry| entry.item()));
                (0..).zip(entries).for_each(|(local, entry)| *entry = entry.with_item(local));
                loaded.clear();
                loaded.extend(indices.iter().map(|&index| probes[index as usize]));
            });
            let (mut found, mut missed) =
                (Vec::with_capacity(entries.len()), Vec::with_capacity(2 * BATCH));
            let mut search = |batch: &[Keyed], reach: f32, missed: &mut Vec<Keyed>| {
                let lane = |lane: usize| {
                    (indices[batch[lane].item() as usize], &loaded[batch[lane].item() as usize])
                };
                let hit_lanes =
                    self.nearest_in_batch(batch.len(), lane, reach, &accept, caster, &mut found);
                missed.extend(set_bits(!hit_lanes).map_while(|lane| batch.get(lane)));
            };
            let mut lost = Vec::new();
            for_each_cluster(
                entries,
                BATCH,
                &|local| place(&loaded[local as usize]),
                &mut |batch| {
                    search(batch, first_reach, &mut missed);
                    // Soon, while their ground is still in the cache.
                    if missed.len() >= BATCH * 3 / 4 {
                        missed
                            .chunks(BATCH)
                            .for_each(|batch| search(batch, f32::INFINITY, &mut lost));
                        missed.clear();
                    }
                },
            );
            search(&missed, f32::INFINITY, &mut lost);
            found
        });
        regions.into_iter().flatten()
    }

    /// `probe` gives each lane's index and probe. Returns a bit for each lane that has a hit.
    #[inline]
    fn nearest_in_batch<'p>(
        &self,
        count: usize,
        probe: impl Fn(usize) -> (u32, &'p Probe),
        reach: f32,
        accept: &impl Fn(&Hit) -> bool,
        caster: &mut Caster,
        found: &mut Vec<Hit>,
    ) -> u64 {
        // Per lane: the size of the distance, its sign, the side, the placement and the face as
        // one number. The least wins, whatever the order of the search.
        let (mut best, mut hit_lanes) = ([u128::MAX; BATCH], 0u64);
        let cut = |lane: usize| {
            let probe = probe(lane).1;
            let near = if probe.near < -reach { -reach } else { probe.near };
            Probe { near, far: if probe.far > reach { reach } else { probe.far }, ..*probe }
        };
        self.cast_batch(count, cut, caster, |hit| {
            let lane = hit.probe as usize % BATCH;
            if accept(&Hit { probe: probe(lane).0, ..hit }) {
                let nearness =
                    u64::from(hit.distance.to_bits().rotate_left(1)) << 1 | u64::from(hit.front);
                let rank = u128::from(nearness) << 64
                    | u128::from(u64::from(hit.placement) << 32 | u64::from(hit.face));
                best[lane] = best[lane].min(rank);
                hit_lanes |= 1 << lane;
            }
        });
        let mut lanes = set_bits(hit_lanes);
        found.extend((0..hit_lanes.count_ones()).map(|_| {
            let lane = lanes.next().unwrap_or(0) % BATCH;
            let rank = best[lane];
            let distance = f32::from_bits(((rank >> 65) as u32).rotate_right(1));
            Hit {
                probe: probe(lane).0,
                distance,
                placement: (rank >> 32) as u32,
                face: rank as u32,
                front: rank >> 64 & 1 == 1,
            }
        }));
        hit_lanes
    }
}

//! Keeps the stacks of duplicates up to date.

use std::{collections::BTreeMap, sync::Arc};

use levelwright_foliage::{Copy, Plant, Plants, SAME_PLACE_M, duplicates};
use levelwright_geom::{Bounds, parallel};
use levelwright_world::World;

use super::{
    Board, LiveStage,
    scene::{Difference, sorted},
};
use crate::ops::{Rule, survey::Flora, writer::Writer};

impl LiveStage {
    /// Every copy, by original and then by its own number.
    pub fn copies(&self) -> Vec<Copy> {
        let number = |ticket| self.number_of_ticket(self.index.as_ref()?, ticket);
        sorted(
            self.originals
                .iter()
                .filter_map(|(&plant, &original)| {
                    Some(Copy { plant: number(plant)?, original: number(original)? })
                })
                .collect(),
        )
    }

    /// Returns the plants that have become, or ceased to be, copies of something.
    pub(super) fn update_copies(
        &mut self,
        difference: &Difference,
        world: &World,
        board: &mut Board,
    ) -> Option<Vec<u32>> {
        let (stage, index) = (self.stage.clone(), self.index.clone()?);
        let (flora, reach) = (&stage.flora, 1.01 * SAME_PLACE_M * f64::from(stage.metre));
        let ticket_of = |number: u32| index.ticket(flora.stand_of(number), number);
        // What a plant is a copy of depends on its neighbours, so two rings of them are looked at.
        let mut places = difference.places.clone();
        places.sort_unstable_by_key(|place| place.to_array().map(f64::to_bits));
        places.dedup();
        let regions: Vec<Bounds> =
            places.iter().map(|&place| Bounds::at(place).grown(2.0 * reach)).collect();
        let found = parallel::map_ranges(regions.len(), 256, |part| {
            let mut found = Vec::new();
            index.near(&regions[part.clone()], |region, ticket| {
                let (region, number) = (part.start + region, self.number_of_ticket(&index, ticket));
                let position = number.and_then(|number| Some(flora.plant(number)?.position()));
                if let Some((number, position)) = number.zip(position)
                    && regions[region].contains(position)
                {
                    found.push((
                        region,
                        number,
                        ticket,
                        position.abs_diff_eq(places[region], reach),
                    ));
                }
            });
            sorted(found)
        });
        let found = found.concat();
        let crowds = found.chunk_by(|a, b| a.0 == b.0).filter(|crowd| crowd.len() > 1);
        let mut outer = sorted(crowds.flatten().map(|&(_, number, ..)| number).collect());
        stage.sort_by_hierarchy(world, &mut outer);
        let inner = found.iter().filter_map(|&(.., ticket, is_inner)| is_inner.then_some(ticket));
        let mut originals: BTreeMap<u32, Option<u32>> =
            difference.gone.iter().copied().chain(inner).map(|ticket| (ticket, None)).collect();
        for Copy { original, plant } in duplicates(&Few { flora, numbers: &outer }, stage.metre) {
            originals
                .entry(ticket_of(outer[plant as usize])?)
                .and_modify(|entry| *entry = ticket_of(outer[original as usize]));
        }

        let (mut recopied, mut restacked) = (Vec::new(), Vec::new());
        for (ticket, new) in originals {
            let old = self.originals.get(&ticket).copied();
            restacked.push(ticket);
            if old != new {
                let (originals, stacks) =
                    (Arc::make_mut(&mut self.originals), Arc::make_mut(&mut self.stacks));
                originals.remove(&ticket);
                originals.extend(new.map(|new| (ticket, new)));
                old.into_iter().for_each(|old| *stacks.entry(old).or_insert(1) -= 1);
                new.into_iter().for_each(|new| *stacks.entry(new).or_insert(0) += 1);
                restacked.extend(old.into_iter().chain(new));
                recopied.extend(
                    [Some(ticket), old, new]
                        .into_iter()
                        .flatten()
                        .filter_map(|ticket| self.number_of_ticket(&index, ticket)),
                );
            }
        }
        let mut writer = Writer::new(world, &stage);
        for ticket in sorted(restacked) {
            let Some(&count) = self.stacks.get(&ticket) else { continue };
            if count == 0 {
                Arc::make_mut(&mut self.stacks).remove(&ticket);
            }
            // Its holder may by now be part of a plant with another ticket, which speaks for it.
            let is_its_own = |&number: &u32| ticket_of(number) == Some(ticket);
            if let Some(number) = self.number_of_ticket(&index, ticket).filter(is_its_own) {
                let stack = (count > 0).then(|| writer.stack(number, count));
                board.replace(
                    flora.stand_of(number).target(number),
                    |rule| rule == Rule::Duplicate,
                    stack,
                );
            }
        }
        Some(sorted(recopied))
    }
}

/// Some of a stage's plants, numbered from zero.
struct Few<'a> {
    flora: &'a Flora,
    numbers: &'a [u32],
}

impl Plants for Few<'_> {
    fn count(&self) -> u32 {
        self.numbers.len() as u32
    }

    fn plant(&self, number: u32) -> Option<Plant<'_>> {
        self.flora.plant(*self.numbers.get(number as usize)?)
    }
}

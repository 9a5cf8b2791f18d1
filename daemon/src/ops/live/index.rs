//! Finds the plants whose verdict may depend on a region.

use std::ops::Range;

use hashbrown::HashMap;
use levelwright_foliage::Plants;
use levelwright_geom::{Bounds, BoxIndex};
use levelwright_world::ObjectId;

use crate::ops::survey::{Stage, Stand};

/// Room for the ground to grow in before every plant has to be indexed again.
const HEADROOM_M: f64 = 64.0;

/// Plants are numbered anew by each survey, so here each has a *ticket* that lasts.
#[derive(Clone, Default)]
pub struct PlantIndex {
    /// By ticket.
    boxes: BoxIndex,
    /// By first mover.
    tickets: HashMap<ObjectId, Range<u32>>,
    /// The start of each range that was handed out, ascending, with its holder.
    holders: Vec<(u32, ObjectId)>,
    next_ticket: u32,
    envelope: Bounds,
}

impl PlantIndex {
    pub fn new(stage: &Stage) -> Self {
        let (flora, site) = (&stage.flora, stage.site());
        let ground = site.ground.bounds();
        let envelope =
            ground.grown(HEADROOM_M * f64::from(stage.metre) + ground.size().min_element() / 2.0);
        let influence = |number| {
            flora.plant(number).map_or(Bounds::EMPTY, |plant| site.influence(&plant, &envelope))
        };
        Self {
            boxes: BoxIndex::new(flora.count(), influence),
            tickets: flora.stands.iter().map(|stand| (stand.movers[0], stand.numbers())).collect(),
            holders: flora.stands.iter().map(|stand| (stand.first, stand.movers[0])).collect(),
            next_ticket: flora.count(),
            envelope,
        }
    }

    /// Whether the plants' boxes allow for ground with these bounds.
    pub fn covers(&self, ground: &Bounds) -> bool {
        ground.is_empty()
            || self.envelope.contains(ground.min) && self.envelope.contains(ground.max)
    }

    /// Whether each plant of the stand has a ticket.
    pub fn has_room_for(&self, stand: &Stand) -> bool {
        self.tickets
            .get(&stand.movers[0])
            .is_some_and(|tickets| tickets.len() >= stand.numbers().len())
    }

    /// Gives the stand new tickets, with some to spare if it is growing.
    pub fn make_room_for(&mut self, stand: &Stand) {
        let (holder, count) = (stand.movers[0], stand.numbers().len() as u32);
        let spare = if self.tickets.contains_key(&holder) { count / 2 + 64 } else { 0 };
        let tickets = self.next_ticket..self.next_ticket + count + spare;
        self.holders.push((tickets.start, holder));
        self.next_ticket = tickets.end;
        self.tickets.insert(holder, tickets);
    }

    /// The ticket of a plant of the stand.
    pub fn ticket(&self, stand: &Stand, number: u32) -> u32 {
        self.tickets[&stand.movers[0]].start + number - stand.first
    }

    /// The first mover of a ticket's plant, and the plant's place in its stand.
    pub fn holder(&self, ticket: u32) -> (ObjectId, u32) {
        let (start, holder) =
            self.holders[self.holders.partition_point(|(start, _)| *start <= ticket) - 1];
        (holder, ticket - start)
    }

    /// Empties the boxes of the `gone` tickets, and gives the `changed` plants their new ones.
    pub fn update(&mut self, stage: &Stage, gone: &[u32], changed: &[u32]) {
        let (flora, site) = (&stage.flora, stage.site());
        let mut boxes: std::collections::BTreeMap<u32, Bounds> =
            gone.iter().map(|&ticket| (ticket, Bounds::EMPTY)).collect();
        for &number in changed {
            let influence = flora
                .plant(number)
                .map_or(Bounds::EMPTY, |plant| site.influence(&plant, &self.envelope));
            boxes.insert(self.ticket(flora.stand_of(number), number), influence);
        }
        self.boxes.update(boxes);
    }

    /// Visits `(region, ticket)` for each plant that one of `regions` may matter to.
    pub fn near(&self, regions: &[Bounds], visit: impl FnMut(usize, u32)) {
        self.boxes.overlapping(regions, visit);
    }
}

//! Finds the plants whose verdict may depend on a region.

use std::{collections::BTreeMap, ops::Range};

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
    /// Of the plants that there were at first, by first mover.
    tickets: HashMap<ObjectId, Range<u32>>,
    /// The start of each range that was handed out, ascending, with its holder.
    holders: Vec<(u32, ObjectId)>,
    /// The tickets from here on are for plants that came later, and are used again.
    first_late: u32,
    late: HashMap<(ObjectId, u32), u32>,
    late_holders: Vec<(ObjectId, u32)>,
    spare: Vec<u32>,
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
            first_late: flora.count(),
            envelope,
            ..Self::default()
        }
    }

    /// Whether the plants' boxes allow for ground with these bounds.
    pub fn covers(&self, ground: &Bounds) -> bool {
        ground.is_empty()
            || self.envelope.contains(ground.min) && self.envelope.contains(ground.max)
    }

    /// The ticket of a plant of the stand, if it has one.
    pub fn ticket(&self, stand: &Stand, number: u32) -> Option<u32> {
        let (holder, slot) = (stand.movers[0], number - stand.first);
        let early = self.tickets.get(&holder).and_then(|all| all.clone().nth(slot as usize));
        early.or_else(|| self.late.get(&(holder, slot)).copied())
    }

    /// The first mover of a ticket's plant, and the plant's place in its stand.
    pub fn holder(&self, ticket: u32) -> (ObjectId, u32) {
        if let Some(late) = ticket.checked_sub(self.first_late) {
            return self.late_holders[late as usize];
        }
        let (start, holder) =
            self.holders[self.holders.partition_point(|(start, _)| *start <= ticket) - 1];
        (holder, ticket - start)
    }

    fn hand_out(&mut self, holder: (ObjectId, u32)) -> u32 {
        let ticket = self.spare.pop().unwrap_or_else(|| {
            self.late_holders.push(holder);
            self.first_late + self.late_holders.len() as u32 - 1
        });
        self.late_holders[(ticket - self.first_late) as usize] = holder;
        self.late.insert(holder, ticket);
        ticket
    }

    /// Frees tickets that [`PlantIndex::update`] returned, once nothing else refers to them.
    pub fn take_back(&mut self, tickets: Vec<u32>) {
        for ticket in tickets.into_iter().filter(|&ticket| ticket >= self.first_late) {
            self.spare.extend(self.late.remove(&self.holder(ticket)));
        }
    }

    /// Empties the boxes of the `gone` tickets, and gives the `changed` plants their new ones.
    /// Returns the tickets that are left without a plant.
    pub fn update(&mut self, stage: &Stage, gone: &[u32], changed: &[u32]) -> Vec<u32> {
        let (flora, site) = (&stage.flora, stage.site());
        let mut boxes: BTreeMap<u32, Option<Bounds>> =
            gone.iter().map(|&ticket| (ticket, None)).collect();
        flora.visit(changed, |at, plant| {
            let (number, stand) = (changed[at], flora.stand_of(changed[at]));
            let ticket = self.ticket(stand, number);
            let ticket =
                ticket.unwrap_or_else(|| self.hand_out((stand.movers[0], number - stand.first)));
            boxes.insert(ticket, Some(site.influence(plant, &self.envelope)));
        });
        self.boxes
            .update(boxes.iter().map(|(&ticket, new)| (ticket, new.unwrap_or(Bounds::EMPTY))));
        boxes.into_iter().filter_map(|(ticket, new)| new.is_none().then_some(ticket)).collect()
    }

    /// Visits `(region, ticket)` for each plant that one of `regions` may matter to.
    pub fn near(&self, regions: &[Bounds], visit: impl FnMut(usize, u32)) {
        self.boxes.overlapping(regions, visit);
    }
}

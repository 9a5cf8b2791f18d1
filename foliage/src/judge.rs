use alloc::vec::Vec;

use levelwright_geom::{Bounds, Caster, Hit, Probe, Surface};

use crate::{Anchor, Plant, Site, Support, column::Column, foot, pivot};

/// How a plant meets the ground.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Contact {
    /// It stands on the ground, or at least touches it.
    Seated(Footing),
    /// It hangs above the ground.
    Floating(Footing),
    /// It is under the ground.
    Buried(Footing),
    /// There is nothing for it to stand on.
    NoGround,
    /// It has no size, or its ground may be what could not be read.
    Unknown,
}

/// The piece of ground that a [`Contact`] is about.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Footing {
    /// The placement's index in the ground.
    pub placement: u32,
    /// The face's number in its surface.
    pub face: u32,
    /// What kind of ground that is.
    pub support: Support,
    /// From the ground up to the foot, or to where the pivot claims the ground is. `None` for a
    /// plant that touches the ground with some other part.
    pub gap: Option<f32>,
}

impl Footing {
    pub(crate) fn of(hit: &Hit, support: Support) -> Self {
        Self { placement: hit.placement, face: hit.face, support, gap: Some(-hit.distance) }
    }
}

/// Judges plants against a site. It holds the memory for that, so keep one per thread.
pub struct Judge<'a, S> {
    pub(crate) site: &'a Site<'a, S>,
    pub(crate) scratch: Scratch,
}

#[derive(Default)]
pub(crate) struct Scratch {
    pub caster: Caster,
    pub column: Column,
    pub probes: Vec<Probe>,
    contacts: Vec<(f32, f32)>,
    feet: Vec<Option<foot::Foot>>,
    batch_hits: Vec<Hit>,
}

/// A short probe that settles most plants: they are seated if its highest hit is a front face
/// between `probe.near` and `highest`.
pub(crate) struct Glance {
    pub probe: Probe,
    pub highest: f32,
}

impl<'a, S: Surface> Judge<'a, S> {
    /// A judge for `site`.
    pub fn new(site: &'a Site<'a, S>) -> Self {
        Self { site, scratch: Scratch::default() }
    }

    /// How one plant meets the ground.
    pub fn contact(&mut self, plant: &Plant<'_>) -> Contact {
        let (plants, mut contact) = (core::slice::from_ref(plant), None);
        self.glance(plants, |_, _, footing| contact = footing.map(Contact::Seated));
        if contact.is_none() {
            self.examine(plants, |_, _, found| contact = Some(found));
        }
        contact.unwrap_or(Contact::Unknown)
    }

    /// Gives each plant's index and, if it is plainly seated where it belongs, its footing.
    #[inline]
    pub(crate) fn glance(
        &mut self,
        plants: &[Plant<'_>],
        mut settle: impl FnMut(&mut Self, usize, Option<Footing>),
    ) {
        const NO_HIT: Hit =
            Hit { probe: 0, distance: f32::NEG_INFINITY, placement: 0, face: 0, front: false };
        let (site, Scratch { caster, probes, contacts, batch_hits: tops, .. }) =
            (self.site, &mut self.scratch);
        probes.clear();
        contacts.clear();
        for plant in plants {
            let Glance { probe, highest } = match plant.stance.anchor {
                Anchor::Foot => foot::glance(site, &plant.as_claimed(site.up)),
                Anchor::Pivot => pivot::glance(site, &plant.as_claimed(site.up)),
            };
            probes.push(probe);
            contacts.push((probe.near, highest));
        }
        tops.clear();
        tops.resize(plants.len(), NO_HIT);
        for hit in site.ground.cast(probes, caster) {
            let top = &mut tops[hit.probe as usize];
            let rank = |hit: &Hit| (hit.distance, hit.front, hit.placement, hit.face);
            if rank(hit) > rank(top) {
                *top = *hit;
            }
        }
        for (index, plant) in plants.iter().enumerate() {
            let (top, (lowest, highest)) =
                (self.scratch.batch_hits[index], self.scratch.contacts[index]);
            let footing = (top.front && (lowest..=highest).contains(&top.distance))
                .then(|| Footing::of(&top, site.supports.support(top.placement, top.face)))
                .filter(|footing| belonging(plant, &footing.support) == 0);
            settle(self, index, footing);
        }
    }

    /// Gives each plant's index and contact, from everything above and below it.
    pub(crate) fn examine(
        &mut self,
        plants: &[Plant<'_>],
        mut settle: impl FnMut(&mut Self, usize, Contact),
    ) {
        let (site, Scratch { caster, probes, feet, batch_hits, .. }) =
            (self.site, &mut self.scratch);
        probes.clear();
        feet.clear();
        for plant in plants.iter().map(|plant| plant.as_claimed(site.up)) {
            let foot = (plant.stance.anchor == Anchor::Foot)
                .then(|| foot::Foot::new(site, &plant, site.up));
            probes.push(foot.as_ref().map_or_else(
                || pivot::column_probe(site, &plant),
                |foot| foot.column_probe(&plant),
            ));
            feet.push(foot);
        }
        let mut hits = core::mem::take(batch_hits);
        hits.clear();
        hits.extend_from_slice(site.ground.cast(probes, caster));
        let claimed = plants.iter().map(|plant| plant.as_claimed(site.up));
        for (index, (plant, own)) in claimed.zip(by_probe(&mut hits)).enumerate() {
            let contact = match self.scratch.feet[index] {
                _ if !plant.size().is_normal() || !plant.pivot.is_finite() => Contact::Unknown,
                Some(foot) => self.foot_contact(&plant, &foot, own),
                None => self.pivot_contact(&plant, own),
            };
            let is_sound = matches!(contact, Contact::Seated(footing) if belonging(&plant, &footing.support) == 0);
            settle(
                self,
                index,
                if !is_sound && self.is_over_unread(&plant) { Contact::Unknown } else { contact },
            );
        }
        self.scratch.batch_hits = hits;
    }

    /// Casts one probe and reads its hits into the scratch column.
    pub(crate) fn read_column(&mut self, probe: Probe, room: f32) -> &Column {
        let hits = self.site.ground.cast(&[probe], &mut self.scratch.caster);
        self.scratch.column.read(hits, self.site.supports, room);
        &self.scratch.column
    }

    fn is_over_unread(&self, plant: &Plant<'_>) -> bool {
        if self.site.unread.is_empty() {
            return false;
        }
        let mut reach = plant.bounds().grown(f64::from(0.1 * plant.size()));
        if plant.stance.anchor == Anchor::Pivot {
            let way =
                (plant.own_up(self.site.up) * plant.species.reach_m * self.site.metre).as_dvec3();
            reach = reach.union(Bounds::at(plant.pivot - way)).union(Bounds::at(plant.pivot + way));
        }
        let vertical = self.site.up.abs().max_position();
        (reach.min[vertical], reach.max[vertical]) = (f64::NEG_INFINITY, f64::INFINITY);
        self.site.unread.iter().any(|unread| unread.overlaps(&reach))
    }
}

/// The hits of probe 0, then those of probe 1, and so on without end.
pub(crate) fn by_probe(hits: &mut [Hit]) -> impl Iterator<Item = &[Hit]> {
    hits.sort_unstable_by_key(|hit| hit.probe);
    let mut rest = &*hits;
    (0..).map(move |probe| {
        let own;
        (own, rest) = rest.split_at(rest.iter().take_while(|hit| hit.probe == probe).count());
        own
    })
}

/// Zero if `support` is the plant's own level and recorded base; more, the less it belongs there.
/// Where several grounds meet, a plant stands on the one that it belongs to.
#[inline]
pub(crate) fn belonging(plant: &Plant<'_>, support: &Support) -> u8 {
    2 * u8::from(support.level != plant.level)
        + u8::from(plant.base.is_some() && plant.base != support.base)
}

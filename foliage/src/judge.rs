use alloc::vec::Vec;
use core::num::NonZeroU32;

use levelwright_geom::{BATCH, Bounds, Caster, Hit, Probe, Surface};

use crate::{
    Anchor, Plant, Site, Support,
    column::{Column, ROOM_HEIGHT_M},
    foot, pivot,
};

/// A sheet that is nearer than this to what is under it shelters nothing.
const LOWEST_ROOF_M: f32 = 1.0;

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
    /// It has no size, its ground may be what could not be read, or its ground excuses it.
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
    feet: Vec<Option<foot::Foot>>,
    batch_hits: Vec<Hit>,
}

/// A short probe that settles most plants: they are seated if its highest hit is a front face
/// no higher than `highest`. It is all that is kept of a plant meanwhile, and fills one cache line.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(crate) struct Glance {
    pub probe: Probe,
    /// Negated if the species has rules for seated plants too.
    highest: f32,
    home: Home,
    /// The plant's number.
    pub number: u32,
}

impl Glance {
    #[inline(always)]
    pub fn at<S>(site: &Site<'_, S>, plant: &Plant<'_>, number: u32) -> Self {
        let plant = plant.as_claimed(site.up);
        let (probe, highest) = match plant.stance.anchor {
            Anchor::Foot => foot::glance(site, &plant),
            Anchor::Pivot => pivot::glance(site, &plant),
        };
        let highest = if plant.species.is_demanding() { -highest } else { highest };
        Self { probe, highest, home: Home::of(&plant), number }
    }

    pub fn is_demanding(&self) -> bool {
        self.highest.is_sign_negative()
    }
}

/// Where a plant belongs. Where several grounds meet, it stands on the one that it belongs to.
#[derive(Clone, Copy)]
pub(crate) struct Home {
    level: u32,
    base: Option<NonZeroU32>,
}

impl Home {
    #[inline]
    pub fn of(plant: &Plant<'_>) -> Self {
        Self { level: plant.level, base: plant.base }
    }

    /// Zero if `support` is the plant's own level and recorded base; more, the less it belongs there.
    #[inline]
    pub fn distance_to(self, support: &Support) -> u8 {
        2 * u8::from(support.level != self.level)
            + u8::from(self.base.is_some() && self.base != support.base)
    }
}

impl<'a, S: Surface> Judge<'a, S> {
    /// A judge for `site`.
    pub fn new(site: &'a Site<'a, S>) -> Self {
        Self { site, scratch: Scratch::default() }
    }

    /// How one plant meets the ground.
    pub fn contact(&mut self, plant: &Plant<'_>) -> Contact {
        let mut contact = None;
        let supports = self.site.supports;
        let glance = Glance::at(self.site, plant, 0);
        self.glance(
            1,
            |_| &glance,
            |_, hit| {
                contact = hit.map(|hit| {
                    Contact::Seated(Footing::of(&hit, supports.support(hit.placement, hit.face)))
                });
            },
        );
        if contact.is_none() {
            self.examine(core::slice::from_ref(plant), |_, _, found| contact = Some(found));
        }
        contact.unwrap_or(Contact::Unknown)
    }

    /// For at most [`BATCH`] glances, gives each one's hit in turn, if its plant is plainly seated
    /// where it belongs.
    #[inline]
    pub(crate) fn glance<'g>(
        &mut self,
        count: usize,
        glance: impl Fn(usize) -> &'g Glance,
        mut settle: impl FnMut(usize, Option<Hit>),
    ) {
        let site = self.site;
        // Per probe, the highest hit: its height, side, placement and face as one ordered number.
        let mut tops = [0u128; BATCH];
        site.ground.cast_batch(
            count,
            |index| glance(index).probe,
            &mut self.scratch.caster,
            |hit| {
                let height = u64::from(ordered(hit.distance.to_bits())) << 1 | u64::from(hit.front);
                let top = &mut tops[hit.probe as usize % BATCH];
                *top = (*top).max(
                    u128::from(height) << 64
                        | u128::from(u64::from(hit.placement) << 32 | u64::from(hit.face)),
                );
            },
        );
        let mut known: Option<(u32, Support, bool)> = None;
        for (index, &top) in tops.iter().enumerate().take(count) {
            let (glance, placement, face) = (glance(index), (top >> 32) as u32, top as u32);
            let distance = f32::from_bits(unordered((top >> 65) as u32));
            let is_seated = (top >> 64 & 1 == 1) & (distance <= glance.highest.abs()) && {
                // Levels and bases go by placement, which seldom changes within a batch.
                known.take_if(|(same, ..)| *same != placement);
                let (_, support, is_in_the_way) = known.get_or_insert_with(|| {
                    let supports = site.supports;
                    (placement, supports.support(placement, face), supports.is_loose(placement))
                });
                // What lies loose may itself be under the land, or hide the rest of the plant.
                glance.home.distance_to(support) == 0 && !*is_in_the_way
            };
            settle(
                index,
                is_seated.then_some(Hit {
                    probe: index as u32,
                    distance,
                    placement,
                    face,
                    front: true,
                }),
            );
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
            let contact = match plant.size().is_normal() && plant.pivot.is_finite() {
                true => self.contact_among(&plant, self.scratch.feet[index], own),
                false => Contact::Unknown,
            };
            let is_sound = matches!(contact, Contact::Seated(footing) if Home::of(&plant).distance_to(&footing.support) == 0);
            let is_excused = matches!(contact, Contact::Floating(at) | Contact::Buried(at)
                if site.supports.excuses(at.placement, at.face, plant.pivot));
            let is_unknown = is_excused || !is_sound && self.is_over_unread(&plant);
            settle(self, index, if is_unknown { Contact::Unknown } else { contact });
        }
        self.scratch.batch_hits = hits;
    }

    /// `hits` are those of its column. A rock that is itself under the land is nothing to stand on.
    fn contact_among(
        &mut self,
        plant: &Plant<'_>,
        foot: Option<foot::Foot>,
        hits: &[Hit],
    ) -> Contact {
        let contact = |judge: &mut Self| match &foot {
            Some(foot) => judge.foot_contact(plant, foot, hits),
            None => judge.pivot_contact(plant, hits),
        };
        let (first, supports) = (contact(self), self.site.supports);
        let (Contact::Seated(on) | Contact::Floating(on) | Contact::Buried(on)) = first else {
            return first;
        };
        let land = || hits.iter().filter(|hit| !supports.is_loose(hit.placement));
        let lowest = || land().map(|hit| hit.distance).reduce(f32::min);
        let Some(lowest) = supports.is_loose(on.placement).then(lowest).flatten() else {
            return first;
        };
        // Between a floor and a roof well above that, it is in a cave that is built of rocks.
        let below = hits.iter().filter(|hit| hit.front && hit.distance <= 0.0);
        let floor =
            on.gap.map(|gap| -gap).or_else(|| below.map(|hit| hit.distance).reduce(f32::max));
        let is_cave = floor.is_some_and(|floor| {
            let roofs = floor + ROOM_HEIGHT_M * self.site.metre..lowest;
            hits.iter().any(|hit| roofs.contains(&hit.distance))
        });
        if lowest <= 0.0 || is_cave {
            return first;
        }
        self.scratch.column.is_bare = true;
        let bare = contact(self);
        self.scratch.column.is_bare = false;
        let width = |placement| {
            self.site
                .ground
                .bounds_of(placement)
                .size()
                .reject_from(self.site.up.as_dvec3())
                .length()
        };
        let may_be_roof = |land: u32| {
            lowest > LOWEST_ROOF_M * self.site.metre && width(land) < width(on.placement)
        };
        match bare {
            // Only an open sheet is surely land, and no bridge.
            Contact::Buried(under)
                if land().all(|hit| hit.front) && !may_be_roof(under.placement) =>
            {
                bare
            }
            _ => first,
        }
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

/// Maps the bits of a float to an integer that sorts as the float does.
#[inline]
fn ordered(bits: u32) -> u32 {
    bits ^ ((bits as i32 >> 31) as u32 | 1 << 31)
}

#[inline]
fn unordered(bits: u32) -> u32 {
    bits ^ ((!bits as i32 >> 31) as u32 | 1 << 31)
}

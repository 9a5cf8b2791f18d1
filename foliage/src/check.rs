use alloc::vec::Vec;
use core::ops::Range;

use glam::{DVec3, Vec3, Vec3A};
use levelwright_geom::{BATCH, Hit, PlaceOrder, SortScratch, Surface, for_each_cluster, parallel};

use crate::{
    Anchor, Contact, Footing, Judge, Plant, Plants, Rule, Severity, Site,
    foot::Foot,
    judge::{Glance, Scratch},
};

/// Ground flatter than this, in radians, is no slope.
const LEAST_SLOPE: f32 = 0.1;

/// Something that is wrong with one plant.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fault {
    /// The plant's number.
    pub plant: u32,
    /// What is wrong.
    pub rule: Rule,
    /// How much it matters.
    pub severity: Severity,
    /// Where the plant is: its [`Plant::position`].
    pub position: DVec3,
    /// The placement that it stands on, or should.
    pub ground: Option<u32>,
    /// The [`Footing::gap`]; for an overhang, the gap under the raised side of the foot.
    pub gap: Option<f32>,
    /// The slope of ground that is too steep, in radians.
    pub slope: Option<f32>,
}

/// What [`check`] found.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Verdicts {
    /// By plant, then by rule.
    pub faults: Vec<Fault>,
    /// The plants, ascending, whose contact is [`Contact::Unknown`].
    pub unjudged: Vec<u32>,
}

/// The caller asked to stop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cancelled")]
pub struct Cancelled;

/// Judges every plant by every rule but [`Rule::Duplicate`], for which see
/// [`duplicates`](crate::duplicates()).
///
/// Every few thousand plants, `progress` is told how many more are done. It returns whether to go on.
pub fn check<S: Surface, P: Plants + ?Sized>(
    site: &Site<'_, S>,
    plants: &P,
    progress: &(dyn Fn(usize) -> bool + Sync),
) -> Result<Verdicts, Cancelled> {
    let origin =
        Some(site.ground.bounds().centre()).filter(|centre| centre.is_finite()).unwrap_or_default();
    let place = |glance: &Glance| (glance.probe.origin - origin).as_vec3a();
    let order = PlaceOrder::new(plants.count(), BATCH, &Places { plants, origin });
    let regions = parallel::map_with(
        order.regions(),
        |(sort, scratch, glances): &mut (SortScratch, Scratch, Vec<_>), region| {
            if !progress(0) {
                return Err(Cancelled);
            }
            let mut judge = Judge { site, scratch: core::mem::take(scratch) };
            let (mut doubts, mut verdicts) = (Doubts::default(), Verdicts::default());
            let mut count = 0;
            let entries = order.load_region(region, sort, |entries| {
                let numbers: Vec<u32> = entries.iter().map(|entry| entry.item()).collect();
                glances.clear();
                plants.visit(
                    &numbers,
                    #[inline(always)]
                    |index, plant| {
                        entries[glances.len()] = entries[index].with_item(glances.len() as u32);
                        glances.push(Glance::at(site, plant, numbers[index]));
                    },
                );
                entries.truncate(glances.len());
                count = numbers.len();
            });
            for_each_cluster(
                entries,
                BATCH,
                &|item| place(&glances[item as usize]),
                &mut |batch| {
                    doubts
                        .add(&mut judge, batch.len(), |lane| &glances[batch[lane].item() as usize]);
                    doubts.settle(&mut judge, plants, BATCH * 3 / 4, &mut verdicts);
                },
            );
            doubts.settle(&mut judge, plants, 1, &mut verdicts);
            *scratch = judge.scratch;
            progress(count);
            Ok(verdicts)
        },
    );
    Ok(merged(regions.into_iter().collect::<Result<_, _>>()?))
}

/// As [`check`], for a few plants that lie close together.
pub fn check_some<S: Surface, P: Plants + ?Sized>(
    site: &Site<'_, S>,
    plants: &P,
    numbers: &[u32],
) -> Verdicts {
    merged(parallel::map_ranges(numbers.len(), 4 * BATCH, |part| {
        let (mut judge, mut glances, mut doubts) =
            (Judge::new(site), Vec::new(), Doubts::default());
        let mut verdicts = Verdicts::default();
        for numbers in numbers[part].chunks(BATCH) {
            glances.clear();
            plants.visit(numbers, |index, plant| {
                glances.push(Glance::at(site, plant, numbers[index]))
            });
            doubts.add(&mut judge, glances.len(), |index| &glances[index]);
            doubts.settle(&mut judge, plants, 1, &mut verdicts);
        }
        verdicts
    }))
}

fn merged(parts: Vec<Verdicts>) -> Verdicts {
    let faults: Vec<&Fault> = parts.iter().flat_map(|part| &part.faults).collect();
    // A plant's faults are found together and in order, so their indices break the ties.
    let mut order: Vec<u64> = (0..)
        .zip(&faults)
        .map(|(index, fault): (u64, _)| u64::from(fault.plant) << 32 | index)
        .collect();
    order.sort_unstable();
    let mut unjudged: Vec<u32> =
        parts.iter().flat_map(|part| part.unjudged.iter().copied()).collect();
    unjudged.sort_unstable();
    Verdicts {
        faults: order.into_iter().map(|key| *faults[key as u32 as usize]).collect(),
        unjudged,
    }
}

struct Places<'a, P: ?Sized> {
    plants: &'a P,
    origin: DVec3,
}

impl<P: Plants + ?Sized> levelwright_geom::Places for Places<'_, P> {
    #[inline]
    fn visit(&self, items: Range<u32>, mut visit: impl FnMut(u32, Vec3A)) {
        self.plants.places(
            items,
            #[inline(always)]
            |number, place| visit(number, (place - self.origin).as_vec3a()),
        );
    }
}

/// Plants that a glance did not finish with. They wait until there are enough to share a descent.
#[derive(Default)]
struct Doubts {
    unsettled: Vec<u32>,
    /// Seated, but of a species with more rules.
    seated: Vec<(u32, Hit)>,
}

impl Doubts {
    #[inline]
    fn add<'l, S: Surface>(
        &mut self,
        judge: &mut Judge<'_, S>,
        count: usize,
        plant: impl Fn(usize) -> &'l Glance,
    ) {
        judge.glance(count, &plant, |index, hit| match (plant(index), hit) {
            (plant, None) => self.unsettled.push(plant.number),
            (plant, Some(hit)) if plant.is_demanding() => self.seated.push((plant.number, hit)),
            _ => {}
        });
    }

    /// Does nothing for fewer than `least` unsettled plants.
    fn settle<S: Surface, P: Plants + ?Sized>(
        &mut self,
        judge: &mut Judge<'_, S>,
        plants: &P,
        least: usize,
        verdicts: &mut Verdicts,
    ) {
        for (number, hit) in self.seated.drain(..) {
            let footing = Footing::of(&hit, judge.site.supports.support(hit.placement, hit.face));
            plants.plant(number).inspect(|plant| {
                judge.add_faults(number, plant, Contact::Seated(footing), verdicts)
            });
        }
        if self.unsettled.len() >= least {
            let (mut numbers, mut found) = (
                Vec::with_capacity(self.unsettled.len()),
                Vec::with_capacity(self.unsettled.len()),
            );
            self.unsettled.sort_unstable();
            plants.visit(&self.unsettled, |index, plant| {
                numbers.push(self.unsettled[index]);
                found.push(*plant);
            });
            judge.examine(&found, |judge, index, contact| {
                judge.add_faults(numbers[index], &found[index], contact, verdicts)
            });
            self.unsettled.clear();
        }
    }
}

impl<S: Surface> Judge<'_, S> {
    fn add_faults(
        &mut self,
        number: u32,
        plant: &Plant<'_>,
        contact: Contact,
        verdicts: &mut Verdicts,
    ) {
        let species = plant.species;
        let fault = |rule, severity, footing: Option<Footing>| Fault {
            plant: number,
            rule,
            severity,
            position: plant.position(),
            ground: footing.map(|footing| footing.placement),
            gap: footing.and_then(|footing| footing.gap),
            slope: None,
        };
        // Rocks are piled into cliffs and hung under islands. One just off the ground is a slip.
        let is_loose_rock = species.is_rock && plant.stance.anchor == Anchor::Foot;
        let gross = |severity| if is_loose_rock { Severity::Hint } else { severity };
        let footing = match contact {
            Contact::Seated(footing) => footing,
            Contact::Unknown => return verdicts.unjudged.push(number),
            Contact::NoGround => {
                return verdicts.faults.push(fault(Rule::NoGround, gross(Severity::Warning), None));
            }
            Contact::Buried(footing) => {
                return verdicts.faults.push(fault(
                    Rule::Buried,
                    gross(Severity::Warning),
                    Some(footing),
                ));
            }
            Contact::Floating(footing) => {
                let severity = if footing.gap > Some(plant.size()) {
                    gross(Severity::Warning)
                } else {
                    Severity::Warning
                };
                return verdicts.faults.push(fault(Rule::Floating, severity, Some(footing)));
            }
        };
        let (faults, warning) =
            (&mut verdicts.faults, |rule| fault(rule, Severity::Warning, Some(footing)));
        if !self.site.supports.shares_ground(plant.level, footing.support.level) {
            faults.push(warning(Rule::WrongLevel));
        }
        if plant.base.map_or(species.needs_base, |base| Some(base) != footing.support.base) {
            faults.push(warning(Rule::StaleBase));
        }
        if !(species.checks_overhang || species.max_slope.is_some()) {
            return;
        }
        let slope = self.slope(plant, &footing);
        if species.max_slope.is_some_and(|limit| slope > limit) {
            faults.push(Fault { slope: Some(slope), ..warning(Rule::TooSteep) });
        }
        if species.checks_overhang
            && slope > LEAST_SLOPE
            && let Some(gap) = self.overhang(plant)
        {
            faults.push(Fault {
                gap: Some(gap),
                ..fault(Rule::Overhang, Severity::Hint, Some(footing))
            });
        }
    }

    fn slope(&self, plant: &Plant<'_>, footing: &Footing) -> f32 {
        let up = self.site.up;
        let side =
            if plant.stance.anchor == Anchor::Pivot { Vec3::from(plant.own_up(up)) } else { up };
        self.site
            .ground
            .normal(footing.placement, footing.face, plant.position(), side)
            .angle_between(up)
    }

    /// The gap under the raised side of a foot whose other side is on the ground.
    fn overhang(&mut self, plant: &Plant<'_>) -> Option<f32> {
        const FOOT_SHARE: f32 = 0.05;
        let plant = &plant.as_claimed(self.site.up);
        let foot = Foot::new(self.site, plant, self.site.up);
        let rim = plant
            .shape
            .points
            .iter()
            .filter(|&point| foot.height_of(point) <= FOOT_SHARE * foot.height);
        let stride = rim.clone().count().div_ceil(BATCH).max(1);
        let (mut least, mut most) = (f32::INFINITY, f32::NEG_INFINITY);
        self.for_each_column(plant, &foot, rim.step_by(stride), |column, height| {
            if let Some(floor) = column.below(foot.deepest()) {
                (least, most) =
                    (least.min(height - floor.height()), most.max(height - floor.height()));
            }
        });
        (most > foot.tolerance && most - least > foot.tolerance).then_some(most)
    }
}

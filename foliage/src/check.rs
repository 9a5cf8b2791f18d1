use alloc::vec::Vec;

use glam::{DVec3, Vec3, Vec3A};
use levelwright_geom::{BATCH, PlaceOrder, SortScratch, Surface, for_each_batch, parallel};

use crate::{
    Anchor, Contact, Footing, Judge, Plant, Plants, Rule, Severity, Site, foot::Foot,
    judge::Scratch,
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
    let order = PlaceOrder::new(plants.count(), BATCH, &Places { plants, origin });
    let place = |number: u32| levelwright_geom::Places::place(&Places { plants, origin }, number);
    let regions = parallel::map_with(
        order.regions(),
        |(sort, scratch): &mut (SortScratch, Scratch), region| {
            if !progress(0) {
                return Err(Cancelled);
            }
            let mut checker = Checker::new(Judge { site, scratch: core::mem::take(scratch) });
            let entries = order.region(region, sort);
            for_each_batch(entries, &place, |batch, next| {
                let mut next = next.iter();
                checker.add(
                    plants,
                    batch.iter().map(|entry| {
                        // Spread out like this, the waits overlap with the work.
                        if let Some(ahead) = next.next() {
                            plants.prefetch(ahead.item());
                        }
                        entry.item()
                    }),
                );
                next.for_each(|ahead| plants.prefetch(ahead.item()));
            });
            checker.examine_doubtful();
            *scratch = checker.judge.scratch;
            progress(entries.len());
            Ok(checker.verdicts)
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
        let mut checker = Checker::new(Judge::new(site));
        numbers[part].chunks(BATCH).for_each(|batch| checker.add(plants, batch.iter().copied()));
        checker.examine_doubtful();
        checker.verdicts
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
    fn visit(&self, items: core::ops::Range<u32>, mut visit: impl FnMut(u32, Vec3A)) {
        self.plants.places(items, |number, place| visit(number, (place - self.origin).as_vec3a()));
    }
}

/// Plants with their numbers.
#[derive(Default)]
struct Batch<'p> {
    plants: Vec<Plant<'p>>,
    numbers: Vec<u32>,
}

impl<'p> Batch<'p> {
    #[inline]
    fn push(&mut self, number: u32, plant: Plant<'p>) {
        self.plants.push(plant);
        self.numbers.push(number);
    }

    fn clear(&mut self) {
        self.plants.clear();
        self.numbers.clear();
    }
}

struct Checker<'a, 'p, S> {
    judge: Judge<'a, S>,
    batch: Batch<'p>,
    /// Plants that a glance did not settle. They wait until there are enough to share a descent.
    doubtful: Batch<'p>,
    verdicts: Verdicts,
}

impl<'a, 'p, S: Surface> Checker<'a, 'p, S> {
    fn new(judge: Judge<'a, S>) -> Self {
        Self {
            judge,
            batch: Batch::default(),
            doubtful: Batch::default(),
            verdicts: Verdicts::default(),
        }
    }

    #[inline]
    fn add<P: Plants + ?Sized>(&mut self, plants: &'p P, numbers: impl Iterator<Item = u32>) {
        let Self { judge, batch, doubtful, verdicts } = self;
        batch.clear();
        for number in numbers {
            if let Some(plant) = plants.plant(number) {
                batch.push(number, plant);
            }
        }
        judge.glance(&batch.plants, |judge, index, footing| {
            let (number, plant) = (batch.numbers[index], &batch.plants[index]);
            let species = plant.species;
            match footing {
                None => doubtful.push(number, *plant),
                Some(_)
                    if !(species.needs_base
                        || species.checks_overhang
                        || species.max_slope.is_some()) => {}
                Some(footing) => {
                    judge.add_faults(number, plant, Contact::Seated(footing), verdicts)
                }
            }
        });
        if self.doubtful.plants.len() >= BATCH / 2 {
            self.examine_doubtful();
        }
    }

    fn examine_doubtful(&mut self) {
        let Self { judge, doubtful, verdicts, .. } = self;
        judge.examine(&doubtful.plants, |judge, index, contact| {
            judge.add_faults(doubtful.numbers[index], &doubtful.plants[index], contact, verdicts);
        });
        doubtful.clear();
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
        if footing.support.level != plant.level {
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

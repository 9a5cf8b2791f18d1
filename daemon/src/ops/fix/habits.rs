use std::sync::Arc;

use hashbrown::HashMap;
use levelwright_foliage::{Habit, Judge, Plants, Rule, habit};
use levelwright_geom::parallel;

use crate::ops::{Error, Progress, Session, survey::Judged};

const SAMPLES: u64 = 255;
/// One or two faulty plants say nothing about whether the guess was wrong.
const LEAST_FAILURES: u64 = 3;

/// What each species was like when the world was opened, by name.
#[derive(Debug, Default)]
pub struct Habits(HashMap<Arc<str>, Learned>);

#[derive(Clone, Copy, Debug, Default)]
pub struct Learned {
    pub habit: Habit,
    /// Most are off the ground, so it may be no plant, or its ground was not found.
    pub mostly_fails: bool,
}

impl Habits {
    pub fn of(&self, species: &str) -> Learned {
        self.0.get(species).copied().unwrap_or_default()
    }

    fn learn(&mut self, Judged { stage, verdicts, .. }: &Judged) {
        let flora = &stage.flora;
        let is_off_ground = |rule| matches!(rule, Rule::NoGround | Rule::Floating | Rule::Buried);
        let failing: Vec<u32> = verdicts
            .faults
            .iter()
            .filter(|fault| is_off_ground(fault.rule))
            .map(|fault| fault.plant)
            .collect();
        let mut tallies = HashMap::<&Arc<str>, Tally>::new();
        for stand in &flora.stands {
            tallies.entry(&flora.varieties[stand.variety as usize].name).or_default().plants +=
                u64::from(stand.judged());
        }
        for &plant in &failing {
            tallies.entry(&flora.variety_of(plant).name).or_default().failures += 1;
        }
        let is_sound = |plant: &u32| {
            failing.binary_search(plant).is_err() && verdicts.unjudged.binary_search(plant).is_err()
        };
        for stand in flora.stands.iter().filter(|stand| stand.judged() > 0) {
            let tally = tallies.entry(&flora.varieties[stand.variety as usize].name).or_default();
            let stride = ((tally.plants - tally.failures) / SAMPLES).max(1);
            let skip = (stride - tally.seen % stride) % stride;
            tally.samples.extend(
                stand.numbers().skip(skip as usize).step_by(stride as usize).filter(is_sound),
            );
            tally.seen += stand.numbers().len() as u64;
        }
        let (site, tallies) = (stage.site(), Vec::from_iter(tallies));
        let learned = parallel::map(tallies.len(), |at| {
            let Tally { plants, failures, samples, .. } = &tallies[at].1;
            let habit = habit(
                &mut Judge::new(&site),
                samples.iter().filter_map(|&plant| flora.plant(plant)),
            );
            Learned { habit, mostly_fails: *failures >= LEAST_FAILURES && 2 * failures > *plants }
        });
        for ((name, tally), learned) in tallies.iter().zip(learned) {
            if tally.plants > 0 {
                self.0.entry(Arc::clone(name)).or_insert(learned);
            }
        }
    }
}

#[derive(Default)]
struct Tally {
    plants: u64,
    failures: u64,
    seen: u64,
    samples: Vec<u32>,
}

impl Session {
    /// Does nothing the second time.
    pub(in crate::ops) fn learn_habits(&mut self, progress: &dyn Progress) -> Result<(), Error> {
        if self.habits.is_none() {
            let mut habits = Habits::default();
            self.judged(progress)?.iter().for_each(|judged| habits.learn(judged));
            self.habits = Some(Arc::new(habits));
        }
        Ok(())
    }
}

//! Lets seated plants rise and fall with a sculpt.

use glam::DAffine3;
use levelwright_foliage::{Judge, Plants};
use levelwright_geom::{Bounds, parallel};
use levelwright_world::{Edit, ObjectId, Target};

use super::{FixParams, remedy::Planner};
use crate::ops::{Error, Progress, Session, live::LiveStage, transaction::Journal};

/// A plant that has to move less than this, in metres, keeps its bytes.
const LEAST_MOVE_M: f64 = 1e-4;
/// How many plants a thread takes at a time.
const SHARE: usize = 128;

/// A plant, and how it stood before a sculpt.
pub struct Follower {
    target: Target,
    stage: usize,
    transform: DAffine3,
    ground: ObjectId,
    gap: f32,
    is_rock: bool,
}

impl Session {
    /// The plants that stand on what `sculpt`, which has not been applied yet, will move.
    pub(in crate::ops) fn followers(
        &mut self,
        sculpt: &Edit,
        progress: &dyn Progress,
    ) -> Result<Vec<Follower>, Error> {
        self.go_live(progress)?;
        self.catch_up_ground(progress)?;
        let mut followers = Vec::new();
        for (index, live) in self.live.iter().flat_map(|live| &live.stages).enumerate() {
            let (flora, land) = (&live.stage.flora, &live.stage.land);
            let plants = live.plants_near(&land.around(sculpt, flora));
            let rocks = plants
                .iter()
                .filter(|&&plant| flora.variety_of(plant).treatment.is_ground)
                .filter_map(|&plant| flora.plant(plant));
            let mut on_rocks =
                live.plants_near(&rocks.map(|rock| rock.bounds()).collect::<Vec<Bounds>>());
            on_rocks.retain(|plant| plants.binary_search(plant).is_err());
            followers.extend(footholds(live, index, &[plants, on_rocks].concat()));
        }
        Ok(followers)
    }

    /// Gives each follower back its old gap. One that cannot be moved is left to be found faulty.
    pub(in crate::ops) fn follow(
        &mut self,
        followers: Vec<Follower>,
        journal: &mut Journal,
        progress: &dyn Progress,
    ) -> Result<(), Error> {
        // Rocks are ground, so they go first.
        let (rocks, plants): (Vec<_>, Vec<_>) =
            followers.into_iter().partition(|follower| follower.is_rock);
        for followers in [rocks, plants].into_iter().filter(|followers| !followers.is_empty()) {
            self.catch_up_ground(progress)?;
            journal.0.reserve(followers.len());
            for edits in self.following(&followers) {
                let start = journal.len();
                for edit in edits {
                    if self.propose(edit, journal)?.is_err() {
                        self.roll_back(journal, start)?;
                        break;
                    }
                }
            }
        }
        Ok(())
    }

    fn following(
        &self,
        followers: &[Follower],
    ) -> impl Iterator<Item = impl Iterator<Item = Edit> + use<>> + use<> {
        let (params, mut all) = (FixParams::default(), Vec::new());
        for (index, live) in self.live.iter().flat_map(|live| &live.stages).enumerate() {
            let (stage, site) = (&*live.stage, live.stage.site());
            let planner = Planner::new(self, &self.world, stage, &params);
            let plan = |judge: &mut Judge<'_, _>, follower: &Follower| {
                let number = live.number_of(follower.target).filter(|_| follower.stage == index)?;
                // The client has the last word on a plant that it moved itself.
                let plant = stage
                    .flora
                    .plant(number)
                    .filter(|plant| plant.transform() == follower.transform)?;
                let shift = judge.follow(&plant, follower.gap, |placement| {
                    stage.land.piece_of(placement).object == follower.ground
                })?;
                let motion = (shift.length() >= LEAST_MOVE_M * f64::from(stage.metre))
                    .then(|| DAffine3::from_translation(shift))?;
                Some(
                    planner
                        .move_plant(stage.flora.stand_of(number), number, &plant, &motion)
                        .ok()?
                        .0
                        .into_iter(),
                )
            };
            let parts = parallel::map_ranges(followers.len(), SHARE, |part| {
                let mut judge = Judge::new(&site);
                followers[part]
                    .iter()
                    .filter_map(|follower| plan(&mut judge, follower))
                    .collect::<Vec<_>>()
            });
            all.extend(parts);
        }
        all.into_iter().flatten()
    }
}

fn footholds(
    live: &LiveStage,
    index: usize,
    plants: &[u32],
) -> impl Iterator<Item = Follower> + use<> {
    let (stage, site) = (&*live.stage, live.stage.site());
    let parts = parallel::map_ranges(plants.len(), SHARE, |part| {
        let (mut judge, numbers) = (Judge::new(&site), &plants[part]);
        let mut followers = Vec::with_capacity(numbers.len());
        stage.flora.visit(numbers, |at, plant| {
            followers.extend(judge.foothold(plant).and_then(|footing| {
                Some(Follower {
                    target: stage.flora.stand_of(numbers[at]).target(numbers[at]),
                    stage: index,
                    transform: plant.transform(),
                    ground: stage.land.piece_of(footing.placement).object,
                    gap: footing.gap?,
                    is_rock: plant.owner.is_some(),
                })
            }));
        });
        followers
    });
    parts.into_iter().flatten()
}

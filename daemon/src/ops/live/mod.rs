//! Keeps findings up to date through edits.
//!
//! After an edit the world is surveyed again, which costs little per object and nothing per
//! instance. Comparing the two surveys tells which plants to judge again, whatever the edit was.
//! Sculpts and edits of single plants, which come many times a second, patch the old survey instead.

mod board;
mod copies;
mod index;
mod patch;
mod repeats;
mod scene;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

pub use board::{Board, FindingChanges, FindingKey};
use levelwright_world::{Edit, MeshId, ObjectId, Place, Target, World};
pub use scene::LiveStage;

use super::{
    Error, Progress,
    settings::Settings,
    survey::{Judged, Library, Stage},
    writer::findings_of,
};

/// For more moves than this, a new survey is as quick.
const MOST_PATCHES: usize = 10_000;
/// The same for other changes of single nodes.
const MOST_REPLANTINGS: usize = 256;

/// What has happened to a world since its findings were last brought up to date.
#[derive(Clone, Debug, Default)]
pub struct Pending {
    pub is_edited: bool,
    /// Plants are about to follow the ground, so judging them on it can wait.
    pub defers: bool,
    /// Something was done that only a new survey can take in.
    is_restructured: bool,
    moved: BTreeSet<Target>,
    /// The objects that were changed in other ways, each with whether it was removed before.
    replanted: BTreeMap<ObjectId, bool>,
    /// Each with where it hung before.
    reparented: BTreeMap<ObjectId, Place>,
    sculpted: BTreeMap<MeshId, Vec<u32>>,
}

impl Pending {
    /// Notes an edit by its inverse.
    pub fn note(&mut self, inverse: &Edit) {
        self.is_edited = true;
        self.is_restructured |=
            self.moved.len() >= MOST_PATCHES || self.replanted.len() >= MOST_REPLANTINGS;
        match inverse {
            Edit::Sculpt(sculpt) => self
                .sculpted
                .entry(sculpt.mesh)
                .or_default()
                .extend(sculpt.vertices.iter().map(|(vertex, _)| vertex)),
            Edit::Reparent(object, place, _) => {
                self.reparented.entry(*object).or_insert_with(|| place.clone());
                self.replanted.entry(*object).or_insert(false);
            }
            // The land finds what changed by comparing its own snapshot.
            Edit::Terrain(..) => {}
            _ if self.is_restructured => {}
            Edit::SetTransform(object, _) => _ = self.moved.insert((*object).into()),
            Edit::SetInstance(object, slot, _) => {
                _ = self.moved.insert(Target { object: *object, slot: Some(*slot) })
            }
            Edit::SetPresent(Target { object, slot: None }, was_present) => {
                self.replanted.entry(*object).or_insert(!was_present);
            }
            Edit::SetSeat(Target { object, slot: None }, _) | Edit::SetProperties(object, ..) => {
                self.replanted.entry(*object).or_insert(false);
            }
            _ => self.is_restructured = true,
        }
    }

    pub fn sculpted(&self) -> impl Iterator<Item = MeshId> {
        self.sculpted.keys().copied()
    }
}

#[derive(Clone, Default)]
pub struct Live {
    /// Empty if the last update was cancelled or failed, until the next one.
    pub stages: Vec<LiveStage>,
    pub board: Board,
    pub repeats: repeats::Repeats,
}

impl Live {
    /// Replaces all that is known with a full check.
    pub fn reset(&mut self, world: &World, judged: &[Judged]) {
        self.board.replace_all(judged.iter().flat_map(|judged| findings_of(world, judged)));
        self.repeats.forget();
        self.stages = judged.iter().map(LiveStage::new).collect();
    }

    pub fn update(
        &mut self,
        world: &World,
        pending: &Pending,
        settings: &Settings,
        library: &mut Library,
        progress: &dyn Progress,
    ) -> Result<(), Error> {
        let mut olds = std::mem::take(&mut self.stages);
        if let [only] = olds.as_mut_slice()
            && !pending.is_restructured
            && let Some(patch) = only.prepare_patch(world, pending, settings)
        {
            match only.patch(patch, world, pending, library, &mut self.board) {
                Some(()) => {
                    self.stages = olds;
                    return Ok(());
                }
                None => olds.clear(),
            }
        }
        let mut stages = Stage::survey(world, settings, library)?;
        let are_comparable = olds.len() == stages.len()
            && olds.iter().zip(&stages).all(|(old, new)| old.is_comparable(new, pending));
        if are_comparable {
            let updated = olds
                .into_iter()
                .zip(stages)
                .map(|(old, new)| old.update(new, world, pending, library, &mut self.board));
            if let Some(updated) = updated.collect() {
                self.stages = updated;
                return Ok(());
            }
            stages = Stage::survey(world, settings, library)?;
        }
        let judged: Vec<Judged> = stages
            .into_iter()
            .map(|stage| stage.judge(world, library, progress))
            .collect::<Result<_, _>>()?;
        self.reset(world, &judged);
        Ok(())
    }

    pub fn stages(&self) -> Vec<Arc<Stage>> {
        self.stages.iter().map(|live| live.stage.clone()).collect()
    }
}

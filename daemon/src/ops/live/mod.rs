//! Keeps findings up to date through edits.
//!
//! After an edit the world is surveyed again, which costs little per object and nothing per
//! instance. Comparing the two surveys tells which plants to judge again, whatever the edit was.
//! Plain moves and sculpts, which come many times a second, patch the old survey instead.

mod board;
mod copies;
mod index;
mod scene;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

pub use board::{Board, FindingChanges, FindingKey};
use levelwright_world::{Edit, MeshId, Target, World};
pub use scene::LiveStage;

use super::{
    Error, Progress,
    settings::Settings,
    survey::{Judged, Library, Stage},
    writer::findings_of,
};

/// For more moves than this, a new survey is as quick.
const MOST_PATCHES: usize = 10_000;

/// What has happened to a world since its findings were last brought up to date.
#[derive(Clone, Debug, Default)]
pub struct Pending {
    pub is_edited: bool,
    /// Plants are about to follow the ground, so judging them on it can wait.
    pub defers: bool,
    /// Paths and the order of objects may have changed.
    is_reshuffled: bool,
    /// Something was done other than moving and sculpting.
    is_restructured: bool,
    moved: BTreeSet<Target>,
    sculpted: BTreeMap<MeshId, Vec<u32>>,
}

impl Pending {
    pub fn note(&mut self, edit: &Edit) {
        self.is_edited = true;
        self.is_restructured |= self.moved.len() >= MOST_PATCHES;
        match edit {
            Edit::SetTransform(..) | Edit::SetInstance(..) if self.is_restructured => {}
            Edit::SetTransform(object, _) => _ = self.moved.insert((*object).into()),
            Edit::SetInstance(object, slot, _) => {
                _ = self.moved.insert(Target { object: *object, slot: Some(*slot) })
            }
            Edit::Reparent(..) => (self.is_reshuffled, self.is_restructured) = (true, true),
            Edit::Sculpt(sculpt) => self
                .sculpted
                .entry(sculpt.mesh)
                .or_default()
                .extend(sculpt.vertices.iter().map(|(vertex, _)| vertex)),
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
}

impl Live {
    /// Replaces all that is known with a full check.
    pub fn reset(&mut self, world: &World, judged: &[Judged]) {
        self.board.replace_all(judged.iter().flat_map(|judged| findings_of(world, judged)));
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
            && let Some(moves) = only.prepare_patch(world, pending)
        {
            match only.patch(&moves, world, pending, library, &mut self.board) {
                Some(()) => {
                    self.stages = olds;
                    return Ok(());
                }
                None => olds.clear(),
            }
        }
        let mut stages = Stage::survey(world, settings, library)?;
        let are_comparable = olds.len() == stages.len()
            && olds.iter().zip(&stages).all(|(old, new)| old.is_comparable(new));
        if are_comparable && !pending.is_reshuffled {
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

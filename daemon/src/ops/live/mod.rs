//! Keeps findings up to date through edits.
//!
//! After an edit the world is surveyed again, which costs little per object and nothing per
//! instance. Comparing the two surveys tells which plants to judge again, whatever the edit was.

mod board;
mod index;
mod scene;

use std::{collections::BTreeMap, sync::Arc};

pub use board::{Board, FindingChanges, FindingKey};
use levelwright_world::{Edit, MeshId, World};
pub use scene::LiveStage;

use super::{
    Error, Progress,
    check::findings_of,
    settings::Settings,
    survey::{Judged, Library, Stage},
};

/// What has happened to a world since its findings were last brought up to date.
#[derive(Clone, Debug, Default)]
pub struct Pending {
    pub is_edited: bool,
    /// Paths and the order of objects may have changed.
    is_reshuffled: bool,
    sculpted: BTreeMap<MeshId, Vec<u32>>,
}

impl Pending {
    pub fn note(&mut self, edit: &Edit) {
        self.is_edited = true;
        match edit {
            Edit::Reparent(..) => self.is_reshuffled = true,
            Edit::Sculpt(sculpt) => self
                .sculpted
                .entry(sculpt.mesh)
                .or_default()
                .extend(sculpt.vertices.iter().map(|(vertex, _)| vertex)),
            _ => {}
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
        let olds = std::mem::take(&mut self.stages);
        let mut stages = Stage::survey(world, settings, library)?;
        let are_comparable = olds.len() == stages.len()
            && olds.iter().zip(&stages).all(|(old, new)| old.is_comparable(new));
        if are_comparable && !pending.is_reshuffled {
            let updated = olds.into_iter().zip(stages).map(|(old, new)| {
                old.update(new, world, &pending.sculpted, library, &mut self.board)
            });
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

//! Changes that are made whole or not at all, and the undo steps that they become.

use std::{
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    sync::Arc,
};

use levelwright_world::{Edit, History, LevelId, MeshId, ObjectId, Place, Target};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{EditOp, Error, Progress, Session, edit::describe_edits};

/// Edits that have been applied, in order, each with its inverse.
#[derive(Clone, Debug, Default)]
pub(super) struct Journal(pub Vec<(Edit, Edit)>);

impl Journal {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    fn into_step_back(self) -> Vec<Edit> {
        self.0.into_iter().rev().map(|(_, inverse)| inverse).collect()
    }
}

/// Why a level cannot take an edit.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Objection {
    /// Its format cannot hold it.
    #[error(transparent)]
    Format(#[from] levelwright_formats::Refusal),
    /// The level was opened only to lend its ground.
    #[error("that would change {0}, which was not named")]
    NotNamed(String),
}

/// For undo and redo.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct StepParams {
    /// If given, the step is refused unless the world is at this revision.
    pub revision: Option<u64>,
}

/// What a change did.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct EditReport {
    /// The world's revision now.
    pub revision: u64,
    /// For each edit that was sent, the id of the mesh, object or first instance that it added.
    pub ids: Vec<Option<String>>,
    /// What else changed, for an editor to apply to its own scene: plants that followed a sculpt,
    /// or all that an undo, a redo or keeping a preview did.
    pub edits: Vec<EditOp>,
}

impl Session {
    /// Undoes the latest step.
    pub fn undo(
        &mut self,
        params: &StepParams,
        progress: &dyn Progress,
    ) -> Result<EditReport, Error> {
        let step = self.history.next_undo().ok_or(Error::NoStep("undo"));
        self.replay(params, step, History::undone, progress)
    }

    /// Redoes the latest step that was undone.
    pub fn redo(
        &mut self,
        params: &StepParams,
        progress: &dyn Progress,
    ) -> Result<EditReport, Error> {
        let step = self.history.next_redo().ok_or(Error::NoStep("redo"));
        self.replay(params, step, History::redone, progress)
    }

    /// A preview: a copy to try operations on, which shares all that it does not change.
    pub fn fork(&self) -> Self {
        let mut preview = self.clone();
        (preview.history, preview.trial) =
            (History::default(), Some((self.revision, Journal::default())));
        preview.live.iter_mut().for_each(|live| live.board.forget_changes());
        preview
    }

    /// Lets edits reach the levels that so far only lent their ground.
    pub fn name_all_levels(&mut self) {
        self.named_levels = self.world.levels().len() as u32;
    }

    /// Makes all that was done in a preview of this world one step of its own.
    pub fn keep(&mut self, preview: &Self, progress: &dyn Progress) -> Result<EditReport, Error> {
        let is_ours = Arc::ptr_eq(&self.files, &preview.files);
        let mut kept = preview.clone();
        let (forked_at, journal) =
            kept.trial.take().filter(|_| is_ours).ok_or(Error::NotAPreview)?;
        self.require_revision(Some(forked_at))?;
        kept.catch_up(progress)?;
        kept.inherit_listeners(self);
        (kept.revision, kept.follows) = (self.revision, self.follows);
        (kept.history, kept.trial) = (std::mem::take(&mut self.history), self.trial.take());
        *self = kept;
        let edits = describe_edits(&self.world, &journal.0);
        self.commit(journal);
        Ok(EditReport { revision: self.revision, ids: Vec::new(), edits })
    }

    /// `note` tells the history the step that leads back.
    fn replay(
        &mut self,
        params: &StepParams,
        step: Result<Arc<[Edit]>, Error>,
        note: fn(&mut History, Vec<Edit>),
        progress: &dyn Progress,
    ) -> Result<EditReport, Error> {
        self.require_revision(params.revision)?;
        let step = step?;
        let (journal, ()) = self.attempt(progress, |session, journal| {
            step.iter().try_for_each(|edit| session.force(edit.clone(), journal))
        })?;
        let edits = describe_edits(&self.world, &journal.0);
        let back = self.conclude(journal);
        note(&mut self.history, back);
        self.sweep();
        Ok(EditReport { revision: self.revision, ids: Vec::new(), edits })
    }

    pub(super) fn require_revision(&self, expected: Option<u64>) -> Result<(), Error> {
        match expected {
            Some(expected) if expected != self.revision => {
                Err(Error::Stale { expected, current: self.revision })
            }
            _ => Ok(()),
        }
    }

    /// Runs `job`, and brings the findings up to date. If either fails, the world is as it was.
    pub(super) fn attempt<T>(
        &mut self,
        progress: &dyn Progress,
        job: impl FnOnce(&mut Self, &mut Journal) -> Result<T, Error>,
    ) -> Result<(Journal, T), Error> {
        self.reclaim_index();
        let mut journal = Journal::default();
        let (first_object, first_mesh) = (self.world.next_object_id(), self.world.mesh_count());
        let whole = || {
            job(self, &mut journal).and_then(|outcome| self.catch_up(progress).map(|()| outcome))
        };
        // A server outlives a panic, and must not go on with half a transaction.
        let outcome = catch_unwind(AssertUnwindSafe(whole)).unwrap_or_else(|panic| {
            _ = self.roll_back(&mut journal, 0);
            resume_unwind(panic)
        });
        if outcome.is_err() {
            self.roll_back(&mut journal, 0)?;
            for object in (first_object.0..self.world.next_object_id().0).map(ObjectId) {
                self.world.forget_object(object, |_| false);
            }
            for mesh in (first_mesh as u32..self.world.mesh_count() as u32).map(MeshId) {
                self.world.forget_mesh(mesh);
                self.library.forget(mesh);
            }
            self.sweep();
        }
        outcome.map(|outcome| (journal, outcome))
    }

    /// Frees what was added and removed again, once no undo or redo can bring it back.
    fn sweep(&mut self) {
        let (files, is_preview) = (&self.files, self.trial.is_some());
        let has_neighbours = self.world.levels().len() > 1;
        // Keeping a preview makes all that it did one step. And a save of several files may have to
        // write an instance to its old file once more, until it is safe in its new one.
        self.history.sweep(&mut self.world, |Target { object, slot }| match slot {
            _ if is_preview => true,
            None => files.index_in_source(object).is_some(),
            Some(_) => has_neighbours,
        });
    }

    /// Makes the edits one undo step.
    pub(super) fn commit(&mut self, journal: Journal) {
        if journal.len() > 0 {
            let back = self.conclude(journal);
            self.history.record(back);
        }
        self.sweep();
    }

    /// Counts the edits as a change that ends the history.
    pub(super) fn commit_without_undo(&mut self, journal: Journal) {
        if journal.len() > 0 {
            let back = self.conclude(journal);
            self.history = History::default();
            self.history.rolled_back(&back);
        }
        self.sweep();
    }

    /// Counts the edits as a change, and returns the step that undoes them.
    fn conclude(&mut self, journal: Journal) -> Vec<Edit> {
        self.revision += 1;
        self.trial.iter_mut().for_each(|(_, all)| all.0.extend_from_slice(&journal.0));
        journal.into_step_back()
    }

    /// Applies an edit unless its level objects.
    pub(super) fn propose(
        &mut self,
        edit: Edit,
        journal: &mut Journal,
    ) -> Result<Result<(), Objection>, Error> {
        match self.objection(&edit) {
            Some(objection) => Ok(Err(objection)),
            None => self.force(edit, journal).map(Ok),
        }
    }

    pub(super) fn force(&mut self, edit: Edit, journal: &mut Journal) -> Result<(), Error> {
        let inverse = self.apply(edit.clone())?;
        journal.0.push((edit, inverse));
        Ok(())
    }

    /// Undoes all but the first `keep` edits.
    pub(super) fn roll_back(&mut self, journal: &mut Journal, keep: usize) -> Result<(), Error> {
        let back = Journal(journal.0.split_off(keep)).into_step_back();
        self.history.rolled_back(&back);
        back.into_iter().try_for_each(|inverse| self.apply(inverse).map(drop))
    }

    fn objection(&self, edit: &Edit) -> Option<Objection> {
        let unnamed = (self.named_levels < self.world.levels().len() as u32)
            .then(|| self.levels_changed_by(edit));
        match unnamed.into_iter().flatten().flatten().find(|&level| !self.is_named(level)) {
            Some(level) => {
                Some(Objection::NotNamed(self.world.levels()[level.0 as usize].name.clone()))
            }
            None => self.files.refusal(&self.world, edit).map(Objection::Format),
        }
    }

    fn levels_changed_by(&self, edit: &Edit) -> [Option<LevelId>; 2] {
        let of = |object| self.world.level_of(object).map(|(level, _)| level);
        let at = |place: &Place| match *place {
            Place::Root { level, .. } => {
                Some(level).filter(|level| (level.0 as usize) < self.world.levels().len())
            }
            Place::Child(parent) => of(parent),
        };
        match edit {
            Edit::Reparent(object, place, _) => [of(*object), at(place)],
            Edit::Add(object) => [at(&object.place), None],
            Edit::SetTransform(object, _)
            | Edit::SetInstance(object, ..)
            | Edit::AddInstance(object, _)
            | Edit::SetRecordId(object, _)
            | Edit::Terrain(object, _)
            | Edit::SetProperties(object, ..)
            | Edit::SetSeat(Target { object, .. }, _)
            | Edit::SetPresent(Target { object, .. }, _) => [of(*object), None],
            Edit::Sculpt(sculpt) => {
                let places_it = |id: &_| {
                    self.world.object(*id).is_some_and(|object| object.mesh == Some(sculpt.mesh))
                };
                [self.world.placed().filter(places_it).filter_map(of).max(), None]
            }
        }
    }
}

//! Merges repeated meshes into batches, and undoes that.
//!
//! A merged object stays in the world with its id, name and parent. Its batch only says how it is
//! stored and drawn, so every rule sees the level as it did before.

mod build;
mod catalogue;
mod expand;
mod hints;
mod likeness;
mod lineage;
mod params;
mod report;
mod unmerge;

use std::sync::Arc;

pub(super) use hints::Census;
use levelwright_formats::Batching;
use levelwright_merge::{self as merge, Reason};
use levelwright_world::{Class, Classes, Edit, ObjectId, Properties, World};
pub use params::{
    ActorPer, ComponentClass, MergeConfig, MergeParams, Originals, Pivot, UnmergeParams,
};
pub use report::{BatchInfo, MergeReport, MergeSummary, Named, SkippedInfo, Sources};

use self::{build::Builder, catalogue::Catalogue, lineage::Patterns};
use super::{Error, Progress, Session, edit::describe_edits, finding::Id, transaction::Journal};

/// When to refuse for a pattern that matches nothing, and whether the edits are wanted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Caller {
    /// An editor with this one world: it gets the edits, and a slip changes nothing.
    Editor,
    /// One that only saves, and asks [`MergeReport::require_matches`] of all its worlds first.
    Saver,
}

impl Session {
    /// Merges the named levels in memory, as one undo step. On an error the world is as it was.
    pub fn merge(
        &mut self,
        given: &MergeParams,
        caller: Caller,
        progress: &dyn Progress,
    ) -> Result<MergeReport, Error> {
        self.require_revision(given.revision)?;
        let (before, params) = (self.afresh(), given.over(&self.settings.config.merge));
        let (world, batching) = (&before.world, before.batching()?);
        let patterns = Patterns::new(&params.include, &params.exclude, &params.volumes)?;
        let mut catalogue =
            Catalogue::new(&before, batching, &patterns, batching.mesh_classes(world));
        catalogue.keeps_originals = params.originals == Some(Originals::Keep);
        catalogue.batch_class = params.actor_class.as_deref();
        catalogue.settle();
        for text in &params.like {
            let mesh = world.object(text.parse::<Id>()?.0.object).and_then(|object| object.mesh);
            let mesh = mesh.ok_or_else(|| {
                Error::Invalid(format!("no object with a mesh has the id {text:?}"))
            })?;
            catalogue.wanted.push(catalogue.class_of(mesh));
        }
        let settings = params.settings(merge::Settings {
            volumes: catalogue.volumes(),
            can_hide: batching.abilities().can_hide,
            up: world.space().up,
            metre: 1.0 / self.settings.metres_per_unit(world.space()),
            ..merge::Settings::default()
        });
        let plan = merge::plan(&catalogue, &settings)
            .map_err(|error| Error::Invalid(error.to_string()))?;
        let builder = Builder {
            catalogue: &catalogue,
            files: &before.files,
            settings: &settings,
            plan: &plan,
        };
        let actors = builder.actors()?;
        if !progress.advance(0) {
            return Err(levelwright_foliage::Cancelled.into());
        }

        let mut report = MergeReport::default();
        report.note_patterns(&patterns, [&given.include, &given.exclude, &given.volumes]);
        report.summary = builder.summary();
        report.notes = catalogue.flaws().chain(builder.missing_meshes()).collect();
        let skipped = plan
            .skipped
            .iter()
            .map(|skipped| (ObjectId(skipped.component), skipped.reason.clone()));
        self.carry_out(report, skipped, (caller, params.dry_run), progress, |session, journal| {
            if let Some(class) = settings.actor_class.as_deref().filter(|_| !actors.is_empty()) {
                session.declare_if_new(class)?;
            }
            builder.apply(actors, session, journal)
        })
    }

    fn batching(&self) -> Result<&dyn Batching, Error> {
        self.files
            .batching()
            .ok_or_else(|| Error::Invalid("levels of this format have no batches".into()))
    }

    fn declare_if_new(&mut self, name: &str) -> Result<(), Error> {
        let class = Class {
            name: name.into(),
            parent: Some(Classes::OBJECT.into()),
            defaults: Properties::new(),
        };
        match self.world.classes().get(name) {
            Some(_) => Ok(()),
            None => Ok(self.world.declare_class(class)?),
        }
    }

    /// Makes the edits of `job` one step, and completes the report with the batches that it gives.
    fn carry_out(
        &mut self,
        mut report: MergeReport,
        skipped: impl Iterator<Item = (ObjectId, Reason)>,
        (caller, is_dry_run): (Caller, bool),
        progress: &dyn Progress,
        job: impl FnOnce(&mut Self, &mut Journal) -> Result<Vec<Handled>, Error>,
    ) -> Result<MergeReport, Error> {
        if caller == Caller::Editor {
            report.require_matches()?;
        }
        let (mut journal, batches) = self.attempt(progress, job)?;
        let world = Arc::new(self.world.clone());
        report.batches = batches.into_iter().map(|batch| batch.info(&world)).collect();
        report.skipped = skipped
            .map(|(id, reason)| SkippedInfo { object: Named(world.clone(), id), reason })
            .collect();
        report.edits = (caller == Caller::Editor).then(|| describe_edits(&world, &journal.0));
        if is_dry_run {
            self.roll_back(&mut journal, 0)?;
        }
        self.commit(journal);
        Ok(MergeReport { revision: (caller == Caller::Editor).then_some(self.revision), ..report })
    }

    /// Applies an edit, or fails if its level objects.
    fn insist(&mut self, edit: Edit, journal: &mut Journal) -> Result<(), Error> {
        Ok(self.propose(edit, journal)??)
    }
}

/// A batch that was made or undone.
struct Handled {
    id: ObjectId,
    pivot: glam::DVec3,
    members: Vec<ObjectId>,
}

impl Handled {
    fn info(self, world: &Arc<World>) -> BatchInfo {
        let level =
            world.level_of(self.id).and_then(|(level, _)| world.levels().get(level.0 as usize));
        BatchInfo {
            name: super::finding::label(world, self.id).into(),
            id: self.id.0.to_string(),
            file: level.map(|level| level.name.clone()).unwrap_or_default(),
            instances: self.members.len() as u32,
            pivot: self.pivot.into(),
            sources: Sources(world.clone(), self.members),
        }
    }
}

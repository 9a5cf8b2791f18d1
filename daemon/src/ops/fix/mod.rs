//! Repairs findings, in rounds.
//!
//! Each round judges the world afresh, as a later run would, and gives each plant at most one
//! remedy. So what one repair uncovers is repaired too, and a second run finds nothing left to do.

mod follow;
mod habits;
mod motion;
mod relocate;
mod remedy;
mod round;

use std::sync::Arc;

use glam::DVec3;
pub use habits::Habits;
use hashbrown::HashMap;
use levelwright_foliage::check_some;
use levelwright_world::{Target, World};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    EditOp, Error, Finding, Progress, Report, Rule, Selection, Session, Strategy,
    config::{Degrees, Metres},
    edit::describe_edits,
    finding::Id,
    selection::Filter,
    survey::Judged,
    transaction::Journal,
};

/// Rounds beyond a few go on piles of rocks, one layer each.
const MOST_ROUNDS: usize = 64;

/// What to repair, and how. Each limit that is given wins over `levelwright.toml`.
#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct FixParams {
    /// How to repair a plant that is off the ground [default: snap]
    #[arg(long)]
    pub strategy: Option<Strategy>,
    /// Also make the repairs that may not be what the artist wants
    #[arg(long = "unsafe")]
    #[serde(rename = "unsafe")]
    pub allow_unsafe: bool,
    /// Leave plants that are buried deeper than this [default: 10]
    #[arg(long, value_name = "METRES")]
    pub max_up: Option<Metres>,
    /// Leave plants that float higher than this [default: 10]
    #[arg(long, value_name = "METRES")]
    pub max_down: Option<Metres>,
    /// Turn snapped plants toward the ground's normal, to lean at most this much
    #[arg(long, value_name = "DEGREES")]
    pub align: Option<Degrees>,
    /// Which findings to repair; all by default.
    #[command(flatten)]
    pub selection: Selection,
    /// Only say what would be done.
    #[arg(skip)]
    pub dry_run: bool,
    /// If given, the fix is refused unless the world is at this revision.
    #[arg(skip)]
    pub revision: Option<u64>,
}

/// What a fix did, and what is still wrong.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct FixReport {
    /// What remains of the selection. A finding that was tried says why it was left.
    #[serde(flatten)]
    pub remaining: Report,
    /// The findings that were repaired, as they were before.
    pub fixed: Vec<Finding>,
    /// The world's revision now.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revision: Option<u64>,
    /// The edits that were made, or would be, for an editor to apply to its own scene.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub edits: Option<Vec<EditOp>>,
}

/// What the rounds of one fix have done so far.
struct Ledger<'a> {
    params: &'a FixParams,
    filter: Filter,
    /// The world before the fix, whose instance indices the user knows.
    before: World,
    /// How often each plant was changed. One that was stays selected wherever it has gone.
    changes: HashMap<Target, u8>,
    /// Why findings were left, in the latest round.
    reasons: HashMap<(Target, Rule), Arc<str>>,
    fixed: Vec<Finding>,
    journal: &'a mut Journal,
}

impl Ledger<'_> {
    fn admits(
        &self,
        world: &World,
        target: Target,
        rule: Rule,
        position: impl FnOnce() -> DVec3,
    ) -> bool {
        let filter = &self.filter;
        filter.is_everything()
            || filter.admits_rule(rule)
                && (self.changes.contains_key(&target)
                    || filter.admits_place(world, target, position()))
    }
}

impl Session {
    /// Repairs the named levels in memory, as one undo step. On an error the world is as it was.
    pub fn fix(&mut self, params: &FixParams, progress: &dyn Progress) -> Result<FixReport, Error> {
        self.require_revision(params.revision)?;
        self.learn_habits(progress)?;
        let (mut journal, mut report) = self.attempt(progress, |session, journal| {
            session.fix_in_rounds(params, journal, progress)
        })?;
        report.edits = Some(describe_edits(&self.world, &journal.0));
        if params.dry_run {
            self.roll_back(&mut journal, 0)?;
        }
        self.commit(journal);
        Ok(FixReport { revision: Some(self.revision), ..report })
    }

    /// Whether fixing what has these ids is as brief as an edit.
    pub fn are_few_plants(&self, ids: &[String]) -> bool {
        const FEW: usize = 32;
        let is_one = |Id(target)| {
            target.slot.is_some()
                || self.world.object(target.object).is_some_and(|it| it.instances.is_none())
        };
        self.live.is_some()
            && (1..=FEW).contains(&ids.len())
            && ids.iter().all(|id| id.parse().is_ok_and(is_one))
    }

    fn fix_in_rounds(
        &mut self,
        params: &FixParams,
        journal: &mut Journal,
        progress: &dyn Progress,
    ) -> Result<FixReport, Error> {
        let (filter, before) = (Filter::new(&params.selection, &self.world)?, self.world.clone());
        let mut ledger = Ledger {
            params,
            filter,
            before,
            changes: HashMap::new(),
            reasons: HashMap::new(),
            fixed: Vec::new(),
            journal,
        };
        for _ in 0..MOST_ROUNDS {
            let (work, world, edits) =
                (self.work(&ledger, progress)?, self.world.clone(), ledger.journal.len());
            ledger.reasons.clear();
            for judged in work.iter() {
                self.fix_round(&world, judged, &mut ledger, progress)?;
            }
            if ledger.journal.len() == edits {
                break;
            }
        }
        let admits = |world: &World, finding: &Finding| {
            ledger.admits(world, finding.target(), finding.rule, || finding.position)
        };
        let mut remaining = self.report(&ledger.filter, false, admits, progress)?;
        for finding in &mut remaining.findings {
            finding.unfixed = ledger.reasons.get(&(finding.target(), finding.rule)).cloned();
        }
        Ok(FixReport { remaining, fixed: ledger.fixed, ..FixReport::default() })
    }

    /// The verdicts that a round starts from. A live world judges only what is selected.
    fn work(
        &mut self,
        ledger: &Ledger<'_>,
        progress: &dyn Progress,
    ) -> Result<Arc<Vec<Judged>>, Error> {
        self.catch_up(progress)?;
        let Some(live) = &self.live else { return self.judged(progress) };
        let selected = live.board.iter().filter(|finding| {
            ledger.admits(&self.world, finding.target(), finding.rule, || finding.position)
        });
        let targets: Vec<Target> = selected.map(Finding::target).collect();
        let judged = live.stages.iter().map(|live| {
            let (stage, copies) = (live.stage.clone(), live.copies());
            let plants = targets.iter().filter_map(|&target| live.number_of(target));
            let mut plants: Vec<u32> =
                plants.chain(copies.iter().flat_map(|copy| [copy.original, copy.plant])).collect();
            plants.sort_unstable();
            plants.dedup();
            Judged { verdicts: check_some(&stage.site(), &stage.flora, &plants), stage, copies }
        });
        Ok(Arc::new(judged.collect()))
    }
}

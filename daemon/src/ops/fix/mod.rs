//! Repairs findings, in rounds.
//!
//! Each round judges the world afresh, as a later run would, and gives each plant at most one
//! remedy. So what one repair uncovers is repaired too, and a second run finds nothing left to do.

mod habits;
mod motion;
mod relocate;
mod remedy;
mod round;

use std::sync::Arc;

pub use habits::Habits;
use hashbrown::HashMap;
use levelwright_world::{Edit, Target, World};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Error, Finding, Progress, Report, Rule, Selection, Session, Strategy,
    config::{Degrees, Metres},
    selection::Filter,
};

/// Rounds beyond a few go on piles of rocks, one layer each.
const MOST_ROUNDS: usize = 64;

/// What to repair, and how. Each limit that is given wins over `levelwright.toml`.
#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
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
}

/// What a fix did, and what is still wrong.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct FixReport {
    /// What remains. A finding that was tried says why it was left.
    #[serde(flatten)]
    pub remaining: Report,
    /// The findings that were repaired, as they were before.
    pub fixed: Vec<Finding>,
    /// The edits that were made, in order, each with its inverse.
    #[serde(skip)]
    pub edits: Vec<(Edit, Edit)>,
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
    report: FixReport,
}

impl Session {
    /// Repairs the named levels in memory. On an error the world is as it was.
    pub fn fix(&mut self, params: &FixParams, progress: &dyn Progress) -> Result<FixReport, Error> {
        self.learn_habits(progress)?;
        let mut trial = self.clone();
        let report = trial.fix_in_rounds(params, progress)?;
        *self = trial;
        Ok(report)
    }

    fn fix_in_rounds(
        &mut self,
        params: &FixParams,
        progress: &dyn Progress,
    ) -> Result<FixReport, Error> {
        let (filter, before) = (Filter::new(&params.selection, &self.world)?, self.world.clone());
        let mut ledger = Ledger {
            params,
            filter,
            before,
            changes: HashMap::new(),
            reasons: HashMap::new(),
            report: FixReport::default(),
        };
        for _ in 0..MOST_ROUNDS {
            let (stages, world, edits) =
                (self.stages(progress)?, self.world.clone(), ledger.report.edits.len());
            ledger.reasons.clear();
            for stage in stages.iter() {
                self.fix_round(&world, stage, &mut ledger, progress)?;
            }
            if ledger.report.edits.len() == edits {
                break;
            }
        }
        let mut remaining = self.report(&ledger.filter, |_, _| true, progress)?;
        for finding in &mut remaining.findings {
            finding.unfixed = ledger.reasons.get(&(finding.target(), finding.rule)).cloned();
        }
        Ok(FixReport { remaining, ..ledger.report })
    }
}

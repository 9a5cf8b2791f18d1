//! The report on a world.

use std::{collections::BTreeMap, sync::Arc};

use levelwright_world::{Target, World};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Error, Finding, Progress, Rule, Selection, Session, Severity,
    globs::Usage,
    merge::Census,
    selection::Filter,
    survey::{Judged, Stage},
    writer::findings_of,
};

/// What to check.
#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct CheckParams {
    /// Which findings to report; all by default.
    #[command(flatten)]
    pub selection: Selection,
}

/// What is wrong with a world.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct Report {
    /// By object, instance and rule.
    pub findings: Vec<Finding>,
    /// Counts, and what was taken for foliage.
    pub summary: Summary,
    #[serde(skip)]
    patterns: Usage,
}

/// The totals of a [`Report`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct Summary {
    /// How many plants were checked.
    pub foliage: u64,
    /// How many findings there are, hints included.
    pub findings: usize,
    /// How many of the findings are hints.
    pub hints: usize,
    /// How many plants could not be judged, for want of a size or of readable ground.
    pub unjudged: usize,
    /// What was taken for foliage, the most numerous first.
    pub species: Vec<SpeciesCount>,
    /// Remarks on the run as a whole.
    pub notes: Vec<String>,
}

/// Plants of one name.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct SpeciesCount {
    /// The plants' name without its number.
    pub name: Arc<str>,
    /// How many were checked.
    pub count: u64,
    /// Whether it was guessed to be foliage, rather than named as such.
    pub guessed: bool,
}

impl Report {
    /// Whether there are no errors or warnings.
    pub fn is_clean(&self) -> bool {
        self.summary.findings == self.summary.hints
    }

    /// Adds the report on another world.
    pub fn append(&mut self, mut other: Self) {
        if self.findings.is_empty() {
            self.findings = std::mem::take(&mut other.findings);
        }
        self.findings.append(&mut other.findings);
        let (ours, theirs) = (&mut self.summary, other.summary);
        (ours.foliage, ours.unjudged) =
            (ours.foliage + theirs.foliage, ours.unjudged + theirs.unjudged);
        (ours.findings, ours.hints) = (ours.findings + theirs.findings, ours.hints + theirs.hints);
        ours.species =
            totalled(std::mem::take(&mut ours.species).into_iter().chain(theirs.species));
        ours.notes.extend(theirs.notes);
        self.patterns.append(other.patterns);
    }

    /// Fails if a pattern matched nothing in any of the worlds reported on.
    pub fn require_matches(&self) -> Result<(), Error> {
        self.patterns.require_matches()
    }
}

impl Session {
    /// Finds what is wrong with the named levels.
    pub fn check(
        &mut self,
        params: &CheckParams,
        progress: &dyn Progress,
    ) -> Result<Report, Error> {
        let filter = Filter::new(&params.selection, &self.world)?;
        let hints = filter.admits_rule(Rule::RepeatedMesh);
        self.report(&filter, hints, |world, finding| filter.admits(world, finding), progress)
    }

    /// `repeats` says whether the hints on repeated meshes are wanted.
    pub(super) fn report(
        &mut self,
        filter: &Filter,
        repeats: bool,
        admits: impl Fn(&World, &Finding) -> bool,
        progress: &dyn Progress,
    ) -> Result<Report, Error> {
        let (stages, named) = (self.stages(progress)?, self.named_levels);
        let is_wanted = |world: &World, finding: &Finding| {
            finding.subject.level.0 < named
                && (repeats || finding.rule != Rule::RepeatedMesh)
                && (filter.is_everything() || admits(world, finding))
        };
        let is_named = |world: &World, target: &Target| {
            world.level_of(target.object).is_some_and(|(level, _)| level.0 < named)
        };
        let (mut findings, unjudged): (Vec<Finding>, _) = if let Some(live) = &self.live {
            let wanted = live.board.iter().filter(|finding| is_wanted(&self.world, finding));
            let unjudged = live.stages.iter().flat_map(|stage| stage.unjudged.iter());
            (
                wanted.map(|finding| finding.indexed_in(&self.world)).collect(),
                unjudged.filter(|target| is_named(&self.world, target)).count(),
            )
        } else {
            let (judged, world) = (self.judged(progress)?, &self.world);
            let hints = if repeats { Census::take(self)?.hints(self) } else { Vec::new() };
            let mut findings =
                Vec::with_capacity(judged.iter().map(|judged| judged.verdicts.faults.len()).sum());
            findings.extend(
                judged
                    .iter()
                    .flat_map(|judged| findings_of(world, judged))
                    .chain(hints)
                    .filter(|finding| is_wanted(world, finding)),
            );
            let unjudged = judged.iter().flat_map(|Judged { stage, verdicts, .. }| {
                verdicts.unjudged.iter().map(|&plant| stage.flora.stand_of(plant).target(plant))
            });
            (findings, unjudged.filter(|target| is_named(world, target)).count())
        };
        let key = |finding: &Finding| (finding.target(), finding.rule);
        if !findings.is_sorted_by_key(key) {
            findings.sort_by_cached_key(key);
        }
        let objects = filter.globs.usage().map(|(glob, matched)| ("object", glob, matched));
        let mut patterns = Usage::default();
        patterns.extend(self.settings.pattern_usage().chain(objects));
        Ok(Report { summary: self.summary(&stages, &findings, unjudged), findings, patterns })
    }

    fn summary(&self, stages: &[Arc<Stage>], findings: &[Finding], unjudged: usize) -> Summary {
        let mut species = Vec::new();
        for stage in stages {
            let is_named =
                |sub_level: u32| self.is_named(stage.sub_levels[sub_level as usize].level);
            let mut counts = vec![0; stage.flora.varieties.len()];
            for stand in stage.flora.stands.iter().filter(|stand| is_named(stand.sub_level)) {
                counts[stand.variety as usize] += u64::from(stand.judged());
            }
            let counted = stage.flora.varieties.iter().zip(counts).filter(|(_, count)| *count > 0);
            species.extend(counted.map(|(variety, count)| SpeciesCount {
                name: variety.name.clone(),
                count,
                guessed: variety.is_guessed,
            }));
        }
        let foliage = species.iter().map(|species| species.count).sum();
        let names: Vec<&str> = self.world.levels()[..self.named_levels as usize]
            .iter()
            .map(|level| level.name.as_str())
            .collect();
        let mut notes = Vec::new();
        // A map without doodads has nothing that a pattern could name.
        let is_map = self.world.terrains().next().is_some() && self.settings.foliage.is_empty();
        let lacks_meshes =
            self.settings.only_names_meshes && stages.iter().any(|stage| !stage.unread.is_empty());
        if lacks_meshes && foliage == 0 {
            notes.push(
                "Foliage is recognised only among the meshes that --meshes DIR supplies.".into(),
            );
        } else if lacks_meshes && unjudged > 0 && self.settings.ground.is_empty() {
            notes.push("A mesh that was not read could be under any plant. Name the ground with --ground GLOB.".into());
        } else if !is_map && stages.iter().all(|stage| stage.flora.stands.is_empty()) {
            notes.push(format!(
                "No foliage was recognised in {}. Name it with --foliage GLOB.",
                names.join(", ")
            ));
        } else if stages.iter().all(|stage| stage.is_prefab) {
            notes.push(format!(
                "{} is one plant, which is checked where it is placed.",
                names.join(", ")
            ));
        } else if foliage > 0
            && stages.iter().all(|stage| {
                stage.land.pieces.iter().all(|piece| piece.first_plant.is_some())
                    && stage.unread.is_empty()
            })
        {
            notes.push(format!(
                "There is no ground in {}. If it is in another file, join the two with --world.",
                names.join(", ")
            ));
        }
        let hints = findings.iter().filter(|finding| finding.severity == Severity::Hint).count();
        Summary {
            foliage,
            findings: findings.len(),
            hints,
            unjudged,
            species: totalled(species),
            notes,
        }
    }
}

fn totalled(species: impl IntoIterator<Item = SpeciesCount>) -> Vec<SpeciesCount> {
    let mut totals = BTreeMap::<_, u64>::new();
    species.into_iter().for_each(|species| {
        *totals.entry((species.name, species.guessed)).or_default() += species.count
    });
    let mut species: Vec<_> = totals
        .into_iter()
        .map(|((name, guessed), count)| SpeciesCount { name, count, guessed })
        .collect();
    species.sort_by_key(|species| std::cmp::Reverse(species.count));
    species
}

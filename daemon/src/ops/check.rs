//! Turns verdicts into findings and a report.

use std::{collections::BTreeMap, sync::Arc};

use levelwright_foliage::{Fault, Plants};
use levelwright_geom::parallel;
use levelwright_world::{Target, World};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Error, Finding, Progress, Rule, Selection, Session, Severity,
    finding::{self, Detail, Subject},
    selection::Filter,
    survey::{Judged, Stage},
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
    /// Each pattern with its setting, and whether it matched anything.
    #[serde(skip)]
    patterns: BTreeMap<(&'static str, String), bool>,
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
        for (pattern, matched) in other.patterns {
            *self.patterns.entry(pattern).or_default() |= matched;
        }
    }

    /// Fails if a pattern matched nothing in any of the worlds reported on.
    pub fn require_matches(&self) -> Result<(), Error> {
        match self.patterns.iter().find(|(_, matched)| !**matched) {
            Some(((setting, glob), _)) => Err(Error::NoMatch { setting, glob: glob.clone() }),
            None => Ok(()),
        }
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
        self.report(&filter, |world, finding| filter.admits(world, finding), progress)
    }

    pub(super) fn report(
        &mut self,
        filter: &Filter,
        admits: impl Fn(&World, &Finding) -> bool,
        progress: &dyn Progress,
    ) -> Result<Report, Error> {
        let (stages, named) = (self.stages(progress)?, self.named_levels);
        let is_wanted = |world: &World, finding: &Finding| {
            finding.subject.level.0 < named && (filter.is_everything() || admits(world, finding))
        };
        let is_named = |world: &World, target: &Target| {
            world.level_of(target.object).is_some_and(|(level, _)| level.0 < named)
        };
        let (findings, unjudged): (Vec<Finding>, _) = if let Some(live) = &self.live {
            let wanted = live.board.iter().filter(|finding| is_wanted(&self.world, finding));
            let unjudged = live.stages.iter().flat_map(|stage| stage.unjudged.iter());
            (
                wanted.map(|finding| finding.indexed_in(&self.world)).collect(),
                unjudged.filter(|target| is_named(&self.world, target)).count(),
            )
        } else {
            let (judged, world) = (self.judged(progress)?, &self.world);
            let mut findings =
                Vec::with_capacity(judged.iter().map(|judged| judged.verdicts.faults.len()).sum());
            findings.extend(
                judged
                    .iter()
                    .flat_map(|judged| findings_of(world, judged))
                    .filter(|finding| is_wanted(world, finding)),
            );
            findings.sort_by_key(|finding| (finding.target(), finding.rule));
            let unjudged = judged.iter().flat_map(|Judged { stage, verdicts, .. }| {
                verdicts.unjudged.iter().map(|&plant| stage.flora.stand_of(plant).target(plant))
            });
            (findings, unjudged.filter(|target| is_named(world, target)).count())
        };
        let objects = filter.globs.usage().map(|(glob, matched)| ("object", glob, matched));
        let patterns = self
            .settings
            .pattern_usage()
            .chain(objects)
            .map(|(setting, glob, matched)| ((setting, glob.into()), matched));
        Ok(Report {
            summary: self.summary(&stages, &findings, unjudged),
            findings,
            patterns: patterns.collect(),
        })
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
        if stages.iter().all(|stage| stage.flora.stands.is_empty()) {
            notes.push(format!(
                "No foliage was recognised in {}. Name it with --foliage GLOB.",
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

pub(super) fn findings_of<'a>(
    world: &'a World,
    Judged { stage, verdicts, copies }: &'a Judged,
) -> impl Iterator<Item = Finding> + 'a {
    let unread = stage.unread.iter().map(|(id, reason)| Finding {
        rule: Rule::Unread,
        severity: Severity::Error,
        subject: Arc::new(Subject::new(world, *id, "".into(), stage.metre)),
        instance: None,
        position: world.transform_of((*id).into()).translation,
        distance: None,
        detail: Detail::Text(reason.clone()),
        unfixed: None,
    });
    let faults = parallel::map_ranges(verdicts.faults.len(), 4096, |part| {
        let mut writer = Writer::new(world, stage);
        verdicts.faults[part].iter().map(|fault| writer.fault(fault)).collect::<Vec<_>>()
    });
    let mut writer = Writer::new(world, stage);
    let stacks = copies
        .chunk_by(|a, b| a.original == b.original)
        .map(move |stack| writer.stack(stack[0].original, stack.len() as u32));
    unread.chain(faults.into_iter().flatten()).chain(stacks)
}

/// Makes findings. Those on one stand share their names, so it is fastest with plants in order.
pub(super) struct Writer<'a> {
    world: &'a World,
    stage: &'a Stage,
    last: Option<Arc<Subject>>,
}

impl<'a> Writer<'a> {
    pub fn new(world: &'a World, stage: &'a Stage) -> Self {
        Self { world, stage, last: None }
    }

    pub fn fault(&mut self, fault: &Fault) -> Finding {
        let (world, stage, rule) = (self.world, self.stage, Rule::from(fault.rule));
        let detail = match (rule, fault.ground, fault.slope) {
            (Rule::WrongLevel, Some(ground), _) => {
                Detail::Text(stage.sub_levels[stage.land.sub_level_of(ground) as usize].name(world))
            }
            (Rule::StaleBase, Some(ground), _) => {
                Detail::Text(finding::label(world, stage.land.piece_of(ground).object).into())
            }
            (_, _, Some(slope)) => {
                let limit = stage.flora.variety_of(fault.plant).treatment.species.max_slope;
                Detail::Slope {
                    degrees: slope.to_degrees(),
                    limit: limit.unwrap_or(0.0).to_degrees(),
                }
            }
            _ => Detail::None,
        };
        let (subject, instance) = self.subject(fault.plant);
        Finding {
            rule,
            severity: fault.severity.into(),
            subject,
            instance,
            position: fault.position,
            distance: fault.gap,
            detail,
            unfixed: None,
        }
    }

    /// The one finding on a plant and its copies.
    pub fn stack(&mut self, original: u32, copies: u32) -> Finding {
        let (subject, instance) = self.subject(original);
        let position =
            self.stage.flora.plant(original).map(|plant| plant.position()).unwrap_or_default();
        Finding {
            rule: Rule::Duplicate,
            severity: Severity::Warning,
            subject,
            instance,
            position,
            distance: None,
            detail: Detail::Copies(copies),
            unfixed: None,
        }
    }

    fn subject(&mut self, plant: u32) -> (Arc<Subject>, Option<(u32, u32)>) {
        let (flora, stand) = (&self.stage.flora, self.stage.flora.stand_of(plant));
        self.last.take_if(|last| last.id != stand.named);
        let subject = self.last.get_or_insert_with(|| {
            Arc::new(Subject::new(
                self.world,
                stand.named,
                flora.varieties[stand.variety as usize].name.clone(),
                self.stage.metre,
            ))
        });
        let instance = stand
            .instances
            .as_ref()
            .map(|instances| (plant - stand.first, instances.index_of(plant - stand.first)));
        (subject.clone(), instance)
    }
}

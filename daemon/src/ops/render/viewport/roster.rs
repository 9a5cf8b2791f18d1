//! A view's list of findings, which is sorted once for each revision and read a page at a time.

use levelwright_world::Target;
use rayon::slice::ParallelSliceMut;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::super::findings::color_of;
use crate::ops::{
    CheckParams, Color, Error, Finding, Progress, Rule, Selection, Session, Summary, finding::Id,
    globs::Usage,
};

/// Which findings to give.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct ListParams {
    /// The view that keeps the list.
    pub view: String,
    /// Which findings are in it; all by default. A pattern may match nothing.
    pub selection: Selection,
    /// How it is sorted.
    pub order: Order,
    /// How many to pass over.
    pub offset: usize,
    /// How many to give; by default all the rest.
    pub limit: Option<usize>,
    /// Give only their ids, as for selecting a long run of them.
    pub only_ids: bool,
    /// The id of an object or instance to look for.
    pub find: Option<String>,
}

/// How a list of findings is sorted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Order {
    /// By rule, and within each the worst case first.
    #[default]
    Gravity,
    /// By the object's name.
    Name,
}

/// A part of a list of findings.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct FindingPage {
    /// The world's revision.
    pub revision: u64,
    /// How many the list has.
    pub total: usize,
    /// Those that were asked for.
    pub findings: Vec<Finding>,
    /// With `onlyIds`, theirs.
    pub ids: Vec<String>,
    /// Where the first finding on `find` is in the list.
    pub found: Option<usize>,
    /// Each rule that is broken within the selection, whichever rules that names.
    pub rules: Vec<RuleCount>,
    /// The totals, likewise.
    pub summary: Summary,
    /// Says which pattern of the settings matches nothing, if one does.
    pub slip: Option<String>,
}

/// The findings of one rule.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct RuleCount {
    /// The rule.
    pub rule: Rule,
    /// What it finds, in one sentence.
    pub summary: &'static str,
    /// That of its marks, if it is about plants.
    pub color: Option<Color>,
    /// How many there are.
    pub count: usize,
}

/// The list that was last asked for.
#[derive(Default)]
pub struct Roster {
    /// What it is of. Its selection names no rules.
    key: Option<(u64, Selection, Order)>,
    findings: Vec<Finding>,
    rules: Vec<RuleCount>,
    summary: Summary,
    slip: Option<String>,
}

impl Roster {
    /// Gives a page, after bringing the list up to date if need be.
    pub fn page(
        &mut self,
        session: &mut Session,
        params: &ListParams,
        progress: &dyn Progress,
    ) -> Result<FindingPage, Error> {
        let selection = Selection { rules: Vec::new(), ..params.selection.clone() };
        let key = (session.revision, selection, params.order);
        if self.key.as_ref() != Some(&key) {
            *self = Self::new(session, key, progress)?;
        }
        let rules = &params.selection.rules;
        let is_listed = |rule: &Rule| rules.is_empty() || rules.contains(rule);
        let listed = || self.findings.iter().filter(|finding| is_listed(&finding.rule));
        let sought: Option<Target> =
            params.find.as_ref().map(|id| id.parse().map(|Id(it)| it)).transpose()?;
        let page = listed().skip(params.offset).take(params.limit.unwrap_or(usize::MAX));
        let (findings, ids) = match params.only_ids {
            true => (Vec::new(), page.map(|finding| finding.id().to_string()).collect()),
            false => (page.cloned().collect(), Vec::new()),
        };
        Ok(FindingPage {
            revision: session.revision,
            total: self.rules.iter().filter(|it| is_listed(&it.rule)).map(|it| it.count).sum(),
            findings,
            ids,
            found: sought.and_then(|sought| listed().position(|it| it.target() == sought)),
            rules: self.rules.clone(),
            summary: self.summary.clone(),
            slip: self.slip.clone(),
        })
    }

    fn new(
        session: &mut Session,
        key: (u64, Selection, Order),
        progress: &dyn Progress,
    ) -> Result<Self, Error> {
        let report = session.check(&CheckParams { selection: key.1.clone() }, progress)?;
        let mut findings = report.findings;
        // Both keep the report's order among equals.
        match key.2 {
            // The bits of positive numbers are in their order.
            Order::Gravity => {
                findings.par_sort_by_cached_key(|it| (it.rule, !it.gravity().to_bits()))
            }
            Order::Name => findings.par_sort_by(|a, b| a.subject.name.cmp(&b.subject.name)),
        }
        let mut counts = [0; Rule::ALL.len()];
        findings.iter().for_each(|finding| counts[finding.rule as usize] += 1);
        let rules = Rule::ALL.iter().zip(counts).filter(|(_, count)| *count > 0);
        let rules = rules
            .map(|(&rule, count)| RuleCount {
                rule,
                summary: rule.summary(),
                color: color_of(rule),
                count,
            })
            .collect();
        let mut patterns = Usage::default();
        patterns.extend(session.settings.pattern_usage());
        let slip = patterns.require_matches().err().map(|it| it.to_string());
        Ok(Self { key: Some(key), findings, rules, summary: report.summary, slip })
    }
}

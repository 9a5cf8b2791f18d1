use std::sync::Arc;

use hashbrown::HashMap;
use levelwright_world::{Target, World};
use schemars::JsonSchema;
use serde::Serialize;
use smallvec::SmallVec;

use crate::ops::{Finding, Rule, finding::Id};

/// A write while a snapshot is being read copies one of this many parts.
const SHARDS: usize = 256;

/// The findings on one target, by rule.
type Findings = SmallVec<[Finding; 1]>;

/// The current findings, and what has changed since that was last asked.
#[derive(Clone)]
pub struct Board {
    shards: Vec<Arc<HashMap<Target, Findings>>>,
    /// What each target that has changed since then had at the time.
    told: HashMap<Target, Findings>,
}

impl Default for Board {
    fn default() -> Self {
        Self { shards: (0..SHARDS).map(|_| Arc::default()).collect(), told: HashMap::new() }
    }
}

fn shard(target: Target) -> usize {
    target.object.0.wrapping_add(target.slot.unwrap_or(0)) as usize % SHARDS
}

/// How findings differ from before. A finding is known by its `id` and `rule`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct FindingChanges {
    /// The revision that they lead to.
    pub revision: u64,
    /// Findings that are new.
    pub added: Vec<Finding>,
    /// Findings that replace the one with the same id and rule.
    pub changed: Vec<Finding>,
    /// Findings that are gone.
    pub removed: Vec<FindingKey>,
}

/// Names a finding.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct FindingKey {
    /// Its object or instance.
    pub id: String,
    /// Its rule.
    pub rule: Rule,
}

impl FindingChanges {
    /// Whether nothing has changed.
    pub fn is_empty(&self) -> bool {
        self.added.is_empty() && self.changed.is_empty() && self.removed.is_empty()
    }
}

impl Board {
    /// In no order. Their instance indices may be out of date.
    pub fn iter(&self) -> impl Iterator<Item = &Finding> {
        self.shards.iter().flat_map(|shard| shard.values().flatten())
    }

    fn get(&self, target: Target) -> &[Finding] {
        self.shards[shard(target)].get(&target).map_or(&[], Findings::as_slice)
    }

    /// Puts `new` in place of the findings on `target` whose rule `is_stale` passes.
    pub fn replace(
        &mut self,
        target: Target,
        is_stale: impl Fn(Rule) -> bool,
        new: impl IntoIterator<Item = Finding>,
    ) {
        let old = self.get(target);
        let mut all: Findings =
            old.iter().filter(|finding| !is_stale(finding.rule)).cloned().chain(new).collect();
        all.sort_unstable_by_key(|finding| finding.rule);
        if *all != *old {
            let shard = Arc::make_mut(&mut self.shards[shard(target)]);
            let old =
                if all.is_empty() { shard.remove(&target) } else { shard.insert(target, all) };
            self.told.entry(target).or_insert(old.unwrap_or_default());
        }
    }

    pub fn replace_all(&mut self, findings: impl Iterator<Item = Finding>) {
        let mut new = HashMap::<Target, Findings>::new();
        findings.for_each(|finding| new.entry(finding.target()).or_default().push(finding));
        for finding in self.iter() {
            new.entry(finding.target()).or_default();
        }
        new.into_iter().for_each(|(target, findings)| self.replace(target, |_| true, findings));
    }

    /// Starts from nothing changed.
    pub fn forget_changes(&mut self) {
        self.told = HashMap::new();
    }

    /// The changes among the findings that `is_reported` passes.
    pub fn take_changes(
        &mut self,
        world: &World,
        revision: u64,
        is_reported: impl Fn(&Finding) -> bool,
    ) -> FindingChanges {
        let mut changes = FindingChanges { revision, ..FindingChanges::default() };
        let told = std::mem::take(&mut self.told);
        let mut targets: Vec<Target> = told.keys().copied().collect();
        targets.sort_unstable();
        for target in targets {
            let [olds, news] = [&told[&target], self.get(target)]
                .map(|all| all.iter().filter(|finding| is_reported(finding)));
            for new in news.clone().map(|new| new.indexed_in(world)) {
                match olds.clone().find(|old| old.rule == new.rule) {
                    None => changes.added.push(new),
                    Some(old) if old.indexed_in(world) != new => changes.changed.push(new),
                    Some(_) => {}
                }
            }
            let gone = olds.filter(|old| news.clone().all(|new| new.rule != old.rule));
            changes
                .removed
                .extend(gone.map(|old| FindingKey { id: Id(target).to_string(), rule: old.rule }));
        }
        changes
    }
}

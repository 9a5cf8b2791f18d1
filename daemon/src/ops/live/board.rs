use std::{collections::BTreeMap, sync::Arc};

use levelwright_world::{ObjectId, Target, World};
use schemars::JsonSchema;
use serde::Serialize;

use crate::ops::{Finding, Rule, finding::Id};

type Key = (Target, Rule);

/// The current findings, and what has changed since that was last asked.
#[derive(Clone, Default)]
pub struct Board {
    findings: Arc<BTreeMap<Key, Finding>>,
    /// What each key that has been written to since then held at the time.
    told: BTreeMap<Key, Option<Finding>>,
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
    /// By object, slot and rule. Their instance indices may be out of date.
    pub fn iter(&self) -> impl Iterator<Item = &Finding> {
        self.findings.values()
    }

    pub fn insert(&mut self, finding: Finding) {
        let key = (finding.target(), finding.rule);
        let old = Arc::make_mut(&mut self.findings).insert(key, finding);
        self.told.entry(key).or_insert(old);
    }

    /// Removes the findings on `target` whose rule `is_stale` passes.
    pub fn remove(&mut self, target: Target, is_stale: impl Fn(Rule) -> bool) {
        self.remove_between(target, target, is_stale);
    }

    /// Removes the findings on an object's plants.
    pub fn remove_object(&mut self, object: ObjectId) {
        self.remove_between(object.into(), Target { object, slot: Some(u32::MAX) }, |rule| {
            rule != Rule::Unread
        });
    }

    fn remove_between(&mut self, first: Target, last: Target, is_stale: impl Fn(Rule) -> bool) {
        let keys = self
            .findings
            .range((first, Rule::ALL[0])..)
            .map(|(key, _)| *key)
            .take_while(|key| key.0 <= last);
        let keys: smallvec::SmallVec<[Key; 4]> = keys.filter(|key| is_stale(key.1)).collect();
        for key in keys {
            let old = Arc::make_mut(&mut self.findings).remove(&key);
            self.told.entry(key).or_insert(old);
        }
    }

    pub fn replace_all(&mut self, findings: impl Iterator<Item = Finding>) {
        let new: BTreeMap<Key, Finding> =
            findings.map(|finding| ((finding.target(), finding.rule), finding)).collect();
        for key in self.findings.keys().chain(new.keys()) {
            if self.findings.get(key) != new.get(key) {
                self.told.entry(*key).or_insert_with(|| self.findings.get(key).cloned());
            }
        }
        self.findings = Arc::new(new);
    }

    /// Starts from nothing changed.
    pub fn forget_changes(&mut self) {
        self.told.clear();
    }

    /// The changes among the findings that `is_reported` passes.
    pub fn take_changes(
        &mut self,
        world: &World,
        revision: u64,
        is_reported: impl Fn(&Finding) -> bool,
    ) -> FindingChanges {
        let mut changes = FindingChanges { revision, ..FindingChanges::default() };
        for (key, old) in std::mem::take(&mut self.told) {
            let new = self
                .findings
                .get(&key)
                .filter(|new| is_reported(new))
                .map(|new| new.indexed_in(world));
            match (old.filter(&is_reported).map(|old| old.indexed_in(world)), new) {
                (None, Some(new)) => changes.added.push(new),
                (Some(old), Some(new)) if old != new => changes.changed.push(new),
                (Some(_), None) => {
                    changes.removed.push(FindingKey { id: Id(key.0).to_string(), rule: key.1 })
                }
                _ => {}
            }
        }
        changes
    }
}

//! What a merge or an unmerge did.

use std::{borrow::Cow, fmt, sync::Arc};

use levelwright_merge::Reason;
use levelwright_world::{ObjectId, World};
use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use super::lineage::Patterns;
use crate::ops::{EditOp, Error, finding, globs::Usage};

/// What a merge made, or an unmerge undid.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct MergeReport {
    /// The batches that were made, or undone.
    pub batches: Vec<BatchInfo>,
    /// What was left as it is.
    pub skipped: Vec<SkippedInfo>,
    /// The totals.
    pub summary: MergeSummary,
    /// Remarks on the run as a whole, such as what was missing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// The world's revision now.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revision: Option<u64>,
    /// The edits that were made, or would be, for an editor to apply to its own scene.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub edits: Option<Vec<EditOp>>,
    #[serde(skip)]
    pub(super) patterns: Usage,
}

/// One batch.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct BatchInfo {
    /// Its name.
    pub name: Arc<str>,
    /// The id of its object.
    pub id: String,
    /// The level that holds it.
    pub file: String,
    /// How many instances it has.
    pub instances: u32,
    /// In the level's own axes and units.
    pub pivot: [f64; 3],
    /// The objects that it draws, in the order of its instances.
    #[schemars(with = "Vec<Named>")]
    pub sources: Sources,
}

/// An object that was left as it is.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct SkippedInfo {
    /// The object.
    #[serde(flatten)]
    pub object: Named,
    /// Why, as a clause about it.
    #[serde(serialize_with = "as_text")]
    #[schemars(with = "String")]
    pub reason: Reason,
}

fn as_text<S: Serializer>(value: &impl fmt::Display, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(value)
}

/// The totals of a [`MergeReport`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct MergeSummary {
    /// Draw calls before: one for each material of each visible object or batch.
    pub draws_before: u64,
    /// Draw calls after.
    pub draws_after: u64,
}

/// An object, whose name is looked up only when asked for.
#[derive(Clone)]
pub struct Named(pub(super) Arc<World>, pub(super) ObjectId);

/// Several such.
#[derive(Clone)]
pub struct Sources(pub(super) Arc<World>, pub(super) Vec<ObjectId>);

impl Named {
    /// The name that the user sees.
    pub fn name(&self) -> Cow<'_, str> {
        finding::label(&self.0, self.1)
    }
}

impl Sources {
    /// Their ids.
    pub fn ids(&self) -> &[ObjectId] {
        &self.1
    }
}

impl fmt::Debug for Named {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name().fmt(f)
    }
}

impl fmt::Debug for Sources {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.1.fmt(f)
    }
}

/// An object.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "NamedObject")]
struct Wire<'a> {
    /// Its name as the user sees it.
    object: Cow<'a, str>,
    /// Names it for as long as its world is open.
    #[serde(serialize_with = "as_text")]
    #[schemars(with = "String")]
    id: u32,
}

impl<'a> Wire<'a> {
    fn of(world: &'a World, id: ObjectId) -> Self {
        Self { object: finding::label(world, id), id: id.0 }
    }
}

impl Serialize for Named {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Wire::of(&self.0, self.1).serialize(serializer)
    }
}

impl Serialize for Sources {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.gather(&self.1).map(|(id, _)| Wire::of(&self.0, id)))
    }
}

impl JsonSchema for Named {
    fn schema_name() -> Cow<'static, str> {
        Wire::schema_name()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        Wire::json_schema(generator)
    }
}

impl MergeReport {
    /// Notes how the patterns that are among `given` fared. Those of a project need not match in
    /// each of its levels.
    pub(super) fn note_patterns(&mut self, patterns: &Patterns, given: [&[String]; 3]) {
        let lists = [
            ("include", &patterns.include),
            ("exclude", &patterns.exclude),
            ("volume", &patterns.volumes),
        ];
        for ((setting, globs), given) in lists.into_iter().zip(given) {
            let usage = globs.usage().filter(|(glob, _)| given.iter().any(|own| own == glob));
            self.patterns.extend(usage.map(|(glob, matched)| (setting, glob, matched)));
        }
    }

    /// Adds the report on another world.
    pub fn append(&mut self, mut other: Self) {
        self.batches.append(&mut other.batches);
        self.skipped.append(&mut other.skipped);
        self.notes.append(&mut other.notes);
        self.summary.draws_before += other.summary.draws_before;
        self.summary.draws_after += other.summary.draws_after;
        self.patterns.append(other.patterns);
    }

    /// Fails if a pattern matched nothing in any of the worlds reported on.
    pub fn require_matches(&self) -> Result<(), Error> {
        self.patterns.require_matches()
    }
}

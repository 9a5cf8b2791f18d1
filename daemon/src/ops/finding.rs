use std::{borrow::Cow, fmt, sync::Arc};

use glam::DVec3;
use levelwright_foliage as foliage;
use levelwright_world::{LevelId, ObjectId, Target, World};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};

use super::Rule;

/// How much a finding matters. Hints do not change the exit status.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// The level could not be checked in full.
    Error,
    /// Very likely wrong.
    Warning,
    /// May well be as its author meant.
    Hint,
}

impl From<foliage::Severity> for Severity {
    fn from(severity: foliage::Severity) -> Self {
        match severity {
            foliage::Severity::Warning => Self::Warning,
            foliage::Severity::Hint => Self::Hint,
        }
    }
}

/// Something that is wrong with one object or instance. Its text is made only when asked for.
#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    /// The rule that it breaks.
    pub rule: Rule,
    /// How much it matters.
    pub severity: Severity,
    /// The object's names, shared by the findings on its instances.
    pub subject: Arc<Subject>,
    /// The instance's slot and index, for an instanced object.
    pub instance: Option<(u32, u32)>,
    /// In the level's own axes and units.
    pub position: DVec3,
    /// In the level's units; positive above the ground.
    pub distance: Option<f32>,
    pub(super) detail: Detail,
    /// Why a fix left it as it was.
    pub unfixed: Option<Arc<str>>,
}

/// The object that a [`Finding`] is about.
#[derive(Debug, PartialEq)]
pub struct Subject {
    /// Its id in the world.
    pub id: ObjectId,
    /// The level that holds it.
    pub level: LevelId,
    /// That level's name.
    pub file: String,
    /// Its name as the user sees it.
    pub name: String,
    /// The names from its root down to it, joined by slashes.
    pub path: String,
    /// What it was taken for; empty if it is no plant.
    pub species: Arc<str>,
    /// The other objects that make one plant with it.
    pub others: Vec<ObjectId>,
    metre: f32,
}

impl Subject {
    pub(super) fn new(world: &World, id: ObjectId, species: Arc<str>, metre: f32) -> Self {
        let level = world.level_of(id).map_or(LevelId(0), |(level, _)| level);
        let file = world
            .levels()
            .get(level.0 as usize)
            .map(|level| level.name.clone())
            .unwrap_or_default();
        Self {
            id,
            others: Vec::new(),
            level,
            file,
            name: label(world, id).into_owned(),
            path: path(world, id),
            species,
            metre,
        }
    }
}

/// The object's name; failing that, its mesh's, as editors show it.
pub(super) fn label(world: &World, id: ObjectId) -> Cow<'_, str> {
    let names = world.object(id).map(|object| {
        [Some(&object.name), object.mesh.and_then(|mesh| Some(&world.mesh(mesh)?.name))]
    });
    let name = names.into_iter().flatten().flatten().find(|name| !name.is_empty());
    name.map_or_else(|| format!("node {}", id.0).into(), |name| Cow::Borrowed(&**name))
}

pub(super) fn path(world: &World, id: ObjectId) -> String {
    let mut labels: smallvec::SmallVec<[_; 8]> =
        world.lineage(id).map(|(id, _)| label(world, id)).collect();
    labels.reverse();
    labels.join("/")
}

/// What the message says beyond the rule and the distance.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Detail {
    None,
    /// A name or a reason.
    Text(Arc<str>),
    Copies(u32),
    Slope {
        degrees: f32,
        limit: f32,
    },
}

/// An object's id as a decimal number, followed by a colon and the slot for an instance.
pub(super) struct Id(pub Target);

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.slot {
            Some(slot) => write!(f, "{}:{slot}", self.0.object.0),
            None => write!(f, "{}", self.0.object.0),
        }
    }
}

impl std::str::FromStr for Id {
    type Err = super::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (object, slot) =
            text.split_once(':').map_or((text, None), |(object, slot)| (object, Some(slot)));
        let target = object.parse().and_then(|object| {
            Ok(Target { object: ObjectId(object), slot: slot.map(str::parse).transpose()? })
        });
        target.map(Self).map_err(|_| {
            super::Error::Invalid(format!("{text:?} is not an id, such as \"12\" or \"12:7\""))
        })
    }
}

impl Finding {
    /// The object or instance.
    pub fn target(&self) -> Target {
        Target { object: self.subject.id, slot: self.instance.map(|(slot, _)| slot) }
    }

    /// With its instance's index as it is in `world`.
    pub(super) fn indexed_in(&self, world: &World) -> Self {
        let instances =
            self.instance.and_then(|_| world.object(self.subject.id)?.instances.as_ref());
        let instance = self
            .instance
            .zip(instances)
            .map(|((slot, _), instances)| (slot, instances.index_of(slot)));
        Self { instance, ..self.clone() }
    }

    /// The lasting id of the object or instance, as text.
    pub fn id(&self) -> impl fmt::Display + use<> {
        Id(self.target())
    }

    /// What is wrong, as a clause whose subject is the object.
    pub fn problem(&self) -> impl fmt::Display {
        fmt::from_fn(|f| {
            let gap = Length(self.distance.unwrap_or(0.0).abs() / self.subject.metre);
            match (self.rule, &self.detail) {
                (Rule::Floating, _) => write!(f, "floats {gap} above the ground"),
                (Rule::Buried, _) => write!(f, "is buried {gap} deep"),
                (Rule::Overhang, _) => write!(f, "has part of its foot {gap} in the air"),
                (Rule::WrongLevel, Detail::Text(level)) => {
                    write!(f, "stands on ground that belongs to {level}")
                }
                (Rule::StaleBase, Detail::Text(ground)) => {
                    write!(f, "stands on {ground}, which is not recorded as its base")
                }
                (Rule::Unread, Detail::Text(reason)) => write!(f, "could not be read: {reason}"),
                (Rule::RepeatedMesh, Detail::Copies(others)) => {
                    write!(
                        f,
                        "and {others} more draw the same mesh one by one, and could be merged"
                    )
                }
                (_, Detail::Copies(1)) => f.write_str("has a copy in the same place"),
                (_, Detail::Copies(copies)) => write!(f, "has {copies} copies in the same place"),
                (_, Detail::Slope { degrees, limit }) => {
                    write!(f, "stands on a slope of {degrees:.0}°; its limit is {limit:.0}°")
                }
                _ => f.write_str("has no ground to stand on"),
            }
        })
    }

    /// A sentence that names the object and says what is wrong.
    pub fn message(&self) -> impl fmt::Display {
        fmt::from_fn(|f| match self.instance {
            Some((_, index)) => {
                write!(f, "{} instance {index} {}", self.subject.name, self.problem())
            }
            None => write!(f, "{} {}", self.subject.name, self.problem()),
        })
    }

    /// Larger for a worse case of the same rule.
    pub fn gravity(&self) -> f32 {
        match self.detail {
            Detail::Copies(copies) => copies as f32,
            Detail::Slope { degrees, .. } => degrees,
            Detail::None | Detail::Text(_) => self.distance.map_or(0.0, f32::abs),
        }
    }
}

struct Length(f32);

impl fmt::Display for Length {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Whole numbers print several times faster, which shows in a report of 100,000 findings.
        match (self.0 * 1e3).round() as u64 {
            mm @ ..1000 => write!(f, "{}.{} cm", mm / 10, mm % 10),
            mm => write!(f, "{}.{:02} m", (mm + 5) / 1000, (mm + 5) / 10 % 100),
        }
    }
}

/// Something that is wrong with one object or instance.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Finding")]
struct Wire<'a> {
    rule: Rule,
    severity: Severity,
    /// The level that holds the object.
    file: &'a str,
    /// The object's name as the user sees it.
    object: &'a str,
    /// Names the object or instance for as long as its world is open.
    #[schemars(with = "String")]
    id: Text<'a>,
    /// The names from the object's root down to it.
    path: &'a str,
    /// The index within an instanced object.
    instance: Option<u32>,
    position: [f64; 3],
    /// In the level's units; positive above the ground.
    distance: Option<f32>,
    #[schemars(with = "String")]
    message: Text<'a>,
    #[serde(skip_serializing_if = "str::is_empty")]
    species: &'a str,
    /// For foliage/duplicate and merge/repeated-mesh, how many others repeat this one.
    #[serde(skip_serializing_if = "Option::is_none")]
    copies: Option<u32>,
    /// Why a fix left it as it was.
    #[serde(skip_serializing_if = "Option::is_none")]
    unfixed: Option<&'a str>,
}

struct Text<'a>(&'a dyn fmt::Display);

impl Serialize for Text<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self.0)
    }
}

impl Finding {
    /// Its target, and the other parts of its plant.
    pub fn parts(&self) -> impl Iterator<Item = Target> {
        let own = self.target();
        [own]
            .into_iter()
            .chain(self.subject.others.iter().map(move |&object| Target { object, ..own }))
    }
}

impl Serialize for Finding {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Subject { file, name, path, species, .. } = &*self.subject;
        Wire {
            rule: self.rule,
            severity: self.severity,
            file,
            object: name,
            id: Text(&self.id()),
            path,
            instance: self.instance.map(|(_, index)| index),
            position: self
                .position
                .to_array()
                .map(|coordinate| (coordinate * 1e6).round() / 1e6 + 0.0),
            distance: self.distance,
            message: Text(&self.message()),
            species,
            copies: if let Detail::Copies(copies) = self.detail { Some(copies) } else { None },
            unfixed: self.unfixed.as_deref(),
        }
        .serialize(serializer)
    }
}

impl JsonSchema for Finding {
    fn schema_name() -> Cow<'static, str> {
        Wire::schema_name()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        Wire::json_schema(generator)
    }
}

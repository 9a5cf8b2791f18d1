use glam::DVec3;
use hashbrown::HashSet;
use levelwright_geom::Bounds;
use levelwright_world::{ObjectId, Target, World};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Error, Finding, Rule, finding, finding::Id, globs::Globs};

/// Limits an operation to some findings. A finding must pass each kind of limit that is given.
#[derive(Clone, Debug, Default, PartialEq, clap::Args, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Selection {
    /// Only findings of this rule
    #[arg(long = "rule", value_name = "NAME")]
    pub rules: Vec<Rule>,
    /// Only objects with this name or path, and what is under them
    #[arg(long = "object", value_name = "GLOB")]
    pub objects: Vec<String>,
    /// Only the object or instance with this id, as a JSON report gives it
    #[arg(long = "id", value_name = "ID")]
    pub ids: Vec<String>,
    /// Only plants in the box between two corners
    #[arg(long, value_name = "X,Y,Z,X,Y,Z", allow_hyphen_values = true)]
    pub region: Option<Region>,
}

/// A box in the level's own coordinates.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Region {
    /// One corner.
    pub min: [f64; 3],
    /// The opposite corner.
    pub max: [f64; 3],
}

impl Region {
    pub(super) fn bounds(&self) -> Bounds {
        Bounds::at(DVec3::from(self.min)).union(Bounds::at(DVec3::from(self.max)))
    }
}

impl std::str::FromStr for Region {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number = |part: &str| part.trim().parse::<f64>().ok().filter(|number| !number.is_nan());
        match text.split(',').map(number).collect::<Option<Vec<_>>>().as_deref() {
            Some(&[a, b, c, d, e, f]) => Ok(Self { min: [a, b, c], max: [d, e, f] }),
            _ => Err("expected six numbers with commas between them, as in -10,-50,-10,10,50,10"),
        }
    }
}

/// A [`Selection`] resolved against one world, so that it follows objects through a fix.
pub(super) struct Filter {
    rules: Vec<Rule>,
    objects: Option<HashSet<ObjectId>>,
    ids: Option<HashSet<Target>>,
    region: Option<Bounds>,
    pub globs: Globs,
}

impl Filter {
    pub fn new(selection: &Selection, world: &World) -> Result<Self, Error> {
        let globs = Globs::new(&selection.objects)?;
        let objects = (!globs.is_empty()).then(|| {
            let all = world.placed();
            all.filter(|&id| {
                globs.find(&[&finding::label(world, id)], || finding::path(world, id)).is_some()
            })
            .collect()
        });
        let id = |text: &String| text.parse().map(|Id(target)| target);
        let ids = (!selection.ids.is_empty())
            .then(|| selection.ids.iter().map(id).collect())
            .transpose()?;
        Ok(Self {
            rules: selection.rules.clone(),
            objects,
            ids,
            region: selection.region.map(|region| region.bounds()),
            globs,
        })
    }

    pub fn is_everything(&self) -> bool {
        self.rules.is_empty()
            && self.objects.is_none()
            && self.ids.is_none()
            && self.region.is_none()
    }

    pub fn names_rule(&self, rule: Rule) -> bool {
        self.rules.contains(&rule)
    }

    pub fn admits_rule(&self, rule: Rule) -> bool {
        self.rules.is_empty() || self.names_rule(rule)
    }

    pub fn admits_place(&self, world: &World, target: Target, position: DVec3) -> bool {
        let is_named = |objects: &HashSet<ObjectId>| {
            world.lineage(target.object).any(|(id, _)| objects.contains(&id))
        };
        self.region.is_none_or(|region| region.contains(position))
            && self.ids.as_ref().is_none_or(|ids| {
                ids.contains(&target) || ids.contains(&Target::from(target.object))
            })
            && self.objects.as_ref().is_none_or(is_named)
    }

    pub fn admits(&self, world: &World, finding: &Finding) -> bool {
        self.admits_rule(finding.rule)
            && self.admits_place(world, finding.target(), finding.position)
    }
}

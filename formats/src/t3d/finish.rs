//! All that the text says of how a mesh looks and behaves, with its class's defaults filled in.

use std::collections::BTreeMap;

use super::{syntax::split_property, value};

const BODY: &str = "BodyInstance";
const PROFILE: &str = "CollisionProfileName";
const REVERSE: &str = "bReverseCulling";

/// The archetypes whose defaults are known.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Base {
    /// The component of a `StaticMeshActor`.
    Actor,
    /// A mesh component, instanced or not, that was added by itself.
    Component,
}

/// Where they differ, with the default of each. `true` marks a member of the body.
const DEFAULTS: [(bool, &str, [&str; 2]); 5] = [
    (false, "Mobility", ["Static", "Movable"]),
    (false, "bUseDefaultCollision", ["True", "False"]),
    (false, "bGenerateOverlapEvents", ["False", "True"]),
    (true, PROFILE, ["\"BlockAll\"", "\"BlockAllDynamic\""]),
    (true, "ObjectType", ["ECC_WorldStatic", "ECC_WorldDynamic"]),
];

/// What says nothing, and tools write all the same.
const NOISE: [(&str, &str); 10] = [
    ("MaxAngularVelocity", "3599.999756"),
    ("CollisionEnabled", "QueryAndPhysics"),
    ("bSimulatePhysics", "False"),
    ("bVisible", "True"),
    ("bHiddenInGame", "False"),
    ("bIsEditorOnly", "False"),
    ("CastShadow", "True"),
    (REVERSE, "False"),
    ("NumCustomDataFloats", "0"),
    ("bIncludeOverlappingActors", "False"),
];

/// A value. Two that differ only in spelling are equal.
#[derive(Clone, Debug)]
struct Property {
    name: String,
    spelt: String,
}

impl Property {
    fn meaning(&self) -> impl Iterator<Item = u8> {
        let value =
            if self.spelt.starts_with('(') { &self.spelt } else { value::path(&self.spelt) };
        value.trim_start_matches("EComponentMobility::").bytes().map(|it| it.to_ascii_lowercase())
    }

    fn is(&self, other: &str) -> bool {
        self.meaning().eq(other.trim_matches('"').bytes().map(|it| it.to_ascii_lowercase()))
    }
}

/// By name in lower case.
#[derive(Clone, Debug, Default)]
struct Properties(BTreeMap<String, Property>);

impl Properties {
    fn set(&mut self, name: &str, spelt: &str) {
        let property = Property { name: name.into(), spelt: spelt.into() };
        let is_noise = NOISE
            .iter()
            .any(|(own, it)| own.eq_ignore_ascii_case(name) && property.is(it))
            || (value::strip_prefix(name, "OverrideMaterials").is_some() && property.is("None"));
        match is_noise {
            true => self.0.remove(&name.to_ascii_lowercase()),
            false => self.0.insert(name.to_ascii_lowercase(), property),
        };
    }

    fn has(&self, name: &str, value: &str) -> bool {
        self.0.get(&name.to_ascii_lowercase()).is_some_and(|own| own.is(value))
    }

    fn lines(&self, is_wanted: impl Fn(&Property) -> bool) -> Vec<String> {
        let mut wanted = Vec::from_iter(self.0.iter().filter(|(_, own)| is_wanted(own)));
        // Elements go in the order of their indices, the tenth after the ninth.
        wanted.sort_by_key(|(key, _)| (key.split('(').next(), key.len()));
        wanted.into_iter().map(|(_, own)| format!("{}={}", own.name, own.spelt)).collect()
    }

    fn push_meaning(&self, out: &mut Vec<u8>) {
        for (name, property) in &self.0 {
            out.extend(name.bytes().chain([b'=']).chain(property.meaning()).chain([b'\n']));
        }
        out.push(b'\n');
    }
}

/// Meshes of one asset can share a batch if theirs are equal.
#[derive(Clone, Debug, Default)]
pub struct Finish {
    component: Properties,
    body: Properties,
    actor: Properties,
    /// The attributes of the actor's first line that say where it is stored.
    pub header: String,
    /// Whether its back faces are drawn in place of its front ones.
    pub is_reversed: bool,
    pub is_static: bool,
    pub simulates_physics: bool,
    pub is_hidden: bool,
    pub is_editor_only: bool,
}

impl Finish {
    /// From the lines of a component, and those of its actor. `None` if the body is malformed.
    pub fn new<'t>(
        base: Base,
        component: impl Iterator<Item = &'t str>,
        actor: impl Iterator<Item = &'t str>,
        header: &str,
    ) -> Option<Self> {
        let mut finish = Self { header: header.into(), ..Self::default() };
        for (is_body, name, values) in DEFAULTS {
            let properties = if is_body { &mut finish.body } else { &mut finish.component };
            properties.set(name, values[base as usize]);
        }
        for (name, spelt) in component.map(split_property) {
            let spelt = spelt.unwrap_or_default();
            if name.eq_ignore_ascii_case(BODY) {
                value::members(spelt, |name, spelt| {
                    finish.body.set(name, spelt);
                    Some(())
                })?;
            } else if name.eq_ignore_ascii_case(REVERSE) {
                finish.is_reversed = value::is_true(spelt);
            } else {
                finish.component.set(name, spelt);
            }
        }
        for (name, spelt) in actor.map(split_property) {
            finish.actor.set(name, spelt.unwrap_or_default());
        }
        let has = |name, value| finish.component.has(name, value);
        Some(Self {
            is_static: has("Mobility", "Static"),
            simulates_physics: finish.body.has("bSimulatePhysics", "True"),
            is_hidden: has("bVisible", "False") || has("bHiddenInGame", "True"),
            is_editor_only: has("bIsEditorOnly", "True"),
            ..finish
        })
    }

    /// Equal for finishes that may be components of one actor.
    pub fn actor_meaning(&self) -> Vec<u8> {
        let mut out = Vec::from(self.header.as_bytes());
        self.actor.push_meaning(&mut out);
        out
    }

    /// Equal for equal finishes.
    pub fn meaning(&self) -> Vec<u8> {
        let mut out = self.actor_meaning();
        self.component.push_meaning(&mut out);
        self.body.push_meaning(&mut out);
        out.push(self.is_reversed.into());
        out
    }

    /// What a component of this base must say. Instances that are mirrored within it reverse it.
    pub fn component_lines(&self, base: Base, has_mirrored_instances: bool) -> Vec<String> {
        let differs = |property: &Property| {
            !DEFAULTS.iter().any(|(_, name, values)| {
                name.eq_ignore_ascii_case(&property.name) && property.is(values[base as usize])
            })
        };
        let (mut lines, body) = (self.component.lines(differs), self.body.lines(differs));
        lines.extend(
            (self.is_reversed != has_mirrored_instances).then(|| format!("{REVERSE}=True")),
        );
        lines.extend((!body.is_empty()).then(|| format!("{BODY}=({})", body.join(","))));
        lines
    }

    pub fn actor_lines(&self) -> Vec<String> {
        self.actor.lines(|_| true)
    }
}

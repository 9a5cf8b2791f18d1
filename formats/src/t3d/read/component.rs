//! What one component's text means. It says only what differs from its archetype, so what it omits
//! is known only if that is one of the engine's.

use glam::DAffine3;
use levelwright_geom::Bounds;
use levelwright_world::MeshId;

use super::{
    Draft,
    actor::{IS_FOLIAGE, record_in},
};
use crate::t3d::{
    ACTOR, Facts, HIERARCHICAL, INSTANCED, MESH, MESH_ACTOR, MESH_ACTORS_COMPONENT, Part, Role,
    SCENE, Shape, Style,
    finish::{Base, Finish},
    key::Key,
    pose::{self, Pose},
    seats,
    syntax::{ActorText, Line, Problem, Sub, split_property},
    value,
};

pub const SUPPLIED: &str = "its Blueprint or class supplies values that the text omits";
pub const HAS_DATA: &str = "its instances have data of their own";
pub const NOT_STATIC: &str = "it is not static";
/// An instance at the identity has no line. So many of them mean a wrong index.
const MOST_LEFT_OUT: usize = 256;
/// Components whose triangles are not those of a static mesh, but may be ground.
const UNREADABLE: [&str; 4] = [
    "SplineMeshComponent",
    "ProceduralMeshComponent",
    "DynamicMeshComponent",
    "GeometryCollectionComponent",
];

/// The actor that a component belongs to.
pub struct Owner<'a, 't> {
    pub written: &'a ActorText<'t>,
    class: &'t str,
    /// See [`Finish::header`].
    header: &'a str,
    pub is_engines: bool,
}

/// The name of a class, if it is one of the engine's.
fn engine_class(path: &str) -> Option<&str> {
    let is_bare = || !path.contains('/') && !path.ends_with("_C");
    value::strip_prefix(path, "/Script/Engine.")
        .or_else(|| is_bare().then(|| value::short_name(path)))
}

/// The value of a property that has no [`Key`] of its own.
fn property<'t>(lines: &[Line<'t>], name: &str) -> Option<&'t str> {
    let is_it = |line: &&Line<'_>| {
        line.key == Key::Other && split_property(line.text).0.eq_ignore_ascii_case(name)
    };
    lines.iter().rfind(is_it).map(|line| line.value)
}

impl<'a, 't> Owner<'a, 't> {
    pub fn new(written: &'a ActorText<'t>, class: &'t str, header: &'a str) -> Self {
        Self { written, class, header, is_engines: engine_class(class).is_some() }
    }

    pub fn is(&self, class: &str) -> bool {
        engine_class(self.class).is_some_and(|own| own.eq_ignore_ascii_case(class))
    }

    /// Whether a sub-object is a scene component, though it is attached to nothing.
    pub fn has_place(&self, sub: &Sub<'_>) -> bool {
        let class = value::short_name(sub.class);
        class.ends_with(MESH)
            || [SCENE, "BrushComponent"].contains(&class)
            || sub.lines.iter().any(|line| matches!(line.key, Key::Mesh | Key::Location))
    }

    /// `None` if its defaults are not known.
    fn base(&self, sub: &Sub<'_>) -> Option<Base> {
        let method = sub.with(Key::CreationMethod).next_back().map(|line| line.value);
        let archetype = engine_class(sub.archetype).map(|_| sub.archetype);
        let is_default_of = |class: &str| {
            let own = archetype.and_then(|own| own.rsplit(['.']).next()?.strip_prefix("Default__"));
            own.is_some_and(|own| own.split(':').next() == Some(class))
        };
        if method.is_some_and(|method| method.ends_with("ConstructionScript")) {
            None
        } else if self.is(MESH_ACTOR)
            && match sub.archetype {
                "" => sub.name.eq_ignore_ascii_case(MESH_ACTORS_COMPONENT),
                _ => is_default_of(MESH_ACTOR),
            }
        {
            Some(Base::Actor)
        } else if sub.archetype.is_empty() {
            let is_added = self.is_engines || method.is_some_and(|it| it.ends_with("Instance"));
            (is_added && !sub.class.is_empty()).then_some(Base::Component)
        } else {
            is_default_of(value::short_name(sub.class)).then_some(Base::Component)
        }
    }
}

fn instances(sub: &Sub<'_>) -> Result<Vec<DAffine3>, Problem> {
    let (mut all, written) = (Vec::new(), sub.with(Key::Instance).count());
    for line in sub.with(Key::Instance) {
        let index = line.index().ok_or_else(|| line.problem("the instance has no index"))?;
        if index >= written + MOST_LEFT_OUT {
            return Err(line.problem(&format!("more than {MOST_LEFT_OUT} instances are left out")));
        }
        all.resize(all.len().max(index + 1), DAffine3::IDENTITY);
        all[index] =
            value::instance(line.value).ok_or_else(|| line.problem("the instance is malformed"))?;
    }
    Ok(all)
}

/// Its location, angles and scale, and whether the text gives all nine numbers.
pub fn placement(sub: &Sub<'_>) -> Result<([[f64; 3]; 3], bool), Problem> {
    let (mut numbers, mut given) = ([[0.0; 3], [0.0; 3], [1.0; 3]], [0; 3]);
    for line in &sub.lines {
        let (at, names) = match line.key {
            Key::Location => (0, value::AXES),
            Key::Rotation => (1, value::ANGLES),
            Key::Scale => (2, value::AXES),
            _ => continue,
        };
        given[at] = value::numbers(line.value, names, &mut numbers[at]).ok_or_else(|| {
            let ([a, b, c], name) = (names, split_property(line.text).0);
            line.problem(&format!("{name} must be ({a}=,{b}=,{c}=) with finite numbers"))
        })?;
    }
    Ok((numbers, given == [3; 3]))
}

/// Whether the value may name an object inside an actor, which a batch could not share.
fn names_inner_object(line: &Line<'_>) -> bool {
    let mut paths = line.value.split('\'').skip(1).step_by(2);
    let is_inner =
        |path: &str| !path.trim_start_matches(['"', '\\']).starts_with('/') || path.contains(':');
    let is_reference = line.key == Key::Mesh || line.text.starts_with("OverrideMaterials");
    (line.value.contains("'\"") || line.value.contains("/Script/") || is_reference)
        && paths.any(is_inner)
}

impl<'t> Draft<'t> {
    /// The part that will be the next.
    pub(super) fn component(
        &mut self,
        owner: &Owner<'_, 't>,
        sub: &Sub<'t>,
        is_root: bool,
    ) -> Result<Part, Problem> {
        let (base, (numbers, is_whole)) = (owner.base(sub), placement(sub)?);
        let class = if base == Some(Base::Actor) { MESH } else { value::short_name(sub.class) };
        let is_known = base == Some(Base::Actor) || base.and(engine_class(sub.class)).is_some();
        let mut part = Part {
            name: if is_root { "" } else { sub.name }.into(),
            span: sub.blocks.last().cloned().unwrap_or_default(),
            role: match class {
                SCENE if is_known => Role::Scene,
                MESH if is_known => Role::Mesh,
                INSTANCED | HIERARCHICAL if is_known => Role::Instanced,
                _ => Role::Other,
            },
            own: Pose::new(numbers),
            ..Part::default()
        };
        let is_brush =
            class == "BrushComponent" || (class.is_empty() && sub.name == "BrushComponent0");
        let is_foliage = class.starts_with("Foliage");
        let is_child_actor =
            is_root && owner.written.lines.iter().any(|line| line.key == Key::ParentComponent);
        let has_defaults =
            base.is_some() || is_brush || is_foliage || owner.class.contains("Foliage.");
        part.facts.set(Facts::SUPPLIED, !has_defaults);
        part.facts.set(Facts::UNPLACED, is_child_actor || !(has_defaults || is_whole));
        part.facts.set(Facts::HIERARCHICAL, class == HIERARCHICAL);
        let mobility = property(&sub.lines, "Mobility");
        part.facts.set(Facts::MOVABLE, mobility.is_some_and(|it| !it.ends_with("Static")));
        for line in &sub.lines {
            match line.key {
                Key::Absolute(at) => part.absolute[usize::from(at)] = value::is_true(line.value),
                Key::AttachSocket if value::unquoted(line.value) != "None" => {
                    part.facts |= Facts::UNPLACED
                }
                Key::Seat => seats::read(line.value, part.record.get_or_insert_default())
                    .ok_or_else(|| line.problem("the tag of a seat is malformed"))?,
                Key::Painted if line.text.contains("Vert") => part.facts |= Facts::PAINTED,
                _ => {}
            }
        }
        if is_brush {
            self.brush(owner, &mut part);
            return Ok(part);
        }

        let mesh = sub.with(Key::Mesh).next_back();
        let shape = match mesh.map(|line| value::path(line.value)) {
            _ if UNREADABLE.contains(&class) => {
                let reason = format!("the text does not hold the triangles of a {class}");
                Shape::Unknown(reason, Bounds::EVERYWHERE)
            }
            Some(path) if path.is_empty() || path.eq_ignore_ascii_case("None") => Shape::None,
            Some(_) => Shape::Asset(String::new()),
            None if !class.ends_with(MESH) => return Ok(part),
            None if is_known => Shape::None,
            None => {
                let reason =
                    format!("the class {} supplies its mesh", value::short_name(owner.class));
                Shape::Unknown(reason, Bounds::EVERYWHERE)
            }
        };
        let is_instanced = class.contains("Instanced") || sub.with(Key::Instance).next().is_some();
        let instances = is_instanced.then(|| instances(sub)).transpose()?;
        let is_mirrored = |all: &[DAffine3]| {
            !all.is_empty() && all.iter().all(|instance| instance.matrix3.determinant() < 0.0)
        };
        if instances.as_deref().is_some_and(is_mirrored) {
            let says = property(&sub.lines, "bReverseCulling").is_some_and(value::is_true);
            let is_ours =
                || owner.written.subs.iter().rev().take(1).any(|it| record_in(it).is_some());
            part.facts.set(Facts::REVERSED, says || is_ours());
        }
        let (style, is_shareable) = self.style(owner, sub, base, shape, &part)?;
        let finish = &self.styles[style.0 as usize].finish;
        if base.is_some() {
            part.facts.set(Facts::MOVABLE, !finish.is_static);
        }
        let obstacles = [
            (is_foliage, IS_FOLIAGE),
            (base.is_none() || is_child_actor, SUPPLIED),
            (part.role == Role::Other, "its class does more than draw a mesh"),
            (sub.has_objects || !is_shareable, "it has a material or other object of its own"),
            (sub.with(Key::InstanceData).next().is_some(), HAS_DATA),
            (
                instances.iter().flatten().any(|instance| !pose::is_unsheared(instance)),
                "one of its instances is sheared or flat",
            ),
            (!(owner.is(MESH_ACTOR) || owner.is(ACTOR)), OF_OTHER_CLASS),
        ];
        part.obstacle = obstacles.into_iter().find_map(|(applies, why)| applies.then_some(why));
        self.instances.extend(instances.map(|all| (self.parts.len() as u32, all)));
        Ok(Part { style: Some(style), ..part })
    }

    fn brush(&mut self, owner: &Owner<'_, 't>, part: &mut Part) {
        let (lines, bounds) = (&owner.written.lines, owner.written.brush);
        part.brush = (!bounds.is_empty()).then(|| Box::new(bounds));
        let overlaps = property(lines, "bIncludeOverlappingActors").is_some_and(value::is_true);
        part.facts.set(Facts::OVERLAPS, overlaps);
        if owner.is("Brush") && property(lines, "BrushType") == Some("Brush_Add") {
            let reason = "the engine builds a brush's triangles".into();
            part.style = Some(self.plain_style(Shape::Unknown(reason, bounds)));
            part.obstacle = Some("it is a brush");
        }
    }

    /// Also says whether it names only assets. Few components differ in their lines, so what those
    /// mean is worked out once.
    fn style(
        &mut self,
        owner: &Owner<'_, 't>,
        sub: &Sub<'t>,
        base: Option<Base>,
        shape: Shape,
        part: &Part,
    ) -> Result<(MeshId, bool), Problem> {
        let is_plain = part.role != Role::Other;
        let own =
            || sub.lines.iter().filter(|line| matches!(line.key, Key::Other | Key::ComponentTags));
        let actors =
            || owner.written.lines.iter().filter(|line| is_plain && line.key == Key::Other);
        let mesh = sub.with(Key::Mesh).next_back();
        let mut lines = sub.lines.iter().chain(&owner.written.lines);
        if let Some(line) = lines.find(|line| is_plain && line.key == Key::NoProperty) {
            return Err(line.problem("this is no property"));
        }
        let is_reversed = part.facts.contains(Facts::REVERSED);
        let key = &mut self.scratch;
        key.clear();
        key.push(if base == Some(Base::Actor) { 'a' } else { 'c' });
        key.push(if is_reversed { 'r' } else { 'n' });
        if let Shape::Unknown(reason, _) = &shape {
            key.push_str(reason);
        }
        mesh.into_iter().chain(own()).for_each(|line| key.extend(["\n", line.text]));
        actors().for_each(|line| key.extend(["\r", line.text]));
        key.push_str(owner.header);
        if let Some(&id) = self.style_ids.get(key) {
            return Ok((id, !self.private_styles.contains(&id)));
        }

        let is_malformed = |line: &&Line<'_>| {
            let is_struct = line.value.starts_with('(');
            (is_struct && !line.value.ends_with(')'))
                || (line.value.starts_with('"') && !line.value[1..].ends_with('"'))
        };
        if let Some(line) = mesh.into_iter().chain(own()).chain(actors()).find(is_malformed) {
            return Err(line.problem("a bracket or a quotation mark is not closed"));
        }
        let text = |line: &Line<'t>| line.text;
        let base = base.unwrap_or(Base::Component);
        let finish = Finish::new(base, own().map(text), actors().map(text), owner.header);
        let mut finish = finish.ok_or_else(|| {
            let body = own().find(|line| value::strip_prefix(line.text, "BodyInstance").is_some());
            let at = body.map_or(sub.body.start, |line| line.span.start);
            Problem { at, what: "BodyInstance is malformed".into() }
        })?;
        finish.is_reversed ^= is_reversed;
        let spelt = mesh.map_or("", |line| line.value);
        let shape = match shape {
            Shape::Asset(_) => Shape::Asset(value::path(spelt).into()),
            other => other,
        };
        let id = MeshId(self.styles.len() as u32);
        self.styles.push(Style { spelt: spelt.into(), finish, ..Style::of(shape) });
        self.style_ids.insert(key.clone(), id);
        let is_shareable = !mesh.into_iter().chain(own()).chain(actors()).any(names_inner_object);
        self.private_styles.extend((!is_shareable).then_some(id));
        Ok((id, is_shareable))
    }
}

/// The last of all obstacles, which does not apply to a batch of ours.
pub const OF_OTHER_CLASS: &str = "its actor's class supplies values that the text omits";

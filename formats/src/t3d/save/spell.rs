//! New actors, spelt as the editor spells its own.

use glam::{DAffine3, DVec3};

use crate::t3d::{
    ACTOR, HIERARCHICAL, INSTANCED, MESH, MESH_ACTOR, MESH_ACTORS_COMPONENT, SCENE, Style,
    finish::Base,
    key::Key,
    pose::Pose,
    record::{self, Identity, Original},
    seats,
    syntax::Line,
    text::Text,
    value,
};

const STEP: &str = "   ";
const ENGINE: &str = "/Script/Engine.";
/// The properties for a location, a rotation and a scale, with their members and their default.
pub const PLACEMENT: [(&str, [&str; 3], f64); 3] = [
    ("RelativeLocation", value::AXES, 0.0),
    ("RelativeRotation", value::ANGLES, 0.0),
    ("RelativeScale3D", value::AXES, 1.0),
];

/// One batch of an actor.
pub struct Component<'a> {
    pub name: String,
    pub record_name: String,
    pub style: &'a Style,
    pub is_hierarchical: bool,
    /// In the world, as its members are.
    pub pivot: DVec3,
    pub members: Vec<(Original<'a>, DAffine3)>,
}

/// How lines begin and end.
#[derive(Clone, Copy)]
pub struct Layout<'a> {
    indent: &'a str,
    pub newline: &'static str,
}

/// A reference to an object, in the spelling of the engine that wrote `style`.
fn reference(style: &Style, class: &str, path: &str) -> String {
    match style.spelt.as_bytes().first() {
        Some(b'"') => format!("\"{class}'{path}'\""),
        Some(b'/') => format!("{class}'\"{path}\"'"),
        _ => format!("{}'\"{path}\"'", value::short_name(class)),
    }
}

fn archetype(style: &Style, class: &str, path: &str) -> String {
    let quote = if style.spelt.starts_with('"') { "\"" } else { "" };
    format!(" Archetype={quote}{class}'{path}'{quote}")
}

/// The index after those of the tags among a component's lines.
pub fn next_tag<'t>(lines: impl Iterator<Item = &'t str>) -> usize {
    let lines =
        lines.map(|line| Line::new(line, 0..0)).filter(|line| line.key == Key::ComponentTags);
    lines.filter_map(|line| line.index()?.checked_add(1)).max().unwrap_or(0).min(u32::MAX as usize)
}

/// A rounder number, if a matrix with six decimals could not tell the two apart.
fn tidy(number: f64, step: f64, noise: f64) -> f64 {
    let round = (number / step).round() * step;
    if (round - number).abs() <= noise { round } else { number }
}

impl<'a> Layout<'a> {
    pub const ROOT: &'static str = "Root";

    /// That of the line which begins at `start`.
    pub fn at(text: &'a Text, start: usize) -> Self {
        let length = text.utf8[start..].iter().take_while(|it| matches!(it, b' ' | b'\t')).count();
        Self { indent: text.slice(start..start + length), newline: text.newline }
    }

    fn begin(&self, out: &mut String, depth: usize) {
        out.push_str(self.indent);
        out.extend(std::iter::repeat_n(STEP, depth));
    }

    pub fn line(&self, out: &mut String, depth: usize, pieces: &[&str]) {
        self.begin(out, depth);
        out.extend(pieces.iter().copied().chain([self.newline]));
    }

    pub fn instance(&self, out: &mut String, depth: usize, index: usize, matrix: &DAffine3) {
        self.begin(out, depth);
        value::push_instance(out, index, matrix);
        out.push_str(self.newline);
    }

    pub fn seats(&self, out: &mut String, depth: usize, first: usize, seats: &[String]) {
        for (index, seat) in (first..).zip(seats) {
            self.line(
                out,
                depth,
                &[&format!("ComponentTags({index})=\""), seats::MARK, seat, "\""],
            );
        }
    }

    /// Leaves out what is the default.
    fn placement(&self, out: &mut String, numbers: [[f64; 3]; 3]) {
        for ((name, members, default), numbers) in PLACEMENT.into_iter().zip(numbers) {
            if numbers.iter().any(|number| (number - default).abs() >= 5e-7) {
                self.line(out, 2, &[name, "=", &value::spelt(members, numbers)]);
            }
        }
    }

    fn open_actor(&self, out: &mut String, identity: &Identity, class: &str, style: &Style) {
        let default = class
            .rsplit_once('.')
            .map(|(package, name)| archetype(style, class, &format!("{package}.Default__{name}")));
        let parent = match &*identity.parent {
            "" => String::new(),
            name if name.contains([' ', '\t']) => format!(" ParentActor=\"{name}\""),
            name => format!(" ParentActor={name}"),
        };
        let (name, default) = (&identity.name, default.unwrap_or_default());
        let (own, shared) = (&identity.header, &style.finish.header);
        self.line(
            out,
            0,
            &["Begin Actor Class=", class, " Name=", name, &default, &parent, own, shared],
        );
    }

    fn close_actor(&self, out: &mut String, identity: &Identity, style: &Style) {
        style.finish.actor_lines().iter().for_each(|line| self.line(out, 1, &[line]));
        identity.lines.lines().for_each(|line| self.line(out, 1, &[line]));
        for (name, text) in [("ActorLabel=", &identity.label), ("FolderPath=", &identity.folder)] {
            if !text.is_empty() {
                self.line(out, 1, &[name, &value::quoted(text)]);
            }
        }
        self.line(out, 0, &["End Actor"]);
    }

    fn declare(&self, out: &mut String, class: &str, name: &str, more: &str) {
        self.line(out, 1, &["Begin Object Class=", ENGINE, class, " Name=\"", name, "\"", more]);
        self.line(out, 1, &["End Object"]);
    }

    fn define(&self, out: &mut String, name: &str, body: impl FnOnce(&mut String)) {
        self.line(out, 1, &["Begin Object Name=\"", name, "\""]);
        body(out);
        self.line(out, 1, &["End Object"]);
    }

    pub fn mesh_actor(
        &self,
        identity: &Identity,
        style: &Style,
        pose: &Pose,
        seats: &[String],
        draws: bool,
    ) -> String {
        let (mut out, name) = (String::new(), MESH_ACTORS_COMPONENT);
        self.open_actor(&mut out, identity, &[ENGINE, MESH_ACTOR].concat(), style);
        let template = format!("{ENGINE}Default__{MESH_ACTOR}:{name}");
        self.declare(&mut out, MESH, name, &archetype(style, &[ENGINE, MESH].concat(), &template));
        self.define(&mut out, name, |out| {
            draws.then(|| self.line(out, 2, &["StaticMesh=", &style.spelt]));
            let lines = style.finish.component_lines(Base::Actor, false);
            lines.iter().for_each(|line| self.line(out, 2, &[line]));
            self.seats(out, 2, next_tag(lines.iter().map(String::as_str)), seats);
            let [location, angles, scale] = pose.numbers();
            let angles = angles.map(|angle| tidy(angle, 1e-2, 1e-4));
            self.placement(out, [location, angles, scale.map(|scale| tidy(scale, 1e-3, 1.5e-6))]);
        });
        for property in [MESH, "RootComponent"] {
            self.line(&mut out, 1, &[property, "=\"", name, "\""]);
        }
        self.close_actor(&mut out, identity, style);
        out
    }

    /// Its transforms only shift, so a mirror is in the instances, and reverses their culling.
    pub fn batch_actor(
        &self,
        identity: &Identity,
        class: Option<&str>,
        pivot: DVec3,
        components: &[Component<'_>],
    ) -> String {
        let Some(style) = components.first().map(|first| first.style) else { return String::new() };
        let count: usize = components.iter().map(|component| component.members.len()).sum();
        let mut out = String::with_capacity(2048 + 400 * count);
        self.open_actor(&mut out, identity, class.unwrap_or(&[ENGINE, ACTOR].concat()), style);
        let class_of =
            |it: &Component<'_>| if it.is_hierarchical { HIERARCHICAL } else { INSTANCED };
        // The records come last, so that cooking leaves no gap in the list.
        let mut all = vec![(SCENE, Self::ROOT)];
        all.extend(components.iter().map(|it| (class_of(it), &*it.name)));
        all.extend(components.iter().map(|it| (SCENE, &*it.record_name)));
        all.iter().for_each(|(class, name)| self.declare(&mut out, class, name, ""));
        let refer = |class: &str, name: &str| reference(style, &[ENGINE, class].concat(), name);
        let (root, at) = (refer(SCENE, Self::ROOT), |at: DVec3| [at.into(), [0.0; 3], [1.0; 3]]);
        self.define(&mut out, Self::ROOT, |out| {
            self.placement(out, at(pivot));
            self.line(out, 2, &["Mobility=Static"]);
            self.line(out, 2, &["CreationMethod=Instance"]);
        });
        for (seed, component) in (1_u32..).zip(components) {
            self.define(&mut out, &component.name, |out| {
                for (index, (_, matrix)) in component.members.iter().enumerate() {
                    let translation = matrix.translation - component.pivot;
                    self.instance(out, 2, index, &DAffine3 { translation, ..*matrix });
                }
                self.line(out, 2, &["InstancingRandomSeed=", &seed_of(&identity.name, seed)]);
                self.line(out, 2, &["StaticMesh=", &component.style.spelt]);
                let is_mirrored = component.members[0].1.matrix3.determinant() < 0.0;
                let lines = component.style.finish.component_lines(Base::Component, is_mirrored);
                lines.iter().for_each(|line| self.line(out, 2, &[line]));
                self.line(out, 2, &["AttachParent=", &root]);
                self.placement(out, at(component.pivot - pivot));
                self.line(out, 2, &["CreationMethod=Instance"]);
            });
        }
        for component in components {
            self.define(&mut out, &component.record_name, |out| {
                self.record(out, component);
                self.line(out, 2, &["AttachParent=", &refer(class_of(component), &component.name)]);
                for line in ["Mobility=Static", "bIsEditorOnly=True", "CreationMethod=Instance"] {
                    self.line(out, 2, &[line]);
                }
            });
        }
        self.line(&mut out, 1, &["RootComponent=", &root]);
        for (index, (class, name)) in all.into_iter().enumerate() {
            self.line(
                &mut out,
                1,
                &[&format!("InstanceComponents({index})="), &refer(class, name)],
            );
        }
        self.close_actor(&mut out, identity, style);
        out
    }

    fn record(&self, out: &mut String, component: &Component<'_>) {
        let (mut indices, mut digits, mut scratch) = (0_u32.., itoa::Buffer::new(), String::new());
        let mut tag = |start: &str, text: &str| {
            let index = digits.format(indices.next().unwrap_or(0));
            self.line(out, 2, &["ComponentTags(", index, ")=\"", start, text, "\""]);
        };
        tag(record::MARK, record::VERSION);
        component.members.iter().for_each(|(original, _)| original.write(&mut scratch, &mut tag));
    }
}

/// Never zero, on which the engine asserts, and different for each batch, as materials may vary by it.
fn seed_of(actor: &str, component: u32) -> String {
    let mixed =
        actor.bytes().fold(component, |all, it| all.wrapping_mul(31).wrapping_add(it.into()));
    (mixed % 32_767 + 1).to_string()
}

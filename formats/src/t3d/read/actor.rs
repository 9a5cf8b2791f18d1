//! What one actor's text means.

use std::ops::Range;

use glam::DAffine3;
use levelwright_world::MeshId;
use smallvec::SmallVec;

use super::{Draft, component::Owner};
use crate::t3d::{
    ACTOR, Actor, FOLDER_ATTRIBUTE, Facts, MESH_ACTOR, MESH_ACTORS_COMPONENT, Part, Role, Shape,
    Style,
    key::Key,
    pose::Pose,
    record,
    syntax::{ActorText, Line, Problem, Sub},
    value,
};

pub const HAS_FOLIAGE: &str = "foliage is painted on it, which would be deleted with it";
pub const TOO_OLD: &str = "only Unreal Engine 3 and earlier place an actor so; 4 and 5 can be read";
pub const IS_FOLIAGE: &str = "the foliage tool owns its instances";

/// Where `inner`, a slice of `text`, is in it.
fn span_in(text: &str, inner: &str) -> Option<Range<usize>> {
    let start = inner.as_ptr().addr().checked_sub(text.as_ptr().addr())?;
    (!inner.is_empty()).then_some(start..start + inner.len())
}

/// The version and the further tags of a component that is a batch's record.
pub fn record_in<'s, 't>(
    sub: &'s Sub<'t>,
) -> Option<(&'t str, impl Iterator<Item = &'t str> + 's)> {
    let mut tags = sub.with(Key::ComponentTags).map(|line| line.value.trim_matches('"'));
    Some((value::strip_prefix(tags.next()?, record::MARK)?, tags))
}

/// The last reference of this kind, unless it is to nothing.
fn target<'a, 't: 'a>(
    mut lines: impl DoubleEndedIterator<Item = &'a Line<'t>>,
    key: Key,
) -> Option<&'t str> {
    let path = value::path(lines.rfind(|line| line.key == key)?.value);
    (!path.eq_ignore_ascii_case("None")).then_some(path)
}

impl<'t> Draft<'t> {
    pub(super) fn add_actor(&mut self, text: &'t str, written: &ActorText<'t>) {
        let mut actor =
            Actor { span: written.span.clone(), last_line: written.body.end, ..Actor::default() };
        let (mut class, mut header) = ("", String::new());
        for (name, spelt) in value::attributes(written.header) {
            let is = |other: &str| name.eq_ignore_ascii_case(other);
            if is("Class") {
                class = value::path(spelt);
            } else if is("Name") {
                actor.identity.name = spelt.trim_matches('"').into();
                actor.headline = span_in(text, spelt);
            } else if is("ParentActor") {
                actor.identity.parent = spelt.trim_matches('"').into();
            } else if is(FOLDER_ATTRIBUTE) && spelt != "\"None\"" {
                actor.identity.folder = value::unquoted(spelt).into();
                actor.identity.header.extend([" ", name, "=", spelt]);
            } else if is("SocketName") || is("GroupActor") || is("GroupFolder") {
                actor.identity.header.extend([" ", name, "=", spelt]);
            } else if is("ActorContentBundleGuid") || is("ExternalDataLayerAsset") {
                header.extend([" ", name, "=", spelt]);
            }
        }
        if *self.last_class != *class {
            self.last_class = class.into();
        }
        actor.class = self.last_class.clone();
        for line in &written.lines {
            match line.key {
                Key::Label => {
                    actor.identity.label = value::unquoted(line.value).into();
                    actor.headline = span_in(text, line.value);
                }
                Key::Folder => actor.identity.folder = value::unquoted(line.value).into(),
                Key::Personal => actor.identity.lines.extend([line.text, "\n"]),
                Key::Hidden => actor.facts.set(Facts::HIDDEN, value::is_true(line.value)),
                Key::EditorOnly => actor.facts.set(Facts::EDITOR_ONLY, value::is_true(line.value)),
                _ => {}
            }
        }
        let lines = written.subs.iter().flat_map(|sub| &sub.lines).chain(&written.lines);
        lines.for_each(|line| self.note_references(line, written));

        let (first, owner) = (self.parts.len() as u32, Owner::new(written, class, &header));
        let outcome =
            written.problem.clone().map_or_else(|| self.add_parts(&owner, &mut actor), Err);
        match outcome {
            Ok(()) => {
                self.parts[first as usize].span = actor.span.clone();
                self.actors.push(Actor { parts: first..self.parts.len() as u32, ..actor });
            }
            Err(problem) => {
                self.parts.truncate(first as usize);
                self.instances.truncate(self.instances.partition_point(|own| own.0 < first));
                self.records.truncate(self.records.partition_point(|own| own.0 < first));
                self.outside.truncate(self.outside.partition_point(|own| own.0 < first));
                self.add_damaged(actor, problem);
            }
        }
    }

    pub(super) fn add_damaged(&mut self, actor: Actor, problem: Problem) {
        let (index, first) = (self.actors.len() as u32, self.parts.len() as u32);
        let (span, facts) = (actor.span.clone(), Facts::SUPPLIED | Facts::UNPLACED);
        self.parts.push(Part { actor: index, span, facts, ..Part::default() });
        let facts = Facts::DAMAGED | Facts::CARRIES_MORE;
        self.actors.push(Actor { parts: first..first + 1, facts, ..actor });
        self.problems.push((index, problem));
    }

    fn note_references(&mut self, line: &Line<'t>, written: &ActorText<'t>) {
        const LEVEL: &str = ":PersistentLevel.";
        if !matches!(line.key, Key::Other | Key::OldPlacement | Key::ParentComponent) {
            return;
        }
        let qualified = line.value.split(LEVEL).skip(1);
        let between_ticks = line.value.split('\'').skip(1).step_by(2);
        let bare = Some(line.value).filter(|bare| !bare.starts_with(['"', '(']));
        let names = qualified.chain(between_ticks).chain(bare).filter_map(|path| {
            path.trim_start_matches(['"', '\\']).split(['.', '"', '\'', '\\', ',', ')']).next()
        });
        let own = value::attributes(written.header).find(|(it, _)| it.eq_ignore_ascii_case("Name"));
        self.references.extend(names.filter(|name| {
            !name.starts_with('/')
                && written.find(name).is_none()
                && own.is_none_or(|(_, own)| own != *name)
        }));
    }

    fn add_parts(&mut self, owner: &Owner<'_, 't>, actor: &mut Actor) -> Result<(), Problem> {
        let (written, first) = (owner.written, self.parts.len() as u32);
        if let Some(line) = written.lines.iter().find(|line| line.key == Key::OldPlacement)
            && owner.is_engines
        {
            return Err(line.problem(TOO_OLD));
        }
        let attachments: SmallVec<[_; 4]> =
            written.subs.iter().map(|sub| target(sub.lines.iter(), Key::AttachParent)).collect();
        let has_place = |sub: &Sub<'_>| !sub.is_foliage && owner.has_place(sub);
        let named = target(written.lines.iter(), Key::Root).map(value::short_name);
        let root = written.find(named.unwrap_or(MESH_ACTORS_COMPONENT)).or_else(|| {
            let mut subs = written.subs.iter().zip(&attachments);
            subs.position(|(sub, parent)| parent.is_none() && has_place(sub))
        });
        let mut part_of: SmallVec<[Option<u32>; 4]> = smallvec::smallvec![None; written.subs.len()];
        if root.is_none() {
            self.parts.push(Part { actor: self.actors.len() as u32, ..Part::default() });
        }
        let others = (0..written.subs.len()).filter(|&at| Some(at) != root);
        for at in root.into_iter().chain(others) {
            let sub = &written.subs[at];
            if Some(at) != root && record_in(sub).is_some() {
                continue;
            }
            let part = if sub.is_foliage {
                self.foliage(sub)?
            } else if Some(at) == root || attachments[at].is_some() || has_place(sub) {
                self.component(owner, sub, Some(at) == root)?
            } else {
                actor.facts |= Facts::CARRIES_MORE | Facts::HAS_OBJECTS;
                continue;
            };
            if !matches!(part.role, Role::Scene | Role::Mesh | Role::Instanced) {
                actor.facts |= Facts::CARRIES_MORE;
            }
            part_of[at] = Some(self.parts.len() as u32);
            self.parts.push(Part { actor: self.actors.len() as u32, sub: at as u32, ..part });
        }

        for (at, sub) in written.subs.iter().enumerate() {
            let (holder, name) = attachments[at].map_or(("", ""), |path| {
                let name = value::short_name(path);
                (value::short_name(path[..path.len() - name.len()].trim_end_matches('.')), name)
            });
            let is_own = holder.is_empty() || holder.eq_ignore_ascii_case(&actor.identity.name);
            let find = |name| part_of[written.find(name)?];
            let parent = attachments[at].filter(|_| is_own).and_then(|_| find(name));
            match (part_of[at], record_in(sub).zip(parent)) {
                (Some(_), _) if sub.is_foliage => {
                    let base = find(sub.name).unwrap_or(first);
                    self.parts[base as usize].obstacle = Some(HAS_FOLIAGE);
                }
                (Some(index), _) => {
                    let part = &mut self.parts[index as usize];
                    part.parent = parent.or((index != first).then_some(first));
                    part.is_relative = attachments[at].is_some();
                    if !is_own {
                        self.outside.push((index, holder, name));
                    } else if parent.is_none()
                        && (part.is_relative
                            || index != first && part.facts.contains(Facts::SUPPLIED))
                    {
                        part.facts |= Facts::UNPLACED;
                        part.is_relative = index != first;
                    }
                }
                (None, Some(((record::VERSION, tags), batch))) => {
                    self.records.push((batch, record::originals(tags)))
                }
                (None, Some((_, batch))) => {
                    self.parts[batch as usize].obstacle = Some("a later Levelwright merged it")
                }
                (None, None) => {}
            }
        }
        if written.subs.iter().any(|sub| value::short_name(sub.class) == "LandscapeComponent") {
            let style = Some(self.plain_style(Shape::Landscape(actor.identity.shown().into())));
            let (actor, span) = (self.actors.len() as u32, actor.span.clone());
            let (name, obstacle) = ("Surface".into(), Some("it is a landscape"));
            self.parts.push(Part { actor, name, span, style, obstacle, ..Part::default() });
        }
        if ![MESH_ACTOR, ACTOR].iter().any(|class| owner.is(class)) {
            actor.facts |= Facts::CARRIES_MORE;
        }
        Ok(())
    }

    /// The foliage of one type that is painted on a component. Its places are in the world.
    fn foliage(&mut self, sub: &Sub<'t>) -> Result<Part, Problem> {
        let instances = sub.lines.iter().map(|line| {
            let pose = foliage_pose(line.text);
            pose.map(|pose| pose.matrix()).ok_or_else(|| line.problem("a number is malformed"))
        });
        let instances = instances.collect::<Result<Vec<DAffine3>, _>>()?;
        self.instances.push((self.parts.len() as u32, instances));
        Ok(Part {
            name: value::short_name(sub.class).into(),
            span: sub.blocks.last().cloned().unwrap_or_default(),
            role: Role::Foliage,
            style: Some(self.plain_style(Shape::FoliageType(sub.class.into()))),
            obstacle: Some(IS_FOLIAGE),
            ..Part::default()
        })
    }

    pub(super) fn plain_style(&mut self, shape: Shape) -> MeshId {
        *self.style_ids.entry(format!("{shape:?}")).or_insert_with(|| {
            self.styles.push(Style::of(shape));
            MeshId(self.styles.len() as u32 - 1)
        })
    }
}

/// What a line of foliage calls its location, rotation and scale.
pub const FOLIAGE_FIELDS: [&str; 3] = ["Location", "Rotation", "DrawScale3D"];

pub fn foliage_pose(line: &str) -> Option<Pose> {
    let mut numbers = [[0.0; 3], [0.0; 3], [1.0; 3]];
    for (name, spelt) in value::attributes(line) {
        if let Some(at) = FOLIAGE_FIELDS.iter().position(|own| own.eq_ignore_ascii_case(name)) {
            numbers[at] = value::triple(spelt)?;
        }
    }
    Some(Pose::new(numbers))
}

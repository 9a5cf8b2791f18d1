//! From text to a world: actors one by one on all cores, and then what joins them.

mod actor;
mod batches;
mod component;
mod link;
mod objects;

use std::{ops::Range, path::Path, sync::Arc};

use bytes::Bytes;
use glam::DAffine3;
use hashbrown::{HashMap, HashSet};
use levelwright_geom::{Bounds, parallel};
use levelwright_world::{Level, Mesh, MeshId, World};

pub(super) use self::{
    actor::{FOLIAGE_FIELDS, HAS_FOLIAGE, foliage_pose, record_in},
    component::{HAS_DATA, NOT_STATIC, SUPPLIED, placement},
};
use super::{
    Actor, Document, Facts, Levels, Part, Shape, Style,
    finish::Finish,
    record::Original,
    syntax::{self, ActorText, Block, MOST_NESTING, Problem},
    text::{self, Text},
};
use crate::ReadError;

/// About this many bytes are one job.
const STRETCH: usize = 1 << 20;

/// What some consecutive actors say. Indices are into its own lists.
#[derive(Default)]
struct Draft<'t> {
    actors: Vec<Actor>,
    parts: Vec<Part>,
    styles: Vec<Style>,
    /// By what was written.
    style_ids: HashMap<String, MeshId>,
    /// Those that name an object inside an actor.
    private_styles: HashSet<MeshId>,
    scratch: String,
    last_class: Arc<str>,
    /// By part, ascending.
    instances: Vec<(u32, Vec<DAffine3>)>,
    records: Vec<(u32, Vec<Original<'static>>)>,
    /// By the part that is their batch.
    members: HashMap<u32, Vec<u32>>,
    /// Each part that is attached within another actor, with the names of that and its component.
    outside: Vec<(u32, &'t str, &'t str)>,
    /// Names that may be those of actors.
    references: Vec<&'t str>,
    /// By actor.
    problems: Vec<(u32, Problem)>,
    /// Each block that begins or ends between actors, and where.
    frames: Vec<(Block, bool, usize)>,
    too_deep: Option<usize>,
}

impl<'t> Draft<'t> {
    /// Reads the actors that begin in `range`, and what follows them.
    fn new(text: &'t str, range: Range<usize>) -> Self {
        let (mut draft, mut at) = (Self::default(), range.start);
        while let Some((line, span)) = syntax::lines(text, at).next().filter(|_| at < range.end) {
            at = span.end;
            match (syntax::begun(line), syntax::ended(line)) {
                (Some((Block::Actor, _)), _) => {
                    let actor = ActorText::parse(text, span.start);
                    if actor.too_deep.is_some() {
                        return Self { too_deep: actor.too_deep, ..Self::default() };
                    }
                    at = actor.span.end;
                    draft.add_actor(text, &actor);
                }
                (Some((block @ Block::Map, _)), _) => draft.frames.push((block, true, span.start)),
                (_, Some(block @ (Block::Map | Block::Level | Block::Actor))) => {
                    draft.frames.push((block, false, span.start))
                }
                _ => {}
            }
        }
        draft
    }

    /// Adds a later draft, whose styles have become `meshes`.
    fn append(&mut self, mut later: Self, meshes: &[MeshId]) {
        let (actors, parts) = (self.actors.len() as u32, self.parts.len() as u32);
        self.actors.extend(later.actors.into_iter().map(|actor| Actor {
            parts: actor.parts.start + parts..actor.parts.end + parts,
            ..actor
        }));
        self.parts.extend(later.parts.into_iter().map(|part| Part {
            actor: part.actor + actors,
            parent: part.parent.map(|parent| parent + parts),
            style: part.style.map(|style| meshes[style.0 as usize]),
            ..part
        }));
        self.instances.extend(later.instances.into_iter().map(|(at, own)| (at + parts, own)));
        self.records.extend(later.records.into_iter().map(|(at, own)| (at + parts, own)));
        self.outside.extend(later.outside.into_iter().map(|(at, a, b)| (at + parts, a, b)));
        self.problems.extend(later.problems.into_iter().map(|(at, own)| (at + actors, own)));
        self.references.append(&mut later.references);
        self.frames.append(&mut later.frames);
    }

    /// Makes an actor of each flaw between actors, so that it is reported as any other is.
    fn check_frames(&mut self, text: &str) {
        let (mut maps, mut flaws) = (0_usize, Vec::new());
        for &(block, is_begun, at) in &self.frames {
            match (block, is_begun) {
                (Block::Map, true) => maps += 1,
                (Block::Map, false) => maps = maps.saturating_sub(1),
                (Block::Actor, _) => flaws.push((at, "End Actor has no Begin Actor")),
                _ => {}
            }
        }
        let last_line = text.trim_end().rfind(['\r', '\n']).map_or(0, |at| at + 1);
        flaws.extend((maps > 0).then_some((last_line, "the text ends before End Map")));
        for (at, what) in flaws {
            let span = syntax::lines(text, at).next().map_or(at..at, |(_, span)| span);
            self.add_damaged(Actor { span, ..Actor::default() }, Problem { at, what: what.into() });
        }
    }
}

/// Where the text can be cut so that no actor is.
fn stretches(text: &str) -> Vec<Range<usize>> {
    let mut starts = vec![0];
    while let Some(rest) = starts.last().and_then(|last| text.as_bytes().get(last + STRETCH..)) {
        let Some(end) = memchr::memchr(b'\n', rest) else { break };
        let mut lines = syntax::lines(text, text.len() - rest.len() + end + 1);
        let Some((_, span)) = lines.find(|(line, _)| syntax::begins_actor(line)) else { break };
        starts.push(span.start);
    }
    starts.push(text.len());
    starts.windows(2).map(|pair| pair[0]..pair[1]).collect()
}

impl Levels {
    /// Reads one more level. Flaws in it become objects that are unread.
    pub fn read(&mut self, bytes: Bytes, name: &Path) -> Result<(), ReadError> {
        let (decoded, is_lossy) = text::decode(&bytes);
        let refuse = |at: usize, problem: String| ReadError::Malformed {
            path: name.into(),
            place: format!("line {}", text::line_counter(&decoded)(at)),
            problem,
            offset: Some(at),
        };
        let ranges = stretches(&decoded);
        let drafts = parallel::map(ranges.len(), |at| Draft::new(&decoded, ranges[at].clone()));
        if let Some(at) = drafts.iter().find_map(|draft| draft.too_deep) {
            return Err(refuse(at, format!("blocks are nested more than {MOST_NESTING} deep")));
        }
        let mut all = Draft::default();
        all.actors.reserve(drafts.iter().map(|draft| draft.actors.len()).sum());
        all.parts.reserve(drafts.iter().map(|draft| draft.parts.len()).sum());
        for mut draft in drafts {
            let meshes = Vec::from_iter(draft.styles.drain(..).map(|style| self.intern(style)));
            all.append(draft, &meshes);
        }
        let is_bare = !all.frames.iter().any(|&(_, is_begun, _)| is_begun);
        if all.actors.is_empty() && is_bare {
            let why = "there is no Begin Map or Begin Actor: copy actors, or export a level";
            return Err(refuse(0, why.into()));
        }
        let old = Vec::from_iter(all.problems.iter().filter(|(_, it)| it.what == actor::TOO_OLD));
        if old.len() > all.actors.len() / 4 {
            return Err(refuse(old[0].1.at, actor::TOO_OLD.into()));
        }
        let sound = all.actors.iter().rfind(|actor| !actor.facts.contains(Facts::DAMAGED));
        let closing = all.frames.iter().find(|(_, is_begun, _)| !is_begun);
        let end = sound.map(|actor| actor.span.end).or(closing.map(|&(.., at)| at));
        let end = end.unwrap_or(decoded.len());
        all.check_frames(&decoded);
        if let Some(at) = is_lossy.then(|| decoded.find(char::REPLACEMENT_CHARACTER)).flatten() {
            let what = "this is not UTF-8, nor UTF-16 with a byte order mark".into();
            all.add_damaged(Actor { span: at..at, ..Actor::default() }, Problem { at, what });
        }
        let problems = self.name_problems(&mut all, &decoded);
        if let Err(at) = link::link(&mut all, &self.styles) {
            let most = World::MAX_DEPTH;
            return Err(refuse(at, format!("it is attached more than {most} deep")));
        }

        let (scenes, first) = (vec![String::new()], self.snapshot.next_object_id().0);
        let level = Level { name: name.display().to_string(), scenes, default_scene: 0 };
        let level = self.snapshot.add_level(level);
        let new = &self.styles[self.snapshot.mesh_count()..];
        let meshes: Vec<Mesh> = self.assets.meshes(new.iter().map(|style| &style.shape));
        meshes.into_iter().for_each(|mesh| _ = self.snapshot.add_mesh(mesh));
        objects::add(&mut self.snapshot, level, &all, &self.styles)
            .map_err(|error| refuse(0, error.to_string()))?;
        let Draft { actors, parts, .. } = all;
        let text = Text::new(bytes.clone(), (decoded, is_lossy));
        self.documents.push(Document { text, first, actors, parts, end, is_bare, problems });
        Ok(())
    }

    fn name_problems(&mut self, all: &mut Draft<'_>, text: &str) -> Vec<String> {
        let mut line_of = text::line_counter(text);
        let named = all.problems.iter().map(|(actor, Problem { at, what })| {
            let (actor, line) = (&mut all.actors[*actor as usize], line_of(*at));
            if actor.identity.shown().is_empty() {
                actor.identity.label = format!("line {line}");
            }
            let reason = format!("line {line}: {what}");
            let style = Style::of(Shape::Unknown(reason.clone(), Bounds::EVERYWHERE));
            all.parts[actor.parts.start as usize].style = Some(self.intern(style));
            reason
        });
        named.collect()
    }

    fn intern(&mut self, mut style: Style) -> MeshId {
        let mut number = |meaning| {
            let next = self.meanings.len() as u32;
            *self.meanings.entry(meaning).or_insert(next)
        };
        style.finish_id = number(style.finish.meaning());
        style.actor_kind = number(style.finish.actor_meaning());
        let key = (format!("{:?}", style.shape).to_lowercase(), style.finish_id);
        *self.style_ids.entry(key).or_insert_with(|| {
            self.styles.push(style);
            MeshId(self.styles.len() as u32 - 1)
        })
    }
}

impl Style {
    fn of(shape: Shape) -> Self {
        Self { shape, spelt: String::new(), finish: Finish::default(), finish_id: 0, actor_kind: 0 }
    }
}

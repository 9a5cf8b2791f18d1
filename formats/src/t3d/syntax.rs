//! Lines and blocks. Actors do not nest, so each `Begin Actor` starts afresh whatever came before.

use std::ops::Range;

use glam::DVec3;
use hashbrown::HashMap;
use levelwright_geom::Bounds;
use smallvec::SmallVec;

use super::{key::Key, seats, value};

/// How deep blocks may nest within an actor.
pub const MOST_NESTING: usize = 32;
/// Up to this many sub-objects are searched one by one.
const FEW: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Block {
    Map,
    Level,
    Actor,
    Object,
    Brush,
    PolyList,
    Polygon,
    Foliage,
}

const BLOCKS: [(&str, Block); 8] = [
    ("Object", Block::Object),
    ("Actor", Block::Actor),
    ("Polygon", Block::Polygon),
    ("PolyList", Block::PolyList),
    ("Brush", Block::Brush),
    ("Foliage", Block::Foliage),
    ("Level", Block::Level),
    ("Map", Block::Map),
];

/// Something wrong at an offset.
#[derive(Clone, Debug)]
pub struct Problem {
    pub at: usize,
    pub what: String,
}

/// A line in a block.
#[derive(Clone)]
pub struct Line<'t> {
    pub key: Key,
    /// Without its indent and its end.
    pub text: &'t str,
    /// What follows the first `=`.
    pub value: &'t str,
    /// With its indent and its end.
    pub span: Range<usize>,
}

impl<'t> Line<'t> {
    pub fn new(text: &'t str, span: Range<usize>) -> Self {
        let (name, value) = split_property(text);
        let (key, value) = (Key::of(name, value.is_some()), value.unwrap_or(""));
        match (key == Key::ComponentTags).then(|| value.trim_matches('"').strip_prefix(seats::MARK))
        {
            Some(Some(value)) => Self { key: Key::Seat, text, value, span },
            _ => Self { key, text, value, span },
        }
    }

    /// The number in brackets after its name.
    pub fn index(&self) -> Option<usize> {
        split_property(self.text)
            .0
            .strip_suffix([')', ']'])?
            .rsplit(['(', '['])
            .next()?
            .parse()
            .ok()
    }

    pub fn problem(&self, what: &str) -> Problem {
        Problem { at: self.span.start, what: what.into() }
    }
}

pub fn split_property(text: &str) -> (&str, Option<&str>) {
    match memchr::memchr(b'=', text.as_bytes()) {
        Some(at) => (text[..at].trim_ascii_end(), Some(text[at + 1..].trim_ascii_start())),
        None => (text, None),
    }
}

/// A sub-object of an actor, its declaration and its definition joined; or a block of foliage.
#[derive(Default)]
pub struct Sub<'t> {
    pub name: &'t str,
    /// For foliage, its type.
    pub class: &'t str,
    pub archetype: &'t str,
    pub lines: Vec<Line<'t>>,
    /// Each block that speaks of it.
    pub blocks: SmallVec<[Range<usize>; 2]>,
    /// Where the lines of the last begin and end.
    pub body: Range<usize>,
    pub has_objects: bool,
    pub is_foliage: bool,
}

#[derive(Default)]
pub struct ActorText<'t> {
    pub span: Range<usize>,
    /// What follows `Begin Actor`.
    pub header: &'t str,
    /// Where its own lines begin and end.
    pub body: Range<usize>,
    pub lines: Vec<Line<'t>>,
    pub subs: Vec<Sub<'t>>,
    /// Round the vertices of its brush.
    pub brush: Bounds,
    /// The first.
    pub problem: Option<Problem>,
    /// Where it passes [`MOST_NESTING`].
    pub too_deep: Option<usize>,
    by_name: HashMap<String, usize>,
}

/// Each line from `start` on, trimmed, with its span.
pub fn lines(text: &str, mut start: usize) -> impl Iterator<Item = (&str, Range<usize>)> {
    std::iter::from_fn(move || {
        let rest = text.get(start..).filter(|rest| !rest.is_empty())?;
        let length = memchr::memchr2(b'\n', b'\r', rest.as_bytes()).unwrap_or(rest.len());
        let end = length + if rest[length..].starts_with("\r\n") { 2 } else { 1 };
        let span = start..start + end.min(rest.len());
        start = span.end;
        let line = rest[..length].trim_ascii();
        // Text that was copied from a web page is indented with other spaces.
        let is_odd =
            |letter: char| letter.is_whitespace() || letter == '\u{feff}' || letter == '\0';
        Some((line.trim_matches(is_odd), span))
    })
}

fn after_word<'t>(text: &'t str, word: &str) -> Option<&'t str> {
    let rest = value::strip_prefix(text, word)?;
    (rest.is_empty() || rest.starts_with([' ', '\t'])).then(|| rest.trim_ascii_start())
}

fn block_after<'t>(line: &'t str, word: &str) -> Option<(Block, &'t str)> {
    let rest = after_word(line, word)?;
    BLOCKS.iter().find_map(|&(name, block)| Some((block, after_word(rest, name)?)))
}

/// The block that the line begins, with its attributes.
pub fn begun(line: &str) -> Option<(Block, &str)> {
    block_after(line, "Begin").filter(|(_, rest)| !rest.starts_with('='))
}

pub fn ended(line: &str) -> Option<Block> {
    block_after(line, "End").filter(|(_, rest)| !rest.contains('=')).map(|(block, _)| block)
}

pub fn begins_actor(line: &str) -> bool {
    matches!(begun(line), Some((Block::Actor, _)))
}

impl<'t> ActorText<'t> {
    /// Reads the actor whose first line is at `start`, as far as it goes.
    pub fn parse(text: &'t str, start: usize) -> Self {
        let (mut actor, mut lines) = (Self::default(), lines(text, start));
        let Some((first, span)) = lines.next() else { return actor };
        actor.header = begun(first).map_or("", |(_, header)| header);
        (actor.body, actor.span) = (span.end..span.end, span);
        // Each with the sub-object that it speaks of.
        let mut open = SmallVec::<[(Block, Option<usize>); 4]>::new();
        for (line, span) in lines {
            let (begun, ended) = (begun(line), ended(line));
            let block = begun.map(|(block, _)| block).or(ended);
            if ended != Some(Block::Actor)
                && matches!(block, Some(Block::Actor | Block::Level | Block::Map))
            {
                break;
            }
            (actor.span.end, actor.body.end) = (span.end, span.start);
            if let Some((block, header)) = begun {
                if open.len() == MOST_NESTING {
                    actor.too_deep = Some(span.start);
                    return actor;
                }
                if let Some(&(_, Some(owner))) = open.last() {
                    actor.subs[owner].has_objects = true;
                }
                let is_sub = open.is_empty() && matches!(block, Block::Object | Block::Foliage);
                open.push((block, is_sub.then(|| actor.open_sub(block, header, &span))));
            } else if let Some(block) = ended {
                match open.last() {
                    None if block == Block::Actor => return actor,
                    Some(&(last, sub)) if last == block => {
                        open.pop();
                        sub.inspect(|&sub| actor.subs[sub].close(&span));
                    }
                    Some((last, _)) => actor.note(span.start, format!("End {last:?} is missing")),
                    None => actor.note(span.start, format!("End {block:?} ends nothing")),
                }
                if block == Block::Actor {
                    return actor;
                }
            } else if !(line.is_empty() || line.starts_with(';') || line.starts_with("//")) {
                match open.last() {
                    None => actor.lines.push(Line::new(line, span)),
                    Some(&(_, Some(sub))) => actor.subs[sub].lines.push(Line::new(line, span)),
                    Some((Block::Polygon, _)) => actor.add_vertex(line, span.start),
                    Some(_) => {}
                }
            }
        }
        actor.note(start, "the actor has no End Actor".into());
        actor
    }

    fn note(&mut self, at: usize, what: String) {
        self.problem.get_or_insert(Problem { at, what });
    }

    fn add_vertex(&mut self, line: &str, at: usize) {
        match after_word(line, "Vertex").map(value::triple) {
            Some(Some(vertex)) => self.brush = self.brush.union(Bounds::at(DVec3::from(vertex))),
            Some(None) => self.note(at, "a vertex needs three numbers".into()),
            None => {}
        }
    }

    /// The index of the sub-object with this name.
    pub fn find(&self, name: &str) -> Option<usize> {
        let is_named = |sub: &Sub<'_>| !sub.is_foliage && sub.name.eq_ignore_ascii_case(name);
        let early = self.subs.iter().take(FEW).position(is_named);
        early.or_else(|| {
            self.subs.get(FEW)?;
            self.by_name.get(&name.to_ascii_lowercase()).copied()
        })
    }

    fn open_sub(&mut self, block: Block, header: &'t str, span: &Range<usize>) -> usize {
        let mut new = Sub { is_foliage: block == Block::Foliage, ..Sub::default() };
        for (name, value) in value::attributes(header) {
            let is = |other: &str| name.eq_ignore_ascii_case(other);
            if is("Name") || is("Component") {
                new.name = value.trim_matches('"');
            } else if is("Class") || is("FoliageType") {
                new.class = value::path(value);
            } else if is("Archetype") {
                new.archetype = value::path(value);
            }
        }
        let index = self.find(new.name).filter(|_| !new.is_foliage).unwrap_or_else(|| {
            if self.subs.len() >= FEW && !new.is_foliage {
                self.by_name.insert(new.name.to_ascii_lowercase(), self.subs.len());
            }
            self.subs.push(new);
            self.subs.len() - 1
        });
        self.subs[index].blocks.push(span.clone());
        self.subs[index].body = span.end..span.end;
        index
    }
}

impl<'t> Sub<'t> {
    fn close(&mut self, span: &Range<usize>) {
        self.body.end = span.start;
        self.blocks.last_mut().into_iter().for_each(|block| block.end = span.end);
    }

    pub fn with(&self, key: Key) -> impl DoubleEndedIterator<Item = &Line<'t>> {
        self.lines.iter().filter(move |line| line.key == key)
    }
}

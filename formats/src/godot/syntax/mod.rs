//! Godot's text resources: sections in brackets, each followed by `key = value` lines.
//!
//! Parsing only finds where things are. A value is looked into when it is asked for.

pub mod edit;
mod scan;
pub mod spell;
mod value;

use std::{borrow::Cow, ops::Range};

use self::scan::{Problem, Scanner};
pub use self::value::{Reference, Value, references};
use crate::json::Span;

/// Past this many errors the rest of a file is not looked at.
const MOST_FLAWS: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tag {
    /// `gd_scene` or `gd_resource`.
    Header,
    External,
    Internal,
    /// What a .tres file is about.
    Resource,
    Node,
    Connection,
    Editable,
    /// As in an .import file.
    Other,
}

impl Tag {
    fn of(word: &str) -> Self {
        match word {
            "node" => Self::Node,
            "ext_resource" => Self::External,
            "sub_resource" => Self::Internal,
            "connection" => Self::Connection,
            "editable" => Self::Editable,
            "resource" => Self::Resource,
            "gd_scene" | "gd_resource" => Self::Header,
            _ => Self::Other,
        }
    }
}

/// Each begins where the one before ends, so that taking one out leaves no gap.
#[derive(Clone, Copy)]
pub struct Section {
    pub tag: Tag,
    /// Where the line breaks and comments before it begin.
    pub lead: u32,
    /// At its opening bracket.
    pub start: u32,
    /// Just after its closing bracket.
    head_end: u32,
    /// Before the break of its last line.
    pub end: u32,
    /// Its first attribute, its first property, and one past its last.
    fields: [u32; 3],
}

#[derive(Clone, Copy)]
struct Field {
    key: Span,
    value: Span,
}

/// Something that Godot would refuse.
#[derive(Clone, Debug)]
pub struct Flaw {
    pub offset: usize,
    pub problem: String,
}

/// Where the parts of a text are. The text must be under 4 GiB.
#[derive(Clone, Default)]
pub struct Outline {
    pub sections: Vec<Section>,
    fields: Vec<Field>,
    pub flaws: Vec<Flaw>,
}

impl Outline {
    pub fn of(text: &str) -> Self {
        let mut outline = Self::default();
        outline.extend(text, 0);
        outline
    }

    /// Adds the sections from `from` to the end. After an error it goes on at the next section.
    pub fn extend(&mut self, text: &str, from: usize) {
        let mut scanner = Scanner::new(text, from);
        scanner.eat("\u{feff}");
        let (first, mut lead) = (self.sections.len(), from as u32);
        while self.flaws.len() < MOST_FLAWS && scanner.skip_space() {
            let (start, count) = (scanner.at, self.fields.len());
            let outcome = if scanner.peek() == Some(b'[') {
                self.head(&mut scanner, lead)
            } else if self.sections.len() > first {
                self.property(&mut scanner)
            } else {
                Err("a section in brackets must come first")
            };
            if let Err(problem) = outcome {
                self.flaws.push(Flaw { offset: start, problem: problem.into() });
                self.fields.truncate(count);
                scanner.recover(start);
            }
            lead = self.sections[first..].last().map_or(lead, |last| last.end);
        }
    }

    fn head(&mut self, scanner: &mut Scanner<'_>, lead: u32) -> Result<(), Problem> {
        let (start, first) = (scanner.at as u32, self.fields.len() as u32);
        scanner.eat("[");
        let tag = Tag::of(scanner.word());
        while scanner.skip_space() && scanner.peek() != Some(b']') {
            let key = scanner.word();
            scanner.skip_blanks();
            if key.is_empty() || !scanner.eat("=") {
                return Err("the section's heading is not a list of key=value that ends in ]");
            }
            let value = scanner.value()?;
            self.push(key, value, scanner.text);
        }
        if !scanner.eat("]") {
            return Err("the text ends within the section's heading");
        }
        let (head_end, last) = (scanner.at as u32, self.fields.len() as u32);
        let end = scanner.end_line()? as u32;
        self.sections.push(Section {
            tag,
            lead,
            start,
            head_end,
            end,
            fields: [first, last, last],
        });
        Ok(())
    }

    fn property(&mut self, scanner: &mut Scanner<'_>) -> Result<(), Problem> {
        let (key, value) = (scanner.key()?, scanner.value()?);
        let end = scanner.end_line()? as u32;
        self.push(key, value, scanner.text);
        if let Some(section) = self.sections.last_mut() {
            (section.end, section.fields[2]) = (end, self.fields.len() as u32);
        }
        Ok(())
    }

    #[inline]
    fn push(&mut self, key: &str, value: &str, text: &str) {
        self.fields.push(Field { key: Span::of(key, text), value: Span::of(value, text) });
    }

    #[inline]
    pub fn entry<'a>(&'a self, text: &'a str, section: &'a Section) -> Entry<'a> {
        Entry { text, section, fields: &self.fields }
    }
}

/// A section with its text.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    text: &'a str,
    pub section: &'a Section,
    fields: &'a [Field],
}

impl<'a> Entry<'a> {
    #[inline]
    fn pairs(
        self,
        range: Range<u32>,
    ) -> impl DoubleEndedIterator<Item = (&'a str, Value<'a>)> + ExactSizeIterator {
        let fields = self.fields[range.start as usize..range.end as usize].iter();
        fields.map(move |it| (it.key.within(self.text), Value(it.value.within(self.text))))
    }

    /// What its heading says.
    #[inline]
    pub fn attributes(self) -> impl Iterator<Item = (&'a str, Value<'a>)> {
        self.pairs(self.section.fields[0]..self.section.fields[1])
    }

    /// A key that has quotes keeps them.
    #[inline]
    pub fn properties(
        self,
    ) -> impl DoubleEndedIterator<Item = (&'a str, Value<'a>)> + ExactSizeIterator {
        self.pairs(self.section.fields[1]..self.section.fields[2])
    }

    #[inline]
    pub fn attribute(self, key: &str) -> Option<Value<'a>> {
        self.attributes().find(|(own, _)| *own == key).map(|(_, value)| value)
    }

    /// An attribute that is a string, or in an old file a number.
    pub fn label(self, key: &str) -> Option<Cow<'a, str>> {
        self.attribute(key).map(|value| value.string().unwrap_or(value.0.into()))
    }

    /// Of two with one key, the later.
    #[inline]
    pub fn get(self, key: &str) -> Option<Value<'a>> {
        self.properties().rfind(|(own, _)| *own == key).map(|(_, value)| value)
    }

    /// With the line breaks and comments before it.
    pub fn block(self) -> &'a str {
        &self.text[self.section.lead as usize..self.section.end as usize]
    }

    /// All that follows its heading.
    pub fn body(self) -> &'a str {
        &self.text[self.section.head_end as usize..self.section.end as usize]
    }

    /// The path of a node from the root, which is `.`.
    pub fn node_path(self) -> String {
        let name = || self.label("name").unwrap_or_default();
        self.label("parent").map_or(".".into(), |parent| child_path(&parent, &name()))
    }
}

pub fn child_path(parent: &str, name: &str) -> String {
    if parent == "." { name.into() } else { [parent, "/", name].concat() }
}

/// Reads properties, with Godot's default for one that is left out.
pub trait Settings<'a> {
    fn setting(&self, key: &str) -> Option<Value<'a>>;

    fn number(&self, key: &str, default: f32) -> f32 {
        self.setting(key).and_then(Value::number).map_or(default, |number| number as f32)
    }

    fn count(&self, key: &str, default: u32) -> u32 {
        self.setting(key).and_then(Value::number).map_or(default, |number| number as u32)
    }

    fn flag(&self, key: &str, default: bool) -> bool {
        self.setting(key).and_then(Value::flag).unwrap_or(default)
    }

    fn vector<const N: usize>(&self, key: &str, default: [f32; N]) -> [f32; N] {
        self.setting(key).and_then(Value::array).unwrap_or(default)
    }

    fn string(&self, key: &str) -> Cow<'a, str> {
        self.setting(key).and_then(Value::string).unwrap_or_default()
    }
}

impl<'a> Settings<'a> for Entry<'a> {
    fn setting(&self, key: &str) -> Option<Value<'a>> {
        self.get(key)
    }
}

/// A dictionary that has been looked into.
#[derive(Default)]
pub struct Dictionary<'a>(pub Vec<(Cow<'a, str>, Value<'a>)>);

impl<'a> Settings<'a> for Dictionary<'a> {
    fn setting(&self, key: &str) -> Option<Value<'a>> {
        self.0.iter().rfind(|(own, _)| own == key).map(|(_, value)| *value)
    }
}

/// Counting from 1.
pub fn line_of(text: &[u8], offset: usize) -> usize {
    memchr::memchr_iter(b'\n', &text[..offset.min(text.len())]).count() + 1
}

/// The line break that a text uses.
pub fn line_break(text: &str) -> &'static str {
    match text.split_once('\n') {
        Some((first, _)) if first.ends_with('\r') => "\r\n",
        _ => "\n",
    }
}

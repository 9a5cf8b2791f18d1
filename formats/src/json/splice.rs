//! Turns an edited value into changes to the text that it was parsed from.

use std::{borrow::Cow, ops::Range};

use super::{Container, Json, offset_in};

/// A new array or object of this length is moved into a splice of its own, not copied.
const LONG: usize = 512;

/// Replaces a range of bytes.
#[derive(Debug, PartialEq)]
pub struct Splice {
    pub range: Range<usize>,
    pub text: String,
}

/// The parts, in order, of `source` after ascending `splices`.
pub fn apply<'a>(source: &'a [u8], splices: &'a [Splice]) -> Vec<&'a [u8]> {
    let (mut parts, mut end) = (Vec::with_capacity(2 * splices.len() + 1), 0);
    for splice in splices {
        parts.extend([&source[end..splice.range.start], splice.text.as_bytes()]);
        end = splice.range.end;
    }
    parts.push(&source[end..]);
    parts
}

impl Json<'_> {
    /// The ascending changes that turn `source`, from which this value was parsed, into this value.
    pub fn splices(self, source: &[u8]) -> Vec<Splice> {
        let Self::Open(root) = self else { return Vec::new() };
        let first_line = root.layout.and_then(|layout| last_line(layout.opening));
        let colon = root.entries.iter().map(|entry| entry.colon).find(|colon| !colon.is_empty());
        let colon = colon.unwrap_or(":");
        let mut writer = Writer {
            source,
            end: source.len() - source.trim_ascii_start().len(),
            pending: String::new(),
            splices: Vec::new(),
            indent: first_line.unwrap_or_default().trim_start_matches(['\r', '\n']),
            colon,
            comma: if colon.ends_with(' ') { ", " } else { "," },
        };
        writer.container(*root, first_line.map(|line| line.trim_end_matches([' ', '\t'])));
        writer.keep(source.len()..source.len());
        writer.splices
    }

    /// The same value as text, which takes far less room. What is new in it has no space.
    pub fn closed(self) -> Self {
        let Self::Open(root) = self else { return self };
        let (pending, splices) = Default::default();
        let mut writer =
            Writer { source: &[], end: 0, pending, splices, indent: "", colon: ":", comma: "," };
        writer.container(*root, None);
        Self::Text(writer.pending.into())
    }
}

/// The last line break in `space`, with the indentation after it.
fn last_line(space: &str) -> Option<&str> {
    let at = space.rfind('\n')?;
    let line = &space[at - usize::from(space[..at].ends_with('\r'))..];
    Some(line.split(',').next().unwrap_or(line))
}

struct Writer<'a> {
    source: &'a [u8],
    /// How much of the source has been kept or replaced.
    end: usize,
    /// New text that goes at `end`.
    pending: String,
    splices: Vec<Splice>,
    /// The document's own style.
    indent: &'a str,
    colon: &'a str,
    comma: &'a str,
}

impl Writer<'_> {
    fn write(&mut self, text: &str) {
        match offset_in(self.source, text) {
            Some(start) if start >= self.end && !text.is_empty() => {
                self.keep(start..start + text.len());
            }
            _ => self.pending.push_str(text),
        }
    }

    fn insert(&mut self, text: String) {
        let texts = [std::mem::take(&mut self.pending), text];
        self.splices.extend(texts.map(|text| Splice { range: self.end..self.end, text }));
    }

    fn keep(&mut self, range: Range<usize>) {
        if self.source[self.end..range.start] != *self.pending.as_bytes() {
            let text = std::mem::take(&mut self.pending);
            self.splices.push(Splice { range: self.end..range.start, text });
        }
        self.pending.clear();
        self.end = range.end;
    }

    /// `line` is the break and indentation before the container's own entry, if it starts a line.
    fn container(&mut self, container: Container<'_>, line: Option<&str>) {
        let Container { is_object, entries, layout } = container;
        let (open, close) = if is_object { ("{", "}") } else { ("[", "]") };
        let layout = layout.filter(|layout| layout.was_empty == entries.is_empty());
        let line = line.filter(|_| !entries.is_empty());
        let new_line = line.filter(|_| layout.is_none()).map(|line| [line, self.indent].concat());
        let first_line = layout.map_or(new_line.as_deref(), |layout| last_line(layout.opening));
        match layout {
            Some(layout) => self.write(layout.opening),
            None => self.pending.extend([open, first_line.unwrap_or_default()]),
        }
        // A new entry imitates the one before it.
        let (mut separator, mut colon) = ("", self.colon);
        for (index, entry) in entries.into_iter().enumerate() {
            if index > 0 && !entry.separator.is_empty() {
                separator = entry.separator;
                self.write(separator);
            } else if index > 0 {
                self.pending.extend(match (separator, first_line) {
                    ("", Some(line)) => [",", line],
                    ("", None) => [self.comma, ""],
                    _ => [separator, ""],
                });
            }
            self.write(&entry.key);
            if !entry.colon.is_empty() {
                colon = entry.colon;
                self.write(colon);
            } else if is_object {
                self.pending.push_str(colon);
            }
            match entry.value {
                Json::Text(Cow::Owned(text))
                    if text.len() >= LONG
                        && text.starts_with(['[', '{'])
                        && !self.source.is_empty() =>
                {
                    self.insert(text)
                }
                Json::Text(text) => self.write(&text),
                Json::Open(inner) if separator.is_empty() => self.container(*inner, first_line),
                Json::Open(inner) => self.container(*inner, last_line(separator)),
            }
        }
        match layout {
            Some(layout) => self.write(layout.closing),
            None => self.pending.extend([line.unwrap_or_default(), close]),
        }
    }
}

//! Changes to the text of one section that leave the rest of its bytes alone.

use std::ops::Range;

use super::{Entry, Outline, Reference, Value, references};
use crate::json::span_in;

/// One section, with what leads up to it.
pub struct Editor {
    text: String,
    outline: Outline,
    line: &'static str,
}

impl Editor {
    /// `None` unless `block` begins with a section.
    pub fn new(block: impl Into<String>, line: &'static str) -> Option<Self> {
        let text = block.into();
        let outline = Outline::of(&text);
        (!outline.sections.is_empty()).then_some(Self { text, outline, line })
    }

    pub fn entry(&self) -> Entry<'_> {
        self.outline.entry(&self.text, &self.outline.sections[0])
    }

    pub fn finish(self) -> String {
        self.text
    }

    fn place(&self, part: &str) -> Range<usize> {
        span_in(self.text.as_bytes(), part).unwrap_or_default()
    }

    fn splice(&mut self, range: Range<usize>, new: &str) {
        self.text.replace_range(range, new);
        let outline = Outline::of(&self.text);
        // Only sound values are ever put in.
        debug_assert!(outline.flaws.is_empty(), "{}", self.text);
        self.outline = outline;
    }

    /// Where the line break after the heading, or after the property before this one, is.
    fn line_before(&self, index: usize) -> usize {
        let entry = self.entry();
        let before = index.checked_sub(1).and_then(|index| entry.properties().nth(index));
        let from = match before {
            Some((_, value)) => self.place(value.0).end,
            None if index == 0 => entry.section.head_end as usize,
            None => return entry.section.end as usize,
        };
        self.text[from..].find(['\r', '\n']).map_or(self.text.len(), |at| from + at)
    }

    pub fn position(&self, key: &str) -> Option<usize> {
        self.entry().properties().rposition(|(own, _)| own == key)
    }

    /// Puts `key = value` before the property with this index, or last.
    pub fn insert(&mut self, index: usize, property: &str) {
        let at = self.line_before(index);
        self.splice(at..at, &[self.line, property].concat());
    }

    /// A new property goes before the one at `index`.
    pub fn set_at(&mut self, index: usize, key: &str, value: &str) {
        match self.entry().get(key) {
            Some(old) => self.splice(self.place(old.0), value),
            None => self.insert(index, &[key, " = ", value].concat()),
        }
    }

    pub fn set(&mut self, key: &str, value: &str) {
        self.set_at(usize::MAX, key, value);
    }

    /// Takes out the properties that `goes` names, and gives each with the index that it had.
    pub fn remove(&mut self, goes: impl Fn(&str, Value<'_>) -> bool) -> Vec<(usize, String)> {
        let properties = self.entry().properties().enumerate();
        let going = properties.filter(|(_, (key, value))| goes(key, *value));
        let going = Vec::from_iter(going.map(|(index, _)| index));
        let taken = going.into_iter().rev().map(|index| {
            let lines = self.line_before(index)..self.line_before(index + 1);
            let property = self.text[lines.clone()].trim_ascii_start().to_owned();
            self.splice(lines, "");
            (index, property)
        });
        let mut taken = Vec::from_iter(taken);
        taken.reverse();
        taken
    }

    /// Changes or takes out an attribute of the heading, if it is there.
    pub fn set_attribute(&mut self, key: &str, value: Option<&str>) {
        let Some((key, old)) = self.entry().attributes().find(|(own, _)| *own == key) else {
            return;
        };
        let (before, old) = (&self.text[..self.place(key).start], self.place(old.0));
        match value {
            Some(value) => self.splice(old, value),
            None => self.splice(before.trim_ascii_end().len()..old.end, ""),
        }
    }
}

/// `text` with each reference for which `swap` gives a text replaced by that.
pub fn with_references<'a, E>(
    text: &'a str,
    mut swap: impl FnMut(Reference<'a>) -> Result<Option<String>, E>,
) -> Result<String, E> {
    let (mut new, mut from) = (String::with_capacity(text.len()), 0);
    for (place, reference) in references(text) {
        if let Some(other) = swap(reference)? {
            new.extend([&text[from..place.start], &other]);
            from = place.end;
        }
    }
    Ok(new + &text[from..])
}

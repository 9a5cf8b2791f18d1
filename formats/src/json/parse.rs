//! Splits one container into its entries and the text between them.

use std::{fmt, ops::Range};

use serde::{Deserializer, de};
use serde_json::value::RawValue;

use super::{Container, Entry, Json, Layout, offset_in, span_in};

/// `None` if `text` is neither an array nor an object.
pub fn container(text: &str) -> Option<Container<'_>> {
    if !text.starts_with(['{', '[']) {
        return None;
    }
    assemble(text, serde_json::Deserializer::from_str(text).deserialize_any(Pairs).ok()?)
}

impl<'a> Json<'a> {
    /// The object `text`, whose keys and values are known to be these slices of it.
    pub fn with_members(text: &'a str, members: Vec<(&'a str, &'a str)>) -> Self {
        assemble(text, members).map_or(Self::parsed(text), |object| Self::Open(Box::new(object)))
    }

    /// The array `text`, whose `count` elements lie at `span` of `whole`, with other elements. One
    /// that comes with the index that it had keeps the space before it.
    pub fn rearranged(
        (text, whole): (&'a str, &'a str),
        count: usize,
        span: impl Fn(usize) -> Range<usize>,
        elements: impl Iterator<Item = (Option<usize>, Self)>,
    ) -> Self {
        let entries = elements.map(|(old, value)| {
            let gap = old.filter(|&old| old > 0).map(|old| span(old - 1).end..span(old).start);
            Entry { separator: gap.map_or("", |gap| &whole[gap]), ..Entry::new("".into(), value) }
        });
        let layout =
            span_in(whole.as_bytes(), text).zip(count.checked_sub(1)).map(|(all, last)| Layout {
                opening: &whole[all.start..span(0).start],
                closing: &whole[span(last).end..all.end],
                was_empty: false,
            });
        Self::Open(Box::new(Container { is_object: false, entries: entries.collect(), layout }))
    }
}

fn assemble<'a>(text: &'a str, pairs: Vec<(&'a str, &'a str)>) -> Option<Container<'a>> {
    let is_object = text.starts_with('{');
    let mut end = 0;
    let mut text_before = |part: &str| {
        let start = offset_in(text.as_bytes(), part)?;
        text.get(std::mem::replace(&mut end, start + part.len())..start)
    };
    let mut entries = Vec::with_capacity(pairs.len());
    for (key, value) in pairs {
        let separator = text_before(key)?;
        let colon = text_before(value)?;
        entries.push(Entry { separator, key: key.into(), colon, value: Json::parsed(value) });
    }
    let opening = entries.first_mut().map_or("", |first| std::mem::take(&mut first.separator));
    let layout = Layout { opening, closing: &text[end..], was_empty: entries.is_empty() };
    Some(Container { is_object, entries, layout: Some(layout) })
}

/// Gives keys and values as slices of the source. An element's key is the empty slice before it.
struct Pairs;

impl<'a> de::Visitor<'a> for Pairs {
    type Value = Vec<(&'a str, &'a str)>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an array or an object")
    }

    fn visit_seq<A: de::SeqAccess<'a>>(self, mut array: A) -> Result<Self::Value, A::Error> {
        let mut pairs = Vec::new();
        while let Some(value) = array.next_element::<&RawValue>()? {
            pairs.push(value.get().split_at(0));
        }
        Ok(pairs)
    }

    fn visit_map<A: de::MapAccess<'a>>(self, mut object: A) -> Result<Self::Value, A::Error> {
        let mut pairs = Vec::new();
        while let Some((key, value)) = object.next_entry::<&RawValue, &RawValue>()? {
            pairs.push((key.get(), value.get()));
        }
        Ok(pairs)
    }
}

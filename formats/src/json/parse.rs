//! Splits one container into its entries and the text between them.

use std::fmt;

use serde::{Deserializer, de};
use serde_json::value::RawValue;

use super::{Container, Entry, Json, Layout, offset_in};

/// `None` if `text` is neither an array nor an object.
pub fn container(text: &str) -> Option<Container<'_>> {
    let is_object = text.starts_with('{');
    if !is_object && !text.starts_with('[') {
        return None;
    }
    let pairs = serde_json::Deserializer::from_str(text).deserialize_any(Pairs).ok()?;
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

//! JSON that is parsed only where it is looked at, and keeps its bytes wherever it is not changed.

mod cursor;
mod edit;
mod narrow;
pub mod number;
mod parse;
pub mod splice;

use std::{borrow::Cow, ops::Range};

use serde_json::{Value, value::RawValue};

pub use self::cursor::Cursor;

/// Whole-tree operations treat anything deeper as opaque text, which bounds their stack and time.
const DEEPEST: usize = 48;

/// A JSON value. Looking inside takes `&mut self`, because it parses one more level.
#[derive(Clone, Debug)]
pub enum Json<'a> {
    /// Valid JSON that has not been looked into. Owned text cannot be.
    Text(Cow<'a, str>),
    Open(Box<Container<'a>>),
}

/// An array or an object.
#[derive(Clone, Debug)]
pub struct Container<'a> {
    is_object: bool,
    entries: Vec<Entry<'a>>,
    /// Absent if the container is new, and takes the style of its surroundings.
    layout: Option<Layout<'a>>,
}

/// The source text round a container's entries, brackets included.
#[derive(Clone, Copy, Debug)]
struct Layout<'a> {
    opening: &'a str,
    closing: &'a str,
    was_empty: bool,
}

/// An element of an array, or a member of an object.
#[derive(Clone, Debug)]
pub struct Entry<'a> {
    /// The comma and space before it in the source; empty if it was first, or is new.
    separator: &'a str,
    /// With its quotes; empty in an array.
    key: Cow<'a, str>,
    /// The colon and space after the key in the source; empty if it is new.
    colon: &'a str,
    pub value: Json<'a>,
}

impl<'a> Entry<'a> {
    fn new(key: Cow<'a, str>, value: Json<'a>) -> Self {
        Self { separator: "", key, colon: "", value }
    }

    pub fn key(&self) -> Cow<'_, str> {
        unquote(&self.key).unwrap_or_default()
    }

    #[inline]
    fn has_key(&self, key: &str) -> bool {
        // An escape is longer than what it stands for.
        (self.key.len() >= key.len() + 2 || key.is_empty()) && self.key() == key
    }

    pub fn rename(&mut self, key: &str) {
        self.key = quote(key);
    }
}

/// The content of a JSON string. One that is not Unicode keeps its escapes.
#[inline]
pub fn unquote(text: &str) -> Option<Cow<'_, str>> {
    let inner = text.strip_prefix('"')?.strip_suffix('"')?;
    let unescaped =
        inner.bytes().any(|byte| byte == b'\\').then(|| serde_json::from_str(text).ok()).flatten();
    Some(unescaped.map_or(inner.into(), Cow::Owned))
}

fn quote(text: &str) -> Cow<'static, str> {
    serde_json::Value::from(text).to_string().into()
}

/// Where `part`, a slice of `whole`, starts.
pub fn offset_in(whole: &[u8], part: &str) -> Option<usize> {
    let offset = part.as_ptr().addr().checked_sub(whole.as_ptr().addr())?;
    (offset + part.len() <= whole.len()).then_some(offset)
}

/// Where `part`, a slice of `whole`, lies.
pub fn span_in(whole: &[u8], part: &str) -> Option<Range<usize>> {
    offset_in(whole, part).map(|start| start..start + part.len())
}

/// A part of a document's text, in half the room of a range.
#[derive(Clone, Copy, Default)]
pub struct Span(u32, u32);

impl Span {
    /// Empty unless `part` is a slice of `whole`, which must be under 4 GiB.
    #[inline]
    pub fn of(part: &str, whole: &str) -> Self {
        span_in(whole.as_bytes(), part)
            .map_or_else(Self::default, |at| Self(at.start as u32, at.end as u32))
    }

    pub fn range(self) -> Range<usize> {
        self.0 as usize..self.1 as usize
    }

    #[inline]
    pub fn within(self, whole: &str) -> &str {
        &whole[self.range()]
    }
}

impl From<&Value> for Json<'_> {
    fn from(value: &Value) -> Self {
        match value {
            Value::Array(values) => values.iter().map(Self::from).collect(),
            Value::Object(members) => Self::from_members(members),
            plain => Self::Text(plain.to_string().into()),
        }
    }
}

impl<'a> From<&'a RawValue> for Json<'a> {
    fn from(raw: &'a RawValue) -> Self {
        Self::parsed(raw.get())
    }
}

impl From<usize> for Json<'_> {
    fn from(integer: usize) -> Self {
        Self::Text(integer.to_string().into())
    }
}

impl From<u32> for Json<'_> {
    fn from(integer: u32) -> Self {
        (integer as usize).into()
    }
}

impl<'a> FromIterator<Json<'a>> for Json<'a> {
    fn from_iter<I: IntoIterator<Item = Json<'a>>>(values: I) -> Self {
        let entries = values.into_iter().map(|value| Entry::new("".into(), value)).collect();
        Self::Open(Box::new(Container { is_object: false, entries, layout: None }))
    }
}

impl<'a> Json<'a> {
    pub const NULL: Self = Self::Text(Cow::Borrowed("null"));

    /// `text` must be one valid JSON value, with no space round it.
    pub fn parsed(text: &'a str) -> Self {
        Self::Text(text.into())
    }

    pub fn string(text: &str) -> Self {
        Self::Text(quote(text))
    }

    pub fn object() -> Self {
        Self::Open(Box::new(Container { is_object: true, entries: Vec::new(), layout: None }))
    }

    /// The value's text, unless it has been looked into.
    pub fn text(&self) -> &str {
        match self {
            Self::Text(text) => text,
            Self::Open(_) => "",
        }
    }

    /// [`Json::text`] for as long as the source lives; empty if the value is new.
    pub fn source(&self) -> &'a str {
        match self {
            Self::Text(Cow::Borrowed(text)) => text,
            _ => "",
        }
    }

    pub fn as_str(&self) -> Option<Cow<'_, str>> {
        unquote(self.text())
    }

    pub fn as_f64(&self) -> Option<f64> {
        self.text().parse().ok().filter(|number: &f64| number.is_finite())
    }

    pub fn as_index(&self) -> Option<u32> {
        number::whole(self.text())?.try_into().ok()
    }

    pub fn is_object(&self) -> bool {
        match self {
            Self::Text(text) => text.starts_with('{'),
            Self::Open(container) => container.is_object,
        }
    }

    fn container(&mut self) -> Option<&mut Container<'a>> {
        if let Self::Text(Cow::Borrowed(text)) = *self {
            *self = Self::Open(Box::new(parse::container(text)?));
        }
        match self {
            Self::Open(container) => Some(container),
            Self::Text(_) => None,
        }
    }

    /// The entries of an array or object; nothing for other values.
    pub fn entries(&mut self) -> &mut [Entry<'a>] {
        self.container().map_or(&mut [], |container| &mut container.entries)
    }

    pub fn values(&mut self) -> impl Iterator<Item = &mut Self> {
        self.entries().iter_mut().map(|entry| &mut entry.value)
    }

    /// Of members with the same key the last counts, as in JavaScript.
    fn position(&mut self, key: &str) -> Option<usize> {
        self.entries().iter().rposition(|entry| entry.has_key(key))
    }

    pub fn get(&mut self, key: &str) -> Option<&mut Self> {
        let position = self.position(key)?;
        self.at(position)
    }

    pub fn at(&mut self, index: usize) -> Option<&mut Self> {
        self.entries().get_mut(index).map(|entry| &mut entry.value)
    }

    /// Follows a path of keys.
    pub fn find(&mut self, path: &[&str]) -> Option<&mut Self> {
        path.iter().try_fold(self, |json, key| json.get(key))
    }

    /// The values in the array or object under `key`.
    pub fn each(&mut self, key: &str) -> impl Iterator<Item = &mut Self> + use<'_, 'a> {
        self.get(key).into_iter().flat_map(Self::values)
    }

    /// Calls `visitor` with every value inside and its key, or that of its array, and goes into
    /// those for which it returns true.
    pub fn visit(&mut self, visitor: &mut impl FnMut(&str, &mut Self) -> bool) {
        self.visit_below("", DEEPEST, visitor);
    }

    fn visit_below(
        &mut self,
        own_key: &str,
        depth: usize,
        visitor: &mut impl FnMut(&str, &mut Self) -> bool,
    ) {
        for Entry { key, value, .. } in self.entries() {
            let key = unquote(key).unwrap_or(own_key.into());
            if visitor(&key, value) && depth > 0 {
                value.visit_below(&key, depth - 1, visitor);
            }
        }
    }
}

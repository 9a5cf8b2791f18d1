//! What a value says. One of another type than is asked for says nothing.

use std::{borrow::Cow, ops::Range};

use base64::{Engine, engine::general_purpose};

use super::{Dictionary, scan::Scanner};

/// The text of one value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Value<'a>(pub &'a str);

/// `ExtResource("id")` or `SubResource("id")`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Reference<'a> {
    pub is_external: bool,
    pub id: &'a str,
}

impl<'a> Value<'a> {
    #[inline]
    pub fn string(self) -> Option<Cow<'a, str>> {
        let quoted = self.0.strip_prefix(['&', '^']).unwrap_or(self.0);
        let inner = quoted.strip_prefix('"')?.strip_suffix('"')?;
        Some(if inner.as_bytes().contains(&b'\\') { unescape(inner).into() } else { inner.into() })
    }

    #[inline]
    pub fn number(self) -> Option<f64> {
        self.0.parse().ok().or_else(|| (self.0 == "inf_neg").then_some(f64::NEG_INFINITY))
    }

    pub fn flag(self) -> Option<bool> {
        self.0.parse().ok().or_else(|| Some(self.number()? != 0.0))
    }

    pub fn is_null(self) -> bool {
        matches!(self.0, "null" | "nil")
    }

    /// What is between the round brackets of `Type(...)`.
    #[inline]
    pub fn arguments(self) -> Option<&'a str> {
        let inner = self.0.strip_suffix(')')?;
        Some(inner[inner.bytes().position(|byte| byte == b'(')? + 1..].trim_ascii())
    }

    /// The arguments of a type that takes only numbers, as they are spelt.
    #[inline]
    pub fn terms(self) -> impl Iterator<Item = Value<'a>> {
        let mut rest = self.arguments().unwrap_or_default();
        std::iter::from_fn(move || {
            let end = rest.bytes().position(|byte| byte == b',');
            let term = &rest[..end.or((!rest.is_empty()).then_some(rest.len()))?];
            rest = &rest[end.map_or(rest.len(), |end| end + 1)..];
            Some(Value(term.trim_ascii()))
        })
    }

    /// A vector, a colour or a transform.
    #[inline]
    pub fn array<const N: usize>(self) -> Option<[f32; N]> {
        let (mut terms, mut all) = (self.terms(), [0.0; N]);
        for one in &mut all {
            *one = terms.next()?.number()? as f32;
        }
        terms.next().is_none().then_some(all)
    }

    /// A packed array of floats or vectors.
    pub fn floats(self) -> Option<Vec<f32>> {
        self.arguments()?;
        self.terms().map(|term| Some(term.number()? as f32)).collect()
    }

    pub fn integers<T: std::str::FromStr>(self) -> Option<Vec<T>> {
        self.arguments()?;
        self.terms().map(|term| term.0.parse().ok()).collect()
    }

    /// A PackedByteArray, in either spelling.
    pub fn bytes(self) -> Option<Vec<u8>> {
        match Value(self.arguments()?).string() {
            Some(text) => general_purpose::STANDARD_PAD_INDIFFERENT.decode(text.as_bytes()).ok(),
            None => self.integers(),
        }
    }

    pub fn reference(self) -> Option<Reference<'a>> {
        let is_external = self.0.starts_with("ExtResource");
        let id = self.arguments().filter(|_| is_external || self.0.starts_with("SubResource"))?;
        Some(Reference { is_external, id: id.trim_matches('"') })
    }

    /// The elements of an array, or the keys and values of a dictionary in turn.
    pub fn items(self) -> impl Iterator<Item = Value<'a>> {
        // The type of the elements may have round brackets of its own.
        let is_typed = self.0.starts_with("Array[") || self.0.starts_with("Dictionary[");
        let typed = self.0.split_once("](").filter(|_| is_typed);
        let own = typed.and_then(|(_, rest)| rest.strip_suffix(')')).unwrap_or(self.0).trim_ascii();
        let inner = own.strip_prefix(['[', '{']).and_then(|rest| rest.strip_suffix([']', '}']));
        let mut scanner = Scanner::new(inner.or(self.arguments()).unwrap_or_default(), 0);
        std::iter::from_fn(move || {
            let item = scanner.value().ok()?;
            scanner.skip_space();
            _ = scanner.eat(",") || scanner.eat(":");
            Some(Value(item))
        })
    }

    pub fn dictionary(self) -> Dictionary<'a> {
        let mut items = self.items();
        let entry = || {
            let key = items.next()?;
            Some((key.string().unwrap_or(key.0.into()), items.next()?))
        };
        Dictionary(std::iter::from_fn(entry).collect())
    }

    /// `None` if any part of it has a type that JSON lacks.
    pub fn to_json(self) -> Option<serde_json::Value> {
        match self.0.as_bytes().first()? {
            b'{' => {
                let entries = self.dictionary().0.into_iter();
                entries.map(|(key, value)| Some((key, value.to_json()?))).collect()
            }
            b'[' => self.items().map(Self::to_json).collect(),
            _ => self.string().map(Into::into).or_else(|| serde_json::from_str(self.0).ok()),
        }
    }

    /// The targets of all the `NodePath("...")` within it.
    pub fn node_paths(self) -> impl Iterator<Item = Cow<'a, str>> {
        strings(self.0).filter_map(move |string| {
            let before = self.0[..string.start].trim_ascii_end();
            let is_path = before.ends_with("NodePath(") || before.ends_with('^');
            Value(&self.0[string]).string().filter(|_| is_path)
        })
    }
}

/// Where the strings of a text are, with their quotes.
fn strings(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut scanner = Scanner::new(text, 0);
    std::iter::from_fn(move || {
        loop {
            scanner.at += memchr::memchr2(b'"', b';', &text.as_bytes()[scanner.at..])?;
            if scanner.peek() == Some(b'"') {
                let start = scanner.at;
                return scanner.string().ok().map(|()| start..scanner.at);
            }
            scanner.skip_space();
        }
    })
}

/// The references in a text, outside its strings and comments, each with its place.
pub fn references(text: &str) -> impl Iterator<Item = (Range<usize>, Reference<'_>)> {
    const NAME: usize = "ExtResource(".len();
    let (bytes, mut scanner) = (text.as_bytes(), Scanner::new(text, 0));
    std::iter::from_fn(move || {
        loop {
            scanner.at += memchr::memchr3(b'"', b';', b'(', &bytes[scanner.at..])?;
            match bytes[scanner.at] {
                b'"' => scanner.string().ok()?,
                b';' => _ = scanner.skip_space(),
                _ => {
                    scanner.at += 1;
                    let before = &bytes[..scanner.at];
                    if before.ends_with(b"ExtResource(") || before.ends_with(b"SubResource(") {
                        let start = scanner.at - NAME;
                        scanner.at += memchr::memchr(b')', &bytes[scanner.at..])? + 1;
                        let place = start..scanner.at;
                        return Some((place.clone(), Value(&text[place]).reference()?));
                    }
                }
            }
        }
    })
}

fn unescape(mut rest: &str) -> String {
    let mut plain = String::with_capacity(rest.len());
    while let Some((before, after)) = rest.split_once('\\') {
        plain.push_str(before);
        let mut letters = after.chars();
        let letter = letters.next();
        rest = letters.as_str();
        let mut hex = |digits: usize| {
            let code = u32::from_str_radix(rest.get(..digits)?, 16).ok()?;
            rest = &rest[digits..];
            Some(char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER))
        };
        plain.extend(match letter {
            Some('n') => Some('\n'),
            Some('r') => Some('\r'),
            Some('t') => Some('\t'),
            Some('b') => Some('\u{8}'),
            Some('f') => Some('\u{c}'),
            Some('u') => hex(4),
            Some('U') => hex(6),
            other => other,
        });
    }
    plain + rest
}

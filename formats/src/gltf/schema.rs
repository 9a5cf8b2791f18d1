//! The parts of glTF's JSON that reading needs, in one pass.
//!
//! Numbers and names of the wrong type are let through, and are errors only where they are used.

use std::{borrow::Cow, collections::HashSet, fmt::Display};

use serde::{Deserialize, Deserializer, de::IgnoredAny};
use serde_json::value::RawValue;

use super::{
    container::Container,
    fault::{Fault, Result, malformed, malformed_at},
    node::{Node, Shape},
};
use crate::json::{Cursor, Span, number, unquote};

pub type Raw<'a> = Option<&'a RawValue>;
pub type OwnedRaw = Option<Box<RawValue>>;

/// An index, count or size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Int(pub usize);

impl Int {
    /// Stands for anything that is no integer. It is too large for every use.
    pub const INVALID: Self = Self(usize::MAX);

    #[inline]
    pub fn of(text: &str) -> Self {
        number::whole(text).and_then(|whole| whole.try_into().ok()).map_or(Self::INVALID, Self)
    }

    pub fn list(cursor: &mut Cursor<'_>) -> Option<Vec<Self>> {
        let mut all = Vec::new();
        cursor.array(|cursor| cursor.raw().map(|text| all.push(Self::of(text)))).map(|()| all)
    }

    fn invalid() -> Self {
        Self::INVALID
    }

    /// The index, if it is under `count`. `place` is where the file gives it.
    pub fn below(self, count: usize, place: impl Display) -> Result<usize> {
        match self {
            Self(index) if index < count => Ok(index),
            Self::INVALID => Err(malformed(place, "an index is missing, or is no whole number")),
            Self(index) => {
                Err(malformed(place, format_args!("index {index} is out of range 0..{count}")))
            }
        }
    }
}

impl<'de> Deserialize<'de> for Int {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        Ok(Self::of(<&RawValue>::deserialize(deserializer)?.get()))
    }
}

/// The string, or nothing if it is absent or no string.
pub fn text_of(raw: Raw<'_>) -> Cow<'_, str> {
    raw.and_then(|raw| unquote(raw.get())).unwrap_or_default()
}

pub fn is_true(raw: Raw<'_>) -> bool {
    raw.is_some_and(|raw| raw.get() == "true")
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", expecting = "a glTF document")]
pub struct Root<'a> {
    #[serde(borrow)]
    pub asset: Raw<'a>,
    pub scene: Option<Int>,
    pub scenes: Vec<Scene<'a>>,
    /// Only so that an error in one is worded.
    #[serde(rename = "nodes")]
    _unplaced: Vec<Shape>,
    #[serde(skip)]
    pub nodes: Vec<Node<'a>>,
    pub meshes: Vec<Mesh<'a>>,
    pub materials: Vec<Material<'a>>,
    pub accessors: Vec<Accessor>,
    pub buffer_views: Vec<View>,
    pub buffers: Vec<Buffer<'a>>,
    pub animations: Raw<'a>,
    pub skins: Raw<'a>,
    pub extensions: Raw<'a>,
    pub extras: Raw<'a>,
    pub extensions_used: Vec<String>,
    pub extensions_required: Vec<String>,
    /// The text of each key and value.
    #[serde(skip)]
    pub members: Vec<(&'a str, &'a str)>,
}

impl<'a> Root<'a> {
    pub fn parse(container: &'a Container) -> Result<Self> {
        let (text, mut root) = (container.text(), Self::default());
        let (mut cursor, mut seen) = (Cursor::new(text), HashSet::new());
        let mut members = Vec::new();
        let whole = cursor.object(|key, spelling, cursor| {
            let start = *cursor;
            match key {
                "asset" => root.asset = cursor.value()?,
                "scene" => root.scene = cursor.value()?,
                "scenes" => root.scenes = cursor.value()?,
                "nodes" => root.nodes = cursor.elements(|cursor| Node::read(cursor, text))?,
                "meshes" => root.meshes = placed::<Mesh<'_>>(cursor, text, |it| &mut it.text)?,
                "materials" => root.materials = cursor.value()?,
                "accessors" => {
                    root.accessors = placed::<Accessor>(cursor, text, |it| &mut it.text)?
                }
                "bufferViews" => {
                    root.buffer_views = placed::<View>(cursor, text, |it| &mut it.text)?
                }
                "buffers" => root.buffers = cursor.value()?,
                "animations" => root.animations = cursor.value()?,
                "skins" => root.skins = cursor.value()?,
                "extensions" => root.extensions = cursor.value()?,
                "extras" => root.extras = cursor.value()?,
                "extensionsUsed" => root.extensions_used = cursor.value()?,
                "extensionsRequired" => root.extensions_required = cursor.value()?,
                _ => {
                    seen.remove(key);
                    cursor.raw()?;
                }
            }
            members.push((spelling, cursor.since(start)));
            seen.insert(key.to_owned()).then_some(())
        });
        match whole.filter(|_| cursor.is_at_end()) {
            Some(_) => Ok(Self { members, ..root }),
            None => Err(Self::first_error(container)),
        }
    }

    /// One pass from the start has the line and the words for it.
    fn first_error(container: &'a Container) -> Fault {
        let text = container.text();
        let Err(error) = serde_json::from_str::<Self>(text) else {
            return malformed_at(container.text_start(), "expected a glTF document");
        };
        let place = format!("line {} column {}", error.line(), error.column());
        let message = error.to_string();
        let problem = message.strip_suffix(&format!(" at {place}")).unwrap_or(&message).into();
        let lines = text.split_inclusive('\n').take(error.line().saturating_sub(1));
        let last_read = lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
        let at = if error.is_eof() { text.len() } else { text.floor_char_boundary(last_read) };
        Fault::Malformed { place, problem, offset: Some(container.text_start() + at) }
    }
}

/// Reads an array whose elements note where they are in the document's `text`.
fn placed<'a, T: Deserialize<'a> + Send>(
    cursor: &mut Cursor<'a>,
    text: &str,
    place: fn(&mut T) -> &mut Span,
) -> Option<Vec<T>> {
    cursor.elements(|cursor| {
        let (start, mut element) = (*cursor, cursor.value()?);
        *place(&mut element) = Span::of(cursor.since(start).trim_ascii_start(), text);
        Some(element)
    })
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "a scene")]
pub struct Scene<'a> {
    #[serde(borrow)]
    pub name: Raw<'a>,
    pub nodes: Vec<Int>,
    pub extensions: Raw<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "a mesh")]
pub struct Mesh<'a> {
    #[serde(skip)]
    pub text: Span,
    #[serde(borrow)]
    pub name: Raw<'a>,
    pub primitives: Vec<Primitive<'a>>,
    pub weights: Vec<f32>,
    pub extensions: Raw<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "a primitive")]
pub struct Primitive<'a> {
    pub attributes: Attributes,
    pub indices: Option<Int>,
    pub material: Option<Int>,
    pub mode: Option<Int>,
    pub targets: Vec<Attributes>,
    #[serde(borrow)]
    pub extensions: Raw<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "attributes")]
pub struct Attributes {
    #[serde(rename = "POSITION")]
    pub position: Option<Int>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", expecting = "a material")]
pub struct Material<'a> {
    #[serde(borrow)]
    pub name: Raw<'a>,
    pub double_sided: Raw<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", expecting = "an accessor")]
pub struct Accessor {
    #[serde(skip)]
    pub text: Span,
    pub extras: Option<IgnoredAny>,
    pub buffer_view: Option<Int>,
    pub byte_offset: Int,
    pub component_type: Int,
    pub normalized: OwnedRaw,
    #[serde(default = "Int::invalid")]
    pub count: Int,
    #[serde(rename = "type")]
    pub shape: OwnedRaw,
    pub min: OwnedRaw,
    pub max: OwnedRaw,
    pub sparse: Option<Box<Sparse>>,
    pub extensions: OwnedRaw,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "sparse storage")]
pub struct Sparse {
    pub count: Int,
    pub indices: SparsePart,
    pub values: SparsePart,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", expecting = "sparse indices or values")]
pub struct SparsePart {
    pub buffer_view: Option<Int>,
    pub byte_offset: Int,
    pub component_type: Int,
}

/// A buffer view, or the compressed stream that a meshopt extension puts in its place.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", expecting = "a buffer view")]
pub struct View {
    #[serde(skip)]
    pub text: Span,
    #[serde(default = "Int::invalid")]
    pub buffer: Int,
    pub byte_offset: Int,
    pub byte_length: Int,
    pub byte_stride: Int,
    pub extensions: OwnedRaw,
    pub count: Int,
    pub mode: OwnedRaw,
    pub filter: OwnedRaw,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", expecting = "a buffer")]
pub struct Buffer<'a> {
    #[serde(borrow)]
    pub uri: Raw<'a>,
    #[serde(default = "Int::invalid")]
    pub byte_length: Int,
    pub extensions: Raw<'a>,
}

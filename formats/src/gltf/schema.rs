//! The parts of glTF's JSON that reading needs, in one pass.
//!
//! Numbers and names of the wrong type are let through, and are errors only where they are used.

use std::{borrow::Cow, fmt::Display};

use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::{
    container::Container,
    fault::{Fault, Result, malformed},
};
use crate::json::{number, unquote};

pub type Raw<'a> = Option<&'a RawValue>;
pub type OwnedRaw = Option<Box<RawValue>>;

/// An index, count or size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Int(pub usize);

impl Int {
    /// Stands for anything that is no integer. It is too large for every use.
    pub const INVALID: Self = Self(usize::MAX);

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
        let whole = number::whole(<&RawValue>::deserialize(deserializer)?.get());
        Ok(whole.and_then(|whole| whole.try_into().ok()).map_or(Self::INVALID, Self))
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
}

impl<'a> Root<'a> {
    pub fn parse(container: &'a Container) -> Result<Self> {
        let text = container.text()?;
        serde_json::from_str(text).map_err(|error| {
            let place = format!("line {} column {}", error.line(), error.column());
            let message = error.to_string();
            let problem = message.strip_suffix(&format!(" at {place}")).unwrap_or(&message).into();
            let lines = text.split_inclusive('\n').take(error.line().saturating_sub(1));
            let last_read = lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
            let at = if error.is_eof() { text.len() } else { text.floor_char_boundary(last_read) };
            Fault::Malformed { place, problem, offset: Some(container.text_start() + at) }
        })
    }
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
#[serde(default, expecting = "a node")]
pub struct Node<'a> {
    #[serde(borrow)]
    pub name: Raw<'a>,
    pub children: Box<[Int]>,
    pub mesh: Option<Int>,
    pub skin: Raw<'a>,
    pub camera: Raw<'a>,
    pub weights: Option<Box<[f32]>>,
    pub translation: Option<[f64; 3]>,
    pub rotation: Option<[f64; 4]>,
    pub scale: Option<[f64; 3]>,
    pub matrix: Option<Box<[f64; 16]>>,
    pub extensions: Raw<'a>,
    pub extras: Raw<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "a mesh")]
pub struct Mesh<'a> {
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

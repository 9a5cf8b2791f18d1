//! A node as it is parsed. Levels have millions, so what few of them have is kept apart.

use glam::{DAffine3, DMat4, DQuat, DVec3};
use levelwright_world::Transform;
use serde::{Deserialize, de::IgnoredAny};

use super::{
    Facts,
    fault::{Result, malformed},
    read::record::MARKS,
    schema::{Int, Raw},
};
use crate::{
    batching::{TRAIT_WORDS, Words, instructs_importers},
    json::{Cursor, Span, number::as_meant, unquote},
};

/// Where a node and two of its values are in the document's text. One that is absent is empty.
#[derive(Clone, Copy, Default)]
pub struct NodeText {
    pub whole: Span,
    pub name: Span,
    pub extras: Span,
}

pub struct Node<'a> {
    pub text: NodeText,
    /// Those that its own text shows, noted while that is in the cache.
    pub facts: Facts,
    /// Too large for every use if it is no index.
    pub mesh: Option<u32>,
    translation: [f64; 3],
    rotation: [f64; 4],
    scale: [f64; 3],
    rare: Option<Box<Rare<'a>>>,
}

#[derive(Default)]
pub struct Rare<'a> {
    pub children: Vec<Int>,
    pub skin: Raw<'a>,
    pub camera: Raw<'a>,
    pub weights: Option<Vec<f32>>,
    pub extensions: Raw<'a>,
    matrix: Option<Box<[f64; 16]>>,
}

static NOTHING_RARE: Rare<'static> = Rare {
    children: Vec::new(),
    skin: None,
    camera: None,
    weights: None,
    extensions: None,
    matrix: None,
};

/// The types that [`Node::read`] demands, so that serde can word what is wrong with one.
#[derive(Default, Deserialize)]
#[serde(default, expecting = "a node")]
pub struct Shape {
    children: Vec<IgnoredAny>,
    weights: Option<Vec<f32>>,
    translation: Option<[f64; 3]>,
    rotation: Option<[f64; 4]>,
    scale: Option<[f64; 3]>,
    matrix: Option<[f64; 16]>,
}

impl Default for Node<'_> {
    fn default() -> Self {
        Self {
            text: NodeText::default(),
            facts: Facts::empty(),
            mesh: None,
            translation: [0.0; 3],
            rotation: DQuat::IDENTITY.into(),
            scale: [1.0; 3],
            rare: None,
        }
    }
}

impl<'a> Node<'a> {
    /// Reads the node at `cursor`, which is somewhere in the document's `text`.
    #[inline]
    pub fn read(cursor: &mut Cursor<'a>, text: &str) -> Option<Self> {
        let (mut node, mut name, mut extras) = (Self::default(), "", "");
        let whole = cursor.object(|key, _, cursor| {
            match key {
                "name" => name = cursor.raw()?,
                "mesh" => {
                    node.mesh = Some(cursor.raw()?)
                        .filter(|&at| at != "null")
                        .map(|at| Int::of(at).0.try_into().unwrap_or(u32::MAX))
                }
                "translation" => cursor.numbers(&mut node.translation).map(drop)?,
                "rotation" => cursor.numbers(&mut node.rotation).map(drop)?,
                "scale" => cursor.numbers(&mut node.scale).map(drop)?,
                "extras" => extras = cursor.raw()?,
                "children" => node.rare.get_or_insert_default().children = Int::list(cursor)?,
                "matrix" => {
                    let mut matrix = Box::new([0.0; 16]);
                    node.rare.get_or_insert_default().matrix =
                        cursor.numbers(&mut matrix)?.then_some(matrix);
                }
                _ => {
                    node.facts |= Facts::HAS_MORE;
                    let rare = node.rare.get_or_insert_default();
                    match key {
                        "skin" => rare.skin = cursor.value()?,
                        "camera" => rare.camera = cursor.value()?,
                        "weights" => rare.weights = cursor.value()?,
                        "extensions" => rare.extensions = cursor.value()?,
                        _ => _ = cursor.raw()?,
                    }
                }
            }
            Some(())
        })?;
        let [name, extras] = [name, extras].map(|value| if value == "null" { "" } else { value });
        node.text = NodeText {
            whole: Span::of(whole, text),
            name: Span::of(name, text),
            extras: Span::of(extras, text),
        };
        node.facts
            .set(Facts::NAMED_FOR_IMPORT, instructs_importers(&unquote(name).unwrap_or_default()));
        if !extras.is_empty() {
            static TELLING: Words = Words::new(&[&MARKS, &TRAIT_WORDS]);
            node.facts.set(Facts::FOREIGN_EXTRAS, !extras.starts_with('{'));
            node.facts.set(Facts::TELLING_EXTRAS, TELLING.any_in(extras));
        }
        Some(node)
    }

    pub fn rare(&self) -> &Rare<'a> {
        self.rare.as_deref().unwrap_or(&NOTHING_RARE)
    }

    pub fn has_more(&self) -> bool {
        self.facts.contains(Facts::HAS_MORE)
    }

    /// `index` is the node's own, for an error.
    #[inline]
    pub fn transform(&self, index: usize) -> Result<Transform> {
        fn read<const N: usize>(numbers: [f64; N], node: usize, key: &str) -> Result<[f64; N]> {
            if !numbers.iter().all(|&number| (number as f32).is_finite()) {
                return Err(malformed(format_args!("/nodes/{node}/{key}"), "a number is infinite"));
            }
            Ok(numbers.map(as_meant))
        }
        if let Some(matrix) = &self.rare().matrix {
            let matrix = DMat4::from_cols_array(&read(**matrix, index, "matrix")?);
            return Ok(Transform::Matrix(DAffine3::from_mat4(matrix)));
        }
        Ok(Transform::Trs {
            translation: DVec3::from(read(self.translation, index, "translation")?),
            rotation: DQuat::from_array(read(self.rotation, index, "rotation")?),
            scale: DVec3::from(read(self.scale, index, "scale")?),
        })
    }

    pub fn set_transform(&mut self, transform: &Transform) {
        match *transform {
            Transform::Trs { translation, rotation, scale } => {
                (self.translation, self.rotation, self.scale) =
                    (translation.into(), rotation.into(), scale.into());
            }
            Transform::Matrix(matrix) => {
                let numbers = DMat4::from(matrix).to_cols_array();
                self.rare.get_or_insert_default().matrix = Some(Box::new(numbers));
            }
        }
    }
}

//! Sizes, colours and lists of numbers, as they are typed.

use std::{borrow::Cow, fmt, str::FromStr};

use glam::Vec4;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

/// A picture's width and height, as in `1280x720`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct Size(pub(super) [u32; 2]);

impl Size {
    const LONGEST_SIDE: u32 = 16_384;
    const MOST_PIXELS: u32 = 8192 * 4320;

    pub(super) fn is_allowed([width, height]: [u32; 2]) -> bool {
        width.max(height) <= Self::LONGEST_SIDE && width * height <= Self::MOST_PIXELS
    }
}

impl FromStr for Size {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let side = |part: &str| part.trim().parse::<u32>().ok().filter(|&side| side > 0);
        let sides = text.split_once(['x', 'X', '×']).and_then(|(w, h)| side(w).zip(side(h)));
        match sides.ok_or_else(|| format!("{text:?} is not a size such as 1280x720"))? {
            (w, h) if Self::is_allowed([w, h]) => Ok(Self([w, h])),
            _ => Err(format!(
                "{text} is too large: a side may have {} pixels, and the whole as many as 8192x4320",
                Self::LONGEST_SIDE
            )),
        }
    }
}

/// An sRGB colour in hexadecimal, RRGGBB or RRGGBBAA.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
pub struct Color(pub(super) [u8; 4]);

impl Color {
    pub(super) fn linear(self) -> Vec4 {
        levelwright_render::linear_from_srgb(self.0)
    }
}

impl FromStr for Color {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let digits = text.trim().trim_start_matches('#');
        match (
            digits.len(),
            u32::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+')),
        ) {
            (6, Some(rgb)) => Ok(Self((rgb << 8 | 0xff).to_be_bytes())),
            (8, Some(rgba)) => Ok(Self(rgba.to_be_bytes())),
            _ => Err(format!("{text:?} is not a colour such as ff8800, or ff880080 with alpha")),
        }
    }
}

impl fmt::Display for Color {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = if self.0[3] == u8::MAX { &self.0[..3] } else { &self.0 };
        shown.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

impl From<Color> for String {
    fn from(color: Color) -> Self {
        color.to_string()
    }
}

macro_rules! from_text {
    ($($name:ty),*) => {$(
        impl TryFrom<String> for $name {
            type Error = String;

            fn try_from(text: String) -> Result<Self, String> {
                text.parse()
            }
        }
    )*};
}

from_text!(Size, Color);

/// `N` finite numbers: an array, or on the command line with commas between them.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "Vec<f64>")]
pub struct Numbers<const N: usize>(pub [f64; N]);

impl<const N: usize> TryFrom<Vec<f64>> for Numbers<N> {
    type Error = String;

    fn try_from(numbers: Vec<f64>) -> Result<Self, String> {
        let numbers =
            <[f64; N]>::try_from(numbers).ok().filter(|all| all.iter().all(|one| one.is_finite()));
        numbers.map(Self).ok_or_else(|| format!("expected {N} numbers with commas between them"))
    }
}

impl<const N: usize> FromStr for Numbers<N> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Vec::from_iter(text.split(',').map(|part| part.trim().parse().unwrap_or(f64::NAN)))
            .try_into()
    }
}

impl<const N: usize> JsonSchema for Numbers<N> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("Numbers{N}").into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "array", "items": {"type": "number"}, "minItems": N, "maxItems": N})
    }
}

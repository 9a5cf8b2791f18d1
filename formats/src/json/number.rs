//! How numbers are spelt and read back.

use super::Json;

/// A non-negative integer, however it is spelt: `1`, `1.0` or `1e0`.
pub fn whole(text: &str) -> Option<u64> {
    text.parse().ok().or_else(|| {
        let number: f64 = text.parse().ok()?;
        (number >= 0.0 && number.fract() == 0.0).then_some(number as u64)
    })
}

/// The f32 of which `number` is the shortest spelling, or else `number` in full precision.
/// This undoes [`Json::single`].
pub fn as_meant(number: f64) -> f64 {
    let single = number as f32;
    let is_shortest = || zmij::Buffer::new().format(single).parse() == Ok(number);
    if f64::from(single) != number && is_shortest() { single.into() } else { number }
}

impl Json<'_> {
    /// A finite number in the shortest spelling that an f64 reader gets back exactly.
    pub fn double(number: f64) -> Self {
        Self::spelt(zmij::Buffer::new().format(number))
    }

    /// A finite number, in the shortest f32 spelling if it is an f32.
    pub fn single(number: f64) -> Self {
        match number as f32 {
            single if f64::from(single) == number => {
                Self::spelt(zmij::Buffer::new().format(single))
            }
            _ => Self::double(number),
        }
    }

    fn spelt(text: &str) -> Self {
        Self::Text(text.strip_suffix(".0").unwrap_or(text).to_owned().into())
    }
}

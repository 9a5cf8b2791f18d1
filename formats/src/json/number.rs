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
#[inline]
pub fn as_meant(number: f64) -> f64 {
    let single = number as f32;
    if f64::from(single) == number {
        return number;
    }
    let shortest = shortest_by_arithmetic(single).or_else(|| shortest_by_text(single));
    if shortest == Some(number) { single.into() } else { number }
}

/// The value of the shortest spelling.
fn shortest_by_text(single: f32) -> Option<f64> {
    zmij::Buffer::new().format(single).parse().ok()
}

/// The same for the usual sizes, at which every product below is exact; `None` for others and ties.
///
/// Counted in the largest power of ten that is no more than the gap between two f32, the spelling is
/// a multiple of ten if one rounds to `single`, and otherwise the nearest whole number.
fn shortest_by_arithmetic(single: f32) -> Option<f64> {
    const POWERS: [f64; 12] = [1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12];
    let size = single.abs();
    let gap = f64::from(size.next_up() - size);
    if gap.is_nan() || gap >= 1.0 || gap != f64::from(size - size.next_down()) {
        return None;
    }
    // The gap is a power of two, and 1233 / 4096 is the logarithm of two.
    let halvings = 1023 - (gap.to_bits() >> 52) as usize;
    let power = *POWERS.get((halvings * 1233) >> 12)?;
    let (scaled, reach) = (f64::from(size) * power, gap * power / 2.0);
    let (coarse, fine) =
        (f64::from((scaled * 0.1 + 0.5) as u32) * 10.0, f64::from((scaled + 0.5) as u32));
    let digits = if (coarse - scaled).abs() < reach { coarse } else { fine };
    let is_tie = (coarse - scaled).abs() == reach || (fine - scaled).abs() == 0.5;
    (!is_tie).then(|| (digits / power).copysign(single.into()))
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

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_both_ways_agree(bits: impl Iterator<Item = u32>) {
        for single in bits.map(f32::from_bits) {
            let quick = shortest_by_arithmetic(single);
            assert!(quick.is_none() || quick == shortest_by_text(single), "{single}");
        }
    }

    #[test]
    fn arithmetic_agrees_with_text() {
        assert_eq!(shortest_by_arithmetic(-0.1), Some(-0.1));
        assert_both_ways_agree((0..=u32::MAX).step_by(4093));
    }

    #[test]
    #[ignore = "takes a minute"]
    fn arithmetic_agrees_with_text_for_every_size_that_it_takes() {
        assert_both_ways_agree(1e-5_f32.to_bits()..1e7_f32.to_bits());
    }
}

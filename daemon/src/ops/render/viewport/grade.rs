//! Chooses how coarse a draft must be for the adapter to keep up.

use std::time::Duration;

/// What a draft may take to draw and pack.
const BUDGET: Duration = Duration::from_millis(30);

/// Each about half the work of the one before: the share of a side's pixels, and the most triangles.
const LADDER: [(f64, Option<u64>); 8] = [
    (1.0, None),
    (1.0, None),
    (0.71, None),
    (0.5, Some(600_000)),
    (0.5, Some(200_000)),
    (0.35, Some(100_000)),
    (0.35, Some(50_000)),
    (0.25, Some(25_000)),
];

/// A rung of the ladder. The greater is the coarser.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Grade(usize);

impl Grade {
    pub const FINE: Self = Self(0);
    /// For an adapter that has not been timed.
    pub const FIRST_DRAFT: Self = Self(2);

    pub fn scale(self) -> f64 {
        LADDER[self.0].0
    }

    pub fn most_triangles(self) -> Option<u64> {
        LADDER[self.0].1
    }

    /// For the next draft, if a whole frame at this grade took so long.
    pub fn after(self, took: Duration) -> Self {
        let halvings = took.div_duration_f64(BUDGET).log2();
        match halvings {
            ..-1.2 => Self(self.0.saturating_sub(1)),
            // One slow frame may only have been compiling shaders.
            0.4.. => Self((self.0 + (halvings.ceil() as usize).min(2)).min(LADDER.len() - 1)),
            _ => self,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn drafts_settle_on_a_grade_that_keeps_up() {
        for (fine_ms, settled) in [(4, 0), (35, 1), (100, 2), (500, 4), (100_000, 7)] {
            let next = |grade: Grade| grade.after(Duration::from_millis(fine_ms) / (1 << grade.0));
            let grade = (0..8).fold(Grade::FIRST_DRAFT, |grade, _| next(grade));
            assert_eq!((grade, next(grade)), (Grade(settled), Grade(settled)), "{fine_ms}");
        }
    }
}

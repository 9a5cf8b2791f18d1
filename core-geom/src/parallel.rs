//! Loops that use every core under the `rayon` feature, with the same results as on one.

use alloc::vec::Vec;

#[cfg(feature = "rayon")]
use rayon::prelude::*;

/// `job(scratch, i)` for each `i` below `count`, in order. Jobs on one thread share a `scratch`.
pub fn map_with<S: Default, T: Send>(
    count: usize,
    job: impl Fn(&mut S, usize) -> T + Sync + Send,
) -> Vec<T> {
    #[cfg(feature = "rayon")]
    if count > 1 {
        return (0..count)
            .into_par_iter()
            .with_max_len(16.max(count / 256))
            .map_init(S::default, job)
            .collect();
    }
    let mut scratch = S::default();
    (0..count).map(|index| job(&mut scratch, index)).collect()
}

/// `job(i)` for each `i` below `count`, in order.
pub fn map<T: Send>(count: usize, job: impl Fn(usize) -> T + Sync + Send) -> Vec<T> {
    map_with(count, |(), index| job(index))
}

/// `job(range)` for consecutive ranges of at most `step` that cover `0..count`, in order.
pub fn map_ranges<T: Send>(
    count: usize,
    step: usize,
    job: impl Fn(core::ops::Range<usize>) -> T + Sync + Send,
) -> Vec<T> {
    let step = step.max(1);
    map(count.div_ceil(step), |index| job(index * step..count.min((index + 1) * step)))
}

/// Appends the two halves of `job(i)` for each `i` below `count`, in order.
pub(crate) fn extend_both<A: Send, B: Send>(
    firsts: &mut Vec<A>,
    seconds: &mut Vec<B>,
    count: usize,
    job: impl Fn(usize) -> (A, B) + Sync + Send,
) {
    let mut both = (core::mem::take(firsts), core::mem::take(seconds));
    #[cfg(feature = "rayon")]
    both.par_extend((0..count).into_par_iter().with_min_len(512).map(job));
    #[cfg(not(feature = "rayon"))]
    both.extend((0..count).map(job));
    (*firsts, *seconds) = both;
}

/// Runs both, at once if a core is free.
pub fn join<A: Send, B: Send>(
    a: impl FnOnce() -> A + Send,
    b: impl FnOnce() -> B + Send,
) -> (A, B) {
    #[cfg(feature = "rayon")]
    return rayon::join(a, b);
    #[cfg(not(feature = "rayon"))]
    (a(), b())
}

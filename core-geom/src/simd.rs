use fearless_simd::Level;

/// The best instructions of this processor under `std`; otherwise those of the build target.
/// Kernels never fuse or reorder arithmetic, so every level gives the same bits.
#[inline]
pub(crate) fn level() -> Level {
    Level::try_detect().unwrap_or(Level::baseline())
}

/// The positions of the set bits, ascending.
#[inline(always)]
pub(crate) fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    core::iter::from_fn(
        #[inline(always)]
        move || {
            (bits != 0).then(|| {
                let lowest = bits.trailing_zeros() as usize;
                bits &= bits - 1;
                lowest
            })
        },
    )
}

/// Asks for the cache line of `value`, which is about to be read. Changes no result.
#[inline(always)]
#[allow(unsafe_code, reason = "a probe otherwise spends a quarter of its time waiting for memory")]
pub fn prefetch<T>(value: &T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE, and a prefetch cannot fault.
    unsafe {
        use core::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        for line in (0..size_of::<T>()).step_by(64) {
            _mm_prefetch(core::ptr::from_ref(value).cast::<i8>().wrapping_add(line), _MM_HINT_T0);
        }
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = value;
}

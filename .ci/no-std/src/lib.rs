//! If anything under the core crates links std, this fails to build with error E0152.
#![no_std]

use core::alloc::{GlobalAlloc, Layout};

use {levelwright_foliage as _, levelwright_geom as _, levelwright_merge as _, levelwright_terrain as _};

struct NoMemory;

// SAFETY: it never hands out memory.
unsafe impl GlobalAlloc for NoMemory {
    unsafe fn alloc(&self, _: Layout) -> *mut u8 {
        core::ptr::null_mut()
    }

    unsafe fn dealloc(&self, _: *mut u8, _: Layout) {}
}

#[global_allocator]
static ALLOCATOR: NoMemory = NoMemory;

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    loop {}
}

//! A static library that brings its own panic handler, and an allocator only with `heap`.
//!
//! If anything in it links std, the two panic handlers clash. If anything links alloc without
//! `heap`, the allocator is missing. Either way it fails to compile, and no second target is needed.

#![no_std]

// A dependency that no code names is never loaded, and would pass unchecked.
extern crate wavesym_elf;
extern crate wavesym_grammar;
extern crate wavesym_isa;

#[cfg(feature = "heap")]
extern crate alloc;

#[cfg(feature = "heap")]
#[expect(dead_code, reason = "it is only compiled")]
#[path = "../../../crates/wavesym-object/examples/embedder/monitor.rs"]
mod monitor;

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    loop {
        core::hint::spin_loop();
    }
}

#[cfg(feature = "heap")]
mod heap {
    extern crate wavesym_bundle;
    extern crate wavesym_dwarf;
    extern crate wavesym_names;
    extern crate wavesym_object;
    extern crate wavesym_ranges;

    use core::alloc::{GlobalAlloc, Layout};

    struct NoMemory;

    // SAFETY: an allocator may refuse every request.
    unsafe impl GlobalAlloc for NoMemory {
        unsafe fn alloc(&self, _: Layout) -> *mut u8 {
            core::ptr::null_mut()
        }

        unsafe fn dealloc(&self, _: *mut u8, _: Layout) {}
    }

    #[global_allocator]
    static ALLOCATOR: NoMemory = NoMemory;
}

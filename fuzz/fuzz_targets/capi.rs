//! The C API says what the Rust one does, and writes only where it may.

#![no_main]

#[path = "../../crates/wavesym-capi/tests/it/mirror/mod.rs"]
mod mirror;

// Bytes after an object do it no harm, so the input's end also chooses the calls and their arrays.
libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    mirror::check(input, &Vec::from_iter(input.iter().rev().take(1024).copied()));
});

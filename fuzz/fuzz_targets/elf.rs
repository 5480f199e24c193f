//! Whatever the `object` crate reads in an ELF file, the reader reads the same.

#![no_main]

#[path = "../../crates/wavesym-elf/tests/it/oracle.rs"]
mod oracle;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    oracle::compare(bytes);
});

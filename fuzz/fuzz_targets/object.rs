//! Any code object that parses has consistent functions, spans, lookups, metadata and occupancy.

#![no_main]

#[path = "../../crates/wavesym-object/tests/it/invariants.rs"]
mod invariants;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| invariants::check(bytes));

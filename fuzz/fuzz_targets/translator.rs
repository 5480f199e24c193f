//! Any loads, unloads, snapshots and lookups give what a naive model does.

#![no_main]

#[path = "../../crates/wavesym-ranges/tests/it/translator_model.rs"]
mod model;

libfuzzer_sys::fuzz_target!(|input: (u64, Vec<model::Step>)| model::check(input.0, &input.1));

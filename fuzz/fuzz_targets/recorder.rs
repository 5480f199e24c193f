//! After any loads and unloads, a PC and a time find the object that a naive model does.

#![no_main]

#[path = "../../crates/wavesym/tests/it/recorder_model.rs"]
mod model;

libfuzzer_sys::fuzz_target!(|steps: Vec<model::Step>| model::check(&steps));

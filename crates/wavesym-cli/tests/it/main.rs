//! Tests that run the `wavesym` binary as a user would.

mod containers;
mod context;
mod docs;
mod fault;
mod frame;
mod recording;
mod support;
mod traces;

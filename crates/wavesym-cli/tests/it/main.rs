//! Tests that run the `wavesym` binary as a user would.

mod containers;
mod docs;
mod frame;
mod support;

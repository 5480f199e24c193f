//! Tests that run the `wavesym` binary as a user would.

mod docs;
mod frame;
mod support;

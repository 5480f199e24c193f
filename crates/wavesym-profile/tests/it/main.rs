//! Tests of the library, on generated profiles and traces.

mod fault;
mod finding;
mod formats;
mod markers;
mod profiles;
mod readers;
mod totals;

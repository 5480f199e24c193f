//! Tests of the library, on generated profiles and traces.

mod fault;
mod finding;
mod formats;
mod profiles;
mod readers;
mod totals;

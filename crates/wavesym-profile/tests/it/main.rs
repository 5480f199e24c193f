//! Tests of the library, on generated profiles and traces.

mod compressed;
mod fault;
mod finding;
mod formats;
mod markers;
mod profiles;
mod ranks;
mod readers;
mod totals;

//! The library, on the fixtures.

mod context;
mod recorder;
mod recorder_model;
mod recording;
mod space;
mod support;

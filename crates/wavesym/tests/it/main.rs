//! The library, on the fixtures.

mod catalog;
mod columns;
mod context;
mod file;
mod host;
mod module;
mod parallel;
mod recorder;
mod recorder_model;
mod recording;
mod source;
mod space;
mod support;

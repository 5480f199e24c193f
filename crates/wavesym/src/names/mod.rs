//! Functions' names, as people type and paste them.

mod nearest;
mod pattern;
mod spelling;

pub(crate) use nearest::NearestNames;
pub use pattern::NamePattern;
pub(crate) use spelling::{parameters_start, respelled, spellings};

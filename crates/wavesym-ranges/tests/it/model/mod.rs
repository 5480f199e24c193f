//! A naive model of each structure. The fuzz target uses these too.

mod intervals;
mod translator;

pub(crate) use intervals::{check_index, check_map};
pub(crate) use translator::{TranslatorStep, check_many_objects, check_translator};

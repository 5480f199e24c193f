//! `.debug_info`: units, their functions, and the calls inlined into those.
//!
//! The files form layers. From the bottom they are `abbreviations`, `dies`, `section`, `unit`,
//! `label`, and then `function` and `units`.

mod abbreviations;
mod dies;
mod function;
mod label;
mod section;
mod unit;
mod units;

pub(crate) use self::function::{Function, Functions, Scope};
pub(crate) use self::section::{InfoCache, InfoSection};
pub(crate) use self::unit::Unit;
pub(crate) use self::units::Units;

//! The instruction tables' way from LLVM into wavesym-isa.
//!
//! [`import`] reduces LLVM's target description to the facts in `xtask/isa/`, whose form
//! [`table`] defines. [`generate`] turns those into Rust, and [`check`] holds the result against
//! LLVM's own decoder, as [`check_effects`] does against its compiler.

pub(crate) mod check;
pub(crate) mod check_effects;
pub(crate) mod generate;
pub(crate) mod import;
pub(crate) mod llvm;
mod misprints;
mod table;

//! Demangles C++ and Rust names, shortens them, and matches names pasted from other tools.
//!
//! ```
//! use wavesym_names::{Name, demangle, respelled, short_names};
//!
//! let symbol = "_ZN2ns5scaleIfEEvPT_";
//! assert_eq!(demangle(symbol), "void ns::scale<float>(float*)");
//! assert_eq!(short_names(&[&Name::from(symbol)]), ["scale<float>"]);
//! assert_eq!(respelled("f(g()::'lambda'()) (.kd)"), "f(g()::{lambda()#1})");
//! ```

#![no_std]
#![forbid(unsafe_code)]
#![deny(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

extern crate alloc;

mod demangle;
#[deny(clippy::indexing_slicing)]
mod itanium;
mod parts;
#[cfg(feature = "pattern")]
mod pattern;
mod shorten;
mod spelling;

pub use demangle::{DEFAULT_LENGTH_LIMIT, Name, demangle};
pub use parts::{identifier, spellings};
#[cfg(feature = "pattern")]
pub use pattern::NamePattern;
pub use shorten::short_names;
pub use spelling::{kernel_name, respelled};

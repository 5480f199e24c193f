//! Sorted half-open intervals of addresses.
//!
//! [`IntervalIndex`] is built once and searched often. [`IntervalMap`] changes, and a clone of it is a snapshot that
//! costs nothing.
//!
//! ```
//! use wavesym_ranges::{IntervalIndex, IntervalMap};
//!
//! let scopes = IntervalIndex::from_iter([(0x100..0x200, "outer"), (0x140..0x150, "inner")]);
//! assert_eq!(scopes.get(0x144), Some(&"inner"));
//! assert_eq!(scopes.get(0x150), Some(&"outer"));
//!
//! let mut loaded = IntervalMap::new();
//! loaded.insert(0x1000..0x3000, "old");
//! let snapshot = loaded.clone();
//! let displaced = loaded.insert(0x2000..0x4000, "new");
//! assert_eq!(displaced[0].value, "old");
//! assert!(loaded.find(0x1000).is_none());
//! assert!(snapshot.find(0x1000).is_some());
//! ```

#![no_std]
#![forbid(unsafe_code)]
#![deny(clippy::expect_used, clippy::indexing_slicing, clippy::panic, clippy::unwrap_used)]

extern crate alloc;

mod interval;
mod interval_index;
mod interval_map;
mod shared_map;

pub use interval::Interval;
pub use interval_index::IntervalIndex;
pub use interval_map::IntervalMap;
pub use shared_map::SharedMap;

//! Sorted half-open intervals of addresses, and on them a translator from program counters to
//! loaded objects.
//!
//! ```
//! use wavesym_ranges::{Load, ObjectId, Pc, RuntimeAddress, Translator};
//!
//! let id = ObjectId(1);
//! let mut objects = Translator::new();
//! objects.load(Load::new(id, RuntimeAddress(0x7f00_0000), 0x3000)?, "blur.co");
//! let place = objects.translate(RuntimeAddress(0x7f00_1b60))?;
//! assert_eq!((place.object.payload, place.offset()), ("blur.co", 0x1b60));
//!
//! // The address is gone with the object, but a sample's id and offset are not.
//! objects.unload(id);
//! assert!(objects.translate(RuntimeAddress(0x7f00_1b60)).is_err());
//! assert!(objects.translate(Pc::InObject { id, offset: 0x1b60 }).is_ok());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`IntervalIndex`] is built once and searched often. [`IntervalMap`] changes, and a clone of it
//! is a snapshot that costs nothing.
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
mod load;
mod pc;
mod shared_map;
mod translator;

pub use interval::Interval;
pub use interval_index::IntervalIndex;
pub use interval_map::IntervalMap;
pub use load::{Load, LoadError};
pub use pc::{ObjectId, ParsePcError, Pc, RuntimeAddress};
pub use translator::{Object, TranslateError, Translation, Translator};

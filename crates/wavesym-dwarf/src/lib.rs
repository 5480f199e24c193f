//! Source lines and inline stacks from DWARF 2 to 5, for GPU and host code alike.
//!
//! [`Dwarf::new`] reads nothing. A lookup indexes only the unit, the function and the line sequence
//! that it lands in, and reads only the names that it gives. The next one there takes constant time
//! and allocates nothing. Any number of threads may look up at once, and none waits for another.
//!
//! ```
//! use wavesym_dwarf::{Dwarf, Limits};
//! use wavesym_elf::{Elf, ElfAddress};
//!
//! let bytes = std::fs::read("../../fixtures/objects/image-gfx942.co")?;
//! let dwarf = Dwarf::new(Elf::parse(&bytes)?, Limits::default());
//! let frames = dwarf.frames(ElfAddress(0x1b60))?;
//! assert_eq!(frames.clone().count(), 3);
//! for frame in frames {
//!     println!("{:?} at {:?}:{}", frame.function(), frame.file(), frame.line());
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![no_std]
#![forbid(unsafe_code)]
#![deny(clippy::expect_used, clippy::indexing_slicing, clippy::panic, clippy::unwrap_used)]

extern crate alloc;

mod budget;
mod cache;
mod companion;
mod dwarf;
mod error;
mod frame;
mod index;
mod info;
mod limits;
mod lines;
mod read;
mod sections;
mod source;
mod split;
mod steps;

pub use companion::{Companion, CompanionBytes, FindCompanion, build_id};
pub use dwarf::Dwarf;
pub use error::{Cause, Error};
pub use frame::{Frame, Frames};
pub use limits::Limits;
pub use lines::LineRow;
pub use wavesym_names::Name;

//! Finds AMD GPU code objects in the files that hold them: offload bundles, plain and compressed;
//! LLVM offload binaries; host ELF, PE and COFF files; static archives; and kpack archives.
//!
//! [`scan`] tells formats by their first bytes and follows them into each other, copying nothing.
//! It stops at compressed data, so that the caller decides what to [`inflate`], when, and on which
//! thread. Damage in one part never hides the others.
//!
//! ```
//! use wavesym_bundle::{CodeKind, Content, Limits, inflate::inflate, scan};
//!
//! let limits = Limits::default();
//! let file = std::fs::read("../../fixtures/containers/zstd-v3.hipfb")?;
//! let outer = scan(&file, &limits);
//! let Content::Compressed { method, size } = outer.items[0].content else { unreachable!() };
//!
//! let bundle = inflate(method, outer.items[0].bytes, size, limits.inflated_size)?;
//! let inner = scan(&bundle, &limits);
//! assert_eq!(inner.items[0].content, Content::Code(CodeKind::Object));
//! assert_eq!(inner.items[0].origin.target, Some("gfx1100"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Features
//! - `c-zstd`: inflates zstd with the C library, which is several times faster than the default.
//! - `std`: lets zlib choose its vector instructions at run time.

#![no_std]
#![forbid(unsafe_code)]
#![deny(clippy::expect_used, clippy::indexing_slicing, clippy::panic, clippy::unwrap_used)]

extern crate alloc;

mod embedded;
mod error;
mod formats;
pub mod inflate;
mod item;
mod limits;
pub mod msgpack;
mod region;
mod scan;

pub use embedded::embedded_objects;
pub use error::{Cause, Error};
pub use formats::Format;
pub use formats::kpack::KpackRef;
pub use item::{CodeKind, Content, Item, Origin};
pub use limits::Limits;
pub use scan::{Contents, scan, scan_within};

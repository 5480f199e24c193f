//! The small languages of AMD's GPU tools: code object [URIs](Uri), [target ids](TargetId),
//! [bundle entry ids](EntryId), the [`funcmap`] section and the [`marker`] words that it names.
//!
//! Every value borrows from its input, and prints as text that parses to an equal value.
//!
//! ```
//! use wavesym_grammar::{EntryId, TargetId, Uri};
//!
//! let uri = Uri::parse(b"file:///opt/libk%2B%2B.so#offset=0x2000&size=5856")?;
//! let Uri::File(file) = uri else { unreachable!() };
//! assert!(file.path.bytes().eq(*b"/opt/libk++.so"));
//! assert_eq!(file.range(1 << 20)?, 8192..14048);
//!
//! let entry = EntryId::parse("hipv4-amdgcn-amd-amdhsa--gfx90a:xnack+").unwrap();
//! let target = TargetId::parse(entry.target)?;
//! assert_eq!((target.processor, target.xnack), ("gfx90a", Some(true)));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![no_std]
#![forbid(unsafe_code)]
#![deny(clippy::expect_used, clippy::indexing_slicing, clippy::panic, clippy::unwrap_used)]

mod encoding;
pub mod funcmap;
pub mod marker;
mod syntax;
mod target;
mod uri;

pub use encoding::{EncodingError, encoded_bytes};
pub use target::{EntryId, TargetId, TargetIdError};
pub use uri::{FileUri, MemoryUri, Uri, UriError, UriPath};

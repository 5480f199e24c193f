//! Reads 64-bit little-endian ELF files in place: sections, segments, symbols, notes and
//! relocations, of GPU code objects and of host binaries alike.
//!
//! Nothing is copied or allocated, the bytes may sit at any alignment, and every offset is checked
//! when it is used. What is absent is `None`; what is malformed is an [`Error`].
//!
//! ```
//! use wavesym_elf::{Elf, SectionKind, SymbolKind};
//!
//! fn count_functions(bytes: &[u8]) -> Result<usize, wavesym_elf::Error> {
//!     let symbols = Elf::parse(bytes)?.symbols(SectionKind::SYMTAB)?;
//!     Ok(symbols.iter().filter(|symbol| symbol.kind() == SymbolKind::FUNC).count())
//! }
//!
//! assert_eq!(count_functions(b"#!/bin/sh"), Err(wavesym_elf::Error::NotElf));
//! ```

#![no_std]
#![forbid(unsafe_code)]
#![deny(clippy::expect_used, clippy::indexing_slicing, clippy::panic, clippy::unwrap_used)]

mod address;
mod claims;
mod constants;
mod error;
mod file;
mod header;
mod note;
mod read;
mod relocation;
mod section;
mod segment;
mod symbol;

pub use address::{ElfAddress, FileOffset};
pub use claims::Claims;
pub use constants::{
    Binding, Compression, FileKind, Machine, OsAbi, RelocationKind, SectionKind, SegmentKind,
    SymbolKind, Visibility,
};
pub use error::{Error, Part};
pub use file::Elf;
pub use header::Header;
pub use note::Note;
pub use relocation::Relocation;
pub use section::{Compressed, Section, SectionIndex};
pub use segment::Segment;
pub use symbol::{Symbol, SymbolTable};

/// The first bytes of every ELF file.
pub const MAGIC: [u8; 4] = *b"\x7fELF";

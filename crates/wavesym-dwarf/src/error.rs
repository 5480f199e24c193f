use gimli::SectionId;
use wavesym_bundle::inflate::InflateError;
use wavesym_elf::{Compression, Machine};

/// Why debug info cannot be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file around the debug info is broken.
    #[error(transparent)]
    Elf(#[from] wavesym_elf::Error),
    /// A section is compressed in a way that is neither zlib nor zstd.
    #[error("{0} is compressed by the unknown method {1}")]
    UnknownCompression(&'static str, Compression),
    /// A compressed section did not inflate.
    #[error("cannot read {0}: {1}")]
    Inflate(&'static str, InflateError),
    /// The file is unlinked, and for a machine whose relocations are not known.
    #[error("cannot relocate debug info for machine {0}: link the object first")]
    UnknownRelocations(Machine),
    /// A relocation names no symbol, or a place outside its section.
    #[error("{0} is corrupt: its relocation at offset {1:#x} cannot be applied")]
    Relocation(&'static str, u64),
    /// A unit, function or line program breaks the rules of DWARF.
    #[error("{section} is corrupt at or after offset {offset:#x}: {cause}")]
    Malformed {
        /// Where the broken part lies.
        section: &'static str,
        /// Where in that section it starts.
        offset: usize,
        /// What is wrong with it.
        cause: Cause,
    },
    /// A section passes [`Limits::debug_section_size`](crate::Limits::debug_section_size).
    #[error("{0} would inflate to more than the `debug_section_size` limit of {1} bytes")]
    SectionSize(&'static str, u64),
    /// A function passes [`Limits::inline_depth`](crate::Limits::inline_depth).
    #[error("calls are inlined deeper than the `inline_depth` limit of {0}")]
    InlineDepth(u32),
    /// Indexing passes [`Limits::debug_expansion`](crate::Limits::debug_expansion).
    #[error("the debug info expands by more than the `debug_expansion` limit of {0} times")]
    Expansion(u32),
}

/// The rule of DWARF that a file breaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Cause(gimli::Error);

/// An error that may not yet say where it happened.
pub(crate) enum ReadError {
    Unlocated(gimli::Error),
    Located(Error),
}

impl ReadError {
    pub(crate) fn at(self, section: SectionId, offset: usize) -> Error {
        match self {
            Self::Unlocated(cause) => {
                Error::Malformed { section: section.name(), offset, cause: Cause(cause) }
            }
            Self::Located(error) => error,
        }
    }
}

impl From<gimli::Error> for ReadError {
    fn from(error: gimli::Error) -> Self {
        Self::Unlocated(error)
    }
}

impl From<Error> for ReadError {
    fn from(error: Error) -> Self {
        Self::Located(error)
    }
}

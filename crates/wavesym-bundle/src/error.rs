//! Why a container, or a part of it, cannot be read.

use crate::inflate::InflateError;
use crate::{Format, msgpack};

/// A container that could not be read to its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{format} at offset {offset}: {cause}")]
#[non_exhaustive]
pub struct Error {
    /// What was being read.
    pub format: Format,
    /// Where it starts in the scanned bytes.
    pub offset: usize,
    /// What is wrong with it.
    pub cause: Cause,
}

/// What is wrong with a container.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// A header or a part lies past the container's end.
    #[error("it is truncated or corrupt: it needs {needed} bytes and has {available}")]
    Truncated {
        /// The least size that would hold what was being read.
        needed: u64,
        /// The size that there is.
        available: u64,
    },
    /// The named field holds a value that the format does not allow.
    #[error("it is corrupt: its {0} is malformed")]
    Malformed(&'static str),
    /// The parts add up to more than the container.
    #[error("it is corrupt: its parts overlap")]
    Overlap,
    /// What follows a bundle, at this offset, is neither padding nor another bundle.
    #[error("the data at offset {0} is neither padding nor a bundle")]
    Junk(usize),
    /// The format's version is not one that is known.
    #[error("version {0} of this format is not supported; a newer wavesym may read it")]
    Version(u32),
    /// The compression method is not one that is known.
    #[error("its compression method is not supported; a newer wavesym may read it")]
    Method,
    /// The archive only names its members.
    #[error("it is a thin archive, which holds no code; name its member files instead")]
    ThinArchive,
    /// The host file has a section for GPU code, but the contents were taken out.
    #[error(
        "its GPU code was taken out, as in a separate debug file; name the binary that it came from"
    )]
    CodeRemoved,
    /// The host file has no section table, which is what says where GPU code is.
    #[error("its section table was stripped, so GPU code cannot be found; use an unstripped copy")]
    NoSections,
    /// Containers lie deeper than [`Limits::nesting`](crate::Limits::nesting).
    #[error("containers lie inside each other deeper than the `nesting` limit of {0}")]
    TooDeep(usize),
    /// There are more parts than [`Limits::entries`](crate::Limits::entries).
    #[error("it has more parts than the `entries` limit of {0}")]
    TooMany(usize),
    /// The caller of [`scan_within`](crate::scan_within) did not allow this many bytes to be
    /// inflated.
    #[error("finding its end would take inflating {0} bytes")]
    Declined(u64),
    /// A host ELF file is damaged.
    #[error(transparent)]
    Elf(#[from] wavesym_elf::Error),
    /// A kpack table is damaged.
    #[error(transparent)]
    MessagePack(#[from] msgpack::Error),
    /// The end of a compressed stream could not be found.
    #[error(transparent)]
    Inflate(#[from] InflateError),
}

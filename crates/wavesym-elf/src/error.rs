//! Why a file, or a part of it, cannot be read.

use core::fmt;

use crate::SectionIndex;

/// Why a file, or a part of it, cannot be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The bytes do not start with [`MAGIC`](crate::MAGIC).
    #[error("not an ELF file")]
    NotElf,
    /// The file is 32-bit, or of no known class.
    #[error("not a 64-bit ELF file (its class is {0})")]
    Class(u8),
    /// The file is big-endian, or of no known byte order.
    #[error("not a little-endian ELF file (its byte order is {0})")]
    ByteOrder(u8),
    /// A part lies past the end of the file.
    #[error(
        "the file is truncated or corrupt: it has {available} bytes, \
         but {part} takes {size} at offset {offset}"
    )]
    Truncated {
        /// What was being read.
        part: Part,
        /// Where it is said to start.
        offset: u64,
        /// How long it is said to be.
        size: u64,
        /// The length of the file.
        available: u64,
    },
    /// A part is not made of whole records of the size that ELF64 gives them.
    #[error("{0} is corrupt: its records have the wrong size")]
    RecordSize(Part),
    /// Something refers to a section that the file does not have.
    #[error("the file is corrupt: it refers to section {0}, which it does not have")]
    NoSuchSection(SectionIndex),
    /// A name starts or ends outside its string table.
    #[error("the file is corrupt: the name at offset {0} runs outside its string table")]
    Name(u32),
    /// A note runs past the end of its section or segment.
    #[error("{0} is corrupt: a note runs past its end")]
    Note(Part),
    /// A part shares its bytes with others of its kind.
    #[error("the file is corrupt: {0} overlaps others")]
    Overlap(Part),
    /// A part holds relocations in the experimental CREL form.
    #[error("{0} holds compact relocations, which are not read: link the object first")]
    CompactRelocations(Part),
}

/// A part of an ELF file, as an [`Error`] names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Part {
    /// The file header.
    Header,
    /// The section headers.
    SectionTable,
    /// The program headers.
    SegmentTable,
    /// A section's contents.
    Section(SectionIndex),
    /// A segment's contents.
    Segment(u32),
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Header => f.write_str("the ELF header"),
            Self::SectionTable => f.write_str("the section table"),
            Self::SegmentTable => f.write_str("the segment table"),
            Self::Section(index) => write!(f, "section {index}"),
            Self::Segment(index) => write!(f, "segment {index}"),
        }
    }
}

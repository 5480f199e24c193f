//! Segments: the file as a loader sees it.

use zerocopy::little_endian::{U32, U64};
use zerocopy::{FromBytes, Immutable, KnownLayout, Unaligned};

use crate::read::Image;
use crate::{ElfAddress, Error, FileOffset, Part, SegmentKind};

const EXECUTABLE: u32 = 0x1;

#[derive(Debug, FromBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
pub(crate) struct SegmentHeader {
    kind: U32,
    flags: U32,
    offset: U64,
    address: U64,
    _physical_address: U64,
    file_size: U64,
    memory_size: U64,
    pub(crate) alignment: U64,
}

/// One segment. Its contents are checked when they are asked for.
#[derive(Clone, Copy, Debug)]
pub struct Segment<'a> {
    pub(crate) image: Image<'a>,
    pub(crate) header: &'a SegmentHeader,
    pub(crate) index: u32,
}

impl<'a> Segment<'a> {
    /// What it is for.
    pub fn kind(&self) -> SegmentKind {
        SegmentKind(self.header.kind.get())
    }

    /// Whether it may be run.
    pub fn is_executable(&self) -> bool {
        self.header.flags.get() & EXECUTABLE != 0
    }

    /// The address of its first byte.
    pub fn address(&self) -> ElfAddress {
        ElfAddress(self.header.address.get())
    }

    /// Where its contents start.
    pub fn offset(&self) -> FileOffset {
        FileOffset(self.header.offset.get())
    }

    /// How many bytes come from the file.
    pub fn file_size(&self) -> u64 {
        self.header.file_size.get()
    }

    /// How many bytes it takes in memory; those past the file's are zero.
    pub fn memory_size(&self) -> u64 {
        self.header.memory_size.get()
    }

    /// The bytes that come from the file.
    pub fn data(&self) -> Result<&'a [u8], Error> {
        self.image.range(self.part(), self.offset().0, self.file_size())
    }

    pub(crate) fn part(&self) -> Part {
        Part::Segment(self.index)
    }
}

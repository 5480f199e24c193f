//! Sections.

use core::fmt;

use zerocopy::little_endian::{U32, U64};
use zerocopy::{FromBytes, Immutable, KnownLayout, Unaligned};

use crate::read::{Image, Strings};
use crate::{Compression, ElfAddress, Error, FileOffset, Part, SectionKind};

/// In a 16-bit field, says that the real number is kept elsewhere.
pub(crate) const EXTENDED_INDEX: u16 = 0xffff;

const ALLOCATED: u64 = 0x2;
const EXECUTABLE: u64 = 0x4;
const COMPRESSED: u64 = 0x800;

#[derive(Debug, FromBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
pub(crate) struct SectionHeader {
    name: U32,
    kind: U32,
    flags: U64,
    address: U64,
    offset: U64,
    pub(crate) size: U64,
    pub(crate) link: U32,
    pub(crate) info: U32,
    alignment: U64,
    _record_size: U64,
}

#[derive(FromBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct CompressionHeader {
    method: U32,
    _reserved: U32,
    size: U64,
    _alignment: U64,
}

/// A section's index in the section table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SectionIndex(pub u32);

impl SectionIndex {
    /// The number as an index into a slice.
    #[inline]
    pub fn as_usize(self) -> usize {
        self.0 as usize
    }
}

impl fmt::Display for SectionIndex {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// One section. Its name and contents are checked when they are asked for.
#[derive(Clone, Copy, Debug)]
pub struct Section<'a> {
    pub(crate) image: Image<'a>,
    pub(crate) names: Result<Strings<'a>, Error>,
    pub(crate) header: &'a SectionHeader,
    pub(crate) index: SectionIndex,
}

/// The contents of a compressed section.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Compressed<'a> {
    /// How it is compressed.
    pub method: Compression,
    /// The size that the file claims for the inflated contents.
    pub size: u64,
    /// The compressed stream.
    pub data: &'a [u8],
}

impl<'a> Section<'a> {
    /// Its index in the section table.
    #[inline]
    pub fn index(&self) -> SectionIndex {
        self.index
    }

    /// Its name.
    pub fn name(&self) -> Result<&'a [u8], Error> {
        self.name_up_to(usize::MAX)
    }

    /// At most this many bytes of its name, at a cost that does not depend on the rest.
    pub fn name_up_to(&self, most: usize) -> Result<&'a [u8], Error> {
        self.names?.get(self.header.name.get(), most)
    }

    /// Whether it has this name. The cost depends on `name` alone, however long its own is.
    pub fn is_named(&self, name: &str) -> Result<bool, Error> {
        self.names?.equals(self.header.name.get(), name)
    }

    /// What it holds.
    #[inline]
    pub fn kind(&self) -> SectionKind {
        SectionKind(self.header.kind.get())
    }

    /// Whether it takes memory at run time.
    #[inline]
    pub fn is_allocated(&self) -> bool {
        self.header.flags.get() & ALLOCATED != 0
    }

    /// Whether it holds instructions.
    #[inline]
    pub fn is_executable(&self) -> bool {
        self.header.flags.get() & EXECUTABLE != 0
    }

    /// The address in its header. For an unlinked file, see [`Elf::layout`](crate::Elf::layout).
    #[inline]
    pub fn address(&self) -> ElfAddress {
        ElfAddress(self.header.address.get())
    }

    /// Where its contents start.
    #[inline]
    pub fn offset(&self) -> FileOffset {
        FileOffset(self.header.offset.get())
    }

    /// Its size in bytes: in memory, for a section that takes no room in the file.
    #[inline]
    pub fn size(&self) -> u64 {
        self.header.size.get()
    }

    /// What its address must be a multiple of; at least 1.
    pub fn alignment(&self) -> u64 {
        self.header.alignment.get().max(1)
    }

    /// Its contents as stored; empty for a section that takes no room in the file.
    pub fn data(&self) -> Result<&'a [u8], Error> {
        match self.kind() {
            SectionKind::NULL | SectionKind::NOBITS => Ok(&[]),
            _ => self.image.range(self.part(), self.offset().0, self.size()),
        }
    }

    /// Its compressed contents, or `None` if [`data`](Self::data) can be used as it is.
    pub fn compressed(&self) -> Result<Option<Compressed<'a>>, Error> {
        if self.header.flags.get() & COMPRESSED == 0 || self.kind() == SectionKind::NOBITS {
            return Ok(None);
        }
        let (header, data) = CompressionHeader::ref_from_prefix(self.data()?)
            .map_err(|_| Error::RecordSize(self.part()))?;
        let method = Compression(header.method.get());
        Ok(Some(Compressed { method, size: header.size.get(), data }))
    }

    pub(crate) fn link(&self) -> SectionIndex {
        SectionIndex(self.header.link.get())
    }

    pub(crate) fn part(&self) -> Part {
        Part::Section(self.index)
    }
}

//! The file header.

use zerocopy::little_endian::{U16, U32, U64};
use zerocopy::{FromBytes, Immutable, KnownLayout, Unaligned};

use crate::read::Image;
use crate::{Error, FileKind, FileOffset, MAGIC, Machine, OsAbi, Part};

const CLASS_64: u8 = 2;
const LITTLE_ENDIAN: u8 = 1;

/// The first 64 bytes of a file, which say what it is.
#[derive(Debug, FromBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
pub struct Header {
    _identity: [u8; 7],
    os_abi: u8,
    abi_version: u8,
    _padding: [u8; 7],
    kind: U16,
    machine: U16,
    _version: U32,
    _entry: U64,
    pub(crate) segments_offset: U64,
    pub(crate) sections_offset: U64,
    flags: U32,
    _header_size: U16,
    pub(crate) segment_size: U16,
    pub(crate) segment_count: U16,
    pub(crate) section_size: U16,
    pub(crate) section_count: U16,
    pub(crate) names_section: U16,
}

impl Header {
    /// Reads the header alone, so `bytes` need not hold the rest of the file.
    pub fn parse(bytes: &[u8]) -> Result<&Self, Error> {
        match *bytes.strip_prefix(&MAGIC).ok_or(Error::NotElf)? {
            [class, ..] if class != CLASS_64 => Err(Error::Class(class)),
            [_, order, ..] if order != LITTLE_ENDIAN => Err(Error::ByteOrder(order)),
            _ => Self::ref_from_prefix(bytes)
                .map(|(header, _)| header)
                .map_err(|_| Image(bytes).truncated(Part::Header, 0, size_of::<Self>() as u64)),
        }
    }

    /// What the file is for.
    pub fn kind(&self) -> FileKind {
        FileKind(self.kind.get())
    }

    /// The instruction set.
    pub fn machine(&self) -> Machine {
        Machine(self.machine.get())
    }

    /// The runtime that the file is built for.
    pub fn os_abi(&self) -> OsAbi {
        OsAbi(self.os_abi)
    }

    /// The version of that runtime's conventions.
    pub fn abi_version(&self) -> u8 {
        self.abi_version
    }

    /// `e_flags`, whose meaning depends on the machine.
    pub fn flags(&self) -> u32 {
        self.flags.get()
    }

    /// Where the section table starts; 0 if there is none.
    pub fn section_table(&self) -> FileOffset {
        FileOffset(self.sections_offset.get())
    }
}

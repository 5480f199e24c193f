//! What lies at one address.

use super::{Binary, Symbol};
use crate::{DwarfError, ElfAddress, FileOffset, Frames};

/// A place in a binary's code.
#[derive(Clone, Copy, Debug)]
pub struct Site<'a> {
    binary: &'a Binary,
    address: ElfAddress,
    function: Option<Symbol<'a>>,
}

/// The address lies in no section that holds code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0} is outside the binary's code")]
pub struct NotCode(pub ElfAddress);

impl Binary {
    /// What lies at `address`. Nothing is allocated once the indexes that an answer needs are built.
    #[inline]
    pub fn lookup(&self, address: ElfAddress) -> Result<Site<'_>, NotCode> {
        let function = self.function_at(address);
        if function.is_some() || self.0.sections.is_code(address) {
            Ok(Site { binary: self, address, function })
        } else {
            Err(NotCode(address))
        }
    }

    #[inline]
    pub(super) fn frames_in<'a>(
        &'a self,
        function: Option<Symbol<'a>>,
        address: ElfAddress,
    ) -> Result<Frames<'a>, DwarfError> {
        let Some(dwarf) = self.dwarf() else { return Ok(Frames::default()) };
        Ok(dwarf.frames(address)?.in_symbol(function.map(|function| function.text())))
    }
}

impl<'a> Site<'a> {
    /// The binary that it lies in.
    pub fn binary(&self) -> &'a Binary {
        self.binary
    }

    /// Its ELF address.
    pub fn address(&self) -> ElfAddress {
        self.address
    }

    /// Its position in the file; `None` in a debug file, which has no code.
    pub fn file_offset(&self) -> Option<FileOffset> {
        let Some(section) = self.binary.section_at(self.address) else {
            return self.binary.0.sections.segment_offset(self.address);
        };
        section.file_offset()?.checked_add(self.address.offset_from(section.start)?)
    }

    /// The function that holds it. Padding, and code whose symbol was stripped, have none.
    #[inline]
    pub fn function(&self) -> Option<Symbol<'a>> {
        self.function
    }

    /// How far into that function it lies.
    #[inline]
    pub fn function_offset(&self) -> Option<u64> {
        self.address.offset_from(self.function?.address())
    }

    /// Its source line and inline stack, innermost first; empty without debug info.
    #[inline]
    pub fn frames(&self) -> Result<Frames<'a>, DwarfError> {
        self.binary.frames_in(self.function, self.address)
    }
}

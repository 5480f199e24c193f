//! What lies at one address.

use wavesym_dwarf::Frames;
use wavesym_elf::{ElfAddress, FileOffset};
use wavesym_isa::{Unsupported, WaveSize};

use crate::{CodeObject, Decoded, Function, LookupError};

/// A place in an object's code. Its instruction and frames are worked out when asked for, and a
/// failure of one never costs the other.
#[derive(Clone, Copy, Debug)]
pub struct Site<'a> {
    object: &'a CodeObject<'a>,
    address: ElfAddress,
    file_offset: FileOffset,
    /// From here to the end of the section.
    bytes: &'a [u8],
    function: Option<Function<'a>>,
}

impl CodeObject<'_> {
    /// What lies at `address`, which is taken to be the start of an instruction. Nothing is
    /// allocated once the indexes that an answer needs have been built.
    #[inline]
    pub fn lookup(&self, address: ElfAddress) -> Result<Site<'_>, LookupError> {
        let (file_offset, bytes) = self.code.at(address).ok_or_else(|| self.code.miss(address))?;
        if !address.0.is_multiple_of(4) {
            return Err(LookupError::Misaligned(address));
        }
        let function = self.function_at(address);
        if function.is_some_and(|function| address.0 < function.record.entry) {
            return Err(LookupError::KernelHeader(address));
        }
        Ok(Site { object: self, address, file_offset, bytes, function })
    }
}

impl<'a> Site<'a> {
    /// The object that it lies in.
    #[inline]
    pub fn object(&self) -> &'a CodeObject<'a> {
        self.object
    }

    /// Its ELF address.
    #[inline]
    pub fn address(&self) -> ElfAddress {
        self.address
    }

    /// Its position in the ELF image.
    #[inline]
    pub fn file_offset(&self) -> FileOffset {
        self.file_offset
    }

    /// The function that holds it. Padding, and code whose symbol was stripped, have none.
    #[inline]
    pub fn function(&self) -> Option<Function<'a>> {
        self.function
    }

    /// How far into that function it lies.
    #[inline]
    pub fn function_offset(&self) -> Option<u64> {
        self.address.offset_from(self.function?.address())
    }

    /// Its source line and inline stack, innermost first; empty without debug info.
    #[inline]
    pub fn frames(&self) -> Result<Frames<'a>, wavesym_dwarf::Error> {
        self.object.frames_in(self.function, self.address)
    }

    /// The wave size that the code here is decoded with.
    #[inline]
    pub fn wave_size(&self) -> WaveSize {
        self.object.wave_size_in(self.function)
    }

    /// The instruction here, decoded with its function's wave size.
    #[inline]
    pub fn instruction(&self) -> Result<Decoded<'a>, Unsupported> {
        Ok(Decoded::first(&self.object.decoder_in(self.function)?, self.bytes, self.address))
    }
}

//! Decodes, classifies and prints AMD GPU instructions.

#![no_std]
#![forbid(unsafe_code)]
#![deny(clippy::expect_used, clippy::indexing_slicing, clippy::panic, clippy::unwrap_used)]

mod processor;

use core::fmt;

pub use processor::{Processor, WaveSize};

/// The most bytes that one instruction has.
pub const MAX_SIZE: usize = 20;
/// Room for any instruction's text, and for the padding that fast printing writes past its end.
pub const TEXT_CAPACITY: usize = 320;

/// There are no instruction tables for this processor and wave size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unsupported {
    /// The processor is older or newer than the tables, or its family's feature is off.
    Processor(Processor),
    /// The processor does not run waves of this size.
    WaveSize(Processor, WaveSize),
}

impl fmt::Display for Unsupported {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self:?}")
    }
}
impl core::error::Error for Unsupported {}

/// Why bytes are not an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DecodeError {
    /// The bytes end inside the instruction.
    Truncated,
    /// The processor has no such opcode.
    UnknownOpcode,
    /// The opcode exists, but a field holds a value that it does not allow.
    BadOperand,
}

impl fmt::Display for DecodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self:?}")
    }
}
impl core::error::Error for DecodeError {}

/// Decodes for one processor and wave size. Making one searches a table: keep it.
#[derive(Clone, Copy, Debug)]
pub struct Decoder(Processor);

impl Decoder {
    /// The decoder for this processor and wave size.
    pub fn new(processor: Processor, wave: WaveSize) -> Result<Self, Unsupported> {
        if !matches!(processor.version(), Some((8..=12, _))) {
            return Err(Unsupported::Processor(processor));
        }
        if !processor.wave_sizes().contains(&wave) {
            return Err(Unsupported::WaveSize(processor, wave));
        }
        Ok(Self(processor))
    }

    /// The processor that this decodes for.
    pub fn processor(&self) -> Processor {
        self.0
    }

    /// Decodes the instruction at the start of `bytes`.
    pub fn decode(&self, bytes: &[u8]) -> Result<Instruction, DecodeError> {
        bytes.get(..4).ok_or(DecodeError::Truncated)?;
        Err(DecodeError::UnknownOpcode)
    }
}

/// What kind of work an instruction does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs)]
pub enum Class {
    Valu,
    Salu,
    Matrix,
    VectorMemory,
    ScalarMemory,
    Lds,
    Export,
    Branch,
    Wait,
    Barrier,
    Message,
}

impl Class {
    /// The class's name in lower case, such as `vector_memory`.
    pub fn name(self) -> &'static str {
        ""
    }
}

/// The caller's room for an instruction's text.
#[derive(Clone, Debug)]
pub struct TextBuffer([u8; TEXT_CAPACITY]);

impl TextBuffer {
    /// An empty buffer.
    pub const fn new() -> Self {
        Self([0; TEXT_CAPACITY])
    }
}

impl Default for TextBuffer {
    fn default() -> Self {
        Self::new()
    }
}

/// The high bits of vector register numbers that `s_set_vgpr_msb` has chosen, on gfx125x.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct VgprMsb(u8);

/// One decoded instruction.
#[derive(Clone, Copy, Debug)]
pub struct Instruction(u8);

impl Instruction {
    /// The size in bytes.
    pub fn size(&self) -> usize {
        self.0.into()
    }

    /// The text's first word.
    pub fn mnemonic(&self) -> &'static str {
        ""
    }

    /// What kind of work it does.
    pub fn class(&self) -> Class {
        Class::Salu
    }

    /// Where a direct branch or call at `address` goes. The offset is always the text's last word.
    pub fn branch_target(&self, _address: u64) -> Option<u64> {
        None
    }

    /// Prints LLVM's text.
    pub fn format<'b>(&self, buffer: &'b mut TextBuffer) -> &'b str {
        let length = self.write(&mut buffer.0);
        buffer.0.get(..length).and_then(|text| core::str::from_utf8(text).ok()).unwrap_or_default()
    }

    /// Prints LLVM's text at the start of `out`, and gives its length. The text is printable
    /// ASCII without `"` or `\`; bytes after it are left undefined.
    pub fn write(&self, _out: &mut [u8; TEXT_CAPACITY]) -> usize {
        0
    }

    /// Like [`write`](Self::write), for a listing: follows `s_set_vgpr_msb` in `msb`, and adds
    /// the real register as llvm-objdump does, `v1 /*v257*/`.
    pub fn write_in_listing(&self, _msb: &mut VgprMsb, out: &mut [u8; TEXT_CAPACITY]) -> usize {
        self.write(out)
    }
}

impl fmt::Display for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.format(&mut TextBuffer::new()))
    }
}

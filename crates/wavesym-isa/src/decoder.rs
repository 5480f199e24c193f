//! From bytes to an [`Instruction`].

use core::fmt;
use core::hint::cold_path;

use crate::bits::Bits;
use crate::find::{self, Found};
use crate::tables::{self, ProcessorTables};
use crate::{Instruction, Processor, WaveSize};

/// There are no instruction tables for this processor and wave size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Unsupported {
    /// The processor is older or newer than the tables, or its family's feature is off.
    #[error("this build has no instruction tables for {0}")]
    Processor(Processor),
    /// The processor does not run waves of this size.
    #[error("{0} does not run waves of {lanes} lanes", lanes = .1.lanes())]
    WaveSize(Processor, WaveSize),
}

/// Why bytes are not an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DecodeError {
    /// The bytes end inside the instruction.
    #[error("the bytes end inside an instruction")]
    Truncated,
    /// The processor has no such opcode.
    #[error("the processor has no such opcode")]
    UnknownOpcode,
    /// The opcode exists, but an operand or a reserved field holds a value that it does not allow.
    #[error("a field holds a value that the opcode does not allow")]
    BadOperand,
}

/// Decodes for one processor and wave size.
#[derive(Clone, Copy)]
pub struct Decoder {
    dialect: &'static ProcessorTables,
    processor: Processor,
    wave: WaveSize,
}

impl Decoder {
    /// The decoder for this processor and wave size.
    pub fn new(processor: Processor, wave: WaveSize) -> Result<Self, Unsupported> {
        match tables::dialect(processor.machine(), wave) {
            Some(dialect) => Ok(Self { dialect, processor, wave }),
            None if tables::dialect(processor.machine(), processor.default_wave_size())
                .is_some() =>
            {
                Err(Unsupported::WaveSize(processor, wave))
            }
            None => Err(Unsupported::Processor(processor)),
        }
    }

    /// The processor that this decodes for.
    pub fn processor(&self) -> Processor {
        self.processor
    }

    /// The wave size that this decodes for.
    pub fn wave_size(&self) -> WaveSize {
        self.wave
    }

    /// Whether some instruction that this decodes has this [mnemonic](Instruction::mnemonic).
    ///
    /// It searches the whole table, which takes microseconds.
    pub fn has_mnemonic(&self, mnemonic: &str) -> bool {
        let mut forms = self.dialect.family.forms.iter();
        forms.any(|form| form.dialects & self.dialect.bit != 0 && form.mnemonic() == mnemonic)
    }

    /// Decodes the instruction at the start of `bytes`.
    #[inline(always)]
    pub fn decode(&self, bytes: &[u8]) -> Result<Instruction, DecodeError> {
        // The instruction is put together last, from values in registers: a copy of one that was
        // just written field by field would stall for longer than all the rest takes.
        let dialect = self.dialect;
        let usual = bytes.first_chunk().and_then(|all| find::usual(dialect, Bits::new(all).low));
        let Found { form, layout, extent } = match usual {
            Some(found) => found,
            None => {
                cold_path();
                find::any(dialect, bytes)?
            }
        };
        Ok(Instruction { dialect, form, layout, bits: Bits::read(bytes), extent })
    }
}

impl fmt::Debug for Decoder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Decoder").field(&self.processor).field(&self.wave).finish()
    }
}

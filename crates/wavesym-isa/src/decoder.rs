//! From bytes to an [`Instruction`].

use core::fmt;
use core::hint::cold_path;

use crate::bits::Bits;
use crate::find::{self, Found};
use crate::tables::{self, Dialect};
use crate::{Access, Encoding, Instruction, MAX_SIZE, Processor, WaveSize};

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
    dialect: &'static Dialect,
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

    /// Like [`decode`](Self::decode), but also takes what LLVM's C API rejects though the hardware
    /// runs it and llvm-objdump prints it: a `v_cmpx_*_e64` whose unused result field does not name
    /// `exec`, as older compilers wrote it.
    #[inline(always)]
    pub fn decode_leniently(&self, bytes: &[u8]) -> Result<Instruction, DecodeError> {
        self.decode(bytes).or_else(|error| self.decode_old_cmpx(bytes).ok_or(error))
    }

    #[cold]
    fn decode_old_cmpx(&self, bytes: &[u8]) -> Option<Instruction> {
        const EXEC: u8 = 126;
        let mut mended = [EXEC; MAX_SIZE];
        mended.iter_mut().zip(bytes).skip(1).for_each(|(to, from)| *to = *from);
        let instruction = self.decode(mended.get(..bytes.len().min(MAX_SIZE))?).ok()?;
        let has_no_result = instruction.operands().all(|operand| operand.access == Access::Read);
        let is_cmpx = instruction.encoding() == Encoding::Vop3
            && instruction.mnemonic().starts_with("v_cmpx");
        (is_cmpx && has_no_result).then_some(instruction)
    }
}

impl fmt::Debug for Decoder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Decoder").field(&self.processor).field(&self.wave).finish()
    }
}

//! From bytes to an [`Instruction`].

use core::fmt;

use crate::instruction::{Instruction, LiteralPlace, MAX_SIZE};
use crate::tables::{self, Dialect, Form, Layout, Meaning, Probe, Style};
use crate::{Processor, WaveSize};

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
    #[inline]
    pub fn decode(&self, bytes: &[u8]) -> Result<Instruction, DecodeError> {
        match bytes.first_chunk().and_then(|bytes| self.decode_usual(words(bytes))) {
            Some(instruction) => Ok(instruction),
            None => self.decode_any(bytes),
        }
    }

    /// Decodes an instruction whose first matching form passes its probes: nearly all real code.
    #[inline(always)]
    fn decode_usual(&self, words: [u32; 5]) -> Option<Instruction> {
        let (form, layout) =
            self.forms(words[0]).find(|(form, layout)| mismatch(form, layout, &words) == 0)?;
        let verdict = layout.probes.iter().fold(0, |all, probe| all | probe.verdict(&words));
        let mut instruction = Instruction::new(self.dialect, form, layout, words);
        match verdict & (Probe::LITERAL | self.dialect.doubt) {
            0 => {}
            Probe::LITERAL if layout.size < self.dialect.longest => {
                instruction.place_literal(LiteralPlace::narrow(layout.size / 4));
            }
            _ => return None,
        }
        Some(instruction)
    }

    /// Decodes anything, by looking at every operand of every form that might fit.
    #[inline(never)]
    fn decode_any(&self, bytes: &[u8]) -> Result<Instruction, DecodeError> {
        if bytes.len() < 4 {
            return Err(DecodeError::Truncated);
        }
        let mut padded = [0; MAX_SIZE];
        padded.iter_mut().zip(bytes).for_each(|(to, from)| *to = *from);
        let words = words(&padded);
        let known_bits = 8 * bytes.len().min(16) as u32;

        let mut error = DecodeError::UnknownOpcode;
        let mut refused_rank = None;
        for (form, layout) in self.forms(words[0]) {
            if error == DecodeError::UnknownOpcode {
                error = DecodeError::BadOperand;
            }
            let fits = mismatch(form, layout, &words).trailing_zeros() >= known_bits;
            if !fits || refused_rank == Some(form.rank()) {
                continue;
            }
            let mut instruction = Instruction::new(self.dialect, form, layout, words);
            if check_operands(&mut instruction, layout).is_none()
                || instruction.size() > self.dialect.longest.into()
            {
                refused_rank = Some(form.rank());
            } else if instruction.size() <= bytes.len() {
                return Ok(instruction);
            } else {
                error = DecodeError::Truncated;
            }
        }
        Err(error)
    }

    /// This dialect's forms of the opcode in `word`, in the order to try them.
    #[inline(always)]
    fn forms(&self, word: u32) -> impl Iterator<Item = (&'static Form, &'static Layout)> {
        let Dialect { family, bit, .. } = *self.dialect;
        let start = family.roots.get(word as usize >> 23).and_then(|root| {
            let run = |shift: u8, mask: u16| word.wrapping_shr(shift.into()) as u16 & mask;
            let opcode = run(root.shifts[0], root.masks[0]) | run(root.shifts[1], root.masks[1]);
            family.opcodes.get(usize::from(root.start) + usize::from(opcode))
        });
        let mut next = start.map_or(usize::MAX, |&start| start.into());
        core::iter::from_fn(move || {
            loop {
                let form = family.forms.get(next)?;
                next = if form.is_last() { usize::MAX } else { next + 1 };
                if form.dialects & bit != 0 {
                    return Some((form, family.layouts.get(usize::from(form.layout))?));
                }
            }
        })
    }
}

#[inline(always)]
fn words(bytes: &[u8; MAX_SIZE]) -> [u32; 5] {
    let (chunks, _) = bytes.as_chunks();
    core::array::from_fn(|n| chunks.get(n).map_or(0, |&chunk| u32::from_le_bytes(chunk)))
}

/// The form's fixed bits that `words` do not have.
#[inline(always)]
fn mismatch(form: &Form, layout: &Layout, &[a, b, c, d, _]: &[u32; 5]) -> u128 {
    let join = |low: u32, high: u32| u64::from(low) | u64::from(high) << 32;
    let [upper_mask, upper_value] = layout.upper;
    u128::from(join(a, b) & layout.mask ^ form.value)
        | u128::from(join(c, d) & upper_mask ^ upper_value) << 64
}

/// Checks that every field has a meaning, and finds the one literal that all operands share.
fn check_operands(instruction: &mut Instruction, layout: &Layout) -> Option<()> {
    let mut wants_literal = false;
    for slot in instruction.slots() {
        let meaning = match slot.style {
            Style::Word(_) | Style::ImageData | Style::ImageAddress(_) => instruction.word(slot).2,
            Style::Literal => {
                let own = LiteralPlace::of(slot);
                match instruction.literal_place() {
                    None => instruction.place_literal(own),
                    Some(other) if instruction.literal_in(other) == instruction.literal_in(own) => {
                    }
                    Some(_) => return None,
                }
                continue;
            }
            _ => continue,
        };
        match meaning {
            Meaning::Invalid => return None,
            Meaning::Literal => wants_literal = true,
            Meaning::WideLiteral if instruction.literal_place().is_none() => {
                instruction.place_literal(LiteralPlace::wide(layout.wide_literal_at));
            }
            _ => {}
        }
    }
    if wants_literal && instruction.literal_place().is_none() {
        instruction.place_literal(LiteralPlace::narrow(layout.size / 4));
    }
    Some(())
}

impl fmt::Debug for Decoder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Decoder").field(&self.processor).field(&self.wave).finish()
    }
}

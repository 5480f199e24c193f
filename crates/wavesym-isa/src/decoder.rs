//! From bytes to an [`Instruction`].

use core::fmt;

use crate::bits::Bits;
use crate::instruction::{Extent, Instruction, LiteralPlace};
use crate::tables::{self, Dialect, Family, Form, Layout, Meaning, Probe, Root, Style};
use crate::{Access, Encoding, MAX_SIZE, Processor, WaveSize};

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
        let bits = Bits::read(bytes);
        let usual =
            find_usual(dialect, &bits).filter(|found| bytes.len() >= found.extent.size.into());
        let Found { form, layout, extent } = match usual {
            Some(found) => found,
            None => find_any(dialect, bytes)?,
        };
        Ok(Instruction { dialect, form, layout, bits, extent })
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

struct Found {
    form: &'static Form,
    layout: &'static Layout,
    extent: Extent,
}

/// Finds the form of an instruction whose operands all pass their probes: nearly all real code.
#[inline(always)]
fn find_usual(dialect: &'static Dialect, bits: &Bits) -> Option<Found> {
    let (root, forms) = forms(dialect, bits.low as u32)?;
    let (form, layout) = 'scan: {
        for form in forms {
            let layout = dialect.family.layouts.get(usize::from(form.layout))?;
            if low_mismatch(form, layout, bits) == 0 && form.dialects & dialect.bit != 0 {
                break 'scan (form, layout);
            } else if form.is_last() {
                break;
            }
        }
        return None;
    };
    let verdict = layout.probes.iter().fold(0, |all, probe| all | probe.verdict(bits.low));
    let extent = Extent::plain(root.size);
    if layout.size != root.size || (layout.upper != 0 && upper_mismatch(dialect, layout, bits) != 0)
    {
        return None;
    }
    match verdict & (Probe::LITERAL | dialect.doubt) {
        0 => Some(Found { form, layout, extent }),
        Probe::LITERAL if root.size < dialect.longest => Some(Found {
            form,
            layout,
            extent: extent.with_literal(LiteralPlace::new(root.size, false)),
        }),
        _ => None,
    }
}

/// Finds the form of any instruction, by looking at every operand of every form that might fit.
#[cold]
fn find_any(dialect: &'static Dialect, bytes: &[u8]) -> Result<Found, DecodeError> {
    if bytes.len() < 4 {
        return Err(DecodeError::Truncated);
    }
    let bits = Bits::read(bytes);
    let known_bits = 32 * (bytes.len() / 4).min(4) as u32;

    let mut error = DecodeError::UnknownOpcode;
    let mut refused_rank = None;
    let (_, forms) = forms(dialect, bits.low as u32).ok_or(error)?;
    let own = forms.split_inclusive(Form::is_last).next().unwrap_or_default();
    for form in own.iter().filter(|form| form.dialects & dialect.bit != 0) {
        let layout = dialect.family.layouts.get(usize::from(form.layout)).ok_or(error)?;
        if error == DecodeError::UnknownOpcode {
            error = DecodeError::BadOperand;
        }
        let mismatch = u128::from(low_mismatch(form, layout, &bits))
            | u128::from(upper_mismatch(dialect, layout, &bits)) << 64;
        if mismatch.trailing_zeros() < known_bits || refused_rank == Some(form.rank()) {
            continue;
        }
        let extent = Extent::plain(layout.size);
        let checked = || check_operands(&Instruction { dialect, form, layout, bits, extent });
        match if bytes.len() < layout.size.into() { Some(extent) } else { checked() } {
            Some(extent) if extent.size <= dialect.longest => {
                if bytes.len() >= extent.size.into() {
                    return Ok(Found { form, layout, extent });
                }
                error = DecodeError::Truncated;
            }
            _ => refused_rank = Some(form.rank()),
        }
    }
    Err(error)
}

/// The root of `word`, and the forms from the first of its opcode on.
#[inline(always)]
fn forms(dialect: &'static Dialect, word: u32) -> Option<(&'static Root, &'static [Form])> {
    let Family { roots, opcodes, forms, .. } = dialect.family;
    let root = roots.get(word as usize >> 23)?;
    let run = |shift: u8, mask: u16| word.wrapping_shr(shift.into()) as usize & usize::from(mask);
    let opcode = run(root.shifts[0], root.masks[0]) + run(root.shifts[1], root.masks[1]);
    Some((root, forms.get(usize::from(*opcodes.get(usize::from(root.start) + opcode)?)..)?))
}

/// The fixed bits of the form's first two words that `bits` do not have.
#[inline(always)]
fn low_mismatch(form: &Form, layout: &Layout, bits: &Bits) -> u64 {
    bits.low & layout.mask ^ (u64::from(form.value) | u64::from(layout.second) << 32)
}

/// Likewise, for the next two.
#[inline(always)]
fn upper_mismatch(dialect: &Dialect, layout: &Layout, bits: &Bits) -> u64 {
    let upper = dialect.family.uppers.get(usize::from(layout.upper));
    upper.map_or(0, |[mask, value]| bits.high & mask ^ value)
}

/// Checks that every field has a meaning, and finds the one literal that all operands share.
fn check_operands(instruction: &Instruction) -> Option<Extent> {
    let Instruction { layout, bits, extent, .. } = *instruction;
    let (mut literal, mut wants_literal) = (None, false);
    for slot in instruction.slots() {
        match slot.style {
            Style::Word(_) | Style::ImageData | Style::ImageAddress(_) => {
                match instruction.word(slot).2 {
                    Meaning::Invalid => return None,
                    Meaning::Literal => wants_literal = true,
                    Meaning::WideLiteral => {
                        _ = literal
                            .get_or_insert(LiteralPlace::new(4 * layout.wide_literal_at, true))
                    }
                    _ => {}
                }
            }
            Style::Literal => {
                let own = LiteralPlace::of(slot);
                let shared = *literal.get_or_insert(own);
                if shared.read(&bits) != own.read(&bits) {
                    return None;
                }
            }
            Style::Number(_) | Style::Optional(_) | Style::Lanes => {}
        }
    }
    let literal = literal.or(wants_literal.then(|| LiteralPlace::new(layout.size, false)));
    Some(literal.map_or(extent, |literal| extent.with_literal(literal)))
}

impl fmt::Debug for Decoder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Decoder").field(&self.processor).field(&self.wave).finish()
    }
}

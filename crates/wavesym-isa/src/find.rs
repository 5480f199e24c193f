//! Finds the form that an instruction's bits have.

use crate::DecodeError;
use crate::bits::Bits;
use crate::instruction::{Extent, Instruction, LiteralPlace};
use crate::tables::{Dialect, Family, Form, Layout, Meaning, Probe, Root, Style};

pub(crate) struct Found {
    pub(crate) form: &'static Form,
    pub(crate) layout: &'static Layout,
    pub(crate) extent: Extent,
}

/// Finds the form of an instruction whose operands all pass their probes: nearly all real code.
#[inline(always)]
pub(crate) fn usual(dialect: &'static Dialect, bits: &Bits) -> Option<Found> {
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
pub(crate) fn any(dialect: &'static Dialect, bytes: &[u8]) -> Result<Found, DecodeError> {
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
        // Fields that are cut off cannot be judged.
        let checked = match bytes.len() < layout.size.into() {
            true => Some(extent),
            false => check_operands(&Instruction { dialect, form, layout, bits, extent }),
        };
        match checked {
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
    let wide = LiteralPlace::new(4 * layout.wide_literal_at, true);
    let (mut literal, mut wants_literal) = (None, false);
    for slot in instruction.slots() {
        match slot.style {
            Style::Word(_) | Style::ImageData | Style::ImageAddress(_) => {
                match instruction.word(slot).2 {
                    Meaning::Invalid => return None,
                    Meaning::Literal => wants_literal = true,
                    Meaning::WideLiteral => literal = literal.or(Some(wide)),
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

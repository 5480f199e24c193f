//! Finds the form that an instruction's bits have.

use core::hint::cold_path;

use crate::bits::Bits;
use crate::instruction::{Extent, Instruction};
use crate::tables::{Form, Layout, LayoutExtras, Probes, ProcessorTables, Root};
use crate::{DecodeError, MAX_SIZE};

pub(crate) struct Found {
    pub(crate) form: &'static Form,
    pub(crate) layout: &'static Layout,
    pub(crate) extent: Extent,
}

/// Finds the form of an instruction whose operands all pass their probes: nearly all real code.
/// `low` is its first two words.
#[inline(always)]
pub(crate) fn usual(dialect: &'static ProcessorTables, low: u64) -> Option<Found> {
    let (&Root { size, .. }, mut number) = first_form(dialect, low as u32)?;
    let (form, layout) = loop {
        let form = dialect.family.forms.get(number)?;
        let layout = dialect.family.layouts.get(usize::from(form.layout))?;
        if low_mismatch(form, layout, low) == 0 && form.dialects & dialect.bit != 0 {
            break (form, layout);
        }
        cold_path();
        if form.is_last() {
            return None;
        }
        number += 1;
    };
    let verdict = layout.probes.verdict(low) & dialect.verdicts;
    if verdict == 0 {
        return Some(Found { form, layout, extent: Extent::plain(size) });
    }
    cold_path();
    let extent = Extent::ending_in_literal(size);
    (verdict == Probes::LITERAL && size < dialect.longest).then_some(Found { form, layout, extent })
}

/// Finds the form of any instruction, by looking at every operand of every form that might fit.
#[inline(never)]
pub(crate) fn any(dialect: &'static ProcessorTables, bytes: &[u8]) -> Result<Found, DecodeError> {
    if bytes.len() < 4 {
        return Err(DecodeError::Truncated);
    }
    let bits = Bits::read(bytes);
    // `decode` only tries the fast path when it has `MAX_SIZE` bytes, so try it here.
    if bytes.len() < MAX_SIZE
        && let Some(found) = usual(dialect, bits.low)
        && bytes.len() >= found.extent.size.into()
    {
        return Ok(found);
    }
    let known_words = (bytes.len() / 4).min(4) as u32;
    let known = u128::MAX >> (128 - 32 * known_words);

    let mut error = DecodeError::UnknownOpcode;
    let mut refused_rank = None;
    let (_, first) = first_form(dialect, bits.low as u32).ok_or(error)?;
    for form in dialect.family.forms.get(first..).unwrap_or_default() {
        if form.dialects & dialect.bit != 0 {
            if error == DecodeError::UnknownOpcode {
                error = DecodeError::BadOperand;
            }
            let layout = dialect.family.layouts.get(usize::from(form.layout)).ok_or(error)?;
            let extent = Extent::plain(layout.size);
            let instruction = Instruction { dialect, form, layout, bits, extent };
            if low_mismatch(form, layout, bits.low) & known as u64 == 0
                && upper_mismatch(&instruction) & (known >> 64) as u64 == 0
                && refused_rank != Some(form.rank())
            {
                // Fields that are cut off cannot be judged.
                let is_cut_off = bytes.len() < layout.size.into();
                let checked = if is_cut_off { Some(extent) } else { instruction.check() };
                match checked.filter(|extent| extent.size <= dialect.longest) {
                    Some(extent) if bytes.len() >= extent.size.into() => {
                        return Ok(Found { form, layout, extent });
                    }
                    Some(_) => error = DecodeError::Truncated,
                    None => refused_rank = Some(form.rank()),
                }
            }
        }
        if form.is_last() {
            break;
        }
    }
    Err(error)
}

/// The root of `word`, and the number of its opcode's first form.
#[inline(always)]
fn first_form(dialect: &'static ProcessorTables, word: u32) -> Option<(&'static Root, usize)> {
    let root = dialect.family.roots.get(word as usize >> 23)?;
    let opcode = word.wrapping_shr(root.shift.into()) as u16 & root.mask;
    let first = dialect.family.opcodes.get(usize::from(root.start.wrapping_add(opcode)))?;
    Some((root, usize::from(*first)))
}

/// The fixed bits of the form's first two words that `low` does not have.
#[inline(always)]
fn low_mismatch(form: &Form, layout: &Layout, low: u64) -> u64 {
    low & layout.mask ^ layout.second ^ u64::from(form.value)
}

/// The same for its third and fourth words.
#[inline(always)]
fn upper_mismatch(instruction: &Instruction) -> u64 {
    let mismatch =
        |&LayoutExtras { upper: [mask, value], .. }| instruction.bits.high & mask ^ value;
    instruction.extras().map_or(0, mismatch)
}

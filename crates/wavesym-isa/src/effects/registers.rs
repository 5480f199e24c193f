//! The registers that an instruction reads and writes, whether or not its text shows them.

use core::num::NonZero;
use core::ops::RangeInclusive;

use super::{Effects, RegisterId, RegisterRange, RegisterSet};
use crate::read::Reading;
use crate::tables::effects::{FieldName, IMPLICIT, RegisterOperand, implicit};
use crate::{Access, Class, Encoding, Half, Instruction, Register, RegisterFile, VgprMsb};

/// The source codes of the constants from -16 to 64.
const INLINE_INTEGERS: RangeInclusive<u16> = 128..=208;

/// What an instruction does with some registers in a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct RegisterUse {
    /// The registers.
    pub range: RegisterRange,
    /// Whether it computes with their values, gives them new ones, or both. A result that only
    /// keeps some of its old value is a plain write of a [`part`](Self::part).
    pub access: Access,
    /// How much of each register is read or written.
    pub part: Part,
    /// What the registers are for.
    pub role: Role,
}

impl RegisterUse {
    /// Whether the registers' old value matters: it is read, or part of it is kept.
    #[inline]
    pub fn needs_old_value(&self) -> bool {
        self.access != Access::Write || self.part != Part::Whole
    }

    /// Whether the registers may change.
    #[inline]
    pub fn is_written(&self) -> bool {
        self.access != Access::Read
    }
}

/// How much of a register is read or written. A write leaves the rest as it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    /// All of it, in the lanes that `exec` has on.
    Whole,
    /// The lower 16 bits.
    LowHalf,
    /// The upper 16 bits.
    HighHalf,
    /// Some lanes or bits, or all on a condition.
    Some,
}

/// What an instruction uses a register for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Role {
    /// It gets the result, or what is loaded.
    Result,
    /// The first source, which is a matrix instruction's A.
    Source0,
    /// The second source: a matrix instruction's B, or the lane of `v_readlane` and `v_writelane`.
    Source1,
    /// The third source: a dense matrix instruction's C, or a sparse one's indices.
    Source2,
    /// A lane mask that is a source: a carry, or the choice of `v_cndmask`.
    Mask,
    /// Each lane's address, or its part of one.
    Address,
    /// The scalar address that offsets are added to.
    Base,
    /// A scalar offset.
    Offset,
    /// The descriptor of a buffer or an image.
    Descriptor,
    /// The data of a store or an atomic. Some atomics also return their result here.
    Data,
    /// Any other operand, such as a sampler or a scale.
    Other,
    /// The opcode uses it, though the text does not show it.
    Implicit,
}

impl<'i> Effects<'i> {
    /// Every register that it reads or writes: those of its text in their order, then the implicit.
    ///
    /// `msb` is what `s_set_vgpr_msb` last chose. Only gfx125x needs any but the default.
    #[inline(always)]
    pub fn registers(&self, msb: VgprMsb) -> RegisterUses<'i> {
        let Self { facts, shape, .. } = self;
        let mut implicit = facts.implicit | shape.implicit;
        if self.is_set(FieldName::Gds) {
            implicit |= implicit::READS_M0;
        }
        let may_narrow = facts.part != Part::Whole || shape.field_names & FieldName::NARROWING != 0;
        let operands = shape.registers.of(self.tables().registers).iter();
        RegisterUses { effects: *self, msb, operands, implicit, may_narrow }
    }

    /// The registers of a source that its result depends on. Packed arithmetic on 32-bit values names
    /// a pair, of which `op_sel` and `op_sel_hi` may both choose the same register.
    #[inline]
    pub fn selected(&self, source: &RegisterUse) -> RegisterRange {
        let RegisterRange { first, count } = source.range;
        if count != 2
            || self.instruction.encoding() != Encoding::Vop3p
            || self.instruction.class() != Class::Valu
        {
            return source.range;
        }
        // Where `op_sel` and `op_sel_hi` have their bit for this source.
        let [low, high] = match source.role {
            Role::Source0 => [11, 59],
            Role::Source1 => [12, 60],
            Role::Source2 => [13, 14],
            _ => return source.range,
        }
        .map(|position| (self.bits().low >> position & 1) as usize);
        if low != high && self.instruction.mnemonic() != "v_pk_mov_b32" {
            return source.range;
        }
        RegisterRange { first: source.range.iter().nth(low).unwrap_or(first), count: 1 }
    }

    /// The registers whose values it needs, with those that it partly keeps.
    pub fn reads(&self, msb: VgprMsb) -> RegisterSet {
        let uses = self.registers(msb).filter(RegisterUse::needs_old_value);
        uses.flat_map(|one| one.range.iter()).collect()
    }

    /// The registers that it may change.
    pub fn writes(&self, msb: VgprMsb) -> RegisterSet {
        let uses = self.registers(msb).filter(RegisterUse::is_written);
        uses.flat_map(|one| one.range.iter()).collect()
    }
}

/// The iterator of [`Effects::registers`].
#[derive(Clone)]
pub struct RegisterUses<'i> {
    effects: Effects<'i>,
    msb: VgprMsb,
    operands: core::slice::Iter<'static, RegisterOperand>,
    /// A bit for each row of [`IMPLICIT`] that is still to come.
    implicit: u8,
    /// Whether a result, or the data of a store, may be less than its whole registers.
    may_narrow: bool,
}

impl Iterator for RegisterUses<'_> {
    type Item = RegisterUse;

    #[inline(always)]
    fn next(&mut self) -> Option<RegisterUse> {
        while let Some(operand) = self.operands.next() {
            if let Some(found) = self.explicit(operand) {
                return Some(found);
            }
        }
        self.next_implicit()
    }

    /// Two plain loops are quicker than a call of `next` for each register.
    #[inline(always)]
    fn fold<T, F: FnMut(T, RegisterUse) -> T>(mut self, mut sum: T, mut add: F) -> T {
        for operand in self.operands.as_slice() {
            if let Some(found) = self.explicit(operand) {
                sum = add(sum, found);
            }
        }
        while let Some(found) = self.next_implicit() {
            sum = add(sum, found);
        }
        sum
    }
}

impl RegisterUses<'_> {
    /// What is done with one operand, unless it is a constant.
    #[inline(always)]
    fn explicit(&self, operand: &RegisterOperand) -> Option<RegisterUse> {
        let (range, part) = self.effects.range(operand, self.msb)?;
        let plain = RegisterUse { range, access: operand.access, part, role: operand.role };
        let narrows = self.may_narrow && operand.may_be_partial;
        Some(if narrows { self.effects.narrowed(plain) } else { plain })
    }

    #[inline(always)]
    fn next_implicit(&mut self) -> Option<RegisterUse> {
        let &(first, access) =
            IMPLICIT.get(NonZero::new(self.implicit)?.trailing_zeros() as usize)?;
        self.implicit &= self.implicit - 1;
        let is_mask = first == RegisterId::EXEC_LO || first == RegisterId::VCC_LO;
        let count = if is_mask { self.effects.mask_registers() } else { 1 };
        let range = RegisterRange { first, count };
        Some(RegisterUse { range, access, part: Part::Whole, role: Role::Implicit })
    }
}

impl Effects<'_> {
    #[inline(always)]
    fn mask_registers(&self) -> u8 {
        self.facts.mask_registers.unwrap_or(self.instruction.dialect.effects.mask_registers)
    }

    /// The registers that an operand names.
    #[inline(always)]
    pub(super) fn range(
        &self,
        operand: &RegisterOperand,
        msb: VgprMsb,
    ) -> Option<(RegisterRange, Part)> {
        if self.bits().low & operand.unusual == 0 && msb == VgprMsb::default() {
            let stored = self.bits().at(operand.position) as u16 & operand.mask;
            let code = operand.base | stored.wrapping_shl(operand.scale.into());
            if let Some(first) = RegisterId::of_source_code(code) {
                let count = match operand.count {
                    0 => self.instruction.dialect.effects.mask_registers,
                    count => count,
                };
                return Some((RegisterRange { first, count }, Part::Whole));
            }
            if INLINE_INTEGERS.contains(&code) {
                return None;
            }
        }
        any_range(self.instruction, operand, msb)
    }

    /// Narrows the use of a result, or of a store's data, to what the opcode and its fields say.
    #[cold]
    fn narrowed(&self, mut found: RegisterUse) -> RegisterUse {
        if self.facts.merges {
            found.access = Access::Write;
        }
        if found.part == Part::Whole {
            found.part = self.facts.part;
        }
        found.part = self.part_by_fields(found.part);
        if self.field(FieldName::Returns) == Some(0) {
            found.access = Access::Read;
        }
        found
    }

    fn part_by_fields(&self, usual: Part) -> Part {
        const PRESERVE: i32 = 2;
        if let Some(selection) = self.field(FieldName::DstSel) {
            return match selection {
                _ if self.field(FieldName::DstUnused) != Some(PRESERVE) => Part::Whole,
                0..=3 => Part::Some,
                4 => Part::LowHalf,
                5 => Part::HighHalf,
                _ => Part::Whole,
            };
        }
        // DPP skips the lanes that its masks leave out, and those that have no lane to read from.
        let is_partial_mask = |mask| self.field(mask).is_some_and(|mask| mask != 0xf);
        if is_partial_mask(FieldName::RowMask)
            || is_partial_mask(FieldName::BankMask)
            || self.field(FieldName::BoundCtrl) == Some(0)
        {
            return Part::Some;
        }
        match usual {
            Part::LowHalf if self.is_set(FieldName::DstHigh) => Part::HighHalf,
            other => other,
        }
    }
}

/// The registers of any operand, however it is encoded.
#[inline(never)]
fn any_range(
    instruction: &Instruction,
    operand: &RegisterOperand,
    msb: VgprMsb,
) -> Option<(RegisterRange, Part)> {
    let slot = instruction.dialect.family.slots.get(usize::from(operand.slot))?;
    let Register { file, first, count, half } = match instruction.read(slot) {
        Reading::Word(word) => word.register()?,
        Reading::Registers(registers) => registers,
        Reading::Absent | Reading::Number(_) | Reading::Literal => return None,
    };
    let mask = instruction.dialect.effects.mask_registers;
    let range = match file {
        RegisterFile::Vector => RegisterRange::vectors(first | msb.high_bits(slot.msb), count),
        // These sources are no registers themselves, but are worked out from one.
        RegisterFile::VccZero => RegisterRange { first: RegisterId::VCC_LO, count: mask },
        RegisterFile::ExecZero => RegisterRange { first: RegisterId::EXEC_LO, count: mask },
        RegisterFile::Scc => RegisterRange { first: RegisterId::SCC, count: 1 },
        RegisterFile::LdsDirect => RegisterRange { first: RegisterId::M0, count: 1 },
        _ => RegisterRange::in_file(file, first, count)?,
    };
    let part = match half {
        None => Part::Whole,
        Some(Half::Low) => Part::LowHalf,
        Some(Half::High) => Part::HighHalf,
    };
    Some((range, part))
}

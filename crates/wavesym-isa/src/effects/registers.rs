//! The registers that an instruction reads and writes, whether or not its text shows them.

use core::hint::cold_path;

use super::{Described, RegisterId, RegisterRange, RegisterSet};
use crate::read::Reading;
use crate::tables::effects::{FieldName, IMPLICIT, RegisterOperand, implicit};
use crate::tables::{LONGEST_WORD, Meaning, Word};
use crate::{Access, Half, Instruction, Register, RegisterFile, VgprMsb};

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

impl Instruction {
    /// Every register that it reads or writes: those of its text in their order, then the implicit.
    ///
    /// `msb` is what `s_set_vgpr_msb` last chose. Only gfx125x needs any but the default.
    #[inline]
    pub fn registers(&self, msb: VgprMsb) -> RegisterUses<'_> {
        let described = self.described();
        let Described { facts, shape, .. } = described;
        let mut implicit = facts.implicit | shape.implicit;
        if described.is_set(FieldName::Gds) {
            implicit |= implicit::READS_M0;
        }
        let operands = shape.registers.of(described.tables().registers).iter();
        RegisterUses { described, msb, operands, implicit }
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

/// The iterator of [`Instruction::registers`].
#[derive(Clone)]
pub struct RegisterUses<'i> {
    described: Described<'i>,
    msb: VgprMsb,
    operands: core::slice::Iter<'static, RegisterOperand>,
    /// A bit for each row of [`IMPLICIT`] that is still to come.
    implicit: u8,
}

impl Iterator for RegisterUses<'_> {
    type Item = RegisterUse;

    #[inline(always)]
    fn next(&mut self) -> Option<RegisterUse> {
        for operand in &mut self.operands {
            if let Some(found) = self.described.register_use(operand, self.msb) {
                return Some(found);
            }
        }
        let &(first, access) = IMPLICIT.get(self.implicit.trailing_zeros() as usize)?;
        self.implicit &= self.implicit - 1;
        let is_mask = first == RegisterId::EXEC_LO || first == RegisterId::VCC_LO;
        let count = if is_mask { self.described.mask_registers() } else { 1 };
        let range = RegisterRange { first, count };
        Some(RegisterUse { range, access, part: Part::Whole, role: Role::Implicit })
    }
}

impl Described<'_> {
    #[inline(always)]
    fn mask_registers(&self) -> u8 {
        self.facts.mask_registers.unwrap_or(self.instruction.dialect.effects.mask_registers)
    }

    /// What is done with one operand, unless it is a constant.
    #[inline(always)]
    fn register_use(&self, operand: &RegisterOperand, msb: VgprMsb) -> Option<RegisterUse> {
        let (range, half) = self.range(operand, msb)?;
        let part = match half {
            None => Part::Whole,
            Some(Half::Low) => Part::LowHalf,
            Some(Half::High) => Part::HighHalf,
        };
        let plain = RegisterUse { range, access: operand.access, part, role: operand.role };
        Some(if operand.may_be_partial { self.narrowed(plain) } else { plain })
    }

    /// The registers that an operand names.
    #[inline(always)]
    pub(super) fn range(
        &self,
        operand: &RegisterOperand,
        msb: VgprMsb,
    ) -> Option<(RegisterRange, Option<Half>)> {
        let step = self.instruction.dialect.family.steps.get(usize::from(operand.step))?;
        let Register { file, first, count, half } =
            match self.instruction.ready_word(step, LONGEST_WORD) {
                Some(&Word(_, _, Meaning::Register(file), first, count)) => {
                    Register { file, first: first.into(), count, half: None }
                }
                Some(word) => word.register()?,
                None => self.unusual_register(operand)?,
            };
        let range = match file {
            RegisterFile::Vector => {
                RegisterRange::vectors(first | msb.high_bits(operand.msb), count)
            }
            RegisterFile::Scalar => RegisterRange::in_file(RegisterFile::Scalar, first, count)?,
            _ => self.special_range(file, first, count)?,
        };
        Some((range, half))
    }

    #[inline(never)]
    fn unusual_register(&self, operand: &RegisterOperand) -> Option<Register> {
        let step = self.instruction.dialect.family.steps.get(usize::from(operand.step))?;
        match self.instruction.read(self.instruction.slot(step)?) {
            Reading::Word(word) => word.register(),
            Reading::Registers(registers) => Some(registers),
            Reading::Absent | Reading::Number(_) | Reading::Literal => None,
        }
    }

    /// Some sources are no registers themselves, but are worked out from one.
    #[inline]
    fn special_range(&self, file: RegisterFile, first: u16, count: u8) -> Option<RegisterRange> {
        let mask = self.instruction.dialect.effects.mask_registers;
        let (first, count) = match file {
            RegisterFile::VccZero => (RegisterId::VCC_LO, mask),
            RegisterFile::ExecZero => (RegisterId::EXEC_LO, mask),
            RegisterFile::Scc => (RegisterId::SCC, 1),
            RegisterFile::LdsDirect => (RegisterId::M0, 1),
            _ => return RegisterRange::in_file(file, first, count),
        };
        Some(RegisterRange { first, count })
    }

    /// Narrows the use of a result, or of a store's data, to what the opcode and its fields say.
    #[inline(always)]
    fn narrowed(&self, mut found: RegisterUse) -> RegisterUse {
        if self.facts.merges {
            found.access = Access::Write;
        }
        if found.part == Part::Whole {
            found.part = self.facts.part;
        }
        if self.shape.field_names & FieldName::NARROWING != 0 {
            cold_path();
            found.part = self.part_by_fields(found.part);
            if self.field(FieldName::Returns) == Some(0) {
                found.access = Access::Read;
            }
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

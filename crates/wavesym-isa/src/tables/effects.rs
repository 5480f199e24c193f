//! The shape of the effect tables. Decoding and printing never read them.
//!
//! Each form has two rows. Its mnemonic's [`Facts`] say what the opcode does on a processor, and
//! its [`Shape`] says where the registers and the fields that matter lie.

use super::{Piece, Run};
use crate::bits::Bits;
use crate::{
    Access, AddressSpace, Counter, Counters, Event, Flow, Matrix, MemoryKind, Operation, Part,
    RegisterId, Role,
};

/// The effect tables of one family of processors.
pub(crate) struct FamilyEffects {
    /// For each mnemonic, one form that has it. Mnemonics are numbered in alphabetical order.
    pub(crate) examples: &'static [u16],
    pub(crate) facts: &'static [Facts],
    pub(crate) shapes: &'static [Shape],
    pub(crate) registers: &'static [RegisterOperand],
    pub(crate) fields: &'static [Field],
}

/// What a dialect adds to its family's tables.
pub(crate) struct DialectEffects {
    pub(crate) family: FamilyEffects,
    /// For each mnemonic, the number of its facts.
    pub(crate) facts_of_mnemonics: &'static [u16],
    pub(crate) counters: Counters,
    /// The largest value of each counter.
    pub(crate) capacities: [u8; Counter::COUNT],
    /// How many registers a lane mask takes.
    pub(crate) mask_registers: u8,
}

impl DialectEffects {
    #[inline(always)]
    pub(crate) fn facts(&self, mnemonic: usize) -> Option<&'static Facts> {
        self.family.facts.get(usize::from(*self.facts_of_mnemonics.get(mnemonic)?))
    }

    #[inline]
    pub(crate) fn capacity(&self, counter: Counter) -> Option<u8> {
        self.capacities.get(counter as usize).copied().filter(|&capacity| capacity != 0)
    }
}

/// What an opcode does, whatever its operands are.
pub(crate) struct Facts {
    pub(crate) operation: Operation,
    pub(crate) flow: Flow,
    pub(crate) target: Target,
    /// A bit for each row of [`IMPLICIT`] that it uses.
    pub(crate) implicit: u8,
    /// How many registers of `exec` it uses, unless that goes by the wave size.
    pub(crate) mask_registers: Option<u8>,
    /// How much it writes of its result, or reads of a store's data.
    pub(crate) part: Part,
    /// The result is an input only in that the rest of it is kept.
    pub(crate) merges: bool,
    pub(crate) memory: Option<MemoryFacts>,
    /// Its event. That of an atomic is the one that it has when it returns a value.
    pub(crate) event: Option<Event>,
    pub(crate) waits: &'static [WaitField],
    /// Its first operand is a register that takes part in the count.
    pub(crate) waits_by_register: bool,
    /// The bits of `s_nop` that count further wait states.
    pub(crate) nop_mask: u8,
    pub(crate) is_transcendental: bool,
    pub(crate) is_dot: bool,
    pub(crate) shift: Shift,
    pub(crate) matrix: Option<Matrix>,
    /// `cbsz` and `blgp` choose the formats of a matrix instruction's inputs.
    pub(crate) has_formats: bool,
}

impl Facts {
    pub(crate) const NONE: Self = Self {
        operation: Operation::Other,
        flow: Flow::Next,
        target: Target::Elsewhere,
        implicit: 0,
        mask_registers: None,
        part: Part::Whole,
        merges: false,
        memory: None,
        event: None,
        waits: &[],
        waits_by_register: false,
        nop_mask: 0,
        is_transcendental: false,
        is_dot: false,
        shift: Shift::Never,
        matrix: None,
        has_formats: false,
    };
}

/// The bits of [`Facts::implicit`].
pub(crate) mod implicit {
    pub(crate) const READS_EXEC: u8 = 1;
    pub(crate) const READS_VCC: u8 = 2;
    pub(crate) const READS_SCC: u8 = 4;
    pub(crate) const READS_M0: u8 = 8;
    pub(crate) const WRITES_EXEC: u8 = 16;
    pub(crate) const WRITES_SCC: u8 = 32;
    pub(crate) const WRITES_M0: u8 = 64;
}

/// What each of those bits stands for, lowest first. The text shows every write of `vcc`.
pub(crate) const IMPLICIT: [(RegisterId, Access); 7] = [
    (RegisterId::EXEC_LO, Access::Read),
    (RegisterId::VCC_LO, Access::Read),
    (RegisterId::SCC, Access::Read),
    (RegisterId::M0, Access::Read),
    (RegisterId::EXEC_LO, Access::Write),
    (RegisterId::SCC, Access::Write),
    (RegisterId::M0, Access::Write),
];

/// Where an instruction has its target.
#[derive(Clone, Copy)]
pub(crate) enum Target {
    /// Its low 16 bits count words from the next instruction.
    Offset,
    /// Its operand counts bytes from the next instruction.
    AddedToPc,
    /// It is in registers, or there is none.
    Elsewhere,
}

/// When a conversion places its result in some bytes of a register.
#[derive(Clone, Copy)]
pub(crate) enum Shift {
    Never,
    ByByte,
    Always,
}

#[derive(Clone, Copy)]
pub(crate) struct MemoryFacts {
    pub(crate) kind: MemoryKind,
    pub(crate) space: AddressSpace,
    pub(crate) bytes: Option<u8>,
    /// The bytes that each step of an offset field stands for.
    pub(crate) offset_unit: u16,
    pub(crate) adds_lane: bool,
    pub(crate) transfers_with_lds: bool,
}

/// Where a wait has its count for one counter, within its low 16 bits. With no bits, it is 0.
pub(crate) struct WaitField {
    pub(crate) counter: Counter,
    pub(crate) pieces: [Piece; 2],
}

impl WaitField {
    #[inline]
    pub(crate) fn count(&self, immediate: Option<u16>) -> Option<u8> {
        let [low @ Piece(_, width), high] = self.pieces;
        let read = |Piece(position, width)| Some(immediate? >> position & ((1 << width) - 1));
        if width == 0 { Some(0) } else { Some((read(low)? | read(high)? << width) as u8) }
    }

    /// The immediate with this count in the field, if it fits.
    pub(crate) fn with_count(&self, mut immediate: u16, mut count: u16) -> Option<u16> {
        for Piece(position, width) in self.pieces {
            let ones = (1 << width) - 1;
            immediate = immediate & !(ones << position) | (count & ones) << position;
            count >>= width;
        }
        (count == 0).then_some(immediate)
    }
}

/// Where a form has its registers, and the fields that change what it does.
pub(crate) struct Shape {
    /// Among [`FamilyEffects::registers`].
    pub(crate) registers: Run,
    /// The [`FieldName::bit`] of each field that it has. They lie in that order among
    /// [`FamilyEffects::fields`], from `first_field` on.
    pub(crate) field_names: u32,
    pub(crate) first_field: u16,
    /// More bits for [`Facts::implicit`], which only some forms of the mnemonic have.
    pub(crate) implicit: u8,
    pub(crate) has_result: bool,
    pub(crate) is_dpp: bool,
}

impl Shape {
    pub(crate) const NONE: Self = shape(Run(0, 0), 0, 0, 0, false, false);
}

/// An operand that may name registers.
pub(crate) struct RegisterOperand {
    /// Among the family's slots. The slot tells what the operand is, whatever its bits.
    pub(crate) slot: u16,
    pub(crate) access: Access,
    pub(crate) role: Role,
    /// It is the result, or a store's data: the operand that [`Facts::part`] speaks of.
    pub(crate) may_be_partial: bool,
    /// While these bits of the first two words are zero, there is a quicker way. The bits at
    /// `position` under `mask`, shifted left by `scale` and added to `base`, are a source code.
    pub(crate) unusual: u64,
    pub(crate) position: u8,
    pub(crate) mask: u16,
    pub(crate) scale: u8,
    pub(crate) base: u16,
    /// How many registers that code stands for, or 0 for a lane mask.
    pub(crate) count: u8,
}

/// The fields that change what an instruction does. The generator lists them in the same order.
#[derive(Clone, Copy)]
pub(crate) enum FieldName {
    Offset,
    SecondOffset,
    Idxen,
    ScaleOffset,
    Lds,
    Gds,
    /// The bit that makes an image atomic return a value.
    Returns,
    RowMask,
    BankMask,
    BoundCtrl,
    DstSel,
    DstUnused,
    /// The bit of `op_sel` that picks the result's upper half.
    DstHigh,
    /// The bit of `op_sel` that picks the result's odd bytes.
    DstByte,
    Cbsz,
    Blgp,
}

impl FieldName {
    /// Among the fields that can narrow a result, one of each group that comes together.
    pub(crate) const NARROWING: u32 =
        Self::Returns.bit() | Self::RowMask.bit() | Self::DstSel.bit() | Self::DstHigh.bit();

    #[inline(always)]
    pub(crate) const fn bit(self) -> u32 {
        1 << self as u32
    }
}

/// How to get a field's value.
pub(crate) enum Field {
    Unsigned(Piece),
    Signed(Piece),
    /// A flag that the form always has set.
    Set,
}

impl Field {
    #[inline(always)]
    pub(crate) fn read(&self, bits: &Bits) -> i32 {
        match *self {
            Self::Unsigned(piece) => bits.piece(piece) as i32,
            Self::Signed(piece @ Piece(_, width)) => {
                let unused = 32 - u32::from(width);
                (bits.piece(piece) as i32).wrapping_shl(unused).wrapping_shr(unused)
            }
            Self::Set => 1,
        }
    }
}

/// A [`Shape`], in the few characters that suit a table of thousands.
pub(super) const fn shape(
    registers: Run,
    field_names: u32,
    first_field: u16,
    implicit: u8,
    has_result: bool,
    is_dpp: bool,
) -> Shape {
    Shape { registers, field_names, first_field, implicit, has_result, is_dpp }
}

/// A [`RegisterOperand`], likewise.
pub(super) const fn register(
    slot: u16,
    access: Access,
    role: Role,
    may_be_partial: bool,
    (unusual, position, mask, scale, base, count): (u64, u8, u16, u8, u16, u8),
) -> RegisterOperand {
    RegisterOperand {
        slot,
        access,
        role,
        may_be_partial,
        unusual,
        position,
        mask,
        scale,
        base,
        count,
    }
}

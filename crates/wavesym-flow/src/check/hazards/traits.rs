//! The kinds of instruction and of operand that the rules for wait states tell apart.

use wavesym_isa::{
    Access, AddressSpace, Class, Encoding, Event, Instruction, Matrix, MatrixUnit, MemoryAccess,
    MemoryKind, Operation, RegisterFile, RegisterId, RegisterUse, Role, Summary, VgprMsb,
};

use crate::Code;

/// An instruction is of several kinds at once. Each is a bit.
pub(super) mod kind {
    /// Vector arithmetic, but for matrix instructions.
    pub(crate) const VALU: u32 = 1 << 0;
    pub(crate) const DOT: u32 = 1 << 1;
    pub(crate) const VALU_BUT_DOT: u32 = 1 << 2;
    pub(crate) const TRANSCENDENTAL: u32 = 1 << 3;
    pub(crate) const VALU_BUT_TRANSCENDENTAL: u32 = 1 << 4;
    pub(crate) const DPP: u32 = 1 << 5;
    pub(crate) const SHIFTS_RESULT: u32 = 1 << 6;
    /// Packed arithmetic with the bit of `op_sel_hi` that LLVM takes for a shifted result.
    pub(crate) const PACKED: u32 = 1 << 7;
    pub(crate) const READ_LANE: u32 = 1 << 8;
    pub(crate) const WRITE_LANE: u32 = 1 << 9;
    pub(crate) const PERMUTE_LANES: u32 = 1 << 10;
    pub(crate) const DIV_FMAS: u32 = 1 << 11;
    pub(crate) const FMA_F64: u32 = 1 << 12;
    /// A short matrix instruction has the shape 4x4.
    pub(crate) const SHORT_XDL: u32 = 1 << 13;
    pub(crate) const LONG_XDL: u32 = 1 << 14;
    pub(crate) const SHORT_F32: u32 = 1 << 15;
    pub(crate) const LONG_F32: u32 = 1 << 16;
    pub(crate) const SHORT_F64: u32 = 1 << 17;
    pub(crate) const LONG_F64: u32 = 1 << 18;
    pub(crate) const VECTOR_MEMORY: u32 = 1 << 19;
    pub(crate) const LDS: u32 = 1 << 20;
    /// A store or an atomic with more than 64 bits of data, unless it is the next kind.
    pub(crate) const WIDE_STORE: u32 = 1 << 21;
    /// One of those to a buffer, with an offset in a scalar register.
    pub(crate) const WIDE_STORE_WITH_OFFSET: u32 = 1 << 22;
    pub(crate) const SALU: u32 = 1 << 23;
    /// It reads `m0` sooner than other instructions do.
    pub(crate) const NEEDS_M0: u32 = 1 << 24;
    pub(crate) const BUFFER_LOAD_TO_LDS: u32 = 1 << 25;
    pub(crate) const GET_REGISTER: u32 = 1 << 26;
    pub(crate) const SET_REGISTER: u32 = 1 << 27;
    pub(crate) const SET_TRAP_STATUS: u32 = 1 << 28;
    pub(crate) const SET_VECTOR_SKIP: u32 = 1 << 29;
    pub(crate) const RETURN_FROM_TRAP: u32 = 1 << 30;

    pub(crate) const XDL: u32 = SHORT_XDL | LONG_XDL;
    pub(crate) const F32: u32 = SHORT_F32 | LONG_F32;
    pub(crate) const F64: u32 = SHORT_F64 | LONG_F64;
    pub(crate) const MATRIX: u32 = XDL | F32 | F64;
    pub(crate) const MEMORY: u32 = VECTOR_MEMORY | LDS;
}

/// An operand is of exactly one kind. Each is a bit, so that a rule can name several.
pub(super) mod operand {
    pub(crate) const VECTOR_RESULT: u16 = 1 << 0;
    /// A result that is also an input, as that of `v_fmac_f32` is.
    pub(crate) const VECTOR_UPDATE: u16 = 1 << 1;
    pub(crate) const VECTOR_SOURCE: u16 = 1 << 2;
    /// The third source, which a dot product or a matrix instruction adds to.
    pub(crate) const ADDEND: u16 = 1 << 3;
    pub(crate) const STORE_DATA: u16 = 1 << 4;
    /// A matrix instruction's result.
    pub(crate) const MATRIX_D: u16 = 1 << 5;
    /// Its A, B, indices or scales.
    pub(crate) const MATRIX_AB: u16 = 1 << 6;
    pub(crate) const MATRIX_C: u16 = 1 << 7;
    /// The result of a sparse one, which is its C too.
    pub(crate) const MATRIX_CD: u16 = 1 << 8;
    pub(crate) const SCALAR_RESULT: u16 = 1 << 9;
    pub(crate) const EXEC_RESULT: u16 = 1 << 10;
    pub(crate) const M0_RESULT: u16 = 1 << 11;
    pub(crate) const SCALAR_SOURCE: u16 = 1 << 12;
    /// The scalar register that chooses the lane of `v_readlane` or `v_writelane`.
    pub(crate) const LANE: u16 = 1 << 13;
    /// A carry, the choice of `v_cndmask`, or the `vcc` of `v_div_fmas`.
    pub(crate) const MASK: u16 = 1 << 14;
    /// `exec`, `m0` or `scc`, where the text does not show it.
    pub(crate) const HIDDEN_SOURCE: u16 = 1 << 15;

    /// In the place of operands: the rule holds whichever registers the instruction uses.
    pub(crate) const NO_OPERAND: u16 = 0;
    pub(crate) const VECTOR_READS: u16 = VECTOR_UPDATE | VECTOR_SOURCE | ADDEND | STORE_DATA;
    pub(crate) const VECTOR_WRITES: u16 = VECTOR_RESULT | VECTOR_UPDATE;
    pub(crate) const MATRIX_ADDENDS: u16 = MATRIX_C | MATRIX_CD;
    pub(crate) const MATRIX_READS: u16 = MATRIX_AB | MATRIX_ADDENDS;
    pub(crate) const MATRIX_WRITES: u16 = MATRIX_D | MATRIX_CD;
    pub(crate) const SCALAR_WRITES: u16 = SCALAR_RESULT | EXEC_RESULT | M0_RESULT;
}

/// The numbers that `s_setreg` and `s_getreg` have for two hardware registers.
const MODE: u32 = 1;
const TRAP_STATUS: u32 = 3;
/// The bit of `MODE` that turns vector instructions off.
const VECTOR_SKIP_BIT: u32 = 28;

/// What the rules ask about one instruction.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Traits {
    pub(super) kinds: u32,
    /// How many wait states it counts as.
    pub(super) wait_states: u8,
    /// The passes of a matrix instruction.
    pub(super) passes: u8,
}

impl Traits {
    pub(crate) const UNKNOWN: Self = Self { kinds: 0, wait_states: 1, passes: 0 };

    #[inline(always)]
    pub(crate) fn of(
        instruction: &Instruction,
        summary: &Summary,
        code: &Code<'_>,
        address: u64,
    ) -> Self {
        use kind::*;
        let hazards = instruction.hazards();
        let when = |condition: bool, kind: u32| if condition { kind } else { 0 };
        let by_class = match summary.class {
            Class::Valu => {
                let is_packed = instruction.encoding() == Encoding::Vop3p
                    && !hazards.is_dot
                    && summary.operation != Operation::AccumulatorMove
                    && code.word(address.wrapping_add(4)).is_some_and(|word| word >> 27 & 1 == 1);
                let unit = if hazards.is_transcendental {
                    TRANSCENDENTAL
                } else {
                    VALU_BUT_TRANSCENDENTAL
                };
                let product = if hazards.is_dot { DOT } else { VALU_BUT_DOT };
                VALU | unit
                    | product
                    | when(hazards.is_dpp, DPP)
                    | when(hazards.shifts_result, SHIFTS_RESULT)
                    | when(is_packed, PACKED)
            }
            Class::Matrix => hazards.matrix.map_or(0, matrix_kind),
            Class::VectorMemory => VECTOR_MEMORY | memory_kinds(instruction),
            Class::Lds => {
                LDS | memory_kinds(instruction) | when(summary.event == Some(Event::Gds), NEEDS_M0)
            }
            Class::Salu => SALU | when(summary.operation == Operation::RelativeMove, NEEDS_M0),
            _ => when(summary.event == Some(Event::Message), NEEDS_M0),
        };
        let by_operation = match summary.operation {
            Operation::ReadLane | Operation::ReadFirstLane => READ_LANE,
            Operation::WriteLane => WRITE_LANE,
            Operation::PermuteLanes => PERMUTE_LANES,
            Operation::DivideFmas => DIV_FMAS,
            Operation::FmaF64 => FMA_F64,
            Operation::TraceData => NEEDS_M0,
            Operation::GetHardwareRegister => GET_REGISTER,
            Operation::SetHardwareRegister => code.word(address).map_or(0, setter_kinds),
            Operation::ReturnFromTrap => RETURN_FROM_TRAP,
            _ => 0,
        };
        Self {
            kinds: by_class | by_operation,
            wait_states: hazards.wait_states,
            passes: hazards.matrix.and_then(|matrix| matrix.passes).unwrap_or(0),
        }
    }

    #[inline]
    pub(super) fn is(self, kinds: u32) -> bool {
        self.kinds & kinds != 0
    }

    /// The kind of `one`, which is among this instruction's `uses`.
    #[inline]
    pub(super) fn operand(self, one: &RegisterUse, uses: &[RegisterUse]) -> u16 {
        use operand::*;
        let first = one.range.first;
        if !matches!(first.file(), RegisterFile::Vector | RegisterFile::Accumulator) {
            return match (one.is_written(), one.role) {
                (true, _) if first == RegisterId::M0 => M0_RESULT,
                (true, _) if first.file() == RegisterFile::Exec => EXEC_RESULT,
                (true, _) => SCALAR_RESULT,
                (_, Role::Implicit) if first != RegisterId::VCC_LO => HIDDEN_SOURCE,
                (_, Role::Implicit | Role::Mask) => MASK,
                (_, Role::Source1) if self.is(kind::READ_LANE | kind::WRITE_LANE) => LANE,
                _ => SCALAR_SOURCE,
            };
        }
        // Where the result is what is added to, a third source is something else.
        let adds_to_result = || uses.first().is_some_and(|it| it.access == Access::ReadWrite);
        match (self.is(kind::MATRIX), one.access, one.role) {
            (true, Access::Write, _) => MATRIX_D,
            (true, Access::ReadWrite, _) => MATRIX_CD,
            (true, _, Role::Source2) if !adds_to_result() => MATRIX_C,
            (true, ..) => MATRIX_AB,
            (_, Access::Write, _) => VECTOR_RESULT,
            (_, Access::ReadWrite, _) => VECTOR_UPDATE,
            (_, _, Role::Source2) => ADDEND,
            (_, _, Role::Data) => STORE_DATA,
            _ => VECTOR_SOURCE,
        }
    }
}

/// The number of the hardware register that `s_setreg` or `s_getreg` names in its first word.
pub(super) fn hardware_register(word: u32) -> u32 {
    word & 0x3f
}

fn setter_kinds(word: u32) -> u32 {
    let offset = word >> 6 & 0x1f;
    let bits = offset..=offset + (word >> 11 & 0x1f);
    match hardware_register(word) {
        TRAP_STATUS => kind::SET_REGISTER | kind::SET_TRAP_STATUS,
        MODE if bits.contains(&VECTOR_SKIP_BIT) => kind::SET_REGISTER | kind::SET_VECTOR_SKIP,
        _ => kind::SET_REGISTER,
    }
}

fn matrix_kind(matrix: Matrix) -> u32 {
    match (matrix.unit, matrix.passes) {
        (MatrixUnit::Xdl, Some(2)) => kind::SHORT_XDL,
        (MatrixUnit::Xdl, _) => kind::LONG_XDL,
        (MatrixUnit::F32, Some(2)) => kind::SHORT_F32,
        (MatrixUnit::F32, _) => kind::LONG_F32,
        (MatrixUnit::F64, Some(4)) => kind::SHORT_F64,
        (MatrixUnit::F64, _) => kind::LONG_F64,
        _ => 0,
    }
}

fn memory_kinds(instruction: &Instruction) -> u32 {
    let Some(access) = instruction.memory(VgprMsb::default()) else { return 0 };
    let has_wide_data = || {
        let mut uses = instruction.registers(VgprMsb::default());
        uses.any(|one| one.role == Role::Data && one.range.count > 2)
    };
    match access {
        MemoryAccess { space: AddressSpace::Lds, adds_lane: true, .. } => kind::NEEDS_M0,
        MemoryAccess {
            space: AddressSpace::Lds | AddressSpace::Gds | AddressSpace::Image, ..
        } => 0,
        MemoryAccess { transfers_with_lds: true, kind, space, .. } => match (kind, space) {
            (MemoryKind::Load, AddressSpace::Buffer) => kind::BUFFER_LOAD_TO_LDS,
            _ => kind::NEEDS_M0,
        },
        _ if access.kind == MemoryKind::Load || !has_wide_data() => 0,
        MemoryAccess { space: AddressSpace::Buffer, scalar_offset: Some(_), .. } => {
            kind::WIDE_STORE_WITH_OFFSET
        }
        _ => kind::WIDE_STORE,
    }
}

//! The wait states that gfx90a, gfx942 and gfx950 need between two instructions.
//!
//! A row names the earlier instruction and its operand, the later one and its operand, and the wait
//! states on each of the three processors. The rule holds if the two operands share a register.

use self::Need::{Fixed as N, Passes as P};
use super::traits::kind::*;
use super::traits::operand::*;

/// The kinds of instruction, and the kinds of its operands, that one side of a rule is about.
pub(super) type Side = (u32, u16);

#[derive(Clone, Copy, Debug)]
pub(super) struct Rule {
    pub(super) text: &'static str,
    pub(super) earlier: Side,
    pub(super) later: Side,
    /// On gfx90a, gfx942 and gfx950.
    pub(super) needs: [Need; 3],
    pub(super) condition: Condition,
    /// Whether LLVM keeps to it, though AMD's guide does not ask for it.
    pub(super) is_strict: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Need {
    Fixed(u8),
    /// This many more than the earlier instruction has passes.
    Passes(i8),
}

impl Need {
    #[inline]
    pub(super) fn with(self, passes: u8) -> u8 {
        match self {
            Self::Fixed(count) => count,
            Self::Passes(more) => passes.saturating_add_signed(more),
        }
    }
}

/// What else must be so for a rule to hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Condition {
    Always,
    SameRegisters,
    OtherRegisters,
    OtherOpcode,
    SameHardwareRegister,
    /// An `f64` matrix instruction lies between the two.
    AcrossF64,
}

const fn rule(text: &'static str, earlier: Side, later: Side, needs: [Need; 3]) -> Rule {
    Rule { text, earlier, later, needs, condition: Condition::Always, is_strict: false }
}

impl Rule {
    const fn when(self, condition: Condition) -> Self {
        Self { condition, ..self }
    }

    const fn strict(self) -> Self {
        Self { is_strict: true, ..self }
    }
}

const ALU: u32 = VALU | MATRIX;
const ALU_READS: Side = (ALU, VECTOR_READS | MATRIX_READS);
const ALU_WRITES: Side = (ALU, VECTOR_WRITES | MATRIX_WRITES);
/// Every read of a matrix result but that as another's C.
const READS: Side = (ALU | MEMORY, VECTOR_READS | MATRIX_AB);
const OVERWRITES: Side = (VALU | MEMORY, VECTOR_WRITES);
const VALU_VECTOR: Side = (VALU, VECTOR_WRITES);
const VALU_SCALAR: Side = (VALU, SCALAR_WRITES);
const VALU_EXEC: Side = (VALU, EXEC_RESULT);

const READ: &str = "a matrix result is read";
const OVERWRITTEN: &str = "a matrix result is overwritten";
const ADDED: &str = "a matrix result is the next one's C";
const OVERLAPS: &str = "a matrix result overlaps the next one's C";
const SCALAR_READ: &str =
    "vector arithmetic reads a scalar register that vector arithmetic has written";
const DATA: &str = "the data of a wide store is overwritten";
const M0: &str = "a new m0 is used";

#[rustfmt::skip]
pub(super) const RULES: &[Rule] = { use Condition::*; &[
    rule("vector memory reads a scalar register that vector arithmetic has written",
        VALU_SCALAR, (VECTOR_MEMORY, SCALAR_SOURCE), [N(5), N(5), N(5)]),
    rule("vector memory runs with an exec or m0 that vector arithmetic has written",
        VALU_SCALAR, (VECTOR_MEMORY, HIDDEN_SOURCE), [N(5), N(5), N(5)]).strict(),
    rule("a lane is chosen by a register that vector arithmetic has written",
        VALU_SCALAR, (READ_LANE | WRITE_LANE, LANE), [N(4), N(4), N(4)]),
    rule(SCALAR_READ, VALU_SCALAR, (ALU, SCALAR_SOURCE), [N(0), N(2), N(2)]),
    rule(SCALAR_READ, VALU_SCALAR, (VALU, MASK), [N(0), N(2), N(2)]).strict(),
    rule("v_div_fmas reads a vcc that vector arithmetic has written",
        VALU_SCALAR, (DIV_FMAS, MASK), [N(4), N(4), N(4)]),

    rule("DPP follows a vector write of exec", VALU_EXEC, (DPP, NO_OPERAND), [N(5), N(5), N(5)]),
    rule("a matrix instruction follows a vector write of exec",
        VALU_EXEC, (MATRIX, NO_OPERAND), [N(4), N(4), N(4)]),
    rule("access to a lane follows a vector write of exec",
        VALU_EXEC, (READ_LANE | WRITE_LANE, NO_OPERAND), [N(0), N(4), N(4)]),
    rule("v_permlane follows a vector write of exec",
        VALU_EXEC, (PERMUTE_LANES, NO_OPERAND), [N(0), N(0), N(4)]),

    rule("DPP reads a new result", VALU_VECTOR, (DPP, VECTOR_READS), [N(2), N(2), N(2)]),
    rule("DPP writes over a new result", VALU_VECTOR, (DPP, VECTOR_RESULT), [N(2), N(2), N(2)]).strict(),
    rule("a matrix instruction reads a new result",
        (VALU_BUT_DOT, VECTOR_WRITES), (MATRIX, MATRIX_READS), [N(2), N(2), N(2)]),
    rule("a lane of a new result is read", VALU_VECTOR, (READ_LANE, VECTOR_READS), [N(0), N(1), N(1)]),
    rule("v_permlane reads a new result", VALU_VECTOR, (PERMUTE_LANES, VECTOR_READS), [N(0), N(0), N(2)]),
    rule("a transcendental result is read", (TRANSCENDENTAL, VECTOR_WRITES),
        (VALU_BUT_TRANSCENDENTAL | MATRIX, VECTOR_READS | MATRIX_READS), [N(0), N(1), N(1)]),
    rule("a result in part of a register is read", (SHIFTS_RESULT, VECTOR_WRITES), ALU_READS, [N(0), N(1), N(1)]),
    rule("a result in part of a register is overwritten",
        (SHIFTS_RESULT, VECTOR_WRITES), ALU_WRITES, [N(0), N(1), N(1)]).strict(),
    rule("a packed result is used",
        (PACKED, VECTOR_WRITES), (ALU, ALU_READS.1 | ALU_WRITES.1), [N(0), N(1), N(1)]).strict(),
    rule("a dot product is read", (DOT, VECTOR_WRITES), (DOT, VECTOR_SOURCE), [N(3), N(3), N(3)]),
    rule("another opcode uses a dot product", (DOT, VECTOR_WRITES),
        (VALU | MEMORY, VECTOR_READS | VECTOR_WRITES), [N(3), N(3), N(3)]).when(OtherOpcode),
    rule("memory reads a new result across an f64 matrix instruction",
        VALU_VECTOR, (MEMORY, VECTOR_READS), [N(2), N(0), N(0)]).when(AcrossF64),

    rule(DATA, (WIDE_STORE, STORE_DATA | VECTOR_UPDATE), ALU_WRITES, [N(1), N(2), N(2)]),
    rule(DATA, (WIDE_STORE_WITH_OFFSET, STORE_DATA | VECTOR_UPDATE), ALU_WRITES, [N(0), N(1), N(1)]).strict(),
    rule(M0, (SALU, M0_RESULT), (NEEDS_M0, NO_OPERAND), [N(1), N(1), N(1)]),
    rule(M0, (SALU, M0_RESULT), (BUFFER_LOAD_TO_LDS, NO_OPERAND), [N(1), N(1), N(1)]).strict(),
    rule("a hardware register is used after s_setreg", (SET_REGISTER, NO_OPERAND),
        (GET_REGISTER | SET_REGISTER, NO_OPERAND), [N(2), N(2), N(2)]).when(SameHardwareRegister),
    rule("s_rfe follows a write of TRAPSTS",
        (SET_TRAP_STATUS, NO_OPERAND), (RETURN_FROM_TRAP, NO_OPERAND), [N(1), N(1), N(1)]),
    rule("a vector instruction follows a write of VSKIP",
        (SET_VECTOR_SKIP, NO_OPERAND), (ALU | MEMORY, NO_OPERAND), [N(2), N(2), N(2)]),

    rule(READ, (SHORT_XDL, MATRIX_WRITES), READS, [P(3), P(3), P(3)]),
    rule(READ, (LONG_XDL, MATRIX_WRITES), READS, [P(3), P(3), P(4)]),
    rule(READ, (F32, MATRIX_WRITES), READS, [N(0), P(2), P(2)]),
    rule(READ, (SHORT_F64, MATRIX_WRITES), (ALU, READS.1), [N(6), N(6), N(6)]),
    rule(READ, (SHORT_F64, MATRIX_WRITES), (MEMORY, READS.1), [N(9), N(9), N(9)]),
    rule(READ, (LONG_F64, MATRIX_WRITES), (ALU, READS.1), [N(11), N(11), N(19)]),
    rule(READ, (LONG_F64, MATRIX_WRITES), (MEMORY, READS.1), [N(18), N(18), N(18)]),

    rule(OVERWRITTEN, (SHORT_XDL, MATRIX_WRITES), OVERWRITES, [P(3), P(3), P(3)]),
    rule(OVERWRITTEN, (LONG_XDL, MATRIX_WRITES), OVERWRITES, [P(3), P(3), P(4)]),
    rule(OVERWRITTEN, (F32, MATRIX_WRITES), OVERWRITES, [N(0), P(2), P(2)]),
    rule(OVERWRITTEN, (SHORT_F64, MATRIX_WRITES), OVERWRITES, [N(6), N(6), N(6)]),
    rule(OVERWRITTEN, (LONG_F64, MATRIX_WRITES), OVERWRITES, [N(11), N(11), N(11)]),
    rule("a matrix instruction's C is overwritten", (XDL, MATRIX_C), OVERWRITES, [P(-1), P(-1), P(-1)]),
    rule("v_fma_f64 follows an f64 matrix instruction", (F64, NO_OPERAND), (FMA_F64, NO_OPERAND), [N(2), N(2), N(2)]),

    rule(ADDED, (SHORT_XDL | SHORT_F32, MATRIX_WRITES), (MATRIX, MATRIX_ADDENDS), [N(0), N(2), N(2)]).when(SameRegisters),
    rule(ADDED, (SHORT_F64, MATRIX_WRITES), (SHORT_F64, MATRIX_ADDENDS), [N(4), N(4), N(4)]).when(SameRegisters),
    rule(OVERLAPS, (XDL, MATRIX_WRITES), (XDL, MATRIX_ADDENDS), [P(0), P(1), P(2)]).when(OtherRegisters),
    rule(OVERLAPS, (SHORT_XDL, MATRIX_WRITES), (F32 | F64, MATRIX_ADDENDS), [P(1), P(1), P(1)]).when(OtherRegisters),
    rule(OVERLAPS, (LONG_XDL, MATRIX_WRITES), (F32 | F64, MATRIX_ADDENDS), [P(1), P(1), P(2)]).when(OtherRegisters),
    rule(OVERLAPS, (F32, MATRIX_WRITES), (F32 | F64, MATRIX_ADDENDS), [N(0), P(0), P(0)]).when(OtherRegisters),
    rule(OVERLAPS, (SHORT_F64, MATRIX_WRITES), (F32 | F64, MATRIX_ADDENDS), [N(4), N(4), N(4)]).when(OtherRegisters),
    rule(OVERLAPS, (LONG_F64, MATRIX_WRITES), (F32 | F64, MATRIX_ADDENDS), [N(9), N(9), N(17)]).when(OtherRegisters),
]};

//! Operands as values, for tools that compute with instructions.

/// One item of an instruction's text: a register, a constant or a modifier.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Operand {
    /// The field's name, such as `vdst`, `src0`, `offset` or `vmcnt`.
    pub name: &'static str,
    /// What the field holds.
    pub value: Value,
    /// What the instruction does with it. All that is not a register is only read.
    pub access: Access,
    /// What is done to a source before it is used.
    pub modifiers: Modifiers,
}

/// What an operand's field holds.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// One register, or several in a row.
    Register(Register),
    /// An inline integer constant, or a number in a field of its own, such as an offset.
    Integer(i64),
    /// An inline floating-point constant.
    Float(f64),
    /// The bits of a constant that follows the instruction's other fields, as they are stored.
    Literal(u64),
    /// A flag, or a choice that has a name, such as `glc`, `vmcnt(0)` or `row_shr:1`.
    Symbol {
        /// The field's value.
        code: u16,
        /// Its text.
        text: &'static str,
    },
    /// The second operation of a VOPD pair. The operands after this one are its own.
    Mnemonic(&'static str),
}

/// Registers in a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Register {
    /// The set that they belong to.
    pub file: RegisterFile,
    /// The first one's number in that set: 4 for `v[4:5]`, and 1 for `vcc_hi`.
    pub first: u16,
    /// How many 32-bit registers there are.
    pub count: u8,
    /// The half that a 16-bit operand names, from gfx11 on.
    pub half: Option<Half>,
}

/// Sixteen bits of a vector register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Half {
    /// `v0.l`
    Low,
    /// `v0.h`
    High,
}

/// A set of registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum RegisterFile {
    /// `s0` and on. A row may run past `s105` into `vcc_lo` and `vcc_hi`, which count as 106 and 107.
    Scalar,
    /// `v0` and on.
    Vector,
    /// `a0` and on.
    Accumulator,
    /// `ttmp0` and on.
    TrapTemporary,
    /// `vcc`
    Vcc,
    /// `exec`
    Exec,
    /// `m0`
    M0,
    /// `null`, which reads as zero and discards what is written.
    Null,
    /// `flat_scratch`
    FlatScratch,
    /// `xnack_mask`
    XnackMask,
    /// `tba`
    TrapBase,
    /// `tma`
    TrapMemory,
    /// `src_flat_scratch_base_lo` and `_hi`
    FlatScratchBase,
    /// `src_shared_base`
    SharedBase,
    /// `src_shared_limit`
    SharedLimit,
    /// `src_private_base`
    PrivateBase,
    /// `src_private_limit`
    PrivateLimit,
    /// `src_pops_exiting_wave_id`
    PopsExitingWaveId,
    /// `src_vccz`
    VccZero,
    /// `src_execz`
    ExecZero,
    /// `src_scc`
    Scc,
    /// `src_lds_direct`
    LdsDirect,
}

/// What an instruction does with an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    /// It is an input.
    Read,
    /// It is a result.
    Write,
    /// It is both, as an accumulator is, or a result that keeps some of its old value.
    ReadWrite,
}

/// What is done to a source before it is used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Modifiers {
    /// `-v0`
    pub negate: bool,
    /// `|v0|`, taken before negating.
    pub absolute: bool,
    /// `sext(v0)`
    pub sign_extend: bool,
}

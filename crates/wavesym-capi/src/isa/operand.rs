//! Operands as values.

use std::mem::MaybeUninit;

use wavesym::isa::{Access, Half, Operand, RegisterFile, Value};

use crate::boundary::{List, growable, guard, mirror, required, sized};
use crate::{wavesym_error, wavesym_instruction, wavesym_status, wavesym_str};

/// What an operand is, and so which fields of a wavesym_operand hold its value.
#[repr(u8)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum wavesym_operand_kind {
    /// Something that this API has no form for.
    #[default]
    Unknown,
    /// Registers in a row: `file`, `first`, `count` and `half`.
    Register,
    /// An inline constant, or a number in a field of its own, such as an offset: `integer`.
    Integer,
    /// An inline constant: `real`.
    Float,
    /// A constant that follows the other fields: its bits, as they are stored, in `integer`.
    Literal,
    /// A flag or a named choice, such as "glc" or "vmcnt(0)": `text`, and its field in `integer`.
    Symbol,
    /// The second operation of a VOPD pair, in `text`. The operands after this one are its own.
    Mnemonic,
}

/// A set of registers: s, v, a and ttmp, and then those that are known by name.
#[repr(u8)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names are the manuals'")]
pub enum wavesym_register_file {
    #[default]
    Unknown,
    Scalar,
    Vector,
    Accumulator,
    TrapTemporary,
    Vcc,
    Exec,
    M0,
    Null,
    FlatScratch,
    XnackMask,
    TrapBase,
    TrapMemory,
    FlatScratchBase,
    SharedBase,
    SharedLimit,
    PrivateBase,
    PrivateLimit,
    PopsExitingWaveId,
    VccZero,
    ExecZero,
    Scc,
    LdsDirect,
}

mirror!(RegisterFile => wavesym_register_file:
    Scalar Vector Accumulator TrapTemporary Vcc Exec M0 Null FlatScratch XnackMask TrapBase
    TrapMemory FlatScratchBase SharedBase SharedLimit PrivateBase PrivateLimit PopsExitingWaveId
    VccZero ExecZero Scc LdsDirect, else Unknown);

/// Which part of a vector register an operand names.
#[repr(u8)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum wavesym_half {
    /// All of it.
    #[default]
    Whole,
    /// v0.l
    Low,
    /// v0.h
    High,
}

mirror!(Half => wavesym_half: Low High);

/// One item of an instruction's text. The fields that its kind does not use are zero or empty.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct wavesym_operand {
    /// Set by WAVESYM_INIT.
    pub struct_size: usize,
    /// The field's name, such as "vdst", "src0" or "offset". It outlives every handle.
    pub name: wavesym_str,
    /// A symbol's or a mnemonic's text. It outlives every handle.
    pub text: wavesym_str,
    /// An integer, a literal's bits, or the value of a symbol's field.
    pub integer: i64,
    /// A float's value.
    pub real: f64,
    /// The first register's number in its file: 4 for `v[4:5]`, and 1 for `vcc_hi`.
    pub first: u16,
    /// How many 32-bit registers there are.
    pub count: u16,
    /// What it is.
    pub kind: wavesym_operand_kind,
    /// The set that its registers belong to.
    pub file: wavesym_register_file,
    /// The half that a 16-bit operand names, from gfx11 on.
    pub half: wavesym_half,
    /// Whether it is an input.
    pub is_read: bool,
    /// Whether it is a result.
    pub is_written: bool,
    /// -v0
    pub negate: bool,
    /// |v0|, taken before negating.
    pub absolute: bool,
    /// sext(v0)
    pub sign_extend: bool,
}

growable!(wavesym_operand);

impl From<Operand> for wavesym_operand {
    fn from(operand: Operand) -> Self {
        use wavesym_operand_kind as Kind;
        let common = Self {
            name: operand.name.into(),
            is_read: operand.access != Access::Write,
            is_written: operand.access != Access::Read,
            negate: operand.modifiers.negate,
            absolute: operand.modifiers.absolute,
            sign_extend: operand.modifiers.sign_extend,
            ..Self::default()
        };
        match operand.value {
            Value::Register(register) => Self {
                kind: Kind::Register,
                file: register.file.into(),
                first: register.first,
                count: register.count.into(),
                half: register.half.map(Into::into).unwrap_or_default(),
                ..common
            },
            Value::Integer(integer) => Self { kind: Kind::Integer, integer, ..common },
            Value::Float(real) => Self { kind: Kind::Float, real, ..common },
            Value::Literal(bits) => {
                Self { kind: Kind::Literal, integer: bits.cast_signed(), ..common }
            }
            Value::Symbol { code, text } => {
                Self { kind: Kind::Symbol, integer: code.into(), text: text.into(), ..common }
            }
            Value::Mnemonic(text) => Self { kind: Kind::Mnemonic, text: text.into(), ..common },
            _ => common,
        }
    }
}

/// Lists the registers, constants and modifiers that an instruction's text shows, in its order.
/// Those that an opcode always uses, such as exec, are left out: wavesym_instruction_registers has
/// them. What is invalid has none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesym_instruction_operands(
    instruction: *const wavesym_instruction,
    operands: *mut wavesym_operand,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
    error: Option<&mut wavesym_error>,
) -> wavesym_status {
    guard(error, || {
        // SAFETY: the rules for lists and structs.
        let (out, instruction) =
            unsafe { (List::new(operands, capacity, count)?, sized(instruction)?) };
        out.fill(required!(instruction).valid()?.iter().flat_map(|valid| valid.operands()))
    })
}

//! Spells literals. The aim of LLVM's text is to assemble to the same bits, so a literal that an
//! inline constant could have replaced is wrapped, as in `lit(0x1)`.

use super::writer::Writer;
use crate::tables::{FLOATS, Meaning, Number, Slot};

/// The bits of 0.5, the step from there to 1, 2 and 4, the sign bit, and the bits of 1/(2 pi).
struct FloatFormat(u64, u64, u64, u64);

const F16: FloatFormat = FloatFormat(0x3800, 1 << 10, 1 << 15, 0x3118);
const BF16: FloatFormat = FloatFormat(0x3f00, 1 << 7, 1 << 15, 0x3e22);
const SPLAT_F16: FloatFormat = FloatFormat(0x3800_3800, 0x0400_0400, 0x8000_8000, 0x3118_3118);
const F32: FloatFormat = FloatFormat(0x3f00_0000, 1 << 23, 1 << 31, 0x3e22_f983);
const F64: FloatFormat = FloatFormat(0x3fe << 52, 1 << 52, 1 << 63, 0x3fc4_5f30_6dc9_c882);

impl FloatFormat {
    /// Which inline constant has these bits.
    #[inline(always)]
    fn constant(&self, bits: u64) -> Option<u8> {
        let &Self(half, step, sign, inverse_tau) = self;
        let (doublings, negative) = ((bits & !sign).wrapping_sub(half), bits & sign);
        if bits == inverse_tau {
            return Some(8);
        }
        let is_power = doublings <= 3 * step && doublings.is_multiple_of(step);
        (is_power && (negative == 0 || negative == sign))
            .then(|| 2 * (doublings / step) as u8 + u8::from(negative != 0))
    }
}

pub(super) enum Spelling {
    Integer(i64),
    /// An inline constant, and whether it has double precision.
    Float(u8, bool),
    Hex(u64),
    /// `lit(…)`
    Narrow(u64),
    /// `lit64(…)`
    Wide(u64),
}

impl Spelling {
    /// The spelling of the literal that a source asks for, with `meaning`.
    #[inline(always)]
    pub(super) fn new(bits: u64, meaning: Meaning, number: Number) -> Self {
        match (meaning, number) {
            (Meaning::WideLiteral, _)
                if bits >> 32 == 0 || Self::bare(bits, Number::I64).is_constant() =>
            {
                Self::Wide(bits)
            }
            (Meaning::WideLiteral, _) | (_, Number::Raw | Number::Unwrapped) => {
                Self::bare(bits, number)
            }
            (_, Number::F64) => match Self::bare(bits << 32, number) {
                bare if bare.is_constant() => Self::Narrow(bits),
                bare => bare,
            },
            // In these fields, the lower number alone decides.
            (_, Number::InlineF16) if Self::bare(bits, Number::F16).is_constant() => {
                Self::Narrow(bits)
            }
            (_, Number::InlineBf16) if Self::bare(bits, Number::Bf16).is_constant() => {
                Self::Narrow(bits)
            }
            (_, Number::SplatF16) if bits >> 16 == bits & 0xffff && bits >> 16 <= 64 => {
                Self::Narrow(bits)
            }
            _ => match Self::bare(bits, number) {
                bare if bare.is_constant() => Self::Narrow(bits),
                bare => bare,
            },
        }
    }

    /// The inline constant that has these bits, or else the bits.
    #[inline(always)]
    pub(super) fn bare(bits: u64, number: Number) -> Self {
        let (compared, shown, format) = match number {
            Number::B32 | Number::Raw | Number::Unwrapped => (32, 32, &F32),
            Number::I16 => (32, 16, &F32),
            Number::F16 => (16, 16, &F16),
            Number::Bf16 => (16, 32, &BF16),
            Number::PackedF16 | Number::InlineF16 => (32, 32, &F16),
            Number::SplatF16 => (32, 32, &SPLAT_F16),
            Number::PackedBf16 | Number::InlineBf16 => (32, 32, &BF16),
            Number::I64 | Number::F64 => (64, 64, &F64),
        };
        let low = |count: u32| bits & u64::MAX >> (64 - count);
        let integer = (bits as i64) << (64 - compared) >> (64 - compared);
        match format.constant(low(compared)) {
            _ if (-16..=64).contains(&integer) => Self::Integer(integer),
            Some(constant) if number != Number::Raw => Self::Float(constant, compared == 64),
            // A 32-bit literal is the upper half of a double.
            _ if number == Number::F64 && low(32) == 0 => Self::Hex(bits >> 32),
            _ => Self::Hex(low(shown)),
        }
    }

    fn is_constant(&self) -> bool {
        matches!(self, Self::Integer(_) | Self::Float(..))
    }

    pub(super) fn is_bare(&self) -> bool {
        !matches!(self, Self::Narrow(_) | Self::Wide(_))
    }

    #[inline(always)]
    pub(super) fn write(&self, out: &mut Writer<'_>) {
        match *self {
            Self::Hex(bits) => out.hex(bits),
            Self::Integer(integer) => out.decimal(integer),
            Self::Float(constant, is_double) => {
                if let Some(float) = FLOATS.get(usize::from(constant)) {
                    out.push_str(if is_double { float.double } else { float.single });
                }
            }
            Self::Narrow(bits) | Self::Wide(bits) => {
                out.push(b"lit");
                out.push_if(matches!(self, Self::Wide(_)), b"64");
                out.push(b"(");
                out.hex(bits);
                out.push(b")");
            }
        }
    }
}

/// Spells a literal that has a field of its own, as in `v_fmaak_f32`: never as a constant.
pub(super) fn write_field(bits: u64, slot: &Slot, out: &mut Writer<'_>) {
    let is_double = slot.pieces[1].1 != 0;
    match (bits >> 32, bits as u32) {
        (0, _) if is_double => Spelling::Wide(bits).write(out),
        (high, 0) if is_double => out.hex(high),
        _ => out.hex(bits),
    }
}

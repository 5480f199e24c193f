//! Instances of the opcodes in our tables, with edge and random values in each field.

use fastrand::Rng;

use crate::isa::table::{Bit, Layout, Opcode, Operand};

/// How many instances of each form are made to be valid.
pub(super) const TAME: usize = 3;

/// Source codes at which the meaning changes, and registers at the ends of their files.
#[rustfmt::skip]
const EDGE_CODES: &[u32] = &[
    0, 1, 2, 4, 96, 100, 101, 102, 103, 104, 105, 106, 107, 108, 110, 112, 116, 120, 122, 123, 124,
    125, 126, 127, 128, 129, 192, 193, 208, 209, 224, 230, 231, 233, 234, 235, 239, 240, 244, 247,
    248, 249, 250, 251, 252, 253, 254, 254, 255, 255, 255,
];

/// Literals at the edges of the inline constants, of each type.
#[rustfmt::skip]
const EDGE_LITERALS: &[u32] = &[
    0, 0, 1, 64, 65, 0xffff_ffff, 0xffff_fff0, 0xffff_ffef, 0xfff0, 0xffef, 0x1_0000, 0x1_0001,
    0x3800, 0xc400, 0x3118, 0x3f00, 0xc080, 0x3e22, 0x1_3c00, 0x3c00_3c00, 0x3c00_bc00, 0x3118_3118,
    0x3f00_0000, 0xc080_0000, 0x4100_0000, 0x3e22_f983, 0x3fe0_0000, 0xc010_0000, 0x3fc4_5f30,
    0x6dc9_c882, 0x8000_0000,
];

/// Bits that are mostly zeros, as in real code, or not.
pub(super) fn noise(rng: &mut Rng) -> u128 {
    (0..rng.u8(..4)).fold(rng.u128(..), |bits, _| bits & rng.u128(..))
}

/// Twenty bytes that start with the opcode.
///
/// The first [`TAME`] have low, aligned registers and no odd field, so that one of them is valid.
pub(super) fn instance(
    layout: &Layout,
    opcode: &Opcode,
    number: usize,
    longest: u8,
    rng: &mut Rng,
) -> Vec<u8> {
    let mut bytes = [noise(rng).to_le_bytes(), noise(rng).to_le_bytes()].concat();
    for word in bytes.chunks_mut(4).skip(1) {
        if rng.u8(..4) != 0 {
            word.copy_from_slice(&EDGE_LITERALS[rng.usize(..EDGE_LITERALS.len())].to_le_bytes());
        }
    }
    let mut set = |position: u8, on: bool| {
        let (byte, bit) = (&mut bytes[usize::from(position / 8)], 1 << (position % 8));
        *byte = if on { *byte | bit } else { *byte & !bit };
    };
    // One odd field at a time: with several, one of them would nearly always be invalid.
    let odd = rng.usize(..layout.operands.len().max(1));
    for (n, operand) in layout.operands.iter().enumerate().filter(|(_, o)| o.bits.0.len() < 32) {
        let is_odd = number >= TAME && (n == odd || rng.u8(..6) == 0);
        // Some sources must be vector registers, and some must not.
        let is_vector = [true, operand.name == "src0", false][number % TAME];
        let mut value = field(operand, number, is_odd, rng)
            | u32::from(is_vector && !is_odd && is_register(operand)) << 8;
        // A literal that has no room crashes LLVM, which takes a thousand times an answer's time.
        if is_register(operand) && value & 511 == 255 && layout.size >= longest && rng.u8(..32) != 0
        {
            value = 253;
        }
        for (n, bit) in operand.bits.0.iter().enumerate() {
            if let Bit::At(position) = *bit {
                set(position, value >> n & 1 == 1);
            }
        }
        for modifier in ["neg", "abs", "sext"] {
            if let Ok(Some(position)) = operand.attributes.get(modifier) {
                set(position, rng.u8(..3) == 0);
            }
        }
    }
    for position in (0..128).filter(|n| layout.mask >> n & 1 == 1) {
        set(position, opcode.value >> position & 1 == 1);
    }
    bytes.truncate(wavesym_isa::MAX_SIZE);
    bytes
}

fn is_register(operand: &Operand) -> bool {
    let kinds = ["reg", "vector", "mask", "half", "low_half", "sdwa"];
    operand.kind != "sdwa_sel" && kinds.iter().any(|kind| operand.kind.starts_with(kind))
}

fn field(operand: &Operand, number: usize, is_odd: bool, rng: &mut Rng) -> u32 {
    let kind = &operand.kind;
    match (is_register(operand), is_odd) {
        (true, false) => (4 * rng.u32(..22)) | rng.u32(..2) << 9,
        (true, true) if rng.bool() => {
            EDGE_CODES[rng.usize(..EDGE_CODES.len())] | u32::from(rng.u8(..3) == 0) << 8
        }
        (false, false) if kind == "sdwa_sel" || kind == "dst_unused" => rng.u32(..3),
        (false, false) if kind == "dpp8_fi" => rng.u32(1..3),
        // 64-bit operations take only the first of these, and the oldest processors the second.
        (false, false) if kind == "dpp_ctrl" => [rng.u32(336..352), rng.u32(..256)][number % 2],
        (false, true) if rng.u8(..4) == 0 => u32::MAX >> rng.u32(..32),
        (false, false) => noise(rng) as u32,
        (_, true) => rng.u32(..),
    }
}

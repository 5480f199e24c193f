//! Every value of each encoding's opcode field, made without our tables, so that an opcode which
//! the import dropped is found.

use std::iter::successors;
use std::ops::RangeInclusive;

use fastrand::Rng;

use super::instances::noise;

/// From AMD's ISA manuals: an encoding's leading bits, the bits of its opcode with those that pick
/// among its variants, and the generations that have it.
#[rustfmt::skip]
const ENCODINGS: &[(&str, u32, u32, RangeInclusive<u8>)] = &[
    ("VOP2",    0x0000_0000, 0x7e00_0000, 8..=13),
    ("VOPC",    0x7c00_0000, 0x01fe_0000, 8..=13),
    ("VOP1",    0x7e00_0000, 0x0001_fe00, 8..=13),
    ("SOP2, K", 0x8000_0000, 0x3f80_0000, 8..=13),
    ("SOP1",    0xbe80_0000, 0x0000_ff00, 8..=13),
    ("SOPC, P", 0xbf00_0000, 0x00ff_0000, 8..=13),
    ("SMEM",    0xc000_0000, 0x03ff_0000, 8..=9),
    ("SMEM",    0xf400_0000, 0x03fd_0000, 10..=11),
    ("SMEM",    0xf400_0000, 0x001f_e000, 12..=13),
    ("VOP3, P", 0xd000_0000, 0x03ff_8000, 8..=9),
    ("VOP3",    0xd400_0000, 0x03ff_0000, 10..=13),
    ("VOP3P, VINTERP, LDSDIR", 0xcc00_0000, 0x03ff_0000, 10..=13),
    ("VOPD",    0xc800_0000, 0x03fe_0000, 11..=13),
    ("VOPD3",   0xcf00_0000, 0x00ff_f000, 12..=13),
    ("VINTRP",  0xd400_0000, 0x0003_0000, 8..=9),
    ("VINTRP",  0xc800_0000, 0x0003_0000, 10..=10),
    ("DS",      0xd800_0000, 0x03ff_0000, 8..=13),
    ("FLAT",    0xdc00_0000, 0x01fd_c000, 8..=10),
    ("FLAT",    0xdc00_0000, 0x03ff_4000, 11..=11),
    ("VFLAT",   0xec00_0000, 0x033f_c000, 12..=13),
    ("MUBUF",   0xe000_0000, 0x03fd_4000, 8..=11),
    ("MTBUF",   0xe800_0000, 0x0007_8000, 8..=11),
    ("VBUFFER", 0xc400_0000, 0x007f_c000, 12..=13),
    ("MIMG",    0xf000_0000, 0x03fc_0001, 8..=11),
    ("VIMAGE",  0xd000_0000, 0x003f_c000, 12..=13),
    ("VSAMPLE", 0xe400_0000, 0x003f_c000, 12..=13),
    ("EXP",     0xc400_0000, 0x0000_3c00, 8..=9),
    ("EXP",     0xf800_0000, 0x0000_3c00, 10..=13),
];

/// What the other bits may need to be for an opcode to be valid.
#[rustfmt::skip]
const FILLERS: &[u128] = &[
    0,
    0x100, // A vector register as the first source, in 32 bits and in 64.
    0x0402_0100 << 32,
    0xe9, 0xf9, 0xfa, // DPP8, SDWA and DPP16, likewise.
    0x0002_00e9 << 32, 0x0002_00fa << 32,
    0x7e | 0x0002_0100 << 32, // `exec` as the result.
    0x007f << 48, 0x007d << 48, 0x007c << 48, 0x7c, // No scalar address or offset.
    0x7d << 57, 0x7c << 57,
    0x1c02_0100 << 32 | 0x4000, // Packed sources' upper halves.
    1 << 52, 1 << 55, // An atomic that returns; an offset register.
    0x9f00, 0x0f80, 0x03c0_0010 | 0x7c << 55, // Ray tracing.
];

/// Each opcode of each encoding that the generation has: with each filler, and with random bits.
pub(super) fn opcodes(generation: u8, rng: &mut Rng) -> impl Iterator<Item = Vec<u8>> {
    let encodings = ENCODINGS.iter().filter(move |encoding| encoding.3.contains(&generation));
    let words = encodings.flat_map(|&(_, leading, field, _)| {
        // The leading bits are at least the top six, and go down to the last one that is set.
        let free = !u128::from(field | u32::MAX << leading.trailing_zeros().min(26));
        let subsets = successors(Some(field), move |&opcode| Some(opcode.checked_sub(1)? & field));
        subsets.map(move |opcode| (u128::from(leading | opcode), free))
    });
    words.flat_map(|(word, free)| {
        let fillers = FILLERS.iter().copied().chain([noise(rng), noise(rng)]);
        fillers.map(move |filler| [&(word | filler & free).to_le_bytes()[..], &[0; 4]].concat())
    })
}

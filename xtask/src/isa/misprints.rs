//! Corrects LLVM's text where it does not say what the bits mean. docs/isa.md lists the cases.
//!
//! The true values come from the bit positions in AMD's manuals, or from LLVM's own text for a
//! similar encoding that it prints correctly. Our tables and printer have no part in them, so the
//! corrected text is still an independent reference.
//!
//! Most misprints have one cause. LLVM turns source codes into constants by their place in its
//! operand list before that list is complete, so it takes some other fields for sources.

use std::ops::RangeInclusive;

use super::llvm::{Disassembler, Printed};

/// The source codes among which are all those for inline constants and for a literal.
const CONSTANT_CODES: RangeInclusive<u32> = 0x80..=0xff;

/// What LLVM would print for `code` if it had none of its known faults, given what it does print.
pub(super) fn correct(
    llvm: &Disassembler,
    code: &[u8],
    printed: Option<Printed>,
) -> Option<Printed> {
    let Some(mut printed) = printed else { return cmpx_with_unused_result(llvm, code) };
    printed = dpp_lanes(llvm, code, &printed).unwrap_or(printed);
    printed = fmac_dpp_constant(llvm, code, &printed).unwrap_or(printed);
    printed = barrier_literal(llvm, code, &printed).unwrap_or(printed);
    for correction in [literal_in_own_field, mask_inside_bars, reserved_dst_unused] {
        printed.text = correction(code, &printed.text).unwrap_or(printed.text);
    }
    Some(printed)
}

/// From gfx10 on, `v_cmpx` writes only `exec` and the hardware ignores its result field. LLVM's C
/// API rejects the instruction unless that field names `exec`, which ROCm 5 did not do.
fn cmpx_with_unused_result(llvm: &Disassembler, code: &[u8]) -> Option<Printed> {
    const VOP3: u32 = 0b110101;
    const EXEC: u8 = 126;
    if word(code, 0)? >> 26 != VOP3 {
        return None;
    }
    let naming_exec = [&[EXEC], &code[1..]].concat();
    llvm.print(&naming_exec).filter(|printed| printed.text.starts_with("v_cmpx_"))
}

/// LLVM takes a choice of lanes for a constant, or for a request for a literal. So it is asked
/// about a choice of all zeros, and the real lanes are put in their place.
fn dpp_lanes(llvm: &Disassembler, code: &[u8], printed: &Printed) -> Option<Printed> {
    let (name, lanes, lane_bits, field_mask) = match &printed.text {
        text if text.contains(" dpp8:") => ("dpp8", 8, 3, 0xff_ffff),
        text if text.contains(" row_mask:") => ("quad_perm", 4, 2, 0x1ff),
        _ => return None,
    };
    let position = extra_word_position(code);
    let choice = word(code, position)? >> 8 & field_mask;
    if !CONSTANT_CODES.contains(&choice) {
        return None;
    }
    let spell = |choice: u32| {
        let lane = |n: u32| (choice >> (n * lane_bits) & ((1 << lane_bits) - 1)).to_string();
        format!("{name}:[{}]", Vec::from_iter((0..lanes).map(lane)).join(","))
    };
    let mut with_zeros = code.to_vec();
    with_zeros[position + 1] = 0;
    let Printed { size, text } = llvm.print(&with_zeros)?;
    Some(Printed { size, text: text.replace(&spell(0), &spell(choice)) })
}

/// LLVM prints the code of a constant second source of `v_fmac_*_e64_dpp`. It prints the constant
/// itself for the same instruction without DPP.
fn fmac_dpp_constant(llvm: &Disassembler, code: &[u8], printed: &Printed) -> Option<Printed> {
    const V0: u32 = 0x100;
    if !printed.text.starts_with("v_fmac_") || !printed.text.contains("_e64_dpp ") {
        return None;
    }
    let sources = word(code, 4)?;
    let source_code = sources >> 9 & 0x1ff;
    let shown = operand(&printed.text, 2)?;
    if !CONSTANT_CODES.contains(&source_code) || !shown.contains(&format!("{source_code:#x}")) {
        return None;
    }
    let without_dpp = [&code[..4], &(sources & !0x1ff | V0).to_le_bytes(), &code[12..]].concat();
    let plain = llvm.print(&without_dpp)?;
    let text = with_operand(&printed.text, 2, operand(&plain.text, 2)?)?;
    Some(Printed { size: plain.size + 4, text })
}

/// LLVM does not expect a literal as a barrier's number, and mostly prints it as 0. It prints the
/// same literal correctly as the source of a `v_mov_b32`.
fn barrier_literal(llvm: &Disassembler, code: &[u8], printed: &Printed) -> Option<Printed> {
    const MOVE_LITERAL: u32 = 0x7e00_02ff;
    let mnemonic = printed.mnemonic();
    if !mnemonic.starts_with("s_") || !mnemonic.contains("barrier") || printed.size != 8 {
        return None;
    }
    let moved = llvm.print(&[&MOVE_LITERAL.to_le_bytes(), &code[4..8]].concat())?;
    let (before, _) = printed.text.rsplit_once(' ')?;
    Some(Printed { size: printed.size, text: format!("{before} {}", operand(&moved.text, 1)?) })
}

/// LLVM takes the 32-bit literal of `v_fmaak`, `v_fmamk` and their kin for a constant's code.
fn literal_in_own_field(code: &[u8], text: &str) -> Option<String> {
    let literal = word(code, extra_word_position(code))?;
    if !CONSTANT_CODES.contains(&literal) {
        return None;
    }
    let correct = |operation: &str| {
        let position = match operation.split(' ').next()?.rsplit('_').collect::<Vec<_>>()[..] {
            ["f16" | "f32", "fmamk" | "madmk", ..] => 2,
            ["f16" | "f32", "fmaak" | "madak", ..] => 3,
            _ => return None,
        };
        with_operand(operation, position, &format!("{literal:#x}"))
    };
    let operations = text.split(" :: ").map(|one| correct(one).unwrap_or_else(|| one.into()));
    Some(Vec::from_iter(operations).join(" :: "))
}

/// From gfx12 on, LLVM prints the mask of `v_cndmask_b32_dpp` inside the bars of `|v1|`.
fn mask_inside_bars(_code: &[u8], text: &str) -> Option<String> {
    let corrected = || text.replace(", vcc|", "|, vcc").replace(", vcc_lo|", "|, vcc_lo");
    text.starts_with("v_cndmask_b32_dpp ").then(corrected)
}

/// LLVM prints the reserved value 3 of SDWA's `dst_unused` as if it were 0.
fn reserved_dst_unused(code: &[u8], text: &str) -> Option<String> {
    let is_reserved = word(code, 4)? >> 11 & 3 == 3;
    is_reserved.then(|| text.replace("dst_unused:UNUSED_PAD", "dst_unused:3"))
}

/// Where the literal or the DPP word starts. The 64-bit encodings are those whose top two bits are
/// both set.
fn extra_word_position(code: &[u8]) -> usize {
    if code[3] >> 6 == 0b11 { 8 } else { 4 }
}

fn word(code: &[u8], position: usize) -> Option<u32> {
    Some(u32::from_le_bytes(*code.get(position..)?.first_chunk()?))
}

/// The operand with this index, without the modifiers after it. The result has index 0.
fn operand(text: &str, index: usize) -> Option<&str> {
    text.split_once(' ')?.1.split(", ").nth(index)?.split(' ').next()
}

fn with_operand(text: &str, index: usize, replacement: &str) -> Option<String> {
    let mut parts = Vec::from_iter(text.split(", ").map(str::to_owned));
    let part = parts.get_mut(index)?;
    part.replace_range(..operand(text, index)?.len(), replacement);
    Some(parts.join(", "))
}

use wavesym_isa::DecodeError::{BadOperand, Truncated, UnknownOpcode};

use crate::{Vector, bytes, decoder, vectors};

#[test]
fn an_instruction_that_is_cut_short_is_truncated() {
    for Vector { decoder, bytes, text } in vectors() {
        // A scaled matrix instruction starts with one that is whole in itself.
        let Some(text) =
            text.filter(|text| !text.contains("mfma_scale") && !text.contains("wmma_scale"))
        else {
            continue;
        };
        for length in 0..bytes.len() {
            let error = decoder.decode(&bytes[..length]).err();
            // Up to gfx9, a `v_nop` that asks for DPP is also a plain one.
            let is_plain_nop = text.starts_with("v_nop") && length >= 4;
            assert!(error == Some(Truncated) || is_plain_nop, "{text} cut to {length}: {error:?}");
        }
    }
}

#[test]
fn errors_tell_an_unknown_opcode_from_a_bad_operand() {
    for (processor, hex, expected) in [
        ("gfx942", "ffffffffffffffff", UnknownOpcode),
        ("gfx942", "0000ffbf", UnknownOpcode), // SOPP 127
        ("gfx908", "0171027e", UnknownOpcode), // v_mov_b64, which came with gfx942
        ("gfx942", "d102027e", BadOperand),    // v_mov_b32 from the reserved source 209
        ("gfx942", "010180be", BadOperand),    // s_mov_b64 from s[1:2]
        ("gfx942", "000001d1ff00020001000000", BadOperand), // A literal in VOP3, before gfx10
        ("gfx1100", "fa02027e00fe01ff", BadOperand), // An unnamed DPP control
    ] {
        let result = decoder(processor, 64).decode(&bytes(hex));
        assert_eq!(result.err(), Some(expected), "{processor} {hex}");
    }
}

#[test]
fn the_result_field_of_v_cmpx_is_ignored_from_gfx10_on() {
    // ROCm 5 left the field at zero. The text is llvm-objdump's.
    let old = decoder("gfx1030", 32).decode(&bytes("0000f1d40f230200")).unwrap();
    assert_eq!(old.to_string(), "v_cmpx_lt_u64_e64 v[15:16], v[17:18]");
    // Up to gfx9 the field is a real result, which may not be odd.
    assert_eq!(decoder("gfx906", 64).decode(&bytes("0100f9d00f230200")).err(), Some(BadOperand));
}

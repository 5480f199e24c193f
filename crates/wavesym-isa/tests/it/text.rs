use wavesym_isa::{Instruction, MAX_SIZE, TEXT_CAPACITY, TextBuffer, VgprMsb};

use crate::{Vector, bytes, decoder, rows, vectors};

#[test]
fn size_and_text_are_llvms_and_what_it_rejects_is_rejected() {
    let mut buffer = TextBuffer::new();
    let vectors = vectors();
    assert!(vectors.len() > 2000 && vectors.iter().any(|vector| vector.text.is_none()));
    for Vector { decoder, bytes, text } in vectors {
        // Bytes near the end of the input take another path than those with more after them.
        let followed =
            [&bytes[..], &[0xff; MAX_SIZE][..if text.is_some() { MAX_SIZE } else { 0 }]].concat();
        for input in [&bytes, &followed] {
            let ours = decoder.decode(input).ok().map(|one| (one.size(), one.format(&mut buffer)));
            assert_eq!(ours, text.map(|text| (bytes.len(), text)), "{decoder:?} {input:02x?}");
        }
    }
}

/// The values are read off the bytes, by the bit positions in AMD's manuals.
#[test]
fn values_are_true_where_llvm_misprints_them() {
    for (processor, hex, text) in [
        ("gfx1030", "0105005af4000000", "v_fmaak_f32 v0, v1, v2, 0xf4"),
        ("gfx1201", "ff4e80be23010000", "s_barrier_signal 0x123"),
        ("gfx1030", "e96c607e00800000", "v_cos_f32_dpp v48, v0 dpp8:[0,0,2,0,0,0,0,0]"),
        ("gfx1030", "e96c607e00ff0000", "v_cos_f32_dpp v48, v0 dpp8:[7,7,3,0,0,0,0,0]"),
        (
            "gfx1151",
            "00002bd5e9e4010001000000",
            "v_fmac_f32_e64_dpp v0, v1, 1.0 dpp8:[0,0,0,0,0,0,0,0]",
        ),
        (
            "gfx1201",
            "fa040002010180ff",
            "v_cndmask_b32_dpp v0, v1, |v2|, vcc_lo quad_perm:[1,0,0,0] row_mask:0xf bank_mask:0xf",
        ),
        (
            "gfx1030",
            "f902007e011e0600",
            "v_mov_b32_sdwa v0, v1 dst_sel:DWORD dst_unused:3 src0_sel:DWORD",
        ),
    ] {
        let followed = [bytes(hex), vec![0; MAX_SIZE]].concat();
        let instruction = decoder(processor, 32).decode(&followed).unwrap();
        assert_eq!((instruction.size(), &*instruction.to_string()), (hex.len() / 2, text));
    }
}

#[test]
fn a_64_bit_literal_follows_a_literal_field_and_must_equal_it() {
    // The answers are LLVM's.
    let gfx1310 = decoder("gfx1310", 32);
    let equal = gfx1310.decode(&bytes("fe000058341200003412000000000000")).unwrap();
    assert_eq!(
        (equal.size(), &*equal.to_string()),
        (16, "v_fmamk_f32 v0, lit64(0x1234), 0x1234, v0")
    );
    assert!(gfx1310.decode(&bytes("fe000058341200000000000000000000")).is_err());
}

#[test]
fn a_listing_follows_s_set_vgpr_msb_as_llvm_objdump_does() {
    let (decoder, mut msb, mut out) =
        (decoder("gfx1250", 32), VgprMsb::default(), [0; TEXT_CAPACITY]);
    let mut annotated = 0;
    for (hex, expected) in
        rows(include_str!("../llvm/listing.txt")).filter_map(|row| row.split_once(' '))
    {
        let instruction = decoder.decode(&bytes(hex)).unwrap();
        let length = instruction.write_in_listing(&mut msb, &mut out);
        assert_eq!(str::from_utf8(&out[..length]), Ok(expected));
        assert!(!instruction.to_string().contains("/*"));
        annotated += usize::from(expected.contains("/*"));
    }
    assert!(annotated > 100);
}

#[test]
fn a_branch_goes_to_the_next_address_plus_its_signed_count_of_words() {
    let mut branches = 0;
    for Vector { decoder, bytes, text } in vectors() {
        let Some(text) = text else { continue };
        let is_indirect =
            ["s_cbranch_g_fork", "s_cbranch_join"].iter().any(|name| text.starts_with(name));
        let is_direct = ["s_branch", "s_cbranch", "s_call", "s_subvector_loop"]
            .iter()
            .any(|name| text.starts_with(name));
        let expected = (is_direct && !is_indirect).then(|| {
            let words: u16 = text.rsplit(' ').next().unwrap().parse().unwrap();
            (0x10_0004 + 4 * i64::from(words as i16)) as u64
        });
        assert_eq!(decoder.decode(&bytes).unwrap().branch_target(0x10_0000), expected, "{text}");
        branches += usize::from(expected.is_some());
    }
    assert!(branches > 10);
}

#[test]
fn an_instruction_is_small() {
    assert!(size_of::<Instruction>() <= 56);
}

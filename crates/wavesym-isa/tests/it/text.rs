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

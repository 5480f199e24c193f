use std::collections::{BTreeSet, HashMap};

use wavesym_isa::{Class, Encoding};

use crate::{Vector, bytes, decoder, rows, vectors};

/// The class that LLVM's flags give. It has none for waits, barriers, messages and no-ops, nor for
/// the jumps that its compiler never emits, so those go by name.
fn expected(stem: &str, flags: &[&str]) -> Class {
    let any = |wanted: &[&str]| wanted.iter().any(|flag| flags.contains(flag));
    match stem.split('_').nth(1).unwrap_or_default() {
        _ if any(&["SMRD"]) => Class::ScalarMemory,
        _ if any(&["DS", "LDSDIR"]) => Class::Lds,
        _ if any(&["EXP"]) => Class::Export,
        _ if any(&["MUBUF", "MTBUF", "MIMG", "VIMAGE", "VSAMPLE", "FLAT", "TENSOR_CNT"]) => {
            Class::VectorMemory
        }
        "endpgm" => Class::End,
        "nop" | "delay" | "sleep" | "monitor" | "code" if any(&["SALU"]) => Class::Nop,
        _ if any(&["isBranch", "isCall", "isReturn"]) => Class::Branch,
        "accvgpr" | "illegal" => Class::Valu,
        _ if any(&["IsMAI", "IsWMMA", "IsSWMMAC"]) => Class::Matrix,
        _ if any(&["VALU"]) => Class::Valu,
        _ if stem.contains("barrier") => Class::Barrier,
        "cbranch" | "rfe" => Class::Branch,
        "wait" | "waitcnt" => Class::Wait,
        "sendmsg" | "sendmsghalt" | "ttracedata" => Class::Message,
        _ if any(&["SOPP"]) => Class::Control,
        _ if any(&["SALU"]) => Class::Salu,
        _ => panic!("{stem} has no class"),
    }
}

#[test]
fn classes_follow_the_flags_in_llvms_records() {
    let flags =
        rows(include_str!("../llvm/flags.txt")).map(|row| row.split(' ').collect::<Vec<_>>());
    let flags: HashMap<_, _> = flags.map(|words| (words[0], words)).collect();
    let mut seen = BTreeSet::new();
    for Vector { decoder, bytes, text } in vectors() {
        let Some(mnemonic) = text.and_then(|text| text.split(' ').next()) else { continue };
        let stems = ["", "_e32", "_e64", "_dpp", "_e64_dpp", "_sdwa"]
            .map(|suffix| mnemonic.strip_suffix(suffix));
        let (stem, flags) =
            stems.into_iter().find_map(|stem| flags.get_key_value(stem?)).expect(mnemonic);
        let instruction = decoder.decode(&bytes).unwrap();
        assert_eq!(
            (instruction.mnemonic(), instruction.class()),
            (mnemonic, expected(stem, flags))
        );
        seen.insert(instruction.class().name());
    }
    assert_eq!(seen.len(), 14, "{seen:?}");
}

/// The leading bits of each encoding, from AMD's manual for RDNA 3, longest first.
#[test]
fn encodings_follow_the_leading_bits() {
    use Encoding::*;
    #[rustfmt::skip]
    let leading: &[(&str, &[Encoding])] = &[
        ("101111101", &[Sop1]), ("101111110", &[Sopc]), ("101111111", &[Sopp]), ("1011", &[Sopk]),
        ("10", &[Sop2]), ("0111111", &[Vop1]), ("0111110", &[Vopc]), ("0", &[Vop2]),
        ("11001100", &[Vop3p]), ("11001101", &[Vinterp]), ("11001110", &[Ldsdir]),
        ("110010", &[Vopd]), ("110101", &[Vop3]), ("110110", &[Ds]),
        ("110111", &[Flat, Global, Scratch]), ("111000", &[Mubuf]), ("111010", &[Mtbuf]),
        ("111100", &[Mimg]), ("111101", &[Smem]), ("111110", &[Exp]),
        ("110100111", &[Vop3p]), // LLVM also takes `v_fma_mix` as gfx9 encodes it.
    ];
    let gfx1100 = decoder("gfx1100", 32);
    let mut seen = BTreeSet::new();
    for vector in vectors() {
        let Ok(instruction) = gfx1100.decode(&vector.bytes) else { continue };
        let word = format!("{:032b}", u32::from_le_bytes(*vector.bytes.first_chunk().unwrap()));
        let found = leading.iter().find(|(bits, _)| word.starts_with(bits));
        assert!(
            found.is_some_and(|(_, all)| all.contains(&instruction.encoding())),
            "{instruction}"
        );
        seen.insert(instruction.encoding());
    }
    assert_eq!(seen.len(), 22, "{seen:?}");
    assert_eq!(
        decoder("gfx942", 64).decode(&bytes("004080d300010018")).map(|one| one.encoding()),
        Ok(Vop3p)
    );
}

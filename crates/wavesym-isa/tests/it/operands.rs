use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use wavesym_isa::{Access, Half, Instruction, RegisterFile, Value};

use crate::{Vector, bytes, decoder, vectors};

/// A register file, the first register, and the half or the count.
type Registers = (RegisterFile, u16, Option<Half>, Option<u8>);

/// The registers that a text names. A name such as `null` does not tell their count.
fn registers_in(text: &str) -> Vec<Registers> {
    use RegisterFile::*;
    #[rustfmt::skip]
    let named = [
        ("vcc", Vcc), ("exec", Exec), ("flat_scratch", FlatScratch), ("xnack_mask", XnackMask),
        ("tba", TrapBase), ("tma", TrapMemory), ("m0", M0), ("null", Null),
        ("src_flat_scratch_base", FlatScratchBase), ("src_shared_base", SharedBase),
        ("src_shared_limit", SharedLimit), ("src_private_base", PrivateBase),
        ("src_private_limit", PrivateLimit), ("src_pops_exiting_wave_id", PopsExitingWaveId),
        ("src_vccz", VccZero), ("src_execz", ExecZero), ("src_scc", Scc), ("src_lds_direct", LdsDirect),
    ];
    let numbered = [("s", Scalar), ("v", Vector), ("a", Accumulator), ("ttmp", TrapTemporary)];
    let register = |word: &str| {
        let word = word.trim_matches(['-', '[', ']']);
        let stem = word.trim_end_matches("_lo").trim_end_matches("_hi");
        if let Some(&(_, file)) = named.iter().find(|(name, _)| *name == stem) {
            return Some((file, u16::from(word.ends_with("_hi")), None, None));
        }
        numbered.iter().find_map(|&(prefix, file)| {
            let (number, half) = match word.strip_prefix(prefix)?.trim_start_matches('[') {
                low if low.ends_with(".l") => (low.trim_end_matches(".l"), Some(Half::Low)),
                high if high.ends_with(".h") => (high.trim_end_matches(".h"), Some(Half::High)),
                whole => (whole, None),
            };
            let (first, last) = number.split_once(':').unwrap_or((number, number));
            let (first, last): (u16, u16) = (first.parse().ok()?, last.parse().ok()?);
            Some((file, first, half, Some((last + 1 - first) as u8)))
        })
    };
    // A row of scalar registers that reaches `vcc` is a list.
    let mut text = text.to_owned();
    for (first, last) in [(104, 106), (104, 107), (100, 107), (92, 107), (76, 107)] {
        let name = |n| match n {
            106 => "vcc_lo".into(),
            107 => "vcc_hi".into(),
            _ => format!("s{n}"),
        };
        let list = format!("[{}]", Vec::from_iter((first..=last).map(name)).join(","));
        text = text.replace(&list, &format!("s[{first}:{last}]"));
    }
    // An export's target may be `null` too, and `a16` is a modifier of images and tensors.
    let words =
        text.split([' ', ',', '|', '(', ')']).skip(if text.starts_with("exp") { 2 } else { 1 });
    let operands =
        words.zip(text.split_inclusive([' ', ',', '|', '(', ')']).skip(1).map(Some).chain([None]));
    let is_image = text.starts_with("image") || text.starts_with("tensor");
    let is_modifier =
        |word, with_end: Option<&str>| is_image && word == "a16" && with_end != Some("a16,");
    operands
        .filter(|&(word, with_end)| !is_modifier(word, with_end))
        .filter_map(|(word, _)| register(word))
        .collect()
}

fn registers_of(instruction: &Instruction) -> Vec<Registers> {
    use RegisterFile::*;
    let register = |value| match value {
        Value::Register(one) => {
            let is_numbered = [Scalar, Vector, Accumulator, TrapTemporary].contains(&one.file);
            Some((one.file, one.first, one.half, is_numbered.then_some(one.count)))
        }
        _ => None,
    };
    instruction.operands().filter_map(|operand| register(operand.value)).collect()
}

static VECTORS: LazyLock<Vec<Vector>> = LazyLock::new(vectors);

#[test]
fn the_registers_of_the_view_are_those_in_llvms_text() {
    for Vector { decoder, bytes, text } in VECTORS.iter() {
        let Some(text) = text else { continue };
        assert_eq!(registers_of(&decoder.decode(bytes).unwrap()), registers_in(text), "{text}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 30_000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// Flips a few bits of a valid instruction, which mostly gives another.
    #[test]
    fn the_registers_of_the_view_are_those_in_the_text(
        vector in 0..VECTORS.len(),
        flips in prop::collection::vec(0..160usize, 0..10),
    ) {
        let Vector { decoder, bytes, .. } = &VECTORS[vector];
        let mut bytes = bytes.clone();
        bytes.resize(20, 0);
        flips.iter().for_each(|bit| bytes[bit / 8] ^= 1 << (bit % 8));
        if let Ok(instruction) = decoder.decode(&bytes) {
            let text = instruction.to_string();
            prop_assert_eq!(registers_of(&instruction), registers_in(&text), "{}", text);
            let count = |wanted: fn(&wavesym_isa::Operand) -> bool| instruction.operands().filter(wanted).count();
            prop_assert_eq!(count(|o| o.modifiers.sign_extend), text.matches("sext(").count());
            if text.starts_with("v_") {
                prop_assert_eq!(2 * count(|o| o.modifiers.absolute), text.matches('|').count());
            }
        }
    }
}

/// Each operand as `name access value`, with `-` and `|` for its modifiers.
fn view(processor: &str, lanes: u32, hex: &str) -> Vec<String> {
    let instruction = decoder(processor, lanes).decode(&bytes(hex)).unwrap();
    let describe = |operand: wavesym_isa::Operand| {
        let access = match operand.access {
            Access::Read => "r",
            Access::Write => "w",
            Access::ReadWrite => "rw",
        };
        let value = match operand.value {
            Value::Register(one) => format!("{:?} {}+{}", one.file, one.first, one.count),
            other => format!("{other:?}"),
        };
        let (negate, absolute) = (operand.modifiers.negate, operand.modifiers.absolute);
        format!(
            "{} {access} {}{}{value}",
            operand.name,
            &"-"[..negate.into()],
            &"|"[..absolute.into()]
        )
    };
    instruction.operands().map(describe).collect()
}

#[test]
fn operands_have_their_names_access_values_and_modifiers() {
    // v_fma_f32 v1, -|v2|, 0.5, 0x40490fdb clamp
    assert_eq!(
        view("gfx1100", 32, "018113d602e1fd23db0f4940"),
        [
            "vdst w Vector 1+1",
            "src0 r -|Vector 2+1",
            "src1 r Float(0.5)",
            "src2 r Literal(1078530011)",
            r#"clamp r Symbol { code: 1, text: "clamp" }"#,
        ]
    );
    // v_addc_co_u32_e32 v1, vcc, -1, v3, vcc
    assert_eq!(
        view("gfx942", 64, "c1060238"),
        [
            "vdst w Vector 1+1",
            "sdst w Vcc 0+2",
            "src0 r Integer(-1)",
            "src1 r Vector 3+1",
            "src2 r Vcc 0+2"
        ]
    );
    // v_fmac_f32_e32 v1, s2, v3
    assert_eq!(view("gfx942", 64, "02060276")[0], "vdst rw Vector 1+1");
    // global_store_dword v[2:3], v4, off offset:-8
    assert_eq!(
        view("gfx942", 64, "f89f70dc02047f00"),
        ["vaddr r Vector 2+2", "vdata r Vector 4+1", "offset r Integer(-8)"]
    );
    // s_waitcnt lgkmcnt(3)
    assert_eq!(
        view("gfx942", 64, "7fc38cbf"),
        [r#"lgkmcnt r Symbol { code: 3, text: "lgkmcnt(3)" }"#]
    );
    // v_dual_mov_b32 v0, 0 :: v_dual_mov_b32 v1, s2
    assert_eq!(
        view("gfx1100", 32, "800010ca02000000"),
        [
            "vdstX w Vector 0+1",
            "src0X r Integer(0)",
            r#"opY r Mnemonic("v_dual_mov_b32")"#,
            "vdstY w Vector 1+1",
            "src0Y r Scalar 2+1"
        ]
    );
}

//! Live registers of random programs against a model, and of small ones that each show a rule.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use wavesym_flow::{Code, Graph, Liveness, Peak, convention};
use wavesym_isa::{Decoder, Processor, RegisterSet};

use crate::live_model;

const NOP: u32 = 0xbf80_0000;
const END: u32 = 0xbf81_0000;
const JUMP: u32 = 0xbf82_0000;
const BRANCH: u32 = 0xbf84_0000;

fn with_code<T>(processor: &str, words: &[u32], work: impl FnOnce(&Code<'_>, &Graph) -> T) -> T {
    let processor = Processor::from_name(processor).unwrap();
    let decoder = Decoder::new(processor, processor.default_wave_size()).unwrap();
    let bytes = Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes()));
    let code = Code::new(decoder, 0, &bytes);
    work(&code, &Graph::of_code(&code, &[0]))
}

fn liveness(processor: &str, words: &[u32]) -> Liveness {
    with_code(processor, words, |code, graph| Liveness::of(code, graph, &RegisterSet::default()))
}

fn vgprs(processor: &str, words: &[u32]) -> Vec<u16> {
    liveness(processor, words).counts().iter().map(|(_, count)| count.vgprs).collect()
}

fn move_vgpr(to: u32, from: u32) -> u32 {
    0x7e00_0300 | to << 17 | from
}

/// Two words of gfx942's, on registers around the 32nd, where one group of them ends.
fn step() -> impl Strategy<Value = [u32; 2]> {
    (0..11, 28..36u32, 28..36u32, -8..8i16).prop_map(|(kind, to, from, steps)| {
        let offset = u32::from((2 * steps).cast_unsigned());
        match kind {
            0 | 1 => [move_vgpr(to, from), NOP],
            2 => [0xbe80_0000 | to << 16 | from, NOP], // s_mov_b32
            3 => [0xd28a_0000 | to, 0x1_0000 | from],  // v_writelane_b32
            4 => [0xd9fe_0000, (to & !1) << 24 | from], // ds_read_b128
            5 => [0xd3d9_4000 | to, 0x1800_0100 | from], // v_accvgpr_write_b32
            6 => [0xd3d8_4000 | to, 0x1800_0100 | from], // v_accvgpr_read_b32
            7 | 8 => [NOP, BRANCH | offset],
            9 => [NOP, BRANCH | offset & 7 << 1],
            _ => [NOP, END],
        }
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn live_registers_are_those_of_the_model(steps in prop::collection::vec(step(), 0..24)) {
        with_code("gfx942", steps.as_flattened(), |code, graph| {
            assert!(code.instructions(code.range()).all(|(_, known)| known.is_some()));
            assert!(live_model::applies(code, graph));
            live_model::check(code, graph, &convention::inputs());
        });
    }
}

#[test]
fn halves_live_and_die_alone() {
    #[rustfmt::skip]
    let words = [
        0x7e00_0281, // v_mov_b32_e32 v0, 1
        0xbf80_0000, // s_nop 0
        0x7f00_3882, // v_mov_b16_e32 v0.h, 2
        0x7e00_3883, // v_mov_b16_e32 v0.l, 3
        0x7e02_0300, // v_mov_b32_e32 v1, v0
        0xbf80_0000, // s_nop 0
        0x7e00_3884, // v_mov_b16_e32 v0.l, 4
        0x7e00_0300, // v_mov_b32_e32 v0, v0
    ];
    // Both halves replace the first value. The last write of one half leaves the other needed.
    assert_eq!(vgprs("gfx1100", &words), [1, 0, 1, 1, 2, 1, 1, 1]);
}

#[test]
fn a_16_bit_result_takes_a_whole_register_before_gfx11() {
    #[rustfmt::skip]
    let words = [
        0x7e00_0281, // v_mov_b32_e32 v0, 1
        0xbf80_0000, // s_nop 0
        0x7e00_14f2, // v_cvt_f16_f32_e32 v0, 1.0
        0x7e00_0300, // v_mov_b32_e32 v0, v0
    ];
    assert_eq!(vgprs("gfx1030", &words), [1, 0, 1, 1]);
}

#[test]
fn packed_arithmetic_needs_only_the_registers_that_it_selects() {
    #[rustfmt::skip]
    let words = [
        0x7e00_7080, // v_mov_b64_e32 v[0:1], 0
        0x7e04_7080, // v_mov_b64_e32 v[2:3], 0
        0x7e08_7080, // v_mov_b64_e32 v[4:5], 0
        0xd3b0_5006, 0x1412_0500, // v_pk_fma_f32 v[6:7], v[0:1], v[2:3], v[4:5] op_sel:[0,1,0] op_sel_hi:[0,1,1]
    ];
    // It reads v0, v3, v4 and v5.
    assert_eq!(vgprs("gfx942", &words), [2, 3, 4, 6]);
}

#[test]
fn a_call_takes_what_was_written_and_not_read() {
    #[rustfmt::skip]
    let words = [
        0x7e02_0281, // v_mov_b32_e32 v1, 1
        0x7e00_0301, // v_mov_b32_e32 v0, v1
        0x7e50_0281, // v_mov_b32_e32 v40, 1
        0xbe9e_1e04, // s_swappc_b64 s[30:31], s[4:5]
        0x7e04_0303, // v_mov_b32_e32 v2, v3
        0xbe80_1d1e, // s_setpc_b64 s[30:31]
    ];
    // The call's argument is v0 and its result v3. The function's own result is v2.
    assert_eq!(vgprs("gfx942", &words), [1, 2, 2, 1, 2, 1]);
}

#[test]
fn accumulators_count_in_the_peak_where_they_share_the_file() {
    #[rustfmt::skip]
    let words = [
        0x7e00_0281, // v_mov_b32_e32 v0, 1
        0xd3d9_4000, 0x1800_0100, // v_accvgpr_write_b32 a0, v0
    ];
    assert_eq!(liveness("gfx908", &words).peak(), Some(Peak { address: 0, vgprs: 1 }));
    assert_eq!(liveness("gfx90a", &words).peak(), Some(Peak { address: 4, vgprs: 2 }));
    assert_eq!(liveness("gfx90a", &[]).peak(), None);
}

#[test]
fn code_that_cannot_be_followed_is_approximate() {
    #[rustfmt::skip]
    let words = [
        0xbe80_1d04, // s_setpc_b64 s[4:5]
        0xbe80_2a01, // s_movrels_b32 s0, s1
        0xbf11_0100, // s_set_gpr_idx_on s0, gpr_idx(SRC0)
        0xffff_ffff, // No instruction.
    ];
    for word in words {
        assert!(liveness("gfx942", &[word, END]).is_approximate(), "{word:#x}");
    }
    assert!(!liveness("gfx942", &[JUMP, END]).is_approximate());
}

/// Sweeping over all blocks until nothing changes would take as many sweeps as there are loops.
#[test]
fn a_value_is_carried_through_20_000_overlapping_loops() {
    let loops = [BRANCH | u32::from((-2i16).cast_unsigned()); 20_000];
    let words = [&[0x7e00_0280, move_vgpr(1, 0)][..], &loops, &[END]].concat();
    // Only the way back through every branch leads to the read of v0.
    assert_eq!(vgprs("gfx942", &words), [&[1, 2][..], &[1; 20_000], &[0]].concat());
}

//! Any bytes have a graph whose blocks cover them, and whose loops are its nested cycles.
//! What the waits wait for is in flight, and so is what the checker finds.
//! Their live registers are those of a model, and their spills are in order.

#![no_main]

#[path = "../../crates/wavesym-flow/tests/it/live_model.rs"]
mod live_model;
#[path = "../../crates/wavesym-flow/tests/it/model.rs"]
mod model;

use wavesym::flow::check::{Checker, Options, Problem};
use wavesym::flow::{Code, Graph, InFlight, LiveCount, Liveness, Spill, SpillCounts, convention};
use wavesym::isa::{Decoder, Processor};

/// The model takes cubic time.
const MOST_BYTES: usize = 512;
/// Random bytes are seldom these: `s_getpc_b64`, `s_add_u32`, `s_sub_u32`, `s_abs_i32`, `s_mov_b32`,
/// `s_setpc_b64`, `s_swappc_b64`, `s_call_b64`, `s_branch`, `s_cbranch_scc0`, `s_waitcnt`, and the
/// first words of `global_load_dword`, `ds_read_b32` and an MFMA, as gfx942 has them.
const CONTROL: [u32; 14] = [
    0xbe80_1c00,
    0x8000_8000,
    0x8080_0200,
    0xbe82_3002,
    0xbe82_0080,
    0xbe80_1d00,
    0xbe82_1e00,
    0xba80_0000,
    0xbf82_0000,
    0xbf84_0000,
    0xbf8c_0000,
    0xdc50_8000,
    0xd86c_0000,
    0xd3cc_0000,
];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [choice, place, bytes @ ..] = &bytes[..bytes.len().min(MOST_BYTES)] else { return };
    let (processor, bytes) = match Processor::all().nth(usize::from(*choice)) {
        Some(processor) => (processor, bytes.to_vec()),
        None => (Processor::from_name("gfx942").unwrap(), control_instructions(bytes)),
    };
    let Ok(decoder) = Decoder::new(processor, processor.default_wave_size()) else { return };
    let start = if place % 2 == 0 { u64::from(*place) } else { u64::MAX - 4 * u64::from(*place) };
    let code = Code::new(decoder, start, &bytes);

    let graph = Graph::of_code(&code, &[start]);
    let covered = graph.blocks().iter().map(|block| block.end - block.start).sum::<u64>();
    assert_eq!(covered, code.range().end - start);
    assert!(graph.unresolved_jumps().iter().all(|block| graph.reverse_postorder().contains(block)));
    model::check(&graph);
    check_waits(&code, &graph);
    check_registers(&code, &graph, u64::from(*place));
});

fn check_waits(code: &Code<'_>, graph: &Graph) {
    let in_flight = InFlight::of_code(code, graph);
    for wait in in_flight.waits() {
        let pending = in_flight.before(wait.address);
        assert!(wait.causes.iter().all(|cause| pending.contains(&cause.address)));
        assert!(wait.causes.is_sorted_by_key(|cause| cause.distance));
    }
    let mut options = Options::default();
    options.strict = true;
    for violation in Checker::new(code.decoder().processor(), options).check(code, graph).violations
    {
        match violation.problem {
            Problem::Wait(_) => {
                assert!(in_flight.before(violation.address).contains(&violation.cause))
            }
            Problem::Hazard(hazard) => assert!(hazard.has < hazard.needs),
        }
    }
}

fn check_registers(code: &Code<'_>, graph: &Graph, spill_count: u64) {
    let inputs = convention::inputs();
    let liveness = Liveness::of(code, graph, &inputs);
    let addresses = code.instructions(code.range()).map(|(address, _)| address);
    assert!(addresses.eq(liveness.counts().iter().map(|&(address, _)| address)));
    // A count that had wrapped around would be far larger.
    let is_possible =
        |count: LiveCount| count.vgprs <= 1024 && count.agprs <= 256 && count.sgprs <= 108;
    assert!(liveness.counts().iter().all(|&(_, count)| is_possible(count)));
    if live_model::applies(code, graph) {
        live_model::check(code, graph, &inputs);
    }

    let counts = SpillCounts { sgprs: spill_count % 16, vgprs: spill_count / 16 };
    for spills in [Spill::in_kernel(code, graph, counts), Spill::in_function(code, graph)] {
        assert!(spills.is_sorted_by(|a, b| a.address < b.address));
    }
}

/// One of [`CONTROL`] for each two bytes, with a small offset or another operand.
fn control_instructions(bytes: &[u8]) -> Vec<u8> {
    let word = |&[kind, operand]: &[u8; 2]| {
        let word = CONTROL[usize::from(kind) % CONTROL.len()];
        match word >> 24 {
            0xba | 0xbf => word | u32::from((i16::from(operand.cast_signed()) / 8).cast_unsigned()),
            0x80 => word | u32::from(operand & 0x3c) << 8,
            _ => word ^ u32::from(operand & 2),
        }
    };
    bytes.as_chunks().0.iter().take(MOST_BYTES / 8).map(word).flat_map(u32::to_le_bytes).collect()
}

//! Loops of programs that are nothing but branches.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use wavesym_flow::{Code, Exit, Graph, Loops};
use wavesym_isa::{Decoder, Flow, Processor, Summary, WaveSize};

use crate::model;

/// An instruction. Targets are counted in instructions from the first.
#[derive(Clone, Copy, Debug)]
enum Step {
    Nop,
    End,
    Jump(usize),
    Branch(usize),
}

fn decoder() -> Decoder {
    Decoder::new(Processor::from_name("gfx942").unwrap(), WaveSize::Wave64).unwrap()
}

fn assemble(steps: &[Step]) -> Vec<u8> {
    let word = |(index, step): (usize, &Step)| {
        let offset = |target: usize| u32::from(target.wrapping_sub(index + 1) as u16);
        match *step {
            Step::Nop => 0xbf80_0000,
            Step::End => 0xbf81_0000,
            Step::Jump(target) => 0xbf82_0000 | offset(target),
            Step::Branch(target) => 0xbf84_0000 | offset(target),
        }
    };
    steps.iter().enumerate().map(word).flat_map(u32::to_le_bytes).collect()
}

fn graph_of(steps: &[Step]) -> Graph {
    Graph::of_code(&Code::new(decoder(), 0, &assemble(steps)), &[0])
}

/// Each loop's header, depth and whether it is irreducible.
fn loops_of(steps: &[Step]) -> Vec<(u64, u32, bool)> {
    let graph = graph_of(steps);
    let loops = Loops::of(&graph);
    loops
        .all()
        .iter()
        .map(|one| (graph[one.header].start / 4, one.depth, one.is_irreducible))
        .collect()
}

#[test]
fn a_backward_branch_is_not_a_loop() {
    use Step::*;
    assert_eq!(loops_of(&[Jump(2), End, Jump(1)]), []);
    // The last block of the loop is laid out first, so no backward branch leads to its header.
    assert_eq!(loops_of(&[Jump(2), Nop, Nop, Branch(1), End]), [(2, 1, false)]);
}

#[test]
fn a_loop_with_two_ways_in_is_irreducible() {
    use Step::*;
    assert_eq!(loops_of(&[Branch(2), Nop, Nop, Branch(1), End]), [(1, 1, true)]);
}

#[test]
fn loops_may_nest_thousands_deep() {
    const DEPTH: usize = 15_000;
    let latches = (0..DEPTH).rev().map(Step::Branch);
    let loops = loops_of(&Vec::from_iter([Step::Nop; DEPTH].into_iter().chain(latches)));
    assert!(loops.iter().copied().eq((0..DEPTH).map(|n| (n as u64, n as u32 + 1, false))));
}

/// The builder asks only some classes of instructions where they go.
#[test]
fn every_scalar_instruction_that_changes_the_flow_ends_its_block() {
    let sop1 = (0..256).map(|opcode| 0xbe80_0000 | opcode << 8);
    let others = (0..256)
        .map(|opcode| 0xbf00_0000 | opcode << 16)
        .chain((0..128).map(|high| 0x8000_0000 | high << 23));
    let words = Vec::from_iter(sop1.chain(others));
    let decoders = Processor::all().flat_map(|one| Decoder::new(one, one.default_wave_size()));
    for decoder in decoders {
        for bytes in words.iter().map(|&word: &u32| word.to_le_bytes()) {
            let Ok(instruction) = decoder.decode(&bytes) else { continue };
            let exit = Graph::of_code(&Code::new(decoder, 0, &bytes), &[0]).blocks()[0].exit;
            let goes_on = matches!(instruction.summary().flow, Flow::Next | Flow::Trap);
            assert_eq!(exit == Exit::Next, goes_on, "{instruction}");
        }
    }
}

fn programs() -> impl Strategy<Value = Vec<Step>> {
    (1..24usize).prop_flat_map(|length| {
        let step = prop_oneof![
            2 => Just(Step::Nop),
            1 => Just(Step::End),
            2 => (0..=length).prop_map(Step::Jump),
            8 => (0..=length).prop_map(Step::Branch),
        ];
        prop::collection::vec(step, length)
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn loops_are_the_nested_cycles(steps in programs()) {
        model::check(&graph_of(&steps));
    }

    #[test]
    fn every_path_follows_edges(steps in programs()) {
        let graph = graph_of(&steps);
        let block = |index: usize| graph.block_at(4 * index as u64);
        for (index, step) in steps.iter().enumerate() {
            let next = match *step {
                Step::Nop if block(index + 1) == block(index) => continue,
                Step::Nop => vec![index + 1],
                Step::End => vec![],
                Step::Jump(target) => vec![target],
                Step::Branch(target) => vec![index + 1, target],
            };
            let starts = graph.successors(block(index).unwrap()).iter().map(|&id| graph[id].start / 4);
            let inside = next.into_iter().filter(|&next| next < steps.len());
            prop_assert!(starts.eq(inside.map(|next| next as u64)));
        }
    }

    #[test]
    fn text_gives_the_graph_that_bytes_do(steps in programs()) {
        let bytes = assemble(&steps);
        let code = Code::new(decoder(), 0, &bytes);
        let summaries = code.instructions(code.range()).map(|(address, instruction)| {
            (address, Summary::from_text(decoder().processor(), &instruction.unwrap().to_string()))
        });
        prop_assert_eq!(Graph::of_summaries(&Vec::from_iter(summaries)), graph_of(&steps));
    }
}

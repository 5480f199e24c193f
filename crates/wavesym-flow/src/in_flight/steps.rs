//! A function, cut down to the instructions that raise counters or wait for them.

use alloc::vec::Vec;
use core::ops::Range;

use wavesym_isa::{Counters, Event, Processor, Summary, Waits};

use super::queue::Queues;
use crate::{BlockId, Graph};

/// An instruction that raises counters or waits for them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Step {
    pub(crate) address: u64,
    /// How many instructions of its block come before it.
    pub(crate) position: i32,
    pub(crate) action: Action,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Action {
    Issue(Event, Counters),
    Wait(Waits),
}

/// The steps of one function, in the order of their addresses.
#[derive(Clone, Debug)]
pub(crate) struct Steps {
    pub(crate) all: Vec<Step>,
    /// For each block, its steps and how many instructions it has.
    blocks: Vec<(Range<u32>, i32)>,
    pub(crate) queues: Queues,
    /// The blocks that have an unknown instruction, or a wait whose count is in a register.
    pub(crate) unclear_blocks: Vec<BlockId>,
}

impl Steps {
    /// `instructions` gives those that start in a range of addresses.
    #[inline(always)]
    pub(crate) fn of<I: Iterator<Item = (u64, Option<Summary>)>>(
        processor: Processor,
        graph: &Graph,
        instructions: impl Fn(Range<u64>) -> I,
    ) -> Self {
        let mut steps = Self {
            all: Vec::new(),
            blocks: Vec::with_capacity(graph.blocks().len()),
            queues: Queues::of(processor),
            unclear_blocks: Vec::new(),
        };
        for id in graph.ids() {
            let first = steps.all.len() as u32;
            let mut position = 0i32;
            let mut is_clear = true;
            for (address, summary) in instructions(graph[id].start..graph[id].end) {
                match summary {
                    Some(Summary { event: Some(event), raises, .. }) => {
                        steps.queues.prepare(raises);
                        let action = Action::Issue(event, raises);
                        steps.all.push(Step { address, position, action });
                    }
                    Some(Summary { waits, .. }) if !waits.is_empty() => {
                        is_clear &= waits.iter().all(|wait| wait.count.is_some());
                        steps.all.push(Step { address, position, action: Action::Wait(waits) });
                    }
                    Some(_) => {}
                    None => is_clear = false,
                }
                position = position.saturating_add(1);
            }
            steps.blocks.push((first..steps.all.len() as u32, position));
            steps.unclear_blocks.extend((!is_clear).then_some(id));
        }
        steps
    }

    /// The indices of a block's steps.
    #[inline]
    pub(crate) fn in_block(&self, block: BlockId) -> Range<u32> {
        self.blocks[block.index()].0.clone()
    }

    /// How many instructions a block has.
    #[inline]
    pub(crate) fn length(&self, block: BlockId) -> i32 {
        self.blocks[block.index()].1
    }

    #[inline]
    pub(crate) fn get(&self, index: u32) -> &Step {
        &self.all[index as usize]
    }
}

//! A function, cut down to the instructions that raise counters or wait for them.

use alloc::vec::Vec;
use core::ops::Range;

use wavesym_isa::{Class, Counter, Counters, Event, Flow, Operation, Processor, Summary, Waits};

use super::queue::Queues;
use crate::BlockId;

/// An instruction that raises counters or waits for them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Step {
    pub(crate) address: u64,
    /// How many instructions of its block come before it.
    pub(crate) position: i32,
    pub(crate) action: Action,
    /// Whether its work is of interest itself. If not, it only makes other work older.
    pub(crate) is_followed: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Action {
    Issue(Event, Counters),
    Wait(Waits),
    /// It waits for all addresses to be translated, though it does not name `xcnt`.
    FinishTranslations,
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
    counts_translations: bool,
    /// How many instructions the block has that is being added.
    position: i32,
}

impl Steps {
    /// Steps to which each block's instructions are [added](Self::add) in turn.
    pub(crate) fn new(processor: Processor) -> Self {
        Self {
            all: Vec::new(),
            blocks: Vec::new(),
            queues: Queues::of(processor),
            unclear_blocks: Vec::new(),
            counts_translations: Counter::X.capacity(processor).is_some(),
            position: 0,
        }
    }

    /// Adds the next instruction of the current block. An unknown one has no summary.
    #[inline(always)]
    pub(crate) fn add(&mut self, address: u64, summary: Option<&Summary>, is_followed: bool) {
        let position = self.position;
        self.pass();
        let Some(summary) = summary else { return self.mark_unclear() };
        let action = if let Some(event) = summary.event {
            self.queues.prepare(summary.raises);
            Action::Issue(event, summary.raises)
        } else if !summary.waits.is_empty() {
            if summary.waits.iter().any(|wait| wait.count.is_none()) {
                self.mark_unclear();
            }
            Action::Wait(summary.waits)
        } else if self.counts_translations && finishes_translations(summary) {
            Action::FinishTranslations
        } else {
            return;
        };
        self.all.push(Step { address, position, action, is_followed });
    }

    /// Adds an instruction that is known to leave the counters alone.
    #[inline(always)]
    pub(crate) fn pass(&mut self) {
        self.position = self.position.saturating_add(1);
    }

    pub(crate) fn end_block(&mut self) {
        let first = self.blocks.last().map_or(0, |(steps, _)| steps.end);
        self.blocks.push((first..self.all.len() as u32, self.position));
        self.position = 0;
    }

    #[cold]
    fn mark_unclear(&mut self) {
        let block = BlockId(self.blocks.len() as u32);
        if self.unclear_blocks.last() != Some(&block) {
            self.unclear_blocks.push(block);
        }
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

/// Messages and a barrier's requests do too, and they are issued as other work is.
fn finishes_translations(summary: &Summary) -> bool {
    summary.flow != Flow::Next
        || summary.class == Class::Barrier
        || matches!(
            summary.operation,
            Operation::GetHardwareRegister | Operation::SetHardwareRegister
        )
}

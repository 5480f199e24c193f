//! The paths that one lane takes through a divergent `if` and its `else`.
//!
//! A wave runs the first arm, then a block that flips `exec`, and then the second arm, and it may
//! skip each. So the graph has a path through neither arm, on which whatever a register held before
//! would seem to reach the end. A lane takes exactly one arm, and compilers allocate vector
//! registers by that.

use alloc::vec;
use alloc::vec::Vec;

use wavesym_isa::Operation;

use super::equations::Edges;
use crate::{BlockId, Exit, Graph};

/// What the instructions of a block do with `exec`.
#[derive(Clone, Copy, Default)]
pub(super) struct ExecUse {
    change: Change,
    /// If it ends in a branch on `exec`, which of its successors it takes when no lane is on.
    skip: Option<usize>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Change {
    #[default]
    None,
    /// The lanes of both arms are on, which is the first of two steps of a flip.
    Merged,
    Flipped,
    Other,
}

impl ExecUse {
    pub(super) fn note_write(&mut self, operation: Operation) {
        self.change = match (self.change, operation) {
            (Change::None, Operation::AndNotSaveExec) => Change::Flipped,
            (Change::None, Operation::OrSaveExec) => Change::Merged,
            (Change::Merged, Operation::ScalarXor) => Change::Flipped,
            _ => Change::Other,
        };
    }

    pub(super) fn note_branch(&mut self, operation: Operation) {
        self.skip = match operation {
            Operation::BranchIfAnyLane => Some(0),
            Operation::BranchIfNoLane => Some(1),
            _ => None,
        };
    }
}

/// A graph in which each block that flips `exec` has two copies, which follow the real blocks. Lanes
/// that skipped the first arm go through one copy into the second arm. Those that ran it go through
/// the other, past the second arm.
pub(super) struct LanePaths {
    pub(super) backward: Edges,
    /// The block that each copy stands for.
    pub(super) copies: Vec<BlockId>,
}

impl LanePaths {
    /// `None` if the graph has no divergent `else`.
    pub(super) fn of(graph: &Graph, exec_uses: &[ExecUse]) -> Option<Self> {
        let skip_of = |block: BlockId| {
            let has_both = graph[block].exit == Exit::Branch && graph.successors(block).len() == 2;
            exec_uses[block.index()].skip.filter(|_| has_both)
        };
        let flips = |&block: &BlockId| {
            exec_uses[block.index()].change == Change::Flipped && skip_of(block).is_some()
        };
        let mut flipping = Vec::from_iter(graph.ids().filter(flips));
        if flipping.is_empty() {
            return None;
        }
        // Without a skip, nothing shows where the lanes part.
        let mut is_skipped_to = vec![false; graph.blocks().len()];
        for block in graph.ids() {
            if let Some(skip) = skip_of(block) {
                is_skipped_to[graph.successors(block)[skip].index()] = true;
            }
        }
        flipping.retain(|block| is_skipped_to[block.index()]);

        let node = |next: BlockId, is_skip: bool| match flipping.binary_search(&next) {
            Ok(index) => graph.blocks().len() + 2 * index + usize::from(is_skip),
            Err(_) => next.index(),
        };
        let mut edges = Edges::default();
        for block in graph.ids() {
            let all = graph.successors(block).iter().chain(graph.callees(block)).enumerate();
            edges.push(all.map(|(way, &next)| node(next, skip_of(block) == Some(way))));
        }
        for &block in &flipping {
            let skip = skip_of(block)?;
            edges.push([node(graph.successors(block)[skip], true)]);
            edges.push([node(graph.successors(block)[1 - skip], false)]);
        }
        let copies = flipping.iter().flat_map(|&block| [block; 2]).collect();
        Some(Self { backward: edges.reversed(), copies })
    }
}

//! Basic blocks, and the edges between them.

use alloc::vec;
use alloc::vec::Vec;
use core::ops::{Index, Range};

/// The control flow graph of one function. Its blocks hold each instruction once, in the order of
/// their addresses, whether or not anything leads to them.
///
/// Divergence is not in the graph: a wave runs both arms of an `if` in turn, with some lanes off.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Graph {
    pub(crate) blocks: Vec<Block>,
    /// Each block has a run of these.
    pub(crate) edges: Vec<BlockId>,
    pub(crate) entries: Vec<BlockId>,
    pub(crate) branches: Vec<(u64, u64)>,
    pub(crate) computed_addresses: Vec<(u64, u64)>,
}

/// A block's position in its [`Graph`]. A lower one has a lower address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BlockId(pub(crate) u32);

impl BlockId {
    /// Its index in [`Graph::blocks`].
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Instructions that run one after another: only the first is jumped to, and only the last jumps.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Block {
    /// The address of its first instruction.
    pub start: u64,
    /// The address after its last.
    pub end: u64,
    /// How it is left.
    pub exit: Exit,
    /// Whether an instruction of the function jumps to it, calls it or works out its address.
    pub is_target: bool,
    /// In the graph's edges, its successors start here.
    pub(crate) successors: u32,
    /// They are followed by the subroutines that it calls.
    pub(crate) callees: Range<u32>,
}

/// How a [`Block`] is left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Exit {
    /// It runs into the next block, or off the function's end.
    Next,
    /// It jumps to one of its successors. If it has none, it jumps out of the function, as a tail
    /// call does.
    Jump,
    /// It jumps on a condition, and otherwise runs into the next block.
    Branch,
    /// It calls another function, or [a subroutine](Graph::callees), and then runs into the next
    /// block.
    Call,
    /// It returns from the function.
    Return,
    /// It returns from a subroutine inside the function.
    SubroutineReturn,
    /// The wave ends.
    End,
    /// It jumps to an address that could not be worked out, or into the middle of an instruction.
    Unresolved,
}

impl Exit {
    /// Whether the block that follows in memory may run next.
    #[inline]
    pub fn falls_through(self) -> bool {
        matches!(self, Self::Next | Self::Branch | Self::Call)
    }
}

/// A step of a depth-first search.
pub(crate) enum Step {
    Enter(BlockId),
    /// An edge of the block that was entered last and not yet left. If it leads to a new block, that
    /// block has been entered and left by now.
    Edge(BlockId, BlockId),
    Leave(BlockId),
}

impl Graph {
    /// Every block, in the order of their addresses.
    #[inline]
    pub fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    /// The id of each of the [blocks](Self::blocks).
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = BlockId> + Clone + use<> {
        (0..self.blocks.len() as u32).map(BlockId)
    }

    /// The blocks at which a wave may start.
    pub fn entries(&self) -> &[BlockId] {
        &self.entries
    }

    /// The blocks that may run next after this one. If it falls through, that block is the first.
    #[inline]
    pub fn successors(&self, block: BlockId) -> &[BlockId] {
        let block = &self[block];
        &self.edges[block.successors as usize..block.callees.start as usize]
    }

    /// The subroutines inside the function that this block may call, as Tensile's kernels call their
    /// activation functions. They are not among its successors.
    pub fn callees(&self, block: BlockId) -> &[BlockId] {
        let Range { start, end } = self[block].callees;
        &self.edges[start as usize..end as usize]
    }

    /// The block that holds `address`.
    #[inline]
    pub fn block_at(&self, address: u64) -> Option<BlockId> {
        let index = self.blocks.partition_point(|block| block.start <= address).checked_sub(1)?;
        (address < self.blocks[index].end).then_some(BlockId(index as u32))
    }

    /// Each jump, branch and call that has its target in its own bits, and that target. They are in
    /// the order of the instructions.
    pub fn branches(&self) -> &[(u64, u64)] {
        &self.branches
    }

    /// Each instruction that adds a constant to the program counter, and the address that it gets:
    /// that of a call, a long branch or data. They are in the order of the instructions.
    pub fn computed_addresses(&self) -> &[(u64, u64)] {
        &self.computed_addresses
    }

    /// The blocks that can run, each before its successors except along a loop's back edge. This is
    /// the order in which a forward analysis settles soonest.
    pub fn reverse_postorder(&self) -> Vec<BlockId> {
        let mut order = Vec::with_capacity(self.blocks.len());
        let mut is_seen = vec![false; self.blocks.len()];
        let mut roots = Vec::from_iter(self.entries.iter().rev().copied());
        while let Some(root) = roots.pop() {
            self.search(root, &mut is_seen, |step| {
                if let Step::Leave(block) = step {
                    order.push(block);
                    roots.extend(self.callees(block));
                }
            });
        }
        order.reverse();
        order
    }

    /// The blocks that can run and end in an [unresolved](Exit::Unresolved) jump. If there are any,
    /// the graph lacks edges, and what follows from it is approximate.
    pub fn unresolved_jumps(&self) -> Vec<BlockId> {
        let is_unresolved = |block: &BlockId| self[*block].exit == Exit::Unresolved;
        if !self.ids().any(|block| is_unresolved(&block)) {
            return Vec::new();
        }
        self.reverse_postorder().into_iter().filter(is_unresolved).collect()
    }

    /// Searches depth first from `root`, through the blocks that have not been seen.
    pub(crate) fn search(&self, root: BlockId, is_seen: &mut [bool], mut visit: impl FnMut(Step)) {
        let mut path = Vec::new();
        let mut new = Some(root).filter(|root| !is_seen[root.index()]);
        loop {
            if let Some(block) = new.take() {
                is_seen[block.index()] = true;
                visit(Step::Enter(block));
                path.push((block, self.successors(block)));
            }
            let Some((block, successors)) = path.last_mut() else { return };
            match successors.split_first() {
                Some((&next, _)) if !is_seen[next.index()] => new = Some(next),
                Some((&next, rest)) => {
                    visit(Step::Edge(*block, next));
                    *successors = rest;
                }
                None => {
                    visit(Step::Leave(*block));
                    path.pop();
                }
            }
        }
    }
}

impl Index<BlockId> for Graph {
    type Output = Block;

    #[inline]
    fn index(&self, block: BlockId) -> &Block {
        &self.blocks[block.index()]
    }
}

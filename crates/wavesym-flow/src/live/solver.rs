//! The live registers of one group.

use alloc::vec;
use alloc::vec::Vec;

use wavesym_isa::{RegisterFile, RegisterSet};

use super::accesses::Access;
use super::equations::{Edges, Transfer};
use super::group::{Group, Halves, both_halves, registers_with};
use super::lanes::{ExecUse, LanePaths};
use crate::{BlockId, Exit, Graph, convention};

/// What the groups of one function have in common.
pub(super) struct Solver<'a> {
    graph: &'a Graph,
    inputs: &'a RegisterSet,
    /// For each block, how many instructions it and those before it have.
    block_ends: &'a [u32],
    forward: Edges,
    backward: Edges,
    lane_paths: Option<LanePaths>,
    /// The blocks that end in a call of another function, or in a jump to one.
    calls: Vec<BlockId>,
    returns: Vec<BlockId>,
}

impl<'a> Solver<'a> {
    pub(super) fn new(
        graph: &'a Graph,
        inputs: &'a RegisterSet,
        block_ends: &'a [u32],
        exec_uses: &[ExecUse],
    ) -> Self {
        let is_call = |&block: &BlockId| match graph[block].exit {
            Exit::Call => graph.callees(block).is_empty(),
            Exit::Jump => graph.successors(block).is_empty(),
            _ => false,
        };
        let calls = graph.ids().filter(is_call).collect();
        let returns = graph.ids().filter(|&block| graph[block].exit == Exit::Return).collect();
        let forward = Edges::forward(graph);
        let backward = forward.reversed();
        let lane_paths = LanePaths::of(graph, exec_uses);
        Self { graph, inputs, block_ends, forward, backward, lane_paths, calls, returns }
    }

    /// Gives the group's live registers at the start of each block. It also tells `change` by how
    /// much the count in use at an instruction differs from that at the one before.
    pub(super) fn solve(
        &self,
        group: Group,
        mut accesses: &mut [Access],
        mut change: impl FnMut(u32, i16),
    ) -> Vec<u32> {
        let mut blocks = Vec::from_iter(self.block_ends.iter().map(|&end| {
            let count = accesses.iter().take_while(|access| access.instruction < end).count();
            accesses.split_off_mut(..count).unwrap_or_default()
        }));
        let defined = self.defined_at_starts(group, &blocks);
        let mut transfers = Vec::with_capacity(blocks.len());
        for (accesses, &defined) in blocks.iter_mut().zip(&defined) {
            transfers.push(backward_transfer(accesses, defined));
        }
        let mut live_out = self.handed_over(group, &blocks);
        match &self.lane_paths {
            Some(LanePaths { backward, copies }) if group.file() != RegisterFile::Scalar => {
                copies.iter().for_each(|block| transfers.push(transfers[block.index()]));
                live_out.resize(transfers.len(), 0);
                backward.propagate(&transfers, &mut live_out);
            }
            _ => self.backward.propagate(&transfers, &mut live_out),
        }

        let mut live_in = Vec::with_capacity(blocks.len());
        let mut start = 0;
        for (block, &end) in self.block_ends.iter().enumerate() {
            let written = blocks[block].iter().fold(0, |all, access| all | access.written);
            let mut live = live_out[block] & (defined[block] | both_halves(written));
            let mut count_after = count(registers_with(live));
            change(end, -count_after);
            for access in blocks[block].iter().rev() {
                live = access.backward().apply(live);
                let in_use = count(registers_with(live) | access.written);
                let count_before = count(registers_with(live));
                change(access.instruction + 1, count_after - in_use);
                change(access.instruction, in_use - count_before);
                count_after = count_before;
            }
            change(start, count_after);
            live_in.push(registers_with(live));
            start = end;
        }
        live_in
    }

    /// For each block, the registers to which some path to its start has given a value.
    fn defined_at_starts(&self, group: Group, blocks: &[&mut [Access]]) -> Vec<Halves> {
        let define = |access: &Access| Transfer { removed: 0, added: both_halves(access.written) };
        let mut transfers = forward_transfers(blocks, define);
        if !self.calls.is_empty() {
            let results = both_halves(group.members_of(&convention::results()));
            self.calls.iter().for_each(|call| transfers[call.index()].added |= results);
        }
        let mut defined = vec![0; blocks.len()];
        let inputs = both_halves(group.members_of(self.inputs));
        self.graph.entries().iter().for_each(|entry| defined[entry.index()] = inputs);
        self.forward.propagate(&transfers, &mut defined);
        defined
    }

    /// For each block, the registers that it hands to another function at its end.
    ///
    /// Nothing records which arguments a call passes, or which results a function has. They are taken
    /// to be those of the convention's registers that have been written and not read since.
    fn handed_over(&self, group: Group, blocks: &[&mut [Access]]) -> Vec<Halves> {
        let mut handed_over = vec![0; blocks.len()];
        if self.calls.is_empty() && self.returns.is_empty() {
            return handed_over;
        }
        let mut transfers = forward_transfers(blocks, |access| Transfer {
            removed: both_halves(registers_with(access.read)),
            added: both_halves(access.written),
        });
        let up_to_exit = transfers.clone();
        let arguments = both_halves(group.members_of(&convention::arguments()));
        for call in &self.calls {
            let transfer = &mut transfers[call.index()];
            *transfer = transfer.then(Transfer { removed: arguments, added: 0 });
        }
        let mut unread = vec![0; blocks.len()];
        self.forward.propagate(&transfers, &mut unread);

        let results = both_halves(group.members_of(&convention::results()));
        for (exits, registers) in [(&self.calls, arguments), (&self.returns, results)] {
            for block in exits.iter().map(|exit| exit.index()) {
                handed_over[block] = up_to_exit[block].apply(unread[block]) & registers;
            }
        }
        handed_over
    }
}

impl Access {
    /// What it does to the live set, on the way from the instruction's end to its start.
    #[inline]
    fn backward(&self) -> Transfer {
        Transfer { removed: self.replaced, added: self.read }
    }
}

fn forward_transfers(blocks: &[&mut [Access]], of: impl Fn(&Access) -> Transfer) -> Vec<Transfer> {
    let of_block =
        |block: &[Access]| block.iter().map(&of).fold(Transfer::default(), Transfer::then);
    blocks.iter().map(|block| of_block(block)).collect()
}

/// What a block does to the live set, from its end to its start, where `defined` have values.
///
/// Compilers do read registers that have no value, as when half of a pair does not matter, and fill
/// fresh ones lane by lane. So that these are not live from the function's start, it drops such reads
/// from `accesses`, and makes a register's first write replace all of it.
fn backward_transfer(accesses: &mut [Access], mut defined: Halves) -> Transfer {
    let mut transfer = Transfer { removed: !defined, added: 0 };
    for access in accesses {
        let written = both_halves(access.written);
        access.read &= defined;
        access.replaced |= written & !defined;
        defined |= written;
        transfer = access.backward().then(transfer);
    }
    transfer
}

#[inline]
fn count(registers: u32) -> i16 {
    registers.count_ones() as i16
}

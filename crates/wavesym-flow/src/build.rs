//! Cuts a function into blocks: from its bytes, or from the text that a profile has of it.

use alloc::vec::Vec;
use core::ops::Range;

use wavesym_isa::{Class, Encoding, Flow, Operation, Summary};

use crate::code::WORD;
use crate::computed::Computed;
use crate::{Block, BlockId, Boundaries, Code, Exit, Graph};

/// Each round of following computed addresses can show edges that lead to more of them. Real code
/// needs two.
const MOST_ROUNDS: usize = 4;

/// An instruction that ends a block.
struct Transfer {
    address: u64,
    end: u64,
    flow: Flow,
    /// Where it goes, unless registers say that.
    target: Option<u64>,
}

impl Transfer {
    #[inline]
    fn of(summary: &Summary, address: u64, end: u64) -> Option<Self> {
        // A trap may let the wave go on.
        let ends_block = !matches!(summary.flow, Flow::Next | Flow::Trap);
        ends_block.then(|| Self {
            address,
            end,
            flow: summary.flow,
            target: summary.target(address),
        })
    }
}

/// What one pass over a function's instructions shows.
struct Scan<'a, B> {
    range: Range<u64>,
    entries: &'a [u64],
    transfers: Vec<Transfer>,
    /// Tells whether an instruction starts at an address.
    is_boundary: B,
}

impl Graph {
    /// The graph of `code`, which waves start to run at `entries`.
    ///
    /// Jumps through registers are followed where the function works out their addresses from the
    /// program counter. A word that is no instruction is taken to fall through.
    pub fn of_code(code: &Code<'_>, entries: &[u64]) -> Self {
        let mut boundaries = Boundaries::unmarked(code);
        let mut transfers = Vec::new();
        let mut pc_readers = Vec::new();
        for (address, instruction) in code.instructions(code.range()) {
            boundaries.mark(address);
            // Of all other instructions, only `s_getpc_b64` matters, and that has this format.
            if let Some(instruction) = instruction
                && (matches!(instruction.class(), Class::Branch | Class::End | Class::Nop)
                    || instruction.encoding() == Encoding::Sop1)
            {
                let summary = instruction.summary();
                let end = address.saturating_add(instruction.size() as u64);
                transfers.extend(Transfer::of(&summary, address, end));
                if summary.operation == Operation::GetPc {
                    pc_readers.push(address);
                }
            }
        }
        let is_boundary = |address| boundaries.contains(address);
        let scan = Scan { range: code.range(), entries, transfers, is_boundary };

        let mut computed = Computed::default();
        let mut graph = scan.graph(&computed);
        if computed.follow_nearby(code, &graph, &pc_readers) {
            graph = scan.graph(&computed);
        }
        let is_open = |transfer: &Transfer| {
            matches!(transfer.flow, Flow::Jump | Flow::Call)
                && transfer.target.is_none()
                && computed.targets(transfer.address).next().is_none()
        };
        if scan.transfers.iter().any(is_open) {
            for _ in 0..MOST_ROUNDS {
                if !computed.follow_everywhere(code, &graph) {
                    break;
                }
                graph = scan.graph(&computed);
            }
        }
        graph
    }

    /// The graph of a function whose bytes are missing, from each instruction's address and its
    /// [summary](Summary::from_text), if that is known. They must be in the order of their addresses,
    /// and waves start at the first. Jumps through registers stay unresolved.
    pub fn of_summaries(instructions: &[(u64, Option<Summary>)]) -> Self {
        let (Some(&(start, _)), Some(&(last, _))) = (instructions.first(), instructions.last())
        else {
            return Self::default();
        };
        let range = start..last.saturating_add(WORD);
        let ends = instructions.iter().skip(1).map(|&(next, _)| next).chain([range.end]);
        let transfers = instructions
            .iter()
            .zip(ends)
            .filter_map(|((address, summary), end)| Transfer::of(summary.as_ref()?, *address, end));
        let is_boundary =
            |address| instructions.binary_search_by_key(&address, |one| one.0).is_ok();
        let scan = Scan { range, entries: &[start], transfers: transfers.collect(), is_boundary };
        scan.graph(&Computed::default())
    }
}

impl<B: Fn(u64) -> bool> Scan<'_, B> {
    fn graph(&self, computed: &Computed) -> Graph {
        let computed_addresses = Vec::from_iter(computed.addresses());
        let direct = |transfer: &Transfer| Some((transfer.address, transfer.target?));
        let branches = Vec::from_iter(self.transfers.iter().filter_map(direct));
        let mentioned = branches.iter().chain(&computed_addresses).map(|&(_, target)| target);
        let starts = self.block_starts(mentioned.chain(computed.all_targets()));
        let block_starting_at = |address: u64| {
            let index = starts.binary_search_by_key(&address, |&(start, _)| start).ok()?;
            Some(BlockId(index as u32))
        };

        let mut blocks = Vec::with_capacity(starts.len());
        let mut edges = Vec::with_capacity(2 * starts.len());
        let mut transfers = self.transfers.iter().peekable();
        for (index, &(start, is_target)) in starts.iter().enumerate() {
            let next = starts.get(index + 1).map(|&(next, _)| next);
            let end = next.unwrap_or(self.range.end);
            let transfer = transfers.next_if(|transfer| transfer.address < end);
            let targets = transfer.into_iter().flat_map(|transfer| {
                let computed =
                    transfer.target.is_none().then(|| computed.targets(transfer.address));
                transfer.target.into_iter().chain(computed.into_iter().flatten())
            });
            let exit = transfer.map_or(Exit::Next, |it| self.exit(it, targets.clone(), computed));

            let successors = edges.len() as u32;
            if exit.falls_through() && next.is_some() {
                edges.push(BlockId(index as u32 + 1));
            }
            let first_target = edges.len() as u32;
            edges.extend(targets.filter_map(block_starting_at));
            let last = edges.len() as u32;
            let callees = if exit == Exit::Call { first_target..last } else { last..last };
            blocks.push(Block { start, end, exit, is_target, successors, callees });
        }
        let entries = self.entries.iter().filter_map(|&entry| block_starting_at(entry)).collect();
        Graph { blocks, edges, entries, branches, computed_addresses }
    }

    /// Where each block starts, in order, and whether that address is among the `mentioned`.
    fn block_starts(&self, mentioned: impl Iterator<Item = u64>) -> Vec<(u64, bool)> {
        let mut starts = Vec::with_capacity(2 * self.transfers.len() + 1);
        starts.extend([self.range.start].iter().chain(self.entries).map(|&start| (start, false)));
        starts.extend(self.transfers.iter().map(|transfer| (transfer.end, false)));
        mentioned.for_each(|start| starts.push((start, true)));
        starts.retain(|&(start, _)| (self.is_boundary)(start));
        // They come in long runs that are in order already, which a stable sort merges.
        starts.sort_by_key(|&(start, _)| start);
        starts.dedup_by(|same, kept| {
            kept.1 |= same.0 == kept.0 && same.1;
            same.0 == kept.0
        });
        starts
    }

    fn exit(
        &self,
        transfer: &Transfer,
        mut targets: impl Iterator<Item = u64> + Clone,
        computed: &Computed,
    ) -> Exit {
        let has_target = targets.clone().next().is_some();
        let is_stray = |target| self.range.contains(&target) && !(self.is_boundary)(target);
        match transfer.flow {
            Flow::Next | Flow::Trap => Exit::Next,
            Flow::Branch => Exit::Branch,
            Flow::Call => Exit::Call,
            Flow::End => Exit::End,
            Flow::Jump | Flow::Return if targets.any(is_stray) => Exit::Unresolved,
            Flow::Jump | Flow::Return if has_target => Exit::Jump,
            _ if computed.is_subroutine_return(transfer.address) => Exit::SubroutineReturn,
            Flow::Return => Exit::Return,
            Flow::Jump => Exit::Unresolved,
        }
    }
}

//! A function's instructions, decoded once for all the checks.

use alloc::vec::Vec;
use core::ops::Range;

use wavesym_isa::{Counter, Event, RegisterId, RegisterRange, RegisterUse, VgprMsb};

use super::Decision;
use super::hazards::Traits;
use crate::in_flight::steps::Steps;
use crate::{BlockId, Code, Exit, Graph};

/// One instruction, or a word that is none.
#[derive(Clone, Copy, Debug)]
pub(super) struct InstructionRow {
    pub(super) address: u64,
    first_use: u32,
    use_count: u8,
    pub(super) event: Option<Event>,
    pub(super) traits: Traits,
}

/// A function's instructions, in the order of their addresses.
pub(super) struct Body<'a> {
    pub(super) code: &'a Code<'a>,
    pub(super) graph: &'a Graph,
    pub(super) rows: Vec<InstructionRow>,
    uses: Vec<RegisterUse>,
    /// For each block, the indices of its rows.
    blocks: Vec<Range<u32>>,
}

impl<'a> Body<'a> {
    /// Also gives the function's steps. They follow only the work that may hold registers.
    pub(super) fn of(code: &'a Code<'a>, graph: &'a Graph, needs_traits: bool) -> (Self, Steps) {
        let mut steps = Steps::new(code.decoder().processor());
        // An instruction has about five bytes, and uses about four runs of registers.
        let size = (code.range().end - code.range().start) as usize;
        let mut rows = Vec::with_capacity(size / 5);
        let mut uses = Vec::with_capacity(size / 5 * 4);
        let mut blocks = Vec::with_capacity(graph.blocks().len());
        let mut msb = VgprMsb::default();
        for block in graph.blocks() {
            let first_row = rows.len();
            for (address, instruction) in code.instructions(block.start..block.end) {
                let first_use = uses.len();
                let mut row = InstructionRow {
                    address,
                    first_use: first_use as u32,
                    use_count: 0,
                    event: None,
                    traits: Traits::UNKNOWN,
                };
                let Some(instruction) = &instruction else {
                    steps.add(address, None, false);
                    rows.push(row);
                    continue;
                };
                instruction.registers(msb).for_each(|one| uses.push(one));
                row.use_count = (uses.len() - first_use) as u8;
                let summary = instruction.summary();
                row.event = summary.event;
                if needs_traits {
                    row.traits = Traits::of(instruction, &summary, code, address);
                }
                rows.push(row);
                let holds_registers = summary.event.is_some()
                    && (uses[first_use..].iter().any(RegisterUse::is_written)
                        || summary.raises.contains(Counter::X)
                        || summary.raises.contains(Counter::Exp));
                steps.add(address, Some(&summary), holds_registers);
                msb = msb.after(instruction);
            }
            steps.end_block();
            blocks.push(first_row as u32..rows.len() as u32);
        }
        (Self { code, graph, rows, uses, blocks }, steps)
    }

    /// The indices of a block's rows.
    #[inline]
    pub(super) fn in_block(&self, block: BlockId) -> Range<usize> {
        let Range { start, end } = self.blocks[block.index()];
        start as usize..end as usize
    }

    /// What an instruction does with registers.
    #[inline]
    pub(super) fn uses(&self, row: &InstructionRow) -> &[RegisterUse] {
        &self.uses[row.first_use as usize..][..row.use_count.into()]
    }

    /// The decision that leads from `block` to its successor `next`, if it takes one.
    pub(super) fn decision(&self, block: BlockId, next: BlockId) -> Option<Decision> {
        let address = self.rows[self.in_block(block)].last()?.address;
        let is_taken = next.index() != block.index() + 1 || self.graph[block].exit == Exit::Jump;
        let has_choice = self.graph[block].exit == Exit::Branch
            || self.graph.successors(block).len() > 1
            || (is_taken && self.graph.callees(block).len() > 1);
        has_choice.then_some(Decision { address, is_taken })
    }
}

/// The first register that two ranges have in common.
#[inline]
pub(super) fn shared_register(a: RegisterRange, b: RegisterRange) -> Option<RegisterId> {
    a.overlaps(b).then(|| a.first.max(b.first))
}

/// The decisions of many paths that share their beginnings.
#[derive(Debug, Default)]
pub(super) struct Paths(Vec<(Decision, PathId)>);

/// A path among [`Paths`]. The default is the one with no decision.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct PathId(usize);

impl Paths {
    pub(super) fn clear(&mut self) {
        self.0.clear();
    }

    pub(super) fn extend(&mut self, path: PathId, decision: Option<Decision>) -> PathId {
        let Some(decision) = decision else { return path };
        self.0.push((decision, path));
        PathId(self.0.len())
    }

    pub(super) fn decisions(&self, mut path: PathId) -> Vec<Decision> {
        let mut decisions = Vec::new();
        while let Some(index) = path.0.checked_sub(1) {
            let (decision, earlier) = self.0[index];
            decisions.push(decision);
            path = earlier;
        }
        decisions.reverse();
        decisions
    }
}

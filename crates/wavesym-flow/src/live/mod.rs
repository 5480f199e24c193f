//! Which registers hold a value that is still needed, at each instruction.
//!
//! No register's fate depends on another's. So one pass over the code sorts its accesses into groups
//! of 32 registers, and each group is then solved alone, with sets that fit in a machine word.

mod accesses;
mod equations;
mod group;
mod lanes;
mod solver;

use alloc::vec::Vec;

use wavesym_isa::{RegisterFile, RegisterSet};

use self::accesses::Accesses;
use self::group::Group;
use self::solver::Solver;
use crate::{BlockId, Code, Graph};

/// The live registers of one function.
///
/// A register is live if some path has given it a value and some path will read that value. As in
/// compilers, a write under `exec` ends the old value, though lanes that are off keep it. That suits
/// register pressure, but does not prove a write dead.
#[derive(Clone, Debug)]
pub struct Liveness {
    counts: Vec<(u64, LiveCount)>,
    /// For each group that the code uses, its live registers at the start of each block.
    live_in: Vec<(Group, Vec<u32>)>,
    shares_vector_file: bool,
    is_approximate: bool,
}

/// How many registers are in use at an instruction: those that are live before it, and those that
/// it writes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LiveCount {
    /// Vector registers, without the accumulation registers.
    pub vgprs: u16,
    /// Accumulation registers.
    pub agprs: u16,
    /// Scalar registers, with `vcc`.
    pub sgprs: u16,
}

/// The first instruction at which the most vector registers are in use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Peak {
    /// The instruction's address.
    pub address: u64,
    /// How many are in use, with the accumulation registers where they share the file.
    pub vgprs: u16,
}

impl Liveness {
    /// Analyses `code`, whose graph is `graph`. The registers in `inputs` have values when it starts:
    /// those that a launch sets, or a function's [inputs](crate::convention::inputs).
    pub fn of(code: &Code<'_>, graph: &Graph, inputs: &RegisterSet) -> Self {
        let accesses = Accesses::of(code, graph);
        let solver = Solver::new(graph, inputs, &accesses.block_ends, &accesses.exec_uses);
        // Until they are summed, these say how each count differs from that of the instruction before.
        let no_change = |&address| (address, LiveCount::default());
        let mut counts = Vec::from_iter(accesses.addresses.iter().map(no_change));
        let mut live_in = Vec::new();
        for (group, mut of_group) in (0..).map(Group).zip(accesses.by_group) {
            if of_group.is_empty() {
                continue;
            }
            let file = group.file();
            let sets = solver.solve(group, &mut of_group, |instruction, change| {
                if let Some((_, count)) = counts.get_mut(instruction as usize) {
                    let count = count.of_file(file);
                    *count = count.wrapping_add_signed(change);
                }
            });
            live_in.push((group, sets));
        }
        let mut sum = LiveCount::default();
        for (_, count) in &mut counts {
            sum.vgprs = sum.vgprs.wrapping_add(count.vgprs);
            sum.agprs = sum.agprs.wrapping_add(count.agprs);
            sum.sgprs = sum.sgprs.wrapping_add(count.sgprs);
            *count = sum;
        }
        Self {
            counts,
            live_in,
            shares_vector_file: code.decoder().processor().shares_vector_file(),
            is_approximate: accesses.are_incomplete || !graph.unresolved_jumps().is_empty(),
        }
    }

    /// Each instruction's address and its counts, in the order of their addresses. A word that is no
    /// instruction has a row too.
    pub fn counts(&self) -> &[(u64, LiveCount)] {
        &self.counts
    }

    /// Where the most vector registers are in use, unless there is no instruction at all.
    pub fn peak(&self) -> Option<Peak> {
        let candidates = self.counts.iter().map(|&(address, count)| {
            let agprs = if self.shares_vector_file { count.agprs } else { 0 };
            Peak { address, vgprs: count.vgprs + agprs }
        });
        // Of equal ones, `max_by_key` gives the last.
        candidates.rev().max_by_key(|peak| peak.vgprs)
    }

    /// The registers that are live at the start of a block, of the files that are counted.
    pub fn live_in(&self, block: BlockId) -> RegisterSet {
        let of_groups =
            self.live_in.iter().map(|(group, sets)| group.registers(sets[block.index()]));
        of_groups.flatten().collect()
    }

    /// Whether the code could not be followed in full. It then has an unresolved jump, relative
    /// addressing of registers, or bytes that are no instruction.
    pub fn is_approximate(&self) -> bool {
        self.is_approximate
    }
}

impl LiveCount {
    #[inline]
    fn of_file(&mut self, file: RegisterFile) -> &mut u16 {
        match file {
            RegisterFile::Vector => &mut self.vgprs,
            RegisterFile::Accumulator => &mut self.agprs,
            _ => &mut self.sgprs,
        }
    }
}

//! What may be in flight at each instruction, over all paths.
//!
//! A wait stalls until a counter is at most its operand. So it finishes the work that at least
//! that many later instructions have followed into the same queue. That number is the work's age.
//! The state at each block's start has every age that each instruction's work can have there.

mod blame;
pub(crate) mod queue;
pub(crate) mod state;
pub(crate) mod steps;

use alloc::vec;
use alloc::vec::Vec;
use core::mem;

use wavesym_isa::{Class, Encoding, Instruction, Processor, Summary};

pub use self::blame::{WaitCause, WaitSite};
use self::state::{Pending, State};
use self::steps::Steps;
use crate::{BlockId, Code, Exit, Graph, graph};

/// Nothing bounds how many instructions may be in flight over all paths: each of a thousand
/// conditional stores may be the last that ran. So a state has at most this many entries.
const MOST_PENDING: usize = 512;
/// In a function with very many blocks, states are smaller, so that all have about this many.
const MOST_PENDING_IN_ALL: usize = 1 << 21;
const FEWEST_PENDING: usize = 16;
/// In a loop that never waits for some work, each sweep would add one more age to that work. After
/// this many, it gets all of them at once.
const EXACT_SWEEPS: usize = 6;
/// Real code settles long before this.
const MOST_SWEEPS: usize = 48;

/// The memory instructions, and the like, that may be in flight at each place in one function.
///
/// Nothing is in flight where the function starts: what its caller has left is not known.
#[derive(Clone, Debug)]
pub struct InFlight<'g> {
    pub(crate) graph: &'g Graph,
    pub(crate) steps: Steps,
    pub(crate) at_start: Vec<State>,
    /// For each block, whether an entry leads to it.
    is_reachable: Vec<bool>,
    /// Whether no subroutine inside the function touches a counter, as none of Tensile's does.
    are_subroutines_quiet: bool,
    most_pending: usize,
    is_approximate: bool,
}

impl<'g> InFlight<'g> {
    /// Analyses `code`, whose graph is `graph`.
    pub fn of_code(code: &Code<'_>, graph: &'g Graph) -> Self {
        let mut steps = Steps::new(code.decoder().processor());
        for block in graph.blocks() {
            for (address, instruction) in code.instructions(block.start..block.end) {
                match &instruction {
                    Some(instruction) if is_plain_arithmetic(instruction) => steps.pass(),
                    Some(instruction) => steps.add(address, Some(&instruction.summary()), true),
                    None => steps.add(address, None, true),
                }
            }
            steps.end_block();
        }
        Self::of_steps(steps, graph)
    }

    /// Analyses a function whose bytes are missing. `graph` is [that of the same
    /// instructions](Graph::of_summaries).
    pub fn of_summaries(
        processor: Processor,
        instructions: &[(u64, Option<Summary>)],
        graph: &'g Graph,
    ) -> Self {
        let mut steps = Steps::new(processor);
        let mut rest = instructions.iter().peekable();
        for block in graph.blocks() {
            while let Some((address, summary)) = rest.next_if(|one| one.0 < block.end) {
                steps.add(*address, summary.as_ref(), true);
            }
            steps.end_block();
        }
        Self::of_steps(steps, graph)
    }

    /// The address of each instruction whose work may be in flight when a wave comes to `address`,
    /// nearest first. It takes one pass over the block that holds the address.
    pub fn before(&self, address: u64) -> Vec<u64> {
        let Some(block) = self.graph.block_at(address) else { return Vec::new() };
        let mut state = self.at_start[block.index()].clone();
        let earlier = |index: &u32| self.steps.get(*index).address < address;
        for index in self.steps.in_block(block).take_while(earlier) {
            self.step(&mut state, index, |_| {});
        }
        let causes = self.nearest_first(&mut state.pending, self.steps.length(block));
        causes.iter().map(|cause| cause.address).collect()
    }

    /// Whether something may be missing from the answers. That is so if code that can run has an
    /// unresolved jump, an unknown instruction, a wait whose count is in a register or a subroutine
    /// that touches counters, or if hundreds of loads may be in flight at one place.
    pub fn is_approximate(&self) -> bool {
        self.is_approximate
    }

    pub(crate) fn of_steps(steps: Steps, graph: &'g Graph) -> Self {
        let count = graph.blocks().len();
        let mut order = graph.reverse_postorder();
        let mut is_reachable = vec![false; count];
        order.iter().for_each(|block| is_reachable[block.index()] = true);
        let are_subroutines_quiet = are_subroutines_quiet(graph, &steps);
        let is_approximate = !are_subroutines_quiet
            || order.iter().any(|&block| graph[block].exit == Exit::Unresolved)
            || steps.unclear_blocks.iter().any(|block| is_reachable[block.index()]);
        order.extend(graph.ids().filter(|block| !is_reachable[block.index()]));

        let mut in_flight = Self {
            graph,
            steps,
            at_start: vec![State::default(); count],
            is_reachable,
            are_subroutines_quiet,
            most_pending: (MOST_PENDING_IN_ALL / count.max(1)).clamp(FEWEST_PENDING, MOST_PENDING),
            is_approximate,
        };
        in_flight.settle(&order);
        in_flight
    }

    /// The blocks that an entry leads to, in the order of their addresses.
    pub(crate) fn reachable_blocks(&self) -> impl Iterator<Item = BlockId> {
        self.graph.ids().filter(|block| self.is_reachable[block.index()])
    }

    /// Sweeps over the blocks until no state changes.
    fn settle(&mut self, order: &[BlockId]) {
        let mut is_stale = vec![true; order.len()];
        let mut state = State::default();
        let mut joined = State::default();
        for sweep in 0..MOST_SWEEPS {
            for &block in order {
                if !mem::take(&mut is_stale[block.index()]) {
                    continue;
                }
                state.copy_from(&self.at_start[block.index()]);
                for index in self.steps.in_block(block) {
                    self.is_approximate |= self.step(&mut state, index, |_| {});
                }
                for next in self.leave(block, &mut state) {
                    // Code that never runs must not add to code that does.
                    if self.is_reachable[block.index()] == self.is_reachable[next.index()] {
                        let widens = sweep >= EXACT_SWEEPS;
                        is_stale[next.index()] |= self.join(next, &state, widens, &mut joined);
                    }
                }
            }
            if !is_stale.contains(&true) {
                return;
            }
        }
        self.is_approximate = true;
    }

    /// Adds `incoming` to the state at the start of `block`, and gives whether that has changed.
    fn join(&mut self, block: BlockId, incoming: &State, widens: bool, joined: &mut State) -> bool {
        if incoming.pending.is_empty() {
            return false;
        }
        let known = &mut self.at_start[block.index()];
        if known.pending.is_empty() && incoming.pending.len() <= self.most_pending {
            known.copy_from(incoming);
            return true;
        }
        joined.join(known, incoming, widens.then_some(&self.steps.queues));
        if joined.pending.len() > self.most_pending {
            self.is_approximate |= joined.keep_nearest(&self.steps, self.most_pending);
        }
        let has_changed = joined != known;
        if has_changed {
            known.copy_from(joined);
        }
        has_changed
    }

    /// Takes one step, and gives whether the state has had to drop more than stores.
    #[inline]
    pub(crate) fn step(
        &self,
        state: &mut State,
        index: u32,
        finished: impl FnMut(&Pending),
    ) -> bool {
        state.step(&self.steps, index, finished);
        state.pending.len() > 2 * MOST_PENDING && state.keep_nearest(&self.steps, MOST_PENDING)
    }

    /// Brings `state` out of the end of `block`, and gives the blocks that it goes on to.
    pub(crate) fn leave(
        &self,
        block: BlockId,
        state: &mut State,
    ) -> impl Iterator<Item = BlockId> + use<'g> {
        let graph = self.graph;
        let enters = self.are_subroutines_quiet && calls_subroutine(graph, block);
        let callees = if enters { graph.callees(block) } else { &[] };
        if graph[block].exit == Exit::Call && !enters {
            state.call();
        }
        state.leave_block(self.steps.length(block));
        graph.successors(block).iter().chain(callees).copied()
    }
}

/// Most instructions are, and so need no summary. Interpolation has a wait of its own.
#[inline(always)]
fn is_plain_arithmetic(instruction: &Instruction) -> bool {
    matches!(instruction.class(), Class::Valu | Class::Matrix)
        && !matches!(instruction.encoding(), Encoding::Vinterp | Encoding::Ldsdir)
}

/// A function that calls itself is no subroutine: it keeps to the calling convention.
fn calls_subroutine(graph: &Graph, block: BlockId) -> bool {
    graph.callees(block).iter().any(|callee| !graph.entries().contains(callee))
}

fn are_subroutines_quiet(graph: &Graph, steps: &Steps) -> bool {
    let mut is_seen = vec![false; graph.blocks().len()];
    let mut is_quiet = true;
    let callers = graph.ids().filter(|&block| calls_subroutine(graph, block));
    for &callee in callers.flat_map(|block| graph.callees(block)) {
        graph.search(callee, &mut is_seen, |step| {
            if let graph::Step::Enter(block) = step {
                is_quiet &= steps.in_block(block).is_empty();
            }
        });
    }
    is_quiet
}

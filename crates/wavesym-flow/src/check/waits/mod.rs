//! Finds the registers that are used while an instruction in flight holds them.

mod conflict;
mod held;
mod witness;

use alloc::collections::BTreeMap;
use alloc::vec;
use alloc::vec::Vec;

use wavesym_isa::RegisterId;

use self::conflict::{Conflicts, holds_sources};
use self::held::Held;
use self::witness::Witness;
use super::body::{Body, InstructionRow};
use super::{Count, MissingWait, Options, Problem, Usage, Violation};
use crate::in_flight::state::{Pending, State};
use crate::in_flight::steps::Action;
use crate::{BlockId, Exit, InFlight};

/// The searches for paths may together pass this many instructions for each that the function has.
const SEARCH_PER_INSTRUCTION: usize = 32;
const LEAST_SEARCH: usize = 1 << 16;

/// One violation for each instruction whose registers are used too early.
pub(super) fn find(body: &Body<'_>, in_flight: &InFlight<'_>, options: Options) -> Vec<Violation> {
    let generation = in_flight.steps.queues.generation;
    let mut rows_of_steps = vec![0; in_flight.steps.all.len()];
    for block in body.graph.ids() {
        for index in in_flight.steps.in_block(block) {
            let position = in_flight.steps.get(index).position as usize;
            rows_of_steps[index as usize] = body.in_block(block).start + position;
        }
    }
    let conflicts = Conflicts { body, generation, options };
    let search = Search { body, in_flight, conflicts, rows_of_steps };

    let mut found = BTreeMap::new();
    let mut state = State::default();
    let mut held = Held::new(in_flight.steps.all.len());
    for block in in_flight.reachable_blocks() {
        state.copy_from(&in_flight.at_start[block.index()]);
        search.check_block(block, &mut state, &mut held, &mut found);
    }
    let mut budget = LEAST_SEARCH + SEARCH_PER_INSTRUCTION * body.rows.len();
    found.into_iter().map(|(step, found)| search.explain(step, found, &mut budget)).collect()
}

/// An instruction that uses a held register.
#[derive(Clone, Copy)]
struct EarlyUse {
    address: u64,
    usage: Usage,
    register: RegisterId,
}

/// What is known of one cause.
struct Found {
    first: EarlyUse,
    /// The wait that would do before each of its early uses, on every path.
    needs: Vec<Count>,
}

impl Found {
    fn need(&mut self, pending: &Pending) {
        let counter = pending.queue.counter;
        let count = pending.youngest_age();
        match self.needs.iter_mut().find(|need| need.counter == counter) {
            Some(need) => need.count = need.count.min(count),
            None => self.needs.push(Count { counter, count }),
        }
    }
}

struct Search<'a> {
    body: &'a Body<'a>,
    in_flight: &'a InFlight<'a>,
    conflicts: Conflicts<'a>,
    rows_of_steps: Vec<usize>,
}

impl Search<'_> {
    fn check_block(
        &self,
        block: BlockId,
        state: &mut State,
        held: &mut Held,
        found: &mut BTreeMap<u32, Found>,
    ) {
        self.hold_all(state, held);
        let mut steps = self.in_flight.steps.in_block(block).peekable();
        for index in self.body.in_block(block) {
            let row = &self.body.rows[index];
            let step = steps.next_if(|&step| self.rows_of_steps[step as usize] == index);
            let action = step.map(|step| (step, self.in_flight.steps.get(step).action));
            // An instruction that has a wait of its own waits before it uses its registers.
            if let Some((step, Action::Wait(_) | Action::FinishTranslations)) = action {
                self.in_flight.step(state, step, |_| {});
            }
            let returns = self.is_return(block, index);
            if returns || self.may_conflict(row, state, held) {
                state.pending.retain(|pending| {
                    let Some(first) = self.early_use(pending, row, returns) else { return true };
                    let new = Found { first, needs: Vec::new() };
                    found.entry(pending.step).or_insert(new).need(pending);
                    false
                });
            }
            if let Some((step, Action::Issue(..))) = action {
                self.in_flight.step(state, step, |_| {});
                self.hold(step, held);
            }
        }
    }

    /// What waits have released stays in `held` until that gives an alarm, and only then is it
    /// worked out anew. Real code has long chains of blocks with hundreds of loads in flight.
    #[inline]
    fn may_conflict(&self, row: &InstructionRow, state: &State, held: &mut Held) -> bool {
        if !held.may_conflict(self.body.uses(row)) {
            return false;
        }
        held.clear();
        self.hold_all(state, held);
        held.may_conflict(self.body.uses(row))
    }

    fn hold_all(&self, state: &State, held: &mut Held) {
        state.pending.iter().for_each(|pending| self.hold(pending.step, held));
    }

    #[inline(always)]
    fn hold(&self, step: u32, held: &mut Held) {
        if held.lacks(step)
            && let Action::Issue(_, raises) = self.in_flight.steps.get(step).action
        {
            let cause = &self.body.rows[self.rows_of_steps[step as usize]];
            for counter in raises.iter() {
                let is_source = holds_sources(cause, counter);
                self.conflicts
                    .held(cause, counter)
                    .for_each(|one| held.insert(one.range, is_source));
            }
        }
    }

    #[inline]
    fn cause(&self, pending: &Pending) -> &InstructionRow {
        &self.body.rows[self.rows_of_steps[pending.step as usize]]
    }

    #[inline]
    fn is_return(&self, block: BlockId, row: usize) -> bool {
        row + 1 == self.body.in_block(block).end && self.body.graph[block].exit == Exit::Return
    }

    fn early_use(
        &self,
        pending: &Pending,
        row: &InstructionRow,
        returns: bool,
    ) -> Option<EarlyUse> {
        let counter = pending.queue.counter;
        let (usage, register) =
            self.conflicts.between(self.cause(pending), counter, row, returns)?;
        Some(EarlyUse { address: row.address, usage, register })
    }

    fn explain(&self, step: u32, found: Found, budget: &mut usize) -> Violation {
        let (early, path, loose_wait) = match self.witness(step, budget) {
            Some(Witness { early, path, last_wait }) => (early, Some(path), last_wait),
            None => (found.first, None, None),
        };
        // One count is no whole fix where two counters are needed.
        let loose_wait = match (loose_wait, &found.needs[..]) {
            (Some(mut wait), [only]) if wait.has.counter == only.counter => {
                wait.needs = wait.needs.min(only.count);
                Some(wait)
            }
            _ => None,
        };
        let missing = MissingWait { usage: early.usage, needs: found.needs, loose_wait };
        Violation {
            address: early.address,
            cause: self.in_flight.steps.get(step).address,
            register: Some(early.register),
            problem: Problem::Wait(missing),
            path,
        }
    }
}

//! Follows one instruction's work to its early use, along the path with the fewest decisions.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::vec::Vec;
use core::ops::ControlFlow;

use super::{EarlyUse, Search};
use crate::BlockId;
use crate::check::body::{PathId, Paths};
use crate::check::{Count, Decision, LooseWait};
use crate::in_flight::state::State;
use crate::in_flight::steps::Action;

/// A path that breaks the rules.
pub(super) struct Witness {
    pub(super) early: EarlyUse,
    pub(super) path: Vec<Decision>,
    pub(super) last_wait: Option<LooseWait>,
}

/// How far one path has come. Its state has only the work that is followed.
#[derive(Clone)]
struct Walker {
    block: BlockId,
    row: usize,
    state: State,
    path: PathId,
    last_wait: Option<LooseWait>,
}

impl Search<'_> {
    /// Each instruction that is passed takes one from `budget`, and at zero the search gives up.
    pub(super) fn witness(&self, cause: u32, budget: &mut usize) -> Option<Witness> {
        let mut state = State::default();
        self.in_flight.step(&mut state, cause, |_| {});
        let first = Walker {
            block: self.body.graph.block_at(self.in_flight.steps.get(cause).address)?,
            row: self.rows_of_steps[cause as usize] + 1,
            state,
            path: PathId::default(),
            last_wait: None,
        };
        let mut paths = Paths::default();
        let mut seen = BTreeSet::new();
        // The keys are the number of decisions, and then the order of arrival.
        let mut waiting = BTreeMap::from([((0, 0), first)]);
        let mut arrivals = 0usize;
        while let Some(((decisions, _), mut walker)) = waiting.pop_first() {
            let ages = Vec::from_iter(walker.state.pending.iter().map(|it| (it.queue, it.ages)));
            if !seen.insert((walker.block, walker.row, ages)) {
                continue;
            }
            *budget = budget.checked_sub(1)?;
            match self.walk_block(cause, &mut walker, budget) {
                ControlFlow::Break(Some(early)) => {
                    let path = paths.decisions(walker.path);
                    return Some(Witness { early, path, last_wait: walker.last_wait });
                }
                ControlFlow::Break(None) => continue,
                ControlFlow::Continue(()) => {}
            }
            for next in self.in_flight.leave(walker.block, &mut walker.state) {
                let decision = self.body.decision(walker.block, next);
                let path = paths.extend(walker.path, decision);
                let row = self.body.in_block(next).start;
                arrivals += 1;
                let key = (decisions + usize::from(decision.is_some()), arrivals);
                waiting.insert(key, Walker { block: next, row, path, ..walker.clone() });
            }
        }
        None
    }

    /// Breaks with the early use, or with none where the path is of no further interest.
    fn walk_block(
        &self,
        cause: u32,
        walker: &mut Walker,
        budget: &mut usize,
    ) -> ControlFlow<Option<EarlyUse>> {
        let mut steps = self.in_flight.steps.in_block(walker.block);
        if walker.row != self.body.in_block(walker.block).start {
            steps.start = cause + 1;
        }
        let mut steps = steps.peekable();
        for index in walker.row..self.body.in_block(walker.block).end {
            if walker.state.pending.is_empty() || *budget == 0 {
                return ControlFlow::Break(None);
            }
            *budget -= 1;
            let step = steps.next_if(|&step| self.rows_of_steps[step as usize] == index);
            let action = step.map(|step| (step, self.in_flight.steps.get(step).action));
            if let Some((step, Action::Wait(_) | Action::FinishTranslations)) = action {
                self.in_flight.step(&mut walker.state, step, |_| {});
                walker.last_wait = self.loose_wait(step, &walker.state).or(walker.last_wait);
            }
            let row = &self.body.rows[index];
            let returns = self.is_return(walker.block, index);
            let mut pending = walker.state.pending.iter();
            if let Some(early) = pending.find_map(|it| self.early_use(it, row, returns)) {
                return ControlFlow::Break(Some(early));
            }
            match action {
                // Whatever lies beyond is reached sooner from the work that is issued here.
                Some((step, _)) if step == cause => return ControlFlow::Break(None),
                Some((step, Action::Issue(..))) => {
                    self.in_flight.step(&mut walker.state, step, |_| {});
                    walker.state.pending.retain(|it| it.step == cause);
                }
                _ => {}
            }
        }
        ControlFlow::Continue(())
    }

    /// The wait at `step`, if it names a counter that `survivors` still raise.
    fn loose_wait(&self, step: u32, survivors: &State) -> Option<LooseWait> {
        let step = self.in_flight.steps.get(step);
        let Action::Wait(waits) = step.action else { return None };
        waits.iter().find_map(|wait| {
            let survivor = survivors.pending.iter().find(|it| it.queue.counter == wait.counter)?;
            let has = Count { counter: wait.counter, count: wait.count? };
            Some(LooseWait { address: step.address, has, needs: survivor.youngest_age() })
        })
    }
}

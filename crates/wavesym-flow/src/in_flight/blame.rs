//! What each wait waits for.

use alloc::vec::Vec;
use core::cmp::Reverse;

use super::InFlight;
use super::state::{Pending, State};
use super::steps::Action;

/// An instruction that waits for a counter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WaitSite {
    /// Its address.
    pub address: u64,
    /// The instructions whose work it may be the one to finish, nearest first. There are none if
    /// earlier waits have finished everything, or if it waits for a caller's loads.
    pub causes: Vec<WaitCause>,
}

/// A memory instruction, or the like, that a wait may wait for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WaitCause {
    /// Its address.
    pub address: u64,
    /// The fewest instructions from it to the wait, which is 1 if the wait comes next. Paths on
    /// which it is sure to have finished earlier do not count.
    pub distance: u32,
}

impl InFlight<'_> {
    /// Each instruction that waits for a counter, in the order of their addresses.
    pub fn waits(&self) -> Vec<WaitSite> {
        let mut sites = Vec::new();
        let mut state = State::default();
        let mut finished = Vec::new();
        for block in self.graph.ids() {
            let is_wait = |index: &u32| matches!(self.steps.get(*index).action, Action::Wait(_));
            let Some(last_wait) = self.steps.in_block(block).rfind(is_wait) else { continue };
            state.copy_from(&self.at_start[block.index()]);
            for index in self.steps.in_block(block).start..=last_wait {
                self.step(&mut state, index, |pending| finished.push(*pending));
                if is_wait(&index) {
                    let step = self.steps.get(index);
                    let causes = self.nearest_first(&mut finished, step.position);
                    sites.push(WaitSite { address: step.address, causes });
                }
            }
        }
        sites
    }

    /// Empties `entries`, and gives each of their instructions once, with its distance to
    /// `position` in the current block.
    pub(super) fn nearest_first(
        &self,
        entries: &mut Vec<Pending>,
        position: i32,
    ) -> Vec<WaitCause> {
        let cause = |it: Pending| WaitCause {
            address: self.steps.get(it.step).address,
            distance: it.distance.saturating_add(position).unsigned_abs(),
        };
        // Later instructions are mostly nearer, so both sorts mostly find their order as it is.
        let mut causes = Vec::from_iter(entries.drain(..).rev().map(cause));
        causes.sort_by_key(|it| Reverse(it.address));
        causes.dedup_by(|other, kept| {
            let is_same = other.address == kept.address;
            if is_same {
                kept.distance = kept.distance.min(other.distance);
            }
            is_same
        });
        causes.sort_by_key(|it| it.distance);
        causes
    }
}

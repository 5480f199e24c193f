//! What may be in flight at one place, and how each step changes that.

use alloc::vec::Vec;

use wavesym_isa::{Counter, Counters, Event, Waits};

use super::queue::{Order, Queue};
use super::steps::{Action, Steps};

/// One instruction's work that may still hold one counter up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Pending {
    /// The index of the step that issued it.
    pub(crate) step: u32,
    pub(crate) queue: Queue,
    /// Bit N is set if on some path N later instructions have joined its queue. The smallest age
    /// says whether it is in flight, but a wait may finish it at any of them.
    pub(crate) ages: u64,
    /// The fewest instructions from it to the start of the current block. If it was issued inside
    /// that block, this is negative.
    pub(crate) distance: i32,
}

impl Pending {
    /// The largest count that a wait may have, and still finish it on every path.
    pub(crate) fn youngest_age(&self) -> u8 {
        self.ages.trailing_zeros() as u8
    }
}

/// The ages that are less than `count`.
#[inline]
fn younger_than(count: u8) -> u64 {
    1u64.checked_shl(count.into()).map_or(u64::MAX, |bit| bit - 1)
}

/// All that may be in flight at one place.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct State {
    pub(crate) pending: Vec<Pending>,
}

impl State {
    /// Becomes a copy of `other`, in the memory that it has.
    #[inline]
    pub(crate) fn copy_from(&mut self, other: &Self) {
        self.pending.clone_from(&other.pending);
    }

    /// Takes the step with this index. If it is a wait, `finished` gets all that it may finish.
    #[inline]
    pub(crate) fn step(&mut self, steps: &Steps, index: u32, finished: impl FnMut(&Pending)) {
        match steps.get(index).action {
            Action::Issue(event, raises) => self.issue(steps, index, event, raises),
            Action::Wait(waits) => self.wait(waits, finished),
        }
    }

    fn issue(&mut self, steps: &Steps, step: u32, event: Event, raises: Counters) {
        let distance = -steps.get(step).position;
        for queue in raises.iter().filter_map(|counter| steps.queues.joined_by(event, counter)) {
            if queue.counter == Counter::X {
                // A switch between scalar and vector memory waits for all translations.
                self.pending.retain(|it| it.queue.counter != Counter::X || it.queue == queue);
            }
            if queue.order != Order::Unordered {
                // The hardware stalls an instruction that would overflow the counter, so work
                // whose age reaches the capacity has finished without a wait.
                let possible = younger_than(steps.queues.capacity(queue.counter));
                self.pending.retain_mut(|it| {
                    if it.queue == queue {
                        it.ages = it.ages << 1 & possible;
                    }
                    it.ages != 0
                });
            }
            self.pending.push(Pending { step, queue, ages: 1, distance });
        }
    }

    fn wait(&mut self, waits: Waits, mut finished: impl FnMut(&Pending)) {
        let mut has_translations = false;
        for wait in waits.iter() {
            // A count in a register may be anything, so it may finish everything.
            let surviving = younger_than(wait.count.unwrap_or(0));
            self.pending.retain_mut(|it| {
                has_translations |= it.queue.counter == Counter::X;
                if it.queue.counter == wait.counter && it.ages & !surviving != 0 {
                    finished(it);
                    it.ages &= surviving;
                }
                it.ages != 0
            });
        }
        if has_translations {
            self.forget_translations_of_finished_work();
        }
    }

    /// An access that has finished has had its address translated.
    fn forget_translations_of_finished_work(&mut self) {
        let others = self.pending.iter().filter(|it| it.queue.counter != Counter::X);
        let mut unfinished = Vec::from_iter(others.map(|it| it.step));
        unfinished.sort_unstable();
        self.pending.retain(|it| unfinished.binary_search(&it.step).is_ok());
    }

    /// By the calling convention, a function waits for everything but stores.
    pub(crate) fn call(&mut self) {
        self.pending.retain(|it| {
            matches!(
                it.queue.counter,
                Counter::Vs | Counter::Store | Counter::Async | Counter::Tensor
            )
        });
    }

    /// Moves on to the start of the next block, from one of `length` instructions.
    pub(crate) fn leave_block(&mut self, length: i32) {
        self.pending.iter_mut().for_each(|it| it.distance = it.distance.saturating_add(length));
    }

    /// Leaves one entry for each step and queue, in their order.
    pub(crate) fn merge_duplicates(&mut self) {
        self.pending.sort_by_key(|it| (it.step, it.queue));
        self.pending.dedup_by(|other, kept| {
            let is_same = (other.step, other.queue) == (kept.step, kept.queue);
            if is_same {
                kept.ages |= other.ages;
                kept.distance = kept.distance.min(other.distance);
            }
            is_same
        });
    }

    /// Keeps the `most` nearest entries, and stores last, since no register depends on them.
    /// Gives whether it has dropped anything but stores.
    #[cold]
    pub(crate) fn keep_nearest(&mut self, steps: &Steps, most: usize) -> bool {
        let is_store = |it: &Pending| {
            matches!(steps.get(it.step).action, Action::Issue(Event::Store | Event::FlatStore, _))
        };
        self.pending.sort_by_key(|it| (is_store(it), it.distance));
        let drops_others = self.pending.get(most).is_some_and(|it| !is_store(it));
        self.pending.truncate(most);
        self.merge_duplicates();
        drops_others
    }

    /// Gives each entry that has gained an age since `before` all ages above its youngest.
    pub(crate) fn widen(&mut self, before: &Self, steps: &Steps) {
        for it in self.pending.iter_mut().filter(|it| it.queue.order != Order::Unordered) {
            let found =
                before.pending.binary_search_by_key(&(it.step, it.queue), |it| (it.step, it.queue));
            if found.is_ok_and(|index| before.pending[index].ages != it.ages) {
                let possible = younger_than(steps.queues.capacity(it.queue.counter));
                it.ages = possible & !younger_than(it.youngest_age());
            }
        }
    }
}

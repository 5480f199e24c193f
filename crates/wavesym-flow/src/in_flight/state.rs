//! What may be in flight at one place, and how each step changes that.

use alloc::vec::Vec;

use wavesym_isa::{Counter, Counters, Event, Waits};

use super::queue::{Order, Queue, Queues};
use super::steps::{Action, Step, Steps};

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
    #[inline]
    fn key(&self) -> (u32, Queue) {
        (self.step, self.queue)
    }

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
    /// One entry for each step and queue, in their order.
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
            Action::FinishTranslations => self.finish_translations(),
        }
    }

    fn issue(&mut self, steps: &Steps, step: u32, event: Event, raises: Counters) {
        let Step { position, is_followed, .. } = *steps.get(step);
        if matches!(event, Event::Message | Event::ScalarRequest) {
            self.finish_translations();
        }
        for queue in raises.iter().filter_map(|counter| steps.queues.joined_by(event, counter)) {
            if queue.counter == Counter::X {
                // A switch between scalar and vector memory waits for all translations.
                self.pending.retain(|it| it.queue.counter != Counter::X || it.queue == queue);
            }
            if queue.order != Order::Unordered {
                // The hardware stalls an instruction that would overflow the counter, so work
                // whose age reaches the capacity has finished without a wait.
                let possible = younger_than(steps.queues.capacity(queue.counter));
                let mut has_finished = false;
                for it in self.pending.iter_mut().filter(|it| it.queue == queue) {
                    it.ages = it.ages << 1 & possible;
                    has_finished |= it.ages == 0;
                }
                if has_finished {
                    self.pending.retain(|it| it.ages != 0);
                }
            }
            if is_followed {
                self.insert(Pending { step, queue, ages: 1, distance: -position });
            }
        }
    }

    #[inline]
    fn insert(&mut self, new: Pending) {
        if self.pending.last().is_none_or(|last| last.key() < new.key()) {
            return self.pending.push(new);
        }
        match self.pending.binary_search_by_key(&new.key(), Pending::key) {
            Ok(index) => {
                self.pending[index] = Pending { ages: self.pending[index].ages | 1, ..new }
            }
            Err(index) => self.pending.insert(index, new),
        }
    }

    fn finish_translations(&mut self) {
        self.pending.retain(|it| it.queue.counter != Counter::X);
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
        let unfinished = Vec::from_iter(others.map(|it| it.step));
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

    /// Becomes the state where paths with `known` and with `incoming` meet. An entry that gains an
    /// age gets all the ages above its youngest too, if `widen_with` has their capacities.
    pub(crate) fn join(&mut self, known: &Self, incoming: &Self, widen_with: Option<&Queues>) {
        self.pending.clear();
        let mut old = known.pending.as_slice();
        let mut new = incoming.pending.as_slice();
        while let ([a, old_rest @ ..], [b, new_rest @ ..]) = (old, new) {
            let order = a.key().cmp(&b.key());
            let mut entry = if order.is_le() { *a } else { *b };
            if order.is_eq() {
                entry.ages |= b.ages;
                entry.distance = a.distance.min(b.distance);
                if let Some(queues) = widen_with
                    && entry.ages != a.ages
                {
                    let possible = younger_than(queues.capacity(entry.queue.counter));
                    entry.ages = possible & !younger_than(entry.youngest_age());
                }
            }
            self.pending.push(entry);
            old = if order.is_le() { old_rest } else { old };
            new = if order.is_ge() { new_rest } else { new };
        }
        self.pending.extend_from_slice(old);
        self.pending.extend_from_slice(new);
    }

    /// Of more than `most` entries, keeps the nearest. Stores go first, as they hold no register.
    /// Gives whether it has dropped anything but stores.
    #[cold]
    pub(crate) fn keep_nearest(&mut self, steps: &Steps, most: usize) -> bool {
        let is_store = |it: &Pending| {
            matches!(steps.get(it.step).action, Action::Issue(Event::Store | Event::FlatStore, _))
        };
        self.pending.select_nth_unstable_by_key(most, |it| (is_store(it), it.distance, it.key()));
        let drops_others = !is_store(&self.pending[most]);
        self.pending.truncate(most);
        self.pending.sort_unstable_by_key(Pending::key);
        drops_others
    }
}

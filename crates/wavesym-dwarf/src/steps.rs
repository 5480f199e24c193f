//! The table that says what holds at each address of one function or sequence.

use alloc::boxed::Box;
use alloc::vec::Vec;

/// A value that holds from its start until the next one's.
#[derive(Clone, Copy)]
#[repr(C, packed(4))]
struct Step<T> {
    start: u64,
    value: T,
}

/// These tables are most of what lookups build. With no ends and few buckets, one takes less than
/// half the memory of an `IntervalIndex`.
pub(crate) struct Steps<T> {
    steps: Box<[Step<T>]>,
    /// For each run of `1 << shift` addresses from `base` on, how many steps start before it.
    buckets: Box<[u32]>,
    base: u64,
    shift: u32,
}

/// Most buckets have no more steps than this.
const FEW: usize = 3;

impl<T: Copy> Steps<T> {
    /// The value of the last step that starts at or before `address`.
    #[inline]
    pub(crate) fn get(&self, address: u64) -> Option<T> {
        let bucket = usize::try_from(address.saturating_sub(self.base) >> self.shift).ok();
        let bounds = bucket.and_then(|bucket| self.buckets.get(bucket..)?.first_chunk());
        let [first, end] =
            bounds.map_or([self.steps.len(); 2], |bounds| bounds.map(|at| at as usize));
        // Counting a few steps takes no branch, and a search's branches cannot be predicted.
        let few = self.steps.get(first..).and_then(<[_]>::first_chunk::<FEW>);
        let mut begun =
            few.map_or(FEW, |few| few.iter().filter(|step| step.start <= address).count());
        if begun == FEW {
            begun = self.steps.get(first..end)?.partition_point(|step| step.start <= address);
        }
        self.steps.get((first + begun).checked_sub(1)?).map(|step| step.value)
    }
}

/// Takes steps in order of address.
pub(crate) struct StepsBuilder<T>(Vec<Step<T>>);

impl<T: Copy> StepsBuilder<T> {
    pub(crate) fn with_capacity(steps: usize) -> Self {
        Self(Vec::with_capacity(steps))
    }

    /// Of several steps at one address, the last counts.
    #[inline]
    pub(crate) fn push(&mut self, start: u64, value: T) {
        let is_replaced = self.0.last().is_some_and(|last| last.start == start);
        self.0.truncate(self.0.len() - usize::from(is_replaced));
        self.0.push(Step { start, value });
    }

    pub(crate) fn finish(self) -> Steps<T> {
        let steps = self.0.into_boxed_slice();
        let [base, last] = [steps.first(), steps.last()].map(|step| step.map_or(0, |s| s.start));
        // One or two buckets a step.
        let shift = ((last - base) / steps.len().max(1) as u64).max(1).ilog2();
        let mut buckets = alloc::vec![0; ((last - base) >> shift) as usize + 2];
        for (count, step) in (1..=u32::MAX).zip(&steps) {
            if let Some(next) = buckets.get_mut(((step.start - base) >> shift) as usize + 1) {
                *next = count;
            }
        }
        let mut before = 0;
        for bucket in &mut buckets {
            before = before.max(*bucket);
            *bucket = before;
        }
        Steps { steps, buckets: buckets.into(), base, shift }
    }
}

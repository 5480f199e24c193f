//! The table that gives the source location of each address in one sequence.

use alloc::boxed::Box;
use alloc::vec::Vec;

use crate::source::Location;

/// A location that holds from `start` until the next step's.
#[derive(Clone, Copy)]
#[repr(C, packed(4))]
pub(super) struct Step {
    pub(super) start: u64,
    pub(super) location: Location,
}

/// These tables are most of what lookups build. One stores no ends and has few buckets, so it takes
/// much less memory than an `IntervalIndex`.
pub(super) struct Steps {
    steps: Box<[Step]>,
    /// For each run of `1 << shift` addresses from `base` on, how many steps start before it.
    buckets: Box<[u32]>,
    base: u64,
    shift: u32,
}

impl Steps {
    /// `steps` must be in order of address.
    pub(super) fn new(steps: Vec<Step>) -> Self {
        let base = steps.first().map_or(0, |first| first.start);
        let span = steps.last().map_or(0, |last| last.start - base);
        // This gives one or two buckets for each step.
        let shift = (span / steps.len().max(1) as u64).max(1).ilog2();
        let mut buckets = Vec::with_capacity((span >> shift) as usize + 2);
        for (before, step) in (0..u32::MAX).zip(&steps) {
            buckets.resize(((step.start - base) >> shift) as usize + 1, before);
        }
        buckets.push(steps.len() as u32);
        Self { steps: steps.into(), buckets: buckets.into(), base, shift }
    }

    /// The location of the last step that starts at or before `address`.
    #[inline]
    pub(super) fn get(&self, address: u64) -> Option<Location> {
        let bucket = usize::try_from(address.checked_sub(self.base)? >> self.shift).ok()?;
        let Some(&[first, end]) = self.buckets.get(bucket..).and_then(<[_]>::first_chunk) else {
            return Some(self.steps.last()?.location);
        };
        let in_bucket = self.steps.get(first as usize..end as usize)?;
        let begun = first as usize + in_bucket.partition_point(|step| step.start <= address);
        Some(self.steps.get(begun.checked_sub(1)?)?.location)
    }
}

//! A range of addresses with a value.

use core::ops::Range;

/// A value that holds from `start` up to, but not including, `end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval<T> {
    /// The first address inside.
    pub start: u64,
    /// The first address after.
    pub end: u64,
    /// What these addresses map to.
    pub value: T,
}

impl<T> Interval<T> {
    pub(crate) fn new(range: Range<u64>, value: T) -> Self {
        Self { start: range.start, end: range.end, value }
    }

    /// The addresses inside.
    pub fn range(&self) -> Range<u64> {
        self.start..self.end
    }
}

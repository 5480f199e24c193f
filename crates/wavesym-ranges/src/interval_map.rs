//! Intervals that come and go.

use alloc::vec::Vec;
use core::ops::Range;

use crate::Interval;
use crate::shared_map::SharedMap;

/// Disjoint intervals that come and go. A clone is a snapshot: it takes constant time and sees no
/// later change.
#[derive(Clone, Debug)]
pub struct IntervalMap<T> {
    by_start: SharedMap<Interval<T>>,
}

impl<T> IntervalMap<T> {
    /// A map with no intervals.
    pub fn new() -> Self {
        Self { by_start: SharedMap::new() }
    }

    /// The interval that holds `address`.
    #[inline]
    pub fn find(&self, address: u64) -> Option<&Interval<T>> {
        let (_, interval) = self.by_start.floor(address)?;
        (address < interval.end).then_some(interval)
    }

    /// The intervals that share an address with `range`, in order.
    pub fn overlapping(&self, range: Range<u64>) -> impl Iterator<Item = &Interval<T>> {
        let first = self.find(range.start).map_or(range.start, |interval| interval.start);
        let onward = self.by_start.iter_from(first).map(|(_, interval)| interval);
        onward.take_while(move |interval| interval.start.max(range.start) < range.end)
    }

    /// All intervals, in order.
    pub fn iter(&self) -> impl Iterator<Item = &Interval<T>> {
        self.overlapping(0..u64::MAX)
    }
}

impl<T: Clone> IntervalMap<T> {
    /// Adds an interval. Those that it overlaps are removed whole and returned, in order. An empty
    /// range adds nothing.
    pub fn insert(&mut self, range: Range<u64>, value: T) -> Vec<Interval<T>> {
        let displaced: Vec<_> = self.overlapping(range.clone()).cloned().collect();
        for interval in &displaced {
            self.by_start.remove(interval.start);
        }
        if !range.is_empty() {
            self.by_start.insert(range.start, Interval::new(range, value));
        }
        displaced
    }

    /// Removes the interval that holds `address`.
    pub fn remove(&mut self, address: u64) -> Option<Interval<T>> {
        self.by_start.remove(self.find(address)?.start)
    }
}

impl<T> Default for IntervalMap<T> {
    fn default() -> Self {
        Self::new()
    }
}

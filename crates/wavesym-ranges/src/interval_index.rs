//! Intervals that are built once and searched often.

use alloc::boxed::Box;
use alloc::collections::BinaryHeap;
use alloc::vec::Vec;
use core::ops::Range;

use crate::Interval;

/// Intervals that never change, searched in constant time where they are evenly spread, and by
/// bisection at worst.
///
/// Collect it from `(range, value)` pairs in any order. Empty ranges are dropped. Where ranges
/// overlap, a later pair covers an earlier one, whose visible pieces become intervals of their own.
#[derive(Clone, Debug)]
pub struct IntervalIndex<T> {
    /// Sorted and disjoint.
    intervals: Box<[Interval<T>]>,
    /// For each run of `1 << shift` addresses from `base` on, how many intervals end at or before
    /// the start of that run.
    buckets: Box<[u32]>,
    base: u64,
    shift: u32,
}

impl<T> IntervalIndex<T> {
    fn from_disjoint(intervals: Vec<Interval<T>>) -> Self {
        let (Some(first), Some(last)) = (intervals.first(), intervals.last()) else {
            return Self::default();
        };
        let base = first.start;
        let span = last.end - base;
        // This gives two to four buckets for each interval, so that most hold one boundary or none.
        let shift = (span / 2 / intervals.len() as u64).max(1).ilog2();
        let mut buckets = Vec::with_capacity((span >> shift) as usize + 2);
        for (position, interval) in (0..).zip(&intervals) {
            let last_bucket = (interval.end - 1 - base) >> shift;
            buckets.resize(last_bucket as usize + 1, position);
        }
        buckets.push(intervals.len() as u32);
        Self { intervals: intervals.into(), buckets: buckets.into(), base, shift }
    }

    /// The interval that holds `address`.
    #[inline]
    pub fn find(&self, address: u64) -> Option<&Interval<T>> {
        let bucket = usize::try_from(address.checked_sub(self.base)? >> self.shift).ok()?;
        let [first, last] = self.buckets.get(bucket..)?.first_chunk()?.map(|at| at as usize);
        let position = if last - first > 1 {
            let crowded = self.intervals.get(first..last)?;
            first + crowded.partition_point(|interval| interval.end <= address)
        } else {
            // This avoids a branch, since which side of a boundary an address falls on cannot be
            // predicted.
            first + usize::from(self.intervals.get(first)?.end <= address)
        };
        self.intervals.get(position).filter(|interval| interval.start <= address)
    }

    /// The value at `address`.
    #[inline]
    pub fn get(&self, address: u64) -> Option<&T> {
        self.find(address).map(|interval| &interval.value)
    }

    /// The intervals that share an address with `range`, in order.
    pub fn overlapping(&self, range: Range<u64>) -> &[Interval<T>] {
        if range.is_empty() {
            return &[];
        }
        let first = self.intervals.partition_point(|interval| interval.end <= range.start);
        let end = self.intervals.partition_point(|interval| interval.start < range.end);
        self.intervals.get(first..end).unwrap_or_default()
    }

    /// All intervals, in order.
    pub fn intervals(&self) -> &[Interval<T>] {
        &self.intervals
    }
}

impl<T> Default for IntervalIndex<T> {
    fn default() -> Self {
        Self { intervals: Box::default(), buckets: Box::default(), base: 0, shift: 0 }
    }
}

impl<T: Clone> FromIterator<(Range<u64>, T)> for IntervalIndex<T> {
    fn from_iter<I: IntoIterator<Item = (Range<u64>, T)>>(pairs: I) -> Self {
        let layers = pairs.into_iter().filter(|(range, _)| !range.is_empty());
        let layers: Vec<_> = layers.map(|(range, value)| Interval::new(range, value)).collect();
        let disjoint = layers.is_sorted_by(|a, b| a.end <= b.start);
        Self::from_disjoint(if disjoint { layers } else { flatten(&layers) })
    }
}

/// What shows of `layers` when each is painted over those before it.
fn flatten<T: Clone>(layers: &[Interval<T>]) -> Vec<Interval<T>> {
    let mut starts: Vec<(u64, usize)> = layers.iter().map(|layer| layer.start).zip(0..).collect();
    starts.sort_unstable();
    let mut starts = starts.into_iter().peekable();
    let mut visible: Vec<Interval<T>> = Vec::with_capacity(layers.len());
    // The layers that have begun. One that has ended leaves only when it comes to the top.
    let mut begun = BinaryHeap::new();
    let mut at = 0;
    let mut painted = None;
    loop {
        while let Some((_, layer)) = starts.next_if(|&(start, _)| start <= at) {
            begun.push(layer);
        }
        let next_start = starts.peek().map(|&(start, _)| start);
        let top = begun.peek().copied();
        match (top.and_then(|top| layers.get(top)), next_start) {
            (Some(layer), _) if layer.end <= at => drop(begun.pop()),
            (Some(layer), _) => {
                let end = layer.end.min(next_start.unwrap_or(u64::MAX));
                match visible.last_mut() {
                    Some(last) if painted == top => last.end = end,
                    _ => visible.push(Interval::new(at..end, layer.value.clone())),
                }
                at = end;
                painted = top;
            }
            (None, Some(start)) => at = start,
            (None, None) => return visible,
        }
    }
}

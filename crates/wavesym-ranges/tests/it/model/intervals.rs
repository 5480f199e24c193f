//! Holds the interval types against lists.

use std::ops::Range;

use wavesym_ranges::{Interval, IntervalIndex, IntervalMap};

fn overlap(a: &Range<u64>, b: &Range<u64>) -> bool {
    a.start.max(b.start) < a.end.min(b.end)
}

/// An index shows the last range that holds an address, in as few intervals as can be.
pub(crate) fn check_index(ranges: &[Range<u64>], window: &Range<u64>) {
    let index: IntervalIndex<usize> = ranges.iter().cloned().zip(0..).collect();
    let edges =
        ranges.iter().chain([window]).flat_map(|r| [r.start, r.start.midpoint(r.end), r.end]);
    for address in edges.flat_map(|edge| [edge.wrapping_sub(1), edge]) {
        let last = ranges.iter().rposition(|range| range.contains(&address));
        assert_eq!(index.get(address).copied(), last);
    }
    let all = index.intervals();
    assert!(all.iter().all(|interval| interval.start < interval.end));
    assert!(all.is_sorted_by(|a, b| a.end < b.start || a.end == b.start && a.value != b.value));
    let expected = all.iter().filter(|interval| overlap(&interval.range(), window));
    assert!(expected.eq(index.overlapping(window.clone())));
}

/// Each step inserts a range, looks up an address, and may remove what is there.
pub(crate) fn check_map(steps: impl IntoIterator<Item = (Range<u64>, u64, bool)>) {
    let (mut map, mut model) = (IntervalMap::default(), Vec::<Interval<usize>>::new());
    for (value, (range, address, remove)) in steps.into_iter().enumerate() {
        let displaced = Vec::from_iter(model.extract_if(.., |old| overlap(&old.range(), &range)));
        assert!(map.overlapping(range.clone()).eq(&displaced));
        assert_eq!(map.insert(range.clone(), value), displaced);
        if !range.is_empty() {
            let place = model.partition_point(|old| old.start < range.start);
            model.insert(place, Interval { start: range.start, end: range.end, value });
        }

        let holder = model.iter().position(|interval| interval.range().contains(&address));
        assert_eq!(map.find(address), holder.map(|holder| &model[holder]));
        if remove {
            assert_eq!(map.remove(address), holder.map(|holder| model.remove(holder)));
        }
    }
    assert!(map.iter().eq(&model));
}

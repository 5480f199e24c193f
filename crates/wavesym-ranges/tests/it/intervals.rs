use std::collections::BTreeMap;
use std::ops::Range;

use proptest::collection::vec;
use proptest::prelude::*;
use wavesym_ranges::{Interval, IntervalIndex, IntervalMap, SharedMap};

/// Crowded at both ends of the address space, and sparse between.
fn address() -> impl Strategy<Value = u64> {
    prop_oneof![6 => 0..200u64, 1 => u64::MAX - 20.., 1 => any::<u64>()]
}

fn range() -> impl Strategy<Value = Range<u64>> {
    prop_oneof![
        6 => (0..200u64, 0..12u64).prop_map(|(start, size)| start..start + size),
        1 => (address(), address()).prop_map(|(start, end)| start..end),
    ]
}

fn overlap(a: &Range<u64>, b: &Range<u64>) -> bool {
    a.start.max(b.start) < a.end.min(b.end)
}

proptest! {
    #![proptest_config(crate::seeded(256))]

    #[test]
    fn an_index_shows_the_last_range_that_holds_an_address(ranges in vec(range(), 0..30), window in range()) {
        let index: IntervalIndex<usize> = ranges.iter().cloned().zip(0..).collect();
        let edges = ranges.iter().flat_map(|r| [r.start.wrapping_sub(1), r.start, r.end.wrapping_sub(1), r.end]);
        for address in edges.chain(0..220) {
            prop_assert_eq!(index.get(address).copied(), ranges.iter().rposition(|range| range.contains(&address)));
        }
        prop_assert!(index.intervals().iter().all(|interval| interval.start < interval.end));
        prop_assert!(index.intervals().is_sorted_by(|a, b| a.end < b.start || a.end == b.start && a.value != b.value));
        let expected = index.intervals().iter().filter(|interval| overlap(&interval.range(), &window));
        prop_assert!(expected.eq(index.overlapping(window.clone())));
    }

    #[test]
    fn a_map_displaces_what_it_overlaps(steps in vec((range(), address(), any::<bool>()), 0..80)) {
        let (mut map, mut model) = (IntervalMap::new(), Vec::<Interval<usize>>::new());
        for (value, (range, address, remove)) in steps.into_iter().enumerate() {
            let displaced: Vec<_> = model.extract_if(.., |old| overlap(&old.range(), &range)).collect();
            prop_assert!(map.overlapping(range.clone()).eq(&displaced));
            prop_assert_eq!(map.insert(range.clone(), value), displaced);
            model.extend((!range.is_empty()).then_some(Interval { start: range.start, end: range.end, value }));
            model.sort_by_key(|interval| interval.start);

            let holder = model.iter().position(|interval| interval.range().contains(&address));
            prop_assert_eq!(map.find(address), holder.map(|holder| &model[holder]));
            if remove {
                prop_assert_eq!(map.remove(address), holder.map(|holder| model.remove(holder)));
            }
            prop_assert!(map.iter().eq(&model));
        }
    }
}

proptest! {
    #![proptest_config(crate::seeded(8))]

    /// Enough keys for three levels, which then drain to nothing.
    #[test]
    fn a_shared_map_and_its_snapshots_match_a_btree(keys in vec(prop_oneof![0..4000u64, address()], 3000)) {
        let (mut map, mut model, mut snapshots) = (SharedMap::new(), BTreeMap::new(), Vec::new());
        for (step, &key) in keys.iter().chain(&keys).enumerate() {
            if step < keys.len() && step % 5 != 0 {
                prop_assert_eq!(map.insert(key, step), model.insert(key, step));
            } else {
                prop_assert_eq!(map.remove(key), model.remove(&key));
            }
            let probe = keys[step * 7 % keys.len()];
            prop_assert_eq!(map.get(probe), model.get(&probe));
            prop_assert_eq!(map.floor(probe), model.range(..=probe).next_back().map(|(&key, value)| (key, value)));
            prop_assert_eq!(map.iter_from(probe).next(), model.range(probe..).next().map(|(&key, value)| (key, value)));
            if step % 500 == 0 {
                snapshots.push((map.clone(), model.clone()));
            }
        }
        prop_assert_eq!(map.floor(u64::MAX), None);
        for (map, model) in snapshots {
            prop_assert_eq!(format!("{map:?}"), format!("{model:?}"));
        }
    }
}

//! The interval types.

use std::ops::Range;

use proptest::collection::vec;
use proptest::prelude::*;
use wavesym_ranges::IntervalMap;

use crate::{model, seeded};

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

#[test]
fn an_index_shows_the_last_range_that_holds_an_address() {
    proptest!(seeded(256), |(ranges in vec(range(), 0..30), window in range())| {
        model::check_index(&ranges, &window);
    });
}

#[test]
fn a_map_displaces_what_it_overlaps() {
    proptest!(seeded(256), |(steps in vec((range(), address(), any::<bool>()), 0..80))| {
        model::check_map(steps);
    });
}

#[test]
fn debug_output_lists_a_maps_intervals_and_not_its_tree() {
    let mut map = IntervalMap::new();
    map.insert(1..2, 'a');
    assert!(format!("{map:?}").contains("{1: Interval { start: 1, end: 2, value: 'a' }}"));
}

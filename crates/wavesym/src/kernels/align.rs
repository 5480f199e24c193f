//! Aligns two sequences, in time that is about linear in their length.
//!
//! Myers' search is given a window of each at a time. So that an insertion longer than a window
//! does not put all that follows out of step, long sequences are first cut where they plainly agree.

use std::hash::{BuildHasher, Hash};
use std::iter::zip;
use std::ops::Range;

use foldhash::quality::FixedState;
use similar::{Algorithm, DiffOp, capture_diff};

const WINDOW: usize = 4096;
/// This many items in a row, which each side has once, are the same place in both.
const ANCHOR: usize = 8;
/// Of more runs than this, only a sample is sorted. Their content decides, so both sides agree.
const MOST_RUNS: usize = 1 << 16;

/// The pairs of indexes at which `old` and `new` match. Both indexes rise from pair to pair.
pub(super) fn align<T: Hash + Eq>(old: &[T], new: &[T]) -> Vec<(usize, usize)> {
    // Numbering the items would take a map, which misses the cache. A collision only costs a pair.
    let hashes = [old, new].map(|items| Vec::from_iter(items.iter().map(hash)));
    let mut facing = align_hashes(&hashes[0], &hashes[1]);
    facing.retain(|&(in_old, in_new)| old[in_old] == new[in_new]);
    facing
}

fn hash(item: impl Hash) -> u64 {
    FixedState::default().hash_one(item)
}

fn align_hashes(old: &[u64], new: &[u64]) -> Vec<(usize, usize)> {
    let is_long = old.len().max(new.len()) > WINDOW;
    let (mut facing, mut from) = (Vec::new(), (0, 0));
    let anchors = if is_long { anchors(old, new) } else { Vec::new() };
    for to in anchors.into_iter().chain([(old.len(), new.len())]) {
        // What agrees next to an anchor belongs with it, however much lies between the two ends.
        let is_equal = |&(in_old, in_new): &(usize, usize)| old[in_old] == new[in_new];
        let front = zip(from.0..to.0, from.1..to.1).take_while(is_equal).count();
        let start = (from.0 + front, from.1 + front);
        let back = zip((start.0..to.0).rev(), (start.1..to.1).rev()).take_while(is_equal).count();
        let end = (to.0 - back, to.1 - back);
        facing.extend(zip(from.0..start.0, from.1..));
        search(old, start.0..end.0, new, start.1..end.1, &mut facing);
        facing.extend(zip(end.0..to.0, end.1..));
        from = to;
    }
    facing
}

/// The longest chain of runs that each side has exactly once, and both in the same order.
fn anchors(old: &[u64], new: &[u64]) -> Vec<(usize, usize)> {
    let runs = zip(old.windows(ANCHOR), 0..).chain(zip(new.windows(ANCHOR), old.len()..));
    let runs = runs.map(|(run, at)| (hash(run), at));
    let highest = u64::MAX / (old.len() + new.len()).div_ceil(MOST_RUNS).max(1) as u64;
    let mut runs = Vec::from_iter(runs.filter(|&(hash, _)| hash <= highest));
    runs.sort_unstable();
    let shared = runs.chunk_by(|a, b| a.0 == b.0).filter_map(|alike| {
        let &[(_, in_old), (_, in_both)] = alike else { return None };
        (in_old < old.len()).then_some((in_old, in_both.checked_sub(old.len())?))
    });
    let mut shared = Vec::from_iter(shared);
    shared.sort_unstable();

    // `ends[n]` is the lowest end of a rising chain of n + 1 runs.
    let (mut ends, mut previous) = (Vec::<usize>::new(), Vec::new());
    for (index, &(_, place)) in shared.iter().enumerate() {
        let length = ends.partition_point(|&end| shared[end].1 < place);
        previous.push(ends[..length].last().copied());
        match ends.get_mut(length) {
            Some(end) => *end = index,
            None => ends.push(index),
        }
    }
    let chain = std::iter::successors(ends.last().copied(), |&index| previous[index]);
    let mut chain = Vec::from_iter(chain.map(|index| shared[index]));
    chain.reverse();
    chain
}

fn search(
    old: &[u64],
    mut old_left: Range<usize>,
    new: &[u64],
    mut new_left: Range<usize>,
    facing: &mut Vec<(usize, usize)>,
) {
    while !old_left.is_empty() && !new_left.is_empty() {
        let window = |left: &Range<usize>| left.start..left.end.min(left.start + WINDOW);
        let (old_part, new_part) = (window(&old_left), window(&new_left));
        // A window's last quarter is searched again with what follows it.
        let is_last = (&old_part, &new_part) == (&old_left, &new_left);
        let mut trusted = if is_last { usize::MAX } else { old_part.len().max(new_part.len()) };
        trusted -= trusted / 4;
        let (mut old_used, mut new_used) = (0, 0);
        for operation in capture_diff(Algorithm::Myers, old, old_part, new, new_part) {
            if let DiffOp::Equal { .. } = operation {
                facing.extend(zip(operation.old_range(), operation.new_range()));
            }
            old_used += operation.old_range().len();
            new_used += operation.new_range().len();
            if old_used.max(new_used) >= trusted {
                break;
            }
        }
        old_left.start += old_used;
        new_left.start += new_used;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn an_insertion_of_several_windows_leaves_the_rest_in_step() {
        for length in [3 * WINDOW, 4 * MOST_RUNS] {
            let (old, inserted) = (Vec::from_iter(0..length), vec![usize::MAX; 3 * WINDOW]);
            let new = [&old[..100], &inserted, &old[100..5000], &inserted, &old[5000..]].concat();
            assert_eq!(align(&old, &new).len(), old.len());
            assert_eq!(align(&new, &old).len(), old.len());
        }
    }

    #[test]
    fn an_unrolled_loop_stays_in_step_without_anchors() {
        let old = Vec::from_iter((0..5 * WINDOW).map(|n| n % 7));
        let mut new = old.clone();
        [4 * WINDOW, WINDOW - 1, 10].into_iter().for_each(|place| new.insert(place, 9));
        assert_eq!(align(&old, &new).len(), old.len());
    }

    #[test]
    fn items_that_only_hash_alike_do_not_face_each_other() {
        #[derive(PartialEq, Eq)]
        struct Colliding(u8);
        impl Hash for Colliding {
            fn hash<H: std::hash::Hasher>(&self, _: &mut H) {}
        }
        assert_eq!(align(&[1, 2, 3].map(Colliding), &[1, 9, 3].map(Colliding)), [(0, 0), (2, 2)]);
    }

    #[test]
    fn nothing_far_away_is_searched_for_a_lone_match() {
        let old = Vec::from_iter(0..4 * WINDOW);
        let new = Vec::from_iter(old.len() - 1..2 * old.len());
        assert_eq!(align(&old, &new), []);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1), cases: 8, ..Default::default()
        })]

        #[test]
        fn what_faces_is_equal_and_in_order(
            old in prop::collection::vec(0..200_u8, 0..3 * WINDOW),
            noise in prop::collection::vec(0..200_u8, 0..2 * WINDOW),
            cut: prop::sample::Index,
        ) {
            let (front, back) = old.split_at(cut.index(old.len() + 1));
            let new = [back, &noise, front].concat();
            let facing = align(&old, &new);
            prop_assert!(facing.iter().all(|&(a, b)| old[a] == new[b]));
            prop_assert!(facing.is_sorted_by(|a, b| a.0 < b.0 && a.1 < b.1));
            prop_assert!(facing.len() >= front.len().max(back.len()));
        }
    }
}

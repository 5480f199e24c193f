//! Lines up two sequences in time that grows no faster than they do.
//!
//! Myers' search is given a window of each at a time. So that an insertion longer than a window
//! does not put all that follows out of step, long sequences are first cut where they plainly agree.

use std::hash::{BuildHasher, Hash};
use std::iter::zip;
use std::ops::Range;

use foldhash::fast::FixedState;
use foldhash::{HashMap, HashMapExt};
use similar::{Algorithm, DiffOp, capture_diff};

const WINDOW: usize = 4096;
/// This many items in a row, which each side has once, are the same place in both.
const ANCHOR: usize = 8;

/// The places of equal items that face each other, rising on both sides.
pub(super) fn align<T: Hash + Eq>(old: &[T], new: &[T]) -> Vec<(usize, usize)> {
    let [old, new] = numbered(old, new);
    let is_long = old.len().max(new.len()) > WINDOW;
    let (mut facing, mut from) = (Vec::new(), (0, 0));
    for anchor in if is_long { anchors(&old, &new) } else { Vec::new() } {
        search(&old, from.0..anchor.0, &new, from.1..anchor.1, &mut facing);
        facing.push(anchor);
        from = (anchor.0 + 1, anchor.1 + 1);
    }
    search(&old, from.0..old.len(), &new, from.1..new.len(), &mut facing);
    facing
}

/// Each item as the place of the first like it, where those of `new` come after all of `old`.
fn numbered<T: Hash + Eq>(old: &[T], new: &[T]) -> [Vec<usize>; 2] {
    let mut firsts = HashMap::with_capacity(old.len());
    let mut first = |item, place| *firsts.entry(item).or_insert(place);
    let in_old = Vec::from_iter(zip(old, 0..).map(|(item, place)| first(item, place)));
    // Most items follow in `new` what they follow in `old`, and a long map misses the cache.
    let mut guess = 0;
    let in_new = Vec::from_iter(zip(new, old.len()..).map(|(item, place)| {
        let is_right = old.get(guess) == Some(item);
        let number = if is_right { in_old[guess] } else { first(item, place) };
        guess = 1 + if is_right || number >= old.len() { guess } else { number };
        number
    }));
    [in_old, in_new]
}

/// The starts of the most runs that each side has once, and both in the same order.
fn anchors(old: &[usize], new: &[usize]) -> Vec<(usize, usize)> {
    // Sorting hashes stays in the cache where a map would not. A collision only costs an anchor.
    let runs = old.windows(ANCHOR).zip(0..).chain(new.windows(ANCHOR).zip(old.len()..));
    let mut runs = Vec::from_iter(runs.map(|(run, at)| (FixedState::default().hash_one(run), at)));
    runs.sort_unstable();
    let shared = runs.chunk_by(|a, b| a.0 == b.0).filter_map(|alike| {
        let &[(_, in_old), (_, in_both)] = alike else { return None };
        let in_new = in_both.checked_sub(old.len())?;
        (old.get(in_old..in_old + ANCHOR)? == &new[in_new..][..ANCHOR]).then_some((in_old, in_new))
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
    old: &[usize],
    mut old_left: Range<usize>,
    new: &[usize],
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
        let old = Vec::from_iter(0..3 * WINDOW);
        let (before, after) = old.split_at(100);
        let new = [before, &vec![usize::MAX; 3 * WINDOW], after].concat();
        assert_eq!(align(&old, &new).len(), old.len());
        assert_eq!(align(&new, &old).len(), old.len());
    }

    #[test]
    fn an_unrolled_loop_stays_in_step_without_anchors() {
        let old = Vec::from_iter((0..5 * WINDOW).map(|n| n % 7));
        let mut new = old.clone();
        [4 * WINDOW, WINDOW - 1, 10].into_iter().for_each(|place| new.insert(place, 9));
        assert_eq!(align(&old, &new).len(), old.len());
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

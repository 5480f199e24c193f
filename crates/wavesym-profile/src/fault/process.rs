//! What is remembered of each process while a log is read.

use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::HashMap;
use wavesym_ranges::IntervalMap;

use super::line;
use super::progress::Progress;
use crate::intern::{Id, Map};

/// How many bytes of prefixes are remembered as written. With a time in it, each line has its own.
const SPELLINGS_KEPT: usize = 1 << 20;

/// What a wave's own line says. The ids here are of the log's names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Wave {
    pub(super) pc: u64,
    pub(super) state: Option<Id>,
    pub(super) kernel: Option<Id>,
}

/// An object, and where it was loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Load {
    pub(super) uri: Id,
    pub(super) start: u64,
}

/// A value that waits for a later line. Processes that share a prefix can each have one waiting,
/// and if those differ, nothing tells whose the later line is.
#[derive(Default)]
pub(super) struct Waiting {
    value: Option<Id>,
    count: u64,
}

impl Waiting {
    pub(super) fn put(&mut self, value: Option<Id>) {
        self.value = value.filter(|_| self.count == 0 || self.value == value);
        self.count += 1;
    }

    pub(super) fn take(&mut self) -> Option<Id> {
        self.count = self.count.checked_sub(1)?;
        self.value
    }
}

/// The listings of one prefix.
#[derive(Default)]
pub(super) struct Listings {
    pub(super) function: Waiting,
    pub(super) uri: Waiting,
    pub(super) loads: IntervalMap<Load>,
}

impl Listings {
    /// The object that waits for its addresses, at these.
    pub(super) fn take_load(&mut self, range: &Range<u64>) -> Option<Load> {
        Some(Load { uri: self.uri.take()?, start: range.start })
    }

    pub(super) fn load_at(&self, pc: u64) -> Option<Load> {
        self.loads.find(pc).map(|found| found.value)
    }

    /// Every wave's listing repeats its load.
    pub(super) fn has(&self, range: &Range<u64>, load: Load) -> bool {
        self.loads.find(range.start).is_some_and(|had| had.end == range.end && had.value == load)
    }
}

/// The lines of one prefix.
#[derive(Default)]
pub(super) struct Process {
    pub(super) listings: Listings,
    /// How many waves wait for their listing.
    pub(super) unplaced: BTreeMap<Wave, u64>,
    pub(super) placed: Map<(Wave, Load), u64>,
    pub(super) progress: Progress,
}

impl Process {
    /// Gives `load` to the waves in `range` that were waiting for one.
    pub(super) fn place(&mut self, range: Range<u64>, load: Load) {
        let first_at = |pc| Wave { pc, state: None, kernel: None };
        let waves = first_at(range.start)..first_at(range.end);
        for (wave, count) in self.unplaced.extract_if(waves, |_, _| true) {
            *self.placed.entry((wave, load)).or_default() += count;
        }
    }

    /// How many different waves are counted.
    pub(super) fn size(&self) -> usize {
        self.unplaced.len() + self.placed.len()
    }
}

/// Each process, by the steady part of its prefix.
#[derive(Default)]
pub(super) struct Processes {
    pub(super) by_prefix: Map<String, Process>,
    /// The whole of each prefix, end to end in the order in which they first came.
    spelled: String,
    /// Where each is in that, and its place in `by_prefix`.
    turns: Vec<(Range<usize>, usize)>,
    /// Places in `turns`.
    by_spelling: HashMap<Box<str>, usize>,
    /// The place in `turns` after the last line's.
    next: usize,
}

impl Processes {
    pub(super) fn with_prefix(&mut self, spelling: &str) -> &mut Process {
        // Ranks tend to take turns, and with thousands of them each search misses the cache.
        let is_spelled = |(at, _): &(Range<usize>, _)| self.spelled[at.clone()] == *spelling;
        let next = self.turns.get(self.next).is_some_and(is_spelled).then_some(self.next);
        let known = next.or_else(|| self.by_spelling.get(spelling).copied());
        let turn = known.unwrap_or_else(|| self.add(spelling));
        self.next = turn + 1;
        &mut self.by_prefix[self.turns[turn].1]
    }

    fn add(&mut self, spelling: &str) -> usize {
        if self.spelled.len() > SPELLINGS_KEPT {
            (self.spelled, self.turns, self.by_spelling) = Default::default();
        }
        let process = self.by_prefix.entry(line::steady(spelling));
        let (start, turn) = (self.spelled.len(), self.turns.len());
        self.spelled += spelling;
        self.turns.push((start..self.spelled.len(), process.index()));
        self.by_spelling.insert(spelling.into(), turn);
        process.or_default();
        turn
    }
}

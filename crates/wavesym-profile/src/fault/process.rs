//! What is remembered of each process while a log is read.

use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::HashMap;
use wavesym_ranges::IntervalMap;

use super::line;
use super::progress::DumpProgress;
use crate::intern::{Id, Map};

/// How many bytes of prefixes are remembered. A prefix with a time in it differs on every line.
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

/// A name from one line that a later line needs. Processes that share a prefix can each have one
/// waiting. If those differ, the later line could belong to either, and gets no name.
#[derive(Default)]
pub(super) struct PendingName {
    value: Option<Id>,
    count: u64,
}

impl PendingName {
    pub(super) fn put(&mut self, value: Option<Id>) {
        self.value = if self.count == 0 || self.value == value { value } else { None };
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
    pub(super) function: PendingName,
    pub(super) uri: PendingName,
    pub(super) loads: IntervalMap<Load>,
}

impl Listings {
    /// The load of the object whose URI came last, at the addresses in `range`.
    pub(super) fn take_load(&mut self, range: &Range<u64>) -> Option<Load> {
        Some(Load { uri: self.uri.take()?, start: range.start })
    }

    pub(super) fn load_at(&self, pc: u64) -> Option<Load> {
        self.loads.find(pc).map(|found| found.value)
    }

    /// Whether this load is known already. The listing of every wave repeats it.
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
    pub(super) progress: DumpProgress,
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

/// Each process, by the stable part of its prefix.
#[derive(Default)]
pub(super) struct Processes {
    pub(super) by_prefix: Map<String, Process>,
    /// The index in `by_prefix` for each prefix as it was written, which saves a regex for each line.
    by_spelling: HashMap<Box<str>, usize>,
    spelling_bytes: usize,
}

impl Processes {
    pub(super) fn with_prefix(&mut self, spelling: &str) -> &mut Process {
        if let Some(&index) = self.by_spelling.get(spelling) {
            return &mut self.by_prefix[index];
        }
        if self.spelling_bytes > SPELLINGS_KEPT {
            self.by_spelling.clear();
            self.spelling_bytes = 0;
        }
        let process = self.by_prefix.entry(line::stable_prefix(spelling));
        self.by_spelling.insert(spelling.into(), process.index());
        self.spelling_bytes += spelling.len();
        process.or_default()
    }
}

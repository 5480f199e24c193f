//! Gathers a log's lines into groups of waves, each with the object that its PC was in.
//!
//! A wave's line has only a run-time PC. The listing after its registers names the object and where
//! that was loaded, but other processes write to the same log in between, with objects of their
//! own at what may be the same addresses. So each prefix is followed by itself.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use wavesym_ranges::IntervalMap;

use super::line::{self, Line, Parser};
use super::{Event, RUNNING, UNKNOWN};
use crate::read::{Lines, Text};
use crate::{Limits, ReadError};

/// Every rank reports its own fault, and a few tell the story.
const EVENTS_KEPT: usize = 8;
/// How many bytes of prefixes are remembered as written. With a time in it, each line has its own.
const SPELLINGS_KEPT: usize = 1 << 20;

/// What one log says.
#[derive(Debug, Default)]
pub(super) struct Contents {
    pub(super) groups: Vec<Group>,
    /// The instructions that the agent showed, by URI and ELF address.
    pub(super) shown: BTreeMap<Arc<str>, BTreeMap<u64, Shown>>,
    pub(super) events: Vec<Event>,
    pub(super) is_cut_off: bool,
}

/// The waves of one process at one PC.
#[derive(Debug)]
pub(super) struct Group {
    pub(super) pc: u64,
    pub(super) waves: Waves,
    pub(super) load: Option<Load>,
    /// Unknown where the load had to be taken from lines with another prefix.
    pub(super) prefix: Option<String>,
}

#[derive(Debug, Default)]
pub(super) struct Waves {
    pub(super) by_state: BTreeMap<String, u64>,
    pub(super) by_kernel: BTreeMap<String, u64>,
}

impl Waves {
    /// How many different things are counted.
    fn size(&self) -> usize {
        self.by_state.len() + self.by_kernel.len()
    }

    fn count(&mut self, state: &str, kernel: Option<&str>) {
        let count = |counts: &mut BTreeMap<String, u64>, key: &str| match counts.get_mut(key) {
            Some(count) => *count += 1,
            None => drop(counts.insert(key.into(), 1)),
        };
        match state {
            RUNNING | UNKNOWN => count(&mut self.by_state, state),
            reasons => count(&mut self.by_state, &reasons.replace(' ', "").to_ascii_uppercase()),
        }
        kernel.into_iter().for_each(|kernel| count(&mut self.by_kernel, kernel));
    }

    pub(super) fn add(&mut self, other: Self) {
        let add = |counts: &mut BTreeMap<_, _>, more: BTreeMap<_, _>| {
            more.into_iter().for_each(|(key, count)| *counts.entry(key).or_insert(0) += count);
        };
        add(&mut self.by_state, other.by_state);
        add(&mut self.by_kernel, other.by_kernel);
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Load {
    pub(super) uri: Arc<str>,
    pub(super) start: u64,
}

/// An instruction as the agent printed it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Shown {
    pub(super) function: Option<String>,
    pub(super) offset: Option<u64>,
    pub(super) text: String,
}

/// A value that waits for a later line. Processes that share a prefix can each have one waiting,
/// and if those differ, nothing tells whose the later line is.
#[derive(Default)]
struct Waiting {
    value: Option<Arc<str>>,
    count: u64,
}

impl Waiting {
    fn put(&mut self, value: Option<&str>) {
        if self.value.as_deref() != value {
            self.value = value.filter(|_| self.count == 0).map(Arc::from);
        }
        self.count += 1;
    }

    fn take(&mut self) -> Option<Arc<str>> {
        self.count = self.count.checked_sub(1)?;
        self.value.clone()
    }
}

/// The listings of one prefix.
#[derive(Default)]
struct Listings {
    function: Waiting,
    uri: Waiting,
    loads: IntervalMap<Load>,
}

impl Listings {
    fn load(&mut self, range: &Range<u64>) -> Option<Load> {
        Some(Load { uri: self.uri.take()?, start: range.start })
    }

    /// Every wave's listing repeats its load.
    fn has(&self, range: &Range<u64>, load: &Load) -> bool {
        self.loads.find(range.start).is_some_and(|had| had.end == range.end && had.value == *load)
    }
}

/// The lines of one prefix.
#[derive(Default)]
struct Process {
    listings: Listings,
    /// Waves whose listing has not come yet.
    unplaced: BTreeMap<u64, Waves>,
    placed: BTreeMap<(u64, Load), Waves>,
    progress: Progress,
}

#[derive(Default)]
struct Processes {
    all: Vec<Process>,
    /// Places in `all`, by the steady part of a prefix and by the whole of it.
    by_prefix: BTreeMap<String, usize>,
    by_spelling: HashMap<String, usize>,
    spelled: usize,
}

impl Processes {
    fn with_prefix(&mut self, spelling: &str) -> &mut Process {
        if let Some(&number) = self.by_spelling.get(spelling) {
            return &mut self.all[number];
        }
        let number = *self.by_prefix.entry(line::steady(spelling)).or_insert_with(|| {
            self.all.push(Process::default());
            self.all.len() - 1
        });
        if self.spelled > SPELLINGS_KEPT {
            (self.by_spelling, self.spelled) = Default::default();
        }
        self.spelled += spelling.len();
        self.by_spelling.insert(spelling.into(), number);
        &mut self.all[number]
    }
}

#[derive(Default)]
struct Reader {
    /// All listings whatever their prefix, for logs whose prefix changes with every line.
    anyone: Listings,
    /// The addresses at which `anyone` has had different objects.
    contested: IntervalMap<()>,
    contents: Contents,
    /// How many things are remembered.
    size: usize,
    progress: Progress,
}

pub(super) fn read(text: Text<'_>, limits: &Limits) -> Result<Contents, ReadError> {
    let (mut parser, mut lines) = (Parser::new(), Lines::new(text));
    let (mut reader, mut processes) = (Reader::default(), Processes::default());
    let mut ends_well = true;
    while let Some(line) = lines.next_line()? {
        let parsed = parser.parse(line);
        ends_well = lines.terminated() || parsed.as_ref().is_some_and(|(_, line)| is_whole(line));
        if let Some((prefix, line)) = parsed {
            reader.progress.note(&line);
            match line {
                Line::Event { message, address } => {
                    keep_event(
                        &mut reader.contents.events,
                        Event { message: message.into(), address },
                    );
                }
                Line::Object { .. } | Line::Instruction { .. } if !ends_well => {}
                line => reader.follow(processes.with_prefix(prefix), line),
            }
            if reader.size + processes.all.len() > limits.log_places {
                return Err(ReadError::Limit { name: "log_places", limit: limits.log_places });
            }
        }
    }
    Ok(reader.finish(processes, ends_well))
}

pub(super) fn keep_event(events: &mut Vec<Event>, event: Event) {
    if events.len() < EVENTS_KEPT && !events.contains(&event) {
        events.push(event);
    }
}

/// Whether a last line without a line end surely lost nothing else.
fn is_whole(line: &Line<'_>) -> bool {
    !matches!(line, Line::Wave { state: None, .. } | Line::Object { .. } | Line::Instruction { .. })
}

impl Reader {
    fn follow(&mut self, process: &mut Process, line: Line<'_>) {
        process.progress.note(&line);
        let own = &mut process.listings;
        match line {
            Line::Wave { pc, kernel, state } => {
                let waves = process.unplaced.entry(pc).or_default();
                let before = waves.size();
                waves.count(state.unwrap_or(UNKNOWN), kernel);
                self.size += waves.size() - before;
            }
            Line::Listing { function } => {
                self.anyone.function.put(function);
                own.function.put(function);
            }
            Line::Object { uri } => {
                self.anyone.uri.put(Some(uri));
                own.uri.put(Some(uri));
            }
            Line::Loaded(range) => self.loaded(process, range),
            Line::Instruction { pc, offset, text } => {
                let (function, anyone_s) = (own.function.take(), self.anyone.function.take());
                let own = own.loads.find(pc).map(|found| (found.value.clone(), function));
                if let Some((load, function)) = own.or_else(|| Some((self.guess(pc)?, anyone_s))) {
                    let shown = self.contents.shown.entry(load.uri).or_default();
                    shown.entry(pc - load.start).or_insert_with(|| {
                        self.size += 1;
                        Shown {
                            function: function.as_deref().map(Into::into),
                            offset,
                            text: text.into(),
                        }
                    });
                }
            }
            Line::End | Line::Event { .. } => {}
        }
    }

    fn loaded(&mut self, process: &mut Process, range: Range<u64>) {
        let (own, anyone_s) = (process.listings.load(&range), self.anyone.load(&range));
        if let Some(load) = own.clone().or(anyone_s).filter(|load| !self.anyone.has(&range, load)) {
            let displaced = self.anyone.loads.insert(range.clone(), load.clone());
            if displaced.iter().any(|other| other.value != load) {
                self.contested.insert(range.clone(), ());
            }
            self.size += usize::from(displaced.is_empty());
        }
        let Some(load) = own else { return };
        if !process.listings.has(&range, &load) {
            self.size +=
                usize::from(process.listings.loads.insert(range.clone(), load.clone()).is_empty());
        }
        for (pc, waves) in process.unplaced.extract_if(range, |_, _| true) {
            let placed = process.placed.entry((pc, load.clone())).or_default();
            self.size -= placed.size() + waves.size();
            placed.add(waves);
            self.size += placed.size();
        }
    }

    /// The one object that any process had at `pc`.
    fn guess(&self, pc: u64) -> Option<Load> {
        let load = self.anyone.loads.find(pc).filter(|_| self.contested.find(pc).is_none())?;
        Some(load.value.clone())
    }

    fn finish(mut self, mut processes: Processes, ends_well: bool) -> Contents {
        let expects_listing = |pc| self.anyone.loads.find(pc).is_some();
        // One rank's dump can break off while another's ends well.
        let breaks_off = |Process { progress, .. }: &Process| {
            progress.waves > 0
                && progress.listings > 0
                && progress.is_cut_off(true, expects_listing)
        };
        self.contents.is_cut_off = self.progress.is_cut_off(ends_well, expects_listing)
            || processes.all.iter().any(breaks_off);
        for (prefix, number) in processes.by_prefix {
            let Process { listings, unplaced, placed, .. } =
                std::mem::take(&mut processes.all[number]);
            let placed = placed.into_iter().map(|((pc, load), waves)| Group {
                pc,
                waves,
                load: Some(load),
                prefix: Some(prefix.clone()),
            });
            let unplaced = unplaced.into_iter().map(|(pc, waves)| {
                let own = listings.loads.find(pc).map(|found| found.value.clone());
                let guess = self.guess(pc).filter(|_| listings.loads.iter().next().is_none());
                let prefix = guess.is_none().then(|| prefix.clone());
                Group { pc, waves, load: own.or(guess), prefix }
            });
            let groups = Vec::from_iter(placed.chain(unplaced));
            self.contents.groups.extend(groups);
        }
        self.contents
    }
}

/// How far the dump has come, to tell one that was cut off.
#[derive(Default)]
struct Progress {
    waves: u64,
    listings: u64,
    last: Last,
}

#[derive(Clone, Copy, Default)]
enum Last {
    #[default]
    BetweenWaves,
    Wave(u64),
    Listing,
}

impl Progress {
    fn note(&mut self, line: &Line<'_>) {
        match *line {
            Line::Wave { pc, .. } => (self.waves, self.last) = (self.waves + 1, Last::Wave(pc)),
            Line::Listing { .. } => self.last = Last::Listing,
            Line::End => (self.listings, self.last) = (self.listings + 1, Last::BetweenWaves),
            _ => {}
        }
    }

    /// A wave outside any object has no listing, and people shorten logs, so a wave without one
    /// proves a cut only if every other wave had its own.
    fn is_cut_off(&self, ends_well: bool, expects_listing: impl Fn(u64) -> bool) -> bool {
        match self.last {
            Last::BetweenWaves => false,
            Last::Listing => true,
            Last::Wave(pc) => {
                !ends_well
                    || (self.waves > 2 && self.waves == self.listings + 1 && expects_listing(pc))
            }
        }
    }
}

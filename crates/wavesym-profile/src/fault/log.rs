//! Gathers a log's lines into groups of waves, each with the object that its PC was in.
//!
//! A wave's line has only a run-time PC. The listing after its registers names the object and where
//! that was loaded, but other processes write to the same log in between, with objects of their
//! own at what may be the same addresses. So each prefix is followed by itself.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use wavesym_ranges::IntervalMap;

use super::line::{Line, Parser};
use super::{Event, UNKNOWN};
use crate::read::{Lines, Text};
use crate::{Limits, ReadError};

/// Every rank reports its own fault, and a few tell the story.
const EVENTS_KEPT: usize = 8;

/// What one log says.
#[derive(Debug, Default)]
pub(super) struct Contents {
    pub(super) groups: Vec<Group>,
    /// The instructions that the agent showed, by URI and ELF address.
    pub(super) shown: BTreeMap<String, BTreeMap<u64, Shown>>,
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
    value: Option<String>,
    count: u64,
}

impl Waiting {
    fn put(&mut self, value: Option<String>) {
        self.value = value.filter(|value| self.count == 0 || self.value.as_ref() == Some(value));
        self.count += 1;
    }

    fn take(&mut self) -> Option<String> {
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
        Some(Load { uri: self.uri.take()?.into(), start: range.start })
    }
}

/// The lines of one prefix.
#[derive(Default)]
struct Process {
    listings: Listings,
    /// Waves whose listing has not come yet.
    unplaced: BTreeMap<u64, Waves>,
    placed: BTreeMap<(u64, Load), Waves>,
}

#[derive(Default)]
struct Reader {
    processes: BTreeMap<String, Process>,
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
    let (parser, mut lines, mut reader) = (Parser::new(), Lines::new(text), Reader::default());
    let mut ends_well = true;
    while let Some(line) = lines.next_line()? {
        let parsed = parser.parse(line);
        ends_well = lines.terminated() || parsed.as_ref().is_some_and(|(_, line)| is_whole(line));
        if let Some((prefix, line)) = parsed {
            reader.progress.note(&line);
            if ends_well || matches!(line, Line::Wave { .. }) {
                reader.add(prefix, line);
            }
            if reader.size > limits.log_places {
                return Err(ReadError::Limit { name: "log_places", limit: limits.log_places });
            }
        }
    }
    Ok(reader.finish(ends_well))
}

pub(super) fn keep_event(events: &mut Vec<Event>, event: Event) {
    if events.len() < EVENTS_KEPT && !events.contains(&event) {
        events.push(event);
    }
}

/// Whether a last line without a line end surely lost nothing else.
fn is_whole(line: &Line) -> bool {
    !matches!(line, Line::Wave { state: None, .. } | Line::Object { .. } | Line::Instruction { .. })
}

impl Reader {
    fn add(&mut self, prefix: String, line: Line) {
        match line {
            Line::Event { message, address } => {
                keep_event(&mut self.contents.events, Event { message, address })
            }
            Line::End => {}
            line => {
                self.size += usize::from(!self.processes.contains_key(&prefix));
                let mut process = self.processes.remove(&prefix).unwrap_or_default();
                self.follow(&mut process, line);
                self.processes.insert(prefix, process);
            }
        }
    }

    fn follow(&mut self, process: &mut Process, line: Line) {
        let own = &mut process.listings;
        match line {
            Line::Wave { pc, kernel, state } => {
                let waves = process.unplaced.entry(pc).or_default();
                let before = waves.size();
                *waves.by_state.entry(state.unwrap_or_else(|| UNKNOWN.into())).or_default() += 1;
                if let Some(kernel) = kernel {
                    *waves.by_kernel.entry(kernel).or_default() += 1;
                }
                self.size += waves.size() - before;
            }
            Line::Listing { function } => {
                self.anyone.function.put(function.clone());
                own.function.put(function);
            }
            Line::Object { uri } => {
                self.anyone.uri.put(Some(uri.clone()));
                own.uri.put(Some(uri));
            }
            Line::Loaded(range) => self.loaded(process, range),
            Line::Instruction { pc, offset, text } => {
                let (function, anyone_s) = (own.function.take(), self.anyone.function.take());
                let own = own.loads.find(pc).map(|found| (found.value.clone(), function));
                if let Some((load, function)) = own.or_else(|| Some((self.guess(pc)?, anyone_s))) {
                    let shown = self.contents.shown.entry(load.uri.to_string()).or_default();
                    shown.entry(pc - load.start).or_insert_with(|| {
                        self.size += 1;
                        Shown { function, offset, text }
                    });
                }
            }
            Line::End | Line::Event { .. } => {}
        }
    }

    fn loaded(&mut self, process: &mut Process, range: Range<u64>) {
        let (own, anyone_s) = (process.listings.load(&range), self.anyone.load(&range));
        if let Some(load) = own.clone().or(anyone_s) {
            let displaced = self.anyone.loads.insert(range.clone(), load.clone());
            if displaced.iter().any(|other| other.value != load) {
                self.contested.insert(range.clone(), ());
            }
            self.size += usize::from(displaced.iter().all(|other| other.value != load));
        }
        let Some(load) = own else { return };
        process.listings.loads.insert(range.clone(), load.clone());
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

    fn finish(mut self, ends_well: bool) -> Contents {
        let expects_listing = |pc| self.anyone.loads.find(pc).is_some();
        self.contents.is_cut_off = self.progress.is_cut_off(ends_well, expects_listing);
        for (prefix, process) in std::mem::take(&mut self.processes) {
            let Process { listings, unplaced, placed } = process;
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
    fn note(&mut self, line: &Line) {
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

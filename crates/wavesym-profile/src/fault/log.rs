//! Gathers a log's lines into groups of waves, each with the object that its PC was in.
//!
//! A wave's line has only a run-time PC. The listing after its registers names the object and where
//! that was loaded, but other processes write to the same log in between, with objects of their
//! own at what may be the same addresses. So each prefix is followed by itself.

use std::collections::BTreeMap;
use std::ops::Range;

use wavesym::ElfAddress;
use wavesym_ranges::IntervalMap;

use super::Event;
use super::line::{Line, Parser};
use super::logged_code::LoggedCode;
use super::process::{Listings, Load, Process, Processes, Wave};
use super::progress::DumpProgress;
use crate::intern::{Id, Strings};
use crate::read::Text;
use crate::{Limits, ReadError};

/// Every rank reports its own fault, so only the first few different reports are kept.
const EVENTS_KEPT: usize = 8;

/// What one log says.
#[derive(Debug, Default)]
pub(super) struct Contents {
    /// Its URIs, functions, states and prefixes.
    pub(super) names: Strings,
    pub(super) groups: Vec<Group>,
    /// The instructions that the agent showed, by URI and ELF address.
    pub(super) shown: BTreeMap<(Id, u64), LoggedCode>,
    pub(super) events: Vec<Event>,
    pub(super) is_cut_off: bool,
}

/// The waves of one process whose lines say the same.
#[derive(Debug)]
pub(super) struct Group {
    pub(super) wave: Wave,
    pub(super) count: u64,
    pub(super) load: Option<Load>,
    /// Unknown where the load had to be taken from lines with another prefix.
    pub(super) prefix: Option<Id>,
}

pub(super) fn read(mut text: Text<'_>, limits: &Limits) -> Result<Contents, ReadError> {
    let mut parser = Parser::new();
    let mut reader = Reader::default();
    let mut processes = Processes::default();
    let mut ends_whole = true;
    while let Some(lines) = text.next_lines()? {
        ends_whole = matches!(lines, [.., b'\n' | b'\r']);
        parser.parse(lines, |prefix, line| {
            ends_whole |= line.is_whole();
            reader.progress.note(&line);
            match line {
                Line::Event { message, address } => {
                    let event = Event { message: message.into(), address };
                    keep_event(&mut reader.contents.events, event);
                }
                Line::Object { .. } | Line::Instruction { .. } if !ends_whole => {}
                line => reader.follow(processes.with_prefix(prefix), line),
            }
            let limit = limits.log_places;
            match reader.size() + processes.by_prefix.len() > limit {
                true => Err(ReadError::Limit { name: "log_places", limit }),
                false => Ok(()),
            }
        })?;
    }
    let mut contents = reader.finish(processes, ends_whole);
    contents.is_cut_off |= text.is_cut_off();
    Ok(contents)
}

pub(super) fn keep_event(events: &mut Vec<Event>, event: Event) {
    if events.len() < EVENTS_KEPT && !events.contains(&event) {
        events.push(event);
    }
}

#[derive(Default)]
struct Reader {
    /// All listings whatever their prefix, for logs whose prefix changes with every line.
    all_prefixes: Listings,
    /// The addresses at which `all_prefixes` has had different objects.
    contested: IntervalMap<()>,
    contents: Contents,
    /// How many different waves and loads all processes have.
    places: usize,
    progress: DumpProgress,
}

impl Reader {
    /// How many items are held, which the limit `log_places` bounds.
    fn size(&self) -> usize {
        self.places + self.contents.names.len() + self.contents.shown.len()
    }

    fn follow(&mut self, process: &mut Process, line: Line<'_>) {
        process.progress.note(&line);
        let before = process.size();
        let own = &mut process.listings;
        let mut name = |text: Option<&str>| text.map(|text| self.contents.names.add(text));
        match line {
            Line::Wave { pc, kernel, state } => {
                let wave = Wave { pc, state: name(state), kernel: name(kernel) };
                *process.unplaced.entry(wave).or_default() += 1;
            }
            Line::Listing { function } => {
                let function = name(function);
                self.all_prefixes.function.put(function);
                own.function.put(function);
            }
            Line::Object { uri } => {
                let uri = name(Some(uri));
                self.all_prefixes.uri.put(uri);
                own.uri.put(uri);
            }
            Line::Loaded(range) => self.loaded(process, range),
            Line::Instruction { pc, offset, text } => {
                let function = own.function.take();
                let shared = self.all_prefixes.function.take();
                let own = own.load_at(pc).map(|load| (load, function));
                if let Some((load, function)) = own.or_else(|| Some((self.guess(pc)?, shared))) {
                    let Contents { names, shown, .. } = &mut self.contents;
                    let address = pc - load.start;
                    shown.entry((load.uri, address)).or_insert_with(|| LoggedCode {
                        address: ElfAddress(address),
                        function: function.map(|id| names[id].into()),
                        offset,
                        text: text.into(),
                    });
                }
            }
            Line::End | Line::Event { .. } => {}
        }
        self.places = self.places + process.size() - before;
    }

    fn loaded(&mut self, process: &mut Process, range: Range<u64>) {
        let own = process.listings.take_load(&range);
        let shared = self.all_prefixes.take_load(&range);
        if let Some(load) = own.or(shared).filter(|&load| !self.all_prefixes.has(&range, load)) {
            let displaced = self.all_prefixes.loads.insert(range.clone(), load);
            if displaced.iter().any(|other| other.value != load) {
                self.contested.insert(range.clone(), ());
            }
            self.places += usize::from(displaced.is_empty());
        }
        let Some(load) = own else { return };
        if !process.listings.has(&range, load) {
            let displaced = process.listings.loads.insert(range.clone(), load);
            self.places += usize::from(displaced.is_empty());
        }
        process.place(range, load);
    }

    /// The object at `pc`, if all processes that had one there had the same.
    fn guess(&self, pc: u64) -> Option<Load> {
        if self.contested.find(pc).is_some() { None } else { self.all_prefixes.load_at(pc) }
    }

    fn finish(mut self, processes: Processes, ends_whole: bool) -> Contents {
        let mut processes = processes.by_prefix;
        let expects_listing = |pc| self.all_prefixes.load_at(pc).is_some();
        // One rank's dump can break off while another's ends well.
        let breaks_off = |Process { progress, .. }: &Process| {
            progress.has_dumps() && progress.is_cut_off(true, expects_listing)
        };
        self.contents.is_cut_off = self.progress.is_cut_off(ends_whole, expects_listing)
            || processes.values().any(breaks_off);

        processes.sort_unstable_keys();
        let mut groups = Vec::new();
        for (prefix, Process { listings, unplaced, placed, .. }) in processes {
            let prefix = Some(self.contents.names.add(&prefix));
            for ((wave, load), count) in placed {
                groups.push(Group { wave, count, load: Some(load), prefix });
            }
            let has_listings = listings.loads.iter().next().is_some();
            for (wave, count) in unplaced {
                let guess = if has_listings { None } else { self.guess(wave.pc) };
                let load = listings.load_at(wave.pc).or(guess);
                let prefix = if guess.is_some() { None } else { prefix };
                groups.push(Group { wave, count, load, prefix });
            }
        }
        Contents { groups, ..self.contents }
    }
}

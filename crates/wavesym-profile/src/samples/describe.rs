//! Enters the text, functions and inline stack of a place into a report's tables.

use std::path::Path;

use foldhash::{HashMap, HashSet};
use wavesym::isa::TEXT_CAPACITY;
use wavesym::source::Remap;
use wavesym::{Frame, Site};

use super::profile::Spot;
use crate::intern::{Address, Id, Strings};
use crate::objects::Search;
use crate::report::{Call, Note, Place, Report, Unresolved};
use crate::spelling;

/// A frame's function, file and line.
type Named<'a> = (Option<&'a str>, Option<&'a str>, u32);

/// Equal for the same frame, without reading its names.
fn key(&(function, file, line): &Named<'_>) -> (Option<Address>, Option<Address>, u32) {
    (function.map(Address::of), file.map(Address::of), line)
}

/// Describes the places of one profile, which come in the order of their objects and addresses.
pub(super) struct Describer<'a> {
    pub(super) report: &'a mut Report,
    /// The profile's strings.
    strings: &'a Strings,
    search: &'a Search,
    /// Mangled names are long, so each is only hashed once for each place that it is stored in.
    functions: HashMap<Address, Id>,
    files: HashMap<&'a str, Id>,
    /// Where the debug info's paths that have been entered are stored.
    compiled: HashSet<*const u8>,
    /// The stack for each of the profile's source strings.
    told_stacks: HashMap<Id, Option<Id>>,
    /// The last stack, outermost first, with the id of each call.
    last: Vec<(Named<'a>, Id)>,
    frames: Vec<Named<'a>>,
    /// The last object of whose debug info something has been said. Once is enough.
    noted: Option<Id>,
}

impl<'a> Describer<'a> {
    pub(super) fn new(report: &'a mut Report, strings: &'a Strings, search: &'a Search) -> Self {
        Self {
            report,
            strings,
            search,
            functions: HashMap::default(),
            files: HashMap::default(),
            compiled: HashSet::default(),
            told_stacks: HashMap::default(),
            last: Vec::new(),
            frames: Vec::new(),
            noted: None,
        }
    }

    /// Fills in `base` with what the object in the file `source` says of `site`.
    pub(super) fn describe(&mut self, site: Site<'a>, base: Place, source: &str) -> Place {
        let function = site.function().map(|function| self.function(function.symbol()));
        let mut place =
            Place { address: Some(site.address().0), function, kernel: function, ..base };

        if let Ok(decoded) = site.instruction() {
            let (strings, mut text) = (&mut self.report.tables.strings, [0; TEXT_CAPACITY]);
            let length = decoded.write(&mut text);
            place.text = str::from_utf8(&text[..length]).ok().map(|text| strings.add(text));
            place.class = decoded.instruction.ok().map(|known| strings.add(known.class().name()));
        }

        self.frames.clear();
        match site.frames() {
            Ok(frames) => {
                if frames.is_incomplete() {
                    place.function_inferred = true;
                    self.note(base, || Note::NoSplitUnit(source.into()));
                }
                frames.for_each(|frame| self.push(frame));
            }
            Err(error) => self.note(base, || Note::Unreadable(format!("{source}: {error}"))),
        }
        place.stack = self.stack();
        place
    }

    /// Adds a spot's samples at `place`. The profile's text stands in if the place's instruction
    /// was not decoded, and its lines if they are wanted.
    pub(super) fn add(&mut self, mut place: Place, spot: Spot, needs_lines: bool) {
        if let Some(text) = spot.text.filter(|_| place.class.is_none()) {
            let text = spelling::clipped(&self.strings[text]);
            let strings = &mut self.report.tables.strings;
            place.text = Some(strings.add(text));
            place.class = spelling::class(text).map(|class| strings.add(class.name()));
        }
        if let Some(source) = spot.source.filter(|_| needs_lines) {
            place.stack = self.told_stack(source);
        }
        self.report.tables.add_site(place, spot.tally);
    }

    pub(super) fn add_outside(&mut self, spot: Spot) {
        let place = Place { problem: Some(Unresolved::OutsideCode), ..Place::default() };
        self.report.tables.add_site(place, spot.tally);
    }

    /// The kernel of a spot's dispatch.
    pub(super) fn dispatched(&mut self, spot: &Spot) -> Option<Id> {
        let strings = self.strings;
        spot.kernel.map(|name| self.function(&strings[name]))
    }

    pub(super) fn function(&mut self, symbol: &'a str) -> Id {
        let add = || self.report.tables.add_function(symbol);
        *self.functions.entry(Address::of(symbol)).or_insert_with(add)
    }

    fn note(&mut self, place: Place, note: impl FnOnce() -> Note) {
        if std::mem::replace(&mut self.noted, place.object) != place.object {
            self.report.note(note());
        }
    }

    fn push(&mut self, frame: Frame<'a>) {
        self.frames.push((frame.linkage_name(), frame.file(), frame.line()));
        if let Some(path) = frame.file().filter(|path| self.compiled.insert(path.as_ptr())) {
            let file = self.file(path);
            self.report.tables.compiled.insert(file, frame.source_md5());
        }
    }

    fn file(&mut self, path: &'a str) -> Id {
        let remapped = || Remap::apply(&self.search.remap, Path::new(path));
        let add = || self.report.tables.strings.add(&remapped().to_string_lossy());
        *self.files.entry(path).or_insert_with(add)
    }

    fn told_stack(&mut self, source: Id) -> Option<Id> {
        if let Some(&stack) = self.told_stacks.get(&source) {
            return stack;
        }
        let strings = self.strings;
        self.frames.clear();
        let depth = self.search.limits.debug_info.inline_depth as usize;
        self.frames.extend(strings[source].split(" -> ").take(depth).map(told_frame));
        let stack = self.stack();
        self.told_stacks.insert(source, stack);
        stack
    }

    /// Enters `self.frames`.
    fn stack(&mut self) -> Option<Id> {
        let same = self.last.iter().zip(self.frames.iter().rev());
        let shared = same.take_while(|((last, _), frame)| key(last) == key(frame)).count();
        self.last.truncate(shared);
        for index in (0..self.frames.len() - shared).rev() {
            let frame @ (name, file, line) = self.frames[index];
            let caller = self.last.last().map(|&(_, id)| id);
            let function = name.map(|name| self.function(name));
            let call = Call { function, file: file.map(|path| self.file(path)), line, caller };
            self.last.push((frame, self.report.tables.add_call(call)));
        }
        self.last.last().map(|&(_, id)| id)
    }
}

/// Reads AMD's `file:line`. Until 2025 it joined the rows of one address with spaces, and the
/// last of them is the one in force.
fn told_frame(text: &str) -> Named<'_> {
    let split = |text| {
        let (file, line) = str::rsplit_once(text, ':')?;
        Some((file, if line == "?" { 0 } else { line.parse().ok()? }))
    };
    let rows = text.rmatch_indices(" /").find(|&(at, _)| {
        let before = text[..at].trim_end_matches(|c: char| c.is_ascii_digit());
        before.len() < at && before.ends_with(':')
    });
    let text = rows.map_or(text, |(at, _)| &text[at + 1..]).trim();
    let (file, line) = split(text).unwrap_or((text, 0));
    (None, Some(file).filter(|file| !["", "??"].contains(file)), line)
}

//! Enters the text, functions and inline stack of a place into a report's tables.

use std::path::Path;

use foldhash::HashMap;
use wavesym::Site;
use wavesym::isa::TEXT_CAPACITY;
use wavesym::source::Remap;

use super::profile::RawSite;
use crate::intern::{Id, Strings};
use crate::objects::Search;
use crate::report::{Call, CodePlace, Note, Report, Unresolved};
use crate::spelling;

/// A longer symbol is cut, since it is hashed again for each instruction of its function.
const LONGEST_SYMBOL: usize = 64 << 10;

/// A frame of an inline stack, from debug info or from a profile's text.
#[derive(Clone, Copy, Default, PartialEq)]
struct RawFrame<'a> {
    symbol: Option<&'a str>,
    file: Option<&'a str>,
    line: u32,
    /// This is set if debug info names the file, and then holds the MD5 that it gives, if any.
    compiled: Option<Option<[u8; 16]>>,
}

/// Describes the places of one profile, which come in the order of their objects and addresses.
pub(super) struct Describer<'a> {
    pub(super) report: &'a mut Report,
    /// The profile's strings.
    pub(super) strings: &'a Strings,
    search: &'a Search,
    /// The report's id of each path, after remapping.
    files: HashMap<&'a str, Id>,
    /// The stack for each of the profile's source strings.
    parsed_stacks: HashMap<Id, Option<Id>>,
    /// The previous stack, outermost first, with the id of each call. Neighbours share most of it.
    last: Vec<(RawFrame<'a>, Id)>,
    /// The stack that is being entered, innermost first.
    frames: Vec<RawFrame<'a>>,
    /// The last object that got a note about its debug info. One note an object is enough.
    noted: Option<Id>,
}

impl<'a> Describer<'a> {
    pub(super) fn new(report: &'a mut Report, strings: &'a Strings, search: &'a Search) -> Self {
        let (files, parsed_stacks, last, frames) = Default::default();
        Self { report, strings, search, files, parsed_stacks, last, frames, noted: None }
    }

    /// Fills in `base` with what the object in the file `source` says of `site`.
    pub(super) fn describe(&mut self, site: Site<'a>, base: CodePlace, source: &str) -> CodePlace {
        let function = site.function().map(|function| self.function(function.symbol()));
        let mut place =
            CodePlace { address: Some(site.address().0), function, kernel: function, ..base };

        if let Ok(decoded) = site.instruction() {
            let strings = &mut self.report.tables.strings;
            let mut text = [0; TEXT_CAPACITY];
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
                self.frames.extend(frames.map(|frame| RawFrame {
                    symbol: frame.linkage_name().map(clipped),
                    file: frame.file(),
                    line: frame.line(),
                    compiled: Some(frame.source_md5()),
                }));
            }
            Err(error) => self.note(base, || Note::Unreadable(format!("{source}: {error}"))),
        }
        place.stack = self.stack();
        place
    }

    /// Adds the samples of `raw` at `place`. The profile's text is used if the instruction was not
    /// decoded, and its source lines if `needs_lines` is set.
    pub(super) fn add(&mut self, mut place: CodePlace, raw: &RawSite, needs_lines: bool) {
        if let Some(text) = raw.text
            && place.class.is_none()
        {
            let text = spelling::clipped(&self.strings[text]);
            let strings = &mut self.report.tables.strings;
            place.text = Some(strings.add(text));
            place.class = spelling::class(text).map(|class| strings.add(class.name()));
        }
        if let Some(source) = raw.source
            && needs_lines
        {
            place.stack = self.parsed_stack(source);
        }
        self.report.tables.add_site(place, raw.tally.clone());
    }

    pub(super) fn add_outside(&mut self, raw: &RawSite) {
        let place = CodePlace { problem: Some(Unresolved::OutsideCode), ..CodePlace::default() };
        self.report.tables.add_site(place, raw.tally.clone());
    }

    /// The kernel of the samples' dispatch.
    pub(super) fn dispatched(&mut self, raw: &RawSite) -> Option<Id> {
        let strings = self.strings;
        raw.kernel.map(|name| self.function(&strings[name]))
    }

    pub(super) fn function(&mut self, symbol: &str) -> Id {
        self.report.tables.add_function(clipped(symbol))
    }

    fn note(&mut self, place: CodePlace, note: impl FnOnce() -> Note) {
        if std::mem::replace(&mut self.noted, place.object) != place.object {
            self.report.note(note());
        }
    }

    fn file(&mut self, path: &'a str) -> Id {
        let remapped = || Remap::apply(&self.search.remap, Path::new(path));
        let add = || self.report.tables.strings.add(&remapped().to_string_lossy());
        *self.files.entry(path).or_insert_with(add)
    }

    fn parsed_stack(&mut self, source: Id) -> Option<Id> {
        if let Some(&stack) = self.parsed_stacks.get(&source) {
            return stack;
        }
        let strings = self.strings;
        self.frames.clear();
        let depth = self.search.limits.files.debug_info.inline_depth as usize;
        self.frames.extend(strings[source].split(" -> ").take(depth).map(parse_frame));
        let stack = self.stack();
        self.parsed_stacks.insert(source, stack);
        stack
    }

    /// Enters `self.frames` into the report, and gives the id of the innermost call.
    fn stack(&mut self) -> Option<Id> {
        let same = self.last.iter().zip(self.frames.iter().rev());
        let shared = same.take_while(|((last, _), frame)| last == *frame).count();
        self.last.truncate(shared);
        for index in (0..self.frames.len() - shared).rev() {
            let frame = self.frames[index];
            let file = frame.file.map(|path| self.file(path));
            self.report.tables.compiled.extend(file.zip(frame.compiled));
            let function = frame.symbol.map(|symbol| self.function(symbol));
            let caller = self.last.last().map(|&(_, id)| id);
            let call = Call { function, file, line: frame.line, caller };
            self.last.push((frame, self.report.tables.add_call(call)));
        }
        self.last.last().map(|&(_, id)| id)
    }
}

fn clipped(symbol: &str) -> &str {
    &symbol[..symbol.floor_char_boundary(LONGEST_SYMBOL)]
}

/// Reads AMD's `file:line`. Until 2025 it joined the rows of one address with spaces, and the
/// last of them is the one in force.
fn parse_frame(text: &str) -> RawFrame<'_> {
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
    let file = Some(file).filter(|file| !["", "??"].contains(file));
    RawFrame { file, line, ..RawFrame::default() }
}

//! Fills the columns, with one row for each distinct site.

use std::hash::Hash;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;

use super::{Columns, Texts};
use crate::isa::TEXT_CAPACITY;
use crate::{
    Decoded, DwarfError, ElfAddress, FileOffset, Frames, LookupError, ObjectId, Pc, ResolveError,
    Resolved, Site,
};

/// What is known of one site. It borrows for `'a`, which lasts until the columns are finished.
#[derive(Default)]
struct SiteFacts<'a> {
    /// The load's id, and the distance from its base.
    in_object: Option<(ObjectId, u64)>,
    address: Option<ElfAddress>,
    file_offset: Option<FileOffset>,
    decoded: Option<Decoded<'a>>,
    symbol: Option<&'a str>,
    /// The demangled name of the innermost function.
    function: Option<&'a str>,
    symbol_offset: Option<u64>,
    frames: Frames<'a>,
    error: Option<String>,
}

impl<'a> SiteFacts<'a> {
    fn of(site: Site<'a>) -> Self {
        Self {
            address: Some(site.address()),
            file_offset: Some(site.file_offset()),
            decoded: site.containing_instruction().ok(),
            symbol: site.function().map(|function| function.symbol()),
            symbol_offset: site.function_offset(),
            ..Self::with_frames(site.frames(), || Some(site.function()?.name()))
        }
    }

    fn of_resolved(resolved: Resolved<'a>) -> Self {
        let on_host = || Self {
            address: Some(resolved.elf_address()),
            file_offset: resolved.file_offset(),
            symbol: resolved.function().map(|function| function.symbol()),
            symbol_offset: resolved.function_offset(),
            ..Self::with_frames(resolved.frames(), || Some(resolved.function()?.name()))
        };
        let in_object = Some((resolved.load().id(), resolved.object_offset()));
        Self { in_object, ..resolved.gpu().map_or_else(on_host, Self::of) }
    }

    /// `name` demangles the symbol, which is only needed where there is no frame.
    fn with_frames(
        frames: Result<Frames<'a>, DwarfError>,
        name: impl FnOnce() -> Option<&'a str>,
    ) -> Self {
        let facts = frames.map_or_else(Self::failed, |frames| Self { frames, ..Self::default() });
        let function = facts.frames.clone().next().map_or_else(name, |frame| frame.function());
        Self { function, ..facts }
    }

    fn failed(cause: impl ToString) -> Self {
        Self { error: Some(cause.to_string()), ..Self::default() }
    }
}

#[derive(Default)]
pub(super) struct Builder<'a> {
    columns: Columns,
    text: Dictionary,
    error: Dictionary,
    symbol: Dictionary,
    function: Dictionary,
    file: Dictionary,
    source: Dictionary,
    /// The code in `source` of each inline stack, so that each is printed only once.
    stacks: HashMap<Vec<(Option<&'a str>, u32)>, isize>,
}

impl<'a> Builder<'a> {
    /// Calls `add` for the first query of each key.
    pub(super) fn build<Q>(
        queries: impl Iterator<Item = (impl Hash + Eq, Q)>,
        add: impl Fn(&mut Self, Q),
    ) -> Columns {
        let mut builder = Self::default();
        let mut seen = HashMap::default();
        let rows = queries.map(|(key, query)| {
            let next = seen.len();
            *seen.entry(key).or_insert_with(|| {
                add(&mut builder, query);
                next
            })
        });
        Columns {
            rows: rows.collect(),
            text: builder.text.into(),
            error: builder.error.into(),
            symbol: builder.symbol.into(),
            function: builder.function.into(),
            file: builder.file.into(),
            source: builder.source.into(),
            ..builder.columns
        }
    }

    pub(super) fn site(&mut self, address: ElfAddress, answer: Result<Site<'a>, LookupError>) {
        self.push(Some(address.0), answer.map_or_else(SiteFacts::failed, SiteFacts::of));
    }

    pub(super) fn resolved(&mut self, pc: Pc, answer: Result<Resolved<'a>, ResolveError>) {
        let pc = match (&answer, pc.normalized()) {
            (Ok(resolved), _) => Some(resolved.address().0),
            (Err(_), Pc::Loaded(address)) => Some(address.0),
            (Err(_), Pc::InObject { .. }) => None,
        };
        self.push(pc, answer.map_or_else(SiteFacts::failed, SiteFacts::of_resolved));
    }

    fn push(&mut self, pc: Option<u64>, facts: SiteFacts<'a>) {
        let columns = &mut self.columns;
        let frame = facts.frames.clone().next();
        let start =
            facts.decoded.map(|decoded| decoded.address).filter(|&at| Some(at) != facts.address);
        columns.pc.push(pc);
        columns.object.push(facts.in_object.map(|(id, _)| id.0));
        columns.object_offset.push(facts.in_object.map(|(_, offset)| offset));
        columns.address.push(facts.address.map(|address| address.0));
        columns.file_offset.push(facts.file_offset.map(|offset| offset.0));
        columns.size.push(facts.decoded.map(|decoded| decoded.bytes.len() as u64));
        columns.instruction_address.push(start.map(|address| address.0));
        columns.symbol_offset.push(facts.symbol_offset);
        columns.line.push(frame.map(|frame| frame.line().into()));
        columns.column.push(frame.map(|frame| frame.column().into()));
        columns.frames_incomplete.push(facts.frames.is_incomplete());

        let mut room = [0; TEXT_CAPACITY];
        let length = facts.decoded.map(|decoded| decoded.write(&mut room));
        self.text.push(length.and_then(|length| str::from_utf8(&room[..length]).ok()));
        self.error.push(facts.error.as_deref());
        self.symbol.push(facts.symbol);
        self.function.push(facts.function);
        self.file.push(frame.and_then(|frame| frame.file()));
        let stack = facts.frames.clone().map(|frame| (frame.file(), frame.line())).collect();
        let code = || self.source.code(frame.map(|_| source(&facts.frames)).as_deref());
        let code = *self.stacks.entry(stack).or_insert_with(code);
        self.source.codes.push(code);
    }
}

/// An inline stack as text. It is cut short because it is kept, and a deep stack can repeat a long
/// path thousands of times.
fn source(frames: &Frames<'_>) -> String {
    const LONGEST: usize = 64 << 10;
    let mut text = frames.to_string();
    if text.len() > LONGEST {
        text.replace_range(text.floor_char_boundary(LONGEST).., "…");
    }
    text
}

/// A column of [`Texts`] that is being built.
#[derive(Default)]
struct Dictionary {
    codes: Vec<isize>,
    strings: IndexSet<Box<str>, RandomState>,
}

impl Dictionary {
    /// The index of `text` among the strings, to which it is added if it is new. `None` is -1.
    fn code(&mut self, text: Option<&str>) -> isize {
        let Some(text) = text else { return -1 };
        let known = self.strings.get_index_of(text);
        known.unwrap_or_else(|| self.strings.insert_full(text.into()).0).cast_signed()
    }

    fn push(&mut self, text: Option<&str>) {
        let code = self.code(text);
        self.codes.push(code);
    }
}

impl From<Dictionary> for Texts {
    fn from(Dictionary { codes, strings }: Dictionary) -> Self {
        Self { codes, strings: strings.into_iter().collect() }
    }
}

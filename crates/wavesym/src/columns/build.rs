//! Fills the columns, a distinct site at a time.

use std::borrow::Cow;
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
struct Row<'a> {
    pc: Option<u64>,
    /// The load's id, and the distance from its base.
    in_object: Option<(ObjectId, u64)>,
    address: Option<ElfAddress>,
    file_offset: Option<FileOffset>,
    decoded: Option<Decoded<'a>>,
    symbol: Option<&'a str>,
    /// The innermost one, demangled.
    function: Option<&'a str>,
    symbol_offset: Option<u64>,
    frames: Frames<'a>,
    error: Option<String>,
}

impl<'a> Row<'a> {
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
        let row = frames.map_or_else(Self::failed, |frames| Self { frames, ..Self::default() });
        Self { function: row.frames.clone().next().map_or_else(name, |it| it.function()), ..row }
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
    symbol: Memo<Identity<'a>>,
    function: Memo<Identity<'a>>,
    file: Memo<Identity<'a>>,
    source: Memo<Vec<(Identity<'a>, u32)>>,
    /// The key of the latest stack, kept for its memory.
    stack: Vec<(Identity<'a>, u32)>,
}

impl<'a> Builder<'a> {
    /// Calls `add` for the first query of each key.
    pub(super) fn build<Q>(
        queries: impl Iterator<Item = (impl Hash + Eq, Q)>,
        add: impl Fn(&mut Self, Q),
    ) -> Columns {
        let (mut builder, mut seen) = (Self::default(), HashMap::default());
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
            symbol: builder.symbol.texts.into(),
            function: builder.function.texts.into(),
            file: builder.file.texts.into(),
            source: builder.source.texts.into(),
            ..builder.columns
        }
    }

    pub(super) fn site(&mut self, address: ElfAddress, answer: Result<Site<'a>, LookupError>) {
        self.push(Row { pc: Some(address.0), ..answer.map_or_else(Row::failed, Row::of) });
    }

    pub(super) fn resolved(&mut self, pc: Pc, answer: Result<Resolved<'a>, ResolveError>) {
        let pc = match (&answer, pc.normalized()) {
            (Ok(resolved), _) => Some(resolved.address().0),
            (Err(_), Pc::Loaded(address)) => Some(address.0),
            (Err(_), Pc::InObject { .. }) => None,
        };
        self.push(Row { pc, ..answer.map_or_else(Row::failed, Row::of_resolved) });
    }

    fn push(&mut self, row: Row<'a>) {
        let (columns, frame) = (&mut self.columns, row.frames.clone().next());
        let start =
            row.decoded.map(|decoded| decoded.address).filter(|&at| Some(at) != row.address);
        columns.pc.push(row.pc);
        columns.object.push(row.in_object.map(|(id, _)| id.0));
        columns.object_offset.push(row.in_object.map(|(_, offset)| offset));
        columns.address.push(row.address.map(|address| address.0));
        columns.file_offset.push(row.file_offset.map(|offset| offset.0));
        columns.size.push(row.decoded.map(|decoded| decoded.bytes.len() as u64));
        columns.instruction_address.push(start.map(|address| address.0));
        columns.symbol_offset.push(row.symbol_offset);
        columns.line.push(frame.map(|frame| frame.line().into()));
        columns.column.push(frame.map(|frame| frame.column().into()));
        columns.frames_incomplete.push(row.frames.is_incomplete());

        let mut room = [0; TEXT_CAPACITY];
        let length = row.decoded.map(|decoded| decoded.write(&mut room));
        self.text.push(length.and_then(|length| str::from_utf8(&room[..length]).ok()));
        self.error.push(row.error.as_deref());

        self.symbol.push_name(row.symbol);
        self.function.push_name(row.function);
        self.file.push_name(frame.and_then(|frame| frame.file()));
        self.stack.clear();
        self.stack.extend(row.frames.clone().map(|frame| (Identity(frame.file()), frame.line())));
        self.source.push(&self.stack, || frame.map(|_| source(&row.frames).into()));
    }
}

/// A stack as text. Each distinct one is kept, and can repeat one path thousands of times.
fn source(frames: &Frames<'_>) -> String {
    const LONGEST: usize = 64 << 10;
    let mut text = frames.to_string();
    if text.len() > LONGEST {
        text.replace_range(text.floor_char_boundary(LONGEST).., "…");
    }
    text
}

/// A column of [`Texts`] in the making.
#[derive(Default)]
struct Dictionary {
    codes: Vec<isize>,
    strings: IndexSet<Box<str>, RandomState>,
}

impl Dictionary {
    fn push(&mut self, text: Option<&str>) -> isize {
        let code = text.map_or(-1, |text| {
            let known = self.strings.get_index_of(text);
            known.unwrap_or_else(|| self.strings.insert_full(text.into()).0).cast_signed()
        });
        self.codes.push(code);
        code
    }
}

impl From<Dictionary> for Texts {
    fn from(Dictionary { codes, strings }: Dictionary) -> Self {
        Self { codes, strings: strings.into_iter().collect() }
    }
}

/// A dictionary of long texts, each of which is made and read only once for its key.
#[derive(Default)]
struct Memo<K> {
    texts: Dictionary,
    codes: HashMap<K, isize>,
}

impl<K: Hash + Eq + Clone> Memo<K> {
    fn push<'t>(&mut self, key: &K, text: impl FnOnce() -> Option<Cow<'t, str>>) {
        match self.codes.get(key) {
            Some(&code) => self.texts.codes.push(code),
            None => _ = self.codes.insert(key.clone(), self.texts.push(text().as_deref())),
        }
    }
}

impl<'a> Memo<Identity<'a>> {
    fn push_name(&mut self, name: Option<&'a str>) {
        self.push(&Identity(name), || name.map(Cow::Borrowed));
    }
}

/// A string that is compared by where it lies: a kernel's name can have kilobytes.
#[derive(Clone, Copy, Default, Eq)]
struct Identity<'a>(Option<&'a str>);

impl PartialEq for Identity<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.0.map(std::ptr::from_ref) == other.0.map(std::ptr::from_ref)
    }
}

impl Hash for Identity<'_> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.0.map_or(0, |text| text.as_ptr().addr()).hash(state);
    }
}

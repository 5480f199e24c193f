//! The rows of a `.sqtt_funcmap` section, which name the ids of a thread trace's markers.
//!
//! Parsing is best-effort: a bad row is a value, and the rows after it still count.
//!
//! ```
//! use wavesym_grammar::funcmap::{FuncmapRow, Kind, RowError, lines};
//!
//! let mut lines = lines(b"F:1:blur@k.hip:4\n\nU:two:load\n\0");
//! let Ok(FuncmapRow::Entry(blur)) = lines.next().unwrap().row else { unreachable!() };
//! assert_eq!((blur.kind, blur.id, blur.name), (Kind::Function, Some(1), &b"blur"[..]));
//!
//! let bad = lines.next().unwrap();
//! assert_eq!((bad.number, bad.row), (3, Err(RowError::Id)));
//! ```

use core::fmt::{self, Write};

use nom::Parser;
use nom::bytes::complete::tag;
use nom::character::complete::u32 as decimal;
use nom::sequence::terminated;

use crate::marker::ClockPacking;
use crate::syntax::{attributes, whole};

const PAYLOAD_COUNT: &str = "extra_payload_count";
const CLOCK_BITS: &str = "shader_clock_bits";
const CLOCK_SHIFT: &str = "shader_clock_shift";

/// What an entry names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    /// `F`: an instrumented device function, by its mangled name.
    Function,
    /// `K`: a kernel, by its mangled name. It has no id.
    Kernel,
    /// `U`: a scope that the programmer named.
    Scope,
    /// `P`: a point event.
    Point,
}

impl Kind {
    /// The kind in one lower-case word.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Function => "function",
            Self::Kernel => "kernel",
            Self::Scope => "scope",
            Self::Point => "point",
        }
    }

    /// The kind whose rows start with this letter.
    #[inline]
    pub fn from_letter(letter: char) -> Option<Self> {
        let kinds = [Self::Function, Self::Kernel, Self::Scope, Self::Point];
        kinds.into_iter().find(|kind| kind.letter() == letter)
    }

    /// The letter that starts its rows.
    pub const fn letter(self) -> char {
        match self {
            Self::Function => 'F',
            Self::Kernel => 'K',
            Self::Scope => 'U',
            Self::Point => 'P',
        }
    }
}

/// A row that names something. Its text is bytes, as symbols and paths are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EntryRow<'a> {
    /// What it names.
    pub kind: Kind,
    /// The id in its markers; `None` for a kernel.
    pub id: Option<u32>,
    /// The name, which is not empty and has no `@`.
    pub name: &'a [u8],
    /// `file:line`, or an inline chain `a.h:2 -> k.hip:9` with the innermost first.
    pub location: Option<&'a [u8]>,
}

/// One row of the section.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FuncmapRow<'a> {
    /// `F`, `K`, `U` or `P`.
    Entry(EntryRow<'a>),
    /// `W`: how many lanes the waves have.
    WaveSize(u32),
    /// `R`: after a marker with this id, the wave's next `count` records are data.
    Payload {
        /// The marker's id.
        id: u32,
        /// How many records follow it.
        count: u32,
    },
    /// `M`: the clock bits in each word.
    Clock(ClockPacking),
}

/// Why a row was skipped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[non_exhaustive]
pub enum RowError {
    /// The row's second character is not `:`.
    #[error("its second character is not `:`")]
    NoColon,
    /// The row starts with this byte, which is no known kind.
    #[error("`{}` is no known kind of row", .0.escape_ascii())]
    Prefix(u8),
    /// The id is not digits up to 2^32-1, followed by `:`.
    #[error("its id is not a decimal number below 2^32, followed by `:`")]
    Id,
    /// The name is empty.
    #[error("its name is empty")]
    EmptyName,
    /// This value is absent, or is not digits up to 2^32-1.
    #[error("{0} is missing, or is not a decimal number below 2^32")]
    Number(&'static str),
    /// The clock bits do not fit a word, or the clock.
    #[error("its clock field is wider than 29 bits, or ends above bit 31")]
    Clock,
}

impl<'a> FuncmapRow<'a> {
    /// Parses one row, without its terminator or trailing white space.
    #[inline]
    pub fn parse(row: &'a [u8]) -> Result<Self, RowError> {
        let &[prefix, b':', ref body @ ..] = row else { return Err(RowError::NoColon) };
        match prefix {
            b'W' => number("the wave size", body).map(Self::WaveSize),
            b'R' => leading_id(body).and_then(|(list, id)| {
                Ok(Self::Payload { id, count: attribute(list, PAYLOAD_COUNT)? })
            }),
            b'M' => clock(body).map(Self::Clock),
            _ => match Kind::from_letter(prefix.into()).ok_or(RowError::Prefix(prefix))? {
                Kind::Kernel => entry(Kind::Kernel, None, body),
                kind => leading_id(body).and_then(|(text, id)| entry(kind, Some(id), text)),
            },
        }
    }
}

#[inline]
fn leading_id(body: &[u8]) -> Result<(&[u8], u32), RowError> {
    terminated(decimal, tag(":")).parse_complete(body).map_err(|_: nom::Err<()>| RowError::Id)
}

#[inline]
fn entry(kind: Kind, id: Option<u32>, text: &[u8]) -> Result<FuncmapRow<'_>, RowError> {
    let (name, location) = split_at(text, memchr::memchr(b'@', text));
    if name.is_empty() {
        return Err(RowError::EmptyName);
    }
    let location = location.get(1..).filter(|location| !location.is_empty());
    Ok(FuncmapRow::Entry(EntryRow { kind, id, name, location }))
}

fn clock(list: &[u8]) -> Result<ClockPacking, RowError> {
    let bits = attribute(list, CLOCK_BITS)?;
    let shift = if bits == 0 { 0 } else { attribute(list, CLOCK_SHIFT)? };
    ClockPacking::new(bits, shift).ok_or(RowError::Clock)
}

fn attribute(list: &[u8], key: &'static str) -> Result<u32, RowError> {
    let found = attributes(list, b';').filter(|(name, _)| *name == key.as_bytes()).last();
    number(key, found.map(|(_, text)| text).unwrap_or_default())
}

fn number(what: &'static str, text: &[u8]) -> Result<u32, RowError> {
    whole(decimal, text).ok_or(RowError::Number(what))
}

/// Splits before a byte that a search found, or else at the end.
#[inline]
fn split_at(text: &[u8], found: Option<usize>) -> (&[u8], &[u8]) {
    found.and_then(|at| text.split_at_checked(at)).unwrap_or((text, &[]))
}

/// Prints the row as the compiler does. Bytes that are not UTF-8 become U+FFFD.
impl fmt::Display for FuncmapRow<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Entry(EntryRow { kind, id, name, location }) => {
                write!(f, "{}:", kind.letter())?;
                id.map_or(Ok(()), |id| write!(f, "{id}:"))?;
                write_lossy(f, name)?;
                location.map_or(Ok(()), |place| f.write_char('@').and(write_lossy(f, place)))
            }
            Self::WaveSize(lanes) => write!(f, "W:{lanes}"),
            Self::Payload { id, count } => write!(f, "R:{id}:{PAYLOAD_COUNT}={count}"),
            Self::Clock(clock) => {
                write!(f, "M:{CLOCK_BITS}={};{CLOCK_SHIFT}={}", clock.bits(), clock.shift())
            }
        }
    }
}

fn write_lossy(f: &mut fmt::Formatter<'_>, text: &[u8]) -> fmt::Result {
    text.utf8_chunks().try_for_each(|chunk| {
        f.write_str(chunk.valid())?;
        if chunk.invalid().is_empty() { Ok(()) } else { f.write_char(char::REPLACEMENT_CHARACTER) }
    })
}

/// A row that is not empty, and where it stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Line<'a> {
    /// The row's number from 1, with empty rows counted.
    pub number: usize,
    /// Which of the linked modules wrote it, from 0. Each one numbers its ids from 1.
    pub module: usize,
    /// The row, or why it is bad.
    pub row: Result<FuncmapRow<'a>, RowError>,
}

/// The rows of a section, in order.
pub fn lines(section: &[u8]) -> impl Iterator<Item = Line<'_>> + Clone {
    let mut unread = section;
    let mut number = 0;
    let mut next_module = 0;
    let mut module_has_rows = false;
    core::iter::from_fn(move || {
        while !unread.is_empty() {
            let (mut row, rest) = split_at(unread, memchr::memchr2(b'\n', 0, unread));
            while let [start @ .., b'\r' | b' ' | b'\t'] = row {
                row = start;
            }
            unread = rest.get(1..).unwrap_or_default();
            number += 1;
            module_has_rows |= !row.is_empty();
            let module = next_module;
            // A NUL ends a module's rows; more of them are only padding.
            if rest.first() == Some(&0) && core::mem::take(&mut module_has_rows) {
                next_module += 1;
            }
            if !row.is_empty() {
                return Some(Line { number, module, row: FuncmapRow::parse(row) });
            }
        }
        None
    })
}

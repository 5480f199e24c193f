//! Tables as rocprofv3 writes them, and as spreadsheets save them again.
//!
//! rocprofv3 puts quotes around its strings but does not escape those inside, as in
//! `swizzle(BITMASK_PERM,"01pi0")`. simd-csv leaves a cell's text as it is written, and so reads
//! both kinds of file.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::VecDeque;
use std::io::{self, Read};
use std::ops::Range;
use std::rc::Rc;

use simd_csv::{ZeroCopyByteRecord, ZeroCopyReader, ZeroCopyReaderBuilder};

use super::{Lines, Result, Text, decimal};
use crate::ReadError;

const SEPARATORS: [u8; 4] = *b",;\t|";
/// How many lines of titles and notes may stand above the header.
const PREAMBLE_LINES: usize = 100;
/// What a spreadsheet puts in a cell whose formula failed.
const SPREADSHEET_ERRORS: [&[u8]; 7] =
    [b"#VALUE!", b"#REF!", b"#NAME?", b"#N/A", b"#DIV/0!", b"#NUM!", b"#NULL!"];

/// One row, split into cells.
#[derive(Clone, Default)]
struct CsvRow {
    bytes: Vec<u8>,
    cells: Vec<Range<usize>>,
}

impl CsvRow {
    fn fill(&mut self, record: &ZeroCopyByteRecord<'_>) {
        record.as_slice().clone_into(&mut self.bytes);
        self.cells.clear();
        let mut start = 0;
        for cell in record.iter() {
            self.cells.push(start..start + cell.len());
            start += cell.len() + 1;
        }
    }

    #[inline]
    fn cell(&self, column: usize) -> &[u8] {
        let Some(cell) = self.cells.get(column) else { return &[] };
        match self.bytes[cell.clone()].trim_ascii() {
            [b'"', text @ .., b'"'] => text.trim_ascii(),
            text => text,
        }
    }

    fn is_blank(&self) -> bool {
        (0..self.cells.len()).all(|column| self.cell(column).is_empty())
    }

    /// Whether it is a comment: it starts with `#`, and is no full row of a table of this `width`.
    fn is_comment(&self, width: usize) -> bool {
        let is_row = || {
            let is_filled = (1..self.cells.len()).any(|column| !self.cell(column).is_empty());
            self.cells.len() == width && is_filled || SPREADSHEET_ERRORS.contains(&self.cell(0))
        };
        self.bytes.starts_with(b"#") && !is_row()
    }

    /// The column with this heading, whatever its letter case, spaces and underscores.
    fn column(&self, name: &str) -> Option<usize> {
        fn letters(name: &[u8]) -> impl Iterator<Item = u8> {
            name.iter().filter(|byte| byte.is_ascii_alphanumeric()).map(u8::to_ascii_lowercase)
        }
        (0..self.cells.len()).find(|&column| letters(self.cell(column)).eq(letters(name.as_ref())))
    }

    /// Splits `line`, if some separator makes it a header with all the `columns`.
    fn header(line: &[u8], columns: &[&str]) -> Option<(Self, u8)> {
        SEPARATORS.into_iter().find_map(|separator| {
            let mut row = Self::default();
            row.fill(&splitter(line, separator, line.len()).read_byte_record().ok()??);
            columns.iter().all(|name| row.column(name).is_some()).then_some((row, separator))
        })
    }
}

fn splitter<R: Read>(source: R, separator: u8, capacity: usize) -> ZeroCopyReader<R> {
    let mut builder = ZeroCopyReaderBuilder::with_capacity(capacity);
    builder.delimiter(separator).has_headers(false).flexible(true).from_reader(source)
}

/// The lines below the header, and how many of their bytes the row being split has taken.
struct Body<'a> {
    lines: Lines<'a>,
    row_bytes: usize,
}

/// Hands simd-csv one line at a time. It knows nothing of line numbers, limits or cut-off files.
struct Feed<'a> {
    body: Rc<RefCell<Body<'a>>>,
    /// The end of a line that was too long for simd-csv's buffer.
    rest: VecDeque<u8>,
}

impl Read for Feed<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if !self.rest.is_empty() {
            return self.rest.read(buffer);
        }
        let Body { lines, row_bytes } = &mut *self.body.borrow_mut();
        lines.text.check_length(*row_bytes).map_err(io::Error::other)?;
        let mut line = match lines.next_line().map_err(io::Error::other)? {
            None if *row_bytes > 0 => return Err(io::Error::other(ReadError::CutOff)),
            None => return Ok(0),
            Some(line) => line,
        };
        // A single quote in a comment must not swallow the rows after it.
        let is_unpaired = || memchr::memchr_iter(b'"', line).count() % 2 == 1;
        if *row_bytes == 0 && (line.is_empty() || line[0] == b'#' && is_unpaired()) {
            line = b"";
        } else {
            *row_bytes += line.len() + 1;
        }
        let Some((end, room)) = buffer.get_mut(..=line.len()).and_then(<[u8]>::split_last_mut)
        else {
            self.rest.extend(line.iter().chain(b"\n"));
            return self.rest.read(buffer);
        };
        room.copy_from_slice(line);
        *end = b'\n';
        Ok(line.len() + 1)
    }
}

/// A whole number as a spreadsheet formats it: `12.00`, `6,912`, `6.912` or `6.912E+03`.
#[cold]
fn formatted_number(text: &str) -> Option<u64> {
    const POINTS: [char; 2] = ['.', ','];
    if let Some((mantissa, exponent)) = text.split_once(['E', 'e']) {
        let (whole, fraction) = mantissa.split_once(POINTS).unwrap_or((mantissa, ""));
        let (digits, rest) = fraction.split_at_checked(exponent.parse().ok()?)?;
        let is_whole = rest.bytes().all(|digit| digit == b'0');
        return if is_whole { decimal([whole, digits].concat().as_bytes()) } else { None };
    }
    let grouped = match text.rsplit_once(POINTS) {
        Some((whole, "0" | "00")) => whole,
        // `1.000` may be a thousand, or one with three decimals.
        Some((whole, "000")) if decimal(whole.as_bytes()).is_some() => return None,
        _ => text,
    };
    let groups: Vec<_> = grouped.split(['.', ',', ' ', '\'', '\u{202f}']).collect();
    let in_threes = groups[1..].iter().all(|group| group.len() == 3);
    let starts_well = groups.len() == 1
        || matches!(groups[0].as_bytes(), [b'1'..=b'9', rest @ ..] if rest.len() < 3);
    if in_threes && starts_well { decimal(groups.concat().as_bytes()) } else { None }
}

/// Whether a file that starts with `head` is a table with all these columns.
pub fn has_columns(head: &[u8], columns: &[&str]) -> bool {
    let lines = head.split(|byte| b"\r\n".contains(byte)).filter(|line| !line.is_empty());
    lines.take(PREAMBLE_LINES).any(|line| CsvRow::header(line, columns).is_some())
}

/// Reads a table a row at a time.
pub struct Reader<'a> {
    body: Rc<RefCell<Body<'a>>>,
    splitter: ZeroCopyReader<Feed<'a>>,
    separator: u8,
    header: CsvRow,
    row: CsvRow,
}

impl<'a> Reader<'a> {
    /// Reads up to the header, which is the first line that names all the `columns`.
    pub fn new(text: Text<'a>, columns: &[&str]) -> Result<Self> {
        let mut lines = Lines::new(text);
        while let Some(line) = lines.next_line()? {
            if let Some((mut header, separator)) = CsvRow::header(line, columns) {
                while header.cell(header.cells.len() - 1).is_empty() {
                    header.cells.pop();
                }
                let body = Rc::new(RefCell::new(Body { lines, row_bytes: 0 }));
                let feed = Feed { body: body.clone(), rest: VecDeque::new() };
                let splitter = splitter(feed, separator, 8 << 10);
                return Ok(Self { body, splitter, separator, header, row: CsvRow::default() });
            }
        }
        Err(ReadError::Content(format!("no header names the columns {}", columns.join(", "))))
    }

    /// The position of a column that may be missing.
    pub fn column(&self, name: &str) -> Option<usize> {
        self.header.column(name)
    }

    /// The position of a column that must be there.
    pub fn required(&self, name: &str) -> Result<usize> {
        self.column(name).ok_or_else(|| self.error(format!("the header has no column {name}")))
    }

    /// Moves to the next row, past blank lines, comments and repeats of the header.
    pub fn next_row(&mut self) -> Result<bool> {
        while self.split_row()? {
            let columns = 0..self.header.cells.len();
            if self.row.is_blank()
                || self.row.is_comment(columns.end)
                || columns.clone().all(|column| self.row.cell(column) == self.header.cell(column))
            {
                continue;
            }
            let found = self.row.cells.len();
            let wanted = columns.end;
            // The profiler quotes its header and its empty cells, so its rows never end in a separator.
            let lacks_last = self.header.bytes.starts_with(b"\"")
                && self.header.bytes.ends_with(b"\"")
                && self.row.bytes.ends_with(&[self.separator]);
            if (found < wanted || lacks_last) && !self.body.borrow().lines.terminated() {
                return Err(ReadError::CutOff);
            }
            if found < wanted || (wanted..found).any(|column| !self.row.cell(column).is_empty()) {
                let problem = format!("the header has {wanted} cells, but this row has {found}");
                return Err(self.error(problem + "; mend or remove the row"));
            }
            return Ok(true);
        }
        Ok(false)
    }

    /// Splits one line, or several if a quoted cell holds line breaks.
    fn split_row(&mut self) -> Result<bool> {
        self.body.borrow_mut().row_bytes = 0;
        let record = self.splitter.read_byte_record().map_err(|error| match error.into_kind() {
            simd_csv::ErrorKind::Io(error) => ReadError::from(error),
            other => ReadError::Content(format!("{other:?}")),
        })?;
        Ok(record.map(|record| self.row.fill(&record)).is_some())
    }

    /// A cell as it is written, without the quotes and spaces around it.
    pub fn bytes(&self, column: usize) -> &[u8] {
        self.row.cell(column)
    }

    /// A cell's text.
    pub fn text(&self, column: usize) -> Cow<'_, str> {
        let bytes = self.bytes(column);
        let text = str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::from);
        let is_plain = memchr::memchr2(b'"', 0xa0, bytes).is_none();
        if is_plain {
            text
        } else {
            text.replace("\"\"", "\"").replace('\u{a0}', " ").trim().to_owned().into()
        }
    }

    /// A cell's whole number. There is none if it has lost digits, or can be read in two ways.
    #[inline]
    pub fn try_number(&self, column: usize) -> Option<u64> {
        decimal(self.bytes(column)).or_else(|| formatted_number(&self.text(column)))
    }

    /// Like [`try_number`](Self::try_number), for a cell that must have one.
    #[inline]
    pub fn number(&self, column: usize) -> Result<u64> {
        let number = self.try_number(column);
        number.ok_or_else(|| self.bad_cell(column, "a whole number with all its digits"))
    }

    /// An error that says what a cell of this row should have held.
    #[cold]
    pub fn bad_cell(&self, column: usize, expected: &str) -> ReadError {
        let name = String::from_utf8_lossy(self.header.cell(column));
        let found = self.text(column);
        self.error(format!(
            "{name} is \"{found:.60}\", not {expected}; use the file as the profiler wrote it"
        ))
    }

    fn error(&self, problem: String) -> ReadError {
        self.body.borrow().lines.error(problem)
    }
}

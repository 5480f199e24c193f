//! Tables as rocprofv3 writes them, and as spreadsheets save them again.
//!
//! rocprofv3 puts quotes around its strings but does not escape those inside, as in
//! `swizzle(BITMASK_PERM,"01pi0")`. The `csv` crate silently drops or splits at those, and takes
//! about twice as long to split a profile. Here a quote closes a cell only where a separator or the
//! row's end follows, which reads both kinds of file.

use std::borrow::Cow;
use std::ops::Range;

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
struct Row {
    bytes: Vec<u8>,
    cells: Vec<Range<usize>>,
    /// Where the text of a quoted cell starts that has not been closed yet.
    open: Option<usize>,
}

impl Row {
    fn clear(&mut self) {
        self.bytes.clear();
        self.cells.clear();
        self.open = None;
    }

    /// Adds a line: the row's first, or the next one of a cell that is still open.
    fn push_line(&mut self, line: &[u8], separator: u8) {
        if self.open.is_some() {
            self.bytes.push(b'\n');
        }
        let mut at = self.bytes.len();
        self.bytes.extend_from_slice(line);
        let bytes = &self.bytes[..];
        let after_spaces = |at: usize| at + bytes[at..].iter().take_while(|&&b| b == b' ').count();

        while at <= bytes.len() {
            if let Some(start) = self.open {
                let Some(quote) = memchr::memchr(b'"', &bytes[at..]).map(|n| at + n) else { break };
                let next = after_spaces(quote + 1);
                at = quote + 1;
                if bytes.get(at) == Some(&b'"') {
                    at += 1;
                } else if bytes.get(next).is_none_or(|&byte| byte == separator) {
                    self.cells.push(start..quote);
                    (self.open, at) = (None, next + 1);
                }
            } else if bytes.get(after_spaces(at)) == Some(&b'"') {
                at = after_spaces(at) + 1;
                self.open = Some(at);
            } else {
                let end = at + bytes[at..].iter().take_while(|&&byte| byte != separator).count();
                self.cells.push(at..end);
                at = end + 1;
            }
        }
    }

    fn cell(&self, column: usize) -> &[u8] {
        self.cells.get(column).map_or(&[], |cell| self.bytes[cell.clone()].trim_ascii())
    }

    fn is_blank(&self) -> bool {
        (0..self.cells.len()).all(|column| self.cell(column).is_empty())
    }

    /// Whether it starts with `#`, and is not a row of a table of this `width` all the same.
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
            row.push_line(line, separator);
            columns.iter().all(|name| row.column(name).is_some()).then_some((row, separator))
        })
    }
}

/// A whole number as a spreadsheet formats it: `12.00`, `6,912`, `6.912` or `6.912E+03`.
#[cold]
fn formatted_number(text: &str) -> Option<u64> {
    const POINTS: [char; 2] = ['.', ','];
    if let Some((mantissa, exponent)) = text.split_once(['E', 'e']) {
        let (whole, fraction) = mantissa.split_once(POINTS).unwrap_or((mantissa, ""));
        let (digits, rest) = fraction.split_at_checked(exponent.parse().ok()?)?;
        return decimal([whole, digits].concat().as_bytes())
            .filter(|_| rest.bytes().all(|b| b == b'0'));
    }
    let grouped = match text.rsplit_once(POINTS) {
        Some((whole, "0" | "00")) => whole,
        // A thousand, or one with three decimals?
        Some((whole, "000")) if decimal(whole.as_bytes()).is_some() => return None,
        _ => text,
    };
    let groups: Vec<_> = grouped.split(['.', ',', ' ', '\'', '\u{202f}']).collect();
    let in_threes = groups[1..].iter().all(|group| group.len() == 3);
    let starts_well = groups.len() == 1
        || matches!(groups[0].as_bytes(), [b'1'..=b'9', rest @ ..] if rest.len() < 3);
    decimal(groups.concat().as_bytes()).filter(|_| in_threes && starts_well)
}

/// Whether a file that starts with `head` is a table with all these columns.
pub fn has_columns(head: &[u8], columns: &[&str]) -> bool {
    let lines = head.split(|byte| b"\r\n".contains(byte)).filter(|line| !line.is_empty());
    lines.take(PREAMBLE_LINES).any(|line| Row::header(line, columns).is_some())
}

/// Reads a table a row at a time.
pub struct Reader<'a> {
    lines: Lines<'a>,
    separator: u8,
    header: Row,
    row: Row,
}

impl<'a> Reader<'a> {
    /// Reads up to the header, which is the first line that names all the `columns`.
    pub fn new(text: Text<'a>, columns: &[&str]) -> Result<Self> {
        let mut lines = Lines::new(text);
        while let Some(line) = lines.next_line()? {
            if let Some((mut header, separator)) = Row::header(line, columns) {
                while header.cell(header.cells.len() - 1).is_empty() {
                    header.cells.pop();
                }
                return Ok(Self { lines, separator, header, row: Row::default() });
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
        while self.next_line()? {
            let columns = 0..self.header.cells.len();
            if self.row.is_blank()
                || self.row.is_comment(columns.end)
                || columns.clone().all(|column| self.row.cell(column) == self.header.cell(column))
            {
                continue;
            }
            let (found, wanted) = (self.row.cells.len(), columns.end);
            // The profiler, known by its quoted header, leaves no cell empty without quotes.
            let lacks_last = self.header.bytes.starts_with(b"\"")
                && self.header.bytes.ends_with(b"\"")
                && self.row.bytes.ends_with(&[self.separator]);
            if (found < wanted || lacks_last) && !self.lines.terminated() {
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
    fn next_line(&mut self) -> Result<bool> {
        self.row.clear();
        while let Some(line) = self.lines.next_line()? {
            self.row.push_line(line, self.separator);
            if self.row.open.is_none() {
                return Ok(true);
            }
            self.lines.text.check_length(self.row.bytes.len())?;
        }
        if self.row.open.is_some() { Err(ReadError::CutOff) } else { Ok(false) }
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

    /// A cell's whole number, unless it is none, has lost digits or could be either of two.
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
        self.lines.error(problem)
    }
}

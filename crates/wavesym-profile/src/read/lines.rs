//! Lines, whichever system ended them.

use super::{Result, Text};
use crate::ReadError;

/// Reads lines that end in LF, CRLF or CR, without copying them.
pub struct Lines<'a> {
    pub(super) text: Text<'a>,
    number: u64,
    terminated: bool,
}

impl<'a> Lines<'a> {
    /// The lines of `text`.
    pub fn new(text: Text<'a>) -> Self {
        Self { text, number: 0, terminated: true }
    }

    /// The next line, without its ending.
    #[inline]
    pub fn next_line(&mut self) -> Result<Option<&[u8]>> {
        let (length, ending) = loop {
            let found = memchr::memchr2(b'\n', b'\r', self.text.rest());
            let ending = found.map_or(&[][..], |at| &self.text.rest()[at..]);
            let ending = match ending {
                [b'\r', b'\n', ..] => 2,
                // A CR at the window's edge may be half of a CRLF.
                [] | [b'\r'] => match self.text.fill()? {
                    true => continue,
                    false if found.is_none() && self.text.is_cut_off() => {
                        return Err(ReadError::CutOff);
                    }
                    false => usize::from(found.is_some()),
                },
                _ => 1,
            };
            break (found.unwrap_or(self.text.rest().len()), ending);
        };
        if length + ending == 0 {
            return Ok(None);
        }
        self.number += 1;
        self.terminated = ending > 0;
        Ok(Some(&self.text.take(length + ending)[..length]))
    }

    /// Whether the line last read had an ending. Only a file's last line can lack one.
    pub fn terminated(&self) -> bool {
        self.terminated
    }

    /// An error about the line last read.
    pub fn error(&self, problem: impl Into<String>) -> ReadError {
        ReadError::Line { line: self.number, problem: problem.into() }
    }
}

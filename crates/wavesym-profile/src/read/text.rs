//! A window that slides over a stream of text.

use std::io::{self, BufReader, ErrorKind, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::Result;
use super::compression::decompressed;
use crate::{Limits, ReadError};

/// Small enough to stay in a core's cache between being filled and being scanned.
const WINDOW: usize = 128 << 10;

/// A window that slides over a stream of text, which is UTF-8 unless a byte order mark says not.
pub struct Text<'a> {
    source: Box<dyn Read + 'a>,
    /// An error from reading the stream's first bytes, which the first `fill` reports.
    failure: Option<io::Error>,
    buffer: Vec<u8>,
    /// Where the unread part of `buffer` starts.
    start: usize,
    /// How many bytes of the stream came before `buffer`.
    passed: u64,
    window: usize,
    ended: bool,
    ends_at_padding: bool,
    is_cut_off: bool,
    pub(super) limits: Limits,
}

impl<'a> Text<'a> {
    /// The text of any stream, which may be compressed.
    pub fn new(source: impl Read + 'a, limits: &Limits) -> Self {
        let (source, failure) = match decompressed(source, limits) {
            Ok(source) => (source, None),
            Err(error) => (Box::new(io::empty()) as _, Some(error)),
        };
        let source =
            DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source);
        Self {
            // The decoder loses its last character if it is offered too little room for one.
            source: Box::new(BufReader::with_capacity(16, source)),
            failure,
            buffer: Vec::new(),
            start: 0,
            passed: 0,
            window: WINDOW,
            ended: false,
            ends_at_padding: false,
            is_cut_off: false,
            limits: *limits,
        }
    }

    /// Changes the window's size, so that a test can have every token straddle its edge.
    pub fn with_window(self, bytes: usize) -> Self {
        Self { window: bytes.max(1), ..self }
    }

    /// Makes a run of NULs cut the text off. They are what a file system leaves of data that a
    /// killed job had not written out. Not for logs, which may hold anything.
    pub(crate) fn end_at_padding(&mut self) {
        self.ends_at_padding = true;
        self.cut_at_padding(self.start);
    }

    fn cut_at_padding(&mut self, from: usize) {
        let new = &self.buffer[from..];
        // UTF-16 without its mark has single NULs, and is not cut off.
        let is_run = |&at: &usize| new.get(at + 1).is_none_or(|&next| next == 0);
        if let Some(at) = memchr::memchr_iter(0, new).find(is_run) {
            self.buffer.truncate(from + at);
            (self.ended, self.is_cut_off) = (true, true);
        }
    }

    /// Whether the text has ended at padding, or in the middle of a compressed stream.
    pub(crate) fn is_cut_off(&self) -> bool {
        self.is_cut_off
    }

    /// The first window of the text, to tell its format by. It stays unread.
    pub fn head(&mut self) -> Result<&[u8]> {
        if self.buffer.is_empty() {
            self.fill()?;
        }
        Ok(self.rest())
    }

    /// As many whole lines as the window holds, with their endings; or else a last line that has none.
    pub(crate) fn next_lines(&mut self) -> Result<Option<&[u8]>> {
        let length = loop {
            match memchr::memrchr2(b'\n', b'\r', self.rest()) {
                Some(end) => break end + 1,
                None if self.fill()? => {}
                None => break self.rest().len(),
            }
        };
        Ok((length > 0).then(|| self.take(length)))
    }

    /// The unread part of the window.
    #[inline]
    pub(super) fn rest(&self) -> &[u8] {
        &self.buffer[self.start..]
    }

    /// Takes the first `length` bytes of [`rest`](Self::rest).
    #[inline]
    pub(super) fn take(&mut self, length: usize) -> &[u8] {
        self.start += length;
        &self.buffer[self.start - length..self.start]
    }

    /// How many bytes have been taken.
    #[inline]
    pub(super) fn offset(&self) -> u64 {
        self.passed + self.start as u64
    }

    /// What has been taken since `offset`, if all of it is still in the window.
    #[inline]
    pub(super) fn taken_since(&self, offset: u64) -> Option<&[u8]> {
        self.buffer.get(usize::try_from(offset.checked_sub(self.passed)?).ok()?..self.start)
    }

    /// Refuses to hold more of one line or value than the limit.
    #[inline]
    pub(super) fn check_length(&self, length: usize) -> Result<()> {
        let limit = self.limits.line_bytes;
        if length > limit { Err(ReadError::Limit { name: "line_bytes", limit }) } else { Ok(()) }
    }

    /// Makes [`rest`](Self::rest) longer, unless the stream has ended.
    ///
    /// It doubles up to the limit, so scanning a long token again after each call is still linear.
    #[cold]
    pub(super) fn fill(&mut self) -> Result<bool> {
        let kept = self.rest().len();
        self.check_length(kept)?;
        if let Some(error) = self.failure.take() {
            return Err(error.into());
        }
        if self.ended {
            return Ok(false);
        }
        self.buffer.copy_within(self.start.., 0);
        self.passed += std::mem::take(&mut self.start) as u64;
        // With room for a line end, but not for a line that is far over the limit.
        let most = self.limits.line_bytes.saturating_add(2);
        self.buffer.resize(self.window.max(most.min(2 * kept)), 0);

        let mut filled = kept;
        while filled < self.buffer.len() && !self.ended {
            match self.source.read(&mut self.buffer[filled..]) {
                Ok(0) => self.ended = true,
                Ok(length) => filled += length,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => match error.into() {
                    ReadError::CutOff => (self.ended, self.is_cut_off) = (true, true),
                    error => return Err(error),
                },
            }
        }
        self.buffer.truncate(filled);
        if self.ends_at_padding {
            self.cut_at_padding(kept);
        }
        Ok(self.buffer.len() > kept)
    }
}

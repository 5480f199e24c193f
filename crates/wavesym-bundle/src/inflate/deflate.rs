//! Deflate, bare or wrapped as zlib.

use alloc::vec::Vec;
use core::fmt;

use zlib_rs::{Inflate, InflateFlush, Status};

use super::{InflateError, reserve};

/// The densest deflate stream spends two bits on a match of 258 bytes.
const MAX_RATIO: u64 = 1032;
/// How much output is zeroed and then filled at a time, so that it is still in cache when filled.
const STEP: usize = 256 << 10;

struct Stream<'a> {
    state: Inflate,
    input: &'a [u8],
    ended: bool,
}

impl<'a> Stream<'a> {
    fn new(input: &'a [u8], wrapped: bool) -> Self {
        Self { state: Inflate::new(wrapped, 15), input, ended: false }
    }

    /// Appends up to `count` inflated bytes to `output`.
    fn read(&mut self, output: &mut Vec<u8>, count: usize) -> Result<(), InflateError> {
        let (start, read, written) = (output.len(), self.state.total_in(), self.state.total_out());
        output.resize(start + count, 0);
        let room = output.get_mut(start..).unwrap_or_default();
        let status = self.state.decompress(self.input, room, InflateFlush::NoFlush);
        let (read, written) = (self.state.total_in() - read, self.state.total_out() - written);
        self.input = self.input.get(read as usize..).unwrap_or_default();
        output.truncate(start + written as usize);
        self.ended = status.map_err(|_| InflateError::Corrupt)? == Status::StreamEnd;
        if self.ended || read + written > 0 { Ok(()) } else { Err(InflateError::Truncated) }
    }
}

pub(super) fn inflate(input: &[u8], wrapped: bool, size: u64) -> Result<Vec<u8>, InflateError> {
    if size / MAX_RATIO > input.len() as u64 {
        return Err(InflateError::WrongSize(size));
    }
    // One spare byte shows a stream that goes on past the stated size.
    let mut output = reserve(size.saturating_add(1))?;
    let mut stream = Stream::new(input, wrapped);
    while !stream.ended && output.len() as u64 <= size {
        let count = (output.capacity() - output.len()).min(STEP);
        stream.read(&mut output, count)?;
    }
    Ok(output)
}

pub(super) fn stream_length(input: &[u8], wrapped: bool, size: u64) -> Result<usize, InflateError> {
    let mut stream = Stream::new(input, wrapped);
    let (mut discarded, mut left) = (Vec::new(), size);
    while !stream.ended {
        discarded.clear();
        stream.read(&mut discarded, left.saturating_add(1).min(16 << 10) as usize)?;
        left = left.checked_sub(discarded.len() as u64).ok_or(InflateError::WrongSize(size))?;
    }
    Ok(input.len() - stream.input.len())
}

/// Reads the starts of bare deflate streams: enough to tell what each member of a zip file is.
///
/// One decoder serves them all. With a new one for each, glibc's heap grows by 32 kB a member.
#[derive(Default)]
pub struct Prefixes<'a>(Option<Stream<'a>>);

impl<'a> Prefixes<'a> {
    /// Up to the first `count` bytes of the stream that `input` starts with.
    pub fn read(&mut self, input: &'a [u8], count: usize) -> Result<Vec<u8>, InflateError> {
        let stream = self.0.get_or_insert_with(|| Stream::new(input, false));
        stream.state.reset(false);
        stream.input = input;
        let mut output = Vec::new();
        stream.read(&mut output, count)?;
        Ok(output)
    }
}

impl fmt::Debug for Prefixes<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Prefixes").finish_non_exhaustive()
    }
}

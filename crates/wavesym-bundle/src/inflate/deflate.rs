//! Deflate, bare or wrapped as zlib.

use alloc::vec::Vec;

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

pub(super) fn stream_length(input: &[u8], wrapped: bool) -> Result<usize, InflateError> {
    let mut stream = Stream::new(input, wrapped);
    let mut discarded = Vec::new();
    while !stream.ended {
        discarded.clear();
        stream.read(&mut discarded, 16 << 10)?;
    }
    Ok(input.len() - stream.input.len())
}

/// Up to the first `count` bytes of a bare deflate stream: enough to tell what a zip member is.
pub fn deflate_prefix(input: &[u8], count: usize) -> Result<Vec<u8>, InflateError> {
    let mut output = Vec::new();
    Stream::new(input, false).read(&mut output, count)?;
    Ok(output)
}

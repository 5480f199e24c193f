//! Deflate, bare or wrapped as zlib.

use alloc::vec::Vec;

use zlib_rs::{Inflate, InflateFlush, Status};

use super::{InflateError, reserve};

/// The densest deflate stream spends two bits on a match of 258 bytes.
const MAX_RATIO: u64 = 1032;
/// How much output is zeroed and then filled at a time, so that it is still in cache when filled.
const STEP: usize = 256 << 10;

pub(super) struct Stream<'s> {
    state: &'s mut Inflate,
    input: &'s [u8],
    ended: bool,
}

impl<'s> Stream<'s> {
    /// Starts on `input`, with the decoder in `state` if there is one already.
    pub(super) fn new(state: &'s mut Option<Inflate>, input: &'s [u8], wrapped: bool) -> Self {
        let state = state.get_or_insert_with(|| Inflate::new(wrapped, 15));
        state.reset(wrapped);
        Self { state, input, ended: false }
    }

    /// Appends up to `count` inflated bytes to `output`.
    pub(super) fn read(&mut self, output: &mut Vec<u8>, count: usize) -> Result<(), InflateError> {
        let start = output.len();
        let read_before = self.state.total_in();
        let written_before = self.state.total_out();
        output.resize(start + count, 0);
        let room = output.get_mut(start..).unwrap_or_default();
        let status = self.state.decompress(self.input, room, InflateFlush::NoFlush);
        let read = self.state.total_in() - read_before;
        let written = self.state.total_out() - written_before;
        self.input = self.input.get(read as usize..).unwrap_or_default();
        output.truncate(start + written as usize);
        self.ended = status.map_err(|_| InflateError::Corrupt)? == Status::StreamEnd;
        if self.ended || read + written > 0 { Ok(()) } else { Err(InflateError::Truncated) }
    }

    /// Inflates the whole stream, but stops one byte past `size`.
    pub(super) fn inflate(mut self, size: u64) -> Result<Vec<u8>, InflateError> {
        if size / MAX_RATIO > self.input.len() as u64 {
            return Err(InflateError::WrongSize(size));
        }
        let mut output = reserve(size.saturating_add(1))?;
        while !self.ended && output.len() as u64 <= size {
            let count = (output.capacity() - output.len()).min(STEP);
            self.read(&mut output, count)?;
        }
        Ok(output)
    }

    /// The compressed length of the stream. It is an error if it inflates to more than `size`
    /// bytes.
    pub(super) fn length(mut self, size: u64) -> Result<usize, InflateError> {
        let whole = self.input.len();
        let mut discarded = Vec::new();
        let mut left = size;
        while !self.ended {
            discarded.clear();
            self.read(&mut discarded, left.saturating_add(1).min(16 << 10) as usize)?;
            left = left.checked_sub(discarded.len() as u64).ok_or(InflateError::WrongSize(size))?;
        }
        Ok(whole - self.input.len())
    }
}

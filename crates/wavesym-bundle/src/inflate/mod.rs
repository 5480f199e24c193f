//! Inflates zlib, deflate and zstd streams whose inflated size a header states.
//!
//! The stated size is never trusted: one that the stream is too short to produce is refused before
//! anything is allocated, and a stream that gives more or less is an error.
//!
//! ```
//! use wavesym_bundle::inflate::{InflateError, Method, inflate};
//!
//! let stream = [0x78, 0x9c, 0x4b, 0x4f, 0xab, 0x00, 0x00, 0x02, 0x7c, 0x01, 0x46];
//! assert_eq!(inflate(Method::Zlib, &stream, 3, 1 << 30)?, b"gfx");
//! assert!(inflate(Method::Zlib, &stream, 1 << 29, 1 << 30).is_err());
//! # Ok::<(), InflateError>(())
//! ```

mod deflate;
mod zstd;

use alloc::vec::Vec;
use core::fmt;

use self::deflate::Stream;

/// How a stream is compressed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    /// RFC 1950: deflate with a header and a checksum.
    Zlib,
    /// RFC 1951: bare deflate, as in zip files.
    Deflate,
    /// RFC 8878: one zstd frame, or several in a row.
    Zstd,
}

/// Why a stream did not inflate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum InflateError {
    /// The stated size is above the caller's limit.
    #[error("it would inflate to {size} bytes, above the `inflated_size` limit of {limit}")]
    TooLarge {
        /// The stated size.
        size: u64,
        /// The caller's limit.
        limit: u64,
    },
    /// The stream holds more or less than the stated size.
    #[error("the compressed data does not hold the {0} bytes that its header states")]
    WrongSize(u64),
    /// The input ends inside the stream.
    #[error("the compressed data is cut off")]
    Truncated,
    /// The stream breaks the rules of its format, or fails its checksum.
    #[error("the compressed data is corrupt")]
    Corrupt,
    /// The allocator refused the room.
    #[error("there is not enough memory to inflate {0} bytes")]
    OutOfMemory(u64),
}

/// Inflates the stream at the start of `input`, which must give exactly `size` bytes, and at most
/// `limit`. Bytes after the stream are ignored.
pub fn inflate(
    method: Method,
    input: &[u8],
    size: u64,
    limit: u64,
) -> Result<Vec<u8>, InflateError> {
    Inflater::default().inflate(method, input, size, limit)
}

/// Inflates many streams with one decoder. With a new one for each, glibc's heap grows by up to
/// 32 kB a stream.
#[derive(Default)]
pub struct Inflater(Option<zlib_rs::Inflate>);

impl Inflater {
    /// Like the function [`inflate`].
    pub fn inflate(
        &mut self,
        method: Method,
        input: &[u8],
        size: u64,
        limit: u64,
    ) -> Result<Vec<u8>, InflateError> {
        let output = match method {
            _ if size > limit => Err(InflateError::TooLarge { size, limit }),
            Method::Zstd => zstd::inflate(input, size),
            _ => Stream::new(&mut self.0, input, method == Method::Zlib).inflate(size),
        }?;
        if output.len() as u64 == size { Ok(output) } else { Err(InflateError::WrongSize(size)) }
    }

    /// Up to the first `count` bytes of a bare deflate stream: enough to tell what a member of a zip
    /// file is.
    pub fn prefix(&mut self, input: &[u8], count: usize) -> Result<Vec<u8>, InflateError> {
        let mut output = Vec::new();
        Stream::new(&mut self.0, input, false).read(&mut output, count)?;
        Ok(output)
    }
}

impl fmt::Debug for Inflater {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Inflater").finish_non_exhaustive()
    }
}

/// How many bytes of `input` its first stream takes, for containers that do not say. It is inflated
/// if there is no other way to tell, but no further than its stated `size`.
pub fn stream_length(method: Method, input: &[u8], size: u64) -> Result<usize, InflateError> {
    match method {
        Method::Zstd => Ok(zstd::Frame::measure(input)?.length),
        _ => Stream::new(&mut None, input, method == Method::Zlib).length(size),
    }
}

/// An empty buffer with room for `size` bytes. Its pages stay untouched until they are written.
fn reserve(size: u64) -> Result<Vec<u8>, InflateError> {
    let mut buffer = Vec::new();
    usize::try_from(size)
        .ok()
        .and_then(|size| buffer.try_reserve_exact(size).ok())
        .ok_or(InflateError::OutOfMemory(size))?;
    Ok(buffer)
}

//! The one place where an offset from the input becomes a checked slice.

use scroll::ctx::TryFromCtx;
use scroll::{Endian, LE, Pread};

use crate::Cause;

/// No name in a container is longer than a path. Many entries can point at one name, so searching
/// further for its end would take quadratic time.
const MAX_NAME: usize = 4096;

/// A part of the scanned bytes that knows where it lies in them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Region<'a> {
    pub(crate) offset: usize,
    pub(crate) bytes: &'a [u8],
}

impl<'a> Region<'a> {
    pub(crate) fn len(self) -> u64 {
        self.bytes.len() as u64
    }

    /// `size` bytes from `at`.
    pub(crate) fn range(self, at: u64, size: u64) -> Result<Self, Cause> {
        let needed = at.saturating_add(size);
        let slice = || self.bytes.get(at.try_into().ok()?..needed.try_into().ok()?);
        let bytes = slice().ok_or(Cause::Truncated { needed, available: self.len() })?;
        Ok(Self { offset: self.offset + at as usize, bytes })
    }

    /// Everything from `at` on.
    pub(crate) fn from(self, at: u64) -> Result<Self, Cause> {
        self.range(at, self.len().saturating_sub(at))
    }

    /// The little-endian integer at `at`, as wide as `T`.
    pub(crate) fn int<T>(self, at: u64) -> Result<u64, Cause>
    where
        T: TryFromCtx<'a, Endian, Error = scroll::Error> + Into<u64>,
    {
        let field = self.range(at, size_of::<T>() as u64)?.bytes;
        field.pread_with::<T>(0, LE).map(T::into).map_err(|_| Cause::Malformed("header"))
    }

    /// The name at `at`, which ends before a NUL or the byte `end`.
    pub(crate) fn name(self, at: u64, end: u8) -> Result<&'a [u8], Cause> {
        let rest = self.from(at)?.bytes;
        let longest = rest.get(..MAX_NAME).unwrap_or(rest);
        Ok(memchr::memchr2(0, end, longest).and_then(|end| longest.get(..end)).unwrap_or(longest))
    }
}

/// The decimal number in a text field that is padded with spaces.
pub(crate) fn decimal(field: &[u8]) -> Option<u64> {
    str::from_utf8(field).ok()?.trim_end().parse().ok()
}

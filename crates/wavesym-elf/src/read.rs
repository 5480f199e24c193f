//! The only places where an offset from the file becomes a reference.

use core::fmt;

use zerocopy::{FromBytes, Immutable, Unaligned};

use crate::{Error, Part};

/// The bytes of a whole file.
#[derive(Clone, Copy)]
pub(crate) struct Image<'a>(pub(crate) &'a [u8]);

impl<'a> Image<'a> {
    pub(crate) fn range(self, part: Part, offset: u64, size: u64) -> Result<&'a [u8], Error> {
        // Tools may write any offset for a part that is empty.
        if size == 0 {
            return Ok(&[]);
        }
        let within = || self.0.get(offset.try_into().ok()?..)?.get(..size.try_into().ok()?);
        within().ok_or(self.truncated(part, offset, size))
    }

    pub(crate) fn truncated(self, part: Part, offset: u64, size: u64) -> Error {
        Error::Truncated { part, offset, size, available: self.0.len() as u64 }
    }

    /// A table of `count` records, which the file says have `record_size` bytes each.
    pub(crate) fn table<T: FromBytes + Immutable + Unaligned>(
        self,
        part: Part,
        offset: u64,
        count: u64,
        record_size: u16,
    ) -> Result<&'a [T], Error> {
        if count != 0 && usize::from(record_size) != size_of::<T>() {
            return Err(Error::RecordSize(part));
        }
        records(part, self.range(part, offset, count.saturating_mul(record_size.into()))?)
    }
}

impl fmt::Debug for Image<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{} bytes]", self.0.len())
    }
}

pub(crate) fn records<T: FromBytes + Immutable + Unaligned>(
    part: Part,
    bytes: &[u8],
) -> Result<&[T], Error> {
    <[T]>::ref_from_bytes(bytes).map_err(|_| Error::RecordSize(part))
}

/// A table of names that each end with NUL.
#[derive(Clone, Copy)]
pub(crate) struct Strings<'a>(&'a [u8]);

impl<'a> Strings<'a> {
    /// Leaves out what follows the last NUL, so that no search for a name's end is in vain.
    pub(crate) fn new(table: &'a [u8]) -> Self {
        match memchr::memrchr(0, table).and_then(|last| table.get(..=last)) {
            None if table.is_empty() => Self::default(),
            names => Self(names.unwrap_or_default()),
        }
    }

    /// The name at `offset`, or its first `most` bytes. The search for its end stops there too.
    #[inline]
    pub(crate) fn get(self, offset: u32, most: usize) -> Result<&'a [u8], Error> {
        let rest = self.starting_at(offset)?;
        let start = rest.get(..most).unwrap_or(rest);
        Ok(memchr::memchr(0, start).and_then(|end| start.get(..end)).unwrap_or(start))
    }

    /// Compares without looking for the name's end, which may be far away.
    pub(crate) fn equals(self, offset: u32, name: &str) -> Result<bool, Error> {
        let after = self.starting_at(offset)?.strip_prefix(name.as_bytes());
        Ok(after.is_some_and(|after| after.first() == Some(&0)))
    }

    #[inline]
    fn starting_at(self, offset: u32) -> Result<&'a [u8], Error> {
        self.0.get(offset as usize..).filter(|rest| !rest.is_empty()).ok_or(Error::Name(offset))
    }
}

/// Offset 0 means "no name", even in a file that has no table.
impl Default for Strings<'_> {
    fn default() -> Self {
        Self(&[0])
    }
}

impl fmt::Debug for Strings<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Image(self.0).fmt(f)
    }
}

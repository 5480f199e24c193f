//! Reads numbers from a section's bytes.

use gimli::{LittleEndian, Reader};

/// How gimli reads a section.
pub(crate) type Slice<'a> = gimli::EndianSlice<'a, LittleEndian>;

#[inline]
pub(crate) fn slice(bytes: &[u8]) -> Slice<'_> {
    Slice::new(bytes, LittleEndian)
}

/// An unsigned LEB128 number. Most take one byte, which then costs no call.
#[inline(always)]
pub(crate) fn unsigned(input: &mut Slice) -> gimli::Result<u64> {
    match input.slice() {
        [byte @ ..0x80, rest @ ..] => {
            *input = slice(rest);
            Ok(u64::from(*byte))
        }
        _ => on_copy(input, Reader::read_uleb128),
    }
}

/// A signed LEB128 number.
#[inline(always)]
pub(crate) fn signed(input: &mut Slice) -> gimli::Result<i64> {
    match input.slice() {
        [byte @ ..0x80, rest @ ..] => {
            *input = slice(rest);
            Ok(i64::from((byte << 1).cast_signed() >> 1))
        }
        _ => on_copy(input, Reader::read_sleb128),
    }
}

/// Calls `read` on a copy of `input`. A loop can then keep `input` in registers, which it cannot
/// once its address has been passed to a call.
#[inline(always)]
pub(crate) fn on_copy<'a, T>(input: &mut Slice<'a>, read: impl FnOnce(&mut Slice<'a>) -> T) -> T {
    let mut copy = *input;
    let value = read(&mut copy);
    *input = copy;
    value
}

//! What C passes in. Each function here is sound for a pointer that keeps the header's rules, and
//! its result must not outlive the call.

use std::ffi::{CStr, c_char};
use std::fmt::Display;
use std::path::Path;
use std::slice;
use std::str::FromStr;

use super::{Failure, Growable, stated_size};

/// A string's bytes, unless it is NULL.
pub(crate) unsafe fn c_bytes<'a>(string: *const c_char) -> Option<&'a [u8]> {
    // SAFETY: a string that is not NULL ends in NUL.
    (!string.is_null()).then(|| unsafe { CStr::from_ptr(string) }.to_bytes())
}

/// A string that must be UTF-8, unless it is NULL.
pub(crate) unsafe fn c_text<'a>(string: *const c_char) -> Result<Option<&'a str>, Failure> {
    let text = |bytes: &'a [u8]| {
        let refuse = |_| Failure::argument(format!("\"{}\" is not UTF-8", bytes.escape_ascii()));
        str::from_utf8(bytes).map_err(refuse)
    };
    // SAFETY: the same promise.
    unsafe { c_bytes(string) }.map(text).transpose()
}

/// Parses a string, unless it is NULL.
pub(crate) unsafe fn c_parsed<T: FromStr<Err: Display>>(
    string: *const c_char,
) -> Result<Option<T>, Failure> {
    let parse =
        |text: &str| text.parse().map_err(|cause| Failure::argument(format!("{text:?}: {cause}")));
    // SAFETY: the same promise.
    unsafe { c_text(string) }?.map(parse).transpose()
}

/// A path, unless it is NULL: any bytes on Unix, and UTF-8 elsewhere.
pub(crate) unsafe fn c_path<'a>(string: *const c_char) -> Result<Option<&'a Path>, Failure> {
    // SAFETY: the same promise.
    #[cfg(unix)]
    let name = unsafe { c_bytes(string) }
        .map(<std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes);
    // SAFETY: the same promise.
    #[cfg(not(unix))]
    let name = unsafe { c_text(string) }?;
    Ok(name.map(Path::new))
}

/// An array, or `None` if it is NULL and yet said to have items, or larger than memory.
pub(crate) unsafe fn items<'a, T>(first: *const T, count: usize) -> Option<&'a [T]> {
    match count {
        0 => Some(&[]),
        // SAFETY: the array has `count` items, which nobody changes during the call.
        _ => is_array(first, count).then(|| unsafe { slice::from_raw_parts(first, count) }),
    }
}

/// Like [`items`], for an array that the call changes.
pub(crate) unsafe fn items_mut<'a, T>(first: *mut T, count: usize) -> Option<&'a mut [T]> {
    match count {
        0 => Some(&mut []),
        // SAFETY: the array has `count` items, and overlaps no other argument.
        _ => is_array(first, count).then(|| unsafe { slice::from_raw_parts_mut(first, count) }),
    }
}

fn is_array<T>(first: *const T, count: usize) -> bool {
    !first.is_null() && count <= isize::MAX.cast_unsigned() / size_of::<T>()
}

/// A struct of this or a later version, unless it is NULL. A field that this version lacks must be
/// zero, since to ignore it would be to do something other than what was asked.
#[inline]
pub(crate) unsafe fn sized<'a, T: Growable>(item: *const T) -> Result<Option<&'a T>, Failure> {
    if item.is_null() {
        return Ok(None);
    }
    // SAFETY: the struct has as many bytes as it states, and those are at least a `T`'s.
    let (known, newer) = unsafe {
        let newer = stated_size(item)? - size_of::<T>();
        (&*item, slice::from_raw_parts(item.add(1).cast::<u8>(), newer))
    };
    if newer.iter().any(|&byte| byte != 0) {
        let name = T::NAME;
        return Err(Failure::argument(format!("a {name} has a field that needs a newer wavesym")));
    }
    Ok(Some(known))
}

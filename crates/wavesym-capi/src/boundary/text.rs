//! Text for C: borrowed where a handle holds it, and otherwise in the caller's buffer.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use super::{items_mut, shield};

/// Text that does not end in NUL: print it with "%.*s". What is unknown is empty, and never NULL.
///
/// Names and paths are as the input has them, so escape them for a terminal or a web page.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct wavesym_str {
    /// Its first byte.
    pub data: *const c_char,
    /// How many bytes it has.
    pub length: usize,
}

impl Default for wavesym_str {
    #[inline]
    fn default() -> Self {
        Self { data: c"".as_ptr(), length: 0 }
    }
}

impl<T: AsRef<[u8]> + ?Sized> From<&T> for wavesym_str {
    #[inline]
    fn from(text: &T) -> Self {
        Self { data: text.as_ref().as_ptr().cast(), length: text.as_ref().len() }
    }
}

impl<T: AsRef<[u8]> + ?Sized> From<Option<&T>> for wavesym_str {
    #[inline]
    fn from(text: Option<&T>) -> Self {
        text.map_or_else(Self::default, Self::from)
    }
}

/// The caller's buffer for text, which is filled as the header's rule for text says.
pub(crate) struct Buffer<'a>(&'a mut [MaybeUninit<c_char>]);

impl Buffer<'_> {
    /// # Safety
    ///
    /// `first` is NULL, or has room for `capacity` bytes.
    #[inline]
    pub(crate) unsafe fn new(first: *mut c_char, capacity: usize) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { items_mut(first.cast(), capacity) }.unwrap_or_default())
    }

    /// Writes the text that `make` gives, if any, and returns its whole length.
    #[inline]
    pub(crate) fn fill<T: AsRef<[u8]>>(self, make: impl FnOnce() -> Option<T>) -> usize {
        let text = shield(make);
        let text = text.as_ref().map_or(&[][..], T::as_ref);
        terminate(text, self.0);
        text.len()
    }
}

/// Writes as much of `text` as fits before a NUL.
#[inline]
pub(super) fn terminate(text: &[u8], out: &mut [MaybeUninit<c_char>]) {
    let Some(room) = out.len().checked_sub(1) else { return };
    let length = text.len().min(room);
    for (slot, &byte) in out[..length].iter_mut().zip(text) {
        slot.write(byte as c_char);
    }
    out[length].write(0);
}

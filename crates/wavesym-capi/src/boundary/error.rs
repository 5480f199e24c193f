//! Statuses and messages, and the guards that keep a panic out of C.

use std::ffi::c_char;
use std::fmt::Display;
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::Cause;
use super::text::terminate;

/// How a call, or one item of a batch, went. Later versions may add to these.
#[repr(u32)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum wavesym_status {
    /// All is well.
    #[default]
    Ok = 0,
    /// Some items failed, and the others were done. The message is about the first that failed.
    Incomplete = 1,
    /// An array was too short. What fitted was written, and the count says how many there are.
    BufferTooSmall = 2,
    /// The caller broke a rule, or gave a name or a number that means nothing.
    InvalidArgument = 3,
    /// A file could not be read or written.
    Io = 4,
    /// An input is damaged, is of the wrong kind, or is over a limit, which the message names.
    BadInput = 5,
    /// There is no such object, function, target or section.
    NotFound = 6,
    /// The address is in an object, but no instruction can start there.
    NotCode = 7,
    /// Several loads fit; give a time.
    Ambiguous = 8,
    /// There are no instruction tables for this code.
    Unsupported = 9,
    /// An object's image was not copied in time, or its file has changed.
    Unavailable = 10,
    /// A bug in wavesym.
    Internal = 11,
}

/// Why a call failed. It needs no setting up and no freeing, and will not grow.
#[repr(C)]
pub struct wavesym_error {
    /// The status, also of a call that returns a handle.
    pub status: MaybeUninit<wavesym_status>,
    /// What failed and why, in UTF-8 that ends in NUL. It is empty after a success.
    pub message: [MaybeUninit<c_char>; 2044],
}

impl wavesym_error {
    fn set(&mut self, status: wavesym_status, message: &str) {
        const GAP: &str = "...";
        self.status.write(status);
        if message.len() < self.message.len() {
            return terminate(message.as_bytes(), &mut self.message);
        }
        // The cause comes last, after a path that can be of any length.
        let half = (self.message.len() - GAP.len() - 1) / 2;
        let head = &message[..message.floor_char_boundary(half)];
        let tail = &message[message.ceil_char_boundary(message.len() - half)..];
        terminate([head, GAP, tail].concat().as_bytes(), &mut self.message);
    }
}

/// A status that is not `Ok`, and its message.
pub(crate) struct Failure {
    status: wavesym_status,
    message: String,
}

impl Failure {
    #[cold]
    pub(crate) fn new(status: wavesym_status, message: impl Display) -> Self {
        Self { status, message: wavesym::Printable(message).to_string() }
    }

    pub(crate) fn argument(message: impl Display) -> Self {
        Self::new(wavesym_status::InvalidArgument, message)
    }

    pub(crate) fn null(argument: &str) -> Self {
        Self::argument(format_args!("{argument} is NULL"))
    }

    pub(crate) fn not_found(message: impl Display) -> Self {
        Self::new(wavesym_status::NotFound, message)
    }
}

/// The items of a batch that failed. A message is made only for the first.
#[derive(Default)]
pub(crate) struct BatchFailures {
    count: usize,
    first: String,
}

impl BatchFailures {
    pub(crate) fn of<'a, C: Cause + 'a>(causes: impl IntoIterator<Item = &'a C>) -> Self {
        let mut failures = Self::default();
        causes.into_iter().for_each(|cause| _ = failures.note(cause));
        failures
    }

    #[cold]
    pub(crate) fn note(&mut self, cause: &impl Cause) -> wavesym_status {
        if self.count == 0 {
            self.first = cause.to_string();
        }
        self.count += 1;
        cause.status()
    }

    pub(crate) fn finish(self) -> Result<(), Failure> {
        let Self { count, first } = self;
        let message = match count {
            0 => return Ok(()),
            1 => first,
            _ => format!("{first} (and {} more)", count - 1),
        };
        Err(Failure::new(wavesym_status::Incomplete, message))
    }
}

/// Runs a call that returns a status.
#[inline]
pub(crate) fn guard(
    error: Option<&mut wavesym_error>,
    work: impl FnOnce() -> Result<(), Failure>,
) -> wavesym_status {
    attempt(error, work).err().unwrap_or(wavesym_status::Ok)
}

/// Runs a call that returns a handle.
pub(crate) fn create<T>(
    error: Option<&mut wavesym_error>,
    make: impl FnOnce() -> Result<T, Failure>,
) -> Option<Box<T>> {
    attempt(error, make).ok().map(Box::new)
}

/// Runs a call that cannot report a failure. After a panic it returns the default value.
#[inline]
pub(crate) fn shield<T: Default>(work: impl FnOnce() -> T) -> T {
    attempt(None, || Ok(work())).unwrap_or_default()
}

#[inline]
fn attempt<T>(
    error: Option<&mut wavesym_error>,
    work: impl FnOnce() -> Result<T, Failure>,
) -> Result<T, wavesym_status> {
    // A handle stays sound after a panic: each change to one is published in a single step.
    let result = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic");
        Err(Failure::new(wavesym_status::Internal, format_args!("a bug in wavesym: {text}")))
    });
    match (error, &result) {
        (Some(error), Ok(_)) => error.set(wavesym_status::Ok, ""),
        (Some(error), Err(failure)) => error.set(failure.status, &failure.message),
        (None, _) => {}
    }
    result.map_err(|failure| failure.status)
}

#[cfg(test)]
mod tests {
    use std::ffi::CStr;

    use super::*;

    fn outcome(work: impl FnOnce() -> Result<(), Failure>) -> (wavesym_status, String) {
        let message = [MaybeUninit::new(1); _];
        let mut error = wavesym_error { status: MaybeUninit::uninit(), message };
        let status = guard(Some(&mut error), work);
        // SAFETY: every byte was set above, and the guard wrote a NUL among them.
        let message = unsafe { CStr::from_ptr(error.message.as_ptr().cast()) };
        (status, message.to_str().unwrap().into())
    }

    #[test]
    fn a_panic_becomes_a_status() {
        let (status, message) = outcome(|| panic!("{} is too many", std::hint::black_box(3)));
        assert_eq!(status, wavesym_status::Internal);
        assert_eq!(message, "a bug in wavesym: 3 is too many");
        assert_eq!(shield::<usize>(|| panic!("no text")), 0);
    }

    #[test]
    fn a_message_is_safe_to_print() {
        assert_eq!(outcome(|| Err(Failure::argument("a\x1b\0b"))).1, r"a\u{1b}\u{0}b");
    }

    #[test]
    fn a_long_message_keeps_its_cause_and_whole_characters() {
        for length in 1010..1030 {
            let whole = format!("cannot read {}: gone", "é".repeat(length));
            let (_, message) = outcome(|| Err(Failure::argument(&whole)));
            assert!(message.starts_with("cannot read é") && message.ends_with("é: gone"));
            assert_eq!(message == whole, whole.len() < 2044);
        }
    }
}

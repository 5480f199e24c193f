//! Turns mangled C++ and Rust names into the form that people write.

use alloc::borrow::Cow;
use alloc::boxed::Box;
use alloc::string::String;
use core::fmt::{self, Write};

use once_cell::race::OnceBox;

use crate::itanium;

/// The most bytes in a demangled name, unless the caller sets a limit of its own.
pub const DEFAULT_LENGTH_LIMIT: u32 = 1 << 18;

/// Demangles a C++ or Rust name. Any other name, and one that is malformed or too long, comes back
/// as it is.
///
/// What a compiler or loader appends to a C++ name (`.kd`, `.cold`, `.intern.1f`, `$jit$7`) is
/// kept, as GNU's tools show it.
///
/// ```
/// use wavesym_names::demangle;
///
/// assert_eq!(demangle("_Z5scalePfi"), "scale(float*, int)");
/// assert_eq!(demangle("_Z5scalePfi.kd"), "scale(float*, int) [clone .kd]");
/// assert_eq!(demangle("_ZN4core3fmt5write17h0123456789abcdefE"), "core::fmt::write");
/// assert_eq!(demangle("main"), "main");
/// ```
pub fn demangle(name: &str) -> Cow<'_, str> {
    demangle_within(name, DEFAULT_LENGTH_LIMIT, true).map_or(Cow::Borrowed(name), Cow::Owned)
}

/// A function's name, which is demangled at most once.
#[derive(Debug)]
pub struct Name {
    mangled: Box<str>,
    demangled: OnceBox<Option<String>>,
    without_signature: OnceBox<Option<String>>,
    length_limit: u32,
}

impl Name {
    /// Copies a name. Bytes that are not UTF-8 become U+FFFD. If it would demangle to more than
    /// `length_limit` bytes, it stays mangled.
    pub fn new(mangled: &[u8], length_limit: u32) -> Self {
        // The strict check is many times faster than the lossy one, and names run to kilobytes.
        let lossy = |_| String::from_utf8_lossy(mangled).into();
        let mangled = str::from_utf8(mangled).map_or_else(lossy, Into::into);
        Self { mangled, demangled: OnceBox::new(), without_signature: OnceBox::new(), length_limit }
    }

    /// The name as the file has it.
    #[inline]
    pub fn mangled(&self) -> &str {
        &self.mangled
    }

    /// The name as [`demangle`] gives it.
    #[inline]
    pub fn demangled(&self) -> &str {
        let demangle = || Box::new(demangle_within(&self.mangled, self.length_limit, true));
        self.demangled.get_or_init(demangle).as_deref().unwrap_or(&self.mangled)
    }

    /// The demangled name without its return type and parameters.
    pub fn without_signature(&self) -> &str {
        let demangle = || Box::new(demangle_within(&self.mangled, self.length_limit, false));
        self.without_signature.get_or_init(demangle).as_deref().unwrap_or(&self.mangled)
    }
}

impl From<&str> for Name {
    fn from(mangled: &str) -> Self {
        Self::new(mangled.as_bytes(), DEFAULT_LENGTH_LIMIT)
    }
}

fn demangle_within(name: &str, limit: u32, with_signature: bool) -> Option<String> {
    let (name, version) = name.split_at(name.find('@').unwrap_or(name.len()));
    // The limit is also relative, or many short names could each fill it. Real names grow by up to
    // about 30 times.
    const MOST_GROWTH: usize = 256;
    let limit = name.len().saturating_mul(MOST_GROWTH).min(limit as usize);
    let mut out = Bounded { text: String::new(), limit };
    if is_rust(name) {
        write!(out, "{:#}", rustc_demangle::try_demangle(name).ok()?).ok()?;
    } else if name.starts_with("_Z") && name.len() <= limit {
        // GCC calls a type without a name `._anon_1`.
        let mut dots = memchr::memchr_iter(b'.', name.as_bytes());
        let dot = dots.find(|&at| !name.get(at..).is_some_and(|rest| rest.starts_with("._anon_")));
        let suffix_start =
            [dot, memchr::memmem::find(name.as_bytes(), b"$jit$")].into_iter().flatten().min();
        let (name, suffix) = name.split_at(suffix_start.unwrap_or(name.len()));
        out.text = itanium::demangle(name, with_signature, limit)?;
        if !suffix.is_empty() {
            write!(out, " [clone {suffix}]").ok()?;
        }
    } else {
        return None;
    }
    if out.text.is_empty() {
        return None;
    }
    out.write_str(version).ok()?;
    Some(out.text)
}

/// Rust's older names are C++ names whose last part is `h` and a hash.
fn is_rust(name: &str) -> bool {
    let starts_with_hash = |rest: &str| {
        rest.as_bytes().split_first_chunk::<16>().is_some_and(|(hash, after)| {
            hash.iter().all(u8::is_ascii_hexdigit) && matches!(after, [b'E'] | [b'E', b'.', ..])
        })
    };
    let mut hashes = memchr::memmem::find_iter(name.as_bytes(), "17h");
    name.starts_with("_R")
        || name.starts_with("_ZN") && hashes.any(|at| starts_with_hash(&name[at + 3..]))
}

/// Stops the printing of a name whose back references double its length at every step.
struct Bounded {
    text: String,
    limit: usize,
}

impl Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if self.text.len() + text.len() > self.limit {
            return Err(fmt::Error);
        }
        self.text.write_str(text)
    }
}

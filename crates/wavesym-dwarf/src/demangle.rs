//! C++ and Rust names as people write them.

use alloc::borrow::Cow;
use alloc::string::String;
use core::fmt::{self, Write};

use cpp_demangle::{DemangleOptions, ParseOptions, Symbol};

use crate::Limits;

/// Template libraries for GPUs nest deeper than the demangler allows by default.
const NESTING: u32 = 256;

/// Demangles a C++ or Rust name. Any other name, and one that is malformed or too long, comes back
/// as it is.
///
/// What a compiler or loader appends to a C++ name (`.kd`, `.cold`, `.intern.1f`, `$jit$7`) is
/// kept, as GNU's tools show it.
///
/// ```
/// use wavesym_dwarf::demangle;
///
/// assert_eq!(demangle("_Z5scalePfi"), "scale(float*, int)");
/// assert_eq!(demangle("_Z5scalePfi.kd"), "scale(float*, int) [clone .kd]");
/// assert_eq!(demangle("_ZN4core3fmt5write17h0123456789abcdefE"), "core::fmt::write");
/// assert_eq!(demangle("main"), "main");
/// ```
pub fn demangle(name: &str) -> Cow<'_, str> {
    Limits::default().demangle(name)
}

impl Limits {
    /// [`demangle`], within this [`demangled_length`](Self::demangled_length).
    pub fn demangle<'n>(&self, name: &'n str) -> Cow<'n, str> {
        demangle_within(name, self.demangled_length).map_or(Cow::Borrowed(name), Cow::Owned)
    }
}

pub(crate) fn demangle_within(name: &str, limit: u32) -> Option<String> {
    let mut out = Bounded { text: String::new(), limit: limit as usize };
    if is_rust(name) {
        write!(out, "{:#}", rustc_demangle::try_demangle(name).ok()?).ok()?;
    } else if name.starts_with("_Z") {
        let suffix_start = [name.find('.'), name.find("$jit$")].into_iter().flatten().min();
        let (name, suffix) = name.split_at(suffix_start.unwrap_or(name.len()));
        let parsing = ParseOptions::default().recursion_limit(NESTING);
        let printing = DemangleOptions::new().recursion_limit(NESTING);
        let symbol = Symbol::new_with_options(name, &parsing).ok()?;
        symbol.structured_demangle(&mut out, &printing).ok()?;
        if !suffix.is_empty() {
            write!(out, " [clone {suffix}]").ok()?;
        }
    } else {
        return None;
    }
    Some(out.text)
}

/// Rust's older names are C++ names whose last part is `h` and a hash.
fn is_rust(name: &str) -> bool {
    let starts_with_hash = |rest: &str| {
        rest.as_bytes().split_first_chunk::<16>().is_some_and(|(hash, after)| {
            hash.iter().all(u8::is_ascii_hexdigit) && matches!(after, [b'E'] | [b'E', b'.', ..])
        })
    };
    name.starts_with("_R")
        || name.starts_with("_ZN") && name.split("17h").skip(1).any(starts_with_hash)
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

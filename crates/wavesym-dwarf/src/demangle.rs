//! C++ and Rust names as people write them.

use alloc::borrow::Cow;
use alloc::boxed::Box;
use alloc::string::String;
use core::fmt::{self, Write};

use cpp_demangle::{DemangleOptions, Symbol};
use once_cell::race::OnceBox;

use crate::Limits;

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
    let limit = Limits::default().demangled_length;
    demangle_within(name, limit, DemangleOptions::new()).map_or(Cow::Borrowed(name), Cow::Owned)
}

/// A function's name, which is demangled at most once.
#[derive(Debug)]
pub struct Name {
    mangled: Box<str>,
    demangled: OnceBox<Option<String>>,
    length_limit: u32,
}

impl Name {
    /// Copies a name. Bytes that are not UTF-8 become U+FFFD.
    pub fn new(mangled: &[u8], limits: &Limits) -> Self {
        Self {
            mangled: crate::text(mangled),
            demangled: OnceBox::new(),
            length_limit: limits.demangled_length,
        }
    }

    /// The name as the file has it.
    #[inline]
    pub fn mangled(&self) -> &str {
        &self.mangled
    }

    /// The name as [`demangle`] gives it.
    #[inline]
    pub fn demangled(&self) -> &str {
        let demangle =
            || Box::new(demangle_within(&self.mangled, self.length_limit, DemangleOptions::new()));
        self.demangled.get_or_init(demangle).as_deref().unwrap_or(&self.mangled)
    }

    /// The demangled name without its return type and parameters. It is not kept.
    pub fn without_signature(&self) -> Cow<'_, str> {
        let printing = DemangleOptions::new().no_return_type().no_params();
        let name = demangle_within(&self.mangled, self.length_limit, printing);
        name.map_or(Cow::Borrowed(&self.mangled), Cow::Owned)
    }
}

fn demangle_within(name: &str, limit: u32, printing: DemangleOptions) -> Option<String> {
    let (name, version) = name.split_at(name.find('@').unwrap_or(name.len()));
    // Relative too, or many short names could each fill the limit. GPU libraries reach about 13.
    const MOST_GROWTH: usize = 256;
    let limit = name.len().saturating_mul(MOST_GROWTH).min(limit as usize);
    let mut out = Bounded { text: String::new(), limit };
    if is_rust(name) {
        write!(out, "{:#}", rustc_demangle::try_demangle(name).ok()?).ok()?;
    } else if name.starts_with("_Z") && !may_backtrack_for_ever(name) {
        let suffix_start = [name.find('.'), find(name, "$jit$")].into_iter().flatten().min();
        let (name, suffix) = name.split_at(suffix_start.unwrap_or(name.len()));
        out.text.reserve(4 * name.len());
        Symbol::new(name).ok()?.structured_demangle(&mut out, &printing).ok()?;
        if out.text.contains('(') {
            out.text = shorten_literals(&out.text);
        }
        if out.text.contains(">*::") {
            out.text = mend_pointers(&out.text);
        }
        if !suffix.is_empty() {
            write!(out, " [clone {suffix}]").ok()?;
        }
    } else {
        return None;
    }
    out.write_str(version).ok()?;
    Some(out.text)
}

/// `str::find`, for what is seldom there: `contains` uses vector instructions, and `find` does not.
fn find(text: &str, rare: &str) -> Option<usize> {
    text.contains(rare).then(|| text.find(rare))?
}

/// In a conversion operator (`cv`), cpp_demangle parses the arguments of a template parameter
/// (`T_I`, `T0_I`) twice, so each one that nests doubles its time. A real name spells out each
/// such parameter only once.
fn may_backtrack_for_ever(name: &str) -> bool {
    const MOST_PARAMETERS: usize = 8;
    let Some(operator) = find(name, "cv").and_then(|at| name.get(at..)) else { return false };
    let is_parameter = |before: &&str| before.trim_end_matches(char::is_numeric).ends_with('T');
    operator.split("_I").filter(is_parameter).count() > MOST_PARAMETERS
}

/// cpp_demangle prints `f<(unsigned int)1>` where GNU's, LLVM's and so AMD's tools print `f<1u>`.
/// Most GPU kernels have such arguments, and people search for the names that they saw there.
fn shorten_literals(name: &str) -> String {
    const CASTS: [(&str, &str); 5] = [
        ("(unsigned int)", "u"),
        ("(long)", "l"),
        ("(unsigned long)", "ul"),
        ("(long long)", "ll"),
        ("(unsigned long long)", "ull"),
    ];
    let (mut short, mut rest) = (String::with_capacity(name.len()), name);
    while let Some((before, from)) = rest.find('(').map(|at| rest.split_at(at)) {
        let literal = CASTS.iter().find_map(|(cast, suffix)| {
            let value = from.strip_prefix(cast)?;
            let digits = value.strip_prefix('-').unwrap_or(value);
            let after = digits.trim_start_matches(|c: char| c.is_ascii_digit());
            (after.len() < digits.len()).then_some((value.strip_suffix(after)?, *suffix, after))
        });
        let (value, suffix, after) = literal.unwrap_or(("(", "", from.split_at(1).1));
        short.extend([before, value, suffix]);
        rest = after;
    }
    short + rest
}

/// cpp_demangle prints a pointer to a template's member type as `T<int>*::type`, which is no C++.
fn mend_pointers(name: &str) -> String {
    let mut parts = name.split(">*::");
    let mut mended = String::from(parts.next().unwrap_or_default());
    for part in parts {
        let after =
            part.trim_start_matches(|c: char| c.is_alphanumeric() || matches!(c, '_' | ':'));
        match part.strip_suffix(after).filter(|_| !after.starts_with('<')) {
            Some(member) => mended.extend([">::", member, "*", after]),
            None => mended.extend([">*::", part]),
        }
    }
    mended
}

/// Rust's older names are C++ names whose last part is `h` and a hash.
fn is_rust(name: &str) -> bool {
    let starts_with_hash = |rest: &str| {
        rest.as_bytes().split_first_chunk::<16>().is_some_and(|(hash, after)| {
            hash.iter().all(u8::is_ascii_hexdigit) && matches!(after, [b'E'] | [b'E', b'.', ..])
        })
    };
    name.starts_with("_R")
        || name.starts_with("_ZN")
            && name.contains("17h")
            && name.split("17h").skip(1).any(starts_with_hash)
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

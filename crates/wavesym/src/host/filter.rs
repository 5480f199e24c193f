//! Choosing binaries, functions and sources by regular expression.

use std::cell::LazyCell;
use std::path::Path;

use regex::Regex;

use super::{LineRow, Symbol};
use crate::{Error, Frame};

/// The text that a filter is matched against.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// The binary's real path.
    Binary,
    /// The demangled name.
    Function,
    /// `FILE`, and `FILE:LINE`. Where the source is unknown, the binary's path stands in.
    Source,
    /// All three. It is enough for one to match.
    Any,
}

/// Regular expressions that must match, and others that must not. They are unanchored and tell
/// upper from lower case. Every one must be satisfied, so write `a|b` for either of two.
///
/// ```
/// use wavesym::host::{Filters, Scope};
///
/// let filters = Filters::default().include(Scope::Binary, "roc")?.exclude(Scope::Binary, "prof")?;
/// assert!(filters.admit_binary("/opt/lib/librocblas.so".as_ref()));
/// assert!(!filters.admit_binary("/opt/lib/librocprofiler.so".as_ref()));
/// # Ok::<(), wavesym::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Filters(Vec<Filter>);

#[derive(Clone, Debug)]
struct Filter {
    scope: Scope,
    pattern: Regex,
    must_match: bool,
}

impl Filters {
    /// Also requires that `pattern` matches.
    pub fn include(self, scope: Scope, pattern: &str) -> Result<Self, Error> {
        self.with(scope, pattern, true)
    }

    /// Also requires that `pattern` does not match.
    pub fn exclude(self, scope: Scope, pattern: &str) -> Result<Self, Error> {
        self.with(scope, pattern, false)
    }

    fn with(mut self, scope: Scope, pattern: &str, must_match: bool) -> Result<Self, Error> {
        let pattern = Regex::new(pattern).map_err(|cause| Error::Pattern(cause.to_string()))?;
        self.0.push(Filter { scope, pattern, must_match });
        Ok(self)
    }

    /// Whether anything in the binary at this real path can pass.
    pub fn admit_binary(&self, path: &Path) -> bool {
        let path = path.to_string_lossy();
        self.0.iter().all(|filter| match (filter.scope, filter.must_match) {
            (Scope::Binary, _) | (Scope::Any, false) => {
                filter.pattern.is_match(&path) == filter.must_match
            }
            _ => true,
        })
    }

    /// Whether `symbol` passes, by its own name and source location.
    pub fn admit_symbol(&self, symbol: &Symbol) -> bool {
        let location = || {
            let frame = symbol.frames().ok()?.last()?;
            Some((frame.file()?, frame.line()))
        };
        self.admit(symbol, || symbol.name(), location)
    }

    /// Whether a call inlined into `symbol` passes, by the call's own name and source location.
    pub fn admit_frame(&self, symbol: &Symbol, frame: &Frame) -> bool {
        self.admit(
            symbol,
            || frame.function().unwrap_or_default(),
            || Some((frame.file()?, frame.line())),
        )
    }

    /// Whether a row of `symbol` passes, by the symbol's name and the row's source location.
    pub fn admit_row(&self, symbol: &Symbol, row: &LineRow) -> bool {
        self.admit(symbol, || symbol.name(), || Some((row.file?, row.line)))
    }

    /// Demangling and reading debug info are slow, so each is asked for only if a filter needs it.
    fn admit<'a>(
        &self,
        symbol: &Symbol,
        name: impl Fn() -> &'a str,
        location: impl FnOnce() -> Option<(&'a str, u32)>,
    ) -> bool {
        let binary = LazyCell::new(|| symbol.binary().path().to_string_lossy());
        let location =
            LazyCell::new(|| location().map(|(file, line)| (file, format!("{file}:{line}"))));
        self.0.iter().all(|Filter { scope, pattern, must_match }| {
            let covers = |part| *scope == part || *scope == Scope::Any;
            let in_source = || match &*location {
                Some((file, with_line)) => pattern.is_match(file) || pattern.is_match(with_line),
                None => pattern.is_match(&binary),
            };
            let matches = covers(Scope::Binary) && pattern.is_match(&binary)
                || covers(Scope::Function) && pattern.is_match(name())
                || covers(Scope::Source) && in_source();
            matches == *must_match
        })
    }
}

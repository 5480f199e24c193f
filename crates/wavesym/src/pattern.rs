//! Choosing functions by name.

use std::fmt;
use std::str::FromStr;

use regex::Regex;

/// A regular expression, searched for in a function's mangled and demangled names.
///
/// A pasted name is full of characters that a regular expression takes for operators, so a name
/// that holds the pattern's very text matches too.
///
/// ```
/// let pattern: wavesym::NamePattern = "scale(float*)".parse()?;
/// assert!(pattern.matches("_Z5scalePf", || "scale(float*)"));
/// # Ok::<(), regex::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct NamePattern(Regex);

impl NamePattern {
    /// Whether either name matches. Demangling is slow, so `name` is asked for only if need be.
    pub fn matches<'n>(&self, symbol: &str, name: impl FnOnce() -> &'n str) -> bool {
        let pasted = self.0.as_str().trim_end_matches(".kd");
        let matches = |name: &str| self.0.is_match(name) || name.contains(pasted);
        matches(symbol) || matches(name())
    }
}

impl FromStr for NamePattern {
    type Err = regex::Error;

    fn from_str(text: &str) -> Result<Self, regex::Error> {
        text.parse().map(Self)
    }
}

impl fmt::Display for NamePattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

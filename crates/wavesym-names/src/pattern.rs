//! Choosing functions by name.

use alloc::string::String;
use alloc::vec::Vec;
use alloc::{format, vec};
use core::fmt;
use core::str::FromStr;

use regex::Regex;

use crate::respelled;

/// What a [short name](crate::short_names) leaves out at the start of an argument: its
/// scopes, or a number's type.
const SCOPES: &str = "(?:[^<>,]*[:)])?";

/// A regular expression or a pasted name, searched for in a function's mangled and demangled names.
///
/// A name is full of characters that a regular expression takes for operators, so the text also
/// matches as it stands, whether it is a whole name, a [short one](crate::short_names), or
/// as c++filt, LLVM or AMD's tools print it.
///
/// ```
/// let pattern: wavesym_names::NamePattern = "scale(float*)".parse()?;
/// assert!(pattern.matches("_Z5scalePf", || "scale(float*)"));
/// # Ok::<(), regex::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct NamePattern {
    text: String,
    /// The text taken as a pasted name and, if it is valid as one, as a regular expression.
    expressions: Vec<Regex>,
}

impl NamePattern {
    /// Whether either name matches. Demangling is slow, so `name` is asked for only if need be.
    pub fn matches<'n>(&self, symbol: &str, name: impl FnOnce() -> &'n str) -> bool {
        let matches = |name: &str| self.expressions.iter().any(|each| each.is_match(name));
        matches(symbol) || matches(name())
    }
}

impl FromStr for NamePattern {
    type Err = regex::Error;

    fn from_str(text: &str) -> Result<Self, regex::Error> {
        let as_name = expression_for(text);
        let mut expressions = vec![Regex::new(&as_name)?];
        if as_name != text {
            expressions.extend(Regex::new(text));
        }
        Ok(Self { text: text.into(), expressions })
    }
}

impl fmt::Display for NamePattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text.fmt(f)
    }
}

/// The expression that finds the names that `pasted` may stand for.
fn expression_for(pasted: &str) -> String {
    let name = respelled(pasted).replace(" >", ">");
    let (name, suffix) = name.split_at(name.find("[clone ").unwrap_or(name.len()));
    let mut expression = String::new();
    for piece in name.trim_end().split_inclusive(['<', '(', ' ']) {
        expression += &regex::escape(piece).replace('>', " ?>").replace('…', ".*");
        if piece.ends_with(['<', '(']) || piece.ends_with(", ") {
            expression += SCOPES;
        }
    }
    if !suffix.is_empty() {
        expression += &format!(".*{}", regex::escape(suffix));
    }
    expression
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_matches_as_any_tool_prints_it() {
        let name = "void ns::each<go()::{lambda(int)#1}, (short)64, ns::box<int> >(ns::job*, void (*)(int))";
        let matches =
            |text: &str| text.parse::<NamePattern>().unwrap().matches("_ZN2ns4eachE", || name);
        let from_a_profiler = name.replace("> >", ">>") + " [clone .kd]";
        for text in [name, &from_a_profiler, "_ZN2ns4eachE.kd", "^void .*(each|all)<"] {
            assert!(matches(text), "{text}");
        }
        for short in ["each<{lambda(int)#1}, 64, box<int>>", "each<…, 64, …>(job*, …)"] {
            assert!(matches(short), "{short}");
        }
        for other in ["each<{lambda(int)#2}", "each<…, 4, …>", "each<…>(ob*", "each [clone .1]"]
        {
            assert!(!matches(other), "{other}");
        }
    }
}

//! Any C++ name, through cpp_demangle, and mended where that differs from other tools.

use alloc::string::String;
use alloc::vec::Vec;

use cpp_demangle::{DemangleOptions, Symbol};

use super::{Bounded, find, literal_suffix};

/// The demangled name, unless it is malformed or grows longer than `limit`.
pub(super) fn demangle(name: &str, with_signature: bool, limit: usize) -> Option<String> {
    let whole = DemangleOptions::new();
    let options = if with_signature { whole } else { whole.no_return_type().no_params() };
    let mut out = Bounded { text: String::with_capacity(4 * name.len()), limit };
    Symbol::new(name).ok()?.structured_demangle(&mut out, &options).ok()?;
    Some(mend_qualifiers(shorten_literals(&out.text)))
}

/// In a conversion operator (`cv`), cpp_demangle parses the arguments of a template parameter
/// (`T_I`, `T0_I`) twice, so each one that nests doubles its time. A real name spells out each
/// such parameter only once.
pub(super) fn may_backtrack_for_ever(name: &str) -> bool {
    const MOST_PARAMETERS: usize = 8;
    let Some(operator) = find(name, "cv").and_then(|at| name.get(at..)) else { return false };
    let is_parameter = |before: &&str| before.trim_end_matches(char::is_numeric).ends_with('T');
    operator.split("_I").filter(is_parameter).count() > MOST_PARAMETERS
}

/// cpp_demangle prints `f<(unsigned int)1>` where GNU's, LLVM's and so AMD's tools print `f<1u>`.
/// Most GPU kernels have such arguments, and people search for the names that they saw there.
fn shorten_literals(name: &str) -> String {
    let (mut short, mut rest) = (String::with_capacity(name.len()), name);
    while let Some((before, from)) = rest.find('(').map(|at| rest.split_at(at)) {
        let (value, suffix, after) = cast_literal(from).unwrap_or(("(", "", from.split_at(1).1));
        short.extend([before, value, suffix]);
        rest = after;
    }
    short + rest
}

/// The number in `(TYPE)NUMBER` at the start of `text`, its suffix, and the text after it.
fn cast_literal(text: &str) -> Option<(&str, &'static str, &str)> {
    let cast = text.strip_prefix('(')?;
    let rest = cast.trim_start_matches(|c: char| c.is_ascii_lowercase() || c == ' ');
    let (suffix, value) =
        (literal_suffix(cast.get(..cast.len() - rest.len())?)?, rest.strip_prefix(')')?);
    let digits = value.strip_prefix('-').unwrap_or(value);
    let after = digits.trim_start_matches(|c: char| c.is_ascii_digit());
    (after.len() < digits.len()).then_some((value.get(..value.len() - after.len())?, suffix, after))
}

/// cpp_demangle may print a type's qualifiers in the middle of it, as in `T<int> const*::type` or
/// `T*<int>`, which is no C++. This moves them to its end.
fn mend_qualifiers(name: String) -> String {
    if !["*::", "&::", " const::", "*<", "&<", " const<"]
        .iter()
        .any(|misplaced| name.contains(misplaced))
    {
        return name;
    }
    let (mut mended, mut depth) = (String::with_capacity(name.len()), 0);
    // Qualifiers that wait for their member's end, and how many brackets were open at its start.
    let mut waiting = Vec::<(String, i32)>::new();
    for (at, character) in name.char_indices() {
        let is_continued =
            name.get(at..).is_some_and(|rest| rest.starts_with("::")) || character == '<';
        let is_in_member = character.is_alphanumeric() || matches!(character, '_' | ':' | '<');
        if is_continued && let Some(start) = trailing_qualifiers(&mended) {
            waiting.push((mended.split_off(start), depth));
        }
        while let Some((qualifiers, _)) = waiting.pop_if(|(_, own)| *own == depth && !is_in_member)
        {
            mended += &qualifiers;
        }
        depth += i32::from(character == '<') - i32::from(character == '>');
        // A space parts two closing brackets, and nothing else.
        if character == '>' && mended.ends_with(' ') && !mended.ends_with("> ") {
            mended.pop();
        }
        mended.push(character);
    }
    mended.extend(waiting.into_iter().rev().map(|(qualifiers, _)| qualifiers));
    mended
}

/// Where the qualifiers after a type's name start. Those after a function's `)` are in their place.
fn trailing_qualifiers(text: &str) -> Option<usize> {
    let mut bare = text;
    while let Some(rest) = bare.strip_suffix(['*', '&']).or_else(|| bare.strip_suffix(" const")) {
        bare = rest;
    }
    let ends_a_type = bare.ends_with(|c: char| c.is_alphanumeric() || matches!(c, '_' | '>'));
    (bare.len() < text.len() && ends_a_type && !bare.ends_with("operator")).then_some(bare.len())
}

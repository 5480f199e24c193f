//! Finds the scopes, template arguments and parameters in a demangled name.

use alloc::vec;
use alloc::vec::Vec;

/// The bytes of `text` that no brackets enclose, with their offsets. An opening bracket is among
/// them, and its closing one is not. `<` and `>` count as brackets only if `angles` is set.
pub(crate) fn outside_brackets(text: &str, angles: bool) -> impl Iterator<Item = (usize, u8)> {
    let mut depth = 0_usize;
    text.bytes().enumerate().filter(move |(_, byte)| {
        let is_outside = depth == 0;
        match byte {
            b'<' | b'>' if !angles => {}
            b'(' | b'[' | b'{' | b'<' => depth += 1,
            b')' | b']' | b'}' | b'>' => depth = depth.saturating_sub(1),
            _ => {}
        }
        is_outside
    })
}

/// Splits `f<int>(char) const` at its last parentheses, into `f<int>` and `char`.
pub(crate) fn split_parameters(name: &str) -> Option<(&str, &str)> {
    let name = &name[..name.rfind(')')?];
    let (open, _) = outside_brackets(name, false).filter(|&(_, byte)| byte == b'(').last()?;
    Some((&name[..open], &name[open + 1..]))
}

/// The ways that a person may write a demangled name. For `void ns::f<2>(int)` they are the whole
/// of it, `ns::f<2>(int)`, `ns::f<2>` and `ns::f`, and each of those without `ns::`.
pub fn spellings(name: &str) -> Vec<&str> {
    let mut starts = vec![0];
    let mut ends = Vec::new();
    for (at, byte) in outside_brackets(name, true) {
        match byte {
            b'<' | b'(' if name[..at].ends_with(|c| c != ' ' && c != ':') => ends.push(at),
            b' ' if name[..at].ends_with(')') => {}
            b' ' | b':' if !name[at + 1..].starts_with(':') => {
                // What came before was a return type or a scope.
                starts.truncate(if byte == b' ' { 1 } else { 2 });
                starts.push(at + 1);
                ends.clear();
            }
            _ => {}
        }
    }
    ends.truncate(2);
    ends.push(name.len());
    starts.iter().flat_map(|&start| ends.iter().map(move |&end| &name[start..end])).collect()
}

/// The function's own word, which all demanglers print alike: `f` for `void ns::f<2>(int)`.
pub fn identifier(name: &str) -> &str {
    let shortest = spellings(name).into_iter().min_by_key(|spelling| spelling.len());
    shortest.and_then(|word| word.split(['[', '.']).next()).unwrap_or(name)
}

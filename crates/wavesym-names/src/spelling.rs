//! Rewrites the names that other tools print into the form that [`demangle`](crate::demangle) gives.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::parts::split_parameters;

/// A kernel's name without the `.kd` of its descriptor, in any of the ways that tools print that.
pub fn kernel_name(name: &str) -> &str {
    [" [clone .kd]", " (.kd)", ".kd"].iter().find_map(|end| name.strip_suffix(end)).unwrap_or(name)
}

/// Rewrites a name that LLVM, c++filt or a profiler printed as this crate would print it.
pub fn respelled(pasted: &str) -> String {
    let (name, suffix) = split_suffix(kernel_name(pasted));
    let name = with_gnu_numbers(&without_inner_return_types(name));
    // Matches do not overlap, so `>>>` takes two passes.
    let name = name.replace(">>", "> >").replace(">>", "> >");
    if !suffix.is_empty() {
        return format!("{name} [clone {}]", kernel_name(&suffix));
    }
    // After a lambda among its template arguments, LLVM and GNU often read a function's parameters
    // differently. The lambda belongs to one function only, so they can be left out.
    if pasted.contains("'lambda")
        && name.ends_with(')')
        && let Some((function, _)) = split_parameters(&name)
        && function.ends_with('>')
    {
        return function.into();
    }
    name
}

/// Splits off what the compiler has appended to a name. LLVM prints that as ` (.a.b)`, and c++filt
/// as ` [clone .a] [clone .b]`.
fn split_suffix(name: &str) -> (&str, String) {
    let gnu = || name.strip_suffix(']')?.split_once(" [clone .");
    let llvm = || name.strip_suffix(')')?.rsplit_once(" (.");
    match gnu().or_else(llvm) {
        Some((name, suffix)) => (name, format!(".{}", suffix.replace("] [clone ", ""))),
        None => (name, String::new()),
    }
}

/// Turns `f<void g<int>()::Local>` into `f<g<int>()::Local>`. LLVM gives the return type of a
/// function that is only the scope of another name, and GNU does not.
fn without_inner_return_types(name: &str) -> String {
    let mut out = String::with_capacity(name.len());
    // For each open list of arguments, the part of the current one that may be a return type.
    let mut outer = Vec::new();
    let mut return_type = 0..0;
    for (at, character) in name.char_indices() {
        let rest = &name[at + character.len_utf8()..];
        match character {
            '<' | '(' => {
                let is_after_template = out.ends_with('>');
                outer.push((return_type, is_after_template));
                return_type = out.len() + 1..out.len() + 1;
            }
            '>' | ')' => {
                let (enclosing, is_after_template) = outer.pop().unwrap_or_default();
                return_type = enclosing;
                if is_after_template && rest.trim_start_matches(" const").starts_with("::") {
                    out.drain(return_type.clone());
                    return_type.end = return_type.start;
                }
            }
            ' ' if out.ends_with(',') => return_type = out.len() + 1..out.len() + 1,
            ' ' if !rest.starts_with("const") && !rest.starts_with('>') => {
                return_type.end = out.len() + 1;
            }
            _ => {}
        }
        out.push(character);
    }
    out
}

/// Turns LLVM's `'lambda'(int)`, `'lambda0'(int)` and `'unnamed'` into GNU's `{lambda(int)#1}`,
/// `{lambda(int)#2}` and `{unnamed type#1}`, and a lambda's `auto` parameters into `auto:1` and on.
fn with_gnu_numbers(name: &str) -> String {
    let mut out = String::with_capacity(name.len());
    // For each open parenthesis, the number of the lambda whose parameters it starts, if any.
    let mut open = Vec::new();
    let mut autos = 0;
    let mut rest = name;
    while let Some(character) = rest.chars().next() {
        if let Some((number, after)) = numbered(rest, "'lambda")
            && let Some(parameters) = after.strip_prefix('(')
        {
            out += "{lambda(";
            open.push(Some(number));
            autos = 0;
            rest = parameters;
        } else if let Some((number, after)) = numbered(rest, "'unnamed") {
            out += &format!("{{unnamed type#{number}}}");
            rest = after;
        } else if let Some(after) = rest.strip_prefix("auto")
            && matches!(open.last(), Some(Some(_)))
            && out.ends_with(['(', ' '])
            && after.starts_with([')', ',', ' ', '&', '*'])
        {
            autos += 1;
            out += &format!("auto:{autos}");
            rest = after;
        } else {
            out.push(character);
            rest = &rest[character.len_utf8()..];
            if character == '(' {
                open.push(None);
            } else if character == ')'
                && let Some(Some(number)) = open.pop()
            {
                out += &format!("#{number}}}");
            }
        }
    }
    out
}

/// If `text` starts with `word`, a number and a quote: GNU's number for that, and what follows.
fn numbered<'t>(text: &'t str, word: &str) -> Option<(u64, &'t str)> {
    let (digits, rest) = text.strip_prefix(word)?.split_once('\'')?;
    let number = if digits.is_empty() { 1 } else { u64::from(digits.parse::<u32>().ok()?) + 2 };
    Some((number, rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each name is llvm-cxxfilt's or c++filt's, and then the same in GNU's form.
    #[test]
    fn other_tools_names_are_respelled() {
        for (theirs, ours) in [
            ("f(g()::'lambda'(int))", "f(g()::{lambda(int)#1})"),
            ("f(g()::'lambda'(auto&, auto))", "f(g()::{lambda(auto:1&, auto:2)#1})"),
            ("f<g()::'lambda0'(h()::'lambda'())>", "f<g()::{lambda(h()::{lambda()#1})#2}>"),
            ("void f<4, int* g<int>()::'lambda'()>()", "void f<4, g<int>()::{lambda()#1}>"),
            ("f(S::'unnamed', S::'unnamed3')", "f(S::{unnamed type#1}, S::{unnamed type#5})"),
            ("f<a<b<c>>>() (.kd)", "f<a<b<c> > >()"),
            ("f() (.intern.b04f.kd)", "f() [clone .intern.b04f]"),
            ("f() [clone .intern] [clone .b04f] [clone .kd]", "f() [clone .intern.b04f]"),
            ("f() [clone .kd]", "f()"),
            ("_Z1fv.kd", "_Z1fv"),
        ] {
            assert_eq!(respelled(theirs), ours);
        }
    }
}

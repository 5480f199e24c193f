//! Shortens the names of templates, which can have thousands of characters, to a few dozen.
//!
//! Here a *path* is a name without its return type and parameters, and a *fork* is an offset at
//! which one path first differs from another.

use alloc::string::String;
use alloc::vec::Vec;
use alloc::{format, vec};
use core::iter::zip;

use crate::Name;
use crate::parts::{outside_brackets, split_parameters};

/// A name that is no longer than this without its scopes keeps all its template arguments.
const SHORT_ENOUGH: usize = 64;
const GAP: &str = "…";

/// A short name for each of some distinct functions, such that no two are alike.
///
/// The return type, the parameters and the scopes are left out. If that is still long, so is each
/// template argument that is not needed to tell the function from the others:
/// `reduce<…, 256, pair<…, float>, …>`. Where names would then be alike, scopes come back, then the
/// parameters that differ, and then all the rest.
pub fn short_names(names: &[&Name]) -> Vec<String> {
    let paths = Vec::from_iter(names.iter().map(|name| name.without_signature()));
    let forks = forks(&paths);
    let abridged = |n: usize, keep_scopes| abridge(paths[n], &forks[n], keep_scopes);

    let mut short = Vec::from_iter((0..names.len()).map(|n| abridged(n, false)));
    for group in alike(&short) {
        if group.iter().any(|&n| paths[n] != paths[group[0]]) {
            group.iter().for_each(|&n| short[n] = abridged(n, true));
        }
    }
    for overloads in alike(&short) {
        let lists = abridge_parameters(overloads.iter().map(|&n| names[n].demangled()));
        zip(overloads, lists).for_each(|(n, list)| short[n] += &list);
    }
    for whole in [Name::demangled, Name::mangled] {
        alike(&short).concat().into_iter().for_each(|n| short[n] = whole(names[n]).into());
    }
    short
}

/// For each name that occurs more than once, the indexes at which it does.
fn alike(names: &[String]) -> Vec<Vec<usize>> {
    let mut order = Vec::from_iter(0..names.len());
    order.sort_by_key(|&n| (names[n].len(), &names[n]));
    let runs = order.chunk_by(|&a, &b| names[a] == names[b]);
    runs.filter(|run| run.len() > 1).map(Vec::from).collect()
}

/// The parameter lists of some overloads, each with what tells it from the others.
fn abridge_parameters<'n>(overloads: impl Iterator<Item = &'n str>) -> Vec<String> {
    let parameters = |name| split_parameters(name).map_or("", |(_, parameters)| parameters);
    // In angle brackets, parameters are abridged as template arguments are.
    let lists = Vec::from_iter(overloads.map(|name| format!("<{}>", parameters(name))));
    let lists = Vec::from_iter(lists.iter().map(String::as_str));
    let in_parentheses = |list: String| {
        format!("({})", list.trim_start_matches('<').strip_suffix('>').unwrap_or(&list))
    };
    zip(&lists, forks(&lists))
        .map(|(list, forks)| in_parentheses(abridge(list, &forks, false)))
        .collect()
}

/// For each path, the offsets at which it first differs from some other path, in order.
///
/// In sorted order, what two paths have in common is the least that any neighbours between them
/// have. So a path's forks are the running minimums of those lengths, going each way from it.
fn forks(paths: &[&str]) -> Vec<Vec<usize>> {
    let mut order: Vec<usize> = (0..paths.len()).collect();
    order.sort_unstable_by_key(|&n| paths[n]);
    let common_length =
        |a: &str, b| zip(a.bytes(), str::bytes(b)).take_while(|(a, b)| a == b).count();
    let compare = |&[a, b]: &[usize; 2]| (common_length(paths[a], paths[b]), a, b);
    let neighbours: Vec<_> = order.array_windows().map(compare).collect();

    let mut forks = vec![Vec::new(); paths.len()];
    let mut sweep = |steps: &mut dyn Iterator<Item = (usize, usize)>| {
        let mut minimums = Vec::new();
        for (length, n) in steps {
            minimums.truncate(minimums.partition_point(|&minimum| minimum < length));
            minimums.push(length);
            forks[n].extend(&minimums);
        }
    };
    sweep(&mut neighbours.iter().map(|&(length, _, after)| (length, after)));
    sweep(&mut neighbours.iter().rev().map(|&(length, before, _)| (length, before)));
    forks.iter_mut().for_each(|forks| forks.sort_unstable());
    forks
}

/// A path with all its template arguments if that is short, and otherwise with those at `forks`.
fn abridge(path: &str, forks: &[usize], keep_scopes: bool) -> String {
    let mut whole = String::new();
    let fits = words(path).all(|(_, word, mark)| {
        whole.extend([if keep_scopes { word } else { unscoped(word, whole.ends_with('>')) }, mark]);
        whole.len() <= SHORT_ENOUGH
    });
    if fits {
        return whole;
    }

    // Each template argument is written, and is taken back at its end unless it has a fork.
    struct Argument {
        start: usize,
        is_needed: bool,
    }
    let mut out = String::new();
    let mut open = Vec::<Argument>::new();
    let mut forks = forks.iter().peekable();
    for (end, word, mark) in words(path) {
        out.push_str(if keep_scopes { word } else { unscoped(word, out.ends_with('>')) });
        let mut has_fork = false;
        while forks.next_if(|&&fork| fork < end).is_some() {
            has_fork = true;
        }
        if has_fork {
            let unmarked = open.iter_mut().rev().take_while(|argument| !argument.is_needed);
            unmarked.for_each(|argument| argument.is_needed = true);
        }
        if mark != "<"
            && let Some(Argument { start, is_needed: false }) = open.pop()
        {
            out.truncate(start);
            match out.strip_suffix(", ") {
                Some(before) if before.ends_with(GAP) => out.truncate(before.len()),
                _ => out.push_str(GAP),
            }
        }
        out.push_str(mark);
        if mark == "<" || mark == ", " {
            open.push(Argument { start: out.len(), is_needed: false });
        }
    }
    out
}

/// Cuts a path after each `<`, `>` and `,` that is in no other brackets. Each item is the offset at
/// which a piece ends, its word, and that mark.
fn words(path: &str) -> impl Iterator<Item = (usize, &str, &'static str)> {
    let mut end = 0;
    core::iter::from_fn(move || {
        let rest = path.get(end..).filter(|rest| !rest.is_empty())?;
        let next =
            outside_brackets(rest, false).find(|(_, byte)| matches!(byte, b'<' | b'>' | b','));
        let (length, mark) = match next {
            Some((at, b'<')) => (at, "<"),
            Some((at, b'>')) => (at, ">"),
            Some((at, _)) => (at, ", "),
            None => (rest.len(), ""),
        };
        end += length + 1;
        Some((end, rest[..length].trim_ascii(), mark))
    })
}

/// `ns::pair` as `pair`, and `(unsigned int)8` as `8`. A member of a template keeps its `::`.
fn unscoped(word: &str, follows_template: bool) -> &str {
    let is_number = word.starts_with('(') && word.ends_with(|last: char| last.is_ascii_digit());
    if is_number
        && let Some((_, number)) = word.rsplit_once(')')
        && !number.contains(':')
    {
        return number;
    }
    let colons = outside_brackets(word, false).filter(|&(_, byte)| byte == b':');
    let last = colons.last().map(|(at, _)| at);
    match last {
        // A pointer to a member is nothing without its class.
        Some(last) if word[last..].starts_with(":*") => word,
        Some(last) if follows_template => word.get(last.saturating_sub(1)..).unwrap_or(word),
        Some(last) => &word[last + 1..],
        None => word,
    }
}

#[cfg(test)]
mod tests {
    use alloc::collections::BTreeSet;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// A name that is not mangled is its own path.
    fn short(symbols: &[impl AsRef<str>]) -> Vec<String> {
        let names = Vec::from_iter(symbols.iter().map(|symbol| Name::from(symbol.as_ref())));
        short_names(&Vec::from_iter(&names))
    }

    #[test]
    fn only_what_tells_names_apart_is_kept() {
        let name = |size, value| {
            let config = "lib::wrapped_default_configuration<lib::a, lib::b>";
            format!("lib::reduce<{config}, (short){size}, lib::pair<int, {value}>, {config} >")
        };
        assert_eq!(
            short(&[name(64, "float"), name(256, "float"), name(256, "lib::half")]),
            [
                "reduce<…, 64, …>",
                "reduce<…, 256, pair<…, float>, …>",
                "reduce<…, 256, pair<…, half>, …>",
            ]
        );
        assert_eq!(short(&[name(64, "float")]), ["reduce<…>"]);
    }

    #[test]
    fn nothing_is_cut_inside_brackets() {
        for (whole, expected) in [
            ("ns::tagged[abi:v1]", "tagged[abi:v1]"),
            (
                "k<f(ns::A, int)::{lambda(ns::B<int>, auto:1)#1}>",
                "k<{lambda(ns::B<int>, auto:1)#1}>",
            ),
            (
                "k<void (*)(ns::A), int ns::A::*, (ns::Mode)2>",
                "k<void (*)(ns::A), int ns::A::*, 2>",
            ),
            ("k<(anonymous namespace)::vec3>", "k<vec3>"),
        ] {
            assert_eq!(short(&[whole]), [expected]);
        }
    }

    #[test]
    fn scopes_and_then_parameters_come_back_where_they_are_needed() {
        assert_eq!(
            short(&[
                "_ZN1a1fEv",
                "_ZN1b1fEv",
                "_Z1gi",
                "_Z1gf",
                "_ZN1a1hIiEEvT_",
                "_Z1kv",
                "_ZL1kv"
            ]),
            ["a::f", "b::f", "g(int)", "g(float)", "h<int>", "_Z1kv", "_ZL1kv"]
        );
    }

    #[test]
    fn overloads_keep_only_the_parameters_that_differ() {
        let symbol =
            |engine| format!("_ZN3rng8generateIfEEvPNS_3{engine}EPFviEN3rng60{}Ej", "x".repeat(60));
        assert_eq!(
            short(&[symbol("mrg"), symbol("xor")]),
            ["generate<float>(mrg*, …)", "generate<float>(xor*, …)"]
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn different_names_stay_different(
            names in prop::collection::btree_set("(a::|é::)?f<(x{60}, )?(<|>|, |::|é|a|\\(|\\)1){0,6}", 0..12),
        ) {
            let names = Vec::from_iter(names);
            prop_assert_eq!(BTreeSet::from_iter(short(&names)).len(), names.len());
        }

        #[test]
        fn forks_are_where_a_path_leaves_each_other(
            paths in prop::collection::vec("(a{15})?[ab]{0,5}", 0..9),
        ) {
            let paths = Vec::from_iter(paths.iter().map(String::as_str));
            for (n, forks) in forks(&paths).into_iter().enumerate() {
                let others = paths.iter().enumerate().filter(|&(other, _)| other != n);
                let lengths = others.map(|(_, other)| {
                    zip(other.bytes(), paths[n].bytes()).take_while(|(a, b)| a == b).count()
                });
                prop_assert_eq!(BTreeSet::from_iter(forks), BTreeSet::from_iter(lengths));
            }
        }
    }
}

//! Names of a few dozen characters, for templates whose own have thousands.

use std::iter::zip;
use std::num::NonZeroUsize;

use foldhash::{HashMap, HashMapExt};
use wavesym_dwarf::Name;

use super::Listed;
use crate::names::parameters_start;
use crate::parallel;

/// A name that is no longer than this without its scopes keeps all its template arguments.
const ROOMY: usize = 64;
const GAP: &str = "…";

/// A short name for each kernel, such that different kernels have different names.
///
/// The return type, the parameters and the scopes are left out. If that is still long, so is each
/// template argument that is not needed to tell the kernel from the others:
/// `reduce<…, 256, pair<…, float>, …>`. Where names would then be alike, scopes come back, then the
/// parameters that differ, and then all the rest.
pub fn short_names(kernels: &[&Listed<'_>], threads: NonZeroUsize) -> Vec<String> {
    // A library has each kernel once for every target.
    let (mut names, mut numbers) = (Vec::new(), HashMap::new());
    let places: Vec<usize> = kernels
        .iter()
        .map(|kernel| {
            *numbers.entry(kernel.symbol()).or_insert_with(|| {
                names.push(&*kernel.name);
                names.len() - 1
            })
        })
        .collect();
    let short = shorten(&names, threads);
    if short.len() == places.len() {
        return short;
    }
    places.into_iter().map(|place| short[place].clone()).collect()
}

/// Like [`short_names`], for distinct functions that are known only by their mangled names.
pub fn short_symbols(symbols: &[&str], threads: NonZeroUsize) -> Vec<String> {
    let name = |symbol: &&str| Name::new(symbol.as_bytes(), &Default::default());
    let names: Vec<_> = symbols.iter().map(name).collect();
    shorten(&Vec::from_iter(&names), threads)
}

fn shorten(names: &[&Name], threads: NonZeroUsize) -> Vec<String> {
    let paths = parallel::map(names, threads, |name| name.without_signature());
    let paths: Vec<&str> = paths.iter().map(|path| &**path).collect();
    let forks = forks(&paths);
    let abridged = |n: usize, scopes| abridge(paths[n], &forks[n], scopes);

    let mut short =
        parallel::map(&Vec::from_iter(0..names.len()), threads, |&n| abridged(n, false));
    let mut groups = alike(&short);
    if groups.is_empty() {
        return short;
    }
    for group in groups.iter().filter(|group| group.iter().any(|&n| paths[n] != paths[group[0]])) {
        group.iter().for_each(|&n| short[n] = abridged(n, true));
    }
    groups = alike(&short);
    for overloads in &groups {
        let lists = abridge_parameters(overloads.iter().map(|&n| names[n].demangled()));
        zip(overloads, lists).for_each(|(&n, list)| short[n] += &list);
    }
    for whole in [Name::demangled, Name::mangled] {
        alike(&short).concat().into_iter().for_each(|n| short[n] = whole(names[n]).into());
    }
    short
}

/// The places of each name that occurs more than once.
fn alike(names: &[String]) -> Vec<Vec<usize>> {
    let mut order = Vec::from_iter(0..names.len());
    order.sort_by_key(|&n| (names[n].len(), &names[n]));
    let runs = order.chunk_by(|&a, &b| names[a] == names[b]);
    runs.filter(|run| run.len() > 1).map(Vec::from).collect()
}

/// The parameter lists of some overloads, each with what tells it from the others.
fn abridge_parameters<'n>(overloads: impl Iterator<Item = &'n str>) -> Vec<String> {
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

/// What stands in a demangled name's last parentheses.
fn parameters(name: &str) -> &str {
    let name = &name[..name.rfind(')').map_or(0, |close| close + 1)];
    parameters_start(name).map_or("", |open| &name[open + 1..name.len() - 1])
}

/// For each path, the offsets at which it first differs from some other path, in order.
///
/// In sorted order, what two paths have in common is the least that any neighbours between them
/// have. So a path's forks are the record lows of those lengths, looking each way from it.
fn forks(paths: &[&str]) -> Vec<Vec<usize>> {
    let mut order: Vec<usize> = (0..paths.len()).collect();
    order.sort_unstable_by_key(|&n| paths[n]);
    let common = |pair: &[usize]| (common_length(paths[pair[0]], paths[pair[1]]), pair[0], pair[1]);
    let neighbours: Vec<_> = order.windows(2).map(common).collect();

    let mut forks = vec![Vec::new(); paths.len()];
    let mut sweep = |steps: &mut dyn Iterator<Item = (usize, usize)>| {
        let mut lows = Vec::new();
        for (length, n) in steps {
            lows.truncate(lows.partition_point(|&low| low < length));
            lows.push(length);
            forks[n].extend(&lows);
        }
    };
    sweep(&mut neighbours.iter().map(|&(length, _, after)| (length, after)));
    sweep(&mut neighbours.iter().rev().map(|&(length, before, _)| (length, before)));
    forks.iter_mut().for_each(|forks| forks.sort_unstable());
    forks
}

/// How many bytes two paths start with alike, which is often hundreds.
fn common_length(a: &str, b: &str) -> usize {
    let (a, b) = (a.as_bytes(), b.as_bytes());
    let blocks = zip(a.as_chunks::<16>().0, b.as_chunks::<16>().0).take_while(|(a, b)| a == b);
    let start = 16 * blocks.count();
    start + zip(&a[start..], &b[start..]).take_while(|(a, b)| a == b).count()
}

/// A path with all its template arguments if that is short, and otherwise with those at `forks`.
fn abridge(path: &str, forks: &[usize], scopes: bool) -> String {
    let mut whole = String::new();
    let fits = words(path).all(|(_, word, mark)| {
        whole.extend([if scopes { word } else { unscoped(word, whole.ends_with('>')) }, mark]);
        whole.len() <= ROOMY
    });
    if fits {
        return whole;
    }

    // Each template argument is written, and is taken back at its end unless it has a fork.
    struct Argument {
        start: usize,
        is_needed: bool,
    }
    let (mut out, mut open) = (String::new(), Vec::<Argument>::new());
    let mut forks = forks.iter().peekable();
    for (end, word, mark) in words(path) {
        out.push_str(if scopes { word } else { unscoped(word, out.ends_with('>')) });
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

/// Cuts a path after each `<`, `>` and `,` that is in no other brackets: where the piece ends, its
/// word, and that mark.
fn words(path: &str) -> impl Iterator<Item = (usize, &str, &'static str)> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let rest = path.get(end..).filter(|rest| !rest.is_empty())?;
        let mut length = memchr::memchr3(b'<', b'>', b',', rest.as_bytes()).unwrap_or(rest.len());
        if has_brackets(&rest[..length]) {
            let mut marks = outside_brackets(rest).filter(|(_, byte)| b"<>,".contains(byte));
            length = marks.next().map_or(rest.len(), |(at, _)| at);
        }
        let mark = match rest.as_bytes().get(length) {
            Some(b'<') => "<",
            Some(b'>') => ">",
            Some(_) => ", ",
            None => "",
        };
        end += length + 1;
        Some((end, rest[..length].trim_ascii(), mark))
    })
}

/// `ns::pair` as `pair`, and `(unsigned int)8` as `8`. A member of a template keeps its `::`.
fn unscoped(word: &str, follows_template: bool) -> &str {
    let is_number = word.starts_with('(') && word.ends_with(|last: char| last.is_ascii_digit());
    let last = if !has_brackets(word) {
        memchr::memrchr(b':', word.as_bytes())
    } else if is_number
        && let Some((_, number)) = word.rsplit_once(')')
        && !number.contains(':')
    {
        return number;
    } else {
        outside_brackets(word).filter(|&(_, byte)| byte == b':').last().map(|(at, _)| at)
    };
    match last {
        // A pointer to a member is nothing without its class.
        Some(last) if word[last..].starts_with(":*") => word,
        Some(last) if follows_template => word.get(last.saturating_sub(1)..).unwrap_or(word),
        Some(last) => &word[last + 1..],
        None => word,
    }
}

fn has_brackets(text: &str) -> bool {
    memchr::memchr3(b'(', b'[', b'{', text.as_bytes()).is_some()
}

/// The bytes that no round, square or curly brackets are open after, each with its place.
fn outside_brackets(text: &str) -> impl Iterator<Item = (usize, u8)> {
    let mut depth = 0_usize;
    text.bytes().enumerate().filter(move |(_, byte)| {
        depth = match byte {
            b'(' | b'[' | b'{' => depth + 1,
            b')' | b']' | b'}' => depth.saturating_sub(1),
            _ => depth,
        };
        depth == 0
    })
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// A name that is not mangled is its own path.
    fn short(symbols: &[impl AsRef<str>]) -> Vec<String> {
        let name = |symbol: &str| Name::new(symbol.as_bytes(), &Default::default());
        let names = Vec::from_iter(symbols.iter().map(|symbol| name(symbol.as_ref())));
        shorten(&Vec::from_iter(&names), NonZeroUsize::MIN)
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

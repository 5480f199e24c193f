//! Says why a name matches nothing, and what may have been meant.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::fmt;
use std::num::NonZeroUsize;

use wavesym_names::{respelled, spellings};

use super::nearest::NearestNames;
use super::{Catalog, CodeKind, Entry, for_each};
use crate::kernels::short_symbols;
use crate::{Function, NamePattern, Target, demangle};

/// What there is instead, after a name has matched nothing in the objects that were chosen. It
/// prints as the end of the message which says that.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Alternatives {
    /// Only objects that were not chosen have the name. They are for these targets.
    Elsewhere(BTreeSet<Target>),
    /// No object has the name. These are the nearest, in their short forms, if any is near.
    Nearest(Vec<String>),
}

impl Alternatives {
    /// Searches all of `catalogs` for `pattern`, among the functions that `is_eligible` accepts.
    pub fn to_pattern(
        catalogs: &[Catalog],
        pattern: &NamePattern,
        is_eligible: fn(&Function<'_>) -> bool,
        threads: NonZeroUsize,
    ) -> Self {
        let matches = |symbol: &str, name: &str| pattern.matches(symbol, || name);
        Self::search(catalogs, &pattern.to_string(), matches, is_eligible, threads)
    }

    /// Searches all of `catalog` for a name as [`Functions`](super::Functions) takes it.
    pub fn to_name(catalog: &Catalog, wanted: &str, threads: NonZeroUsize) -> Self {
        let wanted = respelled(wanted);
        let matches =
            |symbol: &str, name: &str| symbol == wanted || spellings(name).contains(&&*wanted);
        Self::search(std::slice::from_ref(catalog), &wanted, matches, |_| true, threads)
    }

    /// The nearest to `pattern` among some mangled names.
    pub fn among<'s>(symbols: impl IntoIterator<Item = &'s str>, pattern: &NamePattern) -> Self {
        let mut nearest = NearestNames::to(&pattern.to_string());
        symbols.into_iter().for_each(|symbol| nearest.offer(symbol, &demangle(symbol)));
        Self::nearest(&nearest)
    }

    fn search(
        catalogs: &[Catalog],
        wanted: &str,
        matches: impl Fn(&str, &str) -> bool,
        is_eligible: fn(&Function<'_>) -> bool,
        threads: NonZeroUsize,
    ) -> Self {
        let entries = catalogs.iter().flat_map(Catalog::entries);
        let objects = Vec::from_iter(entries.filter(|entry| entry.kind == CodeKind::Object));
        let symbols_of = |entry: &Entry| {
            let Ok(module) = entry.open_in_place() else { return Vec::new() };
            let functions = module.object().functions().filter(is_eligible);
            Vec::from_iter(functions.map(|function| function.symbol().to_owned()))
        };
        // A library has each name once for every target, and demangling is the slow part.
        let mut verdicts = foldhash::HashMap::default();
        let mut targets = BTreeSet::new();
        let mut nearest = NearestNames::to(wanted);
        let Ok(()) = for_each(&objects, threads, symbols_of, |entry, symbols| {
            for symbol in symbols {
                let is_match = verdicts.entry(symbol).or_insert_with_key(|symbol: &String| {
                    let name = demangle(symbol);
                    nearest.offer(symbol, &name);
                    matches(symbol, &name)
                });
                if *is_match {
                    targets.extend(entry.target);
                }
            }
            Ok::<_, Infallible>(())
        });
        if targets.is_empty() { Self::nearest(&nearest) } else { Self::Elsewhere(targets) }
    }

    fn nearest(names: &NearestNames) -> Self {
        Self::Nearest(short_symbols(&names.symbols(), NonZeroUsize::MIN))
    }
}

impl fmt::Display for Alternatives {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Elsewhere(targets) => {
                let targets = Vec::from_iter(targets.iter().map(Target::to_string)).join(", ");
                write!(f, " in the chosen objects; it is built for {targets} only")
            }
            Self::Nearest(names) if names.is_empty() => Ok(()),
            Self::Nearest(names) => write!(f, "; did you mean '{}'?", names.join("' or '")),
        }
    }
}

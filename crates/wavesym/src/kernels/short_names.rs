//! Short names for the kernels of a listing.

use std::num::NonZeroUsize;

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use wavesym_names::Name;

use super::Listed;
use crate::internal::parallel;

/// A [short name](wavesym_names::short_names) for each kernel, such that different kernels have
/// different names: `reduce<…, 256, pair<…, float>, …>`.
pub fn short_names(kernels: &[&Listed<'_>], threads: NonZeroUsize) -> Vec<String> {
    // A library has each kernel once for every target.
    let mut names = IndexMap::<_, _, RandomState>::default();
    let indexes: Vec<_> =
        kernels.iter().map(|kernel| names.insert_full(kernel.symbol(), &*kernel.name).0).collect();
    let short = shorten(&Vec::from_iter(names.into_values()), threads);
    indexes.into_iter().map(|index| short[index].clone()).collect()
}

/// Like [`short_names`], for distinct functions that are known only by their mangled names.
pub fn short_symbols(symbols: &[&str], threads: NonZeroUsize) -> Vec<String> {
    let names = Vec::from_iter(symbols.iter().copied().map(Name::from));
    shorten(&Vec::from_iter(&names), threads)
}

fn shorten(names: &[&Name], threads: NonZeroUsize) -> Vec<String> {
    // Demangling is the slow part, so it is done first, on all threads. Each name keeps the result.
    parallel::map(names, threads, |name| name.without_signature());
    wavesym_names::short_names(names)
}

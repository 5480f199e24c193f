//! Looks among all objects under the search paths for those that have the right size and kernels.

use std::convert::Infallible;

use wavesym::catalog::{self, Catalog, CodeKind, Entry};

use super::{Finder, Found, Search, Wanted, lock};
use crate::intern::{Map, Set};

impl Finder {
    /// The candidates for each object.
    pub(super) fn by_content(&self, wanted: &[&Wanted]) -> Vec<Vec<Found>> {
        if wanted.is_empty() {
            return Vec::new();
        }
        let fingerprints: Vec<_> = wanted.iter().map(|one| one.fingerprint()).collect();
        let mut searched = lock(&self.searched);
        let pairs = fingerprints.iter().copied().zip(wanted.iter().copied());
        let new: Map<_, _> = pairs.filter(|(key, _)| !searched.contains_key(key)).collect();
        if !new.is_empty() {
            let candidates = self.scan(&Vec::from_iter(new.values().copied()));
            searched.extend(new.into_keys().zip(candidates));
        }
        fingerprints.iter().map(|fingerprint| searched[fingerprint].clone()).collect()
    }

    /// Opens each entry at most once, and only if its size and processor are wanted, since that
    /// may mean inflating a bundle.
    fn scan(&self, wanted: &[&Wanted]) -> Vec<Vec<Found>> {
        let mut by_size = Map::<_, Vec<_>>::default();
        for (index, one) in wanted.iter().enumerate() {
            by_size.entry(one.image_size()).or_default().push(index);
        }
        let suitors = |entry: &Entry| -> Vec<usize> {
            let sized =
                [Some(entry.size()), None].into_iter().filter_map(|size| by_size.get(&size));
            let runs =
                |&n: &usize| entry.target().is_some_and(|t| wanted[n].accepts(t.processor, true));
            sized.flatten().copied().filter(runs).collect()
        };
        let open = |entry: &Entry| entry.open().map(|module| Found::new(module, entry.to_string()));

        let entries: Vec<_> = self.entries().filter(|entry| !suitors(entry).is_empty()).collect();
        let (mut candidates, mut seen) = (vec![Vec::new(); wanted.len()], Set::default());
        let Ok(()) = catalog::for_each(&entries, self.search.threads, open, |entry, found| {
            if let Some(found) = found.ok().filter(|found| seen.insert(found.content)) {
                let found = Found { inferred: true, ..found };
                for n in suitors(entry) {
                    candidates[n].extend(self.check(wanted[n], found.clone()));
                }
            }
            Ok::<_, Infallible>(())
        });

        for (one, candidates) in wanted.iter().zip(&mut candidates) {
            let exact =
                |found: &Found| one.accepts(found.module.object().target().processor, false);
            if candidates.iter().any(exact) {
                candidates.retain(exact);
            }
        }
        candidates
    }

    fn entries(&self) -> impl Iterator<Item = &Entry> {
        let catalogs = self.catalogs.get_or_init(|| {
            let mut options = catalog::Options::default();
            let Search { access, limits, threads, .. } = self.search;
            (options.access, options.limits, options.threads) = (access, limits.files, threads);
            options.pipes = true;
            self.search.paths.iter().map(|path| Catalog::open_with(path, &options)).collect()
        });
        let entries = catalogs.iter().flatten().flat_map(Catalog::entries);
        entries.filter(|entry| entry.kind() == CodeKind::Object)
    }
}

//! Looks among all objects under the search paths for those that have the right size and kernels.

use std::collections::{HashMap, HashSet};
use std::convert::Infallible;

use super::{Finder, Found, Wanted};
use crate::Error;
use crate::catalog::{self, Catalog, CodeKind, Entry};
use crate::internal::parallel::lock;

impl Finder {
    /// The candidates for each object.
    pub(super) fn by_content(&self, wanted: &[&Wanted]) -> Vec<Vec<Found>> {
        if wanted.is_empty() {
            return Vec::new();
        }
        let fingerprints: Vec<_> = wanted.iter().map(|one| one.fingerprint()).collect();
        let mut searched = lock(&self.searched);
        let pairs = fingerprints.iter().copied().zip(wanted.iter().copied());
        let new: HashMap<_, _> = pairs.filter(|(key, _)| !searched.contains_key(key)).collect();
        if !new.is_empty() {
            let candidates = self.scan(&Vec::from_iter(new.values().copied()));
            searched.extend(new.into_keys().zip(candidates));
        }
        fingerprints.iter().map(|fingerprint| searched[fingerprint].clone()).collect()
    }

    /// Opens each entry at most once, and only if its size and processor are wanted, since that
    /// may mean inflating a bundle.
    fn scan(&self, wanted: &[&Wanted]) -> Vec<Vec<Found>> {
        let mut by_size = HashMap::<_, Vec<_>>::default();
        for (index, one) in wanted.iter().enumerate() {
            by_size.entry(one.image_size()).or_default().push(index);
        }
        let wanted_like = |entry: &Entry| -> Vec<usize> {
            let sized =
                [Some(entry.size()), None].into_iter().filter_map(|size| by_size.get(&size));
            let runs =
                |&n: &usize| entry.target().is_some_and(|t| wanted[n].accepts(t.processor, true));
            sized.flatten().copied().filter(runs).collect()
        };
        let open = |entry: &Entry| {
            let found = Found::named(self.modules.share(&entry.open()?)?, entry.to_string());
            Ok::<_, Error>(Found { inferred: true, ..found })
        };

        let entries: Vec<_> =
            self.entries().filter(|entry| !wanted_like(entry).is_empty()).collect();
        let mut candidates = vec![Vec::new(); wanted.len()];
        let mut seen = HashSet::new();
        let Ok(()) = catalog::for_each(&entries, self.options.threads, open, |entry, found| {
            if let Ok(found) = found
                && seen.insert(found.checksum)
            {
                let fitting =
                    wanted_like(entry).into_iter().filter(|&n| wanted[n].fits(&found.module));
                fitting.for_each(|n| candidates[n].push(found.clone()));
            }
            Ok::<_, Infallible>(())
        });

        // Code for a near relative of the GPU only counts if there is none for the GPU itself.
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
            self.paths.iter().map(|path| Catalog::open_with(path, &self.options)).collect()
        });
        let entries = catalogs.iter().flatten().flat_map(Catalog::entries);
        entries.filter(|entry| entry.kind() == CodeKind::Object)
    }
}

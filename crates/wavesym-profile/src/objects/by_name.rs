//! Looks where an object is said to be: among saved copies, and at its URI.

use std::hash::Hash;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use foldhash::HashMap;
use wavesym::file::{RealUri, path_of};
use wavesym::source::Remap;
use wavesym::{FileUri, Module, Uri, UriPath};

use super::saved::{self, Saved};
use super::{Finder, Found, Missing, Outcome, Search, Wanted, lock, the_one};
use crate::intern::Set;

impl Finder {
    pub(super) fn by_name(&self, wanted: &Wanted, verify: impl Fn(Found) -> Outcome) -> Outcome {
        let roots = self.search.paths.iter().map(|path| (path.clone(), usize::MAX));
        let folders: Vec<_> = roots.chain(saved::home(wanted)).map(|at| self.saved(at)).collect();
        let fit = |dumps, inferred| {
            let check = move |found| self.check(wanted, Found { inferred, ..found });
            let verify = &verify;
            self.distinct(dumps).into_iter().map(move |dump| dump.and_then(check).and_then(verify))
        };

        let own = folders.iter().flat_map(|saved| saved.own(wanted));
        let all = folders.iter().map(|saved| saved.with_id(wanted));
        the_one(own.flat_map(|dumps| fit(dumps, false))).or_else(|first| {
            let named = self.by_uri(wanted).and_then(&verify);
            // Another process's dump that does not fit says nothing about this one's object.
            let any = |second| the_one(all.flat_map(|dumps| fit(dumps, true))).map_err(|_| second);
            named
                .or_else(any)
                .map_err(|second| if first == Missing::Nowhere { second } else { first })
        })
    }

    fn saved(&self, at: (PathBuf, usize)) -> Arc<Saved> {
        let under = |(root, depth): &(PathBuf, usize)| Arc::new(Saved::under(root, *depth));
        lock(&self.saved).entry(at).or_insert_with_key(under).clone()
    }

    /// The different objects in `dumps`. A thousand ranks save the same one, and each asks for all.
    fn distinct(&self, dumps: &[PathBuf]) -> Vec<Outcome> {
        let open = |path: &PathBuf| {
            lock(&self.tried).insert(path.into());
            let module = Module::open_with(path, self.search.access, &self.search.limits.files);
            let module = module.map_err(|error| Missing::Unreadable(error.to_string()))?;
            Ok(self.share(Found::new(module, path.display().to_string())))
        };
        remembered(&self.in_dumps, (dumps.as_ptr().addr(), dumps.len()), || {
            let mut seen = Set::default();
            let is_new = |dump: &Outcome| seen.insert(dump.as_ref().ok().map(|one| one.content));
            dumps.iter().map(open).filter(is_new).collect()
        })
    }

    fn by_uri(&self, wanted: &Wanted) -> Outcome {
        let Some(Uri::File(uri)) = wanted.parsed_uri() else { return Err(Missing::Nowhere) };
        let mut path = Remap::apply(&self.search.remap, &path_of(uri.path)).into_owned();
        // A relative path started where the job ran, which is usually above its output.
        if path.is_relative() && !path.exists() {
            let folders = wanted.mentioned_in.iter().flat_map(|file| file.ancestors().skip(1));
            path = folders.map(|folder| folder.join(&path)).find(|at| at.exists()).unwrap_or(path);
        }
        lock(&self.tried).insert(path.clone());

        let moved = FileUri { path: UriPath::new(path.as_os_str().as_encoded_bytes()), ..uri };
        let source = path.display().to_string();
        let open = || self.open(moved, source.clone());
        let found = remembered(&self.at_uri, RealUri::of(moved), open)?;
        // Another thread may have come first, with another spelling.
        self.check(wanted, Found { source, ..found })
    }

    fn open(&self, uri: FileUri<'_>, file: String) -> Outcome {
        let (offset, Search { access, limits, .. }) = (uri.offset, &self.search);
        let claimed = self.reads.claim(uri, &limits.files);
        let opened =
            claimed.and_then(|()| Module::from_uri_with(uri.to_string(), *access, &limits.files));
        let difference = match opened {
            Ok(module) if uri.size.is_some() && ends_early(&module) => {
                format!("the object at offset {offset} is smaller than it was")
            }
            Ok(module) => return Ok(self.share(Found::new(module, file))),
            Err(wavesym::Error::Object { .. } | wavesym::Error::Uri { .. }) => {
                format!("it has no object of that size at offset {offset}")
            }
            Err(error) => return Err(Missing::Unreadable(error.to_string())),
        };
        Err(Missing::Rebuilt { file, difference })
    }
}

/// The value for `key`, which is made without holding the lock if it is new.
fn remembered<K: Hash + Eq, V: Clone>(
    known: &Mutex<HashMap<K, V>>,
    key: K,
    make: impl FnOnce() -> V,
) -> V {
    let value = lock(known).get(&key).cloned();
    value.unwrap_or_else(|| {
        let value = make();
        lock(known).insert(key, value.clone());
        value
    })
}

/// Whether an object leaves some of the range that it was read from unused. Linkers put the
/// section headers last, aligned to 8, so a URI's range then held a larger object.
fn ends_early(module: &Module) -> bool {
    const SECTION_HEADER: u64 = 64;
    let sections = module.object().elf().sections();
    let ends = sections.clone().map(|section| {
        section.offset().0.saturating_add(section.data().map_or(0, |data| data.len() as u64))
    });
    let headers = SECTION_HEADER * sections.len() as u64;
    ends.max().is_some_and(|end| end.saturating_add(headers + 8) <= module.bytes().len() as u64)
}

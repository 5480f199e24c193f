//! Looks where an object is said to be: among dumps, and at its URI.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use super::dumps::{self, Dumps};
use super::{Finder, Found, Missing, Outcome, Wanted, only_match};
use crate::file::{RealUri, path_of};
use crate::internal::parallel::lock;
use crate::source::Remap;
use crate::{Error, FileUri, Module, Uri, UriPath};

impl Finder {
    pub(super) fn by_name(&self, wanted: &Wanted, verify: impl Fn(Found) -> Outcome) -> Outcome {
        let check = |found: Found| verify(found.unless(|found| wanted.difference(&found.module))?);
        let roots = self.paths.iter().map(|path| (path.clone(), usize::MAX));
        let folders = Vec::from_iter(roots.chain(dumps::home(wanted)).map(|(root, depth)| {
            let list = || Arc::new(Dumps::under(&root, depth));
            lock(&self.dumps).entry((root.clone(), depth)).or_insert_with(list).clone()
        }));

        let own = folders.iter().flat_map(|it| it.own(wanted).map(|own| self.open_dumps(it, own)));
        only_match(own.flatten().map(|dump| check(dump?))).or_else(|dump_error| {
            self.by_uri(wanted).and_then(check).or_else(|uri_error| {
                // Another process's dump may fit too. If it does not, that says nothing.
                let others = folders.iter().flat_map(|it| self.open_dumps(it, it.with_id(wanted)));
                only_match(others.map(|dump| check(Found { inferred: true, ..dump? }))).map_err(
                    |_| if dump_error == Missing::Nowhere { uri_error } else { dump_error },
                )
            })
        })
    }

    /// The different objects among some dumps. A thousand ranks save the same one, and each rank
    /// asks for all of them.
    fn open_dumps(&self, dumps: &Dumps, range: Range<usize>) -> Vec<Outcome> {
        let open = |(_, path): &(_, PathBuf)| {
            lock(&self.tried).insert(path.into());
            let module = Module::open_with(path, self.options.access, &self.options.limits);
            match module.and_then(|module| self.modules.share(&module)) {
                Ok(opened) => Ok(Found::named(opened, path.display().to_string())),
                Err(error) => Err(Missing::Unreadable(error.to_string())),
            }
        };
        remembered(&dumps.opened, range.clone(), || {
            let mut seen = HashSet::new();
            let is_new = |dump: &Outcome| seen.insert(dump.as_ref().ok().map(|one| one.checksum));
            dumps.files[range].iter().map(open).filter(is_new).collect()
        })
    }

    fn by_uri(&self, wanted: &Wanted) -> Outcome {
        let Some(Uri::File(uri)) = wanted.parsed_uri() else { return Err(Missing::Nowhere) };
        let mut path = Remap::apply(&self.remap, &path_of(uri.path)).into_owned();
        // A relative path started where the job ran, which is usually above its output.
        if path.is_relative() && !path.exists() {
            let folders = wanted.mentioned_in.iter().flat_map(|file| file.ancestors().skip(1));
            path = folders.map(|folder| folder.join(&path)).find(|at| at.exists()).unwrap_or(path);
        }
        lock(&self.tried).insert(path.clone());

        let moved = FileUri { path: UriPath::new(path.as_os_str().as_encoded_bytes()), ..uri };
        let source = path.display().to_string();
        let found =
            remembered(&self.at_uri, RealUri::of(moved), || self.open(moved, source.clone()))?;
        // Another thread may have come first, with another spelling of the path.
        Ok(Found { source, ..found })
    }

    fn open(&self, uri: FileUri<'_>, file: String) -> Outcome {
        let difference = match self.modules.open_uri(uri.to_string().as_bytes()) {
            Ok((module, _)) if uri.size.is_some() && ends_early(&module) => {
                format!("the object at offset {} is smaller than it was", uri.offset)
            }
            Ok(opened) => return Ok(Found::named(opened, file)),
            Err(Error::Object { .. } | Error::Uri { .. }) => {
                format!("it has no object of that size at offset {}", uri.offset)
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
        lock(known).entry(key).or_insert(value).clone()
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

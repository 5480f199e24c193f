//! Finds the code objects that a profile or a log mentions.
//!
//! A [`Finder`] first tries a dump that AMD's tools saved from the process, then the file that the
//! URI names, and then every object under the search paths. Whichever it takes must fit all that is
//! [`Wanted`], since a rebuilt object would give wrong answers that look right.

mod by_content;
mod by_name;
mod dumps;
mod wanted;

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};

use dumps::Dumps;
pub use dumps::{dump_id, dumps_near};
pub use wanted::{KnownFunction, Wanted};

pub use crate::cache::Checksum;
use crate::cache::ModuleCache;
use crate::catalog::{self, Catalog};
use crate::file::{RealUri, is_pipe};
use crate::internal::parallel::lock;
use crate::source::Remap;
use crate::{Error, Module, Uri};

/// An object that was found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Found {
    /// The object.
    pub module: Module,
    /// The file that has it, for people.
    pub source: String,
    /// Whether it was chosen only because its content fits, and not by its name.
    pub inferred: bool,
    /// What was wrong with the file that should have had it, if that was rebuilt.
    pub passed_over: Option<Missing>,
    /// The hash of its bytes.
    pub checksum: Checksum,
}

impl Found {
    /// An object that is known to be the right one.
    pub fn new(module: Module, source: String) -> Self {
        let checksum = Checksum::of(module.bytes());
        Self::named((module, checksum), source)
    }

    fn named((module, checksum): (Module, Checksum), source: String) -> Self {
        Self { module, source, inferred: false, passed_over: None, checksum }
    }

    /// The object itself, or else the error that says how it differs from the right one.
    fn unless(self, difference: impl FnOnce(&Self) -> Option<String>) -> Outcome {
        match difference(&self) {
            Some(difference) => Err(Missing::Rebuilt { file: self.source, difference }),
            None => Ok(self),
        }
    }
}

/// Why an object was not found.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Missing {
    /// Nothing says where it is, and there is nowhere to search.
    #[error("nothing says where it is; give its library, or a dump of it, to be searched")]
    Nowhere,
    /// Nothing says where it is, and nothing under these search paths fits.
    #[error("no object in {0} has its size and kernels; one that was rebuilt since is not used")]
    NoFit(String),
    /// The file that should have it cannot be read, and nothing under the search paths fits.
    #[error("{0}")]
    Unreadable(String),
    /// The file that should have it has another object.
    #[error("{file} was rebuilt, so it is not used: {difference}")]
    Rebuilt {
        /// The file.
        file: String,
        /// The first thing in which it differs.
        difference: String,
    },
    /// Different objects fit all that is known.
    #[error("both {0} and {1} fit it, but they differ; give only the right one to be searched")]
    Ambiguous(String, String),
}

type Outcome = Result<Found, Missing>;

/// Finds code objects, and remembers where it has looked. It can be shared between threads.
pub struct Finder {
    paths: Vec<PathBuf>,
    remap: Vec<Remap>,
    options: catalog::Options<'static>,
    modules: ModuleCache,
    /// The dumps under each folder, down to a depth.
    dumps: Mutex<HashMap<(PathBuf, usize), Arc<Dumps>>>,
    /// What was at each URI, since a process may load one object any number of times.
    at_uri: Mutex<HashMap<RealUri, Outcome>>,
    /// The search paths, which are opened when an object is first not found by its name.
    catalogs: OnceLock<Vec<Result<Catalog, Error>>>,
    /// The candidates in those for each fingerprint. The lock is held during a search, so that the
    /// processes of one job share it.
    searched: Mutex<HashMap<Checksum, Vec<Found>>>,
    /// The files that were tried because of their names.
    tried: Mutex<BTreeSet<PathBuf>>,
}

impl Finder {
    /// A finder that searches `paths`, which may be anything that a [`Catalog`] opens, and rewrites
    /// the paths in URIs with `remap`. It is an error if one of `paths` does not exist.
    pub fn new(
        paths: &[PathBuf],
        remap: &[Remap],
        options: catalog::Options<'static>,
    ) -> Result<Self, Error> {
        let is_path = |path: &&PathBuf| !Uri::has_scheme(path.as_os_str().as_encoded_bytes());
        for path in paths.iter().filter(is_path).filter(|path| !is_pipe(path)) {
            path.metadata().map_err(Error::reading(path))?;
        }
        let mut modules = ModuleCache::for_manifest(options.limits);
        modules.access = options.access;
        let (dumps, at_uri, catalogs, searched, tried) = Default::default();
        let (paths, remap) = (paths.into(), remap.into());
        Ok(Self { paths, remap, options, modules, dumps, at_uri, catalogs, searched, tried })
    }

    /// An answer for each object, in order. Ask for many at once, since they then share one search.
    ///
    /// `difference` is given an index into `wanted` and an object that fits. If the caller knows
    /// more of the code, it can refuse the object by saying how that differs.
    pub fn find(
        &self,
        wanted: &[&Wanted],
        difference: impl Fn(usize, &Found) -> Option<String>,
    ) -> Vec<Result<Found, Missing>> {
        let verify = |index, found: Found| found.unless(|found| difference(index, found));
        let by_name = |index: usize| self.by_name(wanted[index], |found| verify(index, found));
        let mut outcomes = Vec::from_iter((0..wanted.len()).map(by_name));

        let is_left = |&index: &usize| outcomes[index].is_err() && wanted[index].is_recognisable();
        let left = Vec::from_iter((0..wanted.len()).filter(is_left));
        let searched = self.by_content(&Vec::from_iter(left.iter().map(|&index| wanted[index])));
        for (index, candidates) in left.into_iter().zip(searched) {
            let Err(first) = outcomes[index].clone() else { continue };
            let was_rebuilt = matches!(first, Missing::Rebuilt { .. });
            let verified = candidates.into_iter().map(|found| verify(index, found));
            outcomes[index] = match only_match(verified) {
                Ok(found) => Ok(Found { passed_over: was_rebuilt.then_some(first), ..found }),
                Err(Missing::Nowhere) if first == Missing::Nowhere => Err(self.nothing_fits()),
                Err(Missing::Nowhere) => Err(first),
                Err(Missing::Rebuilt { .. }) if was_rebuilt => Err(first),
                Err(why) => Err(why),
            };
        }
        outcomes
    }

    /// What could not be read under the search paths, if they had to be searched.
    pub fn problems(&self) -> impl Iterator<Item = &Error> {
        self.catalogs.get().into_iter().flatten().flat_map(|catalog| match catalog {
            Ok(catalog) => catalog.problems(),
            Err(error) => std::slice::from_ref(error),
        })
    }

    /// Every file that an object was looked for in, whether or not it was there.
    pub fn files(&self) -> BTreeSet<PathBuf> {
        let mut files = lock(&self.tried).clone();
        let catalogs = self.catalogs.get().into_iter().flatten().flatten();
        files.extend(catalogs.flat_map(Catalog::entries).map(|entry| entry.file().to_owned()));
        files
    }

    fn nothing_fits(&self) -> Missing {
        match &self.paths[..] {
            [] => Missing::Nowhere,
            [only] => Missing::NoFit(only.display().to_string()),
            [first, ..] => Missing::NoFit(format!("{} or the other paths", first.display())),
        }
    }
}

/// The object, if all the candidates that fit are copies of it. If none fits, the first one's error.
fn only_match(candidates: impl Iterator<Item = Outcome>) -> Outcome {
    let mut outcome: Outcome = Err(Missing::Nowhere);
    for candidate in candidates {
        match (&outcome, candidate) {
            (Ok(first), Ok(other)) if first.checksum != other.checksum => {
                return Err(Missing::Ambiguous(first.source.clone(), other.source));
            }
            (Err(Missing::Nowhere), candidate) | (Err(_), candidate @ Ok(_)) => outcome = candidate,
            _ => {}
        }
    }
    outcome
}

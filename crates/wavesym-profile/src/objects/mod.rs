//! Finds the code objects that a profile or a log mentions.
//!
//! In order of trust: a copy that AMD's tools saved from the process, the file that the URI
//! names, and any object under the search paths. Whichever it is must have the size, kernels
//! and instructions that are known of it: a rebuilt one would give wrong answers that look right.

mod by_content;
mod by_name;
mod clue;
mod saved;
mod wanted;

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use foldhash::HashMap;
use wavesym::catalog::Catalog;
use wavesym::file::{Access, Reads, RealUri, is_pipe};
use wavesym::source::Remap;
use wavesym::{Module, Uri};

pub(crate) use clue::Clue;
use saved::Saved;
pub(crate) use saved::dumps_near;
pub(crate) use wanted::{Landmark, Wanted};

/// Where to look for code objects, besides where a profile says that they are.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Search {
    /// Files and folders of any kind that a [`Catalog`] opens.
    pub paths: Vec<PathBuf>,
    /// Rules for the paths of another machine, of objects and of sources.
    pub remap: Vec<Remap>,
    /// How the objects' files are reached.
    pub access: Access,
    /// How much a profile, a log or an object may ask for.
    pub limits: crate::Limits,
    /// How many threads may work at once. One, the default, starts none.
    pub threads: NonZeroUsize,
}

impl Default for Search {
    fn default() -> Self {
        let (paths, remap, access, limits) = Default::default();
        Self { paths, remap, access, limits, threads: NonZeroUsize::MIN }
    }
}

/// An object that was found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Found {
    /// The object.
    pub module: Module,
    /// The file that has it, for people.
    pub source: String,
    /// Whether only its content says that it is the one.
    pub inferred: bool,
    /// What was wrong with the file that should have had it, if that was rebuilt.
    pub passed_over: Option<Missing>,
    /// A hash of its bytes, which is what makes two objects the same, in this process or another.
    pub(crate) content: u64,
}

impl Found {
    /// An object that is named as the right one.
    pub(crate) fn new(module: Module, source: String) -> Self {
        let content = twox_hash::XxHash3_64::oneshot(module.bytes());
        Self { module, source, inferred: false, passed_over: None, content }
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

/// Finds code objects, and remembers them. It can be shared between threads.
pub(crate) struct Finder {
    search: Search,
    saved: Mutex<HashMap<(PathBuf, usize), Arc<Saved>>>,
    /// Opened when an object is first not where it should be, which may be never.
    catalogs: OnceLock<Vec<Result<Catalog, wavesym::Error>>>,
    /// By fingerprint. The lock is held during a search, so that processes share one.
    searched: Mutex<HashMap<u64, Vec<Found>>>,
    /// By content, so that debug info is indexed once however many processes saved a copy.
    modules: Mutex<HashMap<u64, Module>>,
    /// What was at each URI, since a process may load one object any number of times.
    at_uri: Mutex<HashMap<RealUri, Outcome>>,
    /// What was in some of the `saved` files, by the address and length of their list, which stays
    /// where it is.
    in_dumps: Mutex<HashMap<(usize, usize), Vec<Outcome>>>,
    reads: Reads,
    /// The files that were tried because of their names.
    tried: Mutex<BTreeSet<PathBuf>>,
}

impl Finder {
    /// A finder that has opened nothing yet. It is an error if a search path does not exist.
    pub(crate) fn new(search: &Search) -> Result<Self, wavesym::Error> {
        let is_path = |path: &&PathBuf| !Uri::has_scheme(path.as_os_str().as_encoded_bytes());
        for path in search.paths.iter().filter(is_path).filter(|path| !is_pipe(path)) {
            path.metadata().map_err(wavesym::Error::reading(path))?;
        }
        Ok(Self {
            search: search.clone(),
            saved: Mutex::default(),
            catalogs: OnceLock::new(),
            searched: Mutex::default(),
            modules: Mutex::default(),
            at_uri: Mutex::default(),
            in_dumps: Mutex::default(),
            reads: Reads::default(),
            tried: Mutex::default(),
        })
    }

    /// An answer for each object, in order. Ask for many at once: they share one search.
    pub(crate) fn find<'w>(&self, wanted: impl IntoIterator<Item = &'w Wanted>) -> Vec<Outcome> {
        self.find_verified(wanted, |_, _| None)
    }

    /// Like [`find`](Self::find). `difference` is given the position of what is wanted and an
    /// object that fits it, and may say how that differs from the right one after all.
    pub(crate) fn find_verified<'w>(
        &self,
        wanted: impl IntoIterator<Item = &'w Wanted>,
        difference: impl Fn(usize, &Module) -> Option<String>,
    ) -> Vec<Outcome> {
        let verify = |index, found: Found| match difference(index, &found.module) {
            Some(difference) => Err(Missing::Rebuilt { file: found.source, difference }),
            None => Ok(found),
        };
        let by_name = |(index, one)| (index, one, self.by_name(one, |found| verify(index, found)));
        let mut outcomes: Vec<_> = wanted.into_iter().enumerate().map(by_name).collect();
        let can_tell = |one: &Wanted| {
            let names_function = one.clues.iter().any(|clue| clue.function.is_some());
            one.image_size().is_some() || !one.landmarks.is_empty() || names_function
        };
        let mut open: Vec<_> = outcomes
            .iter_mut()
            .filter(|(_, one, outcome)| outcome.is_err() && can_tell(one))
            .collect();
        let searched = self.by_content(&open.iter().map(|(_, one, _)| *one).collect::<Vec<_>>());
        for ((index, _, outcome), candidates) in open.iter_mut().zip(searched) {
            let rebuilt =
                outcome.clone().err().filter(|why| matches!(why, Missing::Rebuilt { .. }));
            match the_one(candidates.into_iter().map(|found| verify(*index, found))) {
                Ok(found) => *outcome = Ok(Found { passed_over: rebuilt, ..found }),
                Err(Missing::Nowhere) => self.explain(outcome),
                Err(Missing::Rebuilt { .. }) if rebuilt.is_some() => {}
                Err(why) => *outcome = Err(why),
            }
        }
        outcomes.into_iter().map(|(.., outcome)| outcome).collect()
    }

    /// What could not be read under the search paths, if they had to be searched.
    pub(crate) fn problems(&self) -> impl Iterator<Item = &wavesym::Error> {
        self.catalogs.get().into_iter().flatten().flat_map(|catalog| match catalog {
            Ok(catalog) => catalog.problems(),
            Err(error) => std::slice::from_ref(error),
        })
    }

    /// Every file that an object was looked for in, whether or not it was there.
    pub(crate) fn into_files(self) -> BTreeSet<PathBuf> {
        let mut files = std::mem::take(&mut *lock(&self.tried));
        let catalogs = self.catalogs.get().into_iter().flatten().flatten();
        files.extend(catalogs.flat_map(Catalog::entries).map(|entry| entry.file().to_owned()));
        files
    }

    /// Does not advise a search that has just failed.
    fn explain(&self, outcome: &mut Outcome) {
        if let (Err(why @ Missing::Nowhere), [first, others @ ..]) =
            (outcome, &self.search.paths[..])
        {
            let others = if others.is_empty() { "" } else { " or the other paths" };
            *why = Missing::NoFit(format!("{}{others}", first.display()));
        }
    }

    /// `found`, if it can be what is wanted.
    fn check(&self, wanted: &Wanted, found: Found) -> Outcome {
        let module = lock(&self.modules).get(&found.content).cloned().unwrap_or(found.module);
        if let Some(difference) = wanted.difference(&module, found.inferred) {
            return Err(Missing::Rebuilt { file: found.source, difference });
        }
        Ok(self.share(Found { module, ..found }))
    }

    /// `found`, with the one module that is kept for its content.
    fn share(&self, found: Found) -> Found {
        let module = lock(&self.modules).entry(found.content).or_insert(found.module).clone();
        Found { module, ..found }
    }
}

/// The object that all candidates that fit are copies of, or else the first one's fault.
fn the_one(candidates: impl Iterator<Item = Outcome>) -> Outcome {
    let mut outcome: Outcome = Err(Missing::Nowhere);
    for candidate in candidates {
        match (&outcome, candidate) {
            (Ok(first), Ok(other)) if first.content != other.content => {
                return Err(Missing::Ambiguous(first.source.clone(), other.source));
            }
            (Err(Missing::Nowhere), candidate) | (Err(_), candidate @ Ok(_)) => outcome = candidate,
            _ => {}
        }
    }
    outcome
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

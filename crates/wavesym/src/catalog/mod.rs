//! The GPU code in anything: a file of any container format, a URI, a wheel or a folder.
//!
//! Opening a [`Catalog`] finds each [`Entry`] and its target. It keeps where they are, not their
//! bytes, so a catalog of gigabytes is small, and an entry is read only when it is opened.
//!
//! ```
//! use wavesym::catalog::{Catalog, Choice};
//!
//! let catalog = Catalog::open("../../fixtures/containers/libimage.so")?;
//! assert_eq!(catalog.entries().len(), 7);
//!
//! let choice = Choice { arch: Some("gfx942:xnack-".parse()?), index: None };
//! let module = catalog.one(choice)?.open()?;
//! assert!(module.object().function_named("brightness").is_some());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod alternatives;
mod choice;
mod discover;
mod entry;
mod error;
mod extract;
mod functions;
mod kpack;
mod label;
mod library;
mod location;
pub(crate) mod nearest;
mod store;
mod unread;
mod zip;

use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Arc;

pub use alternatives::Alternatives;
pub use choice::Choice;
pub(crate) use choice::target_names;
pub use entry::{Entry, Summary};
pub use error::CatalogError;
pub use extract::Extractor;
pub use functions::{FunctionOffset, Functions};
pub(crate) use library::Library;
pub use location::Location;
pub use wavesym_bundle::CodeKind;

use crate::file::{Access, Bytes, is_pipe, read_pipe};
use crate::internal::parallel;
use crate::{Error, Limits};
use discover::{Discovered, Discovery};

/// Small files and objects are handed to a thread together, up to this many bytes.
const BATCH_SIZE: u64 = 256 << 10;
/// Objects that follow another in its compressed stream count for this many times less. A second
/// thread would only wait for the first to inflate the stream.
const STREAM_DISCOUNT: u64 = 128;

/// How to open a [`Catalog`].
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Options<'a> {
    /// How files are reached. Unless they are mapped, each is in memory while it is searched.
    pub access: Access,
    /// How files are reached only while the catalog opens, if that differs. Mapping them just for
    /// that moment suits a program that runs for long and needs few entries of a large file.
    pub search_access: Option<Access>,
    /// Whether the input may be a pipe, or `-` for standard input. All of it is then kept in memory.
    pub pipes: bool,
    /// How much the input may ask for.
    pub limits: Limits,
    /// How many threads may read files and inflate at once. One, the default, starts none.
    pub threads: NonZeroUsize,
    /// Whether the catalog is for a listing: each [`Entry::summary`] is then made while its bytes
    /// are inflated anyway, and the bytes are not kept.
    pub summaries: bool,
    /// Is told now and then how much of a stage's work is done, and how much it has in all.
    pub progress: &'a (dyn Fn(u64, u64) + Sync),
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self {
            access: Access::default(),
            search_access: None,
            pipes: false,
            limits: Limits::default(),
            threads: NonZeroUsize::MIN,
            summaries: false,
            progress: &|_, _| (),
        }
    }
}

/// All the GPU code in one input. There is always some: an input without any does not open.
#[derive(Debug)]
pub struct Catalog {
    name: String,
    /// The input, if that is a folder.
    folder: Option<Box<Path>>,
    entries: Vec<Entry>,
    problems: Vec<Error>,
    /// For each problem of an input that is a folder, the path in it of what could not be read.
    problem_paths: Vec<Option<Box<Path>>>,
}

impl Catalog {
    /// Finds the GPU code in a file, a folder or the range that a `file://` URI names.
    pub fn open(input: impl AsRef<Path>) -> Result<Self, Error> {
        Self::open_with(input, &Options::default())
    }

    /// Like [`open`](Self::open), with a choice of options.
    pub fn open_with(input: impl AsRef<Path>, options: &Options<'_>) -> Result<Self, Error> {
        let input = input.as_ref();
        if options.pipes && is_pipe(input) {
            let (name, bytes) = read_pipe(input, &options.limits)?;
            return Self::from_bytes(&name.to_string_lossy(), bytes, options);
        }
        let name = input.display().to_string();
        if input.is_dir() {
            return Self::gather(name, Some(input), Discovery::new(options).folder(input));
        }
        Self::gather(name, None, Discovery::new(options).file_or_uri(input)?)
    }

    /// Finds the GPU code in a file's bytes. `name` stands for them in messages.
    pub fn from_bytes(name: &str, bytes: Bytes, options: &Options<'_>) -> Result<Self, Error> {
        Self::gather(name.into(), None, Discovery::new(options).memory(name, bytes)?)
    }

    /// Every entry, in the order of the input; a folder's files go by name.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The parts of the input that could not be read, and so may hold more.
    pub fn problems(&self) -> &[Error] {
        &self.problems
    }

    fn gather(name: String, folder: Option<&Path>, found: Vec<Discovered>) -> Result<Self, Error> {
        let mut catalog = Self {
            name,
            folder: folder.map(Into::into),
            entries: Vec::new(),
            problems: Vec::new(),
            problem_paths: Vec::new(),
        };
        let mut path_in_folder = None;
        for found in found {
            match found {
                Discovered::Path(path) => {
                    let relative = folder.and_then(|folder| path.strip_prefix(folder).ok());
                    path_in_folder = relative.map(Arc::<Path>::from);
                }
                Discovered::Entry(entry) => {
                    let index = catalog.entries.len();
                    let path_in_folder = path_in_folder.clone();
                    catalog.entries.push(Entry { index, path_in_folder, ..entry });
                }
                Discovered::Problem(problem) => {
                    catalog.problems.push(problem);
                    catalog.problem_paths.push(path_in_folder.as_deref().map(Into::into));
                }
                Discovered::Compressed(_) | Discovered::KpackRef(_) => {}
            }
        }
        match (catalog.entries.is_empty(), catalog.problems.is_empty()) {
            (true, true) => Err(CatalogError::NoCode.at(&catalog.name)),
            (true, false) => Err(catalog.problems.swap_remove(0)),
            (false, _) => Ok(catalog),
        }
    }
}

/// Runs `work` on each entry, on up to `threads` threads, and hands the results to `consume` on the
/// calling thread, in order. The first error of `consume` stops the work.
///
/// Threads take different compressed bundles, and stay only a little ahead of `consume`.
pub fn for_each<'c, T: Send, E>(
    entries: &[&'c Entry],
    threads: NonZeroUsize,
    work: impl Fn(&'c Entry) -> T + Sync,
    mut consume: impl FnMut(&'c Entry, T) -> Result<(), E>,
) -> Result<(), E> {
    let work_on = |batch: &&[&'c Entry]| {
        // Otherwise threads would push each other's streams out of the cache, entry after entry.
        let mut held = Vec::new();
        let one = |entry: &&'c Entry| {
            let result = work(entry);
            held = entry.place.hold();
            result
        };
        Vec::from_iter(batch.iter().map(one))
    };
    let memory = |batch: &&[&Entry]| {
        let size: u64 = batch.iter().map(|entry| entry.size()).sum();
        size + batch.iter().map(|entry| entry.place.own_stream()).max().unwrap_or(0)
    };
    let mut previous = entries.first().copied();
    let cost = |&entry: &&'c Entry| match previous.replace(entry) {
        Some(previous) if previous.place.shares_stream_with(&entry.place) => {
            entry.size() / STREAM_DISCOUNT
        }
        _ => entry.size().max(entry.place.own_stream()),
    };
    parallel::in_order_by_size(
        &parallel::batches(entries, BATCH_SIZE, cost),
        threads,
        memory,
        work_on,
        |batch, results| {
            batch.iter().zip(results).try_for_each(|(entry, result)| consume(entry, result))
        },
    )
}

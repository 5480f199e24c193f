//! The source files that debug info names.

mod remap;
mod text;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

pub use remap::{Remap, RemapError};
pub use text::SourceFile;

use crate::file::{Access, InputFile};
use crate::internal::parallel::lock;
use crate::{Error, Frame, Limits};

type Outcome = Result<Arc<SourceFile>, Arc<SourceError>>;

/// Reads source files, each once. It can be shared between threads.
#[derive(Debug)]
pub struct Sources {
    rules: Vec<Remap>,
    limits: Limits,
    disk: Mutex<Disk>,
    embedded: Mutex<BTreeMap<Box<str>, Versions>>,
}

#[derive(Debug, Default)]
struct Disk {
    by_name: BTreeMap<Box<str>, Outcome>,
    /// Debug info can spell one file's path in any number of ways.
    by_real_path: BTreeMap<PathBuf, Outcome>,
}

/// The texts that were embedded under one path, by digest and length. JIT kernels reuse a path.
type Versions = BTreeMap<(Option<[u8; 16]>, usize), Arc<SourceFile>>;

/// Why a source file cannot be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SourceError {
    /// It is missing, or is not a regular file.
    #[error(transparent)]
    Unreadable(#[from] Error),
    /// It is larger than [`Limits::source_size`].
    #[error("{} is over the source_size limit of {limit} bytes", path.display())]
    TooLarge {
        /// The file.
        path: PathBuf,
        /// The limit.
        limit: u64,
    },
}

impl Sources {
    /// Looks for files where these rules put them.
    pub fn new(rules: Vec<Remap>, limits: &Limits) -> Self {
        Self { rules, limits: *limits, disk: Mutex::default(), embedded: Mutex::default() }
    }

    /// The file that debug info calls `path`: the text that [a frame](Self::of_frame) has brought
    /// for it, or else the one on disk. A relative path starts at the current folder.
    pub fn file(&self, path: &str) -> Outcome {
        let embedded = lock(&self.embedded).get(path).and_then(|all| all.values().next().cloned());
        embedded.map_or_else(|| self.on_disk(path), Ok)
    }

    /// A frame's file: the text that the compiler embedded, or else the one on disk. There is none
    /// if the frame names no file.
    pub fn of_frame(&self, frame: &Frame<'_>) -> Option<Outcome> {
        let path = frame.file()?;
        let Some(text) = frame.embedded_source() else { return Some(self.on_disk(path)) };
        let mut embedded = lock(&self.embedded);
        let version =
            embedded.entry(path.into()).or_default().entry((frame.source_md5(), text.len()));
        Some(Ok(version.or_insert_with(|| SourceFile::new(text.as_bytes()).into()).clone()))
    }

    /// What was asked for and could not be had, in the order of the paths.
    pub fn failures(&self) -> Vec<Arc<SourceError>> {
        lock(&self.disk).by_name.values().filter_map(|outcome| outcome.clone().err()).collect()
    }

    fn on_disk(&self, name: &str) -> Outcome {
        let Disk { by_name, by_real_path } = &mut *lock(&self.disk);
        if let Some(outcome) = by_name.get(name) {
            return outcome.clone();
        }
        let path = Remap::apply(&self.rules, Path::new(name));
        let read = || self.read(&path).map(Arc::new).map_err(Arc::new);
        let outcome = match path.canonicalize() {
            Ok(real) => by_real_path.entry(real).or_insert_with(read).clone(),
            Err(_) => read(),
        };
        by_name.entry(name.into()).or_insert(outcome).clone()
    }

    fn read(&self, path: &Path) -> Result<SourceFile, SourceError> {
        let mut file = InputFile::open(path)?;
        let limit = self.limits.source_size;
        if file.size() > limit {
            return Err(SourceError::TooLarge { path: path.into(), limit });
        }
        Ok(SourceFile::new(&file.all(Access::Read, &self.limits)?))
    }
}

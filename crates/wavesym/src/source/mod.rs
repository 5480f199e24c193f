//! The source files that debug info names.

mod remap;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use remap::{Remap, RemapError};

use crate::file::{Access, InputFile};
use crate::{Error, Frame, Limits};

type Outcome = Result<Arc<SourceFile>, Arc<SourceError>>;

/// Reads source files, each once. It can be shared between threads.
#[derive(Debug)]
pub struct Sources {
    rules: Vec<Remap>,
    limits: Limits,
    read: Mutex<BTreeMap<Box<str>, Outcome>>,
}

/// Why a source file's text is not to be had.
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
        Self { rules, limits: *limits, read: Mutex::default() }
    }

    /// The file that debug info calls `path`. A relative path starts at the current folder.
    pub fn file(&self, path: &str) -> Outcome {
        self.cached(path, || self.read(&Remap::apply(&self.rules, Path::new(path))))
    }

    /// A frame's file: the text that the compiler embedded, or else the one on disk. There is none
    /// if the frame names no file.
    pub fn of_frame(&self, frame: &Frame<'_>) -> Option<Outcome> {
        let path = frame.file()?;
        Some(match frame.embedded_source() {
            Some(text) => self.cached(path, || Ok(SourceFile::new(text.as_bytes()))),
            None => self.file(path),
        })
    }

    /// What was asked for and could not be had, in the order of the paths.
    pub fn failures(&self) -> Vec<Arc<SourceError>> {
        self.cache().values().filter_map(|outcome| outcome.clone().err()).collect()
    }

    fn cached(
        &self,
        path: &str,
        read: impl FnOnce() -> Result<SourceFile, SourceError>,
    ) -> Outcome {
        let mut cache = self.cache();
        if let Some(outcome) = cache.get(path) {
            return outcome.clone();
        }
        cache.entry(path.into()).or_insert(read().map(Arc::new).map_err(Arc::new)).clone()
    }

    fn cache(&self) -> MutexGuard<'_, BTreeMap<Box<str>, Outcome>> {
        self.read.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn read(&self, path: &Path) -> Result<SourceFile, SourceError> {
        let mut file = InputFile::open(path)?;
        if file.size() > self.limits.source_size {
            return Err(SourceError::TooLarge {
                path: path.into(),
                limit: self.limits.source_size,
            });
        }
        Ok(SourceFile::new(&file.all(Access::Read, &self.limits)?))
    }
}

/// The text of a source file.
#[derive(Debug)]
pub struct SourceFile {
    text: String,
    line_starts: Vec<usize>,
    /// Of the file as it is, and as it would be with LF and with CRLF, since checkouts change those.
    digests: [[u8; 16]; 3],
}

impl SourceFile {
    fn new(bytes: &[u8]) -> Self {
        let text = String::from_utf8_lossy(bytes);
        // Compilers skip a byte order mark, and count each of the three line ends as one.
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        let with_crlf = text.replace('\n', "\r\n");
        let digests =
            [bytes, text.as_bytes(), with_crlf.as_bytes()].map(|form| md5::compute(form).0);
        let starts = text.match_indices('\n').map(|(at, _)| at + 1);
        Self { line_starts: std::iter::once(0).chain(starts).collect(), text, digests }
    }

    /// Whether it is known to differ from the file that `frame` was compiled from, so that the
    /// frame's line may be another by now.
    pub fn has_changed_since(&self, frame: &Frame<'_>) -> bool {
        frame.source_md5().is_some_and(|compiled| !self.has_md5(compiled))
    }

    /// Whether it has this MD5 digest, as it is or with other line ends.
    pub fn has_md5(&self, digest: [u8; 16]) -> bool {
        self.digests.contains(&digest)
    }

    /// All of it, with LF for line ends.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The line with this number, from 1, without its end.
    pub fn line(&self, number: u32) -> Option<&str> {
        let start = *self.line_starts.get((number as usize).checked_sub(1)?)?;
        self.text.get(start..)?.lines().next()
    }
}

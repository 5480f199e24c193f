//! Keeps an input from having one file read again and again, under other names or in other parts.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Mutex;

use super::{Stamp, path_of};
use crate::internal::parallel::lock;
use crate::{Error, FileUri, Limits};

/// The part of a file that a URI names. It is equal for every spelling of the file's path.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct RealUri {
    path: PathBuf,
    offset: u64,
    size: Option<u64>,
}

impl RealUri {
    /// Looks at the file system, and keeps a path that leads nowhere as it is.
    pub(crate) fn of(uri: FileUri<'_>) -> Self {
        let path = path_of(uri.path);
        Self { path: path.canonicalize().unwrap_or(path), offset: uri.offset, size: uri.size }
    }
}

/// The parts of each file that have been asked for, and their sizes together.
#[derive(Debug, Default)]
pub(crate) struct Reads(Mutex<HashMap<Stamp, (HashSet<Part>, u64)>>);

/// A path as it was spelled, an offset and a size.
type Part = (PathBuf, u64, Option<u64>);

impl Reads {
    /// Counts the part that `uri` names, unless it was counted before or is not there. Refuses it
    /// if the file's parts add up to more than [`Limits::shared_code`] times its size.
    pub(crate) fn claim(&self, uri: FileUri<'_>, limits: &Limits) -> Result<(), Error> {
        let (path, limit) = (path_of(uri.path), limits.shared_code);
        let Some(stamp) = Stamp::at(&path) else { return Ok(()) };
        let Ok(range) = uri.range(stamp.size) else { return Ok(()) };
        let mut files = lock(&self.0);
        let (parts, size) = files.entry(stamp).or_default();
        if parts.insert((path.clone(), uri.offset, uri.size)) {
            *size += range.end - range.start;
        }
        let fits = *size <= limit.saturating_mul(stamp.size);
        if fits { Ok(()) } else { Err(Error::Reread { path, limit }) }
    }
}

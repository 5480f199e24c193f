//! What can go wrong with an input.

use std::io;
use std::path::{Path, PathBuf};

use crate::Limits;

/// Why there is no result.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read.
    #[error("{}: {cause}", path.display())]
    Read {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: ReadError,
    },
    /// A recording or a search path could not be read, or an output could not be written.
    #[error(transparent)]
    File(#[from] wavesym::Error),
    /// Reports of samples and of cycles were to be merged.
    #[error("a thread trace's cycles cannot be added to PC samples; report each on its own")]
    MixedUnits,
    /// Two objects of one listing for the viewer have the same id.
    #[error(
        "{} and {} would both have the id {id}, which is the number that ends a file's name",
        objects[0], objects[1]
    )]
    SameId {
        /// The id.
        id: u64,
        /// The objects.
        objects: [String; 2],
    },
    /// A new listing would replace the one that a profiler wrote.
    #[error("{} has the profiler's own counts; choose another folder", .0.display())]
    ProfilersListing(PathBuf),
    /// An output would replace a file that a profiler wrote.
    #[error("{} is a profiler's file; choose another name for the output", .0.display())]
    ProfilersFile(PathBuf),
    /// No limit has this name.
    #[error("there is no limit called {0}; the limits are {names}", names = Limits::names().join(", "))]
    UnknownLimit(String),
}

/// What is wrong with a file of text, CSV or JSON.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReadError {
    /// The system could not read it.
    #[error(transparent)]
    Io(io::Error),
    /// It is a symbolic link to nothing.
    #[error("this link leads nowhere; mount or copy what it names, or remove it")]
    BrokenLink,
    /// It is compressed, and the decoder refuses it.
    #[error("its {format} data cannot be read ({cause}); copy or compress the original again")]
    Compressed {
        /// `gzip`, `zstd` or `xz`.
        format: &'static str,
        /// What the decoder said.
        cause: io::Error,
    },
    /// It ends in the middle of a value or a row.
    #[error("the file is cut off; the job that wrote it may have been killed")]
    CutOff,
    /// It is not JSON, or a value has the wrong type.
    #[error("expected {expected} at byte {offset} of the JSON")]
    Json {
        /// Where, counted in UTF-8.
        offset: u64,
        /// What belongs there.
        expected: &'static str,
    },
    /// A line does not hold what it should.
    #[error("line {line}: {problem}")]
    Line {
        /// The line's number, from 1.
        line: u64,
        /// What is wrong, and what to do about it.
        problem: String,
    },
    /// It is readable, but is not what was asked for.
    #[error("{0}")]
    Content(String),
    /// It goes past one of the [`Limits`].
    #[error("the file goes past the limit `{name}` of {limit}")]
    Limit {
        /// The limit's field.
        name: &'static str,
        /// The limit's value.
        limit: usize,
    },
}

impl From<io::Error> for ReadError {
    /// A stream that inflates its source has its own errors inside the system's.
    fn from(error: io::Error) -> Self {
        error.downcast().unwrap_or_else(Self::Io)
    }
}

impl ReadError {
    /// Names the file.
    pub(crate) fn in_file(self, path: &Path) -> Error {
        Error::Read { path: path.to_owned(), cause: self }
    }
}

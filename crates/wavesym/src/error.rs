//! Why a file could not be read or written.

use std::io;
use std::path::{Path, PathBuf};

use crate::catalog::CatalogError;
use crate::{MemoryUri, ObjectError, UriError};

/// What went wrong. The message names the file and includes the cause, so print it alone.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be opened or read.
    #[error("cannot read {}: {cause}", path.display())]
    Read {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// A file could not be written. What was there before is unchanged.
    #[error("cannot write {}: {cause}", path.display())]
    Write {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// A path names a folder, a pipe or a device where a file is needed.
    #[error("{} is {kind}, not a regular file", path.display())]
    NotAFile {
        /// The path.
        path: PathBuf,
        /// What it is instead, such as `a folder`.
        kind: &'static str,
    },
    /// More would be read into memory than [`Limits::read_size`](crate::Limits::read_size).
    #[error("{}: {size} bytes is over the read_size limit of {limit}", path.display())]
    TooLarge {
        /// The file.
        path: PathBuf,
        /// How many bytes were wanted.
        size: u64,
        /// The limit.
        limit: u64,
    },
    /// An output would replace one of the inputs.
    #[error("{} is also an input; choose another name for the output", .0.display())]
    OverwritesInput(PathBuf),
    /// A URI is malformed, or its range does not fit its file.
    #[error("{uri}: {cause}")]
    Uri {
        /// The URI.
        uri: String,
        /// What is wrong with it.
        cause: UriError,
    },
    /// A URI names a process's memory, which is never read unasked.
    #[error(
        "{0} names a process's memory, not a file; give a dump of the object, \
         or the library that it came from"
    )]
    InMemory(MemoryUri),
    /// An object could not be recorded, or a recording not be opened.
    #[error(transparent)]
    Record(#[from] crate::RecordError),
    /// A host binary is not a sound ELF file.
    #[error("{}: {cause}", path.display())]
    Binary {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: wavesym_elf::Error,
    },
    /// An ELF file of another kind was opened as a host binary.
    #[error("{} is {kind}, not a program or library for the host", .0.display(), kind = .1)]
    NotHost(PathBuf, &'static str),
    /// A process's memory map could not be read.
    #[error(
        "cannot read the memory map of process {pid}: {cause}; \
         it must be running, on Linux, as a user that you may inspect"
    )]
    Process {
        /// The process.
        pid: u32,
        /// What the system said.
        cause: io::Error,
    },
    /// The file that a process mapped is gone.
    #[error("{} was removed or replaced after the process loaded it", .0.display())]
    Replaced(PathBuf),
    /// So many kernels share their code that comparing each would take too long.
    #[error(
        "{old} and {new}: their kernels overlap, and add up to more than the `shared_code` limit \
         of {limit} times the objects' size; compare fewer kernels, or raise the limit"
    )]
    SharedCode {
        /// The object of the old build.
        old: String,
        /// The object of the new build.
        new: String,
        /// [`Limits::shared_code`](crate::Limits).
        limit: u64,
    },
    /// So many of a host binary's functions share their code that listing its lines would take too long.
    #[error(
        "{}: its functions overlap, and list its lines more often than the `shared_code` limit of \
         {limit} times; leave out the lines, or raise the limit",
        path.display()
    )]
    SharedLines {
        /// The binary.
        path: PathBuf,
        /// [`Limits::shared_code`](crate::Limits).
        limit: u64,
    },
    /// The objects that a recording, profile or log names in one file overlap too much.
    #[error(
        "{}: the objects that are said to be in it overlap, and add up to more than the \
         `shared_code` limit of {limit} times its size; raise the limit if that is right",
        path.display()
    )]
    Reread {
        /// The file.
        path: PathBuf,
        /// [`Limits::shared_code`](crate::Limits).
        limit: u64,
    },
    /// A list of accepted findings has a line that is none.
    #[error(
        "{}:{line}: this is no finding; each line starts with a finding's id, \
         or is a row that `wavesym check --json` printed",
        path.display()
    )]
    NotAFinding {
        /// The list.
        path: PathBuf,
        /// The line's number, from 1.
        line: usize,
    },
    /// A filter is not a regular expression. The text shows where it goes wrong.
    #[error("{0}")]
    Pattern(String),
    /// An input has no code, or not the code that was asked for, or a container in it is damaged.
    #[error("{place}: {cause}")]
    Catalog {
        /// The file, archive member, object or function that is meant.
        place: String,
        /// What is wrong there.
        cause: CatalogError,
    },
    /// An object's kernel metadata is damaged, so its kernels are known by their descriptors only.
    #[error("{origin}: {cause}")]
    Metadata {
        /// The object.
        origin: String,
        /// What is wrong with its metadata.
        cause: crate::kernels::MetadataError,
    },
    /// The file that Triton keeps beside a code object is damaged.
    #[error(
        "{}: it is not JSON ({cause}), so the kernel's launch is unknown; \
         remove its folder, and Triton will compile it again",
        path.display()
    )]
    TritonConfig {
        /// The file.
        path: PathBuf,
        /// What is wrong with it, and where.
        cause: String,
    },
    /// An object's instructions were needed, and there are no tables for its processor.
    #[error("{origin}: {cause}")]
    Undecodable {
        /// The object.
        origin: String,
        /// What the decoder lacks.
        cause: crate::isa::Unsupported,
    },
    /// Bytes are not a sound code object.
    #[error("{}{cause}", origin.as_ref().map(|origin| format!("{origin}: ")).unwrap_or_default())]
    Object {
        /// The path or URI that they came from, if any.
        origin: Option<String>,
        /// What is wrong with them.
        cause: ObjectError,
    },
}

impl Error {
    /// For `map_err`, where `path` was being read.
    pub fn reading(path: &Path) -> impl Fn(io::Error) -> Self + Copy {
        move |cause| Self::Read { path: path.into(), cause }
    }

    /// For `map_err`, where `path` was being written.
    pub fn writing(path: &Path) -> impl Fn(io::Error) -> Self + Copy {
        move |cause| Self::Write { path: path.into(), cause }
    }
}

//! Opening regular files, and reading or mapping them.

use std::fs::{self, File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::{Bytes, Stamp};
use crate::{Error, Limits, Uri, UriPath};

/// A smaller range is quicker to read than to map, and a process may have only so many mappings.
const LEAST_MAPPED: u64 = 16 << 10;

/// How a file's bytes are reached.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Access {
    /// Copy them into memory. Whatever then happens to the file does no harm.
    #[default]
    Read,
    /// Map them, so that only the pages used are read. The file must not change while they are
    /// held: if it shrinks, the system kills the process. This suits a short-lived program, and
    /// not a library inside someone else's.
    Map,
}

/// An open file that is known to be a regular one, so that reading it ends.
#[derive(Debug)]
pub struct InputFile {
    file: File,
    path: PathBuf,
    size: u64,
}

impl InputFile {
    /// Opens `path`, and refuses a folder, pipe, socket or device without waiting on it.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let failed = Error::reading(path);
        // Merely opening a device can set it going, so look first. The path may then be swapped
        // for a pipe, so open without blocking and look again.
        require_regular(path, &fs::metadata(path).map_err(failed)?)?;
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::custom_flags(
            &mut options,
            rustix::fs::OFlags::NONBLOCK.bits().cast_signed(),
        );
        let file = options.read(true).open(path).map_err(failed)?;
        let metadata = file.metadata().map_err(failed)?;
        require_regular(path, &metadata)?;
        Ok(Self { file, path: path.into(), size: metadata.len() })
    }

    /// Opens the file that a `file://` URI names, and gives the range that it means.
    pub(crate) fn open_uri(uri: &[u8]) -> Result<(Self, Range<u64>), Error> {
        let invalid = |cause| Error::Uri { uri: String::from_utf8_lossy(uri).into(), cause };
        match Uri::parse(uri).map_err(invalid)? {
            Uri::Memory(uri) => Err(Error::InMemory(uri)),
            Uri::File(uri) => {
                let file = Self::open(path_of(uri.path))?;
                let range = uri.range(file.size).map_err(invalid)?;
                Ok((file, range))
            }
        }
    }

    /// The path that was opened.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Its size when it was opened.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// The stamp that the open file has now, whatever has become of its path.
    pub(crate) fn stamp(&self) -> Result<Stamp, Error> {
        Ok(Stamp::of(&self.file.metadata().map_err(Error::reading(&self.path))?))
    }

    /// The file itself, to read as a stream.
    pub fn into_file(self) -> File {
        self.file
    }

    /// All its bytes.
    pub fn all(&mut self, access: Access, limits: &Limits) -> Result<Bytes, Error> {
        self.range(0..self.size, access, limits)
    }

    /// The bytes in `range`, all of which it must have.
    pub fn range(
        &mut self,
        range: Range<u64>,
        access: Access,
        limits: &Limits,
    ) -> Result<Bytes, Error> {
        let size = range.end.saturating_sub(range.start);
        let bytes = match access {
            _ if range.end > self.size => Err(io::ErrorKind::UnexpectedEof.into()),
            Access::Map if size >= LEAST_MAPPED => self.map(range.start, size),
            Access::Read if size > limits.read_size => {
                let path = self.path.clone();
                return Err(Error::TooLarge { path, size, limit: limits.read_size });
            }
            _ => self.read(range.start, size),
        };
        bytes.map_err(Error::reading(&self.path))
    }

    /// The bytes in `range`, as a stream that ends early if the file does.
    pub(super) fn stream(&self, range: Range<u64>) -> io::Result<io::Take<&File>> {
        (&self.file).seek(SeekFrom::Start(range.start))?;
        Ok((&self.file).take(range.end - range.start))
    }

    fn read(&mut self, offset: u64, size: u64) -> io::Result<Bytes> {
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(in_memory(size)?)?;
        if self.stream(offset..offset + size)?.read_to_end(&mut bytes)? as u64 != size {
            return Err(shrank());
        }
        Ok(Bytes::from_owner(bytes))
    }

    #[allow(unsafe_code)]
    fn map(&self, offset: u64, size: u64) -> io::Result<Bytes> {
        let mut options = memmap2::MmapOptions::new();
        // SAFETY: The mapping is read-only and lies inside the file. That the file does not change
        // is what the caller vouches for by choosing `Access::Map`.
        unsafe { options.offset(offset).len(in_memory(size)?).map(&self.file) }
            .map(Bytes::from_owner)
    }
}

pub(super) fn shrank() -> io::Error {
    io::Error::new(io::ErrorKind::UnexpectedEof, "it shrank while it was read")
}

fn in_memory(size: u64) -> io::Result<usize> {
    size.try_into().map_err(|_| io::ErrorKind::OutOfMemory.into())
}

fn require_regular(path: &Path, metadata: &Metadata) -> Result<(), Error> {
    if metadata.is_file() {
        return Ok(());
    }
    let kind = if metadata.is_dir() { "a folder" } else { "a pipe, socket or device" };
    Err(Error::NotAFile { path: path.into(), kind })
}

/// The file that a URI's path names.
///
/// LLVM's bundle lister does not percent-encode, so if there is no such file, but there is one
/// with the very name in the URI, that is the one.
pub fn path_of(path: UriPath<'_>) -> PathBuf {
    let decoded = path_from_bytes(path.bytes().collect());
    let as_written = path_from_bytes(path.as_written().into());
    if decoded != as_written && !decoded.exists() && as_written.exists() {
        as_written
    } else {
        decoded
    }
}

#[cfg(unix)]
pub(crate) fn path_from_bytes(bytes: Vec<u8>) -> PathBuf {
    <std::ffi::OsString as std::os::unix::ffi::OsStringExt>::from_vec(bytes).into()
}

#[cfg(not(unix))]
pub(crate) fn path_from_bytes(bytes: Vec<u8>) -> PathBuf {
    String::from_utf8_lossy(&bytes).into_owned().into()
}

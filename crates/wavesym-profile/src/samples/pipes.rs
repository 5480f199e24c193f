//! Standard input and other pipes, which can be read only once.

use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use tempfile::NamedTempFile;

use super::format::{Format, Head};
use crate::Limits;
use crate::intern::Map;
use crate::read::input;

/// The most bytes that are held while a pipe's format is found. zstd gives nothing until it has
/// decoded a whole window.
const MOST_HELD: u64 = 256 << 20;

/// The pipes among the inputs, by what messages call them.
#[derive(Default)]
pub(super) struct Pipes(Map<PathBuf, Pipe>);

enum Pipe {
    Unread(Mutex<Option<Box<dyn Read + Send>>>),
    /// A kernel trace, which each CSV file of its process reads.
    Saved(NamedTempFile),
}

impl Pipes {
    pub(super) fn is_pipe(path: &Path) -> bool {
        path == "-" || path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir())
    }

    pub(super) fn contains(&self, label: &Path) -> bool {
        self.0.contains_key(label)
    }

    /// Opens a pipe and looks at its start, which [`open`](Self::open) gives again.
    pub(super) fn add(&mut self, path: &Path, limits: &Limits) -> io::Result<Head> {
        let mut rest = input::open(path)?;
        let mut start = Vec::new();
        let head = Head::read(Tee(&mut rest, &mut start).take(MOST_HELD), path, limits);
        let mut whole = Cursor::new(start).chain(rest);
        let pipe = if head.format == Some(Format::KernelTrace) {
            let mut file = NamedTempFile::new()?;
            io::copy(&mut whole, &mut file)?;
            Pipe::Saved(file)
        } else {
            Pipe::Unread(Mutex::new(Some(Box::new(whole))))
        };
        self.0.insert(input::label(path).into(), pipe);
        Ok(head)
    }

    /// The bytes of the pipe with this label, if it is one.
    pub(super) fn open(&self, label: &Path) -> Option<io::Result<Box<dyn Read + Send>>> {
        match self.0.get(label)? {
            Pipe::Unread(pipe) => {
                pipe.lock().unwrap_or_else(PoisonError::into_inner).take().map(Ok)
            }
            Pipe::Saved(file) => Some(input::open(file.path())),
        }
    }
}

/// Keeps a copy of what is read.
struct Tee<'a, R>(R, &'a mut Vec<u8>);

impl<R: Read> Read for Tee<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&length| self.1.extend(&buffer[..length]))
    }
}

//! Writing a file whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::InputFile;
use super::input::shrank;
use super::staging::Staging;
use crate::Error;

/// A buffered file that takes its name only when it is [finished](Self::finish). Dropped before
/// that, it leaves nothing behind, and whatever had the name is unchanged.
///
/// A pipe, a device or an open stream such as `/dev/stdout` cannot be replaced, and is written
/// directly.
///
/// ```
/// use std::io::Write;
/// use wavesym::{Error, internal::OutputFile};
///
/// # let folder = tempfile::tempdir()?;
/// # let (input, output) = (folder.path().join("kernel.co"), folder.path().join("listing.txt"));
/// let mut file = OutputFile::create(&output, [&input])?;
/// writeln!(file, "s_endpgm").map_err(Error::writing(&output))?;
/// assert!(!output.exists());
/// file.finish()?;
/// assert!(output.exists());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct OutputFile {
    writer: BufWriter<File>,
    path: PathBuf,
    /// `None` for what is written directly.
    staging: Option<Staging>,
}

impl OutputFile {
    /// Starts a file at `path`, unless that is one of `inputs` under any name.
    pub fn create(
        path: impl AsRef<Path>,
        inputs: impl IntoIterator<Item: AsRef<Path>>,
    ) -> Result<Self, Error> {
        let path = path.as_ref();
        // As a shell's `>` does, write through a symbolic link and leave the link alone.
        let existing = path.canonicalize().ok();
        if existing.is_some()
            && inputs.into_iter().any(|i| i.as_ref().canonicalize().ok() == existing)
        {
            return Err(Error::OverwritesInput(path.into()));
        }
        let (file, staging) = open(path, existing).map_err(Error::writing(path))?;
        Ok(Self { writer: BufWriter::with_capacity(64 << 10, file), path: path.into(), staging })
    }

    /// Writes a whole file at once.
    pub fn write_whole(
        path: impl AsRef<Path>,
        inputs: impl IntoIterator<Item: AsRef<Path>>,
        bytes: &[u8],
    ) -> Result<(), Error> {
        let mut file = Self::create(path, inputs)?;
        file.append(bytes)?;
        file.finish()
    }

    /// Asks for the whole file's room at once, which halves the time that ext4 takes to write it.
    pub(crate) fn reserve(&self, size: u64) {
        // Whatever the system refuses here, the writes will meet too if it matters.
        #[cfg(target_os = "linux")]
        let _ = rustix::fs::fallocate(
            self.writer.get_ref(),
            rustix::fs::FallocateFlags::KEEP_SIZE,
            0,
            size,
        );
        #[cfg(not(target_os = "linux"))]
        let _ = size;
    }

    pub(crate) fn append(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.writer.write_all(bytes).map_err(Error::writing(&self.path))
    }

    /// Appends part of a file. Where the system can, the bytes never enter this process.
    pub(crate) fn copy(&mut self, input: &InputFile, range: Range<u64>) -> Result<(), Error> {
        let mut stream = input.stream(range).map_err(Error::reading(input.path()))?;
        // The system's copy stops at any signal, and a profiler sends many. It goes on from there.
        while let Err(cause) = io::copy(&mut stream, &mut self.writer) {
            if cause.kind() != io::ErrorKind::Interrupted {
                return Err(Error::writing(&self.path)(cause));
            }
        }
        if stream.limit() == 0 { Ok(()) } else { Err(Error::reading(input.path())(shrank())) }
    }

    /// Writes what is still buffered, and gives the file its name.
    pub fn finish(self) -> Result<(), Error> {
        let failed = Error::writing(&self.path);
        let file = self.writer.into_inner().map_err(|error| failed(error.into_error()))?;
        self.staging.map_or(Ok(()), |staging| staging.finish(file)).map_err(failed)
    }
}

fn open(path: &Path, existing: Option<PathBuf>) -> io::Result<(File, Option<Staging>)> {
    if let Some(stream) = open_stream(path) {
        return Ok((stream?, None));
    }
    let replaced = fs::metadata(path).ok();
    if replaced.as_ref().is_some_and(|metadata| !metadata.is_file()) {
        return Ok((File::options().write(true).open(path)?, None));
    }
    let destination = existing.map_or_else(|| std::path::absolute(path), Ok)?;
    let (file, staging) = Staging::start(destination)?;
    if let Some(replaced) = replaced {
        file.set_permissions(replaced.permissions())?;
    }
    Ok((file, Some(staging)))
}

/// The open stream that `path` names. The shell may have opened a file for it, and written to that.
#[cfg(unix)]
fn open_stream(path: &Path) -> Option<io::Result<File>> {
    use std::os::fd::AsFd;
    let path = path.to_str()?;
    let number = path.strip_prefix("/dev/fd/").or(path.strip_prefix("/proc/self/fd/"));
    Some(match (path, number.and_then(|number| number.parse::<u32>().ok())) {
        ("/dev/stdout", _) | (_, Some(1)) => {
            io::stdout().as_fd().try_clone_to_owned().map(File::from)
        }
        ("/dev/stderr", _) | (_, Some(2)) => {
            io::stderr().as_fd().try_clone_to_owned().map(File::from)
        }
        (_, Some(_)) => File::options().append(true).open(path),
        (_, None) => return None,
    })
}

#[cfg(not(unix))]
fn open_stream(_: &Path) -> Option<io::Result<File>> {
    None
}

impl Write for OutputFile {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes)
    }

    #[inline]
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.writer.write_all(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

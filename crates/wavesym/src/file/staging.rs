//! A file that is being written, and does not have its name yet.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, TempPath};

/// What gives a new file its name. Until then the file is removed when both are dropped.
#[derive(Debug)]
pub(super) struct Staging {
    destination: PathBuf,
    /// `None` where a file can have no name, so that not even a killed process leaves it behind.
    temporary_name: Option<TempPath>,
}

impl Staging {
    /// Makes a file with a new file's usual permissions, where a temporary one would be private.
    pub(super) fn start(destination: PathBuf) -> io::Result<(File, Self)> {
        if let Ok(file) = nameless::create(folder_of(&destination)) {
            return Ok((file, Self { destination, temporary_name: None }));
        }
        let (file, name) = beside(&destination, |path| File::create_new(path))?.into_parts();
        Ok((file, Self { destination, temporary_name: Some(name) }))
    }

    /// Puts `file` in the place of whatever is at the destination, in one step.
    pub(super) fn finish(self, file: File) -> io::Result<()> {
        // A rename can reach the disk before the data does, and a power cut would then cost both
        // the old file and the new.
        if self.destination.exists() {
            file.sync_data()?;
        }
        let name = match self.temporary_name {
            Some(name) => name,
            // A link cannot replace a file, so the whole file has a temporary name for a moment.
            None => beside(&self.destination, |path| nameless::link(&file, path))?.into_temp_path(),
        };
        drop(file);
        name.persist(self.destination).map_err(|failure| failure.error)
    }
}

/// Renaming is atomic only within one file system, so all happens in the destination's folder.
fn folder_of(destination: &Path) -> &Path {
    destination.parent().unwrap_or(destination)
}

fn beside<T>(
    destination: &Path,
    make: impl FnMut(&Path) -> io::Result<T>,
) -> io::Result<NamedTempFile<T>> {
    tempfile::Builder::new().prefix(".wavesym-").make_in(folder_of(destination), make)
}

#[cfg(target_os = "linux")]
mod nameless {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    use super::{File, Path, io};

    /// Fails on NFS and some other file systems, and without `/proc`.
    pub(super) fn create(folder: &Path) -> io::Result<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = File::from(rustix::fs::open(folder, flags, Mode::from(0o666))?);
        std::fs::metadata(handle(&file)).map(|_| file)
    }

    pub(super) fn link(file: &File, name: &Path) -> io::Result<()> {
        Ok(rustix::fs::linkat(CWD, handle(file), CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }

    fn handle(file: &File) -> String {
        format!("/proc/self/fd/{}", file.as_raw_fd())
    }
}

#[cfg(not(target_os = "linux"))]
mod nameless {
    use super::{File, Path, io};

    pub(super) fn create(_: &Path) -> io::Result<File> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub(super) fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

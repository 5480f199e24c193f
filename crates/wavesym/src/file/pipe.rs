//! Standard input and pipes, which can be read only once and have no size.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use super::Bytes;
use crate::{Error, Limits};

/// Whether `path` is `-`, which stands for standard input, or leads to a pipe.
pub fn is_pipe(path: &Path) -> bool {
    #[cfg(unix)]
    if let Ok(metadata) = path.metadata() {
        use std::os::unix::fs::FileTypeExt;
        // Some shells, and ssh, join programs with sockets.
        if metadata.file_type().is_fifo() || metadata.file_type().is_socket() {
            return true;
        }
    }
    is_standard_input(path)
}

fn is_standard_input(path: &Path) -> bool {
    path == Path::new("-")
}

/// What messages call a pipe, and all that it brings. This waits for its writer, so it is only for
/// a path that the user gave.
pub(crate) fn read_pipe<'p>(path: &'p Path, limits: &Limits) -> Result<(&'p Path, Bytes), Error> {
    let (name, pipe): (_, Box<dyn Read>) = match is_standard_input(path) {
        true => (Path::new("standard input"), Box::new(io::stdin())),
        false => (path, Box::new(File::open(path).map_err(Error::reading(path))?)),
    };
    let limit = limits.read_size;
    let mut bytes = Vec::new();
    pipe.take(limit.saturating_add(1)).read_to_end(&mut bytes).map_err(Error::reading(name))?;
    if bytes.len() as u64 > limit {
        return Err(Error::TooLarge { path: name.into(), size: bytes.len() as u64, limit });
    }
    Ok((name, Bytes::from_owner(bytes)))
}

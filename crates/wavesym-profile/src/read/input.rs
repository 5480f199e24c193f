//! What the path of an input stands for: standard input, or a file that may have been compressed.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use wavesym::internal::Walk;

use crate::{Error, ReadError};

/// What stands for `-` in messages.
pub(crate) const STANDARD_INPUT: &str = "standard input";
/// What compressors add to a name. Those after `.xz` are not read, but must not go unnoticed.
const COMPRESSED: [&str; 8] = [".gz", ".zst", ".zstd", ".xz", ".bz2", ".lz4", ".zip", ".7z"];
/// A link with one of these extensions stood for no profile, and for no folder of them.
const OTHER_FILES: [&str; 9] = ["so", "a", "o", "co", "hsaco", "log", "txt", "py", "sh"];

/// Opens a file or a pipe that the user named, or standard input for `-`.
pub(crate) fn open(path: &Path) -> io::Result<Box<dyn Read + Send>> {
    Ok(if path == "-" { Box::new(io::stdin()) } else { Box::new(File::open(path)?) })
}

/// What messages call the input at `path`.
pub(crate) fn label(path: &Path) -> &Path {
    if path == "-" { Path::new(STANDARD_INPUT) } else { path }
}

/// The name that a file had before it was compressed.
pub(crate) fn plain_name(path: &Path) -> &str {
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    COMPRESSED.iter().find_map(|suffix| name.strip_suffix(suffix)).unwrap_or(name)
}

/// `path`, and then each name that compressing it would give.
pub(crate) fn possible_names(path: &Path) -> impl Iterator<Item = PathBuf> {
    let with = move |suffix: &str| OsString::from_iter([path.as_os_str(), suffix.as_ref()]).into();
    [""].into_iter().chain(COMPRESSED).map(with)
}

/// The file that a profiler wrote at `path`, if it is there as it was or compressed.
pub(crate) fn stored(path: &Path) -> Option<PathBuf> {
    possible_names(path).find(|path| path.symlink_metadata().is_ok())
}

/// An error for each link to nothing that may have stood for a rank's file or folder.
pub(crate) fn broken_links(walk: &Walk) -> impl Iterator<Item = Error> {
    let may_be_a_rank = |link: &&PathBuf| {
        let name = plain_name(link);
        !name.starts_with('.') && !name.split('.').skip(1).any(|part| OTHER_FILES.contains(&part))
    };
    walk.broken_links.iter().filter(may_be_a_rank).map(|link| ReadError::BrokenLink.in_file(link))
}

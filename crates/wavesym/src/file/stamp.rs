//! Telling files apart without reading them.

use std::fs::{self, Metadata};
use std::path::Path;
use std::time::SystemTime;

/// Equal for every path to one file, for as long as that is not written to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Stamp {
    device: u64,
    pub(crate) inode: u64,
    pub(super) size: u64,
    modified: Option<SystemTime>,
}

impl Stamp {
    pub(crate) fn at(path: &Path) -> Option<Self> {
        fs::metadata(path).ok().map(|metadata| Self::of(&metadata))
    }

    pub(crate) fn of(metadata: &Metadata) -> Self {
        #[cfg(unix)]
        let (device, inode) = {
            use std::os::unix::fs::MetadataExt;
            (metadata.dev(), metadata.ino())
        };
        #[cfg(not(unix))]
        let (device, inode) = (0, 0);
        Self { device, inode, size: metadata.len(), modified: metadata.modified().ok() }
    }
}

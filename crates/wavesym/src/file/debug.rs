//! Finding the files that debug info names.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use wavesym_dwarf::{Companion, CompanionBytes, FindCompanion, build_id};
use wavesym_elf::Elf;

use super::{Access, Bytes, InputFile, Stamp, path_from_bytes, read_tables};
use crate::Limits;
use crate::internal::parallel::lock;

/// Where packages install separate debug files.
pub(crate) const SYSTEM_DEBUG_FOLDER: &str = "/usr/lib/debug";

/// Where the files that debug info names are looked for.
#[derive(Clone, Debug, Default)]
pub(crate) struct DebugSearch {
    /// The files that they may lie beside.
    pub(crate) beside: Vec<PathBuf>,
    /// Folders laid out like `/usr/lib/debug`.
    pub(crate) roots: Vec<PathBuf>,
    pub(crate) access: Access,
    pub(crate) limits: Limits,
}

impl DebugSearch {
    pub(crate) fn into_finder(self) -> FindCompanion {
        // Thousands of units may name one file.
        let opened = Mutex::new(HashMap::new());
        Arc::new(move |companion| {
            let open = |path| {
                let read = |path: &PathBuf| Some(Arc::new(self.read(path)?) as CompanionBytes);
                lock(&opened).entry(path).or_insert_with_key(read).clone()
            };
            existing(self.paths_of(companion)).filter_map(open).collect()
        })
    }

    /// The files that the debug info of `elf` was moved to, looked for where GDB looks. One from
    /// another build is never taken.
    pub(crate) fn debug_files(&self, elf: Elf) -> impl Iterator<Item = (PathBuf, Bytes)> {
        let (id, link) = (build_id(elf), debug_link(elf));
        let mut paths: Vec<_> = id.iter().flat_map(|id| self.by_build_id(id)).collect();
        if let Some((name, _)) = &link {
            for folder in self.folders() {
                paths.extend([folder.join(name), folder.join(".debug").join(name)]);
                let relative = folder.strip_prefix("/").unwrap_or(folder);
                paths.extend(self.roots.iter().map(|root| root.join(relative).join(name)));
            }
        }
        // A debug link may give the binary's own name.
        let others = existing(paths).filter(|path| !self.beside.contains(path));
        let others = others.filter_map(|path| self.read(&path).map(|bytes| (path, bytes)));
        others.filter(move |(path, bytes)| {
            match (id, Elf::parse(bytes).ok().and_then(build_id), &link) {
                (Some(ours), Some(theirs), _) => ours == theirs,
                (.., Some((_, expected))) => self.checksum(path) == Some(*expected),
                _ => false,
            }
        })
    }

    fn checksum(&self, path: &Path) -> Option<u32> {
        Some(crc32fast::hash(&InputFile::open(path).ok()?.all(self.access, &self.limits).ok()?))
    }

    fn read(&self, path: &Path) -> Option<Bytes> {
        read_tables(path, self.access, &self.limits).ok()
    }

    fn folders(&self) -> impl Iterator<Item = &Path> {
        self.beside.iter().filter_map(|file| file.parent())
    }

    fn by_build_id(&self, id: &[u8]) -> impl Iterator<Item = PathBuf> {
        // No linker writes a longer id, and no file name could hold one.
        let hex: String = id.iter().take(128).map(|byte| format!("{byte:02x}")).collect();
        let name =
            hex.split_at_checked(2).map(|(first, rest)| format!(".build-id/{first}/{rest}.debug"));
        self.roots.iter().filter_map(move |root| Some(root.join(name.as_ref()?)))
    }

    fn paths_of(&self, companion: Companion) -> Vec<PathBuf> {
        let path_of = |bytes: &[u8]| path_from_bytes(bytes.into());
        match companion {
            Companion::Package => {
                self.beside.iter().map(|file| file.with_added_extension("dwp")).collect()
            }
            Companion::SplitUnit { path, directory } => {
                let path = path_of(directory).join(path_of(path));
                // The build may have been moved since, as a whole or file by file.
                let name = path.file_name().unwrap_or_default();
                let moved =
                    self.folders().flat_map(|folder| [folder.join(&path), folder.join(name)]);
                [path.clone()].into_iter().chain(moved).collect()
            }
            Companion::Supplement { path, build_id } => {
                let named = self.folders().map(|folder| folder.join(path_of(path)));
                named.chain(self.by_build_id(build_id)).collect()
            }
        }
    }
}

/// The real paths of those that exist, each file once.
fn existing(paths: Vec<PathBuf>) -> impl Iterator<Item = PathBuf> {
    let mut seen = Vec::new();
    paths.into_iter().filter_map(move |path| {
        let stamp = Stamp::at(&path).filter(|stamp| !seen.contains(stamp))?;
        seen.push(stamp);
        // Through `/proc/PID/root`, the real path is a container's, and means another file here.
        let real = path.canonicalize().ok().filter(|real| Stamp::at(real) == Some(stamp));
        Some(real.unwrap_or(path))
    })
}

/// The name and the CRC-32 in `.gnu_debuglink`.
fn debug_link(elf: Elf) -> Option<(PathBuf, u32)> {
    let (name, checksum) =
        elf.section_named(".gnu_debuglink").ok()??.data().ok()?.split_last_chunk()?;
    let name = name.split(|&byte| byte == 0).next()?;
    Some((path_from_bytes(name.into()), u32::from_le_bytes(*checksum)))
}

//! Which binaries a running process has loaded, and where. This needs Linux's `/proc`.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::{fs, io};

use wavesym_elf::SegmentKind;

use super::maps::{DELETED, MappedFile, files_with_code};
use super::{Binary, Filters, Mapping, Options};
use crate::file::{InputFile, Stamp};
use crate::{ElfAddress, Error, RuntimeAddress};

/// The files that a process had mapped when it was read. The process is not stopped or traced.
#[derive(Clone, Debug)]
pub struct Process {
    folder: PathBuf,
    /// Those with code in them, in the order of their lowest addresses.
    files: Vec<MappedFile>,
}

/// A binary at its place in a process.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Loaded {
    /// The binary.
    pub binary: Binary,
    /// What is added to an ELF address to give a run-time one: 0 unless it is position-independent.
    pub load_address: u64,
    /// From its lowest byte in memory to its highest.
    pub range: Range<RuntimeAddress>,
    /// Its mappings, by address.
    pub mappings: Vec<Mapping>,
}

impl Loaded {
    /// The ELF address of what the process has at `address`.
    pub fn elf_address(&self, address: RuntimeAddress) -> ElfAddress {
        ElfAddress(address.0.wrapping_sub(self.load_address))
    }
}

impl Process {
    /// Reads `/proc/PID/maps`.
    pub fn read(pid: u32) -> Result<Self, Error> {
        let folder = PathBuf::from(format!("/proc/{pid}"));
        let maps = fs::read(folder.join("maps")).map_err(|cause| Error::Process { pid, cause })?;
        if maps.is_empty() {
            return Err(Error::Process { pid, cause: io::Error::other("it is empty") });
        }
        Ok(Self::parse(folder, &maps))
    }

    /// The process whose folder in `/proc` is `folder`, and has these `maps`.
    #[doc(hidden)]
    pub fn parse(folder: PathBuf, maps: &[u8]) -> Self {
        Self { folder, files: files_with_code(maps) }
    }

    /// Forgets the binaries that do not pass `filters`, so that they are never opened.
    pub fn retain(&mut self, filters: &Filters) {
        self.files.retain(|file| filters.admit_binary(&file.path));
    }

    /// Opens each binary in turn. One that is loaded twice comes twice, and one that cannot be read
    /// gives an error. Code that comes from no file, such as a JIT's, is left out.
    pub fn binaries(&self, options: &Options) -> impl Iterator<Item = Result<Loaded, Error>> {
        self.binaries_reusing(options, |_| None)
    }

    /// `known` gives the binary that was at an address before. If it still is, it is not read again.
    pub(crate) fn binaries_reusing(
        &self,
        options: &Options,
        known: impl Fn(RuntimeAddress) -> Option<Binary>,
    ) -> impl Iterator<Item = Result<Loaded, Error>> {
        let mut options = options.clone();
        let inside: Vec<_> = options.debug_folders.iter().map(|path| self.in_root(path)).collect();
        options.debug_folders.extend(inside);
        self.files.iter().flat_map(move |file| {
            // A mapping's first page may start below the binary.
            let starts = file.mappings.iter().map(|mapping| mapping.range.start);
            let known = starts.filter_map(&known).find(|binary| binary.path() == file.path);
            match self.open(file, known, &options) {
                Ok(binary) => loads(&binary, &file.mappings).map(Ok).collect(),
                // This is the buffer of a JIT or of a device, and not a binary.
                Err(Error::Binary { cause: wavesym_elf::Error::NotElf, .. })
                | Err(Error::NotAFile { .. }) => Vec::new(),
                Err(Error::Replaced(path)) if is_shared_memory(&path) => Vec::new(),
                Err(error) => vec![Err(error)],
            }
        })
    }

    fn open(
        &self,
        file: &MappedFile,
        known: Option<Binary>,
        options: &Options,
    ) -> Result<Binary, Error> {
        let readable = self.readable_path(file);
        let is_current = |binary: &Binary| {
            binary.0.stamp.is_some_and(|stamp| match &readable {
                Ok(path) => Stamp::at(path) == Some(stamp),
                // It was read before it was removed, and is still mapped.
                Err(_) => stamp.inode == file.inode,
            })
        };
        match known.filter(is_current) {
            Some(binary) => Ok(binary),
            None => Binary::open_through(&readable?, &file.path, options),
        }
    }

    /// The path by which we reach the file that the process calls `path`.
    fn in_root(&self, path: &Path) -> PathBuf {
        self.folder.join("root").join(path.strip_prefix("/").unwrap_or(path))
    }

    /// The process may be in a container, where its paths mean other files than they do here.
    fn readable_path(&self, file: &MappedFile) -> Result<PathBuf, Error> {
        let Range { start, end } = file.mappings[0].range;
        let in_root = self.in_root(&file.path);
        let program = Some(self.folder.join("exe")).filter(|link| {
            let target = fs::read_link(link).unwrap_or_default().into_os_string();
            target.as_encoded_bytes().strip_suffix(DELETED)
                == Some(file.path.as_os_str().as_encoded_bytes())
        });
        let mapped = self.folder.join(format!("map_files/{:x}-{:x}", start.0, end.0));
        let mut candidates =
            [in_root.clone(), file.path.clone()].into_iter().chain(program).chain([mapped]);
        // A removed file keeps its inode for as long as it is mapped, so no other can have it.
        match candidates.find(|path| inode(path) == Some(file.inode)) {
            Some(path) => Ok(path),
            None if file.is_deleted => Err(Error::Replaced(file.path.clone())),
            // Layered file systems may number a file one way in `maps` and another way in `stat`.
            None => Ok(in_root),
        }
    }
}

fn loads(binary: &Binary, mappings: &[Mapping]) -> impl Iterator<Item = Loaded> {
    let code = mappings.iter().filter(|mapping| mapping.is_executable);
    let mut addresses: Vec<_> = code.filter_map(|mapping| load_address(binary, mapping)).collect();
    addresses.dedup();
    addresses.into_iter().filter_map(move |load_address| {
        let extent = binary.load_range()?;
        let [start, end] =
            [extent.start, extent.end].map(|at| RuntimeAddress(at.0.wrapping_add(load_address)));
        let inside =
            mappings.iter().filter(|each| each.range.start < end && start < each.range.end);
        Some(Loaded {
            binary: binary.clone(),
            load_address,
            range: start..end,
            mappings: inside.cloned().collect(),
        })
    })
}

/// Each segment may be at its own distance from its file offset, and a mapping's first and last
/// page may also hold part of another segment. So this uses the code segment that the mapping
/// overlaps most.
fn load_address(binary: &Binary, mapping: &Mapping) -> Option<u64> {
    let offset = mapping.file_offset.0;
    let end_offset =
        offset.saturating_add(mapping.range.end.0.saturating_sub(mapping.range.start.0));
    let segments = binary.elf().segments();
    let code =
        segments.filter(|segment| segment.kind() == SegmentKind::LOAD && segment.is_executable());
    let overlaps = code.map(|segment| {
        let end = segment.offset().0.saturating_add(segment.file_size());
        (end.min(end_offset).saturating_sub(segment.offset().0.max(offset)), segment)
    });
    let (_, segment) =
        overlaps.filter(|&(overlap, _)| overlap > 0).max_by_key(|&(overlap, _)| overlap)?;
    let start_of_file = mapping.range.start.0.wrapping_sub(offset);
    Some(start_of_file.wrapping_add(segment.offset().0).wrapping_sub(segment.address().0))
}

/// The file is opened to prove that it can be read, since `map_files` needs privileges.
fn inode(path: &Path) -> Option<u64> {
    Some(Stamp::of(&InputFile::open(path).ok()?.into_file().metadata().ok()?).inode)
}

/// The kernel lists shared memory as if it were a removed file.
fn is_shared_memory(path: &Path) -> bool {
    let name = path.as_os_str().as_encoded_bytes();
    name == b"/dev/zero" || name.starts_with(b"/memfd:") || name.starts_with(b"/SYSV")
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    /// A process whose files only their paths lead to, as for a user without privileges.
    fn with_code_from(folder: &Path, files: &[(u64, String)]) -> Process {
        let line = |(n, (inode, name)): (usize, &(u64, String))| {
            format!("{n}1000-{n}2000 r-xp 00000000 00:01 {inode} {name}\n")
        };
        let maps: String = files.iter().enumerate().map(line).collect();
        Process::parse(folder.into(), maps.as_bytes())
    }

    fn copy_of(fixture: &str, to: &Path) {
        fs::create_dir_all(to.parent().unwrap()).unwrap();
        let fixtures = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/host/");
        fs::copy(format!("{fixtures}{fixture}"), to).unwrap();
    }

    #[test]
    fn code_from_no_binary_is_left_out_and_a_lost_binary_is_reported() {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir_all(folder.path().join("root/no-device")).unwrap();
        fs::write(folder.path().join("root/jit-buffer"), [0xc3; 4096]).unwrap();
        let names = [
            "/dev/zero (deleted)",
            "/memfd:jit (deleted)",
            "/SYSV00000000 (deleted)",
            "/no-device",
            "/jit-buffer",
            "/lost.so (deleted)",
        ];
        let process = with_code_from(folder.path(), &names.map(|name| (1, name.into())));
        let found: Vec<_> = process.binaries(&Options::default()).collect();
        assert!(
            matches!(&found[..], [Err(Error::Replaced(path))] if path == "/lost.so"),
            "{found:?}"
        );
    }

    #[test]
    fn a_binary_is_read_again_only_if_it_has_changed_and_outlives_its_file() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("library");
        copy_of("pie", &path);
        let inode = inode(&path).unwrap();
        let read = |suffix: &str, known: Option<&Binary>| {
            let name = format!("{}{suffix}", path.display());
            let process = with_code_from(folder.path(), &[(inode, name)]);
            let options = Options::default();
            let found = process.binaries_reusing(&options, |_| known.cloned()).next();
            found.unwrap().unwrap().binary
        };
        let is_shared = |a: &Binary, b: &Binary| std::sync::Arc::ptr_eq(&a.0, &b.0);
        let first = read("", None);
        assert!(is_shared(&read("", Some(&first)), &first));

        copy_of("merged", &path);
        let second = read("", Some(&first));
        assert!(second.build_id() != first.build_id() && !second.is_same_as(&first));

        fs::remove_file(&path).unwrap();
        assert!(is_shared(&read(" (deleted)", Some(&second)), &second));
    }

    #[test]
    fn a_containers_debug_folder_is_searched() {
        let folder = tempfile::tempdir().unwrap();
        copy_of("pie.stripped", &folder.path().join("root/boxed/program"));
        copy_of("pie.debug", &folder.path().join("root/usr/lib/debug/boxed/pie.debug"));
        let process = with_code_from(folder.path(), &[(0, "/boxed/program".into())]);
        let loaded = process.binaries(&Options::default()).next().unwrap().unwrap();
        assert!(loaded.binary.has_debug_info());
    }
}

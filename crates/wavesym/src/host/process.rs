//! Which binaries a running process has loaded, and where. This needs Linux's `/proc`.

use std::collections::BTreeMap;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use wavesym_elf::SegmentKind;

use super::{Binary, Filters, Options};
use crate::file::path_from_bytes;
use crate::{ElfAddress, Error, FileOffset, RuntimeAddress};

/// What the kernel appends to the path of a file that has been removed.
const DELETED: &[u8] = b" (deleted)";

/// The files that a process had mapped when it was read. The process is not stopped or traced.
#[derive(Clone, Debug)]
pub struct Process {
    folder: PathBuf,
    /// Those with code in them, in the order of their lowest addresses.
    files: Vec<MappedFile>,
}

#[derive(Clone, Debug)]
struct MappedFile {
    path: PathBuf,
    inode: u64,
    /// Whether it has since been removed or replaced, so that its path now names something else.
    is_deleted: bool,
    mappings: Vec<Mapping>,
}

/// A part of a file in a process's memory.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mapping {
    /// Where it is in memory.
    pub range: Range<RuntimeAddress>,
    /// Where it starts in the file.
    pub file_offset: FileOffset,
    /// Whether the process may run it.
    pub is_executable: bool,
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
        Ok(Self::parse(folder, &maps))
    }

    fn parse(folder: PathBuf, maps: &[u8]) -> Self {
        let mut files = BTreeMap::<_, Vec<_>>::new();
        for (name, inode, mapping) in maps.split(|&byte| byte == b'\n').filter_map(parse_line) {
            files.entry((name, inode)).or_default().push(mapping);
        }
        files.retain(|_, mappings| mappings.iter().any(|mapping| mapping.is_executable));
        let file = |((name, inode), mappings): ((&[u8], _), _)| {
            let path = name.strip_suffix(DELETED);
            let is_deleted = path.is_some();
            MappedFile {
                path: path_from_bytes(path.unwrap_or(name).into()),
                inode,
                is_deleted,
                mappings,
            }
        };
        let mut files: Vec<_> = files.into_iter().map(file).collect();
        files.sort_by_key(|file| file.mappings[0].range.start);
        Self { folder, files }
    }

    /// Forgets the binaries that do not pass `filters`, so that they are never opened.
    pub fn retain(&mut self, filters: &Filters) {
        self.files.retain(|file| filters.admit_binary(&file.path));
    }

    /// Opens each binary in turn. One that is loaded twice comes twice, and one that cannot be read
    /// is an error in its place. Code that comes from no file, such as a JIT's, is left out.
    pub fn binaries(&self, options: &Options) -> impl Iterator<Item = Result<Loaded, Error>> {
        self.files.iter().flat_map(move |file| {
            let open = |readable: PathBuf| Binary::open_through(&readable, &file.path, options);
            match self.readable_path(file).and_then(open) {
                Ok(binary) => loads(&binary, &file.mappings).map(Ok).collect(),
                Err(error) => vec![Err(error)],
            }
        })
    }

    /// The process may be in a container, where its paths mean other files than they do here.
    fn readable_path(&self, file: &MappedFile) -> Result<PathBuf, Error> {
        let Range { start, end } = file.mappings[0].range;
        let in_root =
            self.folder.join("root").join(file.path.strip_prefix("/").unwrap_or(&file.path));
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

/// `START-END PERMISSIONS OFFSET DEVICE INODE PATH`, if that is a file's.
fn parse_line(line: &[u8]) -> Option<(&[u8], u64, Mapping)> {
    let (fields, path) = line.split_at(line.iter().position(|&byte| byte == b'/')?);
    let fields: Vec<_> = str::from_utf8(fields).ok()?.split_whitespace().collect();
    let [range, permissions, offset, _device, inode] = fields[..] else { return None };
    let hex = |digits| u64::from_str_radix(digits, 16).ok();
    let (start, end) = range.split_once('-')?;
    let mapping = Mapping {
        range: RuntimeAddress(hex(start)?)..RuntimeAddress(hex(end)?),
        file_offset: FileOffset(hex(offset)?),
        is_executable: permissions.contains('x'),
    };
    Some((path, inode.parse().ok()?, mapping))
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

/// Segments need not keep one distance from their place in the file, and a mapping's first and last
/// page may also hold a neighbour: so go by the code segment that it has most of.
fn load_address(binary: &Binary, mapping: &Mapping) -> Option<u64> {
    let (start, offset) = (mapping.range.start.0, mapping.file_offset.0);
    let end_offset = offset.saturating_add(mapping.range.end.0.saturating_sub(start));
    let segments = binary.elf().segments();
    let code =
        segments.filter(|segment| segment.kind() == SegmentKind::LOAD && segment.is_executable());
    let shares = code.map(|segment| {
        let end = segment.offset().0.saturating_add(segment.file_size());
        (end.min(end_offset).saturating_sub(segment.offset().0.max(offset)), segment)
    });
    let (_, segment) = shares.filter(|&(share, _)| share > 0).max_by_key(|&(share, _)| share)?;
    Some(
        start
            .wrapping_sub(offset)
            .wrapping_sub(segment.address().0.wrapping_sub(segment.offset().0)),
    )
}

#[cfg(unix)]
fn inode(path: &Path) -> Option<u64> {
    // Opening it shows that it may be read, which `map_files` allows to few.
    let file = crate::file::InputFile::open(path).ok()?.into_file();
    Some(std::os::unix::fs::MetadataExt::ino(&file.metadata().ok()?))
}

#[cfg(not(unix))]
fn inode(_: &Path) -> Option<u64> {
    None
}

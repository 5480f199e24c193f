//! The text of `/proc/PID/maps`.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;

use crate::file::path_from_bytes;
use crate::{FileOffset, RuntimeAddress};

/// What the kernel appends to the path of a file that has been removed.
pub(super) const DELETED: &[u8] = b" (deleted)";

#[derive(Clone, Debug)]
pub(super) struct MappedFile {
    pub(super) path: PathBuf,
    pub(super) inode: u64,
    /// Whether it has since been removed or replaced, so that its path now names something else.
    pub(super) is_deleted: bool,
    /// Its mappings, sorted by address. There is at least one.
    pub(super) mappings: Vec<Mapping>,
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

/// The mapped files that have code, in the order of their lowest addresses.
pub(super) fn files_with_code(maps: &[u8]) -> Vec<MappedFile> {
    let mut files = BTreeMap::<_, Vec<_>>::new();
    for (name, inode, mapping) in maps.split(|&byte| byte == b'\n').filter_map(parse_line) {
        files.entry((name, inode)).or_default().push(mapping);
    }
    files.retain(|_, mappings| mappings.iter().any(|mapping| mapping.is_executable));
    let file = |((name, inode), mappings): ((&[u8], _), _)| {
        let path = path_from_bytes(name.strip_suffix(DELETED).unwrap_or(name).into());
        MappedFile { path, inode, is_deleted: name.ends_with(DELETED), mappings }
    };
    let mut files: Vec<_> = files.into_iter().map(file).collect();
    files.sort_by_key(|file| file.mappings[0].range.start);
    files
}

/// Parses `START-END PERMISSIONS OFFSET DEVICE INODE PATH`, if the line is about a file.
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

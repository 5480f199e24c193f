//! The table of source files.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;

use gimli::{AttributeValue, FileEntry, LineProgramHeader, SectionId};

use crate::budget::Meter;
use crate::cache::LazyMap;
use crate::error::ReadError;
use crate::info::Unit;
use crate::read::Slice;
use crate::source::SourceFile;

/// No system opens a longer path, and every answer would repeat it.
const LONGEST_PATH: usize = 4096;

/// The files, each at the index that rows and entries know it by.
pub(super) fn read<'s>(
    unit: &Unit<'_, 's>,
    header: &LineProgramHeader<Slice<'s>>,
    texts: &LazyMap<Option<Arc<str>>>,
    meter: &Meter,
) -> Result<Box<[SourceFile]>, ReadError> {
    let compiled_in = unit.directory(meter)?;
    let read_file = |file: &FileEntry<Slice<'s>>| -> Result<SourceFile, ReadError> {
        let directory = unit.string(file.directory(header), meter)?.unwrap_or_default();
        // From DWARF 5 on, directory 0 is itself the one that the compiler ran in.
        let is_root = header.version() >= 5 && file.directory_index() == 0;
        let root = if is_root { &[] } else { compiled_in };
        meter.charge(size_of::<SourceFile>() + root.len() + directory.len())?;
        // It may be in a supplement that is missing.
        let Some(name) = unit.string(Some(file.path_name()), meter)? else {
            return Ok(SourceFile::default());
        };
        let read_source = |meter: &Meter| {
            let source = unit.string(file.source(), meter)?.filter(|source| !source.is_empty());
            Ok::<_, ReadError>(source.map(|source| String::from_utf8_lossy(source).into()))
        };
        let source = match file.source() {
            Some(AttributeValue::DebugLineStrRef(at)) => {
                let locate = |error: ReadError| error.at(SectionId::DebugLineStr, at.0);
                let read = |meter: &Meter| read_source(meter).map_err(locate);
                texts.get(at.0 as u64, unit.info.budget, read)?.clone()
            }
            _ => read_source(meter)?,
        };
        Ok(SourceFile {
            path: Some(String::from_utf8_lossy(&join([root, directory, name])).into()),
            text: source,
            md5: Some(*file.md5()).filter(|md5| *md5 != [0; 16]),
        })
    };
    // Before DWARF 5, files count from 1.
    let unused = (header.version() < 5).then(|| Ok(SourceFile::default()));
    unused.into_iter().chain(header.file_names().iter().map(read_file)).collect()
}

/// Joins as text: the path belongs to the machine that compiled, and means nothing on this one.
fn join(parts: [&[u8]; 3]) -> Vec<u8> {
    let is_absolute = |part: &&[u8]| {
        matches!(part, [b'/', ..] | [b'\\', b'\\', ..] | [_, b':', b'/' | b'\\', ..])
    };
    let parts = parts.split_at(parts.iter().rposition(is_absolute).unwrap_or(0)).1;
    let mut path = Vec::with_capacity(parts.iter().map(|part| part.len() + 1).sum());
    for part in parts.iter().filter(|part| !part.is_empty()) {
        if !matches!(path.last(), None | Some(b'/' | b'\\')) {
            path.push(b'/');
        }
        path.extend_from_slice(part);
    }
    if path.len() > LONGEST_PATH {
        path.truncate(LONGEST_PATH);
        path.extend("…".bytes());
    }
    path
}

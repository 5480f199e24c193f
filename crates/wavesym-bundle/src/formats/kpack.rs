//! ROCm's kernel packs, which hold the GPU code that was split off many host binaries.

use alloc::vec::Vec;
use core::ops::Range;

use super::{Part, Role, Visit};
use crate::inflate::Method;
use crate::msgpack::Reader;
use crate::region::Region;
use crate::{Cause, Content, Origin};

/// Real binaries name a few archives, and each costs a search of the file system.
const MAX_SEARCH_PATHS: u64 = 256;
/// No system opens a longer path.
const LONGEST_PATH: usize = 4096;

/// What a host binary has in place of its GPU code: where to find it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KpackRef<'a> {
    /// The binary's name inside the archives.
    pub name: &'a str,
    /// The archives, absolute or relative to the binary's folder.
    pub search_paths: Vec<&'a str>,
}

impl<'a> KpackRef<'a> {
    /// Stands for any target in a search path.
    pub const ANY_TARGET: &'static str = "@GFXARCH@";

    pub(super) fn parse(bytes: &'a [u8]) -> Result<Self, Cause> {
        let map = Reader::new(bytes);
        let mut paths = field(map, "kpack_search_paths")?;
        let count = paths.array()?;
        if count > MAX_SEARCH_PATHS {
            return Err(Cause::Malformed("list of over 256 kpack archives"));
        }
        let search_paths: Vec<_> = (0..count).map(|_| paths.text()).collect::<Result<_, _>>()?;
        if search_paths.iter().any(|path| path.len() > LONGEST_PATH) {
            return Err(Cause::Malformed("path of a kpack archive"));
        }
        Ok(Self { name: field(map, "kernel_name")?.text()?, search_paths })
    }

    /// The `binary` in a [key](Origin::packed) of the form `binary#index`.
    pub fn binary_of(member: &str) -> &str {
        match member.rsplit_once('#') {
            Some((binary, index)) if index.parse::<u64>().is_ok() => binary,
            _ => member,
        }
    }
}

/// Visits each code object, in the order of the table of contents, unless there are over `most`.
pub(crate) fn entries<'a>(
    archive: Region<'a>,
    most: usize,
    visit: &mut impl Visit<'a>,
) -> Result<(), Cause> {
    let version = archive.int::<u32>(4)?;
    if version != 1 {
        return Err(Cause::Version(version as u32));
    }
    let table = archive.from(archive.int::<u64>(8)?)?;
    let root = Reader::new(table.bytes);
    let (blobs, is_compressed) = match field(root, "compression_scheme")?.text()? {
        "none" => (plain_blobs(archive, root, most)?, false),
        "zstd-per-kernel" => (zstd_blobs(archive, root, most)?, true),
        _ => return Err(Cause::Method),
    };

    let mut toc = field(root, "toc")?;
    for _ in 0..toc.map()? {
        let group = table.offset + table.bytes.len() - toc.rest().len();
        let name = toc.text()?;
        for _ in 0..toc.map()? {
            let target = toc.text()?;
            let build = Origin::build(target, group).within(Origin::member(name.as_bytes()));
            let origin = Origin { packed: Some((name, target)), ..build };
            let ordinal = usize::try_from(field(toc, "ordinal")?.unsigned()?).ok();
            let region = *ordinal.and_then(|n| blobs.get(n)).ok_or(Cause::Malformed("ordinal"))?;
            let role = if is_compressed {
                let size = field(toc, "original_size")?.unsigned()?;
                Role::Item(Content::Compressed { method: Method::Zstd, size })
            } else {
                Role::File
            };
            visit(Part { region, role, origin })?;
            toc.skip()?;
        }
    }
    Ok(())
}

fn plain_blobs<'a>(
    archive: Region<'a>,
    root: Reader<'a>,
    most: usize,
) -> Result<Vec<Region<'a>>, Cause> {
    let mut list = field(root, "blobs")?;
    let blobs = up_to(list.array()?, most)?.map(|_| {
        let offset = field(list, "offset")?.unsigned()?;
        let size = field(list, "size")?.unsigned()?;
        list.skip()?;
        archive.range(offset, size)
    });
    blobs.collect()
}

fn zstd_blobs<'a>(
    archive: Region<'a>,
    root: Reader<'a>,
    most: usize,
) -> Result<Vec<Region<'a>>, Cause> {
    let offset = field(root, "zstd_offset")?.unsigned()?;
    let frames = archive.range(offset, field(root, "zstd_size")?.unsigned()?)?;
    let mut at = 4;
    let blobs = up_to(frames.int::<u32>(0)?, most)?.map(|_| {
        let frame = frames.range(at + 4, frames.int::<u32>(at)?)?;
        at += 4 + frame.len();
        if frame.len() == 0 { Err(Cause::Malformed("list of frames")) } else { Ok(frame) }
    });
    blobs.collect()
}

/// A blob can take more memory in our list than it takes in the file, so their number is checked
/// first.
fn up_to(count: u64, most: usize) -> Result<Range<u64>, Cause> {
    if count > most as u64 { Err(Cause::TooMany(most)) } else { Ok(0..count) }
}

/// The value of `key` in the map that `map` is at.
fn field<'a>(mut map: Reader<'a>, key: &'static str) -> Result<Reader<'a>, Cause> {
    for _ in 0..map.map()? {
        if map.text()? == key {
            return Ok(map);
        }
        map.skip()?;
    }
    Err(Cause::Malformed(key))
}

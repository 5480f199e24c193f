//! Clang's offload bundles: one translation unit's code, built for each target.

use wavesym_grammar::EntryId;

use super::{Part, Role, Visit, is_for_gpu};
use crate::inflate::{Method, stream_length};
use crate::region::Region;
use crate::{Cause, Content, Origin};

pub(super) const MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";

/// Visits the GPU entries of the bundle that `region` starts with, and gives the bundle's length.
pub(crate) fn entries<'a>(region: Region<'a>, visit: &mut impl Visit<'a>) -> Result<u64, Cause> {
    let count = region.int::<u64>(MAGIC.len() as u64)?;
    let mut at = MAGIC.len() as u64 + 8;
    let mut end = 0;
    // An entry that is cut off does not keep those after it in the table from being read.
    let mut damage = Ok(());
    for _ in 0..count {
        let offset = region.int::<u64>(at)?;
        let size = region.int::<u64>(at + 8)?;
        let id = region.range(at + 24, region.int::<u64>(at + 16)?)?;
        at += 24 + id.len();
        if size == 0 {
            continue;
        }
        match region.range(offset, size) {
            Ok(entry) => {
                end = end.max(offset + size);
                if let Some(target) = gpu_target(id.bytes) {
                    visit(Part::file(entry, Origin::build(target, region.offset)))?;
                }
            }
            Err(cause) => damage = Err(cause),
        }
    }
    damage.map(|()| end.max(at))
}

/// The target in an entry id, unless the entry is for the host or for another maker's GPU.
pub(super) fn gpu_target(id: &[u8]) -> Option<&str> {
    match str::from_utf8(id).ok().and_then(EntryId::parse) {
        Some(id) => (!id.is_host() && is_for_gpu(id.arch)).then_some(id.target),
        None => (!id.starts_with(b"host")).then_some(""),
    }
}

/// Visits the stream of the compressed bundle that `region` starts with, and gives its length.
pub(crate) fn compressed<'a>(
    region: Region<'a>,
    may_inflate: &dyn Fn(u64) -> bool,
    visit: &mut impl Visit<'a>,
) -> Result<u64, Cause> {
    let (total, size, header) = match region.int::<u16>(4)? {
        1 => (None, region.int::<u32>(8)?, 20),
        2 => (Some(region.int::<u32>(8)?), region.int::<u32>(12)?, 24),
        3 => (Some(region.int::<u64>(8)?), region.int::<u64>(16)?, 32),
        version => return Err(Cause::Version(version as u32)),
    };
    let method = match region.int::<u16>(6)? {
        0 => Method::Zlib,
        1 => Method::Zstd,
        _ => return Err(Cause::Method),
    };
    let length = match total {
        Some(total) => total.checked_sub(header).ok_or(Cause::Malformed("total size"))?,
        // Only inflating a zlib stream shows where it ends.
        None if method == Method::Zlib && !may_inflate(size) => return Err(Cause::Declined(size)),
        None => stream_length(method, region.from(header)?.bytes, size)? as u64,
    };
    let role = Role::Item(Content::Compressed { method, size });
    visit(Part { region: region.range(header, length)?, role, origin: Origin::default() })?;
    Ok(header + length)
}

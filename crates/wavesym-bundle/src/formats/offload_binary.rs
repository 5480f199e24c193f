//! LLVM's offload binaries: an image, and strings that say what it is for.

use super::{Part, Visit, is_for_gpu, visit_undamaged};
use crate::region::Region;
use crate::{Cause, Origin};

const HEADER_SIZE: u64 = 32;
const ENTRY_SIZE: u64 = 40;
/// Real entries have two to four strings. Many entries can share one table, so it is not read whole.
const MAX_STRINGS: u64 = 64;

/// Visits the GPU images of the binary that `region` starts with, and gives the binary's length.
/// Each target has a binary of its own, so their `group` is the section's.
pub(crate) fn images<'a>(
    region: Region<'a>,
    group: usize,
    visit: &mut impl Visit<'a>,
) -> Result<u64, Cause> {
    let (count, string_size) = match region.int::<u32>(4)? {
        1 => (1, 16),
        2 => (region.int::<u64>(24)?, 24),
        version => return Err(Cause::Version(version as u32)),
    };
    let binary = region.range(0, region.int::<u64>(8)?)?;
    if binary.len() < HEADER_SIZE {
        return Err(Cause::Malformed("total size"));
    }
    let entries = binary.range(binary.int::<u64>(16)?, count.saturating_mul(ENTRY_SIZE))?;
    let part = |index| {
        let entry = entries.from(index * ENTRY_SIZE)?;
        let strings = binary.from(entry.int::<u64>(8)?)?;
        let mut triple = None;
        let mut arch = None;
        for at in (0..entry.int::<u64>(16)?.min(MAX_STRINGS)).map(|index| index * string_size) {
            let key = binary.from(strings.int::<u64>(at)?)?.bytes;
            let value = Some(strings.int::<u64>(at + 8)?);
            if key.starts_with(b"triple\0") {
                triple = value;
            } else if key.starts_with(b"arch\0") {
                arch = value;
            }
        }
        let text = |at: Option<u64>| {
            let bytes = at.map(|at| binary.name(at, 0)).transpose()?.unwrap_or_default();
            str::from_utf8(bytes).map_err(|_| Cause::Malformed("string table"))
        };
        let image = binary.range(entry.int::<u64>(24)?, entry.int::<u64>(32)?)?;
        if image.len() == 0 || triple.is_some() && !is_for_gpu(text(triple)?) {
            return Ok(None);
        }
        Ok(Some(Part::file(image, Origin::build(text(arch)?, group))))
    };
    visit_undamaged((0..count).map(part), visit)?;
    Ok(binary.len())
}

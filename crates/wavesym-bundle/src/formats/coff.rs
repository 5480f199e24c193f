//! Windows programs, libraries and object files.

use super::host::SectionContent;
use super::{Visit, visit_undamaged};
use crate::Cause;
use crate::region::{Region, decimal};

const SECTION_SIZE: u64 = 40;
/// What marks an object file with more than 65,279 sections, at offset 12.
const BIG_OBJECT_ID: &[u8] = b"\xc7\xa1\xba\xd1\xee\xba\xa9\x4b\xaf\x20\xfa\xf6\x6a\xa4\xdc\xb8";

/// An object file has no magic: it starts with its machine, and has no optional header.
pub(super) fn is_object(bytes: &[u8]) -> bool {
    let is_host = matches!(bytes, [0x64, 0x86 | 0xaa, ..]);
    (is_host && bytes.get(16..18) == Some(&[0, 0])) || is_big_object(bytes)
}

fn is_big_object(bytes: &[u8]) -> bool {
    bytes.starts_with(b"\0\0\xff\xff") && bytes.get(12..28) == Some(BIG_OBJECT_ID)
}

/// Visits the sections of a PE file that hold GPU code, or point to it.
pub(crate) fn pe<'a>(file: Region<'a>, visit: &mut impl Visit<'a>) -> Result<(), Cause> {
    // Text can start with "MZ" too, so a missing signature is no damage.
    match file.int::<u32>(0x3c).and_then(|at| file.from(at)) {
        Ok(header) if header.bytes.starts_with(b"PE\0\0") => {
            Tables::usual(header.from(4)?)?.visit(file, true, visit)
        }
        _ => Ok(()),
    }
}

/// Visits the sections of a COFF object that hold GPU code.
pub(crate) fn object<'a>(file: Region<'a>, visit: &mut impl Visit<'a>) -> Result<(), Cause> {
    let tables = if is_big_object(file.bytes) { Tables::big(file) } else { Tables::usual(file) };
    tables?.visit(file, false, visit)
}

struct Tables<'a> {
    sections: Region<'a>,
    /// Where the long names are in the file: after the symbols.
    strings: u64,
}

impl<'a> Tables<'a> {
    fn usual(header: Region<'a>) -> Result<Self, Cause> {
        let size = header.int::<u16>(2)? * SECTION_SIZE;
        let sections = header.range(20 + header.int::<u16>(16)?, size)?;
        Ok(Self { sections, strings: header.int::<u32>(8)? + header.int::<u32>(12)? * 18 })
    }

    fn big(header: Region<'a>) -> Result<Self, Cause> {
        let sections = header.range(56, header.int::<u32>(44)? * SECTION_SIZE)?;
        Ok(Self { sections, strings: header.int::<u32>(48)? + header.int::<u32>(52)? * 20 })
    }

    fn visit(
        self,
        file: Region<'a>,
        linked: bool,
        visit: &mut impl Visit<'a>,
    ) -> Result<(), Cause> {
        let part = |at| {
            let section = self.sections.from(at)?;
            let short = section.range(0, 8)?.name(0, 0)?;
            let name = match long_name_offset(short) {
                Some(offset) => file.name(self.strings + offset, 0)?,
                None => short,
            };
            let Some(content) = SectionContent::by_name(name) else { return Ok(None) };
            // Linking pads what is stored, and leaves out zeros at the end.
            let stored = section.int::<u32>(16)?;
            let size = if linked { stored.min(section.int::<u32>(8)?) } else { stored };
            content.part(file, file.range(section.int::<u32>(20)?, size)?).map(Some)
        };
        visit_undamaged((0..self.sections.len()).step_by(SECTION_SIZE as usize).map(part), visit)
    }
}

/// The offset in `/1234` or, for one of more than seven digits, in `//` and base 64.
fn long_name_offset(short: &[u8]) -> Option<u64> {
    const DIGITS: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    match short.strip_prefix(b"/")? {
        [b'/', digits @ ..] => digits.iter().try_fold(0, |offset, digit| {
            Some(offset * 64 + DIGITS.iter().position(|known| known == digit)? as u64)
        }),
        digits => decimal(digits),
    }
}

//! Host programs, libraries and object files, which keep GPU code in sections of known names.

use wavesym_elf::{Elf, SectionKind};

use super::{Part, Role, Visit, bundle};
use crate::region::{Region, decimal};
use crate::{Cause, Content, KpackRef, Origin};

const COFF_SECTION_SIZE: u64 = 40;
/// What marks an object file with more than 65,279 sections, at offset 12.
const BIG_COFF_ID: &[u8] = b"\xc7\xa1\xba\xd1\xee\xba\xa9\x4b\xaf\x20\xfa\xf6\x6a\xa4\xdc\xb8";

/// What a section's name says that it holds.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Holds<'a> {
    Bundles,
    KpackRef,
    /// With `-fgpu-rdc`, each entry of the bundle is a section of its own.
    Entry {
        target: &'a str,
    },
}

impl<'a> Holds<'a> {
    fn by_name(name: &'a [u8]) -> Option<Self> {
        // A linked PE file keeps only eight bytes of a name.
        match name {
            b".hip_fatbin" | b".hip_fat" | b".llvm.offloading" | b".llvm.of" => Some(Self::Bundles),
            // Linking with `-r` renames the section, so that the final link leaves its code alone.
            b".llvm.offloading.relocatable" => Some(Self::Bundles),
            b".rocm_kpack_ref" | b".kpackrf" => Some(Self::KpackRef),
            _ => {
                let target = bundle::gpu_target(name.strip_prefix(bundle::MAGIC)?)?;
                Some(Self::Entry { target })
            }
        }
    }

    fn part(self, file: Region<'a>, region: Region<'a>) -> Result<Part<'a>, Cause> {
        let role = match self {
            Self::Bundles => Role::Bundles,
            Self::KpackRef => Role::Item(Content::KpackRef(KpackRef::parse(region.bytes)?)),
            Self::Entry { target } => {
                return Ok(Part::file(region, Origin::build(target, file.offset)));
            }
        };
        Ok(Part { region, role, origin: Origin::default() })
    }
}

/// Visits the sections of an ELF file that hold GPU code, or point to it.
pub(crate) fn elf<'a>(file: Region<'a>, visit: &mut impl Visit<'a>) -> Result<(), Cause> {
    let elf = Elf::parse(file.bytes)?;
    if elf.sections().len() == 0 {
        return Err(Cause::NoSections);
    }
    // Names share their ends, but only so often: all of them one long name would be quadratic.
    let mut name_room = file.bytes.len().saturating_mul(4);
    let (mut is_removed, mut has_ref) = (false, false);
    for section in elf.sections().skip(1) {
        let name = section.name()?;
        name_room = name_room.checked_sub(name.len()).ok_or(Cause::Overlap)?;
        let Some(holds) = Holds::by_name(name) else { continue };
        if section.kind() == SectionKind::NOBITS {
            is_removed = true;
        } else {
            has_ref |= holds == Holds::KpackRef;
            visit(holds.part(file, file.range(section.offset().0, section.size())?)?)?;
        }
    }
    if is_removed && !has_ref { Err(Cause::CodeRemoved) } else { Ok(()) }
}

/// An object file has no magic: it starts with its machine, and has no optional header.
pub(super) fn is_coff(bytes: &[u8]) -> bool {
    let is_host = matches!(bytes, [0x64, 0x86 | 0xaa, ..]);
    (is_host && bytes.get(16..18) == Some(&[0, 0])) || is_big_coff(bytes)
}

fn is_big_coff(bytes: &[u8]) -> bool {
    bytes.starts_with(b"\0\0\xff\xff") && bytes.get(12..28) == Some(BIG_COFF_ID)
}

/// Visits the sections of a PE file that hold GPU code, or point to it.
pub(crate) fn pe<'a>(file: Region<'a>, visit: &mut impl Visit<'a>) -> Result<(), Cause> {
    // Text can start with "MZ" too, so a missing signature is no damage.
    match file.int::<u32>(0x3c).and_then(|at| file.from(at)) {
        Ok(header) if header.bytes.starts_with(b"PE\0\0") => {
            CoffTables::usual(header.from(4)?)?.visit(file, true, visit)
        }
        _ => Ok(()),
    }
}

/// Visits the sections of a COFF object that hold GPU code.
pub(crate) fn coff<'a>(file: Region<'a>, visit: &mut impl Visit<'a>) -> Result<(), Cause> {
    let tables =
        if is_big_coff(file.bytes) { CoffTables::big(file) } else { CoffTables::usual(file) };
    tables?.visit(file, false, visit)
}

struct CoffTables<'a> {
    sections: Region<'a>,
    /// Where the long names are in the file: after the symbols.
    strings: u64,
}

impl<'a> CoffTables<'a> {
    fn usual(header: Region<'a>) -> Result<Self, Cause> {
        let size = header.int::<u16>(2)? * COFF_SECTION_SIZE;
        let sections = header.range(20 + header.int::<u16>(16)?, size)?;
        Ok(Self { sections, strings: header.int::<u32>(8)? + header.int::<u32>(12)? * 18 })
    }

    fn big(header: Region<'a>) -> Result<Self, Cause> {
        let sections = header.range(56, header.int::<u32>(44)? * COFF_SECTION_SIZE)?;
        Ok(Self { sections, strings: header.int::<u32>(48)? + header.int::<u32>(52)? * 20 })
    }

    fn visit(
        self,
        file: Region<'a>,
        linked: bool,
        visit: &mut impl Visit<'a>,
    ) -> Result<(), Cause> {
        for at in (0..self.sections.len()).step_by(COFF_SECTION_SIZE as usize) {
            let section = self.sections.from(at)?;
            let short = section.range(0, 8)?.name(0, b"\0")?;
            let name = match long_name_offset(short) {
                Some(offset) => file.name(self.strings + offset, b"\0")?,
                None => short,
            };
            if let Some(holds) = Holds::by_name(name) {
                // Linking pads what is stored, and leaves out zeros at the end.
                let stored = section.int::<u32>(16)?;
                let size = if linked { stored.min(section.int::<u32>(8)?) } else { stored };
                visit(holds.part(file, file.range(section.int::<u32>(20)?, size)?)?)?;
            }
        }
        Ok(())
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

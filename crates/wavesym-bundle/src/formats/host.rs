//! Host programs, libraries and object files, which keep GPU code in sections of known names.

use wavesym_elf::{Elf, Section, SectionKind};

use super::{Part, Role, Visit, bundle, visit_undamaged};
use crate::region::Region;
use crate::{Cause, Content, KpackRef, Origin};

/// What a section's name says that it holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SectionContent<'a> {
    Bundles,
    KpackRef,
    /// With `-fgpu-rdc`, each entry of the bundle is a section of its own, for this target.
    BundleEntry(&'a str),
}

impl<'a> SectionContent<'a> {
    pub(super) fn by_name(name: &'a [u8]) -> Option<Self> {
        // A linked PE file keeps only eight bytes of a name.
        match name {
            b".hip_fatbin" | b".hip_fat" | b".llvm.offloading" | b".llvm.of" => Some(Self::Bundles),
            // Linking with `-r` renames the section, so that the final link leaves its code alone.
            b".llvm.offloading.relocatable" => Some(Self::Bundles),
            b".rocm_kpack_ref" | b".kpackrf" => Some(Self::KpackRef),
            _ => bundle::gpu_target(name.strip_prefix(bundle::MAGIC)?).map(Self::BundleEntry),
        }
    }

    pub(super) fn part(self, file: Region<'a>, region: Region<'a>) -> Result<Part<'a>, Cause> {
        let role = match self {
            Self::Bundles => Role::Bundles,
            Self::KpackRef => Role::Item(Content::KpackRef(KpackRef::parse(region.bytes)?)),
            Self::BundleEntry(target) => {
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
    // Names may share their bytes, so the total is limited. Reading one long name for every section
    // would be quadratic.
    let mut name_room = file.bytes.len().saturating_mul(4);
    let mut is_removed = false;
    let mut has_ref = false;
    let part = |section: Section<'a>| {
        let name = if name_room > 0 { section.name()? } else { return Err(Cause::Overlap) };
        name_room = name_room.saturating_sub(name.len());
        let Some(content) = SectionContent::by_name(name) else { return Ok(None) };
        if section.kind() == SectionKind::NOBITS {
            is_removed = true;
            return Ok(None);
        }
        has_ref |= content == SectionContent::KpackRef;
        content.part(file, file.range(section.offset().0, section.size())?).map(Some)
    };
    visit_undamaged(elf.sections().skip(1).map(part), visit)?;
    if is_removed && !has_ref { Err(Cause::CodeRemoved) } else { Ok(()) }
}

//! Other files that hold a part of the debug info.

use alloc::sync::Arc;
use alloc::vec::Vec;

use gimli::SectionId;
use wavesym_elf::Elf;

use crate::Limits;
use crate::read::Slice;
use crate::sections::{SectionSet, Sections};

/// A file that debug info refers to. The names come from the input: do not trust them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Companion<'a> {
    /// The `.dwo` file of one unit compiled with `-gsplit-dwarf`.
    SplitUnit {
        /// Its path, absolute or from `directory`.
        path: &'a [u8],
        /// Where the compiler ran.
        directory: &'a [u8],
    },
    /// The `.dwp` file that gathers the `.dwo` files.
    Package,
    /// The file into which `dwz` moved what several programs have in common.
    Supplement {
        /// Its path, absolute or from the folder of the file that names it.
        path: &'a [u8],
        /// Its build id.
        build_id: &'a [u8],
    },
}

/// The contents of a companion file.
pub type CompanionBytes = Arc<dyn AsRef<[u8]> + Send + Sync>;

/// Gives the files that may be a companion, likeliest first. Those from another build are ignored.
///
/// Many units may name one file. It is parsed once if each call gives a clone of the same bytes.
pub type FindCompanion = Arc<dyn Fn(Companion) -> Vec<CompanionBytes> + Send + Sync>;

/// The id that the linker gave this build, and that its debug files repeat.
pub fn build_id<'a>(elf: Elf<'a>) -> Option<&'a [u8]> {
    const NT_GNU_BUILD_ID: u32 = 3;
    let mut notes = elf.notes().flatten();
    notes.find(|note| note.owner == b"GNU" && note.kind == NT_GNU_BUILD_ID).map(|note| note.data)
}

/// An open companion.
pub(crate) struct File {
    bytes: CompanionBytes,
    sections: Sections,
}

impl File {
    pub(crate) fn open(bytes: CompanionBytes, set: SectionSet, limits: &Limits) -> Option<Self> {
        let sections = Sections::load(Elf::parse((*bytes).as_ref()).ok()?, set, limits).ok()?;
        Some(Self { bytes, sections })
    }

    /// The file that `elf` names in `.gnu_debugaltlink`.
    pub(crate) fn supplement(elf: Elf, find: &FindCompanion, limits: &Limits) -> Option<Self> {
        let link = elf.section_named(".gnu_debugaltlink").ok()??.data().ok()?;
        let mut fields = link.splitn(2, |&byte| byte == 0);
        let path = fields.next()?;
        let id = fields.next()?;
        find(Companion::Supplement { path, build_id: id })
            .into_iter()
            .filter(|bytes| Elf::parse((**bytes).as_ref()).ok().and_then(build_id) == Some(id))
            .find_map(|bytes| Self::open(bytes, SectionSet::Plain, limits))
    }

    pub(crate) fn dwarf(&self) -> gimli::Dwarf<Slice<'_>> {
        self.sections.dwarf((*self.bytes).as_ref())
    }

    pub(crate) fn size(&self) -> usize {
        self.sections.size
    }

    pub(crate) fn section(&self, id: SectionId) -> Slice<'_> {
        self.sections.get((*self.bytes).as_ref(), id)
    }
}

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::fmt;
use core::ops::Range;

use once_cell::race::OnceBox;
use wavesym_elf::{Elf, ElfAddress};

use crate::index::Index;
use crate::{Error, FindCompanion, Frames, Limits, LineRow};

/// The debug info of one ELF file, linked or not.
///
/// Addresses are those of [`Elf::layout`]. What a linker left behind of the functions that it
/// discarded is ignored.
pub struct Dwarf<'a> {
    elf: Elf<'a>,
    limits: Limits,
    companions: Option<FindCompanion>,
    /// Borrows nothing, which keeps this type covariant: an owner of the bytes can lend it out.
    index: OnceBox<Result<Index, Error>>,
}

impl<'a> Dwarf<'a> {
    /// Reads nothing yet.
    pub fn new(elf: Elf<'a>, limits: Limits) -> Self {
        Self { elf, limits, companions: None, index: OnceBox::new() }
    }

    /// Lets lookups read the other files that the debug info refers to. Without them there are
    /// still lines, but split units have no inlined calls, and some functions have no name.
    #[must_use]
    pub fn with_companions(self, find: FindCompanion) -> Self {
        Self { companions: Some(find), ..Self::new(self.elf, self.limits) }
    }

    /// Whether the file has debug info. This reads only the section table.
    pub fn is_present(&self) -> bool {
        let mut sections = self.elf.sections_named(".debug_info").flatten();
        sections.any(|section| section.data() != Ok(&[]))
    }

    /// The frames at `address`. A corrupt unit or function spoils only the lookups that land in it.
    #[inline]
    pub fn frames(&self, address: ElfAddress) -> Result<Frames<'_>, Error> {
        self.index()?.frames(self.elf.bytes(), address.0)
    }

    /// The code that the units describe, as sorted, disjoint ranges.
    pub fn ranges(&self) -> Result<impl Iterator<Item = Range<ElfAddress>>, Error> {
        Ok(self.index()?.ranges()?.map(|range| ElfAddress(range.start)..ElfAddress(range.end)))
    }

    /// Every row of the line tables, by address. Rows at one address keep the compiler's order.
    pub fn rows(&self) -> Result<Vec<LineRow<'_>>, Error> {
        self.index()?.rows(self.elf.bytes())
    }

    #[inline]
    fn index(&self) -> Result<&Index, Error> {
        let build = || Box::new(Index::new(self.elf, self.limits, self.companions.clone()));
        self.index.get_or_init(build).as_ref().map_err(|error| *error)
    }
}

impl fmt::Debug for Dwarf<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Dwarf").field("is_present", &self.is_present()).finish_non_exhaustive()
    }
}

//! From a symbol to its address and its bytes, whether the object is linked or not.

use alloc::vec::Vec;

use wavesym_elf::{Elf, ElfAddress, Section, SectionIndex, Symbol};

/// Every section, with the address that it has or is given.
pub(crate) struct Layout<'a> {
    sections: Vec<(Section<'a>, ElfAddress)>,
    is_linked: bool,
}

impl<'a> Layout<'a> {
    pub(crate) fn of(elf: &Elf<'a>) -> Self {
        Self { sections: elf.layout().collect(), is_linked: elf.is_linked() }
    }

    pub(crate) fn section(&self, index: SectionIndex) -> Option<&Section<'a>> {
        Some(&self.sections.get(index.as_usize())?.0)
    }

    /// The symbol's address, if it lies in a code section.
    pub(crate) fn code_address(&self, symbol: &Symbol<'_>) -> Option<u64> {
        let (section, start, offset) = self.locate(symbol)?;
        start.0.checked_add(offset).filter(|_| section.is_executable() && offset < section.size())
    }

    /// The bytes from the symbol to the end of its section.
    pub(crate) fn data(&self, symbol: &Symbol<'_>) -> Option<&'a [u8]> {
        let (section, _, offset) = self.locate(symbol)?;
        section.data().ok()?.get(usize::try_from(offset).ok()?..)
    }

    /// The symbol's section, that section's address, and the symbol's offset into it.
    fn locate(&self, symbol: &Symbol<'_>) -> Option<(&Section<'a>, ElfAddress, u64)> {
        let (section, start) = self.sections.get(symbol.section()?.as_usize())?;
        let base = if self.is_linked { start.0 } else { 0 };
        Some((section, *start, symbol.value().checked_sub(base)?))
    }
}

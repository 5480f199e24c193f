//! Relocations.

use zerocopy::little_endian::U64;

use crate::read::records;
use crate::{Elf, Error, RelocationKind, Section, SectionIndex, SectionKind};

/// One place that a linker or loader must fill in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    /// The place: an offset into the relocated section, or in a linked file an address.
    pub offset: u64,
    /// How to compute the value.
    pub kind: RelocationKind,
    /// The symbol's number, for [`SymbolTable::get`](crate::SymbolTable::get).
    pub symbol: u32,
    /// What to add to the symbol; `None` if that is stored at the place itself.
    pub addend: Option<i64>,
}

impl<'a> Elf<'a> {
    /// The relocations that are left for the loader, from the tables that can be read.
    pub fn dynamic_relocations(&self) -> impl Iterator<Item = Relocation> + use<'a> {
        let tables = self.sections().filter(Section::is_allocated);
        let all = tables.filter_map(|table| table.relocations().ok()).flatten();
        // Only tables that overlap could have more.
        all.take(self.bytes().len() / size_of::<[U64; 2]>())
    }
}

impl<'a> Section<'a> {
    /// The section that this one's relocations apply to, if it is a table of relocations.
    pub fn relocated_section(&self) -> Option<SectionIndex> {
        let is_table = self.words_per_relocation().is_some() || self.kind() == SectionKind::CREL;
        is_table.then(|| SectionIndex(self.header.info.get()))
    }

    /// The relocations in this section; none, unless it is a table of them.
    pub fn relocations(&self) -> Result<impl Iterator<Item = Relocation> + Clone + use<'a>, Error> {
        let (words, width): (&[U64], _) = match self.words_per_relocation() {
            Some(width) => (records(self.part(), self.data()?)?, width),
            None if self.kind() == SectionKind::CREL => {
                return Err(Error::CompactRelocations(self.part()));
            }
            None => (&[], 1),
        };
        if !words.len().is_multiple_of(width) {
            return Err(Error::RecordSize(self.part()));
        }
        Ok(words.chunks_exact(width).filter_map(|record| {
            let ([offset, info], addend) = record.split_first_chunk()?;
            Some(Relocation {
                offset: offset.get(),
                kind: RelocationKind(info.get() as u32),
                symbol: (info.get() >> 32) as u32,
                addend: addend.first().map(|addend| addend.get().cast_signed()),
            })
        }))
    }

    fn words_per_relocation(&self) -> Option<usize> {
        match self.kind() {
            SectionKind::REL => Some(2),
            SectionKind::RELA => Some(3),
            _ => None,
        }
    }
}

//! Symbol tables.

use zerocopy::little_endian::{U16, U32, U64};
use zerocopy::{FromBytes, Immutable, KnownLayout, Unaligned};

use crate::read::{Strings, records};
use crate::section::EXTENDED_INDEX;
use crate::{Binding, Elf, Error, SectionIndex, SectionKind, SymbolKind, Visibility};

/// Section numbers from here on mean absolute, common, LDS and the like.
const FIRST_RESERVED_INDEX: u16 = 0xff00;

#[derive(Debug, FromBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct Record {
    name: U32,
    info: u8,
    other: u8,
    section: U16,
    value: U64,
    size: U64,
}

/// A table of symbols, with their names.
#[derive(Clone, Copy, Debug, Default)]
pub struct SymbolTable<'a> {
    records: &'a [Record],
    names: Strings<'a>,
    extended_sections: &'a [U32],
}

/// One symbol. Its name is checked when it is asked for.
#[derive(Clone, Copy, Debug)]
pub struct Symbol<'a> {
    record: &'a Record,
    names: Strings<'a>,
    section: Option<SectionIndex>,
}

impl<'a> Elf<'a> {
    /// The table of this kind, [`SectionKind::SYMTAB`] or [`SectionKind::DYNSYM`]. A file has at
    /// most one of each; without one, the table is empty.
    pub fn symbols(&self, kind: SectionKind) -> Result<SymbolTable<'a>, Error> {
        let Some(table) = self.sections().find(|section| section.kind() == kind) else {
            return Ok(SymbolTable::default());
        };
        let extension = self
            .sections()
            .find(|other| other.kind() == SectionKind::SYMTAB_SHNDX && other.link() == table.index);
        Ok(SymbolTable {
            records: records(table.part(), table.data()?)?,
            names: self.strings(table.link())?,
            extended_sections: match extension {
                Some(extension) => records(extension.part(), extension.data()?)?,
                None => &[],
            },
        })
    }
}

impl<'a> SymbolTable<'a> {
    /// Every symbol in order, the unused symbol 0 included.
    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Symbol<'a>> + Clone + use<'a> {
        let table = *self;
        self.records.iter().enumerate().map(move |(index, record)| table.view(index, record))
    }

    /// The symbol with this number, as a relocation gives it.
    #[inline]
    pub fn get(&self, index: u32) -> Option<Symbol<'a>> {
        let index = usize::try_from(index).ok()?;
        Some(self.view(index, self.records.get(index)?))
    }

    #[inline]
    fn view(&self, index: usize, record: &'a Record) -> Symbol<'a> {
        let section = match record.section.get() {
            EXTENDED_INDEX => self.extended_sections.get(index).map_or(0, |section| section.get()),
            FIRST_RESERVED_INDEX.. => 0,
            section => section.into(),
        };
        let section = (section != 0).then_some(SectionIndex(section));
        Symbol { record, names: self.names, section }
    }
}

impl<'a> Symbol<'a> {
    /// Its name.
    #[inline]
    pub fn name(&self) -> Result<&'a [u8], Error> {
        self.names.get(self.record.name.get(), usize::MAX)
    }

    /// What it names.
    #[inline]
    pub fn kind(&self) -> SymbolKind {
        SymbolKind(self.record.info & 0xf)
    }

    /// Who can link to it.
    #[inline]
    pub fn binding(&self) -> Binding {
        Binding(self.record.info >> 4)
    }

    /// Who can see it after linking.
    pub fn visibility(&self) -> Visibility {
        Visibility(self.record.other & 0x3)
    }

    /// The section that it lies in. Undefined, absolute, common and LDS symbols have none, and
    /// their values are not addresses.
    #[inline]
    pub fn section(&self) -> Option<SectionIndex> {
        self.section
    }

    /// Whether another file is to define it.
    pub fn is_undefined(&self) -> bool {
        self.record.section.get() == 0
    }

    /// Its address, or in an unlinked file its offset into its section.
    #[inline]
    pub fn value(&self) -> u64 {
        self.record.value.get()
    }

    /// Its size in bytes; 0 if unknown.
    #[inline]
    pub fn size(&self) -> u64 {
        self.record.size.get()
    }
}

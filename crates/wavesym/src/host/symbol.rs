//! Functions and variables, from the symbol tables.

use std::collections::HashSet;
use std::fmt;
use std::ops::Range;

use wavesym_elf::{Binding, Visibility};

use super::image::Parts;
use super::symbol_index::{Record, SymbolIndex};
use super::{Binary, Section};
use crate::{DwarfError, ElfAddress, Frames};

/// A function or variable of a [`Binary`].
#[derive(Clone, Copy)]
pub struct Symbol<'a> {
    binary: &'a Binary,
    record: &'a Record,
}

impl Binary {
    /// Every function and variable by address, aliases included, each name once at an address.
    /// Thread-local variables have no address, and are left out.
    pub fn symbols(&self) -> impl Iterator<Item = Symbol<'_>> {
        let by_address = self.symbol_index().records.chunk_by(|a, b| a.key.start == b.key.start);
        by_address.flat_map(move |records| {
            let mut seen = HashSet::new();
            // The full table may spell `name` as `name@@VERSION`.
            let mut is_new = move |name| seen.insert(str::split(name, '@').next());
            let symbols = records.iter().rev().map(move |record| Symbol { binary: self, record });
            symbols
                .filter(Symbol::is_listed)
                .filter(move |symbol| records.len() == 1 || is_new(symbol.symbol()))
        })
    }

    /// One function for each address that one starts at, in order.
    pub fn functions(&self) -> impl ExactSizeIterator<Item = Symbol<'_>> {
        let SymbolIndex { records, functions, .. } = self.symbol_index();
        functions.iter().map(|&at| Symbol { binary: self, record: &records[at as usize] })
    }

    /// The function that holds `address`. Of several names, it has the one that llvm-symbolizer gives.
    #[inline]
    pub fn function_at(&self, address: ElfAddress) -> Option<Symbol<'_>> {
        let index = self.symbol_index();
        let record = index.records.get(*index.by_address.get(address.0)? as usize)?;
        Some(Symbol { binary: self, record })
    }

    #[inline]
    fn symbol_index(&self) -> &SymbolIndex {
        self.0.symbols.get_or_init(|| SymbolIndex::of(self))
    }
}

impl<'a> Symbol<'a> {
    /// The binary that it belongs to.
    pub fn binary(&self) -> &'a Binary {
        self.binary
    }

    /// Its mangled name.
    #[inline]
    pub fn symbol(&self) -> &'a str {
        self.text().mangled()
    }

    /// Its demangled name, which is worked out once.
    #[inline]
    pub fn name(&self) -> &'a str {
        self.text().demangled()
    }

    /// Its first address.
    #[inline]
    pub fn address(&self) -> ElfAddress {
        self.record.key.start
    }

    /// Its size in bytes; 0 if the table gives none.
    pub fn size(&self) -> u64 {
        self.record.key.size
    }

    /// Its addresses. A function without a size runs to the next one, or to its section's end.
    pub fn range(&self) -> Range<ElfAddress> {
        let start = self.address();
        if self.size() > 0 {
            return start..self.record.end;
        }
        let function = if self.is_function() { self.binary.function_at(start) } else { None };
        start..function.filter(|f| f.address() == start).map_or(start, |f| f.record.end)
    }

    /// Whether it is code, rather than data.
    pub fn is_function(&self) -> bool {
        self.record.is_function
    }

    /// Who can link to it.
    pub fn binding(&self) -> Binding {
        self.entry().map_or(Binding::LOCAL, |entry| entry.binding())
    }

    /// Who can see it after linking.
    pub fn visibility(&self) -> Visibility {
        self.entry().map_or(Visibility::DEFAULT, |entry| entry.visibility())
    }

    /// The section that it lies in.
    pub fn section(&self) -> Option<Section<'a>> {
        let elf = self.parts().elf;
        let entry = self.entry()?;
        if elf.is_linked() {
            return self.binary.section_at(self.address());
        }
        let start = ElfAddress(self.address().0 - entry.value());
        Some(Section { section: elf.section(entry.section()?).ok()?, start })
    }

    /// The frames at a function's first address. The last is the function's own, with its file and
    /// line; those before it are calls inlined there.
    pub fn frames(&self) -> Result<Frames<'a>, DwarfError> {
        if !self.is_function() {
            return Ok(Frames::default());
        }
        self.binary.frames_in(Some(*self), self.address())
    }

    #[inline]
    pub(super) fn text(&self) -> &'a wavesym_dwarf::Name {
        self.record.name.text(&self.parts().symbols)
    }

    fn is_listed(&self) -> bool {
        let function = || self.binary.function_at(self.address());
        !self.record.is_label
            || function().is_some_and(|function| function.record.key == self.record.key)
    }

    fn entry(&self) -> Option<wavesym_elf::Symbol<'a>> {
        self.parts().symbols.get(self.record.name.symbol())
    }

    #[inline]
    fn parts(&self) -> &'a Parts<'a> {
        let debug_file = if self.record.key.is_own { None } else { self.binary.debug_image() };
        debug_file.unwrap_or(&self.binary.0.own).parts()
    }
}

impl fmt::Debug for Symbol<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Symbol({} at {})", self.symbol(), self.address())
    }
}

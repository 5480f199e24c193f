//! Functions and variables, from the symbol tables.

use std::collections::HashSet;
use std::fmt;
use std::ops::Range;

use wavesym_elf::{Binding, SymbolKind, Visibility};
use wavesym_object::names::{Name, SymbolId};
use wavesym_ranges::IntervalIndex;

use super::image::Parts;
use super::{Binary, Section};
use crate::{DwarfError, ElfAddress, Frames};

/// A function or variable of a [`Binary`].
#[derive(Clone, Copy)]
pub struct Symbol<'a> {
    binary: &'a Binary,
    record: &'a Record,
}

/// Ordered so that, of the symbols at one address, the last is the one that llvm-symbolizer picks.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    start: ElfAddress,
    size: u64,
    /// As opposed to the debug file's.
    is_own: bool,
    id: SymbolId,
}

struct Record {
    key: Key,
    end: ElfAddress,
    is_function: bool,
    /// Local, with neither type nor size: a function only where no other is.
    is_label: bool,
    name: Name,
}

/// Building it reads no names.
pub(super) struct SymbolIndex {
    /// By key, with aliases and the repeats that several tables give.
    records: Box<[Record]>,
    /// The places in `records` of the one function for each address.
    functions: Box<[u32]>,
    by_address: IntervalIndex<u32>,
}

impl SymbolIndex {
    fn of(binary: &Binary) -> Self {
        let mut records = Vec::new();
        add_records(binary.0.own.parts(), true, &mut records);
        if let Some(debug_file) = binary.debug_image() {
            add_records(debug_file.parts(), false, &mut records);
        }
        records.sort_unstable_by_key(|record| record.key);

        let mut functions: Vec<u32> = Vec::new();
        let mut covered = ElfAddress(0);
        for at in 0..records.len() {
            let Record { key, end, is_function: true, is_label, .. } = records[at] else {
                continue;
            };
            // Without a size, a symbol inside a function is a label.
            if key.size == 0 && key.start < covered {
                continue;
            }
            if let Some(previous) = functions.last().map(|&last| &mut records[last as usize]) {
                if is_label && !previous.is_label && key.start < previous.end {
                    continue;
                } else if previous.key.start == key.start {
                    functions.pop();
                } else if previous.key.size == 0 {
                    previous.end = previous.end.min(key.start);
                }
            }
            covered = if key.size == 0 { covered } else { covered.max(end) };
            functions.push(at as u32);
        }
        let extent = |&at: &u32| {
            let record = &records[at as usize];
            (record.key.start.0..record.end.0, at)
        };
        let by_address = functions.iter().map(extent).collect();
        Self { records: records.into(), functions: functions.into(), by_address }
    }
}

/// A symbol without a size is taken, for now, to run to the end of its section.
fn add_records(parts: &Parts, is_own: bool, records: &mut Vec<Record>) {
    let sections: Vec<_> =
        parts.elf.layout().map(|(section, start)| Section { section, start }).collect();
    let is_linked = parts.elf.is_linked();
    records.extend(parts.symbols.iter().filter_map(|(id, symbol)| {
        let section =
            sections.get(symbol.section()?.as_usize()).filter(|s| s.section.is_allocated())?;
        let is_label = (symbol.kind(), symbol.size(), symbol.binding())
            == (SymbolKind::NOTYPE, 0, Binding::LOCAL);
        let is_function = match symbol.kind() {
            SymbolKind::FUNC | SymbolKind::GNU_IFUNC => section.is_code(),
            // Arm and RISC-V mark code and data with labels such as `$x`.
            SymbolKind::NOTYPE if is_label && parts.symbols.name(id).starts_with(b"$") => {
                return None;
            }
            // Assembly often leaves the type out.
            SymbolKind::NOTYPE => section.is_code(),
            SymbolKind::OBJECT => false,
            // The value of a thread-local variable, say, is no address.
            _ => return None,
        };
        let range = section.range();
        let start =
            if is_linked { ElfAddress(0) } else { range.start }.checked_add(symbol.value())?;
        let key = Key { start, size: symbol.size(), is_own, id };
        let end = start.checked_add(key.size).filter(|_| key.size > 0).unwrap_or(range.end);
        let record =
            Record { key, end: end.min(range.end), is_function, is_label, name: Name::new(id) };
        range.contains(&start).then_some(record)
    }));
}

impl Binary {
    /// Every function and variable by address, aliases included, each name once at an address.
    /// Thread-local variables have no address, and are left out.
    pub fn symbols(&self) -> impl Iterator<Item = Symbol<'_>> {
        let places = self.symbol_index().records.chunk_by(|a, b| a.key.start == b.key.start);
        places.flat_map(move |records| {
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
        let index = self.symbol_index();
        index
            .functions
            .iter()
            .map(|&at| Symbol { binary: self, record: &index.records[at as usize] })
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
        let function = self.binary.function_at(start).filter(|_| self.is_function());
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
        let (elf, entry) = (self.parts().elf, self.entry()?);
        match elf.is_linked() {
            true => self.binary.section_at(self.address()),
            false => Some(Section {
                section: elf.section(entry.section()?).ok()?,
                start: ElfAddress(self.address().0 - entry.value()),
            }),
        }
    }

    /// The frames at a function's first address. The last is the function's own, with its file and
    /// line; those before it are calls inlined there.
    pub fn frames(&self) -> Result<Frames<'a>, DwarfError> {
        match self.is_function() {
            true => self.binary.frames_in(Some(*self), self.address()),
            false => Ok(Frames::default()),
        }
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
        let debug_file = self.binary.debug_image().filter(|_| !self.record.key.is_own);
        debug_file.unwrap_or(&self.binary.0.own).parts()
    }
}

impl fmt::Debug for Symbol<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Symbol({} at {})", self.symbol(), self.address())
    }
}

//! Which symbol stands for each address.

use wavesym_elf::{Binding, SymbolKind};
use wavesym_object::names::{Name, SymbolId};
use wavesym_ranges::IntervalIndex;

use super::image::Parts;
use super::{Binary, Section};
use crate::ElfAddress;

/// Ordered so that, of the symbols at one address, the last is the one that llvm-symbolizer picks.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key {
    pub(super) start: ElfAddress,
    pub(super) size: u64,
    /// Whether it is from the binary itself, and not from the debug file.
    pub(super) is_own: bool,
    id: SymbolId,
}

pub(super) struct Record {
    pub(super) key: Key,
    pub(super) end: ElfAddress,
    pub(super) is_function: bool,
    /// Whether it is local and has neither type nor size. Such a symbol counts as a function only
    /// where there is no other.
    pub(super) is_label: bool,
    pub(super) name: Name,
}

/// A binary's symbols by address. Building it keeps no names.
pub(super) struct SymbolIndex {
    /// Sorted by key. It includes aliases, and the repeats that several tables give.
    pub(super) records: Box<[Record]>,
    /// The indexes in `records` of the one function for each address.
    pub(super) functions: Box<[u32]>,
    pub(super) by_address: IntervalIndex<u32>,
}

impl SymbolIndex {
    pub(super) fn of(binary: &Binary) -> Self {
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
        let end = start.checked_add(key.size).filter(|&end| end > start).unwrap_or(range.end);
        let record =
            Record { key, end: end.min(range.end), is_function, is_label, name: Name::new(id) };
        range.contains(&start).then_some(record)
    }));
}

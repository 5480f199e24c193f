//! The labels that an assembly source left in the symbol table.

use alloc::vec::Vec;
use core::ops::Range;

use wavesym_elf::SymbolKind;

use crate::CodeObject;
use crate::layout::Layout;
use crate::names::SymbolId;

/// A longer label is numbered instead, since every branch to it would repeat its name.
const LONGEST_LABEL: usize = 256;

/// An object's labels, in the order of their addresses.
#[derive(Debug)]
pub(crate) struct WrittenLabels(Vec<(u64, SymbolId)>);

impl WrittenLabels {
    pub(crate) fn of(object: &CodeObject<'_>) -> Self {
        let layout = Layout::of(object.elf());
        let symbols =
            object.symbols.iter().filter(|(_, symbol)| symbol.kind() == SymbolKind::NOTYPE);
        let located = symbols.filter_map(|(id, symbol)| Some((layout.code_address(&symbol)?, id)));
        let has_usable_name = |&(_, id): &(u64, SymbolId)| {
            (1..=LONGEST_LABEL).contains(&object.symbols.name(id).len())
        };
        let mut labels = Vec::from_iter(located.filter(has_usable_name));
        labels.sort_by_key(|&(address, _)| address);
        Self(labels)
    }

    /// The address and name of each label in `range`.
    pub(super) fn within<'a>(
        &self,
        range: Range<u64>,
        object: &CodeObject<'a>,
    ) -> impl Iterator<Item = (u64, &'a [u8])> {
        let first = self.0.partition_point(|&(address, _)| address < range.start);
        let own = self.0.iter().skip(first).take_while(move |&&(address, _)| address < range.end);
        own.filter_map(|&(address, id)| Some((address, object.symbols.get(id)?.name().ok()?)))
    }
}

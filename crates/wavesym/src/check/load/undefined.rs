//! Symbols that the loader must fill in, and that nothing defines.

use std::collections::BTreeSet;

use wavesym_elf::{Binding, Elf, SectionKind};

use crate::catalog::Entry;
use crate::check::{Finding, Kind};
use crate::{CodeObject, demangle};

/// The runtime links no code object to another, so each must define all that it uses.
pub(in crate::check) fn undefined_symbols(entry: &Entry, object: &CodeObject<'_>) -> Vec<Finding> {
    let finding = |symbol: &[u8]| {
        let symbol = String::from_utf8_lossy(symbol);
        let message = format!("{} is used and not defined", demangle(&symbol));
        Finding {
            fix: Some("link its definition into this code object".into()),
            object: Some(entry.index()),
            target: Some(object.target()),
            ..Finding::new(Kind::UndefinedSymbol, entry.source().to_string(), message)
                .about(Some(&symbol))
        }
    };
    needed(object.elf()).into_iter().map(finding).collect()
}

/// An unlinked object has no dynamic symbols, and may leave any others to the linker.
fn needed<'a>(elf: &Elf<'a>) -> BTreeSet<&'a [u8]> {
    let symbols = elf.symbols(SectionKind::DYNSYM).unwrap_or_default();
    let used = BTreeSet::from_iter(elf.dynamic_relocations().map(|relocation| relocation.symbol));
    let used = used.into_iter().filter_map(|index| symbols.get(index));
    let undefined =
        used.filter(|symbol| symbol.is_undefined() && symbol.binding() == Binding::GLOBAL);
    undefined.filter_map(|symbol| symbol.name().ok()).collect()
}

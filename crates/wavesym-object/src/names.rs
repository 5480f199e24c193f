//! Symbols' names. Most are never asked for, and they can be most of a file, so each is read
//! lazily.

use alloc::boxed::Box;
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use once_cell::race::OnceBox;
use wavesym_dwarf::Limits;
use wavesym_elf::{Elf, SectionKind, Symbol, SymbolTable};

use crate::descriptor::without_suffix;

/// Stands for a name that lies outside its table, or comes after the allowance is spent.
const UNREADABLE: &str = "<corrupt name>";
/// A sound file's names are each read a few times. Only names that share their bytes can add up
/// to more, and then the work would be quadratic in the file's size.
const ALLOWANCE_PER_BYTE: usize = 16;

/// Both symbol tables, as one.
#[derive(Debug)]
pub struct Symbols<'a> {
    dynamic: SymbolTable<'a>,
    full: SymbolTable<'a>,
    allowance: AtomicUsize,
    pub(crate) limits: Limits,
}

/// A symbol's place among [`Symbols`]. Those of the full table come after the dynamic ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SymbolId {
    /// An index into `.dynsym`.
    Dynamic(u32),
    /// An index into `.symtab`.
    Full(u32),
}

impl<'a> Symbols<'a> {
    /// Finds the tables, and reads no symbol.
    pub fn of(elf: &Elf<'a>, limits: &Limits) -> Result<Self, wavesym_elf::Error> {
        Ok(Self {
            dynamic: elf.symbols(SectionKind::DYNSYM)?,
            full: elf.symbols(SectionKind::SYMTAB)?,
            allowance: elf.bytes().len().saturating_mul(ALLOWANCE_PER_BYTE).into(),
            limits: *limits,
        })
    }

    /// Takes `.symtab` from a debug file, if this file's was stripped.
    pub(crate) fn restore_from(&mut self, debug: &Elf<'a>) {
        if let (None, Ok(full)) = (self.full.get(0), debug.symbols(SectionKind::SYMTAB)) {
            let allowance = self.allowance.get_mut();
            *allowance =
                allowance.saturating_add(debug.bytes().len().saturating_mul(ALLOWANCE_PER_BYTE));
            self.full = full;
        }
    }

    /// Every symbol, in the order of the ids.
    pub fn iter(&self) -> impl Iterator<Item = (SymbolId, Symbol<'a>)> {
        let dynamic = (0..u32::MAX).map(SymbolId::Dynamic).zip(self.dynamic.iter());
        dynamic.chain((0..u32::MAX).map(SymbolId::Full).zip(self.full.iter()))
    }

    /// One symbol.
    pub fn get(&self, id: SymbolId) -> Option<Symbol<'a>> {
        match id {
            SymbolId::Dynamic(index) => self.dynamic.get(index),
            SymbolId::Full(index) => self.full.get(index),
        }
    }

    /// A symbol's name. Each call counts against a limit, so call it only a few times a symbol.
    pub fn name(&self, id: SymbolId) -> &'a [u8] {
        let read = || {
            let name = self.get(id).filter(|_| self.allowance.load(Relaxed) > 0)?.name().ok()?;
            self.allowance.update(Relaxed, Relaxed, |left| left.saturating_sub(name.len()));
            Some(name)
        };
        read().unwrap_or(UNREADABLE.as_bytes())
    }
}

/// The name of a symbol, kept from its first use.
#[derive(Debug)]
pub struct Name {
    symbol: SymbolId,
    text: OnceBox<wavesym_dwarf::Name>,
}

impl Name {
    /// Reads nothing yet.
    pub fn new(symbol: SymbolId) -> Self {
        Self { symbol, text: OnceBox::new() }
    }

    /// The symbol that it names.
    pub fn symbol(&self) -> SymbolId {
        self.symbol
    }

    #[inline]
    pub(crate) fn mangled(&self, symbols: &Symbols<'_>) -> &str {
        self.text(symbols).mangled()
    }

    #[inline]
    pub(crate) fn demangled(&self, symbols: &Symbols<'_>) -> &str {
        self.text(symbols).demangled()
    }

    /// Its text, without the suffix of a kernel descriptor.
    #[inline]
    pub fn text(&self, symbols: &Symbols<'_>) -> &wavesym_dwarf::Name {
        self.text.get_or_init(|| {
            let name = without_suffix(symbols.name(self.symbol));
            Box::new(wavesym_dwarf::Name::new(name, symbols.limits.demangled_length))
        })
    }
}

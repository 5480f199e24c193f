//! Symbols' names. Most are never asked for, and they can be most of a file, so each is read late.

use alloc::borrow::Cow;
use alloc::boxed::Box;
use alloc::string::String;
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use once_cell::race::OnceBox;
use wavesym_elf::{Elf, SectionKind, Symbol, SymbolTable};

use crate::Error;
use crate::descriptor::SUFFIX;

/// Stands for a name that lies outside its table, or comes after the allowance is spent.
const UNREADABLE: &str = "<corrupt name>";
/// A sound file's names are each read a few times. Only names that share their bytes can add up
/// to more, and then the work would be quadratic in the file's size.
const ALLOWANCE_PER_BYTE: usize = 16;

/// Both symbol tables, as one.
#[derive(Debug)]
pub(crate) struct Symbols<'a> {
    dynamic: SymbolTable<'a>,
    full: SymbolTable<'a>,
    allowance: AtomicUsize,
}

/// A symbol's place among [`Symbols`]. Those of the full table come after the dynamic ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum SymbolId {
    Dynamic(u32),
    Full(u32),
}

impl<'a> Symbols<'a> {
    pub(crate) fn of(elf: &Elf<'a>) -> Result<Self, Error> {
        Ok(Self {
            dynamic: elf.symbols(SectionKind::DYNSYM)?,
            full: elf.symbols(SectionKind::SYMTAB)?,
            allowance: elf.bytes().len().saturating_mul(ALLOWANCE_PER_BYTE).into(),
        })
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (SymbolId, Symbol<'a>)> {
        let dynamic = (0..u32::MAX).map(SymbolId::Dynamic).zip(self.dynamic.iter());
        dynamic.chain((0..u32::MAX).map(SymbolId::Full).zip(self.full.iter()))
    }

    pub(crate) fn get(&self, id: SymbolId) -> Option<Symbol<'a>> {
        match id {
            SymbolId::Dynamic(index) => self.dynamic.get(index),
            SymbolId::Full(index) => self.full.get(index),
        }
    }

    /// Draws on the allowance, so call it a bounded number of times for each symbol.
    pub(crate) fn name(&self, id: SymbolId) -> &'a [u8] {
        let read = || {
            let name = self.get(id).filter(|_| self.allowance.load(Relaxed) > 0)?.name().ok()?;
            self.allowance.update(Relaxed, Relaxed, |left| left.saturating_sub(name.len()));
            Some(name)
        };
        read().unwrap_or(UNREADABLE.as_bytes())
    }
}

/// The name of a function or kernel, kept from its first use.
#[derive(Debug)]
pub(crate) struct Name {
    symbol: SymbolId,
    text: OnceBox<Text>,
}

#[derive(Debug)]
struct Text {
    mangled: Box<str>,
    demangled: OnceBox<Option<String>>,
}

impl Name {
    pub(crate) fn new(symbol: SymbolId) -> Self {
        Self { symbol, text: OnceBox::new() }
    }

    #[inline]
    pub(crate) fn mangled(&self, symbols: &Symbols<'_>) -> &str {
        &self.text(symbols).mangled
    }

    #[inline]
    pub(crate) fn demangled(&self, symbols: &Symbols<'_>) -> &str {
        let Text { mangled, demangled } = self.text(symbols);
        let demangled = demangled.get_or_init(|| {
            Box::new(match Cow::Borrowed(&**mangled) {
                Cow::Owned(demangled) => Some(demangled),
                Cow::Borrowed(_) => None,
            })
        });
        demangled.as_deref().unwrap_or(mangled)
    }

    #[inline]
    fn text(&self, symbols: &Symbols<'_>) -> &Text {
        self.text.get_or_init(|| {
            let name = symbols.name(self.symbol);
            let name = name.strip_suffix(SUFFIX.as_bytes()).unwrap_or(name);
            Box::new(Text {
                mangled: String::from_utf8_lossy(name).into(),
                demangled: OnceBox::new(),
            })
        })
    }
}

//! Finds `KERNEL+OFFSET` among many code objects, whose addresses overlap.

use std::collections::HashMap;
use std::convert::Infallible;
use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::num::NonZeroUsize;
use std::sync::OnceLock;
use wavesym_names::{respelled, spellings};

use super::error::LISTED;
use super::{CatalogError, Entry, for_each};
use crate::{ElfAddress, Error, Function, Module, WaveSize};

/// A place in a function: `NAME+OFFSET`.
///
/// The offset is decimal, or hex after `0x`, as debuggers print it and addr2line reads it.
///
/// ```
/// use wavesym::catalog::FunctionOffset;
///
/// let place = FunctionOffset::parse("<operator+(a, a)+0x10>").unwrap();
/// assert_eq!((place.name, place.offset), ("operator+(a, a)", 16));
/// assert_eq!(FunctionOffset::parse("0x1600"), None);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FunctionOffset<'a> {
    /// The mangled name, or the demangled one with or without its parameters.
    pub name: &'a str,
    /// How far into the function.
    pub offset: u64,
}

impl<'a> FunctionOffset<'a> {
    /// Parses `NAME+OFFSET`, bare or in the angle brackets of a listing.
    pub fn parse(text: &'a str) -> Option<Self> {
        let (name, offset) = unbracketed(text).rsplit_once('+')?;
        let (name, offset) = (name.trim(), offset.trim());
        let offset = match offset.strip_prefix("0x").or_else(|| offset.strip_prefix("0X")) {
            Some(digits) => u64::from_str_radix(digits, 16),
            None => offset.parse(),
        };
        (!name.is_empty()).then_some(Self { name, offset: offset.ok()? })
    }

    /// Like [`parse`](Self::parse), but a name without an offset is its function's start.
    pub fn parse_or_start(text: &'a str) -> Option<Self> {
        let name = unbracketed(text);
        let is_name = name.starts_with(|first: char| !first.is_ascii_digit());
        Self::parse(text).or(is_name.then_some(Self { name, offset: 0 }))
    }
}

fn unbracketed(text: &str) -> &str {
    text.strip_prefix('<').and_then(|text| text.strip_suffix('>')).unwrap_or(text)
}

impl fmt::Display for FunctionOffset<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}+{:#x}", self.name, self.offset)
    }
}

/// The functions of some code objects, by name. Nothing is read until a name is asked for.
#[derive(Debug)]
pub struct Functions<'c> {
    entries: Vec<&'c Entry>,
    modules: Vec<OnceLock<Module>>,
    threads: NonZeroUsize,
    wave_size: Option<WaveSize>,
    /// Demangling takes far longer than reading symbols, so each index is built only if needed.
    mangled: OnceLock<NameIndex>,
    demangled: OnceLock<NameIndex>,
}

/// Which of the entries has a function, and where.
type FunctionAt = (usize, ElfAddress);

#[derive(Debug, Default)]
struct NameIndex {
    /// Names have kilobytes and several spellings each, so only their hashes are kept. The keys of
    /// the hash are random, so no input can aim at a collision.
    functions: HashMap<u64, Vec<FunctionAt>>,
    hasher: RandomState,
    /// The first entry that could not be read, and so may have any name.
    unreadable: Option<usize>,
}

impl<'c> Functions<'c> {
    /// The functions of `entries`, which are searched on up to `threads` threads.
    pub fn new(entries: Vec<&'c Entry>, threads: NonZeroUsize) -> Self {
        let modules = vec![OnceLock::new(); entries.len()];
        let (mangled, demangled) = Default::default();
        Self { entries, modules, threads, wave_size: None, mangled, demangled }
    }

    /// Makes the objects decode all code with this wave size, if one is given.
    pub fn with_wave_size(self, wave_size: Option<WaveSize>) -> Self {
        Self { wave_size, modules: vec![OnceLock::new(); self.entries.len()], ..self }
    }

    /// The one object that has the function, and the address of the place in it.
    pub fn locate(
        &self,
        place: FunctionOffset<'_>,
    ) -> Result<(&'c Entry, &Module, ElfAddress), Error> {
        let (position, start) = self.only(place.name)?;
        let module = self.module(position)?;
        let size = module.object().function_at(start).map_or(0, |function| function.size());
        match start.checked_add(place.offset) {
            Some(address) if place.offset < size => Ok((self.entries[position], module, address)),
            _ => Err(CatalogError::OutsideFunction(size).at(place)),
        }
    }

    /// Whether any function has this name.
    pub fn has(&self, name: &str) -> bool {
        self.named(name).is_some()
    }

    fn named(&self, name: &str) -> Option<&[FunctionAt]> {
        let mangled = self.mangled.get_or_init(|| self.index(|f| vec![f.symbol()]));
        let demangled = || self.demangled.get_or_init(|| self.index(|f| spellings(f.name())));
        let named = |name: &str| mangled.get(name).or_else(|| demangled().get(name));
        mangled.get(name).or_else(|| named(&respelled(name))).or_else(|| named(name))
    }

    fn only(&self, name: &str) -> Result<FunctionAt, Error> {
        match self.named(name) {
            Some(&[only]) => Ok(only),
            Some(several) => {
                let listed = several.iter().take(LISTED).map(|&found| self.as_choice(found));
                let listed = listed.collect::<Result<_, _>>()?;
                Err(CatalogError::SeveralFunctions { count: several.len(), listed }.at(name))
            }
            None => {
                let unreadable = self.mangled.get().and_then(|names| names.unreadable);
                unreadable.map(|position| self.module(position)).transpose()?;
                Err(CatalogError::NoSuchFunction.at(name))
            }
        }
    }

    fn as_choice(&self, (position, start): FunctionAt) -> Result<String, Error> {
        let object = self.module(position)?.object();
        let symbol = object.function_at(start).map(|function| function.symbol());
        let index = self.entries[position].index();
        Ok(format!("{index:>3}  {}  {}", object.target(), symbol.unwrap_or_default()))
    }

    fn module(&self, position: usize) -> Result<&Module, Error> {
        if let Some(module) = self.modules[position].get() {
            return Ok(module);
        }
        let module = self.entries[position].open()?;
        let chosen =
            self.wave_size.map(|wave_size| module.with_wave_size(wave_size)).transpose()?;
        Ok(self.modules[position].get_or_init(|| chosen.unwrap_or(module)))
    }

    fn index(&self, names_of: for<'f> fn(Function<'f>) -> Vec<&'f str>) -> NameIndex {
        let NameIndex { mut functions, hasher, mut unreadable } = NameIndex::default();
        let list = |entry: &Entry| {
            let module = entry.open_in_place().ok()?;
            let mut listed = Vec::new();
            for function in module.object().functions() {
                let hashes = names_of(function).into_iter().map(|name| hasher.hash_one(name));
                listed.extend(hashes.map(|hash| (hash, function.address())));
            }
            Some(listed)
        };
        let mut position = 0;
        let Ok(()) = for_each(&self.entries, self.threads, list, |_, listed| {
            unreadable = unreadable.or(listed.is_none().then_some(position));
            for (hash, address) in listed.into_iter().flatten() {
                functions.entry(hash).or_default().push((position, address));
            }
            position += 1;
            Ok::<_, Infallible>(())
        });
        NameIndex { functions, hasher, unreadable }
    }
}

impl NameIndex {
    fn get(&self, name: &str) -> Option<&[FunctionAt]> {
        self.functions.get(&self.hasher.hash_one(name)).map(Vec::as_slice)
    }
}

//! Finds `KERNEL+OFFSET` among many code objects, whose addresses overlap.

use std::collections::HashMap;
use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::num::NonZeroUsize;

use super::{CatalogError, Entry, for_each};
use crate::{ElfAddress, Error, Function, Module};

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
        let bare = text.strip_prefix('<').and_then(|text| text.strip_suffix('>')).unwrap_or(text);
        let (name, offset) = bare.rsplit_once('+')?;
        let (name, offset) = (name.trim(), offset.trim());
        let offset = match offset.strip_prefix("0x").or_else(|| offset.strip_prefix("0X")) {
            Some(digits) => u64::from_str_radix(digits, 16),
            None => offset.parse(),
        };
        Some(Self { name, offset: offset.ok()? }).filter(|_| !name.is_empty())
    }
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
    threads: NonZeroUsize,
    /// Demangling takes far longer than reading symbols, so each index is built only if needed.
    mangled: Option<Names>,
    demangled: Option<Names>,
    opened: HashMap<usize, Module>,
}

/// For each name, the functions that have it: which of the entries, and where.
#[derive(Debug, Default)]
struct Names {
    /// Names have kilobytes and several spellings each, so only their hashes are kept. The keys of
    /// the hash are random, so no input can aim at a collision.
    functions: HashMap<u64, Vec<(usize, ElfAddress)>>,
    hasher: RandomState,
}

impl Names {
    fn get(&self, name: &str) -> Vec<(usize, ElfAddress)> {
        self.functions.get(&self.hasher.hash_one(name)).cloned().unwrap_or_default()
    }
}

impl<'c> Functions<'c> {
    /// The functions of `entries`, which are searched on up to `threads` threads.
    pub fn new(entries: Vec<&'c Entry>, threads: NonZeroUsize) -> Self {
        Self { entries, threads, mangled: None, demangled: None, opened: HashMap::new() }
    }

    /// The object that has the function, and the address of the place in it.
    pub fn locate(
        &mut self,
        place: FunctionOffset<'_>,
    ) -> Result<(&'c Entry, &Module, ElfAddress), Error> {
        let (position, start) = match self.named(place.name)?[..] {
            [only] => only,
            [] => return Err(CatalogError::NoSuchFunction.at(place.name)),
            ref several => {
                let mut choice = |&(position, start): &(usize, _)| {
                    let entry = self.entries[position];
                    let module = self.module(position).ok();
                    let function = module.and_then(|module| module.object().function_at(start));
                    let (symbol, target) = (function.map(|f| f.symbol()), entry.target_name());
                    let [symbol, target] =
                        [symbol, target.as_deref()].map(Option::unwrap_or_default);
                    format!("{:>3}  {target}  {symbol}", entry.index())
                };
                // Only those that a message has room for are worth opening.
                let choices = several.iter().enumerate().map(|(number, found)| {
                    if number < super::error::LISTED { choice(found) } else { String::new() }
                });
                return Err(CatalogError::SeveralFunctions(choices.collect()).at(place.name));
            }
        };
        let (entry, module) = (self.entries[position], self.module(position)?);
        let size = module.object().function_at(start).map_or(0, |function| function.size());
        match start.checked_add(place.offset) {
            Some(address) if place.offset < size => Ok((entry, module, address)),
            _ => Err(CatalogError::OutsideFunction(size).at(place)),
        }
    }

    fn named(&mut self, name: &str) -> Result<Vec<(usize, ElfAddress)>, Error> {
        let symbol = name.strip_suffix(".kd").unwrap_or(name);
        let mangled = match &mut self.mangled {
            Some(names) => names,
            empty => empty.insert(index(&self.entries, self.threads, |f| vec![f.symbol()])?),
        };
        let found = mangled.get(symbol);
        if !found.is_empty() {
            return Ok(found);
        }
        let demangled = match &mut self.demangled {
            Some(names) => names,
            empty => empty.insert(index(&self.entries, self.threads, |f| spellings(f.name()))?),
        };
        Ok(demangled.get(name))
    }

    fn module(&mut self, position: usize) -> Result<&Module, Error> {
        use std::collections::hash_map::Entry::{Occupied, Vacant};
        Ok(match self.opened.entry(position) {
            Occupied(opened) => opened.into_mut(),
            Vacant(slot) => slot.insert(self.entries[position].open()?),
        })
    }
}

fn index(
    entries: &[&Entry],
    threads: NonZeroUsize,
    names_of: for<'f> fn(Function<'f>) -> Vec<&'f str>,
) -> Result<Names, Error> {
    let Names { mut functions, hasher } = Names::default();
    let list = |entry: &Entry| {
        let module = entry.open()?;
        let mut listed = Vec::new();
        for function in module.object().functions() {
            let hashes = names_of(function).into_iter().map(|name| hasher.hash_one(name));
            listed.extend(hashes.map(|hash| (hash, function.address())));
        }
        Ok(listed)
    };
    let mut position = 0;
    for_each(entries, threads, list, |_, listed: Result<Vec<_>, Error>| {
        for (hash, address) in listed? {
            functions.entry(hash).or_default().push((position, address));
        }
        position += 1;
        Ok::<_, Error>(())
    })?;
    Ok(Names { functions, hasher })
}

/// The ways that a person writes `void ns::f<2>(int)`: that, `ns::f<2>(int)`, `ns::f<2>`, `ns::f`,
/// and each without `ns::`.
fn spellings(name: &str) -> Vec<&str> {
    let (mut starts, mut ends, mut depth) = (vec![0], Vec::new(), 0usize);
    for (at, character) in name.char_indices() {
        let follows_name = name[..at].ends_with(|c: char| c != ' ' && c != ':');
        match character {
            '<' | '(' if depth == 0 && follows_name => ends.push(at),
            ' ' if name[..at].ends_with(')') => {}
            ' ' | ':' if depth == 0 && !name[at + 1..].starts_with(':') => {
                // What came before was a return type or a scope.
                starts.truncate(if character == ' ' { 1 } else { 2 });
                starts.push(at + 1);
                ends.clear();
            }
            _ => {}
        }
        depth = match character {
            '<' | '(' => depth + 1,
            '>' | ')' => depth.saturating_sub(1),
            _ => depth,
        };
    }
    ends.truncate(2);
    ends.push(name.len());
    starts.iter().flat_map(|&start| ends.iter().map(move |&end| &name[start..end])).collect()
}

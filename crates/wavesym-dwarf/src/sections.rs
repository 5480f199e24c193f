//! The debug sections of one ELF file, inflated and relocated.

use alloc::vec::Vec;
use core::convert::Infallible;
use core::ops::Range;

use gimli::SectionId;
use wavesym_bundle::inflate::{Method, inflate};
use wavesym_elf::{Compression, Elf, Machine, Relocation, RelocationKind, Section, SectionKind};

use crate::budget::{Budget, Meter};
use crate::read::{Slice, slice};
use crate::{Error, Limits};

/// Locations, macros and the like are left out: they are large, and say nothing about frames.
const NEEDED: [SectionId; 11] = [
    SectionId::DebugAbbrev,
    SectionId::DebugAddr,
    SectionId::DebugAranges,
    SectionId::DebugCuIndex,
    SectionId::DebugInfo,
    SectionId::DebugLine,
    SectionId::DebugLineStr,
    SectionId::DebugRanges,
    SectionId::DebugRngLists,
    SectionId::DebugStr,
    SectionId::DebugStrOffsets,
];

/// gimli cuts every section of a package into the units' shares, and fails if one is missing.
const IN_PACKAGES: [SectionId; 4] =
    [SectionId::DebugLoc, SectionId::DebugLocLists, SectionId::DebugMacinfo, SectionId::DebugMacro];

/// Compressed debug info counts as at most this many times its file, so that a small file cannot
/// earn a large allowance by inflating.
const USUAL_INFLATION: usize = 16;
/// This much counts whatever the file's size. Generated code can compress far better than usual.
const ALWAYS_COUNTED: usize = 1 << 20;

/// Which of its two sets of sections a file is read for.
#[derive(Clone, Copy)]
pub(crate) enum SectionSet {
    Plain,
    /// Those whose names end in `.dwo`.
    Split,
}

/// Holds offsets into the file rather than borrows, so that it can be cached beside it.
pub(crate) struct Sections {
    all: Vec<(SectionId, Contents)>,
    /// The size that [`Limits::debug_expansion`] multiplies.
    pub(crate) size: usize,
}

enum Contents {
    InFile(Range<usize>),
    Owned(Vec<u8>),
}

impl Sections {
    pub(crate) fn load(elf: Elf, set: SectionSet, limits: &Limits) -> Result<Self, Error> {
        let most = elf.bytes().len().saturating_mul(USUAL_INFLATION).max(ALWAYS_COUNTED);
        let budget = Budget::new(limits.debug_expansion);
        budget.allow_for(most);
        let meter = budget.meter();
        let mut all = Vec::new();
        for id in NEEDED.into_iter().chain(IN_PACKAGES) {
            let name = match set {
                SectionSet::Plain => NEEDED.contains(&id).then(|| id.name()),
                SectionSet::Split => id.dwo_name(),
            };
            let Some(name) = name else { continue };
            // Before linking, each type unit has a `.debug_info` of its own, ahead of the code's.
            if let Some(section) = elf.sections_named(name).flatten().last() {
                all.push((id, contents(elf, section, name, limits, &meter)?));
            }
        }
        let size = |(_, contents): &(_, Contents)| match contents {
            Contents::InFile(range) => range.len(),
            Contents::Owned(bytes) => bytes.len(),
        };
        Ok(Self { size: most.min(all.iter().map(size).sum()), all })
    }

    /// A section of `file`, which these were loaded from; empty if there is none.
    pub(crate) fn get<'s>(&'s self, file: &'s [u8], id: SectionId) -> Slice<'s> {
        let bytes = match self.all.iter().find(|(found, _)| *found == id) {
            Some((_, Contents::InFile(range))) => file.get(range.clone()).unwrap_or_default(),
            Some((_, Contents::Owned(bytes))) => bytes,
            None => &[],
        };
        slice(bytes)
    }

    pub(crate) fn dwarf<'s>(&'s self, file: &'s [u8]) -> gimli::Dwarf<Slice<'s>> {
        let Ok(dwarf) = gimli::Dwarf::load(|id| Ok::<_, Infallible>(self.get(file, id)));
        dwarf
    }
}

fn contents(
    elf: Elf,
    section: Section,
    name: &'static str,
    limits: &Limits,
    meter: &Meter,
) -> Result<Contents, Error> {
    let relocations = elf
        .sections()
        .find(|table| !elf.is_linked() && table.relocated_section() == Some(section.index()));
    let stored = section.data()?;
    let mut bytes = match section.compressed()? {
        Some(compressed) => {
            let method = match compressed.method {
                Compression::ZLIB => Method::Zlib,
                Compression::ZSTD => Method::Zstd,
                other => return Err(Error::UnknownCompression(name, other)),
            };
            let limit = limits.debug_section_size;
            if compressed.size > limit {
                return Err(Error::SectionSize(name, limit));
            }
            meter.charge(compressed.size.try_into().unwrap_or(usize::MAX))?;
            inflate(method, compressed.data, compressed.size, limit)
                .map_err(|error| Error::Inflate(name, error))?
        }
        None if relocations.is_some() => stored.to_vec(),
        None => {
            let start = section.offset().0 as usize;
            return Ok(Contents::InFile(start..start + stored.len()));
        }
    };
    if let Some(table) = relocations {
        relocate(elf, table, name, &mut bytes)?;
    }
    Ok(Contents::Owned(bytes))
}

/// Fills in addresses as [`Elf::layout`] places the code, and offsets into other debug sections.
fn relocate(elf: Elf, table: Section, name: &'static str, bytes: &mut [u8]) -> Result<(), Error> {
    let (wide, narrow) = match elf.header().machine() {
        Machine::AMDGPU => (RelocationKind::AMDGPU_ABS64, RelocationKind::AMDGPU_ABS32),
        Machine::X86_64 => (RelocationKind(1), RelocationKind(10)),
        Machine::AARCH64 => (RelocationKind(257), RelocationKind(258)),
        other => return Err(Error::UnknownRelocations(other)),
    };
    let symbols = elf.symbols(SectionKind::SYMTAB)?;
    let layout: Vec<u64> = elf.layout().map(|(_, address)| address.0).collect();
    let mut apply = |relocation: Relocation, width: usize| {
        let field = bytes.get_mut(usize::try_from(relocation.offset).ok()?..)?.get_mut(..width)?;
        let symbol = symbols.get(relocation.symbol)?;
        let base = symbol.section().map_or(Some(&0), |section| layout.get(section.as_usize()))?;
        let stored = || field.iter().rev().fold(0, |value, &byte| value << 8 | i64::from(byte));
        let addend = relocation.addend.unwrap_or_else(stored);
        let value = base.wrapping_add(symbol.value()).wrapping_add_signed(addend);
        field.copy_from_slice(value.to_le_bytes().get(..width)?);
        Some(())
    };
    for relocation in table.relocations()? {
        let width = match relocation.kind {
            kind if kind == wide => 8,
            kind if kind == narrow => 4,
            // Others locate variables, such as thread-local ones.
            _ => continue,
        };
        apply(relocation, width).ok_or(Error::Relocation(name, relocation.offset))?;
    }
    Ok(())
}

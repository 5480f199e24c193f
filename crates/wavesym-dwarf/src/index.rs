//! Finds the unit of an address, and builds that unit's tables as lookups need them.

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::ops::Range;

use gimli::SectionId;
use wavesym_elf::Elf;
use wavesym_ranges::IntervalIndex;

use crate::budget::{Budget, Meter};
use crate::cache::Lazy;
use crate::companion::File;
use crate::error::ReadError;
use crate::info::{Function, Functions, InfoCache, InfoSection, Unit, Units};
use crate::lines::{LineCache, Lines};
use crate::sections::{SectionSet, Sections};
use crate::source::Location;
use crate::split::{SplitFiles, SplitUnit};
use crate::{Error, FindCompanion, Frames, Limits, LineRow};

/// Everything that is known of one file. Its methods take that file's bytes.
pub(crate) struct Index {
    sections: Sections,
    limits: Limits,
    budget: Budget,
    /// The executable sections. What does not start in one was discarded by the linker.
    code: IntervalIndex<()>,
    cache: InfoCache,
    line_cache: LineCache,
    split_files: Option<SplitFiles>,
    supplement: Option<(InfoCache, File)>,
    units: Units<Tables>,
}

/// What lookups have built for one unit.
#[derive(Default)]
struct Tables {
    lines: Lazy<Lines>,
    /// Only a skeleton unit fills this.
    split: Lazy<Option<SplitUnit>>,
    functions: Lazy<Functions>,
}

impl Index {
    #[cold]
    pub(crate) fn new(
        elf: Elf,
        limits: Limits,
        companions: Option<FindCompanion>,
    ) -> Result<Self, Error> {
        let sections = Sections::load(elf, SectionSet::Plain, &limits)?;
        let supplement = companions.as_ref().and_then(|find| File::supplement(elf, find, &limits));
        let budget = Budget::new(limits.debug_expansion);
        budget.allow_for(sections.size + supplement.as_ref().map_or(0, File::size));
        let code = elf.layout().filter(|(section, _)| section.is_executable());
        let code = code.map(|(section, at)| (at.0..at.0.saturating_add(section.size()), ()));
        let mut index = Self {
            cache: InfoCache::default(),
            line_cache: LineCache::default(),
            sections,
            limits,
            budget,
            code: code.collect(),
            split_files: companions.map(SplitFiles::new),
            supplement: supplement.map(|file| (InfoCache::default(), file)),
            units: Units::default(),
        };
        index.units = index.with_info(elf.bytes(), |info| Units::read(info, &index.budget.meter()));
        Ok(index)
    }

    #[inline]
    pub(crate) fn frames(&self, file: &[u8], address: u64) -> Result<Frames<'_>, Error> {
        let Some((offset, tables)) = self.units.find(address)? else {
            return Ok(Frames::default());
        };
        let lines = self.lines(file, offset, tables)?;
        let location = match &lines.program {
            Some(program) => {
                let section = || self.sections.get(file, SectionId::DebugLine);
                program.location(address, section, &self.budget)?
            }
            None => None,
        };
        let function = self.function(file, offset, tables, address)?;
        let scope = function.and_then(|function| function.innermost.get(address)).unwrap_or(0);
        if let Some(function) = function
            && let Some(scope) = function.unlabelled(scope)
        {
            self.with_entries(file, offset, tables, |unit| Ok(function.label(scope, unit)?))?;
        }
        Ok(Frames {
            files: &lines.files,
            scopes: function.map_or(&[], |function| &function.scopes),
            next: location.or(function.map(|_| Location::UNKNOWN)).map(|at| (scope, at)),
            symbol: None,
            // A skeleton may have inlined calls of its own (`-fsplit-dwarf-inlining`).
            lacks_split_unit: function.is_none() && matches!(tables.split.built(), Some(None)),
        })
    }

    pub(crate) fn ranges(&self) -> Result<impl Iterator<Item = Range<u64>>, Error> {
        Ok(self.units.all()?.map(|(range, ..)| range))
    }

    pub(crate) fn rows(&self, file: &[u8]) -> Result<Vec<LineRow<'_>>, Error> {
        let section = self.sections.get(file, SectionId::DebugLine);
        let meter = self.budget.meter();
        let mut rows = Vec::new();
        // This goes by address and not by unit, because each unit that used an inline function may
        // describe the one copy of it that was kept.
        for (range, offset, tables) in self.units.all()? {
            let lines = self.lines(file, offset, tables)?;
            if let Some(program) = &lines.program {
                program.list_rows(range, section, &lines.files, &meter, &mut rows)?;
            }
        }
        rows.sort_by_key(|row| row.address);
        Ok(rows)
    }

    #[inline]
    fn lines<'t>(
        &self,
        file: &[u8],
        offset: usize,
        tables: &'t Tables,
    ) -> Result<&'t Lines, Error> {
        tables.lines.get(&self.budget, |meter| {
            self.with_unit(file, offset, |unit| Lines::read(unit, &self.line_cache, meter))
        })
    }

    #[inline]
    fn function<'t>(
        &self,
        file: &[u8],
        offset: usize,
        tables: &'t Tables,
        address: u64,
    ) -> Result<Option<&'t Function>, Error> {
        let functions = tables.functions.get(&self.budget, |meter| {
            self.with_entries(file, offset, tables, |unit| Functions::read(unit, meter))
        })?;
        let Some((entry, cell)) = functions.find(address) else { return Ok(None) };
        let read = |meter: &Meter| {
            self.with_entries(file, offset, tables, |unit| Function::read(unit, *entry, meter))
        };
        cell.get(&self.budget, read).map(Some)
    }

    fn with_info<'s, T>(
        &'s self,
        file: &'s [u8],
        read: impl FnOnce(InfoSection<'_, 's>) -> T,
    ) -> T {
        let mut dwarf = self.sections.dwarf(file);
        dwarf.sup = self.supplement.as_ref().map(|(_, file)| Arc::new(file.dwarf()));
        read(InfoSection {
            dwarf: &dwarf,
            cache: &self.cache,
            supplement_cache: self.supplement.as_ref().map(|(cache, _)| cache),
            code: &self.code,
            budget: &self.budget,
            limits: &self.limits,
        })
    }

    fn with_unit<'s, T>(
        &'s self,
        file: &'s [u8],
        offset: usize,
        read: impl FnOnce(&Unit<'_, 's>) -> Result<T, ReadError>,
    ) -> Result<T, Error> {
        self.with_info(file, |info| read(&info.unit(offset)?))
            .map_err(|error| error.at(SectionId::DebugInfo, offset))
    }

    /// Reads the unit that holds the entries. For a skeleton unit that is its split unit, if that
    /// can be found.
    #[cold]
    fn with_entries<T>(
        &self,
        file: &[u8],
        offset: usize,
        tables: &Tables,
        read: impl FnOnce(&Unit) -> Result<T, ReadError>,
    ) -> Result<T, Error> {
        self.with_unit(file, offset, |unit| {
            let Some(id) = unit.root.split_id else { return read(unit) };
            let find = |meter: &Meter| {
                self.split_files.as_ref().map_or(Ok(None), |files| files.unit(unit, id, meter))
            };
            let split = tables.split.get(&self.budget, find)?.as_ref();
            match split.and_then(|split| Some((split, split.dwarf(unit.info.dwarf)?))) {
                Some((split, dwarf)) => {
                    let info =
                        InfoSection { dwarf: &dwarf, cache: &split.group.cache, ..unit.info };
                    read(&info.unit(split.offset)?.completed_by(unit))
                }
                None => read(unit),
            }
        })
    }
}

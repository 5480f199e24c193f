//! The way from an address to its unit, and on to the tables that are built for that unit.

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::ops::Range;

use gimli::SectionId;
use wavesym_elf::Elf;
use wavesym_ranges::IntervalIndex;

use crate::cache::{Budget, Lazy, Meter, Pool};
use crate::companion::File;
use crate::error::Fault;
use crate::info::{Cache, Function, Functions, Info, Unit, Units};
use crate::lines::{Lines, Place, Shared};
use crate::sections::{Sections, Set};
use crate::split::{SplitFiles, SplitUnit};
use crate::steps::Search;
use crate::{Error, FindCompanion, Frames, Limits, Name, Row};

/// Everything that is known of one file. Its methods take that file's bytes.
pub(crate) struct Index {
    sections: Sections,
    limits: Limits,
    budget: Budget,
    /// The executable sections. What does not start in one was discarded by the linker.
    code: IntervalIndex<()>,
    cache: Cache,
    names: Pool<Name>,
    line_parts: Shared,
    split_files: Option<SplitFiles>,
    supplement: Option<(Cache, File)>,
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
        let sections = Sections::load(elf, Set::Plain, &limits)?;
        let supplement = companions.as_ref().and_then(|find| File::supplement(elf, find, &limits));
        let budget = Budget::new(limits.debug_expansion);
        budget.allow_for(sections.size + supplement.as_ref().map_or(0, File::size));
        let code = elf.layout().filter(|(section, _)| section.is_executable());
        let code = code.map(|(section, at)| (at.0..at.0.saturating_add(section.size()), ()));
        let mut index = Self {
            cache: Cache::new(&sections.dwarf(elf.bytes())),
            line_parts: Shared::new(&sections.dwarf(elf.bytes())),
            names: Pool::new(),
            sections,
            limits,
            budget,
            code: code.collect(),
            split_files: companions.map(SplitFiles::new),
            supplement: supplement.map(|file| (Cache::new(&file.dwarf()), file)),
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
        let places = match &lines.program {
            Some(program) => {
                let section = || self.sections.get(file, SectionId::DebugLine);
                program.places(address, section, &self.budget)?
            }
            None => None,
        };
        let function = self.function(file, offset, tables, address)?;
        let place = places.map(|places| places.search(address));
        let scope = function.map(|function| function.innermost.search(address));
        let scope = scope.and_then(Search::finish).unwrap_or(0);
        let place = place.and_then(Search::finish);
        if let Some(function) = function
            && let Some(scope) = function.unlabelled(scope)
        {
            self.with_entries(file, offset, tables, |unit| Ok(function.label(scope, unit)?))?;
        }
        Ok(Frames {
            files: &lines.files,
            names: Some(&self.names),
            scopes: function.map_or(&[], |function| &function.scopes),
            next: place.or(function.map(|_| Place::UNKNOWN)).map(|place| (scope, place)),
            symbol: None,
            // A skeleton may have inlined calls of its own (`-fsplit-dwarf-inlining`).
            lacks_split_unit: function.is_none() && matches!(tables.split.built(), Some(None)),
        })
    }

    pub(crate) fn ranges(&self) -> Result<impl Iterator<Item = Range<u64>>, Error> {
        Ok(self.units.all()?.map(|(range, ..)| range))
    }

    pub(crate) fn rows(&self, file: &[u8]) -> Result<Vec<Row<'_>>, Error> {
        let section = self.sections.get(file, SectionId::DebugLine);
        let (mut rows, meter) = (Vec::new(), self.budget.meter());
        // By address, not by unit: each unit that used an inline function may describe the one copy
        // of it that was kept.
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
            self.with_unit(file, offset, |unit| Lines::read(unit, &self.line_parts, meter))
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

    fn with_info<'s, T>(&'s self, file: &'s [u8], read: impl FnOnce(Info<'_, 's>) -> T) -> T {
        let mut dwarf = self.sections.dwarf(file);
        dwarf.sup = self.supplement.as_ref().map(|(_, file)| Arc::new(file.dwarf()));
        read(Info {
            dwarf: &dwarf,
            cache: &self.cache,
            supplement_cache: self.supplement.as_ref().map(|(cache, _)| cache),
            code: &self.code,
            names: &self.names,
            budget: &self.budget,
            limits: &self.limits,
        })
    }

    fn with_unit<'s, T>(
        &'s self,
        file: &'s [u8],
        offset: usize,
        read: impl FnOnce(&Unit<'_, 's>) -> Result<T, Fault>,
    ) -> Result<T, Error> {
        self.with_info(file, |info| read(&info.unit(offset)?))
            .map_err(|fault| fault.at(SectionId::DebugInfo, offset))
    }

    /// Reads the unit that holds the entries: of a skeleton, the split unit, if that can be found.
    #[cold]
    fn with_entries<T>(
        &self,
        file: &[u8],
        offset: usize,
        tables: &Tables,
        read: impl FnOnce(&Unit) -> Result<T, Fault>,
    ) -> Result<T, Error> {
        self.with_unit(file, offset, |unit| {
            let Some(id) = unit.root.split_id else { return read(unit) };
            let find = |meter: &Meter| {
                self.split_files.as_ref().map_or(Ok(None), |files| files.unit(unit, id, meter))
            };
            let split = tables.split.get(&self.budget, find)?.as_ref();
            match split.and_then(|split| Some((split, split.dwarf(unit.info.dwarf)?))) {
                Some((split, dwarf)) => {
                    let info = Info { dwarf: &dwarf, cache: split.cache(), ..unit.info };
                    read(&info.unit(split.offset)?.completed_by(unit))
                }
                None => read(unit),
            }
        })
    }
}

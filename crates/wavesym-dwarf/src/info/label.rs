//! The names of functions. An entry often only refers to the one that has the name.

use alloc::sync::Arc;

use gimli::{AttributeValue, SectionId};

use super::dies::FunctionAttributes;
use super::section::{FunctionName, InfoSection};
use super::unit::Unit;
use crate::Name;
use crate::budget::Meter;
use crate::error::ReadError;
use crate::read::Slice;
use crate::source::Location;

/// Real chains have three steps: inlined call, abstract instance, declaration. This ends a loop.
const MOST_REFERENCES: usize = 16;

/// What a frame shows of a function or of an inlined call.
pub(crate) struct Label {
    pub(crate) name: Option<Arc<Name>>,
    /// Where the call is, in the caller.
    pub(crate) call: Location,
}

type NameSearch = Result<Option<FunctionName>, ReadError>;

impl<'i, 's> Unit<'i, 's> {
    /// The label of the entry at `offset`. A linkage name is preferred to a plain name, even if it
    /// takes more references to reach.
    pub(super) fn label(&self, offset: usize, meter: &Meter) -> Result<Label, ReadError> {
        let description = self.describe(offset, meter)?;
        let found = self.name(&description, meter, |origin| {
            let Some((info, offset)) = self.target(origin) else { return Ok(None) };
            // All the inlined copies of a function share one origin, and so one copy of its name.
            let found = info.cache.names.get(offset as u64, info.budget, |meter| {
                let found = self.name_at(info, offset, MOST_REFERENCES, meter);
                found.map_err(|error| error.at(SectionId::DebugInfo, offset))
            });
            Ok(found?.clone())
        })?;
        Ok(Label { name: found.map(|found| found.name), call: description.call })
    }

    #[inline]
    fn describe(&self, offset: usize, meter: &Meter) -> Result<FunctionAttributes<'s>, ReadError> {
        let (entries, entry) = self.entry(offset, meter)?;
        entries.describe(&entry)
    }

    #[inline]
    fn name(
        &self,
        entry: &FunctionAttributes<'s>,
        meter: &Meter,
        inherit: impl FnOnce(AttributeValue<Slice<'s>>) -> NameSearch,
    ) -> NameSearch {
        let copy = |bytes: &[u8], is_linkage_name| -> NameSearch {
            meter.charge(size_of::<Name>())?;
            let name = Name::new(bytes, self.info.limits.demangled_length).into();
            Ok(Some(FunctionName { name, is_linkage_name }))
        };
        if let Some(linkage_name) = self.string(entry.linkage_name, meter)? {
            return copy(linkage_name, true);
        }
        let inherited = entry.origin.map_or(Ok(None), inherit)?;
        if inherited.as_ref().is_some_and(|name| name.is_linkage_name) {
            return Ok(inherited);
        }
        self.string(entry.name, meter)?.map_or(Ok(inherited), |name| copy(name, false))
    }

    /// The name of the entry at `offset` of `info`, in whichever unit that is.
    fn name_at(
        &self,
        info: InfoSection<'i, 's>,
        offset: usize,
        references: usize,
        meter: &Meter,
    ) -> NameSearch {
        let Some(references) = references.checked_sub(1) else { return Ok(None) };
        let is_here =
            core::ptr::eq(info.cache, self.info.cache) && self.root.entries.contains(&offset);
        let unit = if is_here { *self } else { info.unit_around(offset)? };
        unit.name(&unit.describe(offset, meter)?, meter, |origin| match unit.target(origin) {
            Some((info, offset)) => unit.name_at(info, offset, references, meter),
            None => Ok(None),
        })
    }

    /// The section and the offset that a reference leads to.
    #[inline]
    fn target(&self, reference: AttributeValue<Slice<'s>>) -> Option<(InfoSection<'i, 's>, usize)> {
        let here = self.info;
        match reference {
            AttributeValue::UnitRef(local) => {
                Some((here, self.root.offset.saturating_add(local.0)))
            }
            AttributeValue::DebugInfoRef(offset) => Some((here, offset.0)),
            AttributeValue::DebugInfoRefSup(offset) => {
                let (dwarf, cache) = here.dwarf.sup().zip(here.supplement_cache)?;
                Some((InfoSection { dwarf, cache, supplement_cache: None, ..here }, offset.0))
            }
            _ => None,
        }
    }
}

impl<'i, 's> InfoSection<'i, 's> {
    fn unit_around(self, offset: usize) -> Result<Unit<'i, 's>, ReadError> {
        let unit_ranges = self.cache.unit_ranges.get(self.budget, |_| {
            let units = self.dwarf.units().map_while(Result::ok);
            let unit_ranges =
                units.map(|unit| (unit.offset().0 as u64, unit.length_including_self()));
            Ok(unit_ranges.map(|(start, length)| (start..start + length as u64, ())).collect())
        })?;
        let missing = gimli::Error::NoEntryAtGivenOffset(offset as u64);
        Ok(self.unit(unit_ranges.find(offset as u64).ok_or(missing)?.start as usize)?)
    }
}

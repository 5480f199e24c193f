//! The names of functions. An entry often only refers to the one that has the name.

use gimli::{AttributeValue, SectionId};

use super::entries::Description;
use super::{Info, Label, Unit};
use crate::Name;
use crate::cache::Meter;
use crate::error::Fault;
use crate::read::Slice;

/// Real chains have three steps: inlined call, abstract instance, declaration. This ends a loop.
const MOST_REFERENCES: usize = 16;

#[derive(Clone, Copy)]
pub(super) struct Found {
    /// Its number in the pool of names.
    name: u32,
    is_linkage_name: bool,
}

type Search = Result<Option<Found>, Fault>;

impl<'i, 's> Unit<'i, 's> {
    /// That of the scope at `offset`. A linkage name, however far along the references, beats a
    /// plain one.
    pub(super) fn label(&self, offset: usize, meter: &Meter) -> Result<Label, Fault> {
        let description = self.describe(offset, meter)?;
        let found = self.name(&description, meter, |origin| {
            let Some((info, offset)) = self.target(origin) else { return Ok(None) };
            // All the inlined copies of a function share one origin, and so one copy of its name.
            let found = info.cache.names.get(offset, info.budget, |meter| {
                let found = self.name_at(info, offset, MOST_REFERENCES, meter);
                found.map_err(|fault| fault.at(SectionId::DebugInfo, offset))
            });
            Ok(*found?)
        })?;
        Ok(Label {
            name: found.map_or(Label::NAMELESS, |found| found.name),
            call: description.call,
        })
    }

    #[inline]
    fn describe(&self, offset: usize, meter: &Meter) -> Result<Description<'s>, Fault> {
        let (entries, entry) = self.entry(offset, meter)?;
        entries.describe(&entry)
    }

    #[inline]
    fn name(
        &self,
        entry: &Description<'s>,
        meter: &Meter,
        inherit: impl FnOnce(AttributeValue<Slice<'s>>) -> Search,
    ) -> Search {
        let copy = |bytes: &[u8], is_linkage_name| -> Search {
            meter.charge(size_of::<Name>())?;
            let name = self.info.names.add(Name::new(bytes, self.info.limits.demangled_length));
            Ok(name.map(|name| Found { name, is_linkage_name }))
        };
        if let Some(linkage_name) = self.string(entry.linkage_name, meter)? {
            return copy(linkage_name, true);
        }
        let inherited = entry.origin.map_or(Ok(None), inherit)?;
        if inherited.is_some_and(|name| name.is_linkage_name) {
            return Ok(inherited);
        }
        self.string(entry.name, meter)?.map_or(Ok(inherited), |name| copy(name, false))
    }

    /// The name of the entry at `offset` of `info`, in whichever unit that is.
    fn name_at(
        &self,
        info: Info<'i, 's>,
        offset: usize,
        references: usize,
        meter: &Meter,
    ) -> Search {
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
    fn target(&self, reference: AttributeValue<Slice<'s>>) -> Option<(Info<'i, 's>, usize)> {
        let here = self.info;
        match reference {
            AttributeValue::UnitRef(local) => {
                Some((here, self.root.offset.saturating_add(local.0)))
            }
            AttributeValue::DebugInfoRef(offset) => Some((here, offset.0)),
            AttributeValue::DebugInfoRefSup(offset) => {
                let (dwarf, cache) = here.dwarf.sup().zip(here.supplement_cache)?;
                Some((Info { dwarf, cache, supplement_cache: None, ..here }, offset.0))
            }
            _ => None,
        }
    }
}

impl<'i, 's> Info<'i, 's> {
    fn unit_around(self, offset: usize) -> Result<Unit<'i, 's>, Fault> {
        let extents = self.cache.extents.get(self.budget, |_| {
            let units = self.dwarf.units().map_while(Result::ok);
            let extents = units.map(|unit| (unit.offset().0 as u64, unit.length_including_self()));
            Ok(extents.map(|(start, length)| (start..start + length as u64, ())).collect())
        })?;
        let missing = gimli::Error::NoEntryAtGivenOffset(offset as u64);
        Ok(self.unit(extents.find(offset as u64).ok_or(missing)?.start as usize)?)
    }
}

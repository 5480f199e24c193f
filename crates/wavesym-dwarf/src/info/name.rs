//! The names of functions. An entry often only refers to the one that has the name.

use alloc::sync::Arc;

use gimli::{AttributeValue, DebugInfoOffset, SectionId, UnitOffset};

use super::unit::Entry;
use super::{Info, Unit};
use crate::cache::Meter;
use crate::error::Fault;
use crate::{Name, Slice};

/// Real chains have three steps: inlined call, abstract instance, declaration. This ends a loop.
const MOST_REFERENCES: u32 = 16;

#[derive(Clone)]
pub(super) struct Found {
    name: Arc<Name>,
    is_linkage_name: bool,
}

type Search = Result<Option<Found>, Fault>;

impl<'s> Unit<'_, 's> {
    /// The name of `entry`. A linkage name, however far along the references, beats a plain one.
    pub(super) fn name(
        &self,
        entry: &Entry<'s>,
        meter: &Meter,
    ) -> Result<Option<Arc<Name>>, Fault> {
        Ok(self.name_within(entry, MOST_REFERENCES, meter)?.map(|found| found.name))
    }

    fn name_within(&self, entry: &Entry<'s>, references: u32, meter: &Meter) -> Search {
        let copy = |bytes: &[u8], is_linkage_name| -> Search {
            meter.charge(size_of::<Name>())?;
            Ok(Some(Found { name: Arc::new(Name::new(bytes, self.info.limits)), is_linkage_name }))
        };
        if let Some(linkage_name) = self.string(entry.linkage_name, meter)? {
            return copy(linkage_name, true);
        }
        let inherited = match (entry.origin, references.checked_sub(1)) {
            (Some(origin), Some(references)) => self.referenced_name(origin, references)?,
            _ => None,
        };
        if inherited.as_ref().is_some_and(|name| name.is_linkage_name) {
            return Ok(inherited);
        }
        self.string(entry.name, meter)?.map_or(Ok(inherited), |name| copy(name, false))
    }

    fn referenced_name(&self, origin: AttributeValue<Slice<'s>>, references: u32) -> Search {
        let here = self.info;
        let (info, offset, local) = match (origin, here.dwarf.sup(), here.supplement_cache) {
            (AttributeValue::UnitRef(local), ..) => {
                (here, self.inner.header.offset().0.saturating_add(local.0), Some(local))
            }
            (AttributeValue::DebugInfoRef(offset), ..) => {
                (here, offset.0, offset.to_unit_offset(&self.inner.header))
            }
            (AttributeValue::DebugInfoRefSup(offset), Some(dwarf), Some(cache)) => {
                (Info { dwarf, cache, supplement_cache: None, ..here }, offset.0, None)
            }
            _ => return Ok(None),
        };
        let name = info.budget.once(info.cache.names.at(offset), |meter| {
            let name = match local {
                Some(local) => self.name_at(local, references, meter),
                None => info.name_at(DebugInfoOffset(offset), references, meter),
            };
            name.map_err(|fault| fault.at(SectionId::DebugInfo, offset))
        });
        Ok(name?.clone())
    }

    fn name_at(&self, offset: UnitOffset, references: u32, meter: &Meter) -> Search {
        let mut entries = self.entries(Some(offset), meter)?;
        let Some(abbreviation) = entries.next()? else { return Ok(None) };
        self.name_within(&entries.read(abbreviation)?, references, meter)
    }
}

impl Info<'_, '_> {
    fn name_at(self, offset: DebugInfoOffset, references: u32, meter: &Meter) -> Search {
        let extents = self.budget.once(&self.cache.extents, |_| {
            let units = self.dwarf.units().map_while(Result::ok);
            let extents = units.map(|unit| (unit.offset().0 as u64, unit.length_including_self()));
            Ok(extents.map(|(start, length)| (start..start + length as u64, ())).collect())
        })?;
        let missing = gimli::Error::NoEntryAtGivenOffset(offset.0 as u64);
        let start = extents.find(offset.0 as u64).ok_or(missing)?.start as usize;
        self.unit(start, meter)?.name_at(UnitOffset(offset.0 - start), references, meter)
    }
}

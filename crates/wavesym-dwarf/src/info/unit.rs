//! One unit, and the reading of its entries.

use alloc::sync::Arc;
use core::ops::Range;

use gimli::{
    Abbreviation, Abbreviations, Attribute, AttributeValue, DebugAbbrevOffset, DebugAddrBase,
    DebugInfoOffset, DebugLineOffset, DebugLocListsBase, DebugRngListsBase, DebugStrOffsetsBase,
    DwoId, EntriesRaw, SectionId, UnitOffset, UnitType,
};

use super::Info;
use crate::cache::Meter;
use crate::error::Fault;
use crate::lines::Place;
use crate::{Companion, Error, Slice};

type Value<'s> = Option<AttributeValue<Slice<'s>>>;

/// About what an address range takes in an index.
const RANGE_COST: usize = 32;

pub(crate) struct Unit<'i, 's> {
    pub(crate) info: Info<'i, 's>,
    pub(super) inner: gimli::Unit<Slice<'s>>,
    pub(super) extent: Extent<'s>,
    pub(crate) line_program: Option<DebugLineOffset>,
    directory: Value<'s>,
    split_path: Value<'s>,
}

/// The attributes that say which code an entry covers.
#[derive(Default)]
pub(super) struct Extent<'s> {
    low: Value<'s>,
    high: Value<'s>,
    list: Value<'s>,
}

impl<'s> Extent<'s> {
    #[inline]
    fn note(&mut self, attribute: Attribute<Slice<'s>>) {
        match attribute.name() {
            gimli::DW_AT_low_pc => self.low = Some(attribute.raw_value()),
            gimli::DW_AT_high_pc => self.high = Some(attribute.raw_value()),
            gimli::DW_AT_ranges => self.list = Some(attribute.value()),
            _ => {}
        }
    }
}

/// What the entry of a function, or of an inlined call, says.
pub(super) struct Entry<'s> {
    pub(super) extent: Extent<'s>,
    pub(super) name: Value<'s>,
    pub(super) linkage_name: Value<'s>,
    /// The entry that this one is an instance or the definition of.
    pub(super) origin: Value<'s>,
    pub(super) call: Place,
}

impl<'i, 's> Info<'i, 's> {
    /// The unit at `offset`. gimli's own constructor would also parse the line program's header and
    /// the abbreviations, each time.
    pub(crate) fn unit(self, offset: usize, meter: &Meter) -> Result<Unit<'i, 's>, Fault> {
        let header = self.dwarf.unit_header(DebugInfoOffset(offset))?;
        let abbreviations = self.abbreviations(header.debug_abbrev_offset())?;
        let (encoding, file) = (header.encoding(), self.dwarf.file_type);
        let inner = gimli::Unit {
            abbreviations: abbreviations.clone(),
            name: None,
            comp_dir: None,
            low_pc: 0,
            str_offsets_base: DebugStrOffsetsBase::default_for_encoding_and_file(encoding, file),
            addr_base: DebugAddrBase(0),
            loclists_base: DebugLocListsBase(0),
            rnglists_base: DebugRngListsBase::default_for_encoding_and_file(encoding, file),
            line_program: None,
            dwo_id: match header.type_() {
                UnitType::Skeleton(id) | UnitType::SplitCompilation(id) => Some(id),
                _ => None,
            },
            header,
        };
        let mut unit = Unit {
            info: self,
            inner,
            extent: Extent::default(),
            line_program: None,
            directory: None,
            split_path: None,
        };
        let mut entries = Entries { raw: header.entries_raw(abbreviations, None)?, meter };
        let root = entries.next()?.ok_or(gimli::Error::MissingUnitDie)?;
        entries.attributes(root, |attribute| unit.note(attribute))?;
        unit.inner.low_pc = unit.address(unit.extent.low)?.unwrap_or(0);
        Ok(unit)
    }

    fn abbreviations(self, offset: DebugAbbrevOffset) -> Result<&'i Arc<Abbreviations>, Error> {
        self.budget.once(self.cache.abbreviations.at(offset.0), |meter| {
            // Nothing is parsed once the budget is spent.
            meter.charge(1)?;
            let table = (self.dwarf.debug_abbrev.abbreviations(offset))
                .map_err(|error| Fault::from(error).at(SectionId::DebugAbbrev, offset.0));
            // gimli tells no length, so tables that overlap are found by the codes that they define.
            let size = match &table {
                Ok(table) => (1..).map_while(|code| table.get(code)).map(cost).sum(),
                Err(_) => gimli::Section::reader(&self.dwarf.debug_abbrev).len(),
            };
            meter.charge(size)?;
            table.map(Arc::new)
        })
    }
}

fn cost(abbreviation: &Abbreviation) -> usize {
    1 + abbreviation.attributes().len()
}

impl<'s> Unit<'_, 's> {
    fn note(&mut self, attribute: Attribute<Slice<'s>>) {
        match (attribute.name(), attribute.value()) {
            (gimli::DW_AT_comp_dir, value) => self.directory = Some(value),
            (gimli::DW_AT_dwo_name | gimli::DW_AT_GNU_dwo_name, value) => {
                self.split_path = Some(value);
            }
            (gimli::DW_AT_stmt_list, AttributeValue::DebugLineRef(at)) => {
                self.line_program = Some(at);
            }
            (_, AttributeValue::DebugStrOffsetsBase(base)) => self.inner.str_offsets_base = base,
            (_, AttributeValue::DebugAddrBase(base)) => self.inner.addr_base = base,
            (_, AttributeValue::DebugRngListsBase(base)) => self.inner.rnglists_base = base,
            (_, AttributeValue::DwoId(id)) => self.inner.dwo_id = Some(id),
            _ => self.extent.note(attribute),
        }
    }

    /// This split unit, with the addresses that only its skeleton could be given.
    pub(crate) fn completed_by(mut self, skeleton: &Unit<'_, 's>) -> Self {
        self.inner.copy_relocated_attributes(&skeleton.inner);
        self
    }

    pub(crate) fn split_id(&self) -> Option<DwoId> {
        self.inner.dwo_id
    }

    pub(crate) fn split_file(&self) -> Option<Companion<'s>> {
        let path = self.string(self.split_path).ok()??;
        Some(Companion::SplitUnit { path, directory: self.directory().ok()? })
    }

    /// Where the compiler ran; empty if that is unknown.
    pub(crate) fn directory(&self) -> Result<&'s [u8], gimli::Error> {
        Ok(self.string(self.directory)?.unwrap_or_default())
    }

    pub(crate) fn address_size(&self) -> u8 {
        self.inner.header.address_size()
    }

    /// A string is unknown, not corrupt, if it lies in a supplement that was not found.
    pub(crate) fn string(&self, value: Value<'s>) -> Result<Option<&'s [u8]>, gimli::Error> {
        match value {
            Some(AttributeValue::DebugStrRefSup(_)) if self.info.dwarf.sup.is_none() => Ok(None),
            Some(value) => Ok(Some(self.info.dwarf.attr_string(&self.inner, value)?.slice())),
            None => Ok(None),
        }
    }

    fn address(&self, value: Value<'s>) -> Result<Option<u64>, gimli::Error> {
        value.map_or(Ok(None), |value| self.info.dwarf.attr_address(&self.inner, value))
    }

    /// Visits the ranges of `extent` that survived linking.
    #[inline]
    pub(super) fn ranges(
        &self,
        extent: &Extent<'s>,
        meter: &Meter,
        mut visit: impl FnMut(Range<u64>),
    ) -> Result<(), Fault> {
        let mut visit = |range: Option<Range<u64>>| {
            range.filter(|range| self.info.is_code(range.start)).map(&mut visit);
            meter.charge(RANGE_COST)
        };
        if let Some(list) = extent.list {
            let Some(mut list) = self.info.dwarf.attr_ranges(&self.inner, list)? else {
                return Ok(());
            };
            while let Some(raw) = list.next_raw()? {
                visit(list.convert_raw(raw)?.map(|range| range.begin..range.end))?;
            }
        } else if let Some(low) = self.address(extent.low)? {
            let high = match extent.high.and_then(|high| high.udata_value()) {
                Some(size) => low.checked_add(size),
                None => self.address(extent.high)?,
            };
            visit(high.map(|high| low..high))?;
        }
        Ok(())
    }

    /// The entries from `offset` on, or else from the first.
    pub(super) fn entries<'e>(
        &'e self,
        offset: Option<UnitOffset>,
        meter: &'e Meter,
    ) -> Result<Entries<'e, 's>, gimli::Error> {
        Ok(Entries { raw: self.inner.entries_raw(offset)?, meter })
    }
}

/// A walk through entries that pays for what it reads. After each abbreviation, the entry must be
/// either read or skipped.
pub(super) struct Entries<'e, 's> {
    pub(super) raw: EntriesRaw<'e, Slice<'s>>,
    meter: &'e Meter<'e>,
}

impl<'e, 's> Entries<'e, 's> {
    /// What the next entry is; `None` for the mark that ends a list of children.
    #[inline]
    pub(super) fn next(&mut self) -> Result<Option<&'e Abbreviation>, Fault> {
        let abbreviation = self.raw.read_abbreviation()?;
        // An attribute can take time and yet no bytes.
        self.meter.charge(abbreviation.map_or(1, cost))?;
        Ok(abbreviation)
    }

    #[inline]
    pub(super) fn skip(&mut self, abbreviation: &Abbreviation) -> Result<(), Fault> {
        let start = self.raw.next_offset();
        self.raw.skip_attributes(abbreviation.attributes())?;
        Ok(self.meter.charge(self.raw.next_offset().0 - start.0)?)
    }

    #[inline]
    pub(super) fn read(&mut self, abbreviation: &Abbreviation) -> Result<Entry<'s>, Fault> {
        let mut entry = Entry {
            extent: Extent::default(),
            name: None,
            linkage_name: None,
            origin: None,
            call: Place::UNKNOWN,
        };
        self.attributes(abbreviation, |attribute| {
            let value = Some(attribute.raw_value());
            let number = || attribute.udata_value()?.try_into().ok();
            match attribute.name() {
                gimli::DW_AT_name => entry.name = value,
                gimli::DW_AT_linkage_name | gimli::DW_AT_MIPS_linkage_name => {
                    entry.linkage_name = value;
                }
                gimli::DW_AT_abstract_origin | gimli::DW_AT_specification => entry.origin = value,
                gimli::DW_AT_call_file => entry.call.file = number().unwrap_or(Place::UNKNOWN.file),
                gimli::DW_AT_call_line => entry.call.line = number().unwrap_or(0),
                gimli::DW_AT_call_column => entry.call.column = number().unwrap_or(0),
                _ => entry.extent.note(attribute),
            }
        })?;
        Ok(entry)
    }

    #[inline]
    fn attributes(
        &mut self,
        abbreviation: &Abbreviation,
        mut visit: impl FnMut(Attribute<Slice<'s>>),
    ) -> Result<(), Fault> {
        let start = self.raw.next_offset();
        for &specification in abbreviation.attributes() {
            visit(self.raw.read_attribute_inline(specification)?);
        }
        Ok(self.meter.charge(self.raw.next_offset().0 - start.0)?)
    }
}

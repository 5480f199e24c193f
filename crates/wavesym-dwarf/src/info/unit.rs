//! One unit, and the reading of its entries.

use alloc::sync::Arc;
use core::ops::Range;

use gimli::{
    Abbreviation, Abbreviations, Attribute, AttributeValue, DebugAbbrevOffset, DebugAddrBase,
    DebugInfoOffset, DebugLineOffset, DebugLocListsBase, DebugRngListsBase, DebugStrOffsetsBase,
    DwForm, DwoId, EntriesRaw, Reader, Section, SectionId, UnitOffset, UnitType,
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
        let mut entries = Entries::new(header.entries_raw(abbreviations, None)?, meter);
        let root = entries.next()?.ok_or(gimli::Error::MissingUnitDie)?;
        entries.attributes(root, |attribute| unit.note(attribute))?;
        unit.inner.low_pc = unit.address(unit.extent.low)?.unwrap_or(0);
        Ok(unit)
    }

    fn abbreviations(self, offset: DebugAbbrevOffset) -> Result<&'i Arc<Abbreviations>, Error> {
        self.budget.once(self.cache.abbreviations.at(offset.0), |meter| {
            let section = self.dwarf.debug_abbrev;
            meter.charge(table_size(section.reader().get(offset.0..).unwrap_or_default()))?;
            let place = |error| Fault::Unplaced(error).at(SectionId::DebugAbbrev, offset.0);
            section.abbreviations(offset).map(Arc::new).map_err(place)
        })
    }
}

/// How many of `bytes` the table of abbreviations at their start takes, which gimli does not tell.
fn table_size(bytes: &[u8]) -> usize {
    let mut rest = Slice::new(bytes, gimli::LittleEndian);
    let mut skip_abbreviation = || -> gimli::Result<bool> {
        if rest.read_uleb128()? == 0 {
            return Ok(false);
        }
        rest.skip_leb128()?;
        rest.skip(1)?;
        loop {
            match (rest.read_uleb128()?, DwForm(rest.read_uleb128_u16()?)) {
                (0, _) => return Ok(true),
                (_, gimli::DW_FORM_implicit_const) => rest.skip_leb128()?,
                _ => {}
            }
        }
    };
    while skip_abbreviation() == Ok(true) {}
    bytes.len() - rest.len()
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

    pub(crate) fn split_file(&self, meter: &Meter) -> Option<Companion<'s>> {
        let path = self.string(self.split_path, meter).ok()??;
        Some(Companion::SplitUnit { path, directory: self.directory(meter).ok()? })
    }

    /// Where the compiler ran; empty if that is unknown.
    pub(crate) fn directory(&self, meter: &Meter) -> Result<&'s [u8], Fault> {
        Ok(self.string(self.directory, meter)?.unwrap_or_default())
    }

    pub(crate) fn address_size(&self) -> u8 {
        self.inner.header.address_size()
    }

    /// A string is unknown, not corrupt, if it lies in a supplement that was not found.
    pub(crate) fn string(
        &self,
        value: Value<'s>,
        meter: &Meter,
    ) -> Result<Option<&'s [u8]>, Fault> {
        let dwarf = self.info.dwarf;
        let (section, offset) = match (value, dwarf.sup()) {
            (Some(AttributeValue::String(text)), _) => return Ok(Some(text.slice())),
            (Some(AttributeValue::DebugStrRef(at)), _) => (dwarf.debug_str.reader(), at.0),
            (Some(AttributeValue::DebugLineStrRef(at)), _) => (dwarf.debug_line_str.reader(), at.0),
            (Some(AttributeValue::DebugStrOffsetsIndex(index)), _) => {
                (dwarf.debug_str.reader(), dwarf.string_offset(&self.inner, index)?.0)
            }
            (Some(AttributeValue::DebugStrRefSup(at)), Some(other)) => {
                (other.debug_str.reader(), at.0)
            }
            (Some(AttributeValue::DebugStrRefSup(_)) | None, _) => return Ok(None),
            _ => return Err(gimli::Error::ExpectedStringAttributeValue.into()),
        };
        // gimli looks for the end a byte at a time, and names run to kilobytes.
        let rest = section.slice().get(offset..).unwrap_or_default();
        let end = memchr::memchr(0, rest);
        meter.charge(end.unwrap_or(rest.len()))?;
        Ok(rest.get(..end.ok_or(gimli::Error::OffsetOutOfBounds(offset as u64))?))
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
        Ok(Entries::new(self.inner.entries_raw(offset)?, meter))
    }
}

/// A walk through entries that pays for what it reads. After each abbreviation, the entry must be
/// either read or skipped.
pub(super) struct Entries<'e, 's> {
    pub(super) raw: EntriesRaw<'e, Slice<'s>>,
    paid: UnitOffset,
    meter: &'e Meter<'e>,
}

impl<'e, 's> Entries<'e, 's> {
    fn new(raw: EntriesRaw<'e, Slice<'s>>, meter: &'e Meter) -> Self {
        Self { paid: raw.next_offset(), raw, meter }
    }

    /// What the next entry is; `None` for the mark that ends a list of children.
    #[inline(always)]
    pub(super) fn next(&mut self) -> gimli::Result<Option<&'e Abbreviation>> {
        self.raw.read_abbreviation()
    }

    #[inline(always)]
    pub(super) fn skip(&mut self, abbreviation: &Abbreviation) -> Result<(), Fault> {
        let attributes = abbreviation.attributes();
        self.raw.skip_attributes(attributes)?;
        self.pay(attributes.len())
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
        let attributes = abbreviation.attributes();
        for &specification in attributes {
            visit(self.raw.read_attribute_inline(specification)?);
        }
        self.pay(attributes.len())
    }

    /// Pays for the bytes so far, and for an entry's attributes, which can take time and no bytes.
    #[inline(always)]
    fn pay(&mut self, attributes: usize) -> Result<(), Fault> {
        let paid = core::mem::replace(&mut self.paid, self.raw.next_offset());
        Ok(self.meter.charge(attributes + (self.paid.0 - paid.0))?)
    }
}

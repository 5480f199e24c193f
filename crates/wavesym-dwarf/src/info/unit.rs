//! One unit, and the strings and addresses that its entries refer to.

use alloc::sync::Arc;
use core::ops::Range;

use gimli::{
    Attribute, AttributeValue, DebugAddrBase, DebugInfoOffset, DebugRngListsBase,
    DebugStrOffsetsBase, DwarfFileType, RangeListsOffset, Section, SectionId, UnitHeader, UnitType,
};

use super::abbreviations::Abbreviations;
use super::dies::{Die, DieCursor, PcAttributes, Value};
use super::section::{Bases, InfoSection, UnitRoot};
use crate::budget::Meter;
use crate::error::ReadError;
use crate::read::{Slice, slice};
use crate::{Companion, Error};

/// About what an address range takes while it is indexed.
pub(super) const RANGE_COST: usize = 32;

#[derive(Clone, Copy)]
pub(crate) struct Unit<'i, 's> {
    pub(crate) info: InfoSection<'i, 's>,
    pub(crate) root: &'i UnitRoot,
    bases: Bases,
}

impl<'i, 's> InfoSection<'i, 's> {
    /// The unit at `offset`.
    #[inline]
    pub(crate) fn unit(self, offset: usize) -> Result<Unit<'i, 's>, Error> {
        let root = self.cache.roots.get(offset as u64, self.budget, |meter| {
            self.read_root(offset, meter).map_err(|error| error.at(SectionId::DebugInfo, offset))
        })?;
        Ok(Unit { info: self, root, bases: root.bases })
    }

    fn read_root(self, offset: usize, meter: &Meter) -> Result<UnitRoot, ReadError> {
        let header = self.dwarf.unit_header(DebugInfoOffset(offset))?;
        let encoding = header.encoding();
        let file = self.dwarf.file_type;
        let root = UnitRoot {
            offset,
            entries: offset + header.header_size()..offset + header.length_including_self(),
            encoding,
            line_program: None,
            split_id: match header.type_() {
                UnitType::Skeleton(id) | UnitType::SplitCompilation(id) => Some(id),
                _ => None,
            },
            abbreviations: self.abbreviations(&header)?.clone(),
            bases: Bases {
                code: 0,
                addresses: DebugAddrBase(0),
                range_lists: DebugRngListsBase::default_for_encoding_and_file(encoding, file),
                strings: DebugStrOffsetsBase::default_for_encoding_and_file(encoding, file),
            },
        };
        let UnitRoot { mut line_program, mut split_id, mut bases, .. } = root;
        let mut low = None;
        let unit = Unit { info: self, root: &root, bases };
        unit.own_attributes(meter, |attribute| match (attribute.name(), attribute.value()) {
            (gimli::DW_AT_low_pc, value) => low = Some(value),
            (gimli::DW_AT_stmt_list, AttributeValue::DebugLineRef(at)) => line_program = Some(at),
            (_, AttributeValue::DwoId(id)) => split_id = Some(id),
            (_, AttributeValue::DebugAddrBase(base)) => bases.addresses = base,
            (_, AttributeValue::DebugRngListsBase(base)) => bases.range_lists = base,
            (_, AttributeValue::DebugStrOffsetsBase(base)) => bases.strings = base,
            _ => {}
        })?;
        bases.code = Unit { bases, ..unit }.address(low)?.unwrap_or(0);
        Ok(UnitRoot { line_program, split_id, bases, ..root })
    }

    fn abbreviations(self, unit: &UnitHeader<Slice<'s>>) -> Result<&'i Arc<Abbreviations>, Error> {
        let offset = unit.debug_abbrev_offset().0;
        let encoding = unit.encoding();
        // The sizes of attributes depend on these, and a linker may let any units share a table.
        let sizes =
            [encoding.address_size, encoding.format.word_size(), encoding.version.min(3) as u8];
        let section = self.dwarf.debug_abbrev.reader().slice();
        let start = offset.min(section.len());
        let key = sizes.iter().fold(start as u64, |key, &size| key << 8 | u64::from(size));
        self.cache.abbreviations.get(key, self.budget, |meter| {
            let bytes = section.get(start..).unwrap_or_default();
            let table = Abbreviations::read(&mut slice(bytes), unit, meter);
            table.map(Arc::new).map_err(|error| error.at(SectionId::DebugAbbrev, offset))
        })
    }
}

impl<'i, 's> Unit<'i, 's> {
    /// This split unit with the bases from its skeleton, which is the part that the linker saw.
    pub(crate) fn completed_by(mut self, skeleton: &Unit) -> Self {
        let Bases { code, addresses, range_lists, .. } = skeleton.bases;
        self.bases = Bases { code, addresses, ..self.bases };
        if self.root.encoding.version < 5 {
            self.bases.range_lists = range_lists;
        }
        self
    }

    /// The file that has this skeleton's entries.
    pub(crate) fn split_file(&self, meter: &Meter) -> Option<Companion<'s>> {
        let names = [gimli::DW_AT_dwo_name, gimli::DW_AT_GNU_dwo_name];
        let path = self.own_string(&names, meter).ok()??;
        Some(Companion::SplitUnit { path, directory: self.directory(meter).ok()? })
    }

    /// Where the compiler ran; empty if that is unknown.
    pub(crate) fn directory(&self, meter: &Meter) -> Result<&'s [u8], ReadError> {
        Ok(self.own_string(&[gimli::DW_AT_comp_dir], meter)?.unwrap_or_default())
    }

    /// Visits the ranges of the whole unit.
    pub(super) fn own_ranges(
        &self,
        meter: &Meter,
        visit: impl FnMut(Range<u64>),
    ) -> Result<(), ReadError> {
        let (entries, entry) = self.entry(self.root.entries.start, meter)?;
        self.ranges(&entries.extent(&entry)?, meter, visit)
    }

    fn own_string(
        &self,
        names: &[gimli::DwAt],
        meter: &Meter,
    ) -> Result<Option<&'s [u8]>, ReadError> {
        let mut value = None;
        self.own_attributes(meter, |attribute| {
            if names.contains(&attribute.name()) {
                value = Some(attribute.value());
            }
        })?;
        self.string(value, meter)
    }

    fn own_attributes(
        &self,
        meter: &Meter,
        visit: impl FnMut(Attribute<Slice<'s>>),
    ) -> Result<(), ReadError> {
        let (entries, entry) = self.entry(self.root.entries.start, meter)?;
        entries.attributes(&entry, visit)
    }

    /// The entries from `offset` in the section on.
    #[inline]
    pub(super) fn entries<'e>(
        &self,
        offset: usize,
        meter: &'e Meter,
    ) -> Result<DieCursor<'e, 's>, ReadError>
    where
        'i: 'e,
    {
        let UnitRoot { entries, encoding, abbreviations, .. } = self.root;
        let section = self.info.dwarf.debug_info.reader().slice();
        let rest = if entries.contains(&offset) { section.get(offset..entries.end) } else { None };
        let rest = slice(rest.ok_or(gimli::Error::OffsetOutOfBounds(offset as u64))?);
        Ok(DieCursor {
            rest,
            end: entries.end,
            depth: 0,
            abbreviations,
            encoding: *encoding,
            meter,
        })
    }

    /// The entry at `offset`, and those that follow it.
    #[inline]
    pub(super) fn entry<'e>(
        &self,
        offset: usize,
        meter: &'e Meter,
    ) -> Result<(DieCursor<'e, 's>, Die<'e, 's>), ReadError>
    where
        'i: 'e,
    {
        let mut entries = self.entries(offset, meter)?;
        let entry = entries.next()?.ok_or(gimli::Error::NoEntryAtGivenOffset(offset as u64))?;
        Ok((entries, entry))
    }

    /// A string is unknown, not corrupt, if it lies in a supplement that was not found.
    pub(crate) fn string(
        &self,
        value: Value<'s>,
        meter: &Meter,
    ) -> Result<Option<&'s [u8]>, ReadError> {
        let dwarf = self.info.dwarf;
        let (section, offset) = match (value, dwarf.sup()) {
            (Some(AttributeValue::String(text)), _) => return Ok(Some(text.slice())),
            (Some(AttributeValue::DebugStrRef(at)), _) => (dwarf.debug_str.reader(), at.0),
            (Some(AttributeValue::DebugLineStrRef(at)), _) => (dwarf.debug_line_str.reader(), at.0),
            (Some(AttributeValue::DebugStrOffsetsIndex(index)), _) => {
                let format = self.root.encoding.format;
                let at =
                    dwarf.debug_str_offsets.get_str_offset(format, self.bases.strings, index)?;
                (dwarf.debug_str.reader(), at.0)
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

    #[inline]
    fn address(&self, value: Value<'s>) -> gimli::Result<Option<u64>> {
        match value {
            Some(AttributeValue::Addr(address)) => Ok(Some(address)),
            Some(AttributeValue::DebugAddrIndex(index)) => {
                let size = self.root.encoding.address_size;
                self.info.dwarf.debug_addr.get_address(size, self.bases.addresses, index).map(Some)
            }
            _ => Ok(None),
        }
    }

    fn range_list(&self, value: AttributeValue<Slice>) -> gimli::Result<Option<RangeListsOffset>> {
        let dwarf = self.info.dwarf;
        let encoding = self.root.encoding;
        let base = self.bases.range_lists;
        match value {
            AttributeValue::DebugRngListsIndex(index) => {
                dwarf.ranges.get_offset(encoding, base, index).map(Some)
            }
            AttributeValue::SecOffset(offset) => {
                let is_relative = dwarf.file_type == DwarfFileType::Dwo && encoding.version < 5;
                let base = if is_relative { base.0 } else { 0 };
                Ok(Some(RangeListsOffset(offset.wrapping_add(base))))
            }
            _ => Ok(None),
        }
    }

    /// Visits the ranges of `extent` that hold code which survived linking.
    #[inline]
    pub(super) fn ranges(
        &self,
        extent: &PcAttributes<'s>,
        meter: &Meter,
        mut visit: impl FnMut(Range<u64>),
    ) -> Result<(), ReadError> {
        let mut visit = |range: Option<Range<u64>>| {
            let has_code = |range: &Range<u64>| !range.is_empty() && self.info.is_code(range.start);
            range.filter(has_code).map(&mut visit);
            meter.charge(RANGE_COST)
        };
        if let Some(list) = extent.list {
            let Some(offset) = self.range_list(list)? else { return Ok(()) };
            let dwarf = self.info.dwarf;
            let Bases { code, addresses, .. } = self.bases;
            let encoding = self.root.encoding;
            let mut list =
                dwarf.ranges.ranges(offset, encoding, code, &dwarf.debug_addr, addresses)?;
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
}

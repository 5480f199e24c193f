//! The walk through a unit's entries, and what one of them says.

use alloc::boxed::Box;

use gimli::{
    Attribute, AttributeSpecification, AttributeValue, DwAt, DwForm, Encoding, EntriesRaw, Reader,
    UnitOffset,
};
use once_cell::race::OnceBox;

use super::abbreviations::{Abbreviation, Abbreviations, Role, Selection, Stride};
use crate::cache::Meter;
use crate::error::Fault;
use crate::lines::Place;
use crate::read::{Slice, on_copy, slice, unsigned};

pub(super) type Value<'s> = Option<AttributeValue<Slice<'s>>>;

/// A walk that pays for what it reads.
pub(super) struct Entries<'e, 's> {
    /// From the next entry to the unit's end.
    pub(super) rest: Slice<'s>,
    /// Where in the section that end is.
    pub(super) end: usize,
    /// That of the next entry, from 0 for the first.
    pub(super) depth: isize,
    pub(super) abbreviations: &'e Abbreviations,
    pub(super) encoding: Encoding,
    pub(super) meter: &'e Meter<'e>,
}

/// An entry whose attributes have not been read.
pub(super) struct Entry<'e, 's> {
    /// In the section.
    pub(super) offset: usize,
    pub(super) depth: isize,
    abbreviation: &'e Abbreviation,
    attributes: Slice<'s>,
}

impl Entry<'_, '_> {
    pub(super) fn role(&self) -> Role {
        self.abbreviation.role
    }
}

/// The attributes that say which code an entry covers.
#[derive(Default)]
pub(super) struct Extent<'s> {
    pub(super) low: Value<'s>,
    pub(super) high: Value<'s>,
    pub(super) list: Value<'s>,
}

impl Extent<'_> {
    pub(super) fn is_told_by(name: DwAt) -> bool {
        matches!(name, gimli::DW_AT_low_pc | gimli::DW_AT_high_pc | gimli::DW_AT_ranges)
    }
}

/// What the entry of a function, or of an inlined call, says besides.
pub(super) struct Description<'s> {
    pub(super) name: Value<'s>,
    pub(super) linkage_name: Value<'s>,
    /// The entry that this one is an instance or the definition of.
    pub(super) origin: Value<'s>,
    pub(super) call: Place,
}

impl<'e, 's> Entries<'e, 's> {
    /// The next entry, unless a list of children ends here.
    pub(super) fn next(&mut self) -> Result<Option<Entry<'e, 's>>, Fault> {
        let roles = [Role::Function, Role::Declaration, Role::InlinedCall, Role::Other];
        self.find(&roles, self.depth - 1)
    }

    /// The next entry with one of these roles, for as long as entries are deeper than `floor`.
    #[inline]
    pub(super) fn find(
        &mut self,
        roles: &[Role],
        floor: isize,
    ) -> Result<Option<Entry<'e, 's>>, Fault> {
        let wanted = roles.iter().fold(Stride::NONE, |bits, &role| bits | role as u8);
        let (mut rest, mut depth) = (self.rest, self.depth);
        let found = self.advance(&mut rest, &mut depth, wanted, floor);
        self.meter.charge(self.rest.len() - rest.len())?;
        (self.rest, self.depth) = (rest, depth);
        Ok(found?)
    }

    #[inline(always)]
    fn advance(
        &self,
        rest: &mut Slice<'s>,
        next_depth: &mut isize,
        wanted: u8,
        floor: isize,
    ) -> gimli::Result<Option<Entry<'e, 's>>> {
        while *next_depth > floor
            && let Some(&first_byte) = rest.first()
        {
            if let Some(stride) = self.abbreviations.stride(first_byte)
                && stride.role & wanted == 0
            {
                *next_depth += isize::from(stride.descent);
                rest.skip(stride.size.into())?;
                continue;
            }
            let (offset, depth) = (self.end - rest.len(), *next_depth);
            let abbreviation = self.abbreviations.get(unsigned(rest)?)?;
            let attributes = *rest;
            *next_depth += isize::from(abbreviation.descent);
            rest.skip(abbreviation.fixed)?;
            for &(form, after) in &abbreviation.varying {
                self.skip_value(rest, form)?;
                rest.skip(after)?;
            }
            if abbreviation.role as u8 & wanted != 0 {
                return Ok(Some(Entry { offset, depth, abbreviation, attributes }));
            }
        }
        Ok(None)
    }

    #[inline(always)]
    fn skip_value(&self, rest: &mut Slice<'s>, form: DwForm) -> gimli::Result<()> {
        match form {
            gimli::DW_FORM_exprloc => unsigned(rest).and_then(|size| rest.skip(size as usize)),
            gimli::DW_FORM_string => {
                let end = rest.iter().position(|&byte| byte == 0).unwrap_or(rest.len());
                *rest = slice(rest.slice().get(end..).unwrap_or_default());
                rest.skip(1)
            }
            gimli::DW_FORM_udata
            | gimli::DW_FORM_addrx
            | gimli::DW_FORM_loclistx
            | gimli::DW_FORM_rnglistx => unsigned(rest).map(drop),
            _ => on_copy(rest, |rest| self.skip_rare_value(rest, form)),
        }
    }

    #[inline(never)]
    fn skip_rare_value(&self, rest: &mut Slice<'s>, form: DwForm) -> gimli::Result<()> {
        let mut values = self.values(*rest);
        let skipped = values.skip_attributes(&[AttributeSpecification::new(DwAt(0), form, None)]);
        rest.skip(values.next_offset().0).and(skipped)
    }

    /// gimli's reader of attribute values, which never looks at the table that it asks for.
    #[inline]
    fn values(&self, input: Slice<'s>) -> EntriesRaw<'static, Slice<'s>> {
        static NO_TABLE: OnceBox<gimli::Abbreviations> = OnceBox::new();
        EntriesRaw::new(input, self.encoding, NO_TABLE.get_or_init(Box::default), UnitOffset(0))
    }

    #[inline]
    pub(super) fn extent(&self, entry: &Entry<'_, 's>) -> Result<Extent<'s>, Fault> {
        let mut extent = Extent::default();
        self.read(entry, &entry.abbreviation.extent, |attribute| match attribute.name() {
            gimli::DW_AT_low_pc => extent.low = Some(attribute.raw_value()),
            gimli::DW_AT_high_pc => extent.high = Some(attribute.raw_value()),
            gimli::DW_AT_ranges => extent.list = Some(attribute.raw_value()),
            _ => {}
        })?;
        Ok(extent)
    }

    pub(super) fn describe(&self, entry: &Entry<'_, 's>) -> Result<Description<'s>, Fault> {
        let mut said =
            Description { name: None, linkage_name: None, origin: None, call: Place::UNKNOWN };
        self.attributes(entry, |attribute| {
            let value = Some(attribute.raw_value());
            let number = || attribute.udata_value()?.try_into().ok();
            match attribute.name() {
                gimli::DW_AT_name => said.name = value,
                gimli::DW_AT_linkage_name | gimli::DW_AT_MIPS_linkage_name => {
                    said.linkage_name = value;
                }
                gimli::DW_AT_abstract_origin | gimli::DW_AT_specification => said.origin = value,
                gimli::DW_AT_call_file => said.call.file = number().unwrap_or(Place::UNKNOWN.file),
                gimli::DW_AT_call_line => said.call.line = number().unwrap_or(0),
                gimli::DW_AT_call_column => said.call.column = number().unwrap_or(0),
                _ => {}
            }
        })?;
        Ok(said)
    }

    #[inline]
    pub(super) fn attributes(
        &self,
        entry: &Entry<'_, 's>,
        visit: impl FnMut(Attribute<Slice<'s>>),
    ) -> Result<(), Fault> {
        self.read(entry, &entry.abbreviation.attributes, visit)
    }

    #[inline]
    fn read(
        &self,
        entry: &Entry<'_, 's>,
        selection: &Selection,
        mut visit: impl FnMut(Attribute<Slice<'s>>),
    ) -> Result<(), Fault> {
        let (attributes, mut input) = (self.abbreviations.attributes(selection), entry.attributes);
        // An attribute can take time and no bytes.
        self.meter.charge(attributes.len())?;
        input.skip(selection.lead)?;
        let mut values = self.values(input);
        for &attribute in attributes {
            visit(values.read_attribute_inline(attribute)?);
        }
        Ok(())
    }
}

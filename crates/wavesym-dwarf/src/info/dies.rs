//! Walks a unit's debugging information entries (DIEs), and reads their attributes.

use alloc::boxed::Box;

use gimli::{
    Attribute, AttributeSpecification, AttributeValue, DwAt, DwForm, Encoding, EntriesRaw, Reader,
    UnitOffset,
};
use once_cell::race::OnceBox;

use super::abbreviations::{Abbreviation, Abbreviations, Role, Stride};
use crate::budget::Meter;
use crate::error::ReadError;
use crate::read::{Slice, on_copy, slice, unsigned};
use crate::source::Location;

pub(super) type Value<'s> = Option<AttributeValue<Slice<'s>>>;

/// A position among a unit's entries. All that it reads is charged to its meter.
pub(super) struct DieCursor<'e, 's> {
    /// From the next entry to the unit's end.
    pub(super) rest: Slice<'s>,
    /// Where in the section that end is.
    pub(super) end: usize,
    /// The depth of the next entry in the tree, counted from 0 for the first.
    pub(super) depth: isize,
    pub(super) abbreviations: &'e Abbreviations,
    pub(super) encoding: Encoding,
    pub(super) meter: &'e Meter<'e>,
}

/// An entry whose attributes have not been read.
pub(super) struct Die<'e, 's> {
    /// Where in the section it starts.
    pub(super) offset: usize,
    pub(super) depth: isize,
    abbreviation: &'e Abbreviation,
    attributes: Slice<'s>,
}

impl Die<'_, '_> {
    pub(super) fn role(&self) -> Role {
        self.abbreviation.role
    }
}

/// The attributes that say which code an entry covers.
#[derive(Default)]
pub(super) struct PcAttributes<'s> {
    pub(super) low: Value<'s>,
    pub(super) high: Value<'s>,
    pub(super) list: Value<'s>,
}

/// The attributes that name a function or an inlined call, and say where the call is.
pub(super) struct FunctionAttributes<'s> {
    pub(super) name: Value<'s>,
    pub(super) linkage_name: Value<'s>,
    /// The entry that this one is an instance or the definition of.
    pub(super) origin: Value<'s>,
    pub(super) call: Location,
}

impl<'e, 's> DieCursor<'e, 's> {
    /// The next entry, unless a list of children ends here.
    pub(super) fn next(&mut self) -> Result<Option<Die<'e, 's>>, ReadError> {
        let roles = [Role::Function, Role::Declaration, Role::InlinedCall, Role::Other];
        self.find(&roles, self.depth - 1)
    }

    /// The next entry with one of these roles, for as long as entries are deeper than `floor`.
    #[inline]
    pub(super) fn find(
        &mut self,
        roles: &[Role],
        floor: isize,
    ) -> Result<Option<Die<'e, 's>>, ReadError> {
        let wanted = roles.iter().fold(Stride::NONE, |bits, &role| bits | role as u8);
        let Self { mut rest, mut depth, .. } = *self;
        let found = self.advance(&mut rest, &mut depth, wanted, floor);
        self.meter.charge(self.rest.len() - rest.len())?;
        self.rest = rest;
        self.depth = depth;
        Ok(found?)
    }

    #[inline(always)]
    fn advance(
        &self,
        rest: &mut Slice<'s>,
        next_depth: &mut isize,
        wanted: u8,
        floor: isize,
    ) -> gimli::Result<Option<Die<'e, 's>>> {
        while *next_depth > floor
            && let Some(&first_byte) = rest.first()
        {
            if let Some(stride) = self.abbreviations.stride(first_byte)
                && stride.role & wanted == 0
            {
                *next_depth += isize::from(stride.depth_change);
                rest.skip(stride.size.into())?;
                continue;
            }
            let offset = self.end - rest.len();
            let depth = *next_depth;
            let abbreviation = self.abbreviations.get(unsigned(rest)?)?;
            let attributes = *rest;
            *next_depth += isize::from(abbreviation.depth_change);
            rest.skip(abbreviation.fixed)?;
            for &(form, after) in &abbreviation.varying {
                self.skip_value(rest, form)?;
                rest.skip(after)?;
            }
            if abbreviation.role as u8 & wanted != 0 {
                return Ok(Some(Die { offset, depth, abbreviation, attributes }));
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
    pub(super) fn extent(&self, entry: &Die<'_, 's>) -> Result<PcAttributes<'s>, ReadError> {
        let mut extent = PcAttributes::default();
        self.attributes(entry, |attribute| match attribute.name() {
            gimli::DW_AT_low_pc => extent.low = Some(attribute.raw_value()),
            gimli::DW_AT_high_pc => extent.high = Some(attribute.raw_value()),
            gimli::DW_AT_ranges => extent.list = Some(attribute.raw_value()),
            _ => {}
        })?;
        Ok(extent)
    }

    pub(super) fn describe(
        &self,
        entry: &Die<'_, 's>,
    ) -> Result<FunctionAttributes<'s>, ReadError> {
        let mut found = FunctionAttributes {
            name: None,
            linkage_name: None,
            origin: None,
            call: Location::UNKNOWN,
        };
        self.attributes(entry, |attribute| {
            let value = Some(attribute.raw_value());
            let number = || attribute.udata_value()?.try_into().ok();
            match attribute.name() {
                gimli::DW_AT_name => found.name = value,
                gimli::DW_AT_linkage_name | gimli::DW_AT_MIPS_linkage_name => {
                    found.linkage_name = value;
                }
                gimli::DW_AT_abstract_origin | gimli::DW_AT_specification => found.origin = value,
                gimli::DW_AT_call_file => {
                    found.call.file = number().unwrap_or(Location::UNKNOWN.file)
                }
                gimli::DW_AT_call_line => found.call.line = number().unwrap_or(0),
                gimli::DW_AT_call_column => found.call.column = number().unwrap_or(0),
                _ => {}
            }
        })?;
        Ok(found)
    }

    #[inline]
    pub(super) fn attributes(
        &self,
        entry: &Die<'_, 's>,
        mut visit: impl FnMut(Attribute<Slice<'s>>),
    ) -> Result<(), ReadError> {
        let attributes = &entry.abbreviation.attributes;
        // An attribute can take time and no bytes.
        self.meter.charge(attributes.len())?;
        let mut values = self.values(entry.attributes);
        for &attribute in attributes {
            visit(values.read_attribute_inline(attribute)?);
        }
        Ok(())
    }
}

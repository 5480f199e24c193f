//! `.debug_abbrev`: the attributes that each kind of entry has.
//!
//! Indexing passes over most entries, so each abbreviation is worked out into the distance to the
//! next entry. gimli's own table would have it visit every attribute.

use alloc::boxed::Box;
use alloc::vec::Vec;

use gimli::{AttributeSpecification, DwAt, DwForm, DwTag, Reader, UnitHeader};

use crate::budget::Meter;
use crate::error::ReadError;
use crate::read::{Slice, unsigned};

/// Tables are charged this many times their memory. Real ones are a small part of the debug info,
/// and never overlap, so a file whose tables do is refused early.
const WEIGHT: usize = 4;

/// The kinds of entry that a lookup tells apart. Each is one bit, so that several can be asked for
/// at once.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// The mark that ends a list of children.
    End = 1,
    Function = 2,
    /// A function that is only declared, or only ever inlined.
    Declaration = 4,
    InlinedCall = 8,
    Other = 16,
}

pub(super) struct Abbreviation {
    code: u64,
    pub(super) role: Role,
    /// How much deeper the next entry lies.
    pub(super) depth_change: i8,
    /// The bytes before the first attribute whose size varies.
    pub(super) fixed: usize,
    /// Each such attribute, with the fixed bytes after it.
    pub(super) varying: Box<[(DwForm, usize)]>,
    pub(super) attributes: Box<[AttributeSpecification]>,
}

/// All that it takes to pass over an entry of a fixed size, small enough to stay in the cache.
#[derive(Clone, Copy)]
#[repr(align(4))]
pub(super) struct Stride {
    pub(super) size: u8,
    pub(super) depth_change: i8,
    /// The bit of its role, or else [`Self::NONE`].
    pub(super) role: u8,
}

impl Stride {
    /// Marks an entry that has no fixed size, so that its abbreviation must be read.
    pub(super) const NONE: u8 = 1 << 7;
}

/// One table, for units of one encoding.
pub(super) struct Abbreviations {
    /// Sorted by code, from the end mark's 0 on.
    by_code: Vec<Abbreviation>,
    /// Indexed by abbreviation code, for the codes that take one byte.
    strides: [Stride; 128],
}

impl Abbreviations {
    /// Reads the table at the start of `input`.
    pub(super) fn read(
        input: &mut Slice,
        unit: &UnitHeader<Slice>,
        meter: &Meter,
    ) -> Result<Self, ReadError> {
        let end = Abbreviation {
            code: 0,
            role: Role::End,
            depth_change: -1,
            fixed: 0,
            varying: Box::default(),
            attributes: Box::default(),
        };
        meter.charge(size_of::<Self>())?;
        let strides = [Stride { size: 0, depth_change: 0, role: Stride::NONE }; _];
        let mut table = Self { by_code: alloc::vec![end], strides };
        while !input.is_empty()
            && let code @ 1.. = unsigned(input)?
        {
            table.read_one(code, input, unit, meter)?;
        }
        for Abbreviation { code, role, depth_change, fixed, varying, .. } in &table.by_code {
            let stride = usize::try_from(*code).ok().and_then(|code| table.strides.get_mut(code));
            if let (Some(stride), Ok(size), []) = (stride, u8::try_from(1 + fixed), &**varying) {
                *stride = Stride { size, depth_change: *depth_change, role: *role as u8 };
            }
        }
        table.by_code.sort_unstable_by_key(|abbreviation| abbreviation.code);
        match table.by_code.array_windows().find(|[a, b]| a.code == b.code) {
            Some([twice, _]) => Err(gimli::Error::DuplicateAbbreviationCode(twice.code).into()),
            None => Ok(table),
        }
    }

    fn read_one(
        &mut self,
        code: u64,
        input: &mut Slice,
        unit: &UnitHeader<Slice>,
        meter: &Meter,
    ) -> Result<(), ReadError> {
        meter.charge(WEIGHT * size_of::<Abbreviation>())?;
        let tag = DwTag(input.read_uleb128_u16()?);
        let depth_change = match gimli::DwChildren(input.read_u8()?) {
            gimli::DW_CHILDREN_no => 0,
            gimli::DW_CHILDREN_yes => 1,
            other => return Err(gimli::Error::InvalidAbbreviationChildren(other).into()),
        };
        let mut attributes = Vec::new();
        let mut fixed = 0;
        let mut varying = Vec::new();
        while let Some(attribute) = read_attribute(input)? {
            meter.charge(WEIGHT * size_of::<AttributeSpecification>())?;
            attributes.push(attribute);
            match attribute.size(unit) {
                Some(size) => *varying.last_mut().map_or(&mut fixed, |(_, after)| after) += size,
                None => varying.push((attribute.form(), 0)),
            }
        }
        let pc_names = [gimli::DW_AT_low_pc, gimli::DW_AT_high_pc, gimli::DW_AT_ranges];
        let has_code = attributes.iter().any(|attribute| pc_names.contains(&attribute.name()));
        let role = match tag {
            gimli::DW_TAG_subprogram if !has_code => Role::Declaration,
            gimli::DW_TAG_subprogram => Role::Function,
            gimli::DW_TAG_inlined_subroutine => Role::InlinedCall,
            _ => Role::Other,
        };
        let attributes = attributes.into();
        let varying = varying.into();
        self.by_code.push(Abbreviation { code, role, depth_change, fixed, varying, attributes });
        Ok(())
    }

    #[inline(always)]
    pub(super) fn stride(&self, first_byte: u8) -> Option<Stride> {
        self.strides.get(usize::from(first_byte)).copied()
    }

    /// Compilers number abbreviations from 1 without gaps, so the code is usually the index.
    #[inline(always)]
    pub(super) fn get(&self, code: u64) -> gimli::Result<&Abbreviation> {
        let usual = self.by_code.get(code as usize).filter(|found| found.code == code);
        let search = || self.by_code.binary_search_by_key(&code, |each| each.code).ok();
        let found = usual.or_else(|| self.by_code.get(search()?));
        found.ok_or(gimli::Error::InvalidAbbreviationCode(code))
    }
}

fn read_attribute(input: &mut Slice) -> gimli::Result<Option<AttributeSpecification>> {
    match (DwAt(input.read_uleb128_u16()?), DwForm(input.read_uleb128_u16()?)) {
        (DwAt(0), DwForm(0)) => Ok(None),
        (DwAt(0), _) => Err(gimli::Error::AttributeNameZero),
        (_, DwForm(0)) => Err(gimli::Error::AttributeFormZero),
        (name, form) => {
            let constant = (form == gimli::DW_FORM_implicit_const).then(|| input.read_sleb128());
            Ok(Some(AttributeSpecification::new(name, form, constant.transpose()?)))
        }
    }
}

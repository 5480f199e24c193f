//! The functions of a unit, and the calls inlined into one.

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec::Vec;

use gimli::{Abbreviation, UnitOffset};
use wavesym_ranges::IntervalIndex;

use super::Unit;
use crate::cache::{Lazy, Meter};
use crate::error::Fault;
use crate::lines::Place;
use crate::{Error, Name};

/// Where the entry of each function that has code starts.
pub(crate) struct Functions {
    functions: Box<[(UnitOffset, Lazy<Function>)]>,
    by_address: IntervalIndex<usize>,
}

impl Functions {
    pub(crate) fn read(unit: &Unit, meter: &Meter) -> Result<Self, Fault> {
        let (mut functions, mut ranges) = (Vec::new(), Vec::new());
        let mut entries = unit.entries(None, meter)?;
        while !entries.raw.is_empty() {
            let offset = entries.raw.next_offset();
            match entries.next()? {
                Some(abbreviation) if is_function_with_code(abbreviation) => {
                    let extent = entries.read(abbreviation)?.extent;
                    unit.ranges(&extent, meter, |range| ranges.push((range, functions.len())))?;
                    functions.push((offset, Lazy::new()));
                }
                Some(abbreviation) => entries.skip(abbreviation)?,
                None => {}
            }
        }
        Ok(Self { functions: functions.into(), by_address: ranges.into_iter().collect() })
    }

    #[inline]
    pub(crate) fn find(&self, address: u64) -> Option<&(UnitOffset, Lazy<Function>)> {
        self.functions.get(*self.by_address.get(address)?)
    }
}

#[inline]
fn is_function_with_code(abbreviation: &Abbreviation) -> bool {
    let places_code = |name| matches!(name, gimli::DW_AT_low_pc | gimli::DW_AT_ranges);
    abbreviation.tag() == gimli::DW_TAG_subprogram
        && abbreviation.attributes().iter().any(|attribute| places_code(attribute.name()))
}

/// The tree of inlined calls, flattened: one search gives the innermost, and each names its caller.
pub(crate) struct Function {
    /// The function itself comes first, and a caller always before what it calls.
    pub(crate) scopes: Box<[Scope]>,
    innermost: IntervalIndex<u32>,
}

/// A function, or one inlined copy of it.
pub(crate) struct Scope {
    pub(crate) name: Option<Arc<Name>>,
    /// The scope that this one was inlined into, and the place of the call.
    pub(crate) caller: Option<(u32, Place)>,
}

impl Function {
    pub(crate) fn read(unit: &Unit, offset: UnitOffset, meter: &Meter) -> Result<Self, Fault> {
        let depth_limit = unit.info.limits.inline_depth;
        let (mut scopes, mut ranges) = (Vec::new(), Vec::new());
        // The scopes around the current entry, each with its depth in the tree of entries.
        let mut open: Vec<(isize, u32)> = Vec::new();
        // The depth of a nested function that is being passed over: it has an index of its own.
        let mut nested = isize::MAX;
        let mut entries = unit.entries(Some(offset), meter)?;
        while scopes.is_empty() || entries.raw.next_depth() > 0 && !entries.raw.is_empty() {
            let depth = entries.raw.next_depth();
            let Some(abbreviation) = entries.next()? else { continue };
            if depth <= nested {
                let is_nested = depth > 0 && abbreviation.tag() == gimli::DW_TAG_subprogram;
                nested = if is_nested { depth } else { isize::MAX };
            }
            let is_call = abbreviation.tag() == gimli::DW_TAG_inlined_subroutine;
            while open.pop_if(|(opened, _)| *opened >= depth).is_some() {}
            if depth > 0 && (!is_call || depth >= nested) {
                entries.skip(abbreviation)?;
                continue;
            }
            if open.len() > depth_limit as usize {
                return Err(Error::InlineDepth(depth_limit).into());
            }

            let (entry, scope) = (entries.read(abbreviation)?, scopes.len() as u32);
            let caller = open.last().map(|&(_, caller)| (caller, entry.call));
            if caller.is_some() {
                unit.ranges(&entry.extent, meter, |range| ranges.push((range, scope)))?;
            }
            scopes.push(Scope { name: unit.name(&entry, meter)?, caller });
            open.push((depth, scope));
        }
        Ok(Self { scopes: scopes.into(), innermost: ranges.into_iter().collect() })
    }

    #[inline]
    pub(crate) fn innermost_scope(&self, address: u64) -> u32 {
        self.innermost.get(address).copied().unwrap_or(0)
    }
}

//! The functions of a unit, and the calls inlined into one.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::iter::successors;

use gimli::SectionId;
use wavesym_ranges::IntervalIndex;

use super::abbreviations::Role;
use super::label::Label;
use super::unit::Unit;
use crate::Error;
use crate::budget::Meter;
use crate::cache::Lazy;
use crate::error::ReadError;
use crate::steps::{Steps, StepsBuilder};

/// Where the entry of each function that has code starts.
pub(crate) struct Functions {
    functions: Box<[(usize, Lazy<Function>)]>,
    by_address: IntervalIndex<usize>,
}

impl Functions {
    pub(crate) fn read(unit: &Unit, meter: &Meter) -> Result<Self, ReadError> {
        let mut functions = Vec::new();
        let mut ranges = Vec::new();
        let mut entries = unit.entries(unit.root.entries.start, meter)?;
        while let Some(entry) = entries.find(&[Role::Function], isize::MIN)? {
            let extent = entries.extent(&entry)?;
            unit.ranges(&extent, meter, |range| ranges.push((range, functions.len())))?;
            functions.push((entry.offset, Lazy::default()));
        }
        Ok(Self { functions: functions.into(), by_address: ranges.into_iter().collect() })
    }

    #[inline]
    pub(crate) fn find(&self, address: u64) -> Option<&(usize, Lazy<Function>)> {
        self.functions.get(*self.by_address.get(address)?)
    }
}

/// The tree of a function's inlined calls, flattened: one search gives the innermost call, and each
/// call names its caller.
pub(crate) struct Function {
    /// The function itself comes first, and a caller always before what it calls.
    pub(crate) scopes: Box<[Scope]>,
    /// The innermost scope at each address, from the first inlined call on.
    pub(crate) innermost: Steps<u32>,
}

/// A function, or one inlined copy of it.
pub(crate) struct Scope {
    /// Where its entry starts.
    offset: usize,
    /// The scope that this one was inlined into.
    pub(crate) caller: Option<u32>,
    /// Names are most of the cost of a function, so this is read when a lookup first needs it.
    pub(crate) label: Lazy<Label>,
}

impl Function {
    pub(crate) fn read(unit: &Unit, offset: usize, meter: &Meter) -> Result<Self, ReadError> {
        let depth_limit = unit.info.limits.inline_depth;
        let scope_at = |offset, caller| Scope { offset, caller, label: Lazy::default() };
        let mut scopes = alloc::vec![scope_at(offset, None)];
        let mut ranges = Vec::new();
        let (mut entries, own) = unit.entry(offset, meter)?;
        // The scopes around the next entry, each with its depth in the tree of entries.
        let mut open = alloc::vec![(own.depth, 0)];
        while let Some(&(depth, caller)) = open.last() {
            match entries.find(&[Role::InlinedCall, Role::Function, Role::Declaration], depth)? {
                Some(call) if call.role() == Role::InlinedCall => {
                    if open.len() > depth_limit as usize {
                        return Err(Error::InlineDepth(depth_limit).into());
                    }
                    let scope = u32::try_from(scopes.len());
                    let scope = scope.map_err(|_| gimli::Error::UnsupportedOffset)?;
                    let extent = entries.extent(&call)?;
                    unit.ranges(&extent, meter, |range| ranges.push((range, scope)))?;
                    scopes.push(scope_at(call.offset, Some(caller)));
                    open.push((call.depth, scope));
                }
                // A nested function has an index of its own.
                Some(nested) => _ = entries.find(&[], nested.depth)?,
                None => _ = open.pop(),
            }
        }
        // A later range covers an earlier one, so at each address the deepest scope shows.
        let visible = IntervalIndex::from_iter(ranges);
        let mut innermost = StepsBuilder::with_capacity(2 * visible.intervals().len());
        for interval in visible.intervals() {
            innermost.push(interval.start, interval.value);
            innermost.push(interval.end, 0);
        }
        Ok(Self { scopes: scopes.into(), innermost: innermost.finish() })
    }

    /// The scope with this number, if it has no label yet.
    #[inline]
    pub(crate) fn unlabelled(&self, scope: u32) -> Option<&Scope> {
        self.scopes.get(scope as usize).filter(|scope| scope.label.built().is_none())
    }

    /// Reads the labels of `scope` and its callers. The outermost is read first, so a scope only
    /// has a label if all its callers have.
    pub(crate) fn label(&self, scope: &Scope, unit: &Unit) -> Result<(), Error> {
        let chain = Vec::from_iter(successors(Some(scope), |scope| self.unlabelled(scope.caller?)));
        for Scope { offset, label, .. } in chain.into_iter().rev() {
            let locate = |error: ReadError| error.at(SectionId::DebugInfo, *offset);
            label.get(unit.info.budget, |meter| unit.label(*offset, meter).map_err(locate))?;
        }
        Ok(())
    }
}

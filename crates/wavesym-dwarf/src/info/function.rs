//! The functions of a unit, and the calls inlined into one.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::iter::successors;
use core::ops::Range;

use gimli::SectionId;
use wavesym_ranges::IntervalIndex;

use super::abbreviations::Role;
use super::{Scope, Unit};
use crate::Error;
use crate::cache::{Lazy, Meter};
use crate::error::Fault;
use crate::steps::{Steps, StepsBuilder};

/// Where the entry of each function that has code starts.
pub(crate) struct Functions {
    functions: Box<[(usize, Lazy<Function>)]>,
    by_address: IntervalIndex<usize>,
}

impl Functions {
    pub(crate) fn read(unit: &Unit, meter: &Meter) -> Result<Self, Fault> {
        let (mut functions, mut ranges) = (Vec::new(), Vec::new());
        let mut entries = unit.entries(unit.root.entries.start, meter)?;
        while let Some(entry) = entries.find(&[Role::Function], isize::MIN)? {
            let extent = entries.extent(&entry)?;
            unit.ranges(&extent, meter, |range| ranges.push((range, functions.len())))?;
            functions.push((entry.offset, Lazy::new()));
        }
        Ok(Self { functions: functions.into(), by_address: ranges.into_iter().collect() })
    }

    #[inline]
    pub(crate) fn find(&self, address: u64) -> Option<&(usize, Lazy<Function>)> {
        self.functions.get(*self.by_address.get(address)?)
    }
}

/// The tree of inlined calls, flattened: one search gives the innermost, and each names its caller.
pub(crate) struct Function {
    /// Where its entry starts.
    offset: usize,
    /// The function itself comes first, and a caller always before what it calls.
    pub(crate) scopes: Box<[Scope]>,
    /// The scope at each address, from the first inlined call on.
    pub(crate) innermost: Steps<u32>,
}

impl Function {
    pub(crate) fn read(unit: &Unit, offset: usize, meter: &Meter) -> Result<Self, Fault> {
        let depth_limit = unit.info.limits.inline_depth;
        let (mut scopes, mut ranges) = (Vec::with_capacity(64), Vec::with_capacity(128));
        scopes.push(Scope::new(0, None));
        let (mut entries, own) = unit.entry(offset, meter)?;
        // The scopes around the next entry, each with its depth in the tree of entries.
        let mut open = Vec::with_capacity(32);
        open.push((own.depth, 0));
        while let Some(&(depth, caller)) = open.last() {
            match entries.find(&[Role::InlinedCall, Role::Function, Role::Declaration], depth)? {
                Some(call) if call.role() == Role::InlinedCall => {
                    if open.len() > depth_limit as usize {
                        return Err(Error::InlineDepth(depth_limit).into());
                    }
                    let distance = u32::try_from(call.offset - offset);
                    let distance = distance.map_err(|_| gimli::Error::UnsupportedOffset)?;
                    let scope = scopes.len() as u32;
                    unit.ranges(&entries.extent(&call)?, meter, |range| {
                        ranges.push((range, scope))
                    })?;
                    scopes.push(Scope::new(distance, Some(caller)));
                    open.push((call.depth, scope));
                }
                // A nested function has an index of its own.
                Some(nested) => _ = entries.find(&[], nested.depth)?,
                None => _ = open.pop(),
            }
        }
        Ok(Self { offset, scopes: scopes.into(), innermost: innermost(ranges, meter)? })
    }

    /// `scope`, unless it has a label. If it has, so have all its callers.
    #[inline]
    pub(crate) fn unlabelled(&self, scope: u32) -> Option<&Scope> {
        self.scopes.get(scope as usize).filter(|scope| scope.label().is_none())
    }

    /// Gives labels to `scope` and its callers.
    pub(crate) fn label(&self, scope: &Scope, unit: &Unit) -> Result<(), Error> {
        let mut chain = Vec::with_capacity(16);
        chain.extend(successors(Some(scope), |scope| self.unlabelled(scope.caller()?)));
        chain.into_iter().rev().try_for_each(|scope| {
            let offset = self.offset + scope.distance as usize;
            let label = unit.info.budget.spend(|meter| unit.label(offset, meter));
            scope.set_label(label.map_err(|fault| fault.at(SectionId::DebugInfo, offset))?);
            Ok(())
        })
    }
}

/// At each address, the last scope that covers it, which is the deepest; where none does, 0.
/// `ranges` come in the order of their scopes.
fn innermost(mut ranges: Vec<(Range<u64>, u32)>, meter: &Meter) -> Result<Steps<u32>, Error> {
    ranges.sort_by_key(|(range, _)| range.start);
    let mut steps = StepsBuilder::with_capacity(2 * ranges.len());
    // Scopes in order, each with its range's end. One that has ended leaves when it is the last.
    let mut begun: Vec<(u32, u64)> = Vec::with_capacity(32);
    let mut at = 0;
    for next in ranges.iter().map(Some).chain([None]) {
        let start = next.map_or(u64::MAX, |(range, _)| range.start);
        while let Some((_, end)) = begun.pop_if(|(_, end)| *end <= start) {
            at = end.max(at);
            steps.push(at, begun.last().map_or(0, |&(scope, _)| scope));
        }
        let Some((range, scope)) = next else { break };
        at = start;
        if begun.last().is_none_or(|(last, _)| last <= scope) {
            begun.push((*scope, range.end));
            steps.push(at, *scope);
        } else {
            // Only ranges that do not nest come here.
            let place = begun.partition_point(|(other, _)| other <= scope);
            meter.charge(begun.len() - place)?;
            begun.insert(place, (*scope, range.end));
        }
    }
    Ok(steps.finish())
}

//! A `.debug_info` section, and what is remembered of its units.

use alloc::sync::Arc;
use core::ops::Range;

use gimli::{
    DebugAddrBase, DebugLineOffset, DebugRngListsBase, DebugStrOffsetsBase, DwoId, Encoding,
};
use wavesym_ranges::IntervalIndex;

use super::abbreviations::Abbreviations;
use crate::budget::Budget;
use crate::cache::{Lazy, LazyMap};
use crate::read::Slice;
use crate::{Limits, Name};

/// One `.debug_info` section, with all that reading it takes.
#[derive(Clone, Copy)]
pub(crate) struct InfoSection<'i, 's> {
    pub(crate) dwarf: &'i gimli::Dwarf<Slice<'s>>,
    pub(crate) cache: &'i InfoCache,
    pub(crate) supplement_cache: Option<&'i InfoCache>,
    pub(crate) code: &'i IntervalIndex<()>,
    pub(crate) budget: &'i Budget,
    pub(crate) limits: &'i Limits,
}

/// What the units of one section share.
#[derive(Default)]
pub(crate) struct InfoCache {
    pub(super) abbreviations: LazyMap<Arc<Abbreviations>>,
    /// By the offset of the unit.
    pub(super) roots: LazyMap<UnitRoot>,
    /// By the offset of the entry that is named.
    pub(super) names: LazyMap<Option<FunctionName>>,
    /// The range of offsets that each unit covers.
    pub(super) unit_ranges: Lazy<IntervalIndex<()>>,
}

impl InfoSection<'_, '_> {
    /// Whether what starts at `address` survived linking.
    #[inline]
    pub(crate) fn is_code(&self, address: u64) -> bool {
        self.code.find(address).is_some()
    }
}

/// What a unit's header and root entry say about how to read its other entries.
pub(crate) struct UnitRoot {
    /// Where in the section the unit starts.
    pub(super) offset: usize,
    /// Where its entries lie.
    pub(super) entries: Range<usize>,
    pub(crate) encoding: Encoding,
    pub(crate) line_program: Option<DebugLineOffset>,
    pub(crate) split_id: Option<DwoId>,
    pub(super) abbreviations: Arc<Abbreviations>,
    pub(super) bases: Bases,
}

/// The base address of a unit, and the start of its part of each table that it indexes.
#[derive(Clone, Copy)]
pub(super) struct Bases {
    pub(super) code: u64,
    pub(super) addresses: DebugAddrBase,
    pub(super) range_lists: DebugRngListsBase,
    pub(super) strings: DebugStrOffsetsBase,
}

#[derive(Clone)]
pub(super) struct FunctionName {
    pub(super) name: Arc<Name>,
    pub(super) is_linkage_name: bool,
}

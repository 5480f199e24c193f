//! `.debug_info`: units, their functions, and the calls inlined into those.

mod abbreviations;
mod entries;
mod function;
mod name;
mod scope;
mod unit;
mod units;

use alloc::sync::Arc;

use gimli::Section;
use wavesym_ranges::IntervalIndex;

use self::abbreviations::Abbreviations;
pub(crate) use self::function::{Function, Functions};
use self::name::Found;
pub(crate) use self::scope::{Label, Scope};
use self::unit::Root;
pub(crate) use self::unit::Unit;
pub(crate) use self::units::Units;
use crate::cache::{Budget, Lazy, Memo, Pool};
use crate::read::Slice;
use crate::{Limits, Name};

/// One `.debug_info` section, with all that reading it takes.
#[derive(Clone, Copy)]
pub(crate) struct Info<'i, 's> {
    pub(crate) dwarf: &'i gimli::Dwarf<Slice<'s>>,
    pub(crate) cache: &'i Cache,
    pub(crate) supplement_cache: Option<&'i Cache>,
    pub(crate) code: &'i IntervalIndex<()>,
    pub(crate) names: &'i Pool<Name>,
    pub(crate) budget: &'i Budget,
    pub(crate) limits: &'i Limits,
}

/// What the units of one section share.
pub(crate) struct Cache {
    abbreviations: Memo<Arc<Abbreviations>>,
    /// By the offset of the unit.
    roots: Memo<Root>,
    /// By the offset of the entry that is named.
    names: Memo<Option<Found>>,
    /// The offsets that each unit spans.
    extents: Lazy<IntervalIndex<()>>,
}

impl Cache {
    pub(crate) fn new(dwarf: &gimli::Dwarf<Slice>) -> Self {
        Self {
            abbreviations: Memo::new(dwarf.debug_abbrev.reader(), 1 << 9),
            roots: Memo::new(dwarf.debug_info.reader(), 1 << 13),
            names: Memo::new(dwarf.debug_info.reader(), 1 << 9),
            extents: Lazy::new(),
        }
    }
}

impl Info<'_, '_> {
    /// Whether what starts at `address` survived linking.
    #[inline]
    pub(crate) fn is_code(&self, address: u64) -> bool {
        self.code.find(address).is_some()
    }
}

//! Which unit describes which address.

use alloc::vec::Vec;
use core::ops::Range;

use gimli::{SectionId, UnitType};
use wavesym_ranges::IntervalIndex;

use super::section::InfoSection;
use super::unit::RANGE_COST;
use crate::Error;
use crate::budget::Meter;
use crate::error::ReadError;

/// The units that can hold code, each with its offset and a `T`.
#[derive(Default)]
pub(crate) struct Units<T> {
    units: Vec<(usize, T)>,
    by_address: IntervalIndex<usize>,
    /// Why some unit's addresses are unknown.
    problem: Option<Error>,
}

impl<T: Default> Units<T> {
    /// Parses no entry of a unit that `.debug_aranges` lists, and only the first of any other.
    pub(crate) fn read(info: InfoSection, meter: &Meter) -> Self {
        let mut this = Self::default();
        let mut headers = info.dwarf.units();
        let mut end = 0;
        while let Some(header) = this.note(end, headers.next().map_err(ReadError::from)).flatten() {
            end = header.offset().0 + header.length_including_self();
            if matches!(header.type_(), UnitType::Compilation | UnitType::Skeleton(_)) {
                this.units.push((header.offset().0, T::default()));
            }
        }

        let mut ranges = this.listed_ranges(info, meter).unwrap_or_default();
        let mut listed = alloc::vec![false; this.units.len()];
        for &(_, unit) in &ranges {
            if let Some(listed) = listed.get_mut(unit) {
                *listed = true;
            }
        }
        for (unit, _) in listed.into_iter().enumerate().filter(|(_, listed)| !listed) {
            let Some(&(offset, _)) = this.units.get(unit) else { continue };
            let read = info
                .unit(offset)
                .map_err(ReadError::from)
                .and_then(|found| found.own_ranges(meter, |range| ranges.push((range, unit))));
            this.note(offset, read);
        }
        // Of several units that claim one address, the first is the one whose code was kept.
        ranges.sort_by_key(|&(_, unit)| core::cmp::Reverse(unit));
        this.by_address = ranges.into_iter().collect();
        this
    }

    /// What `.debug_aranges` says. It only repeats the units, so nothing is lost if it is corrupt.
    fn listed_ranges(
        &self,
        info: InfoSection,
        meter: &Meter,
    ) -> Result<Vec<(Range<u64>, usize)>, ReadError> {
        let mut ranges = Vec::new();
        for list in info.dwarf.debug_aranges.headers() {
            let list = list?;
            let offset = list.debug_info_offset().0;
            let Ok(unit) = self.units.binary_search_by_key(&offset, |unit| unit.0) else {
                continue;
            };
            let mut entries = list.entries();
            while let Some(entry) = entries.next_raw()? {
                let start = entry.address();
                if info.is_code(start) {
                    meter.charge(RANGE_COST)?;
                    ranges.push((start..start.saturating_add(entry.length()), unit));
                }
            }
        }
        Ok(ranges)
    }

    fn note<V>(&mut self, offset: usize, read: Result<V, ReadError>) -> Option<V> {
        let locate = |error: ReadError| error.at(SectionId::DebugInfo, offset);
        read.map_err(|error| self.problem.get_or_insert(locate(error))).ok()
    }

    /// The unit at `address`. If there is none, it may be one that could not be read.
    #[inline]
    pub(crate) fn find(&self, address: u64) -> Result<Option<(usize, &T)>, Error> {
        match self.by_address.get(address).and_then(|&unit| self.units.get(unit)) {
            Some((offset, value)) => Ok(Some((*offset, value))),
            None => self.problem.map_or(Ok(None), Err),
        }
    }

    /// Each range of code in order, with its unit.
    pub(crate) fn all(&self) -> Result<impl Iterator<Item = (Range<u64>, usize, &T)>, Error> {
        self.problem.map_or(Ok(()), Err)?;
        Ok(self.by_address.intervals().iter().filter_map(|interval| {
            let (offset, value) = self.units.get(interval.value)?;
            Some((interval.range(), *offset, value))
        }))
    }
}

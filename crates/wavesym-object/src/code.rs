//! Where an object's instructions are, in its addresses and in its bytes.

use alloc::vec::Vec;
use core::ops::Range;

use wavesym_elf::{Claims, Elf, ElfAddress, FileOffset, SectionKind};
use wavesym_ranges::{Interval, IntervalIndex};

use crate::{Error, LookupError};

/// The code sections, by address.
#[derive(Debug)]
pub(crate) struct CodeSections<'a>(IntervalIndex<Region<'a>>);

#[derive(Clone, Copy, Debug)]
struct Region<'a> {
    offset: FileOffset,
    bytes: &'a [u8],
}

impl<'a> CodeSections<'a> {
    pub(crate) fn of(elf: &Elf<'a>) -> Result<Self, Error> {
        if elf.sections().len() == 0 {
            return Err(Error::NoSections);
        }
        let (mut claims, mut regions) = (Claims::new(elf), Vec::new());
        for (section, start) in elf.layout().filter(|(section, _)| section.is_executable()) {
            if section.kind() == SectionKind::NOBITS && section.size() > 0 {
                return Err(Error::CodeRemoved);
            }
            let (offset, bytes) = (section.offset(), claims.data(&section)?);
            let end = start.checked_add(bytes.len() as u64).ok_or(Error::OverlappingCode)?;
            if !bytes.is_empty() {
                regions.push((start.0..end.0, Region { offset, bytes }));
            }
        }
        regions.sort_unstable_by_key(|(range, _)| range.start);
        if !regions.is_sorted_by(|(before, _), (after, _)| before.end <= after.start) {
            return Err(Error::OverlappingCode);
        }
        Ok(Self(regions.into_iter().collect()))
    }

    /// Where `address` is in the file, and the bytes from there to the end of its section.
    #[inline]
    pub(crate) fn at(&self, address: ElfAddress) -> Option<(FileOffset, &'a [u8])> {
        let Interval { start, value: region, .. } = self.0.find(address.0)?;
        let into = address.0 - start;
        Some((FileOffset(region.offset.0 + into), region.bytes.get(into as usize..)?))
    }

    /// The end of the section that holds `address`.
    pub(crate) fn section_end(&self, address: u64) -> Option<u64> {
        self.0.find(address).map(|section| section.end)
    }

    /// Each section's start and end, in order.
    pub(crate) fn sections(&self) -> impl Iterator<Item = (u64, u64)> {
        self.0.intervals().iter().map(|section| (section.start, section.end))
    }

    /// From the start of the first section to the end of the last.
    pub(crate) fn range(&self) -> Range<ElfAddress> {
        let all = self.0.intervals();
        let start = all.first().map_or(0, |section| section.start);
        ElfAddress(start)..ElfAddress(all.last().map_or(0, |section| section.end))
    }

    /// The error for an address that [`at`](Self::at) does not find.
    #[cold]
    pub(crate) fn miss(&self, address: ElfAddress) -> LookupError {
        match self.range() {
            range if range.is_empty() => LookupError::NoCode,
            Range { start, end } => LookupError::OutsideCode { address, start, end },
        }
    }
}

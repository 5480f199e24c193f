//! The sections that take memory at run time.

use std::borrow::Cow;
use std::ops::Range;

use wavesym_elf::{Elf, SectionIndex, SectionKind};
use wavesym_ranges::IntervalIndex;

use super::Binary;
use crate::{ElfAddress, FileOffset};

/// A listing repeats a section's name for each of its symbols, so a long name is cut.
const LONGEST_NAME: usize = 4096;

/// A section of a [`Binary`].
#[derive(Clone, Copy, Debug)]
pub struct Section<'a> {
    pub(super) section: wavesym_elf::Section<'a>,
    pub(super) start: ElfAddress,
}

impl<'a> Section<'a> {
    /// Its name, unless that is corrupt. One of over 4096 bytes is cut there.
    pub fn name(&self) -> Option<Cow<'a, str>> {
        self.section.name_up_to(LONGEST_NAME).ok().map(String::from_utf8_lossy)
    }

    /// Its addresses.
    pub fn range(&self) -> Range<ElfAddress> {
        self.start..ElfAddress(self.start.0.saturating_add(self.section.size()))
    }

    /// Whether it holds instructions.
    pub fn is_code(&self) -> bool {
        self.section.is_executable()
    }

    /// Where its contents start, unless they take no room in the file.
    pub fn file_offset(&self) -> Option<FileOffset> {
        (self.section.kind() != SectionKind::NOBITS).then(|| self.section.offset())
    }

    fn all(elf: Elf<'a>) -> impl Iterator<Item = Self> {
        let sections = elf.layout().map(|(section, start)| Self { section, start });
        sections.filter(|each| each.section.is_allocated())
    }
}

pub(super) struct Sections {
    by_address: IntervalIndex<(SectionIndex, ElfAddress, bool)>,
    /// A program whose section table was stripped still has its segments.
    code_segments: IntervalIndex<(ElfAddress, FileOffset)>,
}

impl Sections {
    pub(super) fn of(elf: Elf) -> Self {
        let mut sections: Vec<_> = Section::all(elf).collect();
        // `.tbss` shares its addresses with what follows it, and unlinked data shares the code's.
        sections.sort_by_key(|section| (section.is_code(), section.file_offset().is_some()));
        let entry = |each: Section| {
            (each.start.0..each.range().end.0, (each.section.index(), each.start, each.is_code()))
        };
        let segments = elf.segments().filter(|each| sections.is_empty() && each.is_executable());
        let segments = segments.map(|each| {
            let start = each.address();
            (start.0..start.0.saturating_add(each.file_size()), (start, each.offset()))
        });
        Self {
            code_segments: segments.collect(),
            by_address: sections.into_iter().map(entry).collect(),
        }
    }

    #[inline]
    pub(super) fn is_code(&self, address: ElfAddress) -> bool {
        matches!(self.by_address.get(address.0), Some((.., true)))
            || self.code_segments.get(address.0).is_some()
    }

    /// The file offset of code that is in a segment but in no section.
    pub(super) fn segment_offset(&self, address: ElfAddress) -> Option<FileOffset> {
        let &(start, offset) = self.code_segments.get(address.0)?;
        offset.checked_add(address.offset_from(start)?)
    }
}

impl Binary {
    /// The sections that take memory at run time, in the file's order.
    pub fn sections(&self) -> impl Iterator<Item = Section<'_>> {
        Section::all(self.elf())
    }

    /// The section that holds `address`.
    pub fn section_at(&self, address: ElfAddress) -> Option<Section<'_>> {
        let &(index, start, _) = self.0.sections.by_address.get(address.0)?;
        Some(Section { section: self.elf().section(index).ok()?, start })
    }
}

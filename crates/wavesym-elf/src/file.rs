//! A whole file, with its section and segment tables.

use core::ops::Range;

use crate::read::{Image, Strings};
use crate::section::{EXTENDED_INDEX, SectionHeader};
use crate::segment::SegmentHeader;
use crate::{
    ElfAddress, Error, FileKind, FileOffset, Header, Part, Section, SectionIndex, Segment,
    SegmentKind,
};

/// A view of an ELF file. It is cheap to make and to copy.
#[derive(Clone, Copy, Debug)]
pub struct Elf<'a> {
    image: Image<'a>,
    header: &'a Header,
    sections: &'a [SectionHeader],
    segments: &'a [SegmentHeader],
    section_names: Result<Strings<'a>, Error>,
}

impl<'a> Elf<'a> {
    /// Checks the header, and that the section and segment tables lie inside `bytes`.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        let image = Image(bytes);
        let header = Header::parse(bytes)?;
        let section_table = |count| match header.sections_offset.get() {
            0 => Ok(&[][..]),
            offset => image.table(Part::SectionTable, offset, count, header.section_size.get()),
        };

        // Numbers too large for the file header are kept in the first section header.
        let first: Option<&SectionHeader> = section_table(1)?.first();
        let section_count = match (header.section_count.get(), first) {
            (0, Some(first)) => first.size.get(),
            (count, _) => count.into(),
        };
        let segment_count = match (header.segment_count.get(), first) {
            (EXTENDED_INDEX, Some(first)) => first.info.get(),
            (count, _) => count.into(),
        };
        let names_section = match (header.names_section.get(), first) {
            (EXTENDED_INDEX, Some(first)) => first.link.get(),
            (index, _) => index.into(),
        };

        let mut elf = Self {
            image,
            header,
            sections: section_table(section_count)?,
            segments: match header.segments_offset.get() {
                0 => &[],
                offset => {
                    let size = header.segment_size.get();
                    image.table(Part::SegmentTable, offset, segment_count.into(), size)?
                }
            },
            section_names: Ok(Strings::default()),
        };
        elf.section_names = elf.strings(SectionIndex(names_section));
        Ok(elf)
    }

    /// The bytes that were parsed.
    pub fn bytes(&self) -> &'a [u8] {
        self.image.0
    }

    /// The file header.
    pub fn header(&self) -> &'a Header {
        self.header
    }

    /// Whether a linker has given the sections their addresses.
    pub fn is_linked(&self) -> bool {
        self.header.kind() != FileKind::REL
    }

    /// Every section in order, the unused section 0 included.
    pub fn sections(&self) -> impl ExactSizeIterator<Item = Section<'a>> + Clone + use<'a> {
        let elf = *self;
        let headers = self.sections.iter().zip(0..u32::MAX);
        headers.map(move |(header, index)| elf.view(SectionIndex(index), header))
    }

    /// The section with this number.
    pub fn section(&self, index: SectionIndex) -> Result<Section<'a>, Error> {
        let header = self.sections.get(index.as_usize()).ok_or(Error::NoSuchSection(index))?;
        Ok(self.view(index, header))
    }

    /// Every section of this name, and an error for each whose name cannot be read.
    pub fn sections_named<'n>(
        &self,
        name: &'n str,
    ) -> impl Iterator<Item = Result<Section<'a>, Error>> + use<'a, 'n> {
        self.sections().filter_map(move |section| {
            section.is_named(name).map(|named| named.then_some(section)).transpose()
        })
    }

    /// The first section of this name. It is `None` only if the file surely has none: if a name
    /// cannot be read, and no other fits, that is an error.
    pub fn section_named(&self, name: &str) -> Result<Option<Section<'a>>, Error> {
        let mut named = self.sections_named(name);
        match named.next() {
            Some(Err(error)) => named.flatten().next().ok_or(error).map(Some),
            first => first.transpose(),
        }
    }

    /// Every section in order, with the address that it starts at.
    ///
    /// An unlinked file has every section at 0. So that one number can name any instruction, its
    /// code sections are placed one after another from 0, each at its own alignment, and all other
    /// sections stay at 0. In a linked file the address is simply the section's own.
    pub fn layout(&self) -> impl ExactSizeIterator<Item = (Section<'a>, ElfAddress)> + use<'a> {
        let linked = self.is_linked();
        let mut end = 0u64;
        self.sections().map(move |section| {
            if linked {
                return (section, section.address());
            }
            if !section.is_executable() {
                return (section, ElfAddress(0));
            }
            let start = end.checked_next_multiple_of(section.alignment()).unwrap_or(u64::MAX);
            end = start.saturating_add(section.size());
            (section, ElfAddress(start))
        })
    }

    /// Every segment in order.
    pub fn segments(&self) -> impl ExactSizeIterator<Item = Segment<'a>> + Clone + use<'a> {
        let image = self.image;
        let headers = self.segments.iter().zip(0..u32::MAX);
        headers.map(move |(header, index)| Segment { image, header, index })
    }

    /// The addresses from the lowest loaded byte to the highest, if anything is loaded.
    pub fn load_range(&self) -> Option<Range<ElfAddress>> {
        self.loaded_segments()
            .filter_map(|s| Some(s.address()..s.address().checked_add(s.memory_size())?))
            .reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
    }

    /// Where in the file the byte loaded at `address` comes from. Zero-filled memory, and an
    /// address outside every segment, have no such place.
    pub fn file_offset(&self, address: ElfAddress) -> Option<FileOffset> {
        self.loaded_segments().find_map(|segment| {
            let into = address.offset_from(segment.address())?;
            if into < segment.file_size() { segment.offset().checked_add(into) } else { None }
        })
    }

    fn loaded_segments(&self) -> impl Iterator<Item = Segment<'a>> + use<'a> {
        self.segments().filter(|segment| segment.kind() == SegmentKind::LOAD)
    }

    pub(crate) fn strings(&self, index: SectionIndex) -> Result<Strings<'a>, Error> {
        match index {
            SectionIndex(0) => Ok(Strings::default()),
            _ => self.section(index)?.data().map(Strings::new),
        }
    }

    fn view(&self, index: SectionIndex, header: &'a SectionHeader) -> Section<'a> {
        Section { image: self.image, names: self.section_names, header, index }
    }
}

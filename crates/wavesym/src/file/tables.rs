//! Reading an ELF file for its symbols and debug info alone.

use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;

use memmap2::MmapMut;
use wavesym_elf::{Elf, Header, SectionKind};
use wavesym_ranges::IntervalIndex;

use super::{Access, Bytes, InputFile};
use crate::{Error, Limits};

/// The ELF file at `path`. What is read into memory leaves out the program's own code and data,
/// which appear as zeros: in a GPU library they are gigabytes.
pub(crate) fn read_tables(path: &Path, access: Access, limits: &Limits) -> Result<Bytes, Error> {
    let mut input = InputFile::open(path)?;
    let size = input.size();
    let start = input.range(0..size.min(size_of::<Header>() as u64), Access::Read, limits)?;
    let invalid = |cause| Error::Binary { path: path.into(), cause };
    let section_table = Header::parse(&start).map_err(invalid)?.section_table().0.min(size);
    if access == Access::Map || size > limits.read_size {
        return input.all(access, limits);
    }
    let read = || {
        // The system gives these pages memory only once they are written to.
        let mut image = MmapMut::map_anon(size.try_into().map_err(io::Error::other)?)?;
        let fill = |image: &mut [u8], range: Range<u64>| {
            let part = &mut image[range.start as usize..range.end as usize];
            input.stream(range)?.read_exact(part)
        };
        image[..start.len()].copy_from_slice(&start);
        fill(&mut image, section_table..size)?;
        let sections = Elf::parse(&image).into_iter().flat_map(|elf| elf.sections());
        let unwanted = sections
            .filter(|section| section.is_allocated() && section.kind() == SectionKind::PROGBITS)
            .map(|section| {
                (section.offset().0..section.offset().0.saturating_add(section.size()), false)
            });
        let wanted: IntervalIndex<bool> =
            [(0..section_table, true)].into_iter().chain(unwanted).collect();
        for part in wanted.intervals().iter().filter(|part| part.value) {
            fill(&mut image, part.range())?;
        }
        Ok(Bytes::from_owner(image))
    };
    read().map_err(Error::reading(path))
}

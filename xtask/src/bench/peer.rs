//! The addr2line crate, doing the job of a lookup.

use std::hint::black_box;

use addr2line::gimli::{self, EndianSlice, LittleEndian};
use anyhow::Result;
use object::{Object, ObjectSection};
use wavesym::Frames;

pub(super) const NAME: &str = "addr2line crate";

pub(super) struct Addr2line<'a>(addr2line::Context<EndianSlice<'a, LittleEndian>>);

impl<'a> Addr2line<'a> {
    pub(super) fn new(elf: &'a [u8]) -> Result<Self> {
        let file = object::File::parse(elf)?;
        let section = |id: gimli::SectionId| -> Result<_> {
            let data = file.section_by_name(id.name()).map(|section| section.data());
            Ok(EndianSlice::new(data.transpose()?.unwrap_or_default(), LittleEndian))
        };
        Ok(Self(addr2line::Context::from_dwarf(gimli::Dwarf::load(section)?)?))
    }

    /// Reads every frame, and gives the sum of the lines. Names stay bytes, which spares it the
    /// check for UTF-8 that ours have had.
    pub(super) fn walk(&self, address: u64) -> Option<u32> {
        let (mut frames, mut lines) = (self.0.find_frames(address).skip_all_loads().ok()?, 0);
        while let Some(frame) = frames.next().ok()? {
            let (file, line) =
                frame.location.map_or((None, None), |place| (place.file, place.line));
            black_box((frame.function, file));
            lines += line.unwrap_or(0);
        }
        Some(lines)
    }
}

/// What [`Addr2line::walk`] does, with our frames.
#[inline]
pub(super) fn walk(frames: Frames) -> u32 {
    frames.map(|frame| black_box((frame.linkage_name(), frame.file(), frame.line())).2).sum()
}

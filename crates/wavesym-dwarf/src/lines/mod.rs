//! `.debug_line`: the source files of a unit, and the source location of each address.

mod files;
mod machine;
mod program;
mod skim;

use alloc::boxed::Box;
use alloc::sync::Arc;

use gimli::{Reader, Section, SectionId};

pub use self::program::LineRow;
use self::program::Program;
use crate::budget::Meter;
use crate::cache::LazyMap;
use crate::error::ReadError;
use crate::info::Unit;
use crate::read::{Slice, slice};
use crate::source::SourceFile;

/// About what gimli holds for each byte of a header that lists nothing but short names.
const MEMORY_PER_HEADER_BYTE: usize = 32;

/// The line table of one unit.
#[derive(Default)]
pub(crate) struct Lines {
    pub(crate) files: Box<[SourceFile]>,
    pub(crate) program: Option<Arc<Program>>,
}

/// What several units may have in common, by its offset.
#[derive(Default)]
pub(crate) struct LineCache {
    programs: LazyMap<Arc<Program>>,
    /// Embedded source. A linker keeps one copy of a header that a thousand units include.
    texts: LazyMap<Option<Arc<str>>>,
}

impl Lines {
    pub(crate) fn read(unit: &Unit, cache: &LineCache, meter: &Meter) -> Result<Self, ReadError> {
        let Some(offset) = unit.root.line_program else { return Ok(Self::default()) };
        let locate = |error: ReadError| error.at(SectionId::DebugLine, offset.0);
        let section = unit.info.dwarf.debug_line;
        let rest = section.reader().slice().get(offset.0..).unwrap_or_default();
        let length = header_length(slice(rest)).unwrap_or(0).min(rest.len());
        meter.check(length.saturating_mul(MEMORY_PER_HEADER_BYTE))?;
        meter.charge(length)?;
        let parsed = section.program(offset, unit.root.encoding.address_size, None, None);
        let parsed = parsed.map_err(|error| locate(error.into()))?;
        let header = parsed.header();
        let program = cache.programs.get(offset.0 as u64, unit.info.budget, |meter| {
            Program::scan(unit.info, header, meter).map(Arc::new).map_err(locate)
        })?;
        let files = files::read(unit, header, &cache.texts, meter).map_err(locate)?;
        Ok(Self { files, program: Some(program.clone()) })
    }
}

/// The length that a line program states for its header.
fn header_length(mut program: Slice) -> gimli::Result<usize> {
    let (_, format) = program.read_initial_length()?;
    if program.read_u16()? >= 5 {
        program.skip(2)?;
    }
    program.read_length(format)
}

//! `.debug_line`: the source files of a unit, and the place in them of each address.

mod files;
mod machine;
mod program;
mod skim;

use alloc::boxed::Box;
use alloc::sync::Arc;

use gimli::{Reader, Section, SectionId};

pub(crate) use self::files::SourceFile;
pub(crate) use self::program::Program;
pub use self::program::Row;
use crate::cache::{Memo, Meter};
use crate::error::Fault;
use crate::info::Unit;
use crate::read::{Slice, slice};

/// About what gimli holds for each byte of a header that lists nothing but short names.
const HELD_FOR_A_BYTE: usize = 32;

/// A place in the source, with its file as an index into [`Lines::files`].
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub(crate) file: u32,
    pub(crate) line: u32,
    pub(crate) column: u32,
}

impl Place {
    pub(crate) const UNKNOWN: Self = Self { file: u32::MAX, line: 0, column: 0 };
}

/// The line table of one unit.
#[derive(Default)]
pub(crate) struct Lines {
    pub(crate) files: Box<[SourceFile]>,
    pub(crate) program: Option<Arc<Program>>,
}

/// What units may have in common, by its offset.
pub(crate) struct Shared {
    programs: Memo<Arc<Program>>,
    /// Embedded source. A linker keeps one copy of a header that a thousand units include.
    texts: Memo<Option<Arc<str>>>,
}

impl Shared {
    pub(crate) fn new(dwarf: &gimli::Dwarf<Slice>) -> Self {
        Self {
            programs: Memo::new(dwarf.debug_line.reader(), 1 << 11),
            texts: Memo::new(dwarf.debug_line_str.reader(), 1 << 13),
        }
    }
}

impl Lines {
    pub(crate) fn read(unit: &Unit, shared: &Shared, meter: &Meter) -> Result<Self, Fault> {
        let Some(offset) = unit.root.line_program else { return Ok(Self::default()) };
        let place = |fault: Fault| fault.at(SectionId::DebugLine, offset.0);
        let section = unit.info.dwarf.debug_line;
        let rest = section.reader().slice().get(offset.0..).unwrap_or_default();
        let length = header_length(slice(rest)).unwrap_or(0).min(rest.len());
        meter.check(length.saturating_mul(HELD_FOR_A_BYTE))?;
        meter.charge(length)?;
        let parsed = section.program(offset, unit.root.encoding.address_size, None, None);
        let parsed = parsed.map_err(|error| place(error.into()))?;
        let header = parsed.header();
        let program = shared.programs.get(offset.0, unit.info.budget, |meter| {
            Program::scan(unit.info, header, meter).map(Arc::new).map_err(place)
        })?;
        let files = files::read(unit, header, &shared.texts, meter).map_err(place)?;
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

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
use crate::read::slice;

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

impl Lines {
    pub(crate) fn read(
        unit: &Unit,
        programs: &Memo<Arc<Program>>,
        meter: &Meter,
    ) -> Result<Self, Fault> {
        let Some(offset) = unit.root.line_program else { return Ok(Self::default()) };
        let place = |fault: Fault| fault.at(SectionId::DebugLine, offset.0);
        let section = unit.info.dwarf.debug_line;
        let parsed = match section.program(offset, unit.root.encoding.address_size, None, None) {
            Ok(parsed) => parsed,
            Err(error) => {
                // How far it got is unknown, but not past the length that the program states.
                let rest = section.reader().slice().get(offset.0..).unwrap_or_default();
                let stated = slice(rest).read_initial_length();
                meter.charge(stated.map_or(0, |(length, _)| length.min(rest.len())))?;
                return Err(place(error.into()).into());
            }
        };
        let header = parsed.header();
        meter.charge(header.header_length())?;
        let program = programs.get(offset.0, unit.info.budget, |meter| {
            Program::scan(unit.info, header, meter).map(Arc::new).map_err(place)
        })?;
        let files = files::read(unit, header, meter).map_err(place)?;
        Ok(Self { files, program: Some(program.clone()) })
    }
}

//! A line program, as sequences whose rows are decoded when a lookup first needs them.

use alloc::vec::Vec;
use core::ops::Range;

use gimli::{LineProgramHeader, Section, SectionId};
use wavesym_elf::ElfAddress;
use wavesym_ranges::IntervalIndex;

use super::machine::{Machine, Registers};
use crate::Error;
use crate::budget::{Budget, Meter};
use crate::cache::Lazy;
use crate::error::ReadError;
use crate::info::InfoSection;
use crate::read::{Slice, slice};
use crate::source::{Location, SourceFile};
use crate::steps::{Steps, StepsBuilder};

/// One row of a line table. Rows that only mark the end of a sequence are left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LineRow<'a> {
    /// The first address of its code.
    pub address: ElfAddress,
    /// The address of the next row that is higher, or else the end of its sequence.
    pub end: ElfAddress,
    /// The source file's path on the machine that compiled it.
    pub file: Option<&'a str>,
    /// The line, from 1; 0 where the compiler gave none.
    pub line: u32,
    /// The column, from 1; 0 where the compiler gave none.
    pub column: u32,
    /// Tells apart the blocks that one place in the source has.
    pub discriminator: u32,
    /// The instruction set, on machines that mix several.
    pub isa: u32,
    /// Whether a statement starts here.
    pub is_statement: bool,
    /// Whether a basic block starts here.
    pub starts_block: bool,
    /// Whether the function's own code starts here.
    pub ends_prologue: bool,
    /// Whether the function starts to return here.
    pub starts_epilogue: bool,
    /// Whether its sequence stops at [`end`](Self::end).
    pub ends_sequence: bool,
}

/// About what the rows of a sequence take, for each byte of it.
const MEMORY_PER_SEQUENCE_BYTE: usize = 8;

pub(crate) struct Program {
    machine: Machine,
    sequences: Vec<Sequence>,
    by_address: IntervalIndex<usize>,
}

struct Sequence {
    addresses: Range<u64>,
    /// Its instructions, in the section.
    bytes: Range<usize>,
    steps: Lazy<Steps<Location>>,
}

impl Program {
    /// Finds the sequences that survived linking, and keeps none of their rows.
    pub(super) fn scan<'s>(
        info: InfoSection<'_, 's>,
        header: &LineProgramHeader<Slice<'s>>,
        meter: &Meter,
    ) -> Result<Self, ReadError> {
        let machine = Machine::new(header);
        let skimmer = machine.skimmer();
        let mut input = header.raw_program_buf();
        meter.charge(input.len())?;
        let section = *info.dwarf.debug_line.reader();
        let mut sequences = Vec::new();
        while !input.is_empty() {
            let offset = input.offset_from(section);
            if let Some(addresses) = machine.measure(&mut input, &skimmer)?
                && !addresses.is_empty()
                && info.is_code(addresses.start)
            {
                meter.charge(2 * size_of::<Sequence>())?;
                let bytes = offset..input.offset_from(section);
                sequences.push(Sequence { addresses, bytes, steps: Lazy::default() });
            }
        }
        // Where a linker has folded identical functions, the first sequence is the one that shows.
        let ranges = sequences.iter().enumerate().map(|(at, each)| (each.addresses.clone(), at));
        Ok(Self { machine, by_address: ranges.rev().collect(), sequences })
    }

    /// The source location of `address`. Of several rows at one address, the last counts.
    #[inline]
    pub(crate) fn location<'s>(
        &self,
        address: u64,
        section: impl FnOnce() -> Slice<'s>,
        budget: &Budget,
    ) -> Result<Option<Location>, Error> {
        let sequence = self.by_address.get(address).and_then(|&at| self.sequences.get(at));
        let Some(sequence) = sequence else { return Ok(None) };
        let steps = sequence.steps.get(budget, |meter| {
            meter.charge(sequence.bytes.len() * MEMORY_PER_SEQUENCE_BYTE)?;
            let mut steps = StepsBuilder::with_capacity(sequence.bytes.len() / 4);
            self.decode(sequence, section(), |row| steps.push(row.address, row.location))?;
            Ok(steps.finish())
        })?;
        Ok(steps.get(address))
    }

    /// Appends the rows of the sequences that start `within`.
    pub(crate) fn list_rows<'f>(
        &self,
        within: Range<u64>,
        section: Slice,
        files: &'f [SourceFile],
        meter: &Meter,
        rows: &mut Vec<LineRow<'f>>,
    ) -> Result<(), Error> {
        for piece in self.by_address.overlapping(within.clone()) {
            let Some(sequence) = self.sequences.get(piece.value) else { continue };
            if sequence.addresses.start != piece.start || !within.contains(&piece.start) {
                continue;
            }
            // The rows from here on share an address, and do not yet know where they end.
            let mut unfinished = rows.len();
            let mut paid = Ok(());
            self.decode(sequence, section, |row| {
                paid = meter.charge(size_of::<LineRow>());
                if paid.is_err() {
                    return;
                }
                if rows.get(unfinished).is_some_and(|last| last.address.0 < row.address) {
                    for earlier in rows.iter_mut().skip(unfinished) {
                        earlier.end = ElfAddress(row.address);
                        earlier.ends_sequence = false;
                    }
                    unfinished = rows.len();
                }
                rows.push(LineRow::last_of(sequence, row, files));
            })?;
            paid?;
        }
        Ok(())
    }

    /// Visits the rows that have code, in order of address.
    #[inline]
    fn decode(
        &self,
        sequence: &Sequence,
        section: Slice,
        mut visit: impl FnMut(&Registers),
    ) -> Result<(), Error> {
        let bytes = section.slice().get(sequence.bytes.clone()).unwrap_or_default();
        let mut ahead = sequence.addresses.clone();
        let ended = self.machine.run(slice(bytes), |row| {
            if ahead.contains(&row.address) {
                ahead.start = row.address;
                visit(row);
            }
        });
        let locate =
            |error| ReadError::Unlocated(error).at(SectionId::DebugLine, sequence.bytes.start);
        ended.map(drop).map_err(locate)
    }
}

impl<'a> LineRow<'a> {
    fn last_of(sequence: &Sequence, row: &Registers, files: &'a [SourceFile]) -> Self {
        Self {
            address: ElfAddress(row.address),
            end: ElfAddress(sequence.addresses.end),
            file: files.get(row.location.file as usize).and_then(|file| file.path.as_deref()),
            line: row.location.line,
            column: row.location.column,
            discriminator: row.discriminator,
            isa: row.isa,
            is_statement: row.is_statement,
            starts_block: row.starts_block,
            ends_prologue: row.ends_prologue,
            starts_epilogue: row.starts_epilogue,
            ends_sequence: true,
        }
    }
}

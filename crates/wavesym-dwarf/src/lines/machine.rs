//! The state machine that turns a line program into rows (DWARF 5, section 6.2).
//!
//! gimli has one too, but it can resume only from a value that borrows the section. This one starts
//! at any sequence's offset, so a lookup keeps only the rows of the sequence that it lands in.

use alloc::boxed::Box;
use core::cell::Cell;
use core::ops::Range;

use gimli::{DwLne, DwLns, LineEncoding, LineProgramHeader, Reader};

use super::skim::Skimmer;
use crate::read::{Slice, on_copy, signed, unsigned};
use crate::source::Location;

pub(super) struct Machine {
    encoding: LineEncoding,
    /// How many operands each standard opcode has, from opcode 1 on.
    operand_counts: Box<[u8]>,
    /// By opcode, the steps that a special one takes: in instructions, and in lines. The standard
    /// opcode that advances like the last special one is here too.
    special: [(u8, i16); 256],
}

#[derive(Clone, Copy)]
pub(super) struct Registers {
    pub(super) address: u64,
    pub(super) location: Location,
    pub(super) discriminator: u32,
    pub(super) isa: u32,
    pub(super) is_statement: bool,
    pub(super) starts_block: bool,
    pub(super) ends_prologue: bool,
    pub(super) starts_epilogue: bool,
}

impl Machine {
    pub(super) fn new(header: &LineProgramHeader<Slice>) -> Self {
        let encoding = header.line_encoding();
        let special = core::array::from_fn(|opcode| {
            let is_constant = opcode == usize::from(gimli::DW_LNS_const_add_pc.0)
                && opcode < header.opcode_base().into();
            let step = if is_constant { u8::MAX } else { opcode as u8 }
                .saturating_sub(header.opcode_base());
            let range = encoding.line_range.max(1);
            (step / range, i16::from(encoding.line_base) + i16::from(step % range))
        });
        Self { encoding, operand_counts: header.standard_opcode_lengths().slice().into(), special }
    }

    /// Runs the sequence at the start of `input`, and returns the address that it ends at.
    #[inline]
    pub(super) fn run(
        &self,
        mut input: Slice,
        emit: impl FnMut(&Registers),
    ) -> gimli::Result<Option<u64>> {
        self.execute(&mut input, |_| 0, emit)
    }

    pub(super) fn skimmer(&self) -> Skimmer {
        Skimmer::new(self.operand_counts.len() + 1, |opcode| self.special_step(opcode).0)
    }

    /// Passes over the sequence at the start of `input`, and returns the addresses that it covers.
    pub(super) fn measure(
        &self,
        input: &mut Slice,
        skimmer: &Skimmer,
    ) -> gimli::Result<Option<Range<u64>>> {
        let start = Cell::new(None);
        let pass_over = |input: &mut Slice| start.get().map_or(0, |_| skimmer.skim(input));
        let note = |row: &Registers| start.set(start.get().or(Some(row.address)));
        let end = self.execute(input, pass_over, note)?;
        Ok(start.get().zip(end).map(|(start, end)| start..end))
    }

    /// Before each opcode is read, `pass_over` may skip some opcodes. It returns the number of
    /// instructions that those advance by.
    #[inline(always)]
    fn execute(
        &self,
        input: &mut Slice,
        pass_over: impl Fn(&mut Slice) -> u64,
        mut emit: impl FnMut(&Registers),
    ) -> gimli::Result<Option<u64>> {
        let mut row = Registers {
            address: 0,
            location: Location { file: 1, line: 1, column: 0 },
            discriminator: 0,
            isa: 0,
            is_statement: self.encoding.default_is_stmt,
            starts_block: false,
            ends_prologue: false,
            starts_epilogue: false,
        };
        let mut emit = |row: &mut Registers| {
            emit(row);
            row.discriminator = 0;
            row.starts_block = false;
            row.ends_prologue = false;
            row.starts_epilogue = false;
        };
        let step = u64::from(self.encoding.minimum_instruction_length);
        let advance = |row: &mut Registers, instructions: u64| {
            row.address = row.address.wrapping_add(instructions.wrapping_mul(step));
        };
        let number = |input: &mut Slice| {
            unsigned(input).map(|number| u32::try_from(number).unwrap_or(u32::MAX))
        };

        loop {
            advance(&mut row, pass_over(input));
            let Ok(opcode) = input.read_u8() else { return Ok(None) };
            if usize::from(opcode) > self.operand_counts.len() {
                let (instructions, lines) = self.special_step(opcode);
                advance(&mut row, instructions.into());
                row.location.line = row.location.line.wrapping_add_signed(lines.into());
                emit(&mut row);
                continue;
            }
            match DwLns(opcode) {
                DwLns(0) => {
                    let length = number(input)?;
                    let mut operands = input.split(length as usize)?;
                    match DwLne(operands.read_u8()?) {
                        gimli::DW_LNE_end_sequence => return Ok(Some(row.address)),
                        gimli::DW_LNE_set_address => {
                            let size = u8::try_from(operands.len()).unwrap_or(0);
                            row.address = operands.read_address(size)?;
                        }
                        gimli::DW_LNE_set_discriminator => {
                            row.discriminator = number(&mut operands)?;
                        }
                        _ => {}
                    }
                }
                gimli::DW_LNS_copy => emit(&mut row),
                gimli::DW_LNS_advance_pc => advance(&mut row, unsigned(input)?),
                gimli::DW_LNS_advance_line => {
                    row.location.line = row.location.line.wrapping_add(signed(input)? as u32);
                }
                gimli::DW_LNS_set_file => row.location.file = number(input)?,
                gimli::DW_LNS_set_column => row.location.column = number(input)?,
                gimli::DW_LNS_negate_stmt => row.is_statement ^= true,
                gimli::DW_LNS_set_basic_block => row.starts_block = true,
                gimli::DW_LNS_const_add_pc => advance(&mut row, self.special_step(opcode).0.into()),
                gimli::DW_LNS_fixed_advance_pc => {
                    row.address = row.address.wrapping_add(input.read_u16()?.into());
                }
                gimli::DW_LNS_set_prologue_end => row.ends_prologue = true,
                gimli::DW_LNS_set_epilogue_begin => row.starts_epilogue = true,
                gimli::DW_LNS_set_isa => row.isa = number(input)?,
                _ => {
                    let count = self.operand_counts.get(usize::from(opcode) - 1);
                    (0..count.copied().unwrap_or(0))
                        .try_for_each(|_| on_copy(input, Reader::skip_leb128))?;
                }
            }
        }
    }

    #[inline]
    fn special_step(&self, opcode: u8) -> (u8, i16) {
        self.special.get(usize::from(opcode)).copied().unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use alloc::vec::Vec;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::read::slice;

    fn machine(opcode_base: u8) -> Machine {
        let counts = alloc::vec![1; usize::from(opcode_base) - 1];
        let fields = [&[4, 1, 0xfb, 14, opcode_base], &counts[..], &[0, 0]].concat();
        let length = |bytes: usize| (bytes as u32).to_le_bytes();
        let header =
            [&length(fields.len() + 6)[..], &[2, 0], &length(fields.len()), &fields].concat();
        let section = gimli::DebugLine::from(slice(&header));
        Machine::new(section.program(gimli::DebugLineOffset(0), 8, None, None).unwrap().header())
    }

    /// Mostly sound, with operands of any length.
    fn opcode() -> impl Strategy<Value = Vec<u8>> {
        prop_oneof![
            9 => any::<u8>().prop_map(|byte| [byte | 16].into()),
            9 => (1..16u8, 0..3usize, 0..0x80u8).prop_map(|(opcode, more, byte)| {
                [&[opcode][..], &[byte | 0x80; 2][..more], &[byte]].concat()
            }),
            2 => (2..5u8, any::<u8>()).prop_map(|(opcode, byte)| [0, 2, opcode, byte].into()),
        ]
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn skimming_a_sequence_finds_what_running_it_does(
            opcode_base in prop::sample::select(&[4, 10, 13, 13, 15][..]),
            opcodes in prop::collection::vec(opcode(), 0..12),
        ) {
            let (machine, bytes) = (machine(opcode_base), [opcodes.concat(), [0, 1, 1].into()].concat());
            let mut start = None;
            let end = machine.run(slice(&bytes), |row| _ = start.get_or_insert(row.address));
            let run = end.map(|end| Some(start?..end?));
            prop_assert_eq!(machine.measure(&mut slice(&bytes), &machine.skimmer()), run);
        }
    }
}

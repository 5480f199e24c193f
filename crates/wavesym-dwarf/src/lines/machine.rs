//! The state machine that turns a line program into rows (DWARF 5, section 6.2).
//!
//! gimli has one too, but it can resume only from a value that borrows the section. This one starts
//! at any sequence's offset, so a lookup keeps only the rows of the sequence that it lands in.

use alloc::boxed::Box;

use gimli::{DwLne, DwLns, LineEncoding, LineProgramHeader, Reader};

use super::Place;
use crate::Slice;

pub(super) struct Machine {
    encoding: LineEncoding,
    /// How many operands each standard opcode has, from opcode 1 on.
    operand_counts: Box<[u8]>,
    /// By opcode, the steps that a special one takes: in instructions, and in lines.
    special: [(u8, i16); 256],
}

#[derive(Clone, Copy)]
pub(super) struct Registers {
    pub(super) address: u64,
    pub(super) place: Place,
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
            let step = (opcode as u8).saturating_sub(header.opcode_base());
            let range = encoding.line_range.max(1);
            (step / range, i16::from(encoding.line_base) + i16::from(step % range))
        });
        Self { encoding, operand_counts: header.standard_opcode_lengths().slice().into(), special }
    }

    /// Runs the sequence at the start of `input`, and returns the address that it ends at.
    #[inline]
    pub(super) fn run(
        &self,
        input: &mut Slice,
        mut emit: impl FnMut(&Registers),
    ) -> gimli::Result<Option<u64>> {
        let mut row = Registers {
            address: 0,
            place: Place { file: 1, line: 1, column: 0 },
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
            (row.starts_block, row.ends_prologue, row.starts_epilogue) = (false, false, false);
        };
        let step = u64::from(self.encoding.minimum_instruction_length);
        let advance = |row: &mut Registers, instructions: u64| {
            row.address = row.address.wrapping_add(instructions.wrapping_mul(step));
        };
        let number = |input: &mut Slice| {
            input.read_uleb128().map(|number| u32::try_from(number).unwrap_or(u32::MAX))
        };

        while let Ok(opcode) = input.read_u8() {
            if usize::from(opcode) > self.operand_counts.len() {
                let (instructions, lines) = self.special_step(opcode);
                advance(&mut row, instructions.into());
                row.place.line = row.place.line.wrapping_add_signed(lines.into());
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
                gimli::DW_LNS_advance_pc => advance(&mut row, input.read_uleb128()?),
                gimli::DW_LNS_advance_line => {
                    row.place.line = row.place.line.wrapping_add(input.read_sleb128()? as u32);
                }
                gimli::DW_LNS_set_file => row.place.file = number(input)?,
                gimli::DW_LNS_set_column => row.place.column = number(input)?,
                gimli::DW_LNS_negate_stmt => row.is_statement ^= true,
                gimli::DW_LNS_set_basic_block => row.starts_block = true,
                gimli::DW_LNS_const_add_pc => advance(&mut row, self.special_step(255).0.into()),
                gimli::DW_LNS_fixed_advance_pc => {
                    row.address = row.address.wrapping_add(input.read_u16()?.into());
                }
                gimli::DW_LNS_set_prologue_end => row.ends_prologue = true,
                gimli::DW_LNS_set_epilogue_begin => row.starts_epilogue = true,
                gimli::DW_LNS_set_isa => row.isa = number(input)?,
                _ => {
                    let count = self.operand_counts.get(usize::from(opcode) - 1);
                    (0..count.copied().unwrap_or(0)).try_for_each(|_| input.skip_leb128())?;
                }
            }
        }
        Ok(None)
    }

    #[inline]
    fn special_step(&self, opcode: u8) -> (u8, i16) {
        self.special.get(usize::from(opcode)).copied().unwrap_or_default()
    }
}

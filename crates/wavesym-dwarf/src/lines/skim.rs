//! Passes over the usual opcodes of a line program, and only adds up how far they advance.
//!
//! A unit's first lookup must find where each of its sequences ends. Which opcode comes next cannot
//! be predicted, so this is an automaton over bytes, without a branch on any of them. Running the
//! machine instead makes a first lookup in a real library about 30% slower.

use core::hint::select_unpredictable;

use gimli::DwLns;

use crate::read::{Slice, slice};

// The states say what the next byte is. Each is also the position of its own byte in a word of a
// table, so a step is one shift.
const OPCODE: u64 = 0;
const ADVANCE: u64 = 8;
const OPERAND: u64 = 16;
const OPERAND_END: u64 = 24;
const EXTENDED_LENGTH: u64 = 32;
const EXTENDED_OPCODE: u64 = 40;
/// The opcode is left to the machine.
const UNUSUAL: u64 = 48;

/// By byte, the state that follows each state, and the instructions that it advances by there.
pub(super) struct Skimmer([(u64, u64); 256]);

impl Skimmer {
    /// For a program whose first special opcode is `base`. `advance` tells how far an opcode
    /// without operands advances.
    pub(super) fn new(base: usize, advance: impl Fn(u8) -> u8) -> Self {
        Self(core::array::from_fn(|byte| {
            let opcode = match DwLns(byte as u8) {
                _ if byte >= base => OPCODE,
                DwLns(0) => EXTENDED_LENGTH,
                gimli::DW_LNS_advance_pc => ADVANCE,
                gimli::DW_LNS_advance_line | gimli::DW_LNS_set_file | gimli::DW_LNS_set_column => {
                    OPERAND
                }
                gimli::DW_LNS_copy
                | gimli::DW_LNS_negate_stmt
                | gimli::DW_LNS_const_add_pc
                | gimli::DW_LNS_set_prologue_end
                | gimli::DW_LNS_set_epilogue_begin => OPCODE,
                _ => UNUSUAL,
            };
            let is_last = byte < 0x80;
            let is_discriminator = byte == usize::from(gimli::DW_LNE_set_discriminator.0);
            let only_if = |is_usual, state| if is_usual { state } else { UNUSUAL };
            let next = opcode << OPCODE
                | only_if(is_last, OPCODE) << ADVANCE
                | if is_last { OPCODE } else { OPERAND_END } << OPERAND
                | only_if(is_last, OPCODE) << OPERAND_END
                | only_if(byte == 2, EXTENDED_OPCODE) << EXTENDED_LENGTH
                | only_if(is_discriminator, OPERAND_END) << EXTENDED_OPCODE;
            (next, u64::from(advance(byte as u8)) << OPCODE | (byte as u64) << ADVANCE)
        }))
    }

    /// Takes opcodes up to the first unusual one, and gives the instructions that they advance by.
    pub(super) fn skim(&self, input: &mut Slice) -> u64 {
        let mut state = OPCODE;
        let mut instructions = 0;
        let mut taken = 0;
        for (&byte, length) in input.iter().zip(1..) {
            let (next, advance) = self.0.get(usize::from(byte)).copied().unwrap_or_default();
            let next = next >> (state & 63);
            if next as u8 == UNUSUAL as u8 {
                break;
            }
            instructions += advance >> (state & 63) & 0xff;
            state = next;
            taken = select_unpredictable(state as u8 == OPCODE as u8, length, taken);
        }
        *input = slice(input.slice().get(taken..).unwrap_or_default());
        instructions
    }
}

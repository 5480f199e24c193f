//! The one pass over a function's code, which notes what each instruction does to each group.

use alloc::vec;
use alloc::vec::Vec;

use wavesym_isa::{
    Class, Encoding, Instruction, Operation, Part, RegisterId, RegisterUse, VgprMsb,
};

use super::group::{Group, Halves, both_halves};
use super::lanes::ExecUse;
use crate::{Code, Graph};

const LOW_HALVES: Halves = u32::MAX as Halves;

/// What one instruction does to the registers of one group.
#[derive(Clone, Copy)]
pub(super) struct Access {
    /// How many instructions come before it in the function.
    pub(super) instruction: u32,
    /// The registers that it changes, if only in part.
    pub(super) written: u32,
    pub(super) read: Halves,
    /// The halves of whose old value nothing is left.
    pub(super) replaced: Halves,
}

pub(super) struct Accesses {
    /// Each instruction's.
    pub(super) addresses: Vec<u64>,
    /// For each block, how many instructions it and those before it have.
    pub(super) block_ends: Vec<u32>,
    /// For each block.
    pub(super) exec_uses: Vec<ExecUse>,
    /// For each group, in the order of the instructions.
    pub(super) by_group: Vec<Vec<Access>>,
    /// Whether some instruction may use registers that are not known.
    pub(super) are_incomplete: bool,
}

impl Accesses {
    pub(super) fn of(code: &Code<'_>, graph: &Graph) -> Self {
        let mut all = Self {
            addresses: Vec::new(),
            block_ends: Vec::with_capacity(graph.blocks().len()),
            exec_uses: vec![ExecUse::default(); graph.blocks().len()],
            by_group: vec![Vec::new(); Group::COUNT],
            are_incomplete: false,
        };
        let names_halves = code.decoder().processor().version() >= Some((11, 0));
        let mut msb = VgprMsb::default();
        for block in graph.blocks() {
            for (address, instruction) in code.instructions(block.start..block.end) {
                match instruction {
                    Some(instruction) => {
                        all.add_instruction(&instruction, msb, names_halves);
                        msb = msb.after(&instruction);
                    }
                    None => all.are_incomplete = true,
                }
                all.addresses.push(address);
            }
            all.block_ends.push(all.addresses.len() as u32);
        }
        all
    }

    #[inline(always)]
    fn add_instruction(&mut self, instruction: &Instruction, msb: VgprMsb, names_halves: bool) {
        let operation = instruction.effects().operation();
        self.are_incomplete |= matches!(operation, Operation::RelativeMove | Operation::IndexingOn);
        let block = self.block_ends.len();
        if instruction.class() == Class::Branch {
            self.exec_uses[block].note_branch(operation);
        }
        for mut used in instruction.registers(msb) {
            if used.range.first == RegisterId::EXEC_LO && used.is_written() {
                self.exec_uses[block].note_write(operation);
            }
            let Some((Group(group), bits)) = Group::locate(instruction.effects().selected(&used))
            else {
                continue;
            };
            if used.part == Part::LowHalf && !names_halves && takes_whole_register(instruction) {
                used.part = Part::Whole;
            }
            self.add_use(group, bits as u32, &used);
            if bits >> 32 != 0 {
                self.add_use(group + 1, (bits >> 32) as u32, &used);
            }
        }
    }

    #[inline(always)]
    fn add_use(&mut self, group: usize, registers: u32, used: &RegisterUse) {
        let instruction = self.addresses.len() as u32;
        let Some(accesses) = self.by_group.get_mut(group) else { return };
        if accesses.last().is_none_or(|last| last.instruction != instruction) {
            accesses.push(Access { instruction, written: 0, read: 0, replaced: 0 });
        }
        let Some(access) = accesses.last_mut() else { return };
        let halves = match used.part {
            Part::Whole | Part::Some => both_halves(registers),
            Part::LowHalf => both_halves(registers) & LOW_HALVES,
            Part::HighHalf => both_halves(registers) & !LOW_HALVES,
        };
        if used.access != wavesym_isa::Access::Write {
            access.read |= halves;
        }
        if used.is_written() {
            access.written |= registers;
            if used.part != Part::Some {
                access.replaced |= halves;
            }
        }
    }
}

/// Before gfx11, compilers give the 16-bit result of plain arithmetic a whole register, though the
/// hardware may keep its upper half. Only `d16` loads and `v_fma_mixlo` are used to fill a half.
#[inline]
fn takes_whole_register(instruction: &Instruction) -> bool {
    instruction.class() == Class::Valu && instruction.encoding() != Encoding::Vop3p
}

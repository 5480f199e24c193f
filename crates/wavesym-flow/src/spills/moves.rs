//! The instructions that have the form of a spill or a reload.

use alloc::vec::Vec;

use wavesym_isa::{
    AddressSpace, Class, Instruction, MemoryKind, Operation, RegisterFile, RegisterId, RegisterSet,
    RegisterUse, Role, Value, VgprMsb,
};

use super::{Spill, SpillKind};
use crate::{Code, Graph, convention};

/// A place for one register.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Slot {
    Lane(RegisterId, i64),
    Accumulator(RegisterId),
    /// Four bytes of scratch memory, at an offset that may count from a scalar register.
    Memory {
        has_base: bool,
        offset: i32,
    },
}

/// An instruction that stores registers to fixed slots, or loads them from there.
#[derive(Clone, Copy)]
pub(super) struct Move {
    address: u64,
    /// The first of its slots.
    pub(super) slot: Slot,
    pub(super) registers: u8,
    pub(super) is_load: bool,
    /// Whether it stores what a function's caller left in a register, and that is no argument. In a
    /// kernel this means nothing.
    pub(super) has_callers_value: bool,
}

impl Move {
    pub(super) fn kind(&self) -> SpillKind {
        match self.slot {
            Slot::Lane(..) => SpillKind::SgprToLane,
            Slot::Accumulator(_) => SpillKind::VgprToAgpr,
            Slot::Memory { .. } => SpillKind::VgprToMemory,
        }
    }

    pub(super) fn slots(&self) -> impl Iterator<Item = Slot> + use<> {
        let first = self.slot;
        (0..i32::from(self.registers)).map(move |index| match first {
            Slot::Memory { has_base, offset } => {
                Slot::Memory { has_base, offset: offset.wrapping_add(4 * index) }
            }
            single => single,
        })
    }

    pub(super) fn spill(&self, is_guess: bool) -> Spill {
        Spill { address: self.address, kind: self.kind(), is_reload: self.is_load, is_guess }
    }
}

/// The moves of a function, in the order of their addresses.
pub(super) fn find(code: &Code<'_>, graph: &Graph, is_kernel: bool) -> Vec<Move> {
    let mut scan = Scan::new(code, is_kernel);
    let mut moves = Vec::new();
    for block in graph.blocks() {
        for (address, instruction) in code.instructions(block.start..block.end) {
            let Some(instruction) = instruction else { continue };
            let operation = instruction.effects().operation();
            if operation != Operation::Other || instruction.class() == Class::VectorMemory {
                moves.extend(scan.as_move(address, &instruction));
            }
            if !is_kernel {
                scan.follow_callers_values(&instruction);
            } else if operation == Operation::ScalarAdd {
                scan.look_for_descriptor(&instruction);
            }
            scan.msb = scan.msb.after(&instruction);
        }
    }
    moves
}

/// Drops the moves to and from accumulators that other instructions use too, as matrix ones do.
pub(super) fn drop_working_accumulators(moves: &mut Vec<Move>, code: &Code<'_>) {
    if moves.iter().all(|one| one.kind() != SpillKind::VgprToAgpr) {
        return;
    }
    let mut worked_on = RegisterSet::default();
    for instruction in code.instructions(code.range()).filter_map(|(_, known)| known) {
        // Of vector arithmetic, only the moves can name an accumulator.
        if instruction.class() != Class::Valu {
            let uses = instruction.registers(VgprMsb::default());
            uses.flat_map(|used| used.range.iter()).for_each(|it| worked_on.insert(it));
        }
    }
    moves.retain(|one| !matches!(one.slot, Slot::Accumulator(it) if worked_on.contains(it)));
}

/// What the instructions so far have shown. A prologue comes first, so their order is enough.
struct Scan {
    msb: VgprMsb,
    /// Whether scratch memory may be reached through a buffer, as it is on older processors.
    has_scratch_buffer: bool,
    /// The registers at which that buffer's descriptor may start.
    descriptors: RegisterSet,
    /// In bytes. From gfx11 on, half a register can be spilled.
    smallest_spill: u8,
    /// The registers that have an argument or a value of the function's own.
    own: RegisterSet,
    /// Whether `exec` was last set from all ones, as it is to save the lanes that a caller has off.
    has_idle_lanes_on: bool,
}

impl Scan {
    fn new(code: &Code<'_>, is_kernel: bool) -> Self {
        let processor = code.decoder().processor();
        let descriptor = if is_kernel { None } else { RegisterId::new(RegisterFile::Scalar, 0) };
        Self {
            msb: VgprMsb::default(),
            has_scratch_buffer: convention::has_scratch_descriptor(processor),
            descriptors: descriptor.into_iter().collect(),
            smallest_spill: if processor.version() >= Some((11, 0)) { 2 } else { 4 },
            own: convention::arguments(),
            has_idle_lanes_on: false,
        }
    }

    fn as_move(&self, address: u64, instruction: &Instruction) -> Option<Move> {
        let register = |role| self.register(instruction, role);
        let lane = || match instruction.operands().nth(2)?.value {
            Value::Integer(lane) => Some(lane),
            _ => None,
        };
        let one = |slot, stored: Option<RegisterId>| Move {
            address,
            slot,
            registers: 1,
            is_load: stored.is_none(),
            has_callers_value: stored.is_some_and(|stored| !self.own.contains(stored)),
        };
        match instruction.effects().operation() {
            Operation::WriteLane => {
                let slot = Slot::Lane(register(Role::Result)?, lane()?);
                Some(one(slot, Some(register(Role::Source0)?)))
            }
            Operation::ReadLane => Some(one(Slot::Lane(register(Role::Source0)?, lane()?), None)),
            Operation::AccumulatorMove => {
                let to = register(Role::Result)?;
                let from = register(Role::Source0)?;
                match (from.file(), to.file()) {
                    (RegisterFile::Vector, _) => Some(one(Slot::Accumulator(to), Some(from))),
                    (_, RegisterFile::Vector) => Some(one(Slot::Accumulator(from), None)),
                    _ => None,
                }
            }
            _ if instruction.class() == Class::VectorMemory => {
                let (slot, registers, kind) = self.scratch_slots(instruction)?;
                let stored = match kind {
                    MemoryKind::Store => Some(register(Role::Data)?),
                    MemoryKind::Load => None,
                    _ => return None,
                };
                let mut found = Move { registers, ..one(slot, stored) };
                found.has_callers_value |= self.has_idle_lanes_on && !found.is_load;
                Some(found)
            }
            _ => None,
        }
    }

    /// The first slot of an access to scratch memory, how many there are, and what is done to them.
    /// An address in a vector register belongs to a stack object.
    fn scratch_slots(&self, instruction: &Instruction) -> Option<(Slot, u8, MemoryKind)> {
        let access = instruction.memory(self.msb)?;
        let is_scratch = match access.space {
            AddressSpace::Buffer => {
                self.has_scratch_buffer && self.descriptors.contains(access.descriptor?.first)
            }
            space => space == AddressSpace::Scratch,
        };
        let is_fixed = access.address.is_none() && access.index.is_none();
        let registers = access.bytes.filter(|&bytes| bytes >= self.smallest_spill)?.div_ceil(4);
        let has_base = access.base.or(access.scalar_offset).is_some();
        let slot = Slot::Memory { has_base, offset: access.offset };
        let is_slot = is_scratch && is_fixed && !access.transfers_with_lds;
        is_slot.then_some((slot, registers, access.kind))
    }

    /// The first register that has this role.
    fn register(&self, instruction: &Instruction, role: Role) -> Option<RegisterId> {
        instruction.registers(self.msb).find(|used| used.role == role).map(|used| used.range.first)
    }

    /// A kernel's prologue adds the wave's offset to the descriptor, wherever it has put that.
    fn look_for_descriptor(&mut self, addition: &Instruction) {
        if self.has_scratch_buffer
            && let Some(sum) = self.register(addition, Role::Result)
            && self.register(addition, Role::Source0) == Some(sum)
            && self.register(addition, Role::Source1).is_some()
        {
            self.descriptors.insert(sum);
        }
    }

    fn follow_callers_values(&mut self, instruction: &Instruction) {
        // A function saves its caller's frame pointer by way of a copy.
        let copies_callers_value = instruction.effects().operation() == Operation::ScalarMove
            && self.register(instruction, Role::Source0).is_some_and(|it| !self.own.contains(it));
        for written in instruction.registers(self.msb).filter(RegisterUse::is_written) {
            for register in written.range.iter() {
                match copies_callers_value {
                    true => self.own.remove(register),
                    false => self.own.insert(register),
                }
            }
            if written.range.first == RegisterId::EXEC_LO {
                let mut operands = instruction.operands();
                self.has_idle_lanes_on = operands.any(|it| it.value == Value::Integer(-1));
            }
        }
    }
}

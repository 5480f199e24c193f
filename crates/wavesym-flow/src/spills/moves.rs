//! The instructions that have the form of a spill or a reload.

use alloc::vec::Vec;

use wavesym_isa::{
    AddressSpace, Class, Instruction, MemoryKind, Operation, RegisterFile, RegisterId,
    RegisterRange, RegisterSet, Role, Value, VgprMsb,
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
    /// Whether it stores what a function's caller left in a register, and that is no argument.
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
            moves.extend(scan.as_move(address, &instruction));
            scan.pass(&instruction);
        }
    }
    moves.retain(|one| !matches!(one.slot, Slot::Accumulator(it) if scan.worked_on.contains(it)));
    moves
}

/// What the instructions so far have shown. A prologue comes first, so their order is enough.
struct Scan {
    msb: VgprMsb,
    /// Whether scratch memory may be reached through a buffer, as it is on older processors.
    has_scratch_buffer: bool,
    is_kernel: bool,
    /// The registers at which that buffer's descriptor may start.
    descriptors: RegisterSet,
    /// The registers that instructions other than accumulator moves use.
    worked_on: RegisterSet,
    /// The registers that have an argument or a value of the function's own.
    own: RegisterSet,
    /// Whether `exec` was last set from all ones, as it is to save the lanes that a caller has off.
    has_idle_lanes_on: bool,
}

impl Scan {
    fn new(code: &Code<'_>, is_kernel: bool) -> Self {
        let version = code.decoder().processor().version();
        let s0 = RegisterId::new(RegisterFile::Scalar, 0);
        Self {
            msb: VgprMsb::default(),
            has_scratch_buffer: !matches!(version, Some((9, 4..) | (11.., _))),
            is_kernel,
            descriptors: s0.into_iter().filter(|_| !is_kernel).collect(),
            worked_on: RegisterSet::default(),
            own: convention::arguments(),
            has_idle_lanes_on: false,
        }
    }

    fn as_move(&self, address: u64, instruction: &Instruction) -> Option<Move> {
        let register = |role| Some(self.operand(instruction, role)?.first);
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
    /// An address in a vector register belongs to a stack object, as do single bytes.
    fn scratch_slots(&self, instruction: &Instruction) -> Option<(Slot, u8, MemoryKind)> {
        let access = instruction.memory(self.msb)?;
        let is_scratch = match access.space {
            AddressSpace::Buffer => {
                self.has_scratch_buffer && self.descriptors.contains(access.descriptor?.first)
            }
            space => space == AddressSpace::Scratch,
        };
        let is_fixed = access.address.is_none() && access.index.is_none();
        let registers = access.bytes? / 4;
        let has_base = access.base.or(access.scalar_offset).is_some();
        let slot = Slot::Memory { has_base, offset: access.offset };
        let is_slot = is_scratch && is_fixed && registers > 0 && !access.transfers_with_lds;
        is_slot.then_some((slot, registers, access.kind))
    }

    fn operand(&self, instruction: &Instruction, role: Role) -> Option<RegisterRange> {
        instruction.registers(self.msb).find(|used| used.role == role).map(|used| used.range)
    }

    fn pass(&mut self, instruction: &Instruction) {
        let operation = instruction.effects().operation();
        let register = |role| self.operand(instruction, role).map(|range| range.first);
        // A function saves its caller's frame pointer by way of a copy.
        let copies_callers_value = operation == Operation::ScalarMove
            && register(Role::Source0).is_some_and(|source| !self.own.contains(source));
        // A kernel's prologue adds the wave's offset to the descriptor, wherever it has put that.
        if self.is_kernel
            && operation == Operation::ScalarAdd
            && let Some(sum) = register(Role::Result)
            && register(Role::Source0) == Some(sum)
            && register(Role::Source1).is_some()
        {
            self.descriptors.insert(sum);
        }
        for used in instruction.registers(self.msb) {
            for register in used.range.iter() {
                if operation != Operation::AccumulatorMove {
                    self.worked_on.insert(register);
                }
                match used.is_written() {
                    true if copies_callers_value => self.own.remove(register),
                    true => self.own.insert(register),
                    false => {}
                }
            }
            if used.is_written() && used.range.first == RegisterId::EXEC_LO {
                let mut operands = instruction.operands();
                self.has_idle_lanes_on =
                    operands.any(|operand| operand.value == Value::Integer(-1));
            }
        }
        self.msb = self.msb.after(instruction);
    }
}

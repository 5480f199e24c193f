//! What an instruction does, apart from the arithmetic. Each file answers one question.

mod counters;
mod hazards;
mod memory;
mod operation;
mod register_id;
mod registers;
mod summary;
mod text;

pub use counters::{Counter, Counters, Event, Wait, Waits};
pub use hazards::{Hazards, Matrix, MatrixUnit};
pub use memory::{AddressSpace, MemoryAccess, MemoryKind};
pub use operation::Operation;
pub use register_id::{RegisterId, RegisterRange, RegisterSet};
pub use registers::{Part, RegisterUse, RegisterUses, Role};
pub use summary::{Flow, Summary};

use crate::bits::Bits;
use crate::tables::effects::{Facts, FamilyEffects, FieldName, MemoryFacts, Shape};
use crate::{Instruction, VgprMsb};

/// What one instruction does. Each answer is worked out when it is asked for.
#[derive(Clone, Copy)]
pub struct Effects<'i> {
    instruction: &'i Instruction,
    facts: &'static Facts,
    shape: &'static Shape,
}

impl Instruction {
    /// What it does. To ask several questions, this is quicker than the shorthands below.
    #[inline(always)]
    pub fn effects(&self) -> Effects<'_> {
        let effects = &self.dialect.effects;
        let [mnemonic, shape] = self.form.effects.map(usize::from);
        // The generator gives every form its rows, so the fallbacks only spare us a panic.
        let facts = effects.facts(mnemonic).unwrap_or(&Facts::NONE);
        let shape = effects.family.shapes.get(shape).unwrap_or(&Shape::NONE);
        Effects { instruction: self, facts, shape }
    }

    /// Short for [`Effects::summary`].
    #[inline]
    pub fn summary(&self) -> Summary {
        self.effects().summary()
    }

    /// Short for [`Effects::registers`].
    #[inline]
    pub fn registers(&self, msb: VgprMsb) -> RegisterUses<'_> {
        self.effects().registers(msb)
    }

    /// Short for [`Effects::reads`].
    #[inline]
    pub fn reads(&self, msb: VgprMsb) -> RegisterSet {
        self.effects().reads(msb)
    }

    /// Short for [`Effects::writes`].
    #[inline]
    pub fn writes(&self, msb: VgprMsb) -> RegisterSet {
        self.effects().writes(msb)
    }

    /// Short for [`Effects::memory`].
    #[inline]
    pub fn memory(&self, msb: VgprMsb) -> Option<MemoryAccess> {
        self.effects().memory(msb)
    }

    /// Short for [`Effects::hazards`].
    #[inline]
    pub fn hazards(&self) -> Hazards {
        self.effects().hazards()
    }
}

impl Effects<'_> {
    #[inline(always)]
    fn tables(&self) -> &'static FamilyEffects {
        &self.instruction.dialect.effects.family
    }

    #[inline(always)]
    fn bits(&self) -> &Bits {
        &self.instruction.bits
    }

    /// A field's value, if the instruction has that field.
    #[inline(always)]
    fn field(&self, name: FieldName) -> Option<i32> {
        let earlier = self.shape.field_names & (name.bit() - 1);
        if self.shape.field_names & name.bit() == 0 {
            return None;
        }
        let index = usize::from(self.shape.first_field) + earlier.count_ones() as usize;
        Some(self.tables().fields.get(index)?.read(self.bits()))
    }

    #[inline(always)]
    fn is_set(&self, flag: FieldName) -> bool {
        self.field(flag).is_some_and(|value| value != 0)
    }

    /// Whether this is an atomic that does not hand back the value that it found.
    #[inline(always)]
    fn discards_old_value(&self) -> bool {
        matches!(self.facts.memory, Some(MemoryFacts { kind: MemoryKind::Atomic, .. }))
            && (!self.shape.has_result || self.field(FieldName::Returns) == Some(0))
    }
}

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

use crate::Instruction;
use crate::bits::Bits;
use crate::tables::effects::{Facts, FamilyEffects, FieldName, MemoryFacts, Shape};

/// An instruction with its rows of the effect tables.
#[derive(Clone, Copy)]
struct Described<'i> {
    instruction: &'i Instruction,
    facts: &'static Facts,
    shape: &'static Shape,
}

impl Instruction {
    #[inline(always)]
    fn described(&self) -> Described<'_> {
        let effects = &self.dialect.effects;
        let rows = || {
            let form = self.dialect.family.forms.element_offset(self.form)?;
            let &[mnemonic, shape] = effects.family.forms.get(form)?;
            Some((effects.facts(mnemonic.into())?, effects.family.shapes.get(usize::from(shape))?))
        };
        // The generator gives every form its rows, so the fallback only spares us a panic.
        let (facts, shape) = rows().unwrap_or((&Facts::NONE, &Shape::NONE));
        Described { instruction: self, facts, shape }
    }
}

impl Described<'_> {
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

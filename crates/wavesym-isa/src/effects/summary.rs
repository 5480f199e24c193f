//! Where a wave goes after an instruction, what it leaves in flight, and what it waits for.

use super::{Counters, Effects, Event, Operation, Waits};
use crate::tables::effects::{DialectEffects, Facts, FieldName, Target};
use crate::{Class, Register, RegisterFile, Value};

/// The first of the two scalar registers that hold a return address, by the calling convention.
const RETURN_ADDRESS: u16 = 30;

/// Where a wave goes after an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Flow {
    /// To the next instruction.
    Next,
    /// To a target.
    Jump,
    /// To a target or to the next instruction, on a condition.
    Branch,
    /// To a function, which is expected to return to the next instruction.
    Call,
    /// Back to the caller: a jump through `s[30:31]`, or the return from a trap handler. Only the
    /// code before it can tell whether it has put another address there.
    Return,
    /// To the trap handler, which may end the wave or let it go on to the next instruction.
    Trap,
    /// Nowhere: the wave ends.
    End,
}

impl Flow {
    /// The name in lower case, such as `branch`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Next => "next",
            Self::Jump => "jump",
            Self::Branch => "branch",
            Self::Call => "call",
            Self::Return => "return",
            Self::Trap => "trap",
            Self::End => "end",
        }
    }

    /// Whether the next instruction may run after this one.
    #[inline]
    pub fn falls_through(self) -> bool {
        !matches!(self, Self::Jump | Self::Return | Self::End)
    }
}

/// What loops and waits need to know about an instruction.
///
/// It comes from [`Effects::summary`], or from [`Summary::from_text`] where the bytes are
/// missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// What kind of work it does.
    pub class: Class,
    /// Which operation it is, if analyses have a rule for that one.
    pub operation: Operation,
    /// Where the wave goes after it.
    pub flow: Flow,
    /// The bytes from the instruction's own address to its target. A jump, branch or call that has
    /// none takes its target from registers.
    pub distance: Option<i64>,
    /// The work that it leaves in flight.
    pub event: Option<Event>,
    /// The counters that are raised until that work is done.
    pub raises: Counters,
    /// The counters that it waits for.
    pub waits: Waits,
}

impl Summary {
    /// Where the instruction jumps, branches or calls to if it lies at `address`.
    #[inline]
    pub fn target(&self, address: u64) -> Option<u64> {
        Some(address.wrapping_add_signed(self.distance?))
    }
}

/// What a summary needs beyond the mnemonic. An instruction's bits and its text both tell it.
pub(super) trait Details {
    /// The low 16 bits of the instruction, which hold a branch's offset or a wait's counts.
    fn immediate(&self) -> Option<u16>;
    /// The first operand, if it is scalar registers or `null`.
    fn first_register(&self) -> Option<Register>;
    /// The distance of a jump that adds its operand to the PC, if that operand is a constant.
    fn distance_added_to_pc(&self) -> Option<i64>;
    fn discards_old_value(&self) -> bool;
    fn uses_gds(&self) -> bool;
}

impl Effects<'_> {
    /// Which operation it is: the one part of its [summary](Self::summary) that costs next to nothing.
    #[inline]
    pub fn operation(&self) -> Operation {
        self.facts.operation
    }

    /// Its flow, and what it does to the counters.
    #[inline(always)]
    pub fn summary(&self) -> Summary {
        summarize(self.instruction.class(), self.facts, &self.instruction.dialect.effects, self)
    }
}

#[inline(always)]
pub(super) fn summarize(
    class: Class,
    facts: &Facts,
    tables: &DialectEffects,
    details: &impl Details,
) -> Summary {
    let mut summary = Summary {
        class,
        operation: facts.operation,
        flow: facts.flow,
        distance: None,
        event: None,
        raises: Counters::default(),
        waits: Waits::default(),
    };
    if facts.flow != Flow::Next {
        (summary.flow, summary.distance) = destination(facts, details);
    } else if let Some(event) = facts.event {
        (summary.event, summary.raises) = work_in_flight(event, tables, details);
    } else if !facts.waits.is_empty() {
        summary.waits = waits(facts, tables, details);
    }
    summary
}

#[inline(never)]
fn work_in_flight(
    usual: Event,
    tables: &DialectEffects,
    details: &impl Details,
) -> (Option<Event>, Counters) {
    let event = match usual {
        Event::Load if details.discards_old_value() => Event::Store,
        Event::FlatLoad if details.discards_old_value() => Event::FlatStore,
        Event::Lds if details.uses_gds() => Event::Gds,
        other => other,
    };
    (Some(event), event.raises(tables.counters))
}

#[inline]
fn destination(facts: &Facts, details: &impl Details) -> (Flow, Option<i64>) {
    match facts.target {
        Target::Offset => {
            let words = details.immediate().map(|offset| i64::from(offset as i16));
            (facts.flow, words.map(|words| 4 + 4 * words))
        }
        Target::AddedToPc => (facts.flow, details.distance_added_to_pc()),
        Target::Elsewhere => {
            let is_link =
                |pair: Register| pair.file == RegisterFile::Scalar && pair.first == RETURN_ADDRESS;
            let returns = facts.flow == Flow::Jump && details.first_register().is_some_and(is_link);
            (if returns { Flow::Return } else { facts.flow }, None)
        }
    }
}

#[inline]
fn waits(facts: &Facts, tables: &DialectEffects, details: &impl Details) -> Waits {
    let is_constant = !facts.waits_by_register
        || details.first_register().is_some_and(|register| register.file == RegisterFile::Null);
    let immediate = details.immediate().filter(|_| is_constant);
    let mut waits = Waits::default();
    for field in facts.waits {
        let count = field.count(immediate);
        if count.is_none() || count < tables.capacity(field.counter) {
            waits.add(field.counter, count);
        }
    }
    waits
}

impl Details for Effects<'_> {
    #[inline]
    fn immediate(&self) -> Option<u16> {
        Some(self.bits().low as u16)
    }

    fn first_register(&self) -> Option<Register> {
        match self.instruction.operands().next()?.value {
            Value::Register(register) => Some(register),
            _ => None,
        }
    }

    fn distance_added_to_pc(&self) -> Option<i64> {
        let size = self.instruction.size() as i64;
        let addend = match self.instruction.operands().next()?.value {
            Value::Integer(number) => number,
            // The operand is signed, so a literal of one word is extended by its sign.
            Value::Literal(bits) if size == 8 => (bits as i32).into(),
            Value::Literal(bits) => bits as i64,
            _ => return None,
        };
        Some(addend.wrapping_add(size))
    }

    #[inline]
    fn discards_old_value(&self) -> bool {
        Effects::discards_old_value(self)
    }

    #[inline]
    fn uses_gds(&self) -> bool {
        self.is_set(FieldName::Gds)
    }
}

//! What the checks find.

use alloc::vec::Vec;

use wavesym_isa::{Counter, RegisterId};

/// An instruction that comes too early after another.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Violation {
    /// The address of the instruction that comes too early.
    pub address: u64,
    /// The address of the earlier one.
    pub cause: u64,
    /// The first register that ties the two together, if one does.
    pub register: Option<RegisterId>,
    /// The rule that is broken, and what would mend that.
    pub problem: Problem,
    /// The conditional branches on the way from the cause, on the path that has the fewest. Nothing
    /// proves that they can all go that way. It is `None` if the search for a path took too long.
    pub path: Option<Vec<Decision>>,
}

impl Violation {
    /// How many branches must go one way for it to happen. An unknown path counts as the longest.
    pub fn decision_count(&self) -> usize {
        self.path.as_ref().map_or(usize::MAX, Vec::len)
    }
}

/// The way that a conditional branch goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Decision {
    /// The branch's address.
    pub address: u64,
    /// Whether it jumps.
    pub is_taken: bool,
}

/// The two kinds of [`Violation`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Problem {
    /// The cause may still be in flight.
    Wait(MissingWait),
    /// Too few wait states lie between the two.
    Hazard(Hazard),
}

/// A register that is used while an instruction in flight holds it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MissingWait {
    /// What is done too early.
    pub usage: Usage,
    /// The loosest wait that would do, right before the instruction that comes too early.
    pub needs: Vec<Count>,
    /// The last wait on the path that could have done it with a lower count.
    pub loose_wait: Option<LooseWait>,
}

/// What an instruction does to a register that is held.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    /// It reads a result that may not have arrived.
    ReadsResult,
    /// It writes a register that a result may still arrive in.
    OverwritesResult,
    /// It writes a register that the cause may still read.
    OverwritesSource,
    /// It returns, and callers take every result to have arrived.
    Returns,
}

/// The most that a counter may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Count {
    /// The counter.
    pub counter: Counter,
    /// The operand of a wait for it.
    pub count: u8,
}

/// A wait whose count is too high.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LooseWait {
    /// Its address.
    pub address: u64,
    /// What it waits for.
    pub has: Count,
    /// The count that would do.
    pub needs: u8,
}

/// Two instructions that the hardware does not keep apart by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hazard {
    /// What happens, such as `a matrix result is read`.
    pub rule: &'static str,
    /// The wait states that must lie between the two.
    pub needs: u8,
    /// The wait states that do.
    pub has: u8,
    /// Whether only LLVM has the rule.
    pub is_strict: bool,
}

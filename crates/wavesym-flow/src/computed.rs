//! Follows the addresses that a function works out from the program counter, to the jumps and calls
//! that use them.
//!
//! A branch reaches 128 KiB. For more, and for calls, code reads the program counter into a pair of
//! registers, adds a constant and jumps there. Only the low register of a pair is followed, since no
//! object is large enough for the high one to get more than a carry.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

use wavesym_isa::{Flow, Instruction, Operation, RegisterId, Value, VgprMsb};

use crate::{BlockId, Code, Exit, Graph};

/// Compilers use an address within this many instructions of reading the program counter, unless
/// they have moved it out of a loop.
const NEARBY: usize = 16;
/// The most facts that are kept at one place, which bounds how often a block is visited. Tensile's
/// kernels need about a dozen.
const MOST_FACTS: usize = 64;

/// A value that a scalar register may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Known {
    Constant(i32),
    /// The program counter, as it was read.
    Pc(u64),
    /// The program counter plus a constant. Adding more is not followed, so loops end.
    Address(u64),
    /// The place that a subroutine inside the function goes back to.
    ReturnAddress,
}

/// What some path has put into each register. One register may have several values.
#[derive(Clone, Debug, Default)]
struct Facts(Vec<(RegisterId, Known)>);

impl Facts {
    /// Gives whether the fact is new.
    fn add(&mut self, fact: (RegisterId, Known)) -> bool {
        let is_new = self.0.len() < MOST_FACTS && !self.0.contains(&fact);
        self.0.extend(is_new.then_some(fact));
        is_new
    }

    /// The values that an operand may have.
    fn values(&self, operand: Option<&Value>) -> Vec<Known> {
        match operand {
            Some(&Value::Integer(number)) => vec![Known::Constant(number as i32)],
            Some(&Value::Literal(bits)) => vec![Known::Constant(bits as i32)],
            _ => {
                let register = operand.and_then(low_register);
                self.0.iter().filter(|fact| Some(fact.0) == register).map(|fact| fact.1).collect()
            }
        }
    }

    fn forget_what_is_overwritten(&mut self, instruction: &Instruction) {
        for written in instruction.registers(VgprMsb::default()).filter(|one| one.is_written()) {
            self.0.retain(|fact| written.range.iter().all(|register| register != fact.0));
        }
    }

    /// A constant only matters while there is a program counter to add it to.
    fn forget_idle_constants(&mut self) {
        if !self.0.iter().any(|fact| matches!(fact.1, Known::Pc(_))) {
            self.0.retain(|fact| !matches!(fact.1, Known::Constant(_)));
        }
    }
}

fn low_register(operand: &Value) -> Option<RegisterId> {
    let Value::Register(register) = operand else { return None };
    RegisterId::new(register.file, register.first)
}

/// What has been found out, by the address of the instruction that it is about.
#[derive(Debug, Default)]
pub(crate) struct Computed {
    addresses: BTreeMap<u64, u64>,
    targets: BTreeSet<(u64, u64)>,
    subroutine_returns: BTreeSet<u64>,
}

impl Computed {
    /// Each instruction that adds a constant to the program counter, and the result.
    pub(crate) fn addresses(&self) -> impl Iterator<Item = (u64, u64)> {
        self.addresses.iter().map(|(&at, &address)| (at, address))
    }

    /// Where the jump or call at `address` may go.
    pub(crate) fn targets(&self, address: u64) -> impl Iterator<Item = u64> + Clone {
        self.targets.range((address, 0)..=(address, u64::MAX)).map(|&(_, target)| target)
    }

    pub(crate) fn all_targets(&self) -> impl Iterator<Item = u64> {
        self.targets.iter().map(|&(_, target)| target)
    }

    pub(crate) fn is_subroutine_return(&self, address: u64) -> bool {
        self.subroutine_returns.contains(&address)
    }

    /// Follows the few instructions after each of `pc_readers`. That is all that nearly every
    /// function needs. Gives whether anything was found.
    pub(crate) fn follow_nearby(
        &mut self,
        code: &Code<'_>,
        graph: &Graph,
        pc_readers: &[u64],
    ) -> bool {
        for &reader in pc_readers {
            let end = graph.block_at(reader).map_or(reader, |block| graph[block].end);
            self.follow(code, reader..end, NEARBY, &mut Facts::default());
        }
        self.count() > 0
    }

    /// Follows addresses along every edge of `graph`. Gives whether anything new was found.
    pub(crate) fn follow_everywhere(&mut self, code: &Code<'_>, graph: &Graph) -> bool {
        let before = self.count();
        let mut at_start = vec![Facts::default(); graph.blocks().len()];
        // Blocks that nothing leads to yet are followed too, so that one round finds a whole chain
        // of long branches.
        let mut waiting = BTreeSet::from_iter(graph.ids());
        while let Some(id) = waiting.pop_first() {
            let block = &graph[id];
            let mut facts = at_start[id.index()].clone();
            let link = self.follow(code, block.start..block.end, usize::MAX, &mut facts);
            let mut pass_on = |next: BlockId, fact| {
                if at_start[next.index()].add(fact) {
                    waiting.insert(next);
                }
            };
            for &next in graph.successors(id) {
                facts.0.iter().for_each(|&fact| pass_on(next, fact));
            }
            if let (Exit::Call, Some(link)) = (block.exit, link) {
                graph
                    .callees(id)
                    .iter()
                    .for_each(|&next| pass_on(next, (link, Known::ReturnAddress)));
            }
        }
        self.count() > before
    }

    fn count(&self) -> usize {
        self.addresses.len() + self.targets.len() + self.subroutine_returns.len()
    }

    /// Brings `facts` through at most `most` instructions of one block. If they end in a call, it
    /// gives the register that gets the return address.
    fn follow(
        &mut self,
        code: &Code<'_>,
        range: Range<u64>,
        most: usize,
        facts: &mut Facts,
    ) -> Option<RegisterId> {
        let mut link = None;
        for (address, instruction) in code.instructions(range).take(most) {
            let Some(instruction) = instruction else { continue };
            let summary = instruction.summary();
            let operands = || Vec::from_iter(instruction.operands().map(|operand| operand.value));
            if summary.flow == Flow::Call {
                link = operands().first().and_then(low_register);
            }
            if facts.0.is_empty() && summary.operation != Operation::GetPc {
                continue;
            }
            if matches!(summary.flow, Flow::Jump | Flow::Call | Flow::Return) {
                self.transfer(address, summary.flow, operands().last(), facts);
            }
            let results = match summary.operation {
                Operation::Other => Vec::new(),
                Operation::GetPc => {
                    vec![Known::Pc(address.wrapping_add(instruction.size() as u64))]
                }
                operation => self.evaluate(address, operation, &operands(), facts),
            };
            facts.forget_what_is_overwritten(&instruction);
            if !results.is_empty()
                && let Some(register) = operands().first().and_then(low_register)
            {
                results.into_iter().for_each(|value| _ = facts.add((register, value)));
            }
            facts.forget_idle_constants();
        }
        link
    }

    /// Notes where a jump, call or return through `operand` goes.
    fn transfer(&mut self, address: u64, flow: Flow, operand: Option<&Value>, facts: &mut Facts) {
        for value in facts.values(operand) {
            match value {
                Known::Pc(target) | Known::Address(target) => {
                    _ = self.targets.insert((address, target))
                }
                Known::ReturnAddress => _ = self.subroutine_returns.insert(address),
                Known::Constant(_) => {}
            }
        }
        // A call's address is often used again. Those of many long branches would only pile up.
        if flow != Flow::Call {
            facts.0.retain(|fact| Some(fact.0) != operand.and_then(low_register));
        }
    }

    /// The values that the scalar instruction at `address` may give its result.
    fn evaluate(
        &mut self,
        address: u64,
        operation: Operation,
        operands: &[Value],
        facts: &Facts,
    ) -> Vec<Known> {
        let mut first = facts.values(operands.get(1));
        let sign = match operation {
            Operation::ScalarMove => return first,
            // Tensile takes the absolute value of an offset only where that is negative. Negating it
            // here gives the right target on the path that cannot be taken, too.
            Operation::ScalarAbsolute => {
                first.retain_mut(|value| {
                    let Known::Constant(offset) = value else { return false };
                    *offset = offset.wrapping_neg();
                    true
                });
                return first;
            }
            Operation::ScalarAdd | Operation::ScalarAddSigned => 1,
            Operation::ScalarSubtract => -1,
            _ => return Vec::new(),
        };
        let are_immediate = operands.iter().skip(1).all(|operand| low_register(operand).is_none());
        let second = facts.values(operands.get(2));
        let pairs = first.iter().flat_map(|&a| second.iter().map(move |&b| (a, b)));
        let results = pairs.filter_map(|pair| {
            let (pc, offset) = match pair {
                (Known::Constant(a), Known::Constant(b)) if are_immediate => {
                    return Some(Known::Constant(a.wrapping_add(b.wrapping_mul(sign))));
                }
                (Known::Pc(pc), Known::Constant(offset)) => (pc, offset.wrapping_mul(sign)),
                (Known::Constant(offset), Known::Pc(pc)) if sign > 0 => (pc, offset),
                _ => return None,
            };
            // Until an object is linked, the offset of another function or of data is a blank.
            let sum = (offset != 0).then(|| pc.wrapping_add_signed(offset.into()))?;
            self.addresses.entry(address).or_insert(sum);
            Some(Known::Address(sum))
        });
        results.take(MOST_FACTS).collect()
    }
}

//! Finds the instructions that have too few wait states after another. From each instruction that
//! a rule is about, every path is followed for as many wait states as a rule could need.

mod index;
mod replay;
mod rules;
mod traits;

use alloc::collections::VecDeque;
use alloc::vec::Vec;
use core::cmp::Reverse;

use wavesym_isa::{Processor, RegisterId, RegisterRange, RegisterUse};

use self::index::{RuleIndex, RuleSet, positions};
use self::rules::{Condition, RULES};
pub(super) use self::traits::Traits;
use self::traits::{hardware_register, kind};
use super::body::{Body, InstructionRow, PathId, Paths, shared_register};
use super::{Hazard, Options, Outcome, Problem, Violation};
use crate::{BlockId, Exit};

/// The most blocks that are entered from one instruction. Real code stays far below.
const MOST_BLOCKS: usize = 64;

/// The rules for wait states of one processor.
#[derive(Clone, Debug)]
pub(super) struct Hazards {
    column: usize,
    index: RuleIndex,
    options: Options,
}

/// How far one path from the earlier instruction has come.
#[derive(Clone, Copy)]
struct Walker {
    block: BlockId,
    row: usize,
    wait_states: u8,
    /// The rules that may still be broken.
    rules: RuleSet,
    /// The registers [`near`] the result that later instructions of its kind have written.
    replaced: u128,
    has_passed_f64: bool,
    path: PathId,
}

/// Memory that each search uses again.
#[derive(Default)]
struct Scratch {
    waiting: VecDeque<Walker>,
    entered: Vec<Walker>,
    paths: Paths,
}

impl Hazards {
    pub(super) fn of(processor: Processor, options: Options) -> Option<Self> {
        let column = match processor.name()? {
            "gfx90a" => 0,
            "gfx940" | "gfx941" | "gfx942" => 1,
            // Generic code has to run on gfx950 too, which needs at least as much everywhere.
            "gfx950" | "gfx9-4-generic" => 2,
            _ => return None,
        };
        Some(Self { column, index: RuleIndex::new(column, options.strict), options })
    }

    pub(super) fn find(
        &self,
        body: &Body<'_>,
        blocks: impl Iterator<Item = BlockId>,
        outcome: &mut Outcome,
    ) {
        let Options { strict, xnack } = self.options;
        let mut found = Vec::new();
        let mut scratch = Scratch::default();
        for block in blocks {
            for row in body.in_block(block) {
                let earlier = &body.rows[row];
                let first = Walker {
                    block,
                    row: row + 1,
                    wait_states: 0,
                    rules: self.rules_after(body, earlier),
                    replaced: 0,
                    has_passed_f64: false,
                    path: PathId::default(),
                };
                if first.rules != 0 {
                    found.extend(self.search(body, earlier, first, &mut scratch, outcome));
                }
            }
            if xnack.unwrap_or(strict) {
                let rows = &body.rows[body.in_block(block)];
                replay::find(body, rows, strict, xnack.is_none(), &mut found);
            }
        }
        // The wait states that mend the worst hazard of an instruction mend its others too.
        found.sort_by_key(|it| (it.address, Reverse(shortfall(it)), it.decision_count()));
        found.dedup_by_key(|it| it.address);
        outcome.violations.append(&mut found);
    }

    /// The rules that have `row` as their earlier instruction.
    #[inline]
    fn rules_after(&self, body: &Body<'_>, row: &InstructionRow) -> RuleSet {
        let side = &self.index.earlier;
        let uses = body.uses(row);
        let by_operands = uses.iter().map(|one| side.of_operand(row.traits, one, uses));
        side.of_instruction(row.traits)
            & by_operands.fold(side.without_operand, |rules, more| rules | more)
            & self.index.longer_than(0)
    }

    /// The violation that needs the fewest decisions.
    #[inline]
    fn search(
        &self,
        body: &Body<'_>,
        earlier: &InstructionRow,
        first: Walker,
        scratch: &mut Scratch,
        outcome: &mut Outcome,
    ) -> Option<Violation> {
        let Scratch { waiting, entered, paths } = scratch;
        waiting.clear();
        entered.clear();
        paths.clear();
        let mut walker = first;
        loop {
            if let Some(mut violation) = self.walk_block(body, earlier, &mut walker) {
                violation.path = Some(paths.decisions(walker.path));
                return Some(violation);
            }
            // A call of another function takes longer than any rule needs.
            let onward = match body.graph[walker.block].exit {
                _ if walker.rules == 0 => &[],
                Exit::Call => body.graph.callees(walker.block),
                _ => body.graph.successors(walker.block),
            };
            for &block in onward {
                let covers = |other: &Walker| {
                    other.block == block
                        && other.wait_states <= walker.wait_states
                        && walker.rules & !other.rules == 0
                        && other.replaced & !walker.replaced == 0
                };
                if entered.iter().any(covers) {
                    continue;
                }
                if entered.len() == MOST_BLOCKS {
                    outcome.is_partial = true;
                    break;
                }
                let decision = body.decision(walker.block, block);
                let path = paths.extend(walker.path, decision);
                let next = Walker { block, row: body.in_block(block).start, path, ..walker };
                entered.push(next);
                match decision {
                    Some(_) => waiting.push_back(next),
                    None => waiting.push_front(next),
                }
            }
            walker = waiting.pop_front()?;
        }
    }

    /// Goes to the end of the walker's block, or until no rule is left or one is broken.
    #[inline]
    fn walk_block(
        &self,
        body: &Body<'_>,
        earlier: &InstructionRow,
        walker: &mut Walker,
    ) -> Option<Violation> {
        for later in &body.rows[walker.row..body.in_block(walker.block).end] {
            let rules = walker.rules & self.index.later.of_instruction(later.traits);
            if rules != 0
                && let Some(violation) = self.worst(body, earlier, later, rules, walker)
            {
                return Some(violation);
            }
            self.note_overwrites(body, earlier, later, walker);
            walker.has_passed_f64 |= later.traits.is(kind::F64);
            walker.wait_states = walker.wait_states.saturating_add(later.traits.wait_states);
            walker.rules &= self.index.longer_than(walker.wait_states);
            if walker.rules == 0 {
                break;
            }
        }
        None
    }

    /// Notes how much of the result of `earlier` is replaced by that of `later`.
    #[inline]
    fn note_overwrites(
        &self,
        body: &Body<'_>,
        earlier: &InstructionRow,
        later: &InstructionRow,
        walker: &mut Walker,
    ) {
        let are_both = |kinds| earlier.traits.is(kinds) && later.traits.is(kinds);
        let (uses @ [old, ..], [new, ..]) = (body.uses(earlier), body.uses(later)) else { return };
        let rules_about_result = || self.index.earlier.of_operand(earlier.traits, old, uses);
        let is_rewritten = new.is_written() && new.range == old.range;
        if are_both(kind::MATRIX) || are_both(kind::DOT) {
            // Only the last of these that has written any part of an operand counts.
            walker.replaced |= near(old.range, new.range);
            if is_rewritten {
                walker.rules &= !rules_about_result();
            }
        } else if is_rewritten
            && earlier.traits.is(kind::VALU)
            && later.traits.is(kind::SALU)
            && !self.options.strict
        {
            // The guide's rules are about reading what vector arithmetic has written, and that is
            // gone. LLVM keeps to them all the same.
            walker.rules &= !rules_about_result() | self.index.later.without_operand;
        }
    }

    /// Of `rules`, which are about these two instructions, the one that is broken by the most.
    fn worst(
        &self,
        body: &Body<'_>,
        earlier: &InstructionRow,
        later: &InstructionRow,
        rules: RuleSet,
        walker: &Walker,
    ) -> Option<Violation> {
        let mut worst: Option<(Hazard, Option<RegisterId>)> = None;
        let mut weigh = |rules: RuleSet, register, are_same_registers: bool| {
            for rule in positions(rules).map(|number| &RULES[number]) {
                let needs = rule.needs[self.column].with(earlier.traits.passes);
                let most = worst.map_or(walker.wait_states, |(hazard, _)| hazard.needs);
                let holds = || match rule.condition {
                    Condition::Always => true,
                    Condition::SameRegisters => are_same_registers,
                    Condition::OtherRegisters => !are_same_registers,
                    Condition::OtherOpcode => mnemonic(body, earlier) != mnemonic(body, later),
                    Condition::SameHardwareRegister => {
                        let named = |row: &InstructionRow| {
                            body.code.word(row.address).map(hardware_register)
                        };
                        named(earlier) == named(later)
                    }
                    Condition::AcrossF64 => walker.has_passed_f64,
                };
                if needs > most && holds() {
                    let has = walker.wait_states;
                    let hazard = Hazard { rule: rule.text, needs, has, is_strict: rule.is_strict };
                    worst = Some((hazard, register));
                }
            }
        };
        let RuleIndex { earlier: earlier_side, later: later_side, .. } = &self.index;
        weigh(rules & earlier_side.without_operand, None, false);
        let earlier_uses = body.uses(earlier);
        let later_uses = body.uses(later);
        for one in earlier_uses {
            let rules = rules & earlier_side.of_operand(earlier.traits, one, earlier_uses);
            if rules == 0 {
                continue;
            }
            weigh(rules & later_side.without_operand, Some(one.range.first), false);
            let replaced = if one.is_written() { walker.replaced } else { 0 };
            let overlaps = |other: &&RegisterUse| {
                one.range.overlaps(other.range) && near(one.range, other.range) & replaced == 0
            };
            // Sources follow results, and of two equal hazards a read is the one to tell of.
            for other in later_uses.iter().rev().filter(overlaps) {
                let rules = rules & later_side.of_operand(later.traits, other, later_uses);
                weigh(rules, shared_register(one.range, other.range), one.range == other.range);
            }
        }
        worst.map(|(hazard, register)| Violation {
            address: later.address,
            cause: earlier.address,
            register,
            problem: Problem::Hazard(hazard),
            path: None,
        })
    }
}

/// The registers of `range` as bits, from 32 before `result` on. An operand has at most 32
/// registers, so all that overlap the result have their bits.
#[inline]
fn near(result: RegisterRange, range: RegisterRange) -> u128 {
    let bits = (1u128 << range.count.min(64)) - 1;
    let offset = (range.first.index() + 32) as i32 - result.first.index() as i32;
    let shifted = match offset {
        0.. => bits.checked_shl(offset.unsigned_abs()),
        _ => bits.checked_shr(offset.unsigned_abs()),
    };
    shifted.unwrap_or(0)
}

fn shortfall(violation: &Violation) -> u8 {
    match &violation.problem {
        Problem::Hazard(hazard) => hazard.needs - hazard.has,
        Problem::Wait(_) => 0,
    }
}

fn mnemonic(body: &Body<'_>, row: &InstructionRow) -> Option<&'static str> {
    let (_, instruction) = body.code.instructions(row.address..u64::MAX).next()?;
    Some(instruction?.mnemonic())
}

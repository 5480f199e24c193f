//! The rules of one processor, as sets that are quick to intersect.

use core::iter;

use wavesym_isa::RegisterUse;

use super::Traits;
use super::rules::{RULES, Rule, Side};
use super::traits::operand::NO_OPERAND;

/// The most passes that a matrix instruction has, and the most wait states that a rule needs.
const MOST_PASSES: u8 = 16;
const MOST_WAIT_STATES: usize = 20;

/// A bit for each of [`RULES`].
pub(super) type RuleSet = u64;
const _: () = assert!(RULES.len() <= RuleSet::BITS as usize);

/// The positions of the bits that are set.
#[inline]
pub(super) fn positions(mut bits: u64) -> impl Iterator<Item = usize> {
    iter::from_fn(move || {
        let position = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(position)
    })
}

/// For one side of the rules, those that are about each kind of instruction and of operand.
#[derive(Clone, Debug, Default)]
pub(super) struct SideIndex {
    by_kind: [RuleSet; u32::BITS as usize],
    by_operand: [RuleSet; u16::BITS as usize],
    pub(super) without_operand: RuleSet,
}

impl SideIndex {
    fn add(&mut self, (kinds, operands): Side, rule: RuleSet) {
        positions(kinds.into()).for_each(|kind| self.by_kind[kind] |= rule);
        positions(operands.into()).for_each(|operand| self.by_operand[operand] |= rule);
        if operands == NO_OPERAND {
            self.without_operand |= rule;
        }
    }

    #[inline]
    pub(super) fn of_instruction(&self, traits: Traits) -> RuleSet {
        positions(traits.kinds.into()).fold(0, |rules, kind| rules | self.by_kind[kind])
    }

    /// The rules about `one`, which is among the `uses` of an instruction with these traits.
    #[inline]
    pub(super) fn of_operand(
        &self,
        traits: Traits,
        one: &RegisterUse,
        uses: &[RegisterUse],
    ) -> RuleSet {
        self.by_operand[traits.operand(one, uses).trailing_zeros() as usize]
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct RuleIndex {
    pub(super) earlier: SideIndex,
    pub(super) later: SideIndex,
    /// At index N, the rules that may need more than N wait states.
    longer_than: [RuleSet; MOST_WAIT_STATES],
}

impl RuleIndex {
    /// `column` is the processor's place in each rule's needs.
    pub(super) fn new(column: usize, strict: bool) -> Self {
        let mut index = Self::default();
        let applies = |(_, rule): &(usize, &Rule)| strict || !rule.is_strict;
        for (number, rule) in RULES.iter().enumerate().filter(applies) {
            let bit = 1 << number;
            index.earlier.add(rule.earlier, bit);
            index.later.add(rule.later, bit);
            let most = rule.needs[column].with(MOST_PASSES).into();
            index.longer_than[..most].iter_mut().for_each(|rules| *rules |= bit);
        }
        index
    }

    #[inline]
    pub(super) fn longer_than(&self, wait_states: u8) -> RuleSet {
        self.longer_than.get(usize::from(wait_states)).copied().unwrap_or(0)
    }
}

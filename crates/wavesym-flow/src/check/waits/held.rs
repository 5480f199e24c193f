//! A quick test for the instructions that use no held register, as nearly all do.

use alloc::vec;
use alloc::vec::Vec;
use core::mem;

use wavesym_isa::{RegisterId, RegisterRange, RegisterUse};

/// A run of registers is at most 32 long, so with a spare word it lies in two that exist.
const WORDS: usize = RegisterId::COUNT.div_ceil(64) + 1;

/// At least the registers that are held. It only grows, until it is cleared.
pub(super) struct Held {
    /// Those that must not be read, and those that must not be written.
    sets: [[u64; WORDS]; 2],
    is_any: bool,
    /// How often it has been cleared, from 1.
    round: u64,
    /// For each step, the last round in which its registers were added.
    rounds: Vec<u64>,
}

impl Held {
    pub(super) fn new(step_count: usize) -> Self {
        Self { sets: [[0; WORDS]; 2], is_any: false, round: 1, rounds: vec![0; step_count] }
    }

    pub(super) fn clear(&mut self) {
        self.sets = [[0; WORDS]; 2];
        self.is_any = false;
        self.round += 1;
    }

    /// Gives whether the registers of `step` are still to be inserted, which the caller then does.
    #[inline]
    pub(super) fn lacks(&mut self, step: u32) -> bool {
        mem::replace(&mut self.rounds[step as usize], self.round) != self.round
    }

    /// A source that is held may still be read, and a result may not.
    #[inline]
    pub(super) fn insert(&mut self, range: RegisterRange, is_source: bool) {
        let (word, [low, high]) = bits(range);
        for set in &mut self.sets[usize::from(is_source)..] {
            set[word] |= low;
            set[word + 1] |= high;
        }
        self.is_any = true;
    }

    #[inline]
    pub(super) fn may_conflict(&self, uses: &[RegisterUse]) -> bool {
        let is_held = |one: &RegisterUse| {
            let (word, [low, high]) = bits(one.range);
            let set = &self.sets[usize::from(one.is_written())];
            (set[word] & low) | (set[word + 1] & high) != 0
        };
        self.is_any && uses.iter().any(is_held)
    }
}

/// The word in which a run starts, and its bits in that word and the next.
#[inline]
fn bits(range: RegisterRange) -> (usize, [u64; 2]) {
    let first = range.first.index().min(RegisterId::COUNT);
    let bits = ((1u128 << range.count.min(64)) - 1) << (first % 64);
    (first / 64, [bits as u64, (bits >> 64) as u64])
}

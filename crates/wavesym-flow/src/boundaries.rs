//! Where instructions start. They differ in size, so only decoding from a known start can tell.

use alloc::boxed::Box;
use alloc::vec;

use crate::Code;
use crate::code::WORD;

/// The addresses at which a function's instructions start, as a bit for each word.
#[derive(Clone, Debug, Default)]
pub struct Boundaries {
    start: u64,
    bits: Box<[u64]>,
}

impl Boundaries {
    /// Decodes all of `code`.
    pub fn of(code: &Code<'_>) -> Self {
        let mut boundaries = Self::unmarked(code);
        code.instructions(code.range()).for_each(|(address, _)| boundaries.mark(address));
        boundaries
    }

    pub(crate) fn unmarked(code: &Code<'_>) -> Self {
        let range = code.range();
        let length = (range.end - range.start).div_ceil(64 * WORD) as usize;
        Self { start: range.start, bits: vec![0; length].into() }
    }

    #[inline]
    pub(crate) fn mark(&mut self, address: u64) {
        if let Some((index, bit)) = self.position(address)
            && let Some(bits) = self.bits.get_mut(index)
        {
            *bits |= bit;
        }
    }

    /// Whether an instruction, or a word that is none, starts at `address`.
    #[inline]
    pub fn contains(&self, address: u64) -> bool {
        self.position(address)
            .is_some_and(|(index, bit)| self.bits.get(index).is_some_and(|bits| bits & bit != 0))
    }

    #[inline]
    fn position(&self, address: u64) -> Option<(usize, u64)> {
        let word = address.checked_sub(self.start).filter(|offset| offset % WORD == 0)? / WORD;
        Some((usize::try_from(word / 64).ok()?, 1 << (word % 64)))
    }
}

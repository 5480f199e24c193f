//! The bytes of one function.

use core::iter;
use core::ops::Range;

use wavesym_isa::{Decoder, Instruction};

/// Instructions are whole words, so after bytes that are none the next word may be one.
pub(crate) const WORD: u64 = 4;

/// The bytes of one function, where they lie, and how to decode them.
#[derive(Clone, Copy, Debug)]
pub struct Code<'a> {
    decoder: Decoder,
    start: u64,
    end: u64,
    /// From `start` on. They may run past `end`.
    bytes: &'a [u8],
}

impl<'a> Code<'a> {
    /// All of `bytes`, the first of which lies at `address`.
    pub fn new(decoder: Decoder, address: u64, bytes: &'a [u8]) -> Self {
        Self { decoder, start: address, end: address.saturating_add(bytes.len() as u64), bytes }
    }

    /// Only the instructions that start before `end`. The last of them may reach past it.
    #[must_use]
    pub fn before(self, end: u64) -> Self {
        Self { end: end.clamp(self.start, self.end), ..self }
    }

    /// The addresses at which its instructions may start.
    pub fn range(&self) -> Range<u64> {
        self.start..self.end
    }

    /// What decodes it.
    pub fn decoder(&self) -> Decoder {
        self.decoder
    }

    /// The word at `address`.
    pub(crate) fn word(&self, address: u64) -> Option<u32> {
        let offset = usize::try_from(address.checked_sub(self.start)?).ok()?;
        Some(u32::from_le_bytes(*self.bytes.get(offset..)?.first_chunk()?))
    }

    /// Each instruction that starts in `range`, with its address. A word that is no instruction
    /// is `None`.
    #[inline(always)]
    pub fn instructions(
        &self,
        range: Range<u64>,
    ) -> impl Iterator<Item = (u64, Option<Instruction>)> + use<'a> {
        let Self { decoder, start, bytes, .. } = *self;
        let end = range.end.min(self.end);
        let mut next = range.start.max(start);
        iter::from_fn(
            #[inline(always)]
            move || {
                let address = next;
                if address >= end {
                    return None;
                }
                let instruction = decoder.decode(bytes.get((address - start) as usize..)?).ok();
                next = next.saturating_add(instruction.map_or(WORD, |known| known.size() as u64));
                Some((address, instruction))
            },
        )
    }
}

//! Where instructions start. They differ in size, so only decoding from a known start can tell.

use alloc::boxed::Box;
use alloc::vec;

use wavesym_elf::ElfAddress;
use wavesym_isa::{MAX_SIZE, Unsupported};

use crate::{Decoded, Function, Instructions, Site, Span};

/// A bit for each word of some code, set where an instruction starts.
#[derive(Debug)]
pub(crate) struct Boundaries {
    start: ElfAddress,
    bits: Box<[u64]>,
}

impl Boundaries {
    /// For `size` bytes from `start`, with none marked yet.
    pub(crate) fn new(start: ElfAddress, size: usize) -> Self {
        Self { start, bits: vec![0; size.div_ceil(4 * 64)].into() }
    }

    fn of(function: Function<'_>) -> Self {
        let mut boundaries = Self::new(function.code_range().start, function.size() as usize);
        for decoded in function.instructions().into_iter().flatten() {
            boundaries.mark(decoded.address);
        }
        boundaries
    }

    #[inline]
    pub(crate) fn mark(&mut self, address: ElfAddress) {
        if let Some((index, bit)) = self.place(address)
            && let Some(bits) = self.bits.get_mut(index)
        {
            *bits |= bit;
        }
    }

    #[inline]
    pub(crate) fn contains(&self, address: ElfAddress) -> bool {
        self.place(address)
            .is_some_and(|(index, bit)| self.bits.get(index).is_some_and(|bits| bits & bit != 0))
    }

    #[inline]
    fn place(&self, address: ElfAddress) -> Option<(usize, u64)> {
        let word = address.offset_from(self.start).filter(|offset| offset % 4 == 0)? / 4;
        Some((usize::try_from(word / 64).ok()?, 1 << (word % 64)))
    }
}

impl<'a> Function<'a> {
    #[inline]
    fn boundaries(self) -> &'a Boundaries {
        self.record.boundaries.get_or_init(|| Box::new(Boundaries::of(self)))
    }

    /// Its instructions, from `count` before the one that holds `address`, or else from its first.
    pub(crate) fn instructions_from_before(
        self,
        address: ElfAddress,
        count: usize,
    ) -> Result<Instructions<'a>, Unsupported> {
        let (code, boundaries) = (self.code_range(), self.boundaries());
        let words = (code.start.0..=address.0).rev().step_by(4).map(ElfAddress);
        let start =
            words.filter(|&word| boundaries.contains(word)).nth(count).unwrap_or(code.start);
        Span::new(self.object, start.0..code.end.0, Some(self)).instructions()
    }
}

impl<'a> Site<'a> {
    /// The instruction that holds this address, for one that may not be an instruction's start.
    ///
    /// A GPU only reports starts, for which [`instruction`](Self::instruction) gives the same
    /// and is quicker: this decodes a function once, on its first use. Outside any function, the
    /// address is taken to be a start.
    #[inline]
    pub fn containing_instruction(&self) -> Result<Decoded<'a>, Unsupported> {
        let earlier_start = self.function().and_then(|function| {
            let boundaries = function.boundaries();
            let candidates = (0..MAX_SIZE as u64)
                .step_by(4)
                .map_while(|back| self.address().0.checked_sub(back));
            let start = candidates.map(ElfAddress).find(|&start| boundaries.contains(start))?;
            (start != self.address()).then(|| self.object().lookup(start).ok())?
        });
        earlier_start.as_ref().unwrap_or(self).instruction()
    }
}
